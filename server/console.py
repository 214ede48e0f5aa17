"""Text for the terminal: progress on one line, and names that cannot act as control codes."""

import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_QUIET_SECONDS = 0.5  # quick work needs no report
_LOG_SECONDS = 1.0


def printable(text: str) -> str:
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def complain(text: str) -> None:
    print(f"ecstep: {printable(text)}", file=sys.stderr)


@contextmanager
def progress_line() -> Iterator[Callable[[str], None]]:
    """On standard error. A terminal's line is rewritten and cleared at last; a log gets a line a second."""
    due, width, is_terminal = time.monotonic() + _QUIET_SECONDS, 0, sys.stderr.isatty()

    def show(text: str) -> None:
        nonlocal due, width
        if time.monotonic() < due:
            return
        text = printable(text)[:78]
        if is_terminal:
            print(f"\r{text:<{width}}", end="", file=sys.stderr, flush=True)
            width = max(width, len(text))
        else:
            print(text, file=sys.stderr, flush=True)
            due = time.monotonic() + _LOG_SECONDS

    try:
        yield show
    finally:
        if width:
            print(f"\r{'':<{width}}\r", end="", file=sys.stderr, flush=True)
