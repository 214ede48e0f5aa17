"""Find the user's line under the engine's own stack frames."""

import sys
from functools import cache
from pathlib import Path
from traceback import walk_tb
from types import FrameType

import numpy as np

_ENGINE = Path(__file__).parent
_NUMPY = Path(np.__file__).parent
_LESSONS = _ENGINE / "server" / "scenes" / "lessons"  # inside the engine's folder once installed


@cache
def is_users(filename: str) -> bool:
    path = Path(filename)
    return path.is_relative_to(_LESSONS) or not (path.is_relative_to(_ENGINE) or path.is_relative_to(_NUMPY))


def user_frame() -> FrameType:
    frame = sys._getframe(1)
    while not is_users(frame.f_code.co_filename) and frame.f_back:
        frame = frame.f_back
    return frame


def user_lines(error: BaseException) -> list[tuple[str, int]]:
    """The user's files and lines in a traceback, innermost first."""
    places = [(frame.f_code.co_filename, line) for frame, line in walk_tb(error.__traceback__)]
    return [place for place in reversed(places) if is_users(place[0])]
