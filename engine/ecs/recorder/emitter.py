"""Gives each event its source line, its worker and its cause, and passes it on."""

import linecache
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from ...callsite import may_be_users, user_frame
from ...errors import running_system
from ...events import ROOT, Event, ReadVerb, SourceRead, split_site
from ...events.base import LINE_BITS
from ...events.ids import NO_ID, IdPattern
from ...events.terms import Term
from .reads import ReadLog

Sink = Callable[[Event], None]


def _call_plainly(callback: Callable[[Any], object], it: Any, system: int) -> None:
    callback(it)


class Emitter:
    def __init__(self) -> None:
        self.site = 0
        self.stage = 0
        self.step = 0  # counts the events, from 1
        self.cause = 0  # the step that led to what happens now, or 0
        self.sink: Sink = self._send_to_all
        # ecs/capture replaces these two. `call` runs a system or observer, just after its first step.
        self.call: Callable[[Callable[[Any], object], Any, int], None] = _call_plainly
        self.note_user_code: Callable[[], None] = lambda: None
        self._annotate: Sink | None = None
        self._send: Sink = self._send_to_all
        self._sinks: list[Sink] = []
        self._files: dict[str, int] = {}  # for each, the site of its line 0
        self._passed: set[str] = set()  # files that are never the user's
        self._sites: dict[int, tuple[dict[int, int], CodeType]] = {}  # by code, and then by instruction
        self._sources: list[SourceRead] = []
        self._reads = ReadLog()

    def subscribe(self, sink: Sink) -> None:
        for source in self._sources:
            sink(source)
        self._send_to([*self._sinks, sink])

    def unsubscribe(self, sink: Sink) -> None:
        self._send_to([other for other in self._sinks if other is not sink])

    def _send_to(self, sinks: list[Sink]) -> None:
        self._sinks, self._send = sinks, sinks[0] if len(sinks) == 1 else self._send_to_all
        self.annotate_with(self._annotate)

    def annotate_with(self, annotate: Sink | None) -> None:
        """Show each step to `annotate` before it is sent. A step with nothing to carry pays nothing."""
        self._annotate = annotate
        self.sink = self._send_annotated if annotate or self._reads.waiting else self._send

    def _send_to_all(self, event: Event) -> None:
        for sink in self._sinks:
            sink(event)

    def emit(self, event: Event) -> None:
        """Queue.push and an Iter's loop do the same in place, which makes recording a tenth quicker."""
        self.step = step = self.step + 1
        event.site = self.site
        if self.stage:
            event.stage = self.stage
        if self.cause and not event.cause:
            event.cause = step - self.cause
        self.sink(event)

    def emit_at(self, site: int, event: Event) -> None:
        outer, self.site = self.site, site
        self.emit(event)
        self.site = outer

    def emit_here(self, event: Event) -> None:
        """Emit it at the user's current line."""
        self.locate(2)
        self.emit(event)

    def emit_cause(self, event: Event) -> None:
        """Emit it as the cause of what follows."""
        self.emit(event)
        self.cause = self.step

    def note_read(
        self,
        verb: ReadVerb,
        entity: int,
        id_: IdPattern = NO_ID,
        table: int = ROOT,
        terms: tuple[Term, ...] = (),
    ) -> None:
        """Have the next step carry a read that the user's current line makes."""
        outer, reads = self.site, self._reads
        site, self.site = self.locate(2), outer
        if not reads.waiting:
            self.sink = self._send_annotated
            self.note_user_code()
        key = verb, entity, id_, site, table, terms
        if len(reads.waiting) < reads.room:
            reads.waiting[key] = None
        elif reads.left_out_at is None and key not in reads.waiting:
            reads.left_out_at = site

    def _send_annotated(self, event: Event) -> None:
        if type(event) is not SourceRead:
            if self._reads.waiting:
                event.reads = self._reads.take(self.step)
                self.annotate_with(self._annotate)
            if annotate := self._annotate:
                annotate(event)
        self._send(event)

    def locate(self, engine_frames: int = 1) -> int:
        """Attribute what follows to the user's current line, which is at least that many calls above."""
        frame = sys._getframe(engine_frames + 1)
        while (known := self._sites.get(id(code := frame.f_code))) is None:
            if code.co_filename in self._passed and frame.f_back:
                frame = frame.f_back
            elif code.co_filename in self._files:
                self._sites[id(code)] = {}, code  # which keeps its id from being used again
            else:
                if not may_be_users(code.co_filename):
                    self._passed.add(code.co_filename)
                frame = user_frame(frame)
                self.site = self.site_of(frame.f_code.co_filename, frame.f_lineno)
                return self.site
        if (site := known[0].get(frame.f_lasti)) is None:  # f_lineno goes through the whole function
            site = known[0][frame.f_lasti] = self._files[code.co_filename] + frame.f_lineno
        self.site = site
        return site

    def site_of(self, filename: str, line: int) -> int:
        if filename not in self._files:
            self._files[filename] = len(self._files) << LINE_BITS
            self._sources.append(SourceRead(Path(filename).name, "".join(linecache.getlines(filename))))
            self.sink(self._sources[-1])
        return self._files[filename] + line

    def place_of(self, site: int) -> str:
        file, line = split_site(site)
        return f"{self._sources[file].name}:{line}"

    def known_site(self, frame: FrameType | None) -> int:
        """Return the innermost line from this frame outwards whose file is recorded already, or 0."""
        while frame and frame.f_code.co_filename not in self._files:
            frame = frame.f_back
        return self._files[frame.f_code.co_filename] + (frame.f_lineno or 0) if frame else 0

    @contextmanager
    def without_lines(self) -> Iterator[None]:
        """Use this around changes that no line of the user's makes. Their observers keep their lines."""

        def locate(engine_frames: int = 1) -> int:
            return Emitter.locate(self, engine_frames + 1) if running_system.get() else 0

        self.site = 0
        vars(self)["locate"] = locate  # shadows the method, so that the usual path pays nothing
        try:
            yield
        finally:
            del vars(self)["locate"]
