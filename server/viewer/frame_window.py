"""The timeline shows two frames at a time."""

from typing import NamedTuple


class FrameWindow(NamedTuple):
    """It depends on the frame alone, so it holds still while the viewer scrubs within it."""

    first: int
    last: int

    @classmethod
    def around(cls, frame: int) -> "FrameWindow":
        last = max(2, frame + frame % 2)
        return cls(0 if last == 2 else last - 1, last)  # the set-up is frame 0, and joins the first two
