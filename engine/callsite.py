"""Find the user's line among the stack frames of ecstep, of Python itself and of installed libraries.

A scene may be installed too. So an installed package counts as the user's on a stack where ecstep calls it,
or where it calls ecstep.
"""

import sys
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from traceback import walk_stack, walk_tb
from types import FrameType

_ENGINE = Path(__file__).parent
_SERVER = _ENGINE.with_name("server") if _ENGINE.name == "engine" else _ENGINE / "server"  # once installed
_BUILT_IN_SCENES = (_SERVER / "teaching" / "lessons", _SERVER / "teaching" / "exercises")
_COLUMN_HOOKS = _ENGINE / "ecs" / "handles" / "traced.py"  # any library that is given a column calls these
_STANDARD_LIBRARY = Path(walk_stack.__code__.co_filename).parent  # in a browser, that is a zip file
_PYTHONS_MODULES = sys.stdlib_module_names | {"pyodide", "_pyodide"}
_INSTALL_FOLDERS = ("site-packages", "dist-packages")
_COMPILED = (".pyx", ".pxd", ".pxi", ".c", ".cpp")  # extension modules put such names in tracebacks

# The owners of a file. Any other owner is the name of an installed package, or of generated code.
_USER, _ECSTEP, _HOOK, _PYTHON = "the user", "ecstep itself", "a column's hook", "Python and numpy"
_NEVER_USERS = {_ECSTEP, _HOOK, _PYTHON}


@cache
def _owner(filename: str) -> str:
    path = Path(filename)
    if any(map(path.is_relative_to, _BUILT_IN_SCENES)):
        return _USER
    if path == _COLUMN_HOOKS:
        return _HOOK
    if path.suffix in _COMPILED or filename.startswith("<frozen "):
        return _PYTHON
    if path.is_relative_to(_ENGINE) or path.is_relative_to(_SERVER):
        return _ECSTEP
    if packages := [name for folder, name in pairwise(path.parts) if folder in _INSTALL_FOLDERS]:
        return _PYTHON if packages[-1] == "numpy" else packages[-1]
    if path.is_relative_to(_STANDARD_LIBRARY):
        module = path.relative_to(_STANDARD_LIBRARY).parts[0].removesuffix(".py")
        return _PYTHON if module in _PYTHONS_MODULES else _USER
    return filename if filename.startswith("<") else _USER


def is_users(filename: str) -> bool:
    """Say whether a file is the user's on any stack, which an installed one is not."""
    return _owner(filename) == _USER


def may_be_users(filename: str) -> bool:
    """Say whether a file is neither ecstep's, nor Python's, nor numpy's."""
    return _owner(filename) not in _NEVER_USERS


def _users_among(frames: Sequence[tuple[FrameType, int]]) -> list[tuple[FrameType, int]]:
    owners = [_owner(frame.f_code.co_filename) for frame, _ in frames]
    calls = pairwise(owner for owner in owners if owner != _PYTHON)
    users = {_USER, *(owner for call in calls if _ECSTEP in call for owner in call)} - _NEVER_USERS
    return [frame for frame, owner in zip(frames, owners, strict=True) if owner in users]


def user_frame(start: FrameType | None = None) -> FrameType:
    """Return the innermost frame of the user's, or else the innermost of a library.

    `start` saves the walk through frames that are known to be ecstep's own.
    """
    frame = start or sys._getframe(1)
    while (owner := _owner(frame.f_code.co_filename)) in _NEVER_USERS and frame.f_back:
        frame = frame.f_back
    if owner == _USER:
        return frame
    users = _users_among(list(walk_stack(sys._getframe(1))))
    return users[0][0] if users else frame


def user_lines(error: BaseException) -> list[tuple[str, int]]:
    """Return the user's files and lines in a traceback, innermost first."""
    frames = _users_among(list(walk_tb(error.__traceback__)))
    return [(frame.f_code.co_filename, line) for frame, line in reversed(frames)]
