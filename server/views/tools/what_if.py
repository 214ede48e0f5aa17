"""The What if tab: the edits of a run, and the order of its systems."""

from itertools import pairwise
from typing import NamedTuple

from ecstep import events as ev
from ecstep.cures.schedule import in_code, running_order
from ecstep.ecs.edits import Edit

from ...sources.settings import edits_in
from ...viewer.moment import Moment


class Listed(NamedTuple):
    edit: Edit
    words: str
    problem: str | None  # as in TriedEdit
    in_code: str


def listed_edits(moment: Moment) -> list[Listed]:
    run, frame = moment.run, moment.section.frame

    def permanent(edit: Edit) -> str:
        return in_code(run.recording, edit, frame) if edit.is_of_schedule and run.scene.runs_as_code else ""

    return [
        Listed(edit, *tried, "" if tried.problem else permanent(edit))
        for edit, tried in zip(edits_in(run.settings), run.edits(), strict=True)
    ]


class Placed(NamedTuple):
    label: str
    system: ev.SystemDeclared
    follows_sync: bool  # in the frame that is shown
    switches: dict[str, bool]  # the verbs that it takes, and whether the run has that edit


class OrderTab(NamedTuple):
    systems: list[Placed]
    observers: list[Placed]
    shows_phases: bool
    edits: list[Listed]


def order_tab(moment: Moment) -> OrderTab:
    catalog, edits, frame = moment.catalog, listed_edits(moment), max(moment.section.frame, 1)
    made = {(one.edit.verb, one.edit.entity) for one in edits if one.edit.is_of_schedule}
    sections = [one for one in moment.sections if one.frame == frame]
    after_sync = {second.system for first, second in pairwise(sections) if first.kind == "sync"}

    def placed(label: str, one: ev.SystemDeclared) -> Placed:
        is_system, follows_sync = one.role == "system", one.system in after_sync
        offered = {
            "sync": is_system and not follows_sync and label != next(iter(order)),
            "immediate": is_system and not one.immediate,
            "untimed": bool(one.interval or one.rate),
            "off": True,
        }
        switches = {verb: (verb, label) in made for verb in offered if offered[verb] or (verb, label) in made}
        return Placed(label, one, follows_sync, switches)

    order = running_order(catalog)
    return OrderTab(
        [placed(*pair) for pair in order.items()],
        [placed(label, one) for label, one in catalog.labelled_systems().items() if label not in order],
        len({one.phase for one in order.values()}) > 1,
        edits,
    )
