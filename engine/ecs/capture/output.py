"""Notes what a program prints, and passes it on to the stream that it was meant for."""

import sys
from collections.abc import Callable, Iterable
from types import FrameType
from typing import Any

from ...events.base import Printed

MOST_CHARACTERS = 20_000  # in one frame
MOST_PIECES = 2_000  # in one frame. Text from another line or for the other stream starts a new piece.


class Output:
    def __init__(self, on_print: Callable[[], None]) -> None:
        self.waiting: list[Printed] = []
        self.site_of: Callable[[FrameType], int] = lambda _: 0
        self.is_writing = False
        self._on_print = on_print
        self._stdout, self._stderr = _Stream(self, None, False), _Stream(self, None, True)
        self._listeners = 0
        self.renew_allowance()

    def renew_allowance(self) -> None:
        self._characters, self._pieces, self._is_cut = MOST_CHARACTERS, MOST_PIECES, False

    def listen(self) -> None:
        self._listeners += 1
        if self._listeners > 1:
            return
        stdout, stderr = sys.stdout, sys.stderr
        if stdout is not self._stdout._target and stdout is not self._stdout:
            self._stdout = _Stream(self, stdout, False)
        if stderr is not self._stderr._target and stderr is not self._stderr:
            self._stderr = _Stream(self, stderr, True)
        if stdout is not None:  # as under pythonw
            sys.stdout = self._stdout
        if stderr is not None:
            sys.stderr = self._stderr

    def stop_listening(self) -> None:
        """A stream that the program has put in place meanwhile stays."""
        self._listeners -= 1
        if self._listeners:
            return
        if sys.stdout is self._stdout:
            sys.stdout = self._stdout._target
        if sys.stderr is self._stderr:
            sys.stderr = self._stderr._target

    def note(self, text: str, is_error: bool, frame: FrameType) -> None:
        if self._is_cut or not self._listeners or not (length := str.__len__(text)):
            return
        site, waiting = self.site_of(frame), self.waiting
        if not waiting or waiting[-1].site != site or waiting[-1].is_error != is_error:
            waiting.append(Printed("", site, is_error))
            self._pieces -= 1
        room = self._characters if self._pieces >= 0 else 0
        # A lone surrogate, as in a file's name, could not be saved.
        waiting[-1].text += str.__getitem__(text, slice(room)).encode(errors="backslashreplace").decode()
        self._is_cut = waiting[-1].is_cut = length > room
        self._characters -= length
        self._on_print()

    def take(self) -> tuple[Printed, ...]:
        taken, self.waiting = self.waiting, []
        return tuple(taken)


class _Stream:
    """Stands in for sys.stdout or sys.stderr."""

    def __init__(self, output: Output, target: Any, is_error: bool) -> None:
        self._output = output
        self._target = target
        self._is_error = is_error

    def write(self, text: str) -> Any:
        output = self._output
        if output.is_writing:  # the program has wrapped one of these in a stream of its own
            return self._target.write(text)
        output.is_writing = True
        try:
            written = self._target.write(text)
        finally:
            output.is_writing = False
        if issubclass(type(text), str):
            output.note(text, self._is_error, sys._getframe(1))
        return written

    def writelines(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.write(line)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._target, name)

    def __enter__(self) -> "_Stream":
        self._target.__enter__()
        return self

    def __exit__(self, *error: object) -> Any:
        return self._target.__exit__(*error)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """Programs ask isinstance(sys.stdout, io.TextIOWrapper) before they reconfigure it."""
        return type(self._target)
