"""A recording that was saved to a file. It can be stepped, but not run again."""

import asyncio
from collections.abc import Callable, Mapping

from ecstep import EcsError
from ecstep.recording.file import MAGIC
from ecstep.recording.loading import open_file

from ..problems import BrokenScene, Problem
from .notes import Notes
from .run import Run
from .settings import Settings
from .source import Launcher, Source


class SavedRecording(Source):
    suffix = ".ecstep"
    badge = "rec"
    switches = ()
    can_run_further = False

    @classmethod
    def reads(cls, suffix: str, first_bytes: bytes) -> bool:
        return first_bytes.startswith(MAGIC)

    def notes(self) -> Notes:
        return Notes(self.name, "A saved recording.", "")

    def read_ahead(self, progress: Callable[[str], None]) -> list[str]:
        return [*filter(None, [open_file(self.path).warning])]

    async def start(self, launcher: Launcher, texts: Mapping[str, str], is_checked: bool) -> Run:
        version, settings, name = self.version, Settings.parse((), texts), self.path.name
        if settings != Settings.parse((), {}):
            raise Problem(f"{name} is a saved recording, so it cannot be run under other settings.")
        try:
            recording = await asyncio.to_thread(open_file, self.path)
        except EcsError as error:
            self.note_problem(version, error.problem)
            raise BrokenScene(error.problem) from None
        self.declare(version, ())
        notes = Notes.of(f"{name}\n\nA saved recording. It can be stepped, but not run again.", "")
        first_frame = next((one.frame for one in recording.outline.sections() if one.frame), 0)
        run = Run((self, version, settings), self.with_stop(notes, frame=first_frame), recording)
        run.warnings = [*filter(None, [recording.warning])]
        return run
