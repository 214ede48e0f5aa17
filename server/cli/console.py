"""Text for the terminal: aligned columns, one line of progress, and names that act as no control codes."""

import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_QUIET_SECONDS = 0.5  # quick work needs no report
_LOG_SECONDS = 1.0


def printable(text: str) -> str:
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def complain(text: str) -> None:
    print(f"ecstep: {printable(text)}", file=sys.stderr)


def aligned(rows: Sequence[Sequence[str]], words: int = 0) -> Iterator[str]:
    """The first `words` columns to the left, and the figures to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (cell.ljust(widths[n]) if n < words else cell.rjust(widths[n]) for n, cell in enumerate(row))
        yield "  ".join(cells).rstrip()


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
