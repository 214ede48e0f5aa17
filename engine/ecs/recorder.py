"""The engine's end of a recording: where events go, and what they need to know of the moment."""

import linecache
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..callsite import user_frame
from ..events import Event, SourceRead
from .watch import Watches

_LINE_BITS = 24
NO_TABLE = -1


def split_site(site: int) -> tuple[int, int]:
    """A site is a file's number in order of first sight, and a line."""
    return site >> _LINE_BITS, site & ((1 << _LINE_BITS) - 1)


class Tracer:
    def __init__(self, traces_reads: bool) -> None:
        self.traces_reads = traces_reads
        self.emit: Callable[[Event], None] = self._emit_to_all
        self.site = 0
        self.watches = Watches()
        self.after_frame: list[Callable[[], None]] = []
        self.iterated = NO_TABLE
        self.cursor = -1
        self.in_batch = False
        self.cursor_is_stale = False
        self.met_in: dict[int, int] = {}  # entity -> the table in which this system first met it
        self.walks: dict[int, int] = {}  # the slot that each store's walk has come to
        self._sinks: list[Callable[[Event], None]] = []
        self._files: dict[str, int] = {}
        self._sources: list[SourceRead] = []

    def subscribe(self, sink: Callable[[Event], None]) -> None:
        for source in self._sources:
            sink(source)
        self._sinks.append(sink)
        self.emit = sink if len(self._sinks) == 1 else self._emit_to_all

    def _emit_to_all(self, event: Event) -> None:
        for sink in self._sinks:
            sink(event)

    def locate(self, engine_frames: int = 1) -> int:
        """Attribute what follows to the user's current line, at least that many calls above."""
        frame = sys._getframe(engine_frames + 1)
        number = self._files.get(frame.f_code.co_filename)
        if number is None:
            frame = user_frame()
            self.site = site = self.site_of(frame.f_code.co_filename, frame.f_lineno)
        else:
            self.site = site = number << _LINE_BITS | frame.f_lineno
        return site

    def site_of(self, filename: str, line: int) -> int:
        number = self._files.get(filename)
        if number is None:
            number = self._files[filename] = len(self._files)
            self._sources.append(SourceRead(0, Path(filename).name, "".join(linecache.getlines(filename))))
            self.emit(self._sources[-1])
        return number << _LINE_BITS | line

    @contextmanager
    def without_lines(self) -> Iterator[None]:
        """For changes that no line of the user's makes."""
        self.site = 0
        vars(self)["locate"] = lambda *_: 0  # shadows the method, so that the usual path pays nothing
        try:
            yield
        finally:
            del vars(self)["locate"]

    def enter(self, table: int) -> None:
        self.iterated, self.cursor, self.cursor_is_stale = table, -1, False
