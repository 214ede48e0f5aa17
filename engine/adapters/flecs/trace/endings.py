"""Why a trace ends where it does, and the words for that."""

from typing import Literal, NamedTuple, TypeAlias

from ....recording.blocks import Ending as BlockEnding
from ....recording.file import MOST_BYTES, size_text

Note: TypeAlias = Literal["running", "closed", "paused", "crashed", "exited", "limit", "disk full", "gave up"]
NOTES: tuple[Note, ...] = (
    "running", "closed", "paused", "crashed", "exited", "limit", "disk full", "gave up"
)  # fmt: skip
SpotKind: TypeAlias = Literal["system", "merge", "after system", "between frames"]
WHILE_OFF = 256  # in a note's detail: no frames were being recorded
_CRASHES = {
    1: "a segmentation fault (SIGSEGV)",
    2: "an abort (SIGABRT), as after a failed assert or an uncaught exception",
    3: "an arithmetic error (SIGFPE), such as a division by zero",
    4: "an illegal instruction (SIGILL)",
    5: "a bus error (SIGBUS)",
    6: "a trap (SIGTRAP)",
}
_NO_NOTE = (
    "It was killed or interrupted, or it crashed under a debugger, a sanitizer or a crash handler of its own"
)


class Ending(NamedTuple):
    """What follows the blocks that have been read. "vanished" is a writer that is gone and left no note."""

    how: BlockEnding | Note | Literal["more", "vanished"] = "more"
    detail: int = 0

    @property
    def is_live(self) -> bool:
        return self.how in ("running", "paused")

    @property
    def may_go_on(self) -> bool:
        return self.is_live or self.how in ("more", "open", "cut")

    @property
    def may_be_in_frame(self) -> bool:
        return self.how in ("crashed", "exited", "vanished")

    @property
    def has_lost_frames(self) -> bool:
        """The program went on, and the header could not."""
        return self.how in ("limit", "disk full", "gave up")

    @property
    def why(self) -> str:
        """As the rest of a sentence about the file."""
        return {
            "cut": "is cut short, or is still being written",
            "open": "has no end mark, so the program is still running, has crashed, "
            "or did not destroy its world",
            "running": "is still being written, as the program is running",
            "paused": "is still being written, and the program is paused",
            "crashed": f"ends with a crash: {self._crash}",
            "exited": "ends where the program exited, without destroying its world",
            "vanished": f"is unfinished, and no program is writing it. {_NO_NOTE}",
            "limit": f"has reached the limit of {size_text(MOST_BYTES)}, and the program went on unrecorded. "
            "ECSTEP_LAST=600 would keep only the last 600 frames",
            "disk full": "is incomplete, because the disk was full. The program went on unrecorded",
            "gave up": "is incomplete, because ecstep.h gave up. It said why on the program's standard error",
        }.get(self.how, "")

    @property
    def _crash(self) -> str:
        return _CRASHES.get(self.detail & ~WHILE_OFF, "a fatal error")

    def last_words(self, frame: int, spot: "Spot") -> str:
        """The message of the last step. Its first line is that step's caption."""
        inside = f", in the observer {spot.observer}" if spot.observer else ""
        if self.how == "vanished":
            last = f", where {spot.system} was the last system to start" if spot.system else ""
            return f"The program ended in frame {frame:,}{last}.\n{_NO_NOTE}."
        if self.detail & WHILE_OFF:
            where = f"some time after frame {frame:,}, when it was no longer being recorded"
        else:
            where = {
                "system": f"in frame {frame:,}, while {spot.system} was running{inside}",
                "merge": f"in frame {frame:,}, in the merge after {spot.system}{inside}",
                "after system": f"in frame {frame:,}, after {spot.system} had returned, as in a merge",
                "between frames": f"after frame {frame:,}, outside any system{inside}",
            }[spot.kind]
        lost = f"\nWhat {spot.system} had written by then is not recorded." if spot.kind == "system" else ""
        if self.how == "exited":
            return f"The program called exit() {where}.{lost}"
        return f"The program crashed {where}.\nIt was {self._crash}.{lost}"


class LastFrame(NamedTuple):
    number: int
    ending: Ending
    is_unfinished: bool = False

    @property
    def has_failed(self) -> bool:
        """Whether the last step says where the program ended."""
        return self.is_unfinished or self.ending.how == "crashed"

    def warning(self, name: str) -> str:
        """Say why the trace ends here, unless its program has destroyed its world."""
        why, where = self.ending.why, "in" if self.is_unfinished else "after"
        return why and f"{name} {why}. It ends {where} frame {self.number:,}."


class Spot(NamedTuple):
    """Where in a frame the records end."""

    kind: SpotKind
    system: str = ""  # the last to start
    observer: str = ""  # that had not returned
