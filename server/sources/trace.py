"""A trace that a recorder wrote of a real game, in any engine. It holds no code, so a thread reads it."""

import asyncio
import time
from abc import abstractmethod
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, ClassVar, Generic, NamedTuple

from ecstep import EcsError
from ecstep import events as ev
from ecstep.adapters.traces.endings import LastFrame
from ecstep.adapters.traces.file import SUFFIX, TraceFile, start_of
from ecstep.adapters.traces.reader import Facts, Reader
from ecstep.adapters.traces.reading import TraceReading
from ecstep.recording import codec
from ecstep.recording.event_costs import bare_bytes_of
from ecstep.recording.loading import read_only_in_part
from ecstep.recording.memory import DEFAULT_BUDGET
from ecstep.recording.outline import Anchor

from ..problems import BrokenScene, Problem
from .notes import Notes
from .run import Elsewhere, Fork, GrowingRun, Run, Writer
from .scene import ALL_FRAMES
from .settings import Parameter, Settings, as_text
from .source import Launcher, Source
from .trace_notes import dropped_frames, on_file

# The processor time of one piece of reading. A piece has at least one frame.
_SECONDS_AT_START = 0.2  # so a short trace is whole in its first view
_SECONDS_IF_AWAITED = 0.1
_SECONDS_AHEAD = 0.003  # a key press may have to wait for this, and for the replay of those frames
_SECONDS_APART = 0.04  # several such pieces fit in a pipe
_MOST_BYTES_A_STEP_APART = 1_000  # to pass larger steps to another process takes longer than to read them
_SHORT_BYTES = 2**20
_PIECES_IN_BUDGET = 32


class Trace(Source, Generic[Facts]):
    """Each engine has a subclass."""

    engine: ClassVar[str]
    reader: ClassVar[type[Reader[Any]]]
    how_to_record: ClassVar[str]
    builder: ClassVar[str] = ""  # the tool that builds and starts all of the engine's games, if there is one
    project_file: ClassVar[str] = ""  # which that tool reads
    parameters: ClassVar[tuple[Parameter, ...]] = ()
    suffix = SUFFIX
    subject = "program"
    switches = ()
    can_run_further = False
    names_source_lines = False
    most_runs = 2

    def __init__(self, name: str, path: Path, is_lesson: bool = False) -> None:
        super().__init__(name, path, is_lesson)
        self._version = 0
        self._file_version = self.files.version()
        self._opened: tuple[bytes, int] | None = None  # this version's header, and its size when last seen
        self._ring_shown: LastFrame | None = None  # if the program keeps only its last frames, and runs
        self._ring_rested_in = -1  # the version of the file in which that program was last seen to wait
        self._begun: tuple[int, TraceReading[Facts]] | None = None  # by `read_ahead`, in that file version

    @abstractmethod
    def reading(self, settings: Settings, budget: int) -> TraceReading[Facts]:
        """Begin to read it."""

    @abstractmethod
    def remarks(self, run: "TraceRun[Facts]") -> tuple[list[str], list[str]]:
        """Return this engine's warnings, and its paragraphs of the notes, on what has been read so far."""

    def run_of(self, version: int, settings: Settings, reading: TraceReading[Facts]) -> "TraceRun[Facts]":
        return TraceRun(self, version, settings, reading)

    @classmethod
    def is_builder(cls, program: str) -> bool:
        return Path(program).stem == cls.builder

    @classmethod
    def reads(cls, suffix: str, first_bytes: bytes) -> bool:
        return first_bytes.startswith(cls.reader.format.magic)

    @classmethod
    def why_not_one(cls, path: Path) -> str:
        """Other tools call their files .trace too."""
        magic = cls.reader.format.magic
        is_one = magic.startswith(start_of(path)[: len(magic)])
        return "" if is_one else "for being no trace from one of ecstep's recorders"

    def notes(self) -> Notes:
        return Notes(self.path.name, f"A recording of a real {self.engine} program.", "")

    def read_ahead(self, progress: Callable[[str], None]) -> list[str]:
        changes, reading = self.files.version(), self._begin(self.known_settings({}), DEFAULT_BUDGET)
        if not self.is_in_course:  # or it may never be shown
            self._begun = changes, reading
        return [*filter(None, [reading.warning, dropped_frames(self.path.name, reading.facts)])]

    def _begin(self, settings: Settings, budget: int) -> TraceReading[Facts]:
        begun, self._begun = self._begun, None
        if begun and begun[0] == self.files.version() and settings == self.known_settings({}):
            return begun[1]
        reading = self.reading(settings, budget)
        reading.recording.extend(reading.next_frame() or ())
        return reading

    def _last_frame(self) -> LastFrame:
        return self.reader.last_frame_of(TraceFile(self.reader.format, self.path, copies=False))

    @property
    def opening(self) -> Anchor | None:
        """That is the last step if the program has crashed, or has ended inside a frame."""
        with suppress(EcsError):  # whoever opens it is told
            if (last := self._last_frame()).has_failed:
                return Anchor(last.number, "after", 10**9)
        return None

    def known_settings(self, texts: Mapping[str, str]) -> Settings:
        return Settings.parse(self.parameters, texts, has_switches=False)

    @property
    def version(self) -> int:
        """It stays the same while the program appends frames, since a run then only needs to read on."""
        if self._file_version != (changes := self.files.version()):
            self._file_version, size = changes, self.size
            if self._opened and self._opened[0] == start_of(self.path) and self._opened[1] <= size:
                self._opened = self._opened[0], size
            else:
                self._version, self._opened = self._version + 1, None
        if self._opened and self._ring_shown and self._ring_has_stopped_elsewhere(changes):
            self._version, self._opened = self._version + 1, None
        return self._version

    def is_ring_at_rest(self) -> bool:
        """As `version` has last found it."""
        return self._ring_rested_in == self._file_version

    def _ring_has_stopped_elsewhere(self, changes: int) -> bool:
        """The last frames of a running program keep changing, so they are read anew only when it stops."""
        if changes != self._ring_rested_in:
            with suppress(EcsError):
                if (now := self._last_frame()).ending.how != "running":
                    self._ring_rested_in = changes
                    return now != self._ring_shown
        return False

    async def start(self, launcher: Launcher, texts: Mapping[str, str], is_checked: bool) -> Run:
        version, size, settings = self.version, self.size, self.known_settings(texts)
        own = {one.name: as_text(settings.by_name()[one.name]) for one in self.parameters}
        if settings != self.known_settings(own):
            raise Problem(
                f"{self.path.name} is a trace of a program, so it cannot be run under other settings."
            )
        try:
            reading = await asyncio.to_thread(self._begin, settings, launcher.budget)
            launcher.adopted(reading.recording)
            run = self.run_of(version, settings, reading)
            await run.read_some(_SECONDS_AT_START if size < _SHORT_BYTES else 0, ALL_FRAMES)
        except EcsError as error:
            self.note_problem(version, error.problem)
            raise BrokenScene(error.problem) from None
        if version == self._version:  # where the run cannot read on, any change makes a new version
            self._opened = (reading.header, size) if reading.may_grow or reading.is_of_live_ring else None
            self._ring_shown = reading.last_frame() if reading.is_of_live_ring else None
        self.declare(version, self.parameters)
        return run


