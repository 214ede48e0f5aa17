"""The chain of causes that led to a step."""

from typing import NamedTuple

from ecstep import events as ev
from ecstep.narration import wording
from ecstep.recording.occasions import led_by

from ...viewer.moment import Moment
from .step_log import Entry, entry

MOST_RUNS = 3  # of observers; a longer chain shows its first run and its last two
_MOST_LINKS = 6
_TURNS = ev.CommandApplied | ev.CommandFolded | ev.BulkApplied


class Part(NamedTuple):
    """A system or an observer's run, and then the steps by which it led to the next part."""

    links: list[Entry]
    left_out: int = 0  # the runs between the part before and this one
    line: str = ""  # the scene's, if it made the first link outside any system


def has_chains(moment: Moment) -> bool:
    """Without observers and workers, the log and the queue already show what led to a step."""
    return any(one.role != "system" or one.multi_threaded for one in moment.catalog.systems)


def chain(moment: Moment) -> list[Part]:
    """Return the parts from the system that began it to the current step."""
    parts: list[Part] = []
    first, runs = _first_run(moment, way_to(moment, moment.step)[0])
    end: int | None = moment.step
    while end is not None:
        way, left_out = way_to(moment, end), 0
        end = led_by(moment.recording, way[0]) if _is_run(moment, way[0]) else None
        if runs > MOST_RUNS and len(parts) == MOST_RUNS - 2:
            end, left_out = first, runs - MOST_RUNS
        parts.append(Part(_links(moment, way), left_out, _line_behind(moment, way[0])))
    return parts[::-1]


def _line_behind(moment: Moment, step: int) -> str:
    event, section = moment.recording.event(step), moment.recording.outline.section_at(step)
    is_scenes = event.site and section.kind in ("setup", "between") and not _is_run(moment, step)
    return wording.place(moment.catalog, event.site) if is_scenes else ""


def _is_run(moment: Moment, step: int) -> bool:
    return isinstance(moment.recording.event(step), ev.ObserverStarted)


def way_to(moment: Moment, step: int) -> list[int]:
    """Return the steps that led to this one, from the start of the nearest observer or system on."""
    recording, steps = moment.recording, [step]
    while not isinstance(recording.event(steps[-1]), ev.ObserverStarted | ev.SystemStarted):
        if (cause := led_by(recording, steps[-1])) is None:
            break
        steps.append(cause)
    return steps[::-1]


def _first_run(moment: Moment, start: int) -> tuple[int, int]:
    """Return the last step of the first run's part in this chain, and the number of runs.

    Each answer is kept, so that stepping through an endless chain does not walk all of it each time.
    """
    known: dict[int, tuple[int, int]] = moment.remember("chains", moment.span, dict)
    if not _is_run(moment, start):
        return start, 0
    unknown, run = [], start
    while run not in known:
        cause = led_by(moment.recording, run)
        if cause is None or not _is_run(moment, before := way_to(moment, cause)[0]):
            known[run] = run, 1
        else:
            unknown.append((run, cause, before))
            run = before
    for run, cause, before in reversed(unknown):
        first, runs = known[before]
        known[run] = cause if runs == 1 else first, runs + 1
    return known[start]


def _links(moment: Moment, way: list[int]) -> list[Entry]:
    """Leave out steps that only lead to the next one: a command's turn, and a callback on no worker."""

    def is_passing(step: int) -> bool:
        event = moment.recording.event(step)
        if isinstance(event, ev.CallbackStarted):
            return not moment.catalog.systems[event.system].multi_threaded
        return isinstance(event, _TURNS | ev.BatchGathered | ev.BatchFolded)

    kept = [step for step in way[:-1] if not is_passing(step)]
    del kept[_MOST_LINKS // 2 : -_MOST_LINKS // 2]  # the deaths in a deep hierarchy
    return [entry(moment, step) for step in (*kept, way[-1])]
