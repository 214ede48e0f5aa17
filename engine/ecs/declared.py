"""What systems, observers and hooks have in common: a function that the program has handed to the engine."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from ..errors import EcsError, Origin
from .recorder import Recorder

Function: TypeAlias = Callable[[Any], object]


@dataclass(eq=False)
class Declared:
    name: str
    callback: Function
    origin: Origin  # where its source begins
    last_line: int
    number: int  # among systems and observers together
    text: str  # of its query
    is_off: bool = field(default=False, init=False)  # by a what-if edit

    def site(self, recorder: Recorder) -> int:
        return recorder.site_of(self.origin.file, self.origin.line)


def described(
    callback: object, role: str, name: str | None, fallback: Origin
) -> tuple[str, Function, Origin, int]:
    """Return the first fields of a `Declared`."""
    if not callable(callback):
        raise EcsError(f"{role} is a function that takes `it`, not {callback!r}.")
    label = str(name or getattr(callback, "__name__", type(callback).__name__))
    code = getattr(callback, "__code__", None)
    if code is None:
        return label, callback, fallback._replace(system=label), fallback.line
    last_line = max((end for _, end, _, _ in code.co_positions() if end), default=code.co_firstlineno)
    return label, callback, Origin(label, code.co_filename, code.co_firstlineno), last_line
