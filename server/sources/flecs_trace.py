"""A trace that ecstep.h wrote of a real flecs program. It holds no code, so a thread reads it."""

import asyncio
import time
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from ecstep import EcsError
from ecstep import events as ev
from ecstep.adapters.flecs.layouts import Layouts
from ecstep.adapters.flecs.report import Report, commonest_query, report
from ecstep.adapters.flecs.switches import AS_SAVED
from ecstep.adapters.flecs.trace.endings import LastFrame
from ecstep.adapters.flecs.trace.file import MAGIC, SUFFIX, TraceFile, is_trace, start_of
from ecstep.adapters.flecs.trace.fragmentation import world_at
from ecstep.adapters.flecs.trace.program.kept import kept_beside
from ecstep.adapters.flecs.trace.reader import TraceReader, last_frame_of
from ecstep.adapters.flecs.trace.reading import TraceFacts, TraceReading
from ecstep.recording import codec
from ecstep.recording.event_costs import bare_bytes_of
from ecstep.recording.loading import read_only_in_part
from ecstep.recording.memory import DEFAULT_BUDGET
from ecstep.recording.outline import Anchor

from ..problems import BrokenScene, Problem
from .indexes import index_folder
from .notes import Notes
from .read_as import READ_AS, types_in, unmatched
from .run import Elsewhere, Fork, GrowingRun, Run, Writer
from .scene import ALL_FRAMES
from .settings import Parameter, Settings, as_text
from .source import Launcher, Source
from .trace_notes import SUMMARY, UNREADABLE_QUEUE, dropped_frames, newer_sources, trace_notes

PARAMETERS = (Parameter("flecs_entities", "bool", False), READ_AS)
# The processor time of one piece of reading. A piece has at least one frame.
_SECONDS_AT_START = 0.2  # so a short trace is whole in its first view
_SECONDS_IF_AWAITED = 0.1
_SECONDS_AHEAD = 0.003  # a key press may have to wait for this, and for the replay of those frames
_SECONDS_APART = 0.04  # several such pieces fit in a pipe
_MOST_BYTES_A_STEP_APART = 1_000  # to pass larger steps to another process takes longer than to read them
_SHORT_BYTES = 2**20
_PIECES_IN_BUDGET = 32
_MOST_REPORTS = 16


class FlecsTrace(Source):
    suffix = SUFFIX
    badge = "C"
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
        self._begun: tuple[int, TraceReading] | None = None  # by `read_ahead`, in that version of the file

    @classmethod
    def reads(cls, suffix: str, first_bytes: bytes) -> bool:
        return is_trace(suffix, first_bytes)

    @classmethod
    def why_not_one(cls, path: Path) -> str:
        """Other tools call their files .trace too."""
        return "" if MAGIC.startswith(start_of(path)[: len(MAGIC)]) else "for being no trace from ecstep.h"

    def notes(self) -> Notes:
        return Notes(self.path.name, SUMMARY, "")

    def read_ahead(self, progress: Callable[[str], None]) -> list[str]:
        changes, reading = self.files.version(), self._begin(False, {}, DEFAULT_BUDGET)
        if not self.is_in_course:  # or it may never be shown
            self._begun = changes, reading
        return [*filter(None, [reading.warning, dropped_frames(self.path.name, reading.facts)])]

    def _begin(self, shows_built_in: bool, read_as: dict[str, str], budget: int) -> TraceReading:
        begun, self._begun = self._begun, None
        if begun and begun[0] == self.files.version() and not (shows_built_in or read_as):
            return begun[1]
        reading = TraceReading(self.path, shows_built_in, budget, index_folder(), read_as)
        reading.recording.extend(reading.next_frame() or ())
        return reading

    def kept_files(self) -> list[Path]:
        with suppress(EcsError):  # its page says so
            reader = TraceReader(self.path, spare_folder=index_folder())
            while reader.next_frame() and reader.program.facts.kept_in:
                pass
        return [kept_beside(self.path)]

    @property
    def opening(self) -> Anchor | None:
        """That is the last step if the program has crashed, or has ended inside a frame."""
        with suppress(EcsError):  # whoever opens it is told
            if (last := last_frame_of(TraceFile(self.path, copies=False))).has_failed:
                return Anchor(last.number, "after", 10**9)
        return None

    def known_settings(self, texts: Mapping[str, str]) -> Settings:
        return Settings.parse(PARAMETERS, texts)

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
                if (now := last_frame_of(TraceFile(self.path, copies=False))).ending.how != "running":
                    self._ring_rested_in = changes
                    return now != self._ring_shown
        return False

    async def start(self, launcher: Launcher, texts: Mapping[str, str], is_checked: bool) -> Run:
        version, size, settings = self.version, self.size, Settings.parse(PARAMETERS, texts)
        shows_built_in = bool(settings.by_name()["flecs_entities"])
        read_as = types_in(str(settings.by_name()[READ_AS.name]))
        own = {one.name: as_text(settings.by_name()[one.name]) for one in PARAMETERS}
        if settings != Settings.parse(PARAMETERS, own):
            raise Problem(
                f"{self.path.name} is a trace of a program, so it cannot be run under other settings."
            )
        try:
            reading = await asyncio.to_thread(self._begin, shows_built_in, read_as, launcher.budget)
            launcher.adopted(reading.recording)
            run = TraceRun(self, version, settings, reading)
            await run.read_some(_SECONDS_AT_START if size < _SHORT_BYTES else 0, ALL_FRAMES)
        except EcsError as error:
            self.note_problem(version, error.problem)
            raise BrokenScene(error.problem) from None
        if version == self._version:  # where the run cannot read on, any change makes a new version
            self._opened = (reading.header, size) if reading.may_grow or reading.is_of_live_ring else None
            self._ring_shown = reading.last_frame() if reading.is_of_live_ring else None
        self.declare(version, PARAMETERS)
        return run


