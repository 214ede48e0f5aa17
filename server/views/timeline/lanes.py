"""The timeline's lanes: one for each worker, or for several if there are many."""

from itertools import pairwise
from typing import NamedTuple

from ecstep.recording.sections import Section

from ...viewer.moment import Moment
from ..workers import numbers, spread, work_by_section

MOST_LANES = 8
_GROUPS = 4  # into which workers 1 and up are divided, past that


class Lane(NamedTuple):
    """One lane's part of a segment. `length` and `done` are percentages of the busiest worker's work."""

    name: str
    text: str = ""
    length: int = 0
    done: int = 0
    marks: str = ""


def _groups(moment: Moment) -> list[range]:
    """Worker 0 always has a lane to itself, as small tables and ordinary systems give it all their rows."""
    count = max((work.workers for work in work_by_section(moment).values()), default=0)
    if count <= MOST_LANES:
        return [range(worker, worker + 1) for worker in range(count)]
    edges = [0, *(1 + (count - 1) * group // _GROUPS for group in range(_GROUPS + 1))]
    return [range(start, stop) for start, stop in pairwise(edges)]


def lane_names(moment: Moment) -> list[str]:
    return [f"worker{'s' if len(group) > 1 else ''} {numbers(group)}" for group in _groups(moment)]


def lanes(moment: Moment, section: Section) -> list[Lane]:
    work = work_by_section(moment).get(section.first)
    if not work or not work.shares:
        return []
    is_sync, done = section.kind == "sync", work.done_by(moment.step)
    busiest, active = max(work.totals.values()) or 1, active_worker(moment)
    found = []
    for group, name in zip(_groups(moment), lane_names(moment), strict=True):
        workers = range(group.start, min(group.stop, work.workers))
        busy = [worker for worker in workers if worker in work.totals]
        if not busy:
            found.append(Lane(name, "idle" if workers and not is_sync else "", marks="idle"))
            continue
        total, begun = (sum(sizes[worker] for worker in busy) for sizes in (work.totals, done))
        each = [work.totals[worker] for worker in busy]
        text = (
            spread(each)
            + ("" if is_sync else " row" if max(each) == 1 else " rows")
            + (" each" if len(busy) > 1 else "")
        )
        if len(busy) < len(workers) and not is_sync:
            text += f", {len(workers) - len(busy)} idle"
        length, filled = (-(-100 * size // (busiest * len(workers))) for size in (total, begun))
        is_active = section is moment.section and active in workers
        found.append(Lane(name, text, length, filled, "active" if is_active else ""))
    return found


def active_worker(moment: Moment) -> int | None:
    """Return the worker that is in a callback, or whose queue is being merged."""
    state = moment.state
    if state.callback:
        return state.callback.stage
    return state.merging.worker if state.merging else None
