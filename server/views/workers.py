"""Which worker has which rows and commands, in the frames on the timeline."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ecstep import events as ev
from ecstep.narration.wording import counted

from ..viewer.moment import Moment


class Share(NamedTuple):
    """The rows of one callback, or the commands of one worker's queue."""

    step: int
    worker: int
    start: int
    size: int


@dataclass
class Work:
    """What the workers do in one system or sync point."""

    workers: int
    is_shared: bool  # it is a system that cuts each table into shares
    shares: list[Share] = field(default_factory=list)
    by_table: dict[int, list[Share]] = field(default_factory=dict)

    @cached_property
    def totals(self) -> Counter[int]:
        return _by_worker(self.shares)

    def done_by(self, step: int) -> Counter[int]:
        """Count the rows or commands that each worker has been handed up to this step."""
        begun = bisect_right(self.shares, step, key=lambda share: share.step)
        return self.totals if begun == len(self.shares) else _by_worker(self.shares[:begun])

    @cached_property
    def summary(self) -> str:
        small = sum(len(_by_worker(shares)) < self.workers for shares in self.by_table.values())
        return (
            f"Worker 0 has {self.totals[0]:,} of {counted(self.totals.total(), 'row')}. "
            f"Tables that leave a worker idle: {small:,} of {len(self.by_table):,}."
        )

    def summary_of(self, table: int) -> str:
        rows = _by_worker(self.by_table[table]).values()
        if idle := self.workers - len(rows):
            return f"{counted(idle, 'worker')} idle"
        return f"{spread(rows)} per worker"


def _by_worker(shares: list[Share]) -> Counter[int]:
    sizes: Counter[int] = Counter()
    for share in shares:
        sizes[share.worker] += share.size
    return sizes


def spread(sizes: Collection[int]) -> str:
    """Return the least and the most of these sizes, or one number if they are all the same."""
    return "\N{EN DASH}".join(f"{size:,}" for size in sorted({min(sizes), max(sizes)}))


def numbers(workers: range) -> str:
    return f"{workers[0]}\N{EN DASH}{workers[-1]}" if len(workers) > 1 else str(workers[0])


def work_by_section(moment: Moment) -> dict[int, Work]:
    """Return the work of each system and sync point that has several workers, by its first step."""
    return moment.remember("work", moment.span, lambda: _gather(moment))


def shared_work(moment: Moment) -> Work | None:
    """Return the work of the running system, if its workers share the tables."""
    work = work_by_section(moment).get(moment.section.first)
    return work if work and work.is_shared and moment.state.system != ev.NO_SYSTEM else None


def _gather(moment: Moment) -> dict[int, Work]:
    recording, found = moment.recording, {}
    threads = recording.state_at(moment.span[0]).threads
    for section in moment.sections:
        opener = section.opener
        if section.kind in ("setup", "between"):
            events = recording.events(section.first, section.stop)
            threads = next((one.threads for one in reversed(events) if type(one) is ev.ThreadsSet), threads)
        elif threads > 1 and isinstance(opener, ev.SystemStarted | ev.SyncPoint):
            is_shared = isinstance(opener, ev.SystemStarted) and opener.workers > 1
            work = found[section.first] = Work(threads, is_shared)
            for step, event in enumerate(recording.events(section.first, section.stop), section.first):
                if type(event) is ev.CallbackStarted:
                    work.shares.append(Share(step, event.stage, event.start, event.count))
                    work.by_table.setdefault(event.table, []).append(work.shares[-1])
                elif type(event) is ev.QueueStarted and not event.round:
                    work.shares.append(Share(step, event.worker, 0, event.commands))
    return found
