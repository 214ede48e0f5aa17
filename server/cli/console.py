"""Text for the terminal: aligned columns, progress, and names that act as no control codes."""

import math
import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, Self

_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_QUIET_SECONDS = 0.5  # quick work needs no report
_LOG_SECONDS = 1.0
_BAR_FORMAT = "{desc} {percentage:3.0f}%|{bar}| {n:,} of {total:,} {unit}, {remaining} left"


def printable(text: str) -> str:
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def bars_set_aside() -> AbstractContextManager[None]:
    """For printing while a progress bar may be shown."""
    library = sys.modules.get("tqdm")
    return library.tqdm.external_write_mode() if library else nullcontext()


def complain(text: str) -> None:
    with bars_set_aside():
        print(f"ecstep: {printable(text)}", file=sys.stderr)


def aligned(rows: Sequence[Sequence[str]], words: int = 0) -> Iterator[str]:
    """The first `words` columns to the left, and the figures to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (cell.ljust(widths[n]) if n < words else cell.rjust(widths[n]) for n, cell in enumerate(row))
        yield "  ".join(cells).rstrip()


class ProgressBar:
    """On standard error, only in a terminal and only for long work. It is cleared at last."""

    def __init__(self, is_wanted: bool = True) -> None:
        self._due = time.monotonic() + _QUIET_SECONDS if is_wanted and sys.stderr.isatty() else math.inf
        self._bar: Any = None
        self._task: tuple[str, int] | None = None

    def show(self, what: str, done: int = 0, total: int = 0, unit: str = "") -> None:
        """Without a total it shows only the words."""
        if time.monotonic() < self._due:
            return
        if self._task == (what, total):
            self._bar.update(done - self._bar.n)
            return
        from tqdm import tqdm  # here, so that quick work does not wait for the import

        self._close()
        self._task = what, total
        self._bar = tqdm(
            desc=printable(what),
            initial=done,
            total=total,
            unit=unit,
            bar_format=_BAR_FORMAT if total else "{desc}",
            miniters=1,
            dynamic_ncols=True,
            leave=False,
        )

    def _close(self) -> None:
        if self._task:
            self._bar.close()
            self._task = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._close()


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