class _Piece(NamedTuple):
    """What another process has read."""

    events: bytes
    facts: TraceFacts
    is_at_end: bool
    problem: str


class TraceRun(GrowingRun):
    """It is over when it has read all that the file holds so far."""

    reports_on_frames = True

    def __init__(self, scene: FlecsTrace, version: int, settings: Settings, reading: TraceReading) -> None:
        super().__init__((scene, version, settings), scene.notes(), reading.recording)
        self._reading, self._is_ring_at_rest = reading, scene.is_ring_at_rest
        self._is_at_end = False  # unlike the reading's, this waits for the last steps to be added
        self._was_closed = reading.numbers is not None and not reading.warning  # when the run began
        self._last_wanted = ALL_FRAMES
        self._fork: Fork | None = None
        self._pieces: Elsewhere | None = None  # once another process does the reading
        self._layouts: tuple[int, Layouts] | None = None
        self._reports: dict[tuple[int, str], Report | str] = {}

    @property
    def is_over(self) -> bool:
        return self._is_at_end or self.failure is not None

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
        if self._has_crashed and self._is_at_end and frame < self.frames_done:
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
        self._is_at_end = self._reading.is_at_end
        self._describe()
        if self._is_at_end:
            self._note_ending()
            self.indexing = self._reading.keep_index()
        if self.recording.make_room() and not self._is_at_end:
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

    def _read_pieces(self) -> Iterator[_Piece]:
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
            piece: _Piece = pieces.take()
        except (EOFError, OSError):
            raise EcsError(f"The process that reads {self.scene.path.name} has ended early.") from None
        events += codec.decode(piece.events)
        self._reading.read_elsewhere(piece.facts, piece.is_at_end)
        if piece.problem:
            raise EcsError(piece.problem)

    def _describe(self) -> None:
        facts, first_frame = self._reading.facts, self.recording.outline.frames[1]
        read_as = types_in(str(self.settings.by_name()[READ_AS.name])) if self._is_at_end else {}
        unread = unmatched(read_as, self.recording.catalog.registry) if read_as else ""
        ending = "" if self._is_crash_wanted else self._reading.warning  # the failure says more
        dropped = dropped_frames(self.scene.path.name, facts)
        no_queue = UNREADABLE_QUEUE if facts.is_queue_unreadable else ""
        self.warnings = [*filter(None, [ending, dropped, no_queue, unread, newer_sources(facts)])]
        notes = trace_notes(self.scene.path.name, facts, self.recording.catalog.provenance, unread)
        self.notes = self.scene.with_stop(notes, SUMMARY, first_frame)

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
            return "waiting" if self._is_ring_at_rest() else "running"
        return "waiting" if ending.how == "paused" else "running" if ending.is_live else "gone"

    @property
    def follows_writer(self) -> bool:
        return not self._reading.is_of_live_ring

    async def catch_up(self, frame: int = ALL_FRAMES) -> bool:
        reading = self._reading
        if self._was_closed or self.version != self.scene.version or not self.is_over:
            return False
        if not self.failure and reading.has_news:
            self._is_at_end, self.indexing = False, iter(())
            reading.read_on()
            await self.advance(frame)
        return True

    async def prepare_report(self, frame: int, query: str) -> None:
        async with self._lock:
            if (frame, query) in self._reports or not self.recording.outline.of_frames(frame, frame):
                return
            result: Report | str
            try:
                if not self._layouts or self._layouts[0] != frame:
                    self._layouts = frame, Layouts(world_at(self.recording, frame))
                layouts = self._layouts[1]
                result = await asyncio.to_thread(
                    report, layouts, AS_SAVED, query or commonest_query(layouts.saved)
                )
            except EcsError as error:
                result = error.problem
            if len(self._reports) >= _MOST_REPORTS:
                del self._reports[next(iter(self._reports))]
            self._reports[frame, query] = result

    def report_on(self, frame: int, query: str) -> Report | str | None:
        return self._reports.get((frame, query))