class _Piece(NamedTuple, Generic[Facts]):
    """What another process has read."""

    events: bytes
    facts: Facts
    is_at_end: bool
    problem: str


class TraceRun(GrowingRun, Generic[Facts]):
    """It is over when it has read all that the file holds so far."""

    def __init__(
        self, scene: Trace[Facts], version: int, settings: Settings, reading: TraceReading[Facts]
    ) -> None:
        super().__init__((scene, version, settings), scene.notes(), reading.recording)
        self._reading, self._trace = reading, scene
        self.is_at_end = False  # unlike the reading's, this waits for the last steps to be added
        self._was_closed = reading.numbers is not None and not reading.warning  # when the run began
        self._last_wanted = ALL_FRAMES
        self._fork: Fork | None = None
        self._pieces: Elsewhere | None = None  # once another process does the reading

    @property
    def facts(self) -> Facts:
        return self._reading.facts

    @property
    def is_over(self) -> bool:
        return self.is_at_end or self.failure is not None

    @property
    def last_frame_ahead(self) -> int | None:
        numbers = self._reading.numbers
        return numbers[-1] if numbers and not self.is_over else None

    @property
    def reading(self) -> str:
        if self.is_over:
            return ""
        if last := self.last_frame_ahead:
            return f"Reading frame {self.frames_done:,} of {last:,}"
        share = self._reading.offset / max(self.scene.size, 1)  # over 1 once a running game has written more
        return f"Reading frame {self.frames_done:,}" + (f" ({share:.0%})" if share < 1 else "")

    def frames_from(self, first: int, count: int) -> Sequence[int]:
        try:
            numbers = self._reading.verify()
        except EcsError as error:
            raise Problem(error.problem) from None
        self._describe()
        return numbers[bisect_left(numbers, first) :][:count]

    def end_at(self, frame: int) -> None:
        self._last_wanted = frame
        if self._has_crashed and self.is_at_end and frame < self.frames_done:
            self.failure = None  # the first piece has read further than it had to
        self._describe()

    async def read_some(self, seconds: float, wanted: int) -> None:
        """Read for this long, or only for a moment once that frame is reached. Raises EcsError."""
        events: list[ev.Event] = []
        try:
            if self._pieces:
                self._take_piece(self._pieces, events)
            else:
                await asyncio.to_thread(self._read, events, seconds, wanted)
        finally:  # the frames before a damaged one are kept
            self._append(self.recording, events)
            self._frames_done = self.recording.outline.last_frame
        self.is_at_end = self._reading.is_at_end
        self._describe()
        if self.is_at_end:
            self._note_ending()
            self.indexing = self._reading.keep_index()
        if self.recording.make_room() and not self.is_at_end:
            self.failure = read_only_in_part(self.scene.path.name, self.recording)

    def _read(
        self,
        events: list[ev.Event],
        seconds: float,
        wanted: int,
        weigh: Callable[[list[ev.Event]], int] = bare_bytes_of,
    ) -> None:
        reading, since, room = self._reading, time.thread_time(), self.recording.budget / _PIECES_IN_BUDGET
        while frame := reading.next_frame():
            events += frame
            room -= weigh(frame)
            if reading.numbers and reading.frame == reading.numbers[-1]:
                continue  # to learn at once that it was the last
            if (
                reading.frame >= self._last_wanted
                or room <= 0
                or time.thread_time() - since > (seconds if reading.frame < wanted else _SECONDS_AHEAD)
            ):
                return

    @property
    def _has_crashed(self) -> bool:
        return self._reading.ending.how == "crashed"

    @property
    def _is_crash_wanted(self) -> bool:
        numbers = self._reading.numbers
        return self._has_crashed and self._last_wanted >= (numbers[-1] if numbers else 0)

    def _note_ending(self) -> None:
        if self._is_crash_wanted and isinstance(
            last := self.recording.event(len(self.recording) - 1), ev.Failed
        ):
            self.failure = last.message
        if self._reading.ending.has_lost_frames:
            self.recording.warning = self._reading.warning

    @contextmanager
    def on_another_core(self, fork: Fork) -> Iterator[None]:
        self._fork = fork
        self._fork_if_due()
        try:
            yield
        finally:
            if self._pieces:
                self._pieces.close()

    def _fork_if_due(self) -> None:
        has_small_steps = self._reading.offset < _MOST_BYTES_A_STEP_APART * len(self.recording)
        if self._fork and has_small_steps and not self.has_run(self._last_wanted):
            fork, self._fork = self._fork, None
            with suppress(OSError):  # then this process goes on reading
                self._pieces = fork(self._read_pieces())

    def _read_pieces(self) -> Iterator[_Piece[Facts]]:
        reading, problem = self._reading, ""
        while not (problem or reading.is_at_end or reading.frame >= self._last_wanted):
            events: list[ev.Event] = []
            try:
                self._read(events, _SECONDS_APART, ALL_FRAMES, weigh=len)  # time alone keeps it small
            except EcsError as error:
                problem = error.problem
            yield _Piece(codec.encode(events), reading.facts, reading.is_at_end, problem)

    def _take_piece(self, pieces: Elsewhere, events: list[ev.Event]) -> None:
        try:
            piece: _Piece[Facts] = pieces.take()
        except (EOFError, OSError):
            raise EcsError(f"The process that reads {self.scene.path.name} has ended early.") from None
        events += codec.decode(piece.events)
        self._reading.read_elsewhere(piece.facts, piece.is_at_end)
        if piece.problem:
            raise EcsError(piece.problem)

    def _describe(self) -> None:
        facts, notes, name = self.facts, self.scene.notes(), self.scene.path.name
        warnings, paragraphs = self._trace.remarks(self)
        ending = "" if self._is_crash_wanted else self._reading.warning  # the failure says more
        self.warnings = [*filter(None, [ending, dropped_frames(name, facts), *warnings])]
        opening = (
            f"{notes.summary} It ran on {self._trace.engine} {facts.engine_version}.{on_file(name, facts)}"
        )
        notes = Notes(name, notes.summary, "\n\n".join([opening, *paragraphs]))
        self.notes = self.scene.with_stop(notes, notes.summary, self.recording.outline.frames[1])

    async def _advance(self, frame: int) -> None:
        await self._read_unless_at(frame, _SECONDS_IF_AWAITED)
        self._fork_if_due()

    async def _read_unless_at(self, frame: int, seconds: float) -> None:
        async with self._lock:
            try:
                if not self.has_run(frame):
                    await self.read_some(seconds, frame)
            except EcsError as error:
                self.failure = error.problem

    async def work_ahead(self) -> bool:
        if self.is_over:
            return await super().work_ahead()
        await asyncio.shield(self._read_unless_at(ALL_FRAMES, _SECONDS_AHEAD))
        return True

    @property
    def writer(self) -> Writer:
        ending = self._reading.ending
        if self._reading.is_of_live_ring:  # its copy tells only how things were
            return "waiting" if self._trace.is_ring_at_rest() else "running"
        return "waiting" if ending.how == "paused" else "running" if ending.is_live else "gone"

    @property
    def follows_writer(self) -> bool:
        return not self._reading.is_of_live_ring

    async def catch_up(self, frame: int = ALL_FRAMES) -> bool:
        reading = self._reading
        if self._was_closed or self.version != self.scene.version or not self.is_over:
            return False
        if not self.failure and reading.has_news:
            self.is_at_end, self.indexing = False, iter(())
            reading.read_on()
            await self.advance(frame)
        return True
