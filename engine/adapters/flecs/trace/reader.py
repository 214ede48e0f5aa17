"""Read a trace into a recording, frame by frame. The program may still be writing it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from .... import events as ev
from ....errors import EcsError
from ....narration.wording import counted
from ....recording.checks import Damage, TooLarge
from ....recording.recording import Recording
from .file import FORMAT, TraceFile
from .frames import Frames
from .program.program import Program
from .records import Decoder, frame_number

_WITHOUT_FRAMES = {
    "cut": "is truncated before the end of its first frame. Record or copy it again.",
    "open": "holds no frame yet. Open it when the program has run one, or check ECSTEP_FIRST.",
    "closed": "holds no frame. The program ran no system while it was recording: check ECSTEP_FIRST.",
}


class TraceReader:
    """Raises EcsError for a file that is no trace, or is damaged or too large. Nothing in a trace is run."""

    def __init__(self, path: Path, shows_built_in: bool = False, spare_folder: Path | None = None) -> None:
        self.file = TraceFile(path)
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
    def without_values(self) -> list[str]:
        return self._frames.world.ids.without_values

    @property
    def folded(self) -> int:
        """How many entities hold nothing of the game's by that frame, and are left to `shows_built_in`."""
        return self._frames.folded

    def verify(self) -> str:
        """Check every block's checksum, which is far quicker than reading it. Return a warning, if any.

        Frames that the program appends afterwards are not read before `read_on` is called.
        """
        file, frames = self.file.rewound(), 0
        while file.next_block():
            frames += 1
        if not frames:
            raise EcsError(f"{file.path.name} {_WITHOUT_FRAMES[file.ending]}")
        self.file.end = file.offset, file.ending
        return _warning(file, counted(frames, "whole frame"))

    def read_on(self) -> None:
        self.file.end = None

    def frame_numbers(self) -> Iterator[int]:
        """Those of all its frames, whether they have been read or not."""
        file = self.file.rewound()
        with self._refusing(""):
            while block := file.next_block():
                yield frame_number(block)

    def next_frame(self) -> list[ev.Event] | None:
        """Return the steps up to the end of the next frame, or None if the file holds no more for now."""
        block = self.file.next_block()
        if block is None:
            if not self.frame:
                raise EcsError(f"{self.file.path.name} {_WITHOUT_FRAMES[self.file.ending]}")
            return None
        with self._refusing(f"after frame {self.frame:,}, " if self.frame else "in its first frame, "):
            try:
                return self._frames.steps_of(self._decoder.records_in(block))
            except EcsError as error:
                raise Damage(error.problem.rstrip(".")) from None
            except (LookupError, ValueError, TypeError, OverflowError) as error:  # the storage has refused it
                raise Damage(f"it does not fit the world ({type(error).__name__}: {error})") from None

    @property
    def warning(self) -> str:
        """Says so if all whole frames have been read, and the file has no end mark."""
        return _warning(self.file, f"frame {self.frame:,}")

    @contextmanager
    def _refusing(self, where: str) -> Iterator[None]:
        try:
            yield
        except Damage as damage:
            kind = TooLarge if isinstance(damage, TooLarge) else Damage
            raise FORMAT.refusal(self.file.path, kind(f"{where}{damage}")) from None


def _warning(file: TraceFile, end: str) -> str:
    why = {
        "cut": "is cut short, or is still being written",
        "open": "has no end mark, so the program is still running, has crashed, or did not destroy its world",
    }.get(file.ending)
    return f"{file.path.name} {why}. It ends after {end}." if why else ""


def read_trace(path: Path, shows_built_in: bool = False) -> Recording:
    """Read all of a trace. The caller must show the recording's `warning`, if it has one."""
    reader, recording = TraceReader(path, shows_built_in), Recording()
    while events := reader.next_frame():
        recording.extend(events)
    recording.warning = reader.warning
    return recording
