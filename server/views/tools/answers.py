"""The answers of the Why tab."""

from dataclasses import dataclass
from itertools import chain

from ecstep.analysis.reasons import Reason
from ecstep.analysis.why import why_entity
from ecstep.analysis.why_observer import why_observer
from ecstep.analysis.why_sync import why_sync

from ...viewer.moment import Moment
from ...viewer.view_options import ViewOptions


@dataclass
class Why:
    sync: list[Reason]
    systems: list[str]
    of_engine: list[str]  # those of them that are listed apart
    system: str  # empty if the scene has none
    reasons: list[Reason]
    is_observer: bool


def why(moment: Moment, options: ViewOptions, entity: int) -> Why:
    """Unless the viewer has chosen a system, it is about the last of the program's own to run."""
    systems = moment.catalog.labelled_systems()
    labels = list(systems)
    begun = (one for one in reversed(moment.sections) if one.first <= moment.step)
    started = (labels[one.system] for one in begun if one.kind == "system")
    of_engine = [label for label, one in systems.items() if one.of_engine]
    latest = (one for one in chain(started, labels) if not systems[one].of_engine)
    running = (
        labels[moment.state.observer.system] if moment.state.observer else next(latest, "".join(labels[:1]))
    )
    chosen = options["why-system"] if options["why-system"] in systems else running
    is_observer = bool(chosen) and systems[chosen].role != "system"
    explain = why_observer if is_observer else why_entity
    can_answer = chosen and (entity or moment.catalog.holds("access"))  # and then says whether it runs
    reasons = explain(moment.recording, moment.step, systems[chosen], entity) if can_answer else []
    sync = why_sync(moment.recording, moment.step)
    if sync and chosen == options["why-system"] and not is_observer:
        sync = [*_way_to(moment, systems[chosen].system), *sync]
    return Why(sync, labels, of_engine, chosen, reasons, is_observer)


def _way_to(moment: Moment, system: int) -> list[Reason]:
    """The sync point is that of the step, which must not be taken for that of the chosen system."""
    turns = [one for one in moment.sections if one.kind == "system" and one.system == system]
    if any(one.first <= moment.step < one.stop for one in turns):
        return []
    text = f"What follows is about this step, which is not in {moment.catalog.system(system)}'s turn."
    return [Reason(text, turns[0].first if turns else None)]
