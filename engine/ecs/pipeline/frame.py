"""Run one frame: the systems in order, with a merge at each sync point."""

from bisect import insort
from collections.abc import Callable

from ... import events as ev
from ...errors import EcsError
from ...query.cached import CachedQuery
from ...query.sync_rules import Sync
from ..commands.rounds import merge_all
from ..core import Core
from ..observers import Observer
from .runner import SystemRunner
from .schedule import sync_points
from .system import System
from .timer import Timer


class Pipeline:
    def __init__(self, core: Core) -> None:
        self.core = core
        self.declared: list[System | Observer] = []  # by number
        core.declared = self.declared
        self.systems: list[System] = []  # in the order in which they run
        self.order: list[System] = []  # the same, with those that are switched off
        # These three are for what-if edits. `adjust` may change what is about to be declared.
        self.adjust: Callable[[System | Observer], None] = lambda _: None
        self._disabled: tuple[int, ...] = ()
        self._synced: set[System] = set()  # a sync point stands before each
        self.runners: dict[System, SystemRunner] = {}
        self.frame = 0
        self.merge_count = 0
        self._frame_step = 0  # while recording, the cause of this frame's systems and sync points
        self._scheduled_for = (0, 0)
        self._sync_points: dict[int, Sync] = {}
        self._timers: list[Timer] = []
        self._may_wake: list[CachedQuery] = []  # inactive, but they search among bases or ancestors

    def declare(self, new: System | Observer) -> None:
        self.adjust(new)
        self.declared.append(new)
        if new.is_off:
            self._disabled += (new.number,)

    def add(self, system: System) -> None:
        self.declare(system)
        for systems in (self.order,) if system.is_off else (self.order, self.systems):
            insort(systems, system, key=lambda other: other.phase.value)
        self.runners[system] = SystemRunner(self.core, system)
        if system.timer:
            self._timers.append(system.timer)
        if system.query.searches:
            self._may_wake.append(system.query)

    def move(self, system: System, other: System, is_after: bool) -> None:
        """Put it right beside the other, and so into that one's phase."""
        self.order.remove(system)
        self.order.insert(self.order.index(other) + (1 if is_after else 0), system)
        system.phase = other.phase
        self.systems = [one for one in self.order if not one.is_off]
        self._scheduled_for = (0, 0)

    def add_sync_point(self, before: System) -> None:
        self._synced.add(before)
        self._scheduled_for = (0, 0)

    def progress(self, dt: float) -> None:
        self.frame += 1
        self.core.dt = dt
        for timer in self._timers:
            timer.advance(dt)
        recorder = self.core.recorder
        if recorder:
            recorder.watches.close()
            recorder.emit_at(0, ev.FrameStarted(self.frame, dt, self._disabled))
            self._frame_step = recorder.step
        try:
            self._run_systems()
        except BaseException as error:
            # What was queued before the failure is not lost, and the next frame starts clean.
            if recorder and isinstance(error, EcsError):
                recorder.cause = error.step or recorder.cause
                recorder.emit_at(
                    recorder.site_of(error.origin.file, error.origin.line), ev.Failed(str(error))
                )
            if self.core.stage.queue.last_number:
                self._merge(Sync("error"))
            raise
        finally:
            if recorder:
                recorder.cause = self._frame_step
                recorder.emit_at(0, ev.FrameEnded(self.frame))
                recorder.cause, recorder.deaths.author = 0, ev.NO_SYSTEM
                for listener in recorder.after_frame:
                    listener()

    def _run_systems(self) -> None:
        """Each pass runs up to a merge. The next is scheduled anew, since a merge can wake a system."""
        merges_before = self.merge_count
        resume, asleep = 0, set[System]()
        while True:
            planned, ran, sync = self._schedule(), False, None
            for position in range(resume, len(self.systems)):
                system = self.systems[position]
                if ran and position in planned:
                    sync = planned[position]
                    break
                if not system.query.active:
                    if system not in asleep:
                        asleep.add(system)
                        self.runners[system].report_inactive(self._frame_step)
                    continue
                if system.immediate and (ran or self.merge_count == merges_before):
                    sync = Sync("before-immediate", reader=system.number)
                    break
                self.runners[system].run(self._frame_step, woken=system in asleep)
                resume, ran = position + 1, True
                if system.immediate:
                    sync = Sync("after-immediate", writer=system.number)
                    break
            if sync is None and not ran and self.merge_count > merges_before:
                return
            if errors := self._merge(sync or Sync("frame-end")):
                raise errors[0]

    def _schedule(self) -> dict[int, Sync]:
        """The sync points change only when a system is declared or becomes active."""
        if self._may_wake:
            asleep = [query for query in self._may_wake if not query.active]
            self._may_wake = [query for query in asleep if not query.wakes()]
            self.core.graph.activations += len(asleep) - len(self._may_wake)
        if (state := (len(self.systems), self.core.graph.activations)) != self._scheduled_for:
            self._scheduled_for, self._sync_points = state, sync_points(self.systems, self._synced)
        return self._sync_points

    def _merge(self, sync: Sync) -> list[EcsError]:
        self.merge_count += 1
        queue = self.core.stage.queue
        if recorder := self.core.recorder:
            site = self.declared[sync.writer].site(recorder) if sync.why == "annotation" else 0
            recorder.cause = self._frame_step
            recorder.emit_at(
                site, ev.SyncPoint(sync.why, queue.last_number, sync.writer, sync.id, sync.reader)
            )
            recorder.cause = recorder.step
        return merge_all(self.core)
