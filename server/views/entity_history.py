"""The rows of the History tab."""

from typing import NamedTuple

from ecstep import events as ev
from ecstep.analysis.history import EntitySet
from ecstep.narration import wording

from ..viewer.moment import Moment
from ..viewer.search import directory, left_out, past

MOST_ENTRIES = 60
_BATCHES = ev.BatchGathered | ev.BatchFolded | ev.QueueSwept  # their moves stem from several lines
_TURNS = _BATCHES | ev.CommandApplied | ev.CommandFolded | ev.CommandDropped | ev.BulkApplied


class Row(NamedTuple):
    step: int
    text: str
    frame: int
    who: str
    is_latest: bool  # of those up to the current step


def entity_history(moment: Moment, entity: int, field_label: str) -> list[Row | str]:
    """Return the entries around the current step, with a sentence wherever some are left out.

    The entity's creation and deletion are listed however far away they are.
    """
    found = past(moment, EntitySet(frozenset({entity})), "history")
    steps = [
        one.step
        for one in found.mentions
        if one.is_history and (not field_label or one.fields is None or field_label in one.fields)
    ]
    done = sum(step <= moment.step for step in steps)
    start = max(0, min(done - MOST_ENTRIES // 2, len(steps) - MOST_ENTRIES))
    earlier, shown, later = steps[:start], steps[start : start + MOST_ENTRIES], steps[start + MOST_ENTRIES :]
    created, deleted = directory(moment).life(entity)
    ends = {created, deleted if deleted is not None and deleted < moment.span[1] else None}
    listed = sorted({*shown, *(step for step in ends if step is not None)})
    latest = max((step for step in listed if step <= moment.step), default=None)
    rows: list[Row | str] = [
        Row(step, found.text(moment, step, entity), *_origin(moment, step), step == latest) for step in listed
    ]
    if count := len(set(later) - ends):
        note = f"{wording.counted(count, 'later entry is', 'later entries are')} left out."
        rows.insert(listed.index(shown[-1]) + 1, note)
    if note := left_out(moment, found, created, len(set(earlier) - ends), "entry is", "entries are"):
        rows.insert(int(created is not None), note)
    return rows or ["Nothing happens to it up to the end of the timeline."]


def _is_agent(event: ev.Event) -> bool:
    is_refused_at_once = isinstance(event, ev.CommandDropped) and not event.command.number
    return isinstance(event, ev.ObserverStarted | _TURNS) and not is_refused_at_once


def _origin(moment: Moment, step: int) -> tuple[int, str]:
    """Return a step's frame, and who made it happen."""
    recording, catalog = moment.recording, moment.catalog
    section, event = recording.outline.section_at(step), recording.event(step)
    causes = [event]
    while (cause := recording.cause_of(step)) is not None and cause >= section.first:
        causes.append(recording.event(step := cause))
    # The nearest cause decides, since a merge runs observers and an observer's commands are merged.
    agent = next((one for one in causes if _is_agent(one)), section.opener)
    if isinstance(agent, ev.ObserverStarted | ev.SystemStarted):
        is_shared_out = isinstance(agent, ev.SystemStarted) and agent.workers > 1
        worker = f" on worker {event.stage}" if is_shared_out else ""
        return section.frame, wording.at(catalog, agent.system, event.site) + worker
    if isinstance(agent, ev.SyncPoint | _TURNS):
        is_of_many = isinstance(agent, _BATCHES) and not isinstance(event, ev.ValueSet | ev.ColumnWritten)
        line = "" if is_of_many else wording.place(catalog, event.site)
        return section.frame, f"the merge ({line})" if line else "the merge"
    is_known = event.site or isinstance(causes[-1], ev.Edited)
    return section.frame, wording.at(catalog, ev.NO_SYSTEM, event.site) if is_known else ""
