"""Put the steps of each frame in order. A reader updates its `Seen`, and then says here what has run."""

from msgspec.structs import replace

from ... import events as ev
from ...recording.checks import require
from ...recording.snapshot import snapshot_of
from .callbacks import SystemRun
from .comparison import Comparison
from .effects import Effects
from .replayed import Replayed
from .seen import Seen
from .steps import Author, Key, Slot


class Inference:
    """Raises Damage for states that cannot be. A change that no system or effect explains is marked so."""

    def __init__(self, world: Replayed, seen: Seen, provenance: ev.Provenance) -> None:
        self.comparison = Comparison(world, seen)
        self.frame, self.threads = 0, 1
        self._world, self._steps, self._provenance = world, world.steps, provenance
        self._snapshot: list[ev.Event] = []  # until the first frame has ended
        self._authors: dict[Key, Author] = {}  # since the last merge

    def hold(self, evidence: ev.Evidence) -> None:
        """Say before the first frame what the recording holds besides."""
        self._provenance = replace(self._provenance, holds=(*self._provenance.holds, evidence))

    def start_frame(self, start: ev.FrameStarted, threads: int = 1, is_continuous: bool = True) -> None:
        """`is_continuous` says that the frame before this one was recorded too."""
        require(self.frame < start.frame < 2**31, f"frame {start.frame} cannot follow frame {self.frame}")
        require(1 <= threads <= ev.MOST_THREADS, f"a world cannot have {threads} workers")
        self.comparison.everything("unseen" if is_continuous else "paused")
        if not self.frame:
            if start.seconds is not None:
                self.hold("timings")
            self._snapshot = [self._world_before(start.frame, threads)]
        elif threads != self.threads:
            self._steps.add(ev.ThreadsSet(threads))
        self.frame, self.threads, self._authors = start.frame, threads, {}
        self._steps.add(start)

    def start_system(
        self, start: ev.SystemStarted | ev.SystemSkipped, slot: "Slot | None" = None
    ) -> SystemRun:
        """The storage must have been seen as the system left it. Call `end` on the result."""
        self._steps.add(start, slot=slot)
        return SystemRun(self._world, self.comparison, start, self._authors)

    def start_merge(self, sync: ev.SyncPoint) -> Effects:
        """Land its effects on the result, and then call `comparison.everything`."""
        self._steps.add(sync)
        authors, self._authors = self._authors, {}
        return Effects(self._world, authors, self.threads)

    def end_frame(self) -> list[ev.Event]:
        """Return the steps since the frame before. Those of the first frame start with the snapshot."""
        return self.end_with(ev.FrameEnded(self.frame))

    def end_with(self, last: ev.FrameEnded | ev.Failed) -> list[ev.Event]:
        """A program that fails may do so anywhere in a frame, or after one."""
        self._world.give_names()
        self._steps.add(last)
        snapshot, self._snapshot = self._snapshot, []
        return snapshot + self._steps.finish()

    def _world_before(self, frame: int, threads: int) -> ev.Event:
        """The steps so far have only built the world that the recording starts with."""
        world, catalog = self._world, self._world.catalog
        world.give_names()
        self._steps.finish()
        kinds, systems = len(catalog.registry.kinds), tuple(catalog.systems)
        return snapshot_of(
            world.storage,
            frame - 1,
            kinds,
            systems,
            catalog.names,
            self._provenance,
            threads,
            orderings=catalog.orderings.values(),
        )
