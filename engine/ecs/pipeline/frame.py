"""Run one frame: the systems in order, with a merge at each sync point."""

from ... import events as ev
from ...errors import EcsError
from ..commands.stage import Stage
from .runner import SystemRunner
from .schedule import Sync, sync_points
from .system import System


class Pipeline:
    def __init__(self, stage: Stage) -> None:
        self.stage = stage
        self.systems: list[System] = []
        self.runners: dict[System, SystemRunner] = {}
        self.frame = 0
        self.merge_count = 0
        self._activity: list[bool] = []
        self._sync_points: dict[int, Sync] = {}

    def add(self, system: System) -> None:
        self.systems.append(system)
        self.systems.sort(key=lambda other: other.phase.value)
        self.runners[system] = SystemRunner(self.stage, system)

    def progress(self, dt: float) -> None:
        self.frame += 1
        self.stage.dt = dt
        tracer = self.stage.storage.tracer
        if tracer:
            tracer.watches.close()
            tracer.emit(ev.FrameStarted(0, self.frame, dt))
        try:
            self._run_systems()
        except BaseException as error:
            # What was queued before the failure is not lost, and the next frame starts clean.
            if tracer and isinstance(error, EcsError):
                tracer.emit(ev.Failed(tracer.site_of(error.origin.file, error.origin.line), str(error)))
            if self.stage.queue.entries:
                self._merge(Sync("error"))
            raise
        finally:
            if tracer:
                tracer.emit(ev.FrameEnded(0, self.frame))
                for listener in tracer.after_frame:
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
                        self.runners[system].report_inactive()
                    continue
                if system.immediate and (ran or self.merge_count == merges_before):
                    sync = Sync("before-immediate", reader=system.number)
                    break
                self.runners[system].run(woken=system in asleep)
                resume, ran = position + 1, True
                if system.immediate:
                    sync = Sync("after-immediate", writer=system.number)
                    break
            if sync is None and not ran and self.merge_count > merges_before:
                return
            if errors := self._merge(sync or Sync("frame-end")):
                raise errors[0]

    def _schedule(self) -> dict[int, Sync]:
        activity = [system.query.active for system in self.systems]
        if activity != self._activity:
            self._activity, self._sync_points = activity, sync_points(self.systems)
        return self._sync_points

    def _merge(self, sync: Sync) -> list[EcsError]:
        self.merge_count += 1
        if tracer := self.stage.storage.tracer:
            writer = next((system for system in self.systems if system.number == sync.writer), None)
            site = writer.site(tracer) if writer and sync.cause == "annotation" else 0
            tracer.emit(
                ev.SyncPoint(site, sync.cause, self.stage.queue.size, sync.writer, sync.id, sync.reader)
            )
        return self.stage.merge()
