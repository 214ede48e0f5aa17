"""A game that `ecstep run` has started, and the file by which it is paused. It may use any engine."""

import os
import signal
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from ecstep.recording.locks import hold
from ecstep.recording.outline import Anchor

NO_LIMIT = 2**62
# "stepping" runs to the end of the next recorded frame. "unrecorded" is a game whose trace has ended.
Phase: TypeAlias = Literal["running", "pausing", "stepping", "paused", "unrecorded", "ended"]


class Standstill(NamedTuple):
    """Where a breakpoint has paused the game."""

    hit: Anchor
    is_shown: bool = False


class Game:
    """docs/trace-format.md describes the control file."""

    def __init__(self, name: str, starts_paused: bool) -> None:
        self.name = name
        self.exit_code: Callable[[], int | None] = lambda: None  # whoever starts the process sets this
        self.phase: Phase = "pausing" if starts_paused else "running"
        self.frame = 1  # the last that has been read
        self.is_slowed = False  # it has to wait for its frames to be read
        self.address = ""  # of the view whose breakpoints pause it
        self.breakpoints = 0  # how many of those are being watched
        self.standstill: Standstill | None = None
        descriptor, self.control_path = tempfile.mkstemp(".control", "ecstep-")
        self._control = os.fdopen(descriptor, "wb", buffering=0)
        hold(self._control)
        self.limit = -1
        self.run_until(1)

    def run_until(self, frame: int) -> None:
        """The game waits after this frame, or after its current one if that is later."""
        if frame != self.limit and not self._control.closed:
            self.limit = frame
            self._control.seek(0)
            self._control.write(f"{frame:<20}\n".encode())

    def release(self) -> None:
        """Let it run on by itself. The system does as much if ecstep is killed."""
        self._control.close()
        with suppress(OSError):  # on Windows, the game may still have it open
            Path(self.control_path).unlink()

    def pause(self) -> None:
        if self.phase in ("running", "stepping"):
            self.phase = "pausing"
            self.run_until(0)

    def step(self) -> None:
        """A game that is not paused yet only pauses."""
        if self.phase == "paused":
            self.phase, self.standstill = "stepping", None
            self.run_until(self.frame + 1)
        elif self.phase == "running":
            self.pause()

    def resume(self) -> None:
        if self.phase in ("pausing", "stepping", "paused"):
            self.phase, self.standstill = "running", None

    @property
    def state(self) -> object:
        """It changes whenever a page has something else to show."""
        return (
            self.phase,
            self.frame,
            self.is_slowed,
            self.breakpoints,
            self.standstill and self.standstill.hit,
        )

    @property
    def outcome(self) -> str:
        """Such as `exited with code 1`, or "" while the process runs."""
        code = self.exit_code()
        if code is None:
            return ""
        if code < 0 and -code in set(signal.Signals):
            return f"was ended by {signal.Signals(-code).name}"
        return f"exited with code {code}"
