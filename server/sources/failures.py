"""Say why a scene stopped, starting with the user's file and line."""

from pathlib import Path
from typing import TypeAlias

from ecstep import EcsError
from ecstep.callsite import user_frame, user_lines

from ..problems import Problem

Place: TypeAlias = tuple[str, int]


def describe(error: BaseException) -> tuple[str, Place | None]:
    place = next(iter(user_lines(error)), None)
    if isinstance(error, EcsError):
        return (str(error), error.origin[1:]) if place or error.origin.system else (error.problem, None)
    if isinstance(error, Problem):
        return str(error), None
    what = f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError):
        what = f"{type(error).__name__}: {error.msg}"
        place = (error.filename, error.lineno) if error.filename and error.lineno else place
    elif isinstance(error, SystemExit):
        what = f"The scene called sys.exit({'' if error.code is None else repr(error.code)})."
    elif isinstance(error, MemoryError):
        what = "The scene ran out of memory here."
    return _at(place, what.encode(errors="replace").decode())


def at_current_line(what: str) -> tuple[str, Place | None]:
    frame = user_frame()
    if not frame.f_back:  # the search reached the bottom of the stack
        return what, None
    code = frame.f_code
    return _at((code.co_filename, frame.f_lineno or code.co_firstlineno), what)  # some jumps have no line


def _at(place: Place | None, what: str) -> tuple[str, Place | None]:
    return (f"{Path(place[0]).name}:{place[1]}: {what}" if place else what), place
