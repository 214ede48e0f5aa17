"""A recording that was saved to a file. It can be stepped, but not run again."""

import asyncio
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from ecstep import EcsError
from ecstep.recording.file import MAGIC, MOST_BYTES
from ecstep.recording.index_cache import CachedIndex
from ecstep.recording.loading import OutOfRoom, open_file
from ecstep.recording.memory import DEFAULT_BUDGET
from ecstep.recording.recording import Recording

from ..problems import BrokenScene, Problem
from .indexes import index_folder
from .notes import Notes
from .run import Run
from .settings import Settings
from .source import Launcher, Source

_SHARE_WHILE_READ = 4  # a thread reads it apart from the other runs, whose memory it cannot take over


class _Opened(NamedTuple):
    version: int
    recording: Recording
    unwritten_index: CachedIndex | None
    failure: str | None = None


class SavedRecording(Source):
    suffix = ".ecstep"
    badge = "rec"
    switches = ()
    can_run_further = False

    def __init__(self, name: str, path: Path, is_lesson: bool = False) -> None:
        super().__init__(name, path, is_lesson)
        self._reading = threading.Lock()
        self._opened: _Opened | None = None  # until a run takes it

    @classmethod
    def reads(cls, suffix: str, first_bytes: bytes) -> bool:
        return first_bytes.startswith(MAGIC)

    def notes(self) -> Notes:
        return Notes(self.name, "A saved recording.", "")

    def known_settings(self, texts: Mapping[str, str]) -> Settings:
        return Settings.parse((), texts)

    def read_ahead(self, progress: Callable[[str], None]) -> list[str]:
        opened = self._open(self.version, DEFAULT_BUDGET, MOST_BYTES, progress)
        if self.is_in_course:  # it may never be shown
            self._opened = None
        return [*filter(None, [opened.recording.warning, opened.failure])]

    def _open(self, version: int, budget: int, most_on_disk: int, progress: Callable[[str], None]) -> _Opened:
        """Whoever stops waiting leaves the result to the next who asks."""
        with self._reading:
            if self._opened and self._opened.version == version:
                return self._opened
            self._opened, index = None, CachedIndex(index_folder(), self.path)
            try:
                if cached := index.open(budget):
                    opened = _Opened(version, cached[0], None)
                else:
                    recording = Recording(budget // _SHARE_WHILE_READ, most_on_disk)
                    open_file(self.path, lambda share: progress(self._how_far(share)), recording)
                    opened = _Opened(version, recording, index)
            except OutOfRoom as error:
                opened = _Opened(version, recording, None, error.problem)
            self._opened = opened
            return opened

    def _how_far(self, share: float) -> str:
        return f"Reading {self.path.name}: {share:.0%}"

    async def start(self, launcher: Launcher, texts: Mapping[str, str], is_checked: bool) -> Run:
        version, settings, name = self.version, Settings.parse((), texts), self.path.name
        if settings != Settings.parse((), {}):
            raise Problem(f"{name} is a saved recording, so it cannot be run under other settings.")
        try:
            opened = await asyncio.to_thread(
                self._open, version, launcher.budget, launcher.most_on_disk, self._tell
            )
        except EcsError as error:
            self.note_problem(version, error.problem)
            raise BrokenScene(error.problem) from None
        finally:
            self.activity = ""
        recording, self._opened = launcher.adopted(opened.recording), None
        self.declare(version, ())
        notes = Notes.of(f"{name}\n\nA saved recording. It can be stepped, but not run again.", "")
        first_frame = next(filter(None, recording.outline.frames), 0)
        run = Run((self, version, settings), self.with_stop(notes, frame=first_frame), recording)
        run.warnings, run.failure = [*filter(None, [recording.warning])], opened.failure
        if opened.unwritten_index:
            run.indexing = opened.unwritten_index.keep(recording)
        return run

    def _tell(self, activity: str) -> None:
        self.activity = activity
