"""Sort the records of a frame by what was running. Schedules run systems, which may run schedules."""

from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from ...recording.checks import Damage, TooLarge, require
from . import records as rec
from .schedules import Schedule
from .systems import TracedSystem
from .traced import TracedWorld

_MOST_DEPTH = 100
Batch: TypeAlias = list[rec.Storage]  # one comparison of the world with the plugin's copy


@dataclass(slots=True)
class Turn:
    """A system runs, or its commands are applied. A batch stands before each schedule, and one at the end."""

    system: TracedSystem
    is_applying: bool
    batches: list[Batch] = field(default_factory=lambda: [[]])
    runs: list["Run"] = field(default_factory=list)
    ended: rec.Ended | None = None


@dataclass(slots=True)
class Run:
    schedule: Schedule
    parts: list[Turn | Batch] = field(default_factory=list)
    refused: dict[int, str] = field(default_factory=dict)  # for a system, the first condition that was false
    has_ended: bool = False


class Panic(NamedTuple):
    record: rec.Panicked
    turn: Turn | None  # the innermost, or else the one that has just failed


class SortedFrame:
    def __init__(self, records: list[rec.Record], world: TracedWorld) -> None:
        self.frame: rec.Frame | None = None
        self.before: Batch = []
        self.parts: list[Run | Batch] = []
        self.turns: list[Turn] = []  # in the order of their start
        self.batches: list[tuple[Batch, Turn | None]] = []  # of the frame itself, in order
        self.open: list[Run | Turn] = []  # where the records end
        self.panics: list[Panic] = []  # after which nothing has run
        self._world = world
        self._batch: Batch | None = self.before
        declarations = [one for one in records if isinstance(one, rec.Declaration)]
        built = world.learn(declarations) if declarations else {}
        for record in records:
            if isinstance(record, rec.Storage):
                self._current_batch().append(record)
            elif isinstance(record, rec.Running):
                self._follow(record)
            elif isinstance(record, rec.Built):
                world.schedules[record.schedule] = built[id(record)]

    def _current_batch(self) -> Batch:
        if self._batch is None:
            last = self.open[-1] if self.open else None
            if isinstance(last, Turn):
                self._batch = last.batches[-1]
            else:
                self._batch = []
                (last.parts if last else self.parts).append(self._batch)
            self.batches.append((self._batch, last if isinstance(last, Turn) else None))
        return self._batch

    def _follow(self, record: rec.Running) -> None:
        last = self.open[-1] if self.open else None
        match record:
            case rec.Started() | rec.Applying() if isinstance(last, Run):
                require(record.system in last.schedule.positions, "a system runs outside its schedule")
                turn = Turn(self._world.systems[record.system], isinstance(record, rec.Applying))
                last.parts.append(turn)
                self.open.append(turn)
                self.turns.append(turn)
            case rec.Ended() if isinstance(last, Turn):
                require(0 <= record.nanoseconds < 10**18, "a system has taken an impossible time")
                is_caught = self.panics and record.outcome == "failed" and self.panics[0].turn is last
                last.ended = record._replace(message=self.panics[0].record.message) if is_caught else record
                self.open.pop()
            case rec.Refused() if isinstance(last, Run):
                for system in last.schedule.guards.get(record.condition, ()):
                    last.refused.setdefault(system, self._world.condition(record.condition))
            case rec.Entered() if self.frame and not isinstance(last, Run):
                self._enter(record.schedule, last)
            case rec.Left() if isinstance(last, Run):
                last.has_ended = True
                self.open.pop()
            case rec.Frame() if not self.frame:
                self.frame = record
            case rec.Panicked():
                self.panics.append(Panic(record, self._culprit()))
                return
            case rec.Restarted() if not (self.frame or self.before):
                self.before += self._world.mirror.emptying()
                return
            case _:
                raise Damage(f"a record of the kind {type(record).__name__} stands in the wrong place")
        self._batch, self.panics = None, []

    def _enter(self, name: str, turn: Turn | None) -> None:
        require(name in self._world.schedules, f"the schedule {name} is never built")
        if len(self.open) > 2 * _MOST_DEPTH:
            raise TooLarge(f"schedules may run inside each other {_MOST_DEPTH} deep at most")
        run = Run(self._world.schedules[name])
        (turn.runs if turn else self.parts).append(run)
        if turn:
            turn.batches.append([])
        self.open.append(run)

    def _culprit(self) -> Turn | None:
        """Bevy's handler panics after a system has returned an error."""
        last = self.open[-1] if self.open else None
        if isinstance(last, Run) and last.parts and isinstance(turn := last.parts[-1], Turn):
            return turn if turn.ended and turn.ended.outcome == "failed" else None
        return last if isinstance(last, Turn) else None
