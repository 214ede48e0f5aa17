"""Read a trace into a recording, frame by frame. The program may still be writing it."""

from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from .... import events as ev
from ....errors import EcsError
from ....recording.checks import Damage, TooLarge, require
from ....recording.recording import Recording
from .endings import LastFrame
from .file import FORMAT, TraceFile
from .frames import Frames
from .program.program import Program
from .records import Decoder, frame_number

_WITHOUT_FRAMES: dict[str, str] = {
    "cut": "is truncated before the end of its first frame. Record or copy it again.",
    "open": "holds no frame yet. Open it when the program has run one, or check ECSTEP_FIRST.",
    "closed": "holds no frame. The program ran no system while it was recording: check ECSTEP_FIRST.",
}


class TraceReader:
    """Raises EcsError for a file that is no trace, or is damaged or too large. Nothing in a trace is run."""

    def __init__(self, path: Path, shows_built_in: bool = False, spare_folder: Path | None = None) -> None:
        self.file = TraceFile(path)
        self.has_failed = False  # its last step, which says where the program ended, has been read
        self._is_in_frame = False
        self._dropped, self._passed_over = self._count_dropped(), 0
        self._decoder = Decoder()
        self.program = Program(path, spare_folder)
        self._frames = Frames(shows_built_in, self.program)

    def read_unknown_bytes_as(self, types: Mapping[str, str]) -> None:
        """Give a type of number for the name or path of a component, before the first frame is read."""
        self._frames.world.ids.layouts.read_as = dict(types)

    @property
    def frame(self) -> int:
        """The last one that has been read, or 0."""
        return self._frames.frame

    @property
    def without_reflection(self) -> list[str]:
        return self._frames.world.ids.without_reflection

    @property
    def left_out(self) -> list[str]:
        return self._frames.world.ids.left_out

    @property
    def is_queue_unreadable(self) -> bool:
        """The header's check of flecs's private structs has failed, so the trace holds only effects."""
        return self._frames.is_queue_unreadable

    @property
    def folded(self) -> int:
        """How many entities hold nothing of the game's by that frame, and are left to `shows_built_in`."""
        return self._frames.folded

    def verify(self) -> list[int]:
        """Check every block's checksum, which is far quicker than reading it. Return the frames' numbers.

        Frames that the program appends afterwards are not read before `read_on` is called.
        """
        file = self.file.at()
        with self._refusing(""):
            numbers = [frame_number(block) for block in iter(file.next_block, None)]
            require(all(numbers), "a block holds no whole frame")
            numbers += filter(None, [_unfinished_frame(file)])
        if not numbers:
            raise _without_frames(file)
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
                self._frames.pass_over(self._decoder.records_in(block))
        if block := self.file.next_block():
            with self._reading():
                return self._frames.steps_of(self._decoder.records_in(block))
        ending = self.file.ending
        block = self.file.open_block() if ending.may_be_in_frame else b""
        with self._reading():
            if frame_number(block) or (self.frame and ending.how == "crashed"):
                self.has_failed, self._is_in_frame = True, bool(frame_number(block))
                return self._frames.steps_of(self._decoder.records_in(block), ending)
        if not self.frame:
            raise _without_frames(self.file)
        return None

    @property
    def warning(self) -> str:
        """Says why, if all frames have been read and the file has no end mark."""
        return LastFrame(self.frame, self.file.ending, self._is_in_frame).warning(self.file.path.name)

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
        with self._refusing(""):
            held = sum(1 for _ in file.skim()) + bool(_unfinished_frame(file))
        return max(held - self.file.ring.frames, 0)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        with self._refusing(f"after frame {self.frame:,}, " if self.frame else "in its first frame, "):
            try:
                yield
            except EcsError as error:
                raise Damage(error.problem.rstrip(".")) from None
            except (LookupError, ValueError, TypeError, OverflowError) as error:  # the storage has refused it
                raise Damage(f"it does not fit the world ({type(error).__name__}: {error})") from None

    @contextmanager
    def _refusing(self, where: str) -> Iterator[None]:
        try:
            yield
        except Damage as damage:
            kind = TooLarge if isinstance(damage, TooLarge) else Damage
            raise FORMAT.refusal(self.file.path, kind(f"{where}{damage}")) from None


def last_frame_of(file: TraceFile) -> LastFrame:
    """No other frame is read for this. Its number is 0 if there is none."""
    file = file.at()
    last = deque(file.skim(), maxlen=1)
    with FORMAT.refusing(file.path):
        if number := _unfinished_frame(file):
            return LastFrame(number, file.ending, True)
        return LastFrame(frame_number(file.at(last[0]).next_block() or b"") if last else 0, file.ending)


def _unfinished_frame(file: TraceFile) -> int:
    """Return the number of the frame in which the program ended, or 0. All blocks must have been read."""
    return frame_number(file.open_block()) if file.ending.may_be_in_frame else 0


def _without_frames(file: TraceFile) -> EcsError:
    how = "open" if file.ending.is_live else file.ending.how
    return EcsError(
        f"{file.path.name} {_WITHOUT_FRAMES.get(how) or f'holds no frame. It {file.ending.why}.'}"
    )


def read_trace(path: Path, shows_built_in: bool = False) -> Recording:
    """Read all of a trace. The caller must show the recording's `warning`, if it has one."""
    reader, recording = TraceReader(path, shows_built_in), Recording()
    while events := reader.next_frame():
        recording.extend(events)
    recording.warning = reader.warning
    return recording
