"""Why a trace ends where it does, and the words for that."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, TypeAlias

from ...recording.blocks import Ending as BlockEnding
from ...recording.file import MOST_BYTES, size_text

Note: TypeAlias = Literal["running", "closed", "paused", "crashed", "exited", "limit", "disk full", "gave up"]
NOTES: tuple[Note, ...] = (
    "running", "closed", "paused", "crashed", "exited", "limit", "disk full", "gave up"
)  # fmt: skip
SpotKind: TypeAlias = Literal["system", "merge", "after system", "between frames"]
WHILE_OFF = 256  # in a note's detail: no frames were being recorded
PANIC = 7  # the detail of a crash that the program may yet catch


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
        """The program went on, and its recorder could not."""
        return self.how in ("limit", "disk full", "gave up")

    @property
    def may_be_caught(self) -> bool:
        return self.how == "crashed" and self.detail & ~WHILE_OFF == PANIC


class LastFrame(NamedTuple):
    number: int
    ending: Ending
    is_unfinished: bool = False

    @property
    def has_failed(self) -> bool:
        """Whether the last step says where the program ended."""
        return self.is_unfinished or self.ending.how == "crashed"


class Spot(NamedTuple):
    """Where in a frame the records end."""

    kind: SpotKind
    system: str = ""  # the last to start
    observer: str = ""  # that had not returned


class EndingWords(NamedTuple):
    """How one engine's recorder comes to each ending."""

    recorder: str
    not_closed: str  # as in "or did not destroy its world"
    without_closing: str  # as in "exited, without destroying its world"
    no_frame: str  # why a trace that was closed holds none
    no_note: str  # a sentence without its full stop
    exit: str  # as in "called exit()"
    merge: str  # where the records end in one, with {system}
    after_system: str  # likewise
    crashes: Mapping[int, str]  # by the note's detail

    def why(self, ending: Ending) -> str:
        """As the rest of a sentence about the file."""
        return {
            "cut": "is cut short, or is still being written",
            "open": f"has no end mark, so the program is still running, has crashed, or {self.not_closed}",
            "running": "is still being written, as the program is running",
            "paused": "is still being written, and the program is paused",
            "crashed": f"ends with a crash: {self._crash(ending)}",
            "exited": f"ends where the program exited, {self.without_closing}",
            "vanished": f"is unfinished, and no program is writing it. {self.no_note}",
            "limit": f"has reached the limit of {size_text(MOST_BYTES)}, and the program went on unrecorded. "
            "ECSTEP_LAST=600 would keep only the last 600 frames",
            "disk full": "is incomplete, because the disk was full. The program went on unrecorded",
            "gave up": f"is incomplete, because {self.recorder} gave up. "
            "It said why on the program's standard error",
        }.get(ending.how, "")

    def warning(self, name: str, last: LastFrame) -> str:
        """Say why the trace ends here, unless its program has closed it."""
        why, where = self.why(last.ending), "in" if last.is_unfinished else "after"
        return why and f"{name} {why}. It ends {where} frame {last.number:,}."

    def without_frames(self, ending: Ending) -> str:
        """As the rest of a sentence about the file."""
        return {
            "cut": "is truncated before the end of its first frame. Record or copy it again.",
            "open": "holds no frame yet. Open it when the program has run one, or check ECSTEP_FIRST.",
            "closed": f"holds no frame. {self.no_frame}: check ECSTEP_FIRST.",
        }.get("open" if ending.is_live else ending.how, f"holds no frame. It {self.why(ending)}.")

    def last_words(self, ending: Ending, frame: int, spot: Spot) -> str:
        """The message of the last step. Its first line is that step's caption."""
        inside = f", in the observer {spot.observer}" if spot.observer else ""
        if ending.how == "vanished":
            last = f", where {spot.system} was the last system to start" if spot.system else ""
            return f"The program ended in frame {frame:,}{last}.\n{self.no_note}."
        if ending.detail & WHILE_OFF:
            where = f"some time after frame {frame:,}, when it was no longer being recorded"
        else:
            where = {
                "system": f"in frame {frame:,}, while {spot.system} was running{inside}",
                "merge": f"in frame {frame:,}, {self.merge.format(system=spot.system)}{inside}",
                "after system": f"in frame {frame:,}, {self.after_system.format(system=spot.system)}",
                "between frames": f"after frame {frame:,}, outside any system{inside}",
            }[spot.kind]
        lost = f"\nWhat {spot.system} had written by then is not recorded." if spot.kind == "system" else ""
        if ending.how == "exited":
            return f"The program called {self.exit} {where}.{lost}"
        return f"The program crashed {where}.\nIt was {self._crash(ending)}.{lost}"

    def _crash(self, ending: Ending) -> str:
        return self.crashes.get(ending.detail & ~WHILE_OFF, "a fatal error")
