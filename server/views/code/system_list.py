"""The systems and their queries, which stand in for the code where a recording has no source lines."""

from typing import NamedTuple

from ...viewer.moment import Moment
from ..window import window
from .source import SCOPES

MOST_LISTED = 60


class Listed(NamedTuple):
    name: str
    query: str
    about: str  # its phase, or the events that it waits for
    is_running: bool


class SystemList(NamedTuple):
    shown: list[Listed]
    left_out: int


def lists_systems(moment: Moment) -> bool:
    scene, sources = moment.run.scene, moment.catalog.sources
    return not (scene.names_source_lines or scene.has_report or any(one.text for one in sources))


def system_list(moment: Moment) -> SystemList | None:
    if not lists_systems(moment):
        return None
    running, folds = moment.state.running, moment.folds_engine
    systems = [
        one for one in moment.catalog.systems if one.system == running or not (folds and one.of_engine)
    ]
    near = next((at for at, one in enumerate(systems) if one.system == running), 0)
    shown = [
        Listed(
            one.name,
            SCOPES.sub("", one.query),
            ", ".join(one.events) or one.phase or "no phase",
            one.system == running,
        )
        for one in map(systems.__getitem__, window(len(systems), near, MOST_LISTED))
    ]
    return SystemList(shown, len(systems) - len(shown))
