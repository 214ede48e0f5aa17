"""Read a trace into a recording, frame by frame. The program may still be writing it."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar, Generic, Protocol, TypeVar

import msgspec

from ... import events as ev
from ...errors import EcsError
from ...recording.blocks import Format
from ...recording.checks import refusals_as_damage, require
from .endings import Ending, EndingWords, LastFrame
from .file import TraceFile


class TraceFacts(msgspec.Struct, frozen=True):
    """What is known of a trace besides its steps, as far as it has been read. An engine adds its own."""

    engine_version: str
    warning: str  # why it has no end mark
    ending: Ending
    is_ring: bool
    kept: int  # the frames that ECSTEP_LAST asks for, if it has dropped any

    @property
    def is_outdated(self) -> bool:
        """Whether another file on which the steps depend has changed."""
        return False


Facts = TypeVar("Facts", bound=TraceFacts)


class FrameSteps(Protocol):
    """Turns the records of one engine into steps."""

    @property
    def frame(self) -> int:
        """The last one that has been read, or 0."""

    def pass_over(self, records: list[Any]) -> None:
        """Take what later frames need from a frame before the first that is shown."""

    def steps_of(self, records: list[Any], ending: Ending | None = None) -> list[ev.Event]:
        """With an `ending`, the records may stop anywhere, and the last step says where."""


class Reader(ABC, Generic[Facts]):
    """Raises EcsError for a file that is no trace, or is damaged or too large. Nothing in a trace is run."""

    format: ClassVar[Format]
    endings: ClassVar[EndingWords]
    facts_type: type[Facts]
    _records_in: Callable[[bytes], list[Any]]
    _frames: FrameSteps

    def __init__(self, path: Path) -> None:
        self.file = TraceFile(self.format, path)
        self.has_failed = False  # its last step, which says where the program ended, has been read
        self._is_in_frame = False
        self._dropped, self._passed_over = self._count_dropped(), 0

    @staticmethod
    @abstractmethod
    def frame_number(block: bytes) -> int:
        """Return 0 if no frame starts in the block."""

    @property
    def frame(self) -> int:
        return self._frames.frame

    @property
    @abstractmethod
    def facts(self) -> Facts:
        """They start with `_file_facts`."""

    @property
    def _file_facts(self) -> tuple[str, str, Ending, bool, int]:
        return self.file.engine_version, self.warning, self.ending, bool(self.file.ring), self.kept

    @property
    def ending(self) -> Ending:
        """How the file ends, once that is known."""
        return self.file.end[1] if self.file.end else self.file.ending

    def verify(self) -> list[int]:
        """Check every block's checksum, which is far quicker than reading it. Return the frames' numbers.

        Frames that the program appends afterwards are not read before `read_on` is called.
        """
        file = self.file.at()
        with self.format.refusing(file.path):
            numbers = [self.frame_number(block) for block in iter(file.next_block, None)]
            require(all(numbers), "a block holds no whole frame")
            numbers += filter(None, [self._unfinished_frame(file)])
        if not numbers:
            raise self._without_frames(file)
        self.file.end = file.place, file.ending
        return numbers[self._dropped :]

    def read_on(self) -> None:
        self.file.end = None

    def next_frame(self) -> list[ev.Event] | None:
        """Return the steps up to the end of the next frame, or None if the file holds no more for now."""
        if self.has_failed:
            return None
        while self._passed_over < self._dropped and (block := self.file.next_block()):
            self._passed_over += 1
            with self._reading():
                self._frames.pass_over(self._records_in(block))
        if block := self.file.next_block():
            with self._reading():
                return self._frames.steps_of(self._records_in(block))
        ending = self.file.ending
        block = self.file.open_block() if ending.may_be_in_frame else b""
        with self._reading():
            if self.frame_number(block) or (self.frame and ending.how == "crashed"):
                self.has_failed, self._is_in_frame = True, bool(self.frame_number(block))
                return self._frames.steps_of(self._records_in(block), ending)
        if not self.frame:
            raise self._without_frames(self.file)
        return None

    @classmethod
    def last_frame_of(cls, file: TraceFile) -> LastFrame:
        """No other frame is read for this. Its number is 0 if there is none."""
        file = file.at()
        last = deque(file.skim(), maxlen=1)
        with cls.format.refusing(file.path):
            if number := cls._unfinished_frame(file):
                return LastFrame(number, file.ending, True)
            return LastFrame(
                cls.frame_number(file.at(last[0]).next_block() or b"") if last else 0, file.ending
            )

    @classmethod
    def _unfinished_frame(cls, file: TraceFile) -> int:
        """Return the number of the frame in which the program ended, or 0. All blocks must have been read."""
        return cls.frame_number(file.open_block()) if file.ending.may_be_in_frame else 0

    def _without_frames(self, file: TraceFile) -> EcsError:
        return EcsError(f"{file.path.name} {self.endings.without_frames(file.ending)}")

    @property
    def warning(self) -> str:
        """Says why, if all frames have been read and the file has no end mark."""
        last = LastFrame(self.frame, self.file.ending, self._is_in_frame)
        return self.endings.warning(self.file.path.name, last)

    @property
    def kept(self) -> int:
        """How many frames ECSTEP_LAST asks for, if it has dropped any."""
        ring = self.file.ring
        return ring.frames if ring and (self._dropped or ring.laps > 1) else 0

    def _count_dropped(self) -> int:
        """A ring holds up to twice as many frames as were asked for."""
        if not self.file.ring:
            return 0
        file = self.file.at()
        with self.format.refusing(file.path):
            held = sum(1 for _ in file.skim()) + bool(self._unfinished_frame(file))
        return max(held - self.file.ring.frames, 0)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        where = f"after frame {self.frame:,}, " if self.frame else "in its first frame, "
        with self.format.refusing(self.file.path, where), refusals_as_damage():
            yield
