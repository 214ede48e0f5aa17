"""Errors that say which system and line went wrong."""

from contextvars import ContextVar
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from .callsite import user_frame

if TYPE_CHECKING:
    from collections.abc import Iterable

running_system: ContextVar[str | None] = ContextVar("running_system", default=None)


class Origin(NamedTuple):
    system: str | None
    file: str
    line: int

    @classmethod
    def here(cls) -> "Origin":
        frame = user_frame()
        return cls(running_system.get(), frame.f_code.co_filename, frame.f_lineno)

    def __str__(self) -> str:
        place = f"{Path(self.file).name}:{self.line}"
        return f"{self.system} ({place})" if self.system else place


class EcsError(Exception):
    """Misuse of the engine, or an exception in a system. The world stays usable."""

    step = 0  # while recording, the start of the observer's run in which it was raised

    def __init__(self, problem: str, origin: Origin | None = None) -> None:
        super().__init__(problem)
        self.problem = problem
        self.origin = origin or Origin.here()

    def __str__(self) -> str:
        return f"{self.origin}: {self.problem}"


class UnknownFieldError(EcsError, AttributeError):
    """Also an AttributeError, so that hasattr() and copy work on rows and columns."""


def suggestion(name: str, known: "Iterable[str]") -> str:
    close = get_close_matches(name, list(known), n=1)
    return f" Did you mean {close[0]}?" if close else ""
