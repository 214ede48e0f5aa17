"""Turn the records of each frame into the steps of a recording."""

import math

from ... import events as ev
from ...recording.checks import require
from ..inferred.inference import Inference
from ..traces.endings import Ending, Spot, SpotKind
from . import records as rec
from .endings import ENDINGS
from .notes import notes_on
from .runs import Panic, SortedFrame, Turn
from .traced import TracedWorld
from .turns import Turns

PROVENANCE = ev.Provenance("bevy", ("visits", "row-order", "access", "ordering", "messages"))
_CLOCKS = ("bevy_time::time::Time<bevy_time::virt::Virtual>", "bevy_time::time::Time")


class Frames:
    """Raises Damage for records that cannot be."""

    def __init__(self) -> None:
        self.world = world = TracedWorld()
        self._inference = Inference(world, world.mirror, PROVENANCE)
        self._turns = Turns(world, self._inference)

    @property
    def frame(self) -> int:
        return self._inference.frame

    @property
    def notes(self) -> list[str]:
        """What the user should know about the frames so far."""
        return notes_on(self.world)

    def pass_over(self, records: list[rec.Record]) -> None:
        """Take only the declarations and the storage from a frame before the first that is shown."""
        frame = SortedFrame(records, self.world)
        for batch in (frame.before, *(batch for batch, _ in frame.batches)):
            self._turns.update(batch)

    def steps_of(self, records: list[rec.Record], ending: Ending | None = None) -> list[ev.Event]:
        """The first frame's start with the snapshot. With an `ending`, the records may stop anywhere."""
        frame = SortedFrame(records, self.world)
        require(frame.frame or (ending and self.frame), "a block holds no frame")
        require(ending or not frame.open, "a block holds no whole frame")
        if frame.frame:
            start = self._start(frame, frame.frame)
            self._turns.add_frame(frame)
            start.dt = self._dt()
        steps = (
            self._inference.end_with(self._failure(frame, ending)) if ending else self._inference.end_frame()
        )
        for file in (files := self.world.sources.take_unsent()):
            self.world.catalog.learn(file)
        return files + self._turns.descriptions.take_unsent() + steps

    def _start(self, frame: SortedFrame, record: rec.Frame) -> ev.FrameStarted:
        mirror, turns = self.world.mirror, self._turns
        if self.frame:
            turns.add_unexplained(frame.before, not record.is_continuous)
            self._inference.comparison.finish()
            if not record.is_continuous:
                turns.messages.forget()
        else:
            turns.update(frame.before)
            mirror.restart_counts()
            mirror.changed = {one: None for one in mirror.archetypes if one.length}
        seconds = sum(turn.ended.nanoseconds for turn in frame.turns if turn.ended) / 1e9
        start = ev.FrameStarted(record.number, seconds=min(seconds, 1e12))
        self._inference.start_frame(start)
        return start

    def _dt(self) -> float:
        """That of the game's clock, or 0 if it has none that can be read."""
        clocks = [self.world.kinds.by_path.get(path) for path in _CLOCKS]
        for number in [one.record.number for one in clocks if one]:
            for archetype in self.world.mirror.holding(number):
                delta = archetype.columns[number].read_one(0).get("delta")
                if isinstance(delta, float) and math.isfinite(delta):
                    return delta
        return 0.0

    def _failure(self, frame: SortedFrame, ending: Ending) -> ev.Failed:
        if frame.panics and ending.how == "crashed":
            return self._panic(frame.panics[0], bool(frame.frame))
        running = frame.open[-1] if frame.open else None
        turn = running if isinstance(running, Turn) else frame.turns[-1] if frame.turns else None
        kind: SpotKind = "between frames"
        if turn:
            kind = "after system" if turn is not running else "merge" if turn.is_applying else "system"
        words = ENDINGS.last_words(ending, self.frame, Spot(kind, turn.system.declared.name if turn else ""))
        return ev.Failed(words, site=turn.system.declared.site if turn and turn is running else 0)

    def _panic(self, panic: Panic, is_in_frame: bool) -> ev.Failed:
        """The first line is the step's caption."""
        sources, turn = self.world.sources, panic.turn
        where = f"{'in' if is_in_frame else 'after'} frame {self.frame:,}"
        site, label = sources.site(panic.record.place), sources.label(panic.record.place)
        at = f" at {label}" if label else ""
        if not turn:
            return ev.Failed(
                f"The program panicked{at} {where}, outside any system: {panic.record.message}", site=site
            )
        name, site = turn.system.declared.name, site or turn.system.declared.site
        if turn.ended:
            return ev.Failed(
                f"{name} failed {where}, and Bevy panicked: {turn.ended.message}\n{panic.record.message}",
                site=site,
            )
        who = f"A command of {name}" if turn.is_applying else name
        lost = f"What {'its commands' if turn.is_applying else 'it'} had changed by then is not recorded."
        return ev.Failed(f"{who} panicked{at} {where}: {panic.record.message}\n{lost}", site=site)
