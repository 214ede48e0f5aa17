"""Where a recording's frames and their sections lie. It knows the frames without reading any page."""

import math
import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from itertools import islice
from operator import attrgetter
from typing import Any, NamedTuple

from .. import events as ev
from .pages import Contents, Page, Pages
from .sections import Section, SectionKind

_FIRST, _OUTPUT = attrgetter("first"), attrgetter("output")
_CREATES_OR_DELETES = ev.defining("created", "deleted")


class Anchor(NamedTuple):
    """A place that means the same under other switches, and after new kinds of event are added."""

    frame: int
    key: str
    offset: int


class Outline:
    def __init__(self, pages: Pages, contents_of: Callable[[Page], Contents]) -> None:
        self.frames = array("q")  # their numbers, which may have gaps. The set-up counts as the first.
        self.starts = array("q")  # the first step of each
        self.seconds = array("d")  # that each took, or NaN where that was not measured
        # For each frame that creates entities, and each that deletes some, at least its first such step.
        self.spawns, self.deletions = array("q"), array("q")
        self.printing = array("q")  # the steps that carry output
        self.columns: list[array[Any]] = [self.frames, self.starts, self.seconds]  # all that an index keeps
        self.columns += [self.spawns, self.deletions, self.printing]
        self._pages = pages
        self._contents_of = contents_of

    def note_frame(self, start: int, opener: ev.FrameStarted | ev.Snapshot) -> None:
        seconds = opener.seconds if isinstance(opener, ev.FrameStarted) else None
        self.frames.append(opener.frame)
        self.starts.append(start)
        self.seconds.append(math.nan if seconds is None else seconds)

    def note_landmarks(self, start: int, events: list[ev.Event], kinds: set[type[ev.Event]]) -> None:
        """These events, which are of these kinds, lie within one frame."""
        if any(map(_OUTPUT, events)):
            self.printing.extend(step for step, event in enumerate(events, start) if event.output)
        if kinds.isdisjoint(_CREATES_OR_DELETES):
            return
        found = [(at, one) for at, one in enumerate(events, start) if type(one) in _CREATES_OR_DELETES]
        self.spawns.extend(islice((step for step, event in found if len(event.created)), 1))
        self.deletions.extend(
            islice((step for step, event in found if len(event.deleted) and not len(event.created)), 1)
        )

    @property
    def first_frame(self) -> int:
        """That of the set-up, which is 0 unless the recording began in the middle of a run."""
        return self.frames[0]

    @property
    def last_frame(self) -> int:
        return self.frames[-1]

    def frame_at(self, step: int) -> int:
        return self.frames[max(bisect_right(self.starts, step) - 1, 0)]

    def numbers_of(self, first: int, last: int) -> "array[int]":
        """Those of these frames that it holds."""
        return self.frames[bisect_left(self.frames, first) : bisect_right(self.frames, last)]

    def steps_of(self, first: int, last: int) -> range:
        """The steps of these frames, as far as it holds them."""
        start, stop = bisect_left(self.frames, first), bisect_right(self.frames, last)
        return range(self._first_step(start), self._first_step(stop))

    def _first_step(self, position: int) -> int:
        return self.starts[position] if position < len(self.starts) else self._pages.all[-1].stop

    def section_at(self, step: int) -> Section:
        sections = self._contents_of(self._pages.all[self._pages.number_at(step)]).sections
        return sections[max(bisect_right(sections, step, key=_FIRST) - 1, 0)]

    def sections(self, steps: range | None = None, forward: bool = True) -> Iterator[Section]:
        """Yield those that begin in these steps, or all. Only a page of them is in memory at a time."""
        start, stop = (0, self._pages.all[-1].stop) if steps is None else (steps.start, steps.stop)
        pages = self._pages.between(start, stop)
        for page in pages if forward else reversed(pages):
            held = self._contents_of(page).sections
            part = held[bisect_left(held, start, key=_FIRST) : bisect_left(held, stop, key=_FIRST)]
            yield from part if forward else reversed(part)

    def of_frames(self, first: int, last: int) -> list[Section]:
        return list(self.sections(self.steps_of(first, last)))

    def neighbour(self, step: int, kind: SectionKind, forward: bool) -> int | None:
        """The first step of the next, or previous, section of this kind."""
        steps = range(step + 1, self._pages.all[-1].stop) if forward else range(step)
        return next((one.first for one in self.sections(steps, forward) if one.kind == kind), None)

    def anchor_of(self, step: int) -> Anchor:
        section = self.section_at(step)
        return Anchor(section.frame, section.key, step - section.first)

    def step_of(self, anchor: Anchor) -> int | None:
        """The step at an anchor, or the nearest in the same system. None if there is no such system."""
        sections = self.of_frames(anchor.frame, anchor.frame)
        for section in sections:
            if section.key == anchor.key:
                return min(section.first + anchor.offset, section.stop - 1)
        for name in (re.sub(r"~[0-9]+$", "", anchor.key), anchor.key.partition("~")[0]):
            if namesakes := [section for section in sections if section.key == name]:
                return namesakes[0].stop - 1
        return None
