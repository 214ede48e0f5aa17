"""The Breaks tab: what can be broken on, and what each breakpoint comes to."""

from typing import NamedTuple

from ecstep import EcsError
from ecstep.analysis.breakpoints import EVENT_KINDS
from ecstep.analysis.conditions import EXAMPLE
from ecstep.analysis.findings import KINDS, possible_checks
from ecstep.narration import wording
from ecstep.narration.dialect import dialect

from ...viewer.breakpoints import bearers_of, condition_of, hits
from ...viewer.moment import Moment
from ...viewer.view_options import BreakOn
from ...viewer.viewer import Viewer


class BreaksTab(NamedTuple):
    listed: list[tuple[BreakOn, str, str]]  # each with its name, and what it comes to
    choices: dict[str, dict[str, str]]  # for each sort of breakpoint, the names with their labels
    example: str


def _summary(moment: Moment, on: BreakOn, name: str) -> str:
    stops = f"{wording.counted(len(hits(moment, on, name)), 'stop')} on the timeline"
    if on == "value":
        try:
            among = condition_of(moment, name).among
        except EcsError as error:
            return error.problem
        bearers = len(among.entities) if among else 1
    else:
        bearers = len(bearers_of(moment, name).entities) if on == "entity" else 1
    if not bearers:
        return "No entity is called that so far"
    return f"{stops}, for {bearers:,} entities" if bearers > 1 else stops


def breaks_tab(viewer: Viewer, moment: Moment) -> BreaksTab:
    catalog, threads = moment.catalog, moment.recording.state_at(moment.span[1] - 1).threads
    held = {kind for type_ in catalog.types.values() for kind, _ in type_}
    kinds = sorted(catalog.registry.own, key=lambda kind: (kind.index not in held, kind.spec.of_engine))
    fields = [field.label for kind in kinds for field in kind.fields.values() if field.dtype.kind in "fi"]
    possible = {check.kind for check in possible_checks(catalog.provenance)}
    names = {
        "system": [one.name for one in sorted(catalog.systems, key=lambda one: one.of_engine)],
        "component": sorted(
            catalog.registry.by_name, key=lambda one: catalog.registry.by_name[one].spec.of_engine
        ),
        "event": EVENT_KINDS,
        "finding": ["any", *(kind for kind in KINDS if kind in possible or not catalog.holds("access"))],
        **({"worker": list(map(str, range(threads)))} if threads > 1 else {}),
    }
    choices = {on: {name: name for name in some} for on, some in names.items()}
    return BreaksTab(
        [(on, name, _summary(moment, on, name)) for on, name in viewer.options.breakpoints()],
        choices | {"event": dict(dialect(catalog).breaks) or choices["event"]},
        f"{fields[0]} <= 0" if fields and "Health.hp" not in fields else EXAMPLE,
    )
