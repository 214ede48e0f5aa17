"""A trace that ecstep.h wrote of a real flecs program. It holds no code, so a thread reads it."""

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from pathlib import Path

from ecstep import EcsError
from ecstep import events as ev
from ecstep.adapters.flecs.layouts import Layouts
from ecstep.adapters.flecs.report import Report, commonest_query, report
from ecstep.adapters.flecs.switches import AS_SAVED
from ecstep.adapters.flecs.trace.file import MAGIC, SUFFIX, is_trace, start_of
from ecstep.adapters.flecs.trace.fragmentation import world_at
from ecstep.adapters.flecs.trace.reader import TraceReader
from ecstep.recording.event_costs import bytes_of
from ecstep.recording.recording import Recording

from ..problems import BrokenScene, Problem
from .notes import Notes
from .run import GrowingRun, Run
from .scene import ALL_FRAMES, Scene
from .settings import Parameter, Settings
from .source import Launcher, Source
from .trace_notes import SUMMARY, lacking_values, trace_notes

PARAMETERS = (Parameter("flecs_entities", "bool", False),)
_FILLED_SHARE = (
    0.9  # of the budget, which is read at once. Later frames are read when a viewer comes to them.
)
_SECONDS_AT_ONCE = 0.25
_MOST_REPORTS = 16


class FlecsTrace(Source):
    suffix = SUFFIX
    badge = "C"
    switches = ()
    can_run_further = False
    names_source_lines = False
    most_runs = 2

    def __init__(self, name: str, path: Path, is_lesson: bool = False) -> None:
        super().__init__(name, path, is_lesson)
        self._version = 0
        self._file_version = self.files.version()
        self._opened: tuple[bytes, int] | None = None  # this version's header, and its size when last seen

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
        reader = TraceReader(self.path)
        warning = reader.verify()
        reader.next_frame()
        return [*filter(None, [warning])]

    @property
    def version(self) -> int:
        """It stays the same while the program appends frames, since a run then only needs to read on."""
        if self._file_version != (changes := self.files.version()):
            self._file_version, size = changes, self.size
            if self._opened and self._opened[0] == start_of(self.path) and self._opened[1] <= size:
                self._opened = self._opened[0], size
            else:
                self._version, self._opened = self._version + 1, None
        return self._version

    async def start(self, launcher: Launcher, texts: Mapping[str, str], is_checked: bool) -> Run:
        version, size, settings = self.version, self.size, Settings.parse(PARAMETERS, texts)
        shows_built_in = bool(settings.by_name()["flecs_entities"])
        if settings != Settings.parse(PARAMETERS, {"flecs_entities": str(shows_built_in).lower()}):
            raise Problem(
                f"{self.path.name} is a trace of a program, so it cannot be run under other settings."
            )
        try:
            reader = TraceReader(self.path, shows_built_in)
            warning = await asyncio.to_thread(reader.verify)
            run = TraceRun(self, version, settings, reader, launcher.budget, warning)
            await run.read_some()
        except EcsError as error:
            self.note_problem(version, error.problem)
            raise BrokenScene(error.problem) from None
        if version == self._version:
            self._opened = reader.file.header, size
        self.declare(version, PARAMETERS)
        return run


class TraceRun(GrowingRun):
    """It is over when it has read all that the file holds so far."""

    reports_on_frames = True

    def __init__(
        self,
        scene: Scene,
        version: int,
        settings: Settings,
        reader: TraceReader,
        budget: int,
        warning: str,
    ) -> None:
        super().__init__((scene, version, settings), scene.notes(), Recording(budget))
        self._reader = reader
        self._is_at_end = self._is_filled = False
        self._last_wanted = ALL_FRAMES
        self._warning = warning  # that the file has no end mark
        self._was_closed = not warning  # when the run began, so that there is nothing to wait for
        self._layouts: tuple[int, Layouts] | None = None
        self._reports: dict[tuple[int, str], Report | str] = {}

    @property
    def is_over(self) -> bool:
        return self._is_at_end or self.failure is not None

    def has_run(self, frame: int) -> bool:
        """The tools for a whole run should have all of it, so no frame is ready until all that fit are."""
        return self.is_over or (self._is_filled and self.frames_done >= frame)

    def frames_from(self, first: int, count: int) -> Sequence[int]:
        try:
            return [*islice((frame for frame in self._reader.frame_numbers() if frame >= first), count)]
        except EcsError as error:
            raise Problem(error.problem) from None

    def end_at(self, frame: int) -> None:
        self._last_wanted = frame

    @property
    def _room(self) -> float:
        return _FILLED_SHARE * self.recording.budget - self.recording.nbytes

    async def read_some(self, last_frame: int | None = None) -> None:
        """Read for a moment: up to that frame, or else while there is room. Raises EcsError."""
        room = self._room if last_frame is None else (1 - _FILLED_SHARE) * self.recording.budget
        room /= 2  # the rest is for the checkpoints of these frames
        events, self._is_at_end = await asyncio.to_thread(self._read, room, last_frame)
        self._append(self.recording, events)
        self._frames_done = self._reader.frame
        self._is_filled = self._is_filled or self._is_at_end or self._room <= 0
        self.activity = "" if self._is_filled else f"Reading the trace: frame {self._frames_done:,}"
        valueless = self._reader.without_values
        self.warnings = [*filter(None, [self._warning, lacking_values(valueless) if valueless else ""])]
        first_frame = next(one.frame for one in self.recording.outline.sections() if one.kind == "frame")
        self.notes = self.scene.with_stop(trace_notes(self._reader), SUMMARY, first_frame)

    def _read(self, room: float, last_frame: int | None) -> tuple[list[ev.Event], bool]:
        events, deadline = [], time.monotonic() + _SECONDS_AT_ONCE
        while self._reader.frame < self._last_wanted and (frame := self._reader.next_frame()):
            events += frame
            room -= bytes_of(frame)
            if room <= 0 or time.monotonic() > deadline or self._reader.frame >= (last_frame or 2**31):
                return events, False
        return events, True

    async def _advance(self, frame: int) -> None:
        async with self._lock:
            if self.has_run(frame):
                return
            was_filled = self._is_filled
            try:
                await self.read_some(frame if was_filled else None)
            except EcsError as error:
                self.failure = error.problem
            if was_filled and self._room <= 0:
                self.recording.make_room()

    async def catch_up(self) -> bool:
        if self._was_closed or self.version != self.scene.version:
            return False
        async with self._lock:
            is_closed = self._reader.file.ending == "closed"
            if not (self.failure or is_closed) and self.scene.size > self._reader.file.offset:
                self._is_at_end = False
                self._reader.read_on()
                try:
                    if self._room > 0:
                        await self.read_some()
                except EcsError as error:
                    self.failure = error.problem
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
