"""The edit of the schedule that a finding's advice comes to, where it is no more than that."""

from collections.abc import Iterable

from .. import events as ev
from ..ecs.edits import Edit
from ..narration import facts
from ..recording.recording import Recording
from .schedule import running_order, schedule_edit


def advised_edit(recording: Recording, said: Iterable[object]) -> Edit | None:
    """`said` are the facts from which the finding is worded."""
    labels = {one.system: label for label, one in running_order(recording.catalog).items()}
    for fact in said:
        if isinstance(fact, facts.Reorder) and {fact.moved, fact.other} <= labels.keys():
            return schedule_edit(recording, "move", labels[fact.moved], fact.where, labels[fact.other])
        if isinstance(fact, facts.Untimed) and fact.system in labels:
            return schedule_edit(recording, "untimed", labels[fact.system])
        writer, readers = _to_be_parted(fact)
        if (
            writer in labels
            and writer not in readers
            and (later := [one for one in labels if one in readers])
        ):
            return schedule_edit(recording, "sync", labels[later[0]])
    return None


def _to_be_parted(fact: object) -> tuple[int, list[int]]:
    """Return the system whose commands a sync point should merge, and the systems that wait for them."""
    match fact:
        case facts.StaleRead() if fact.situation != "own":
            return fact.writer, [wait.reader for wait in fact.waits]
        case facts.SyncSurprise():
            return fact.writer, [fact.wait.reader]
        case facts.ActsAfterDelete() if not fact.is_own_doing:
            return fact.deleter, [fact.actor]
        case facts.CommandLost() if fact.is_own_row and not fact.is_harmless:
            return fact.deleter, [fact.system]
        case facts.MissedSet():
            return fact.writer, [fact.system]
    return ev.NO_SYSTEM, []
