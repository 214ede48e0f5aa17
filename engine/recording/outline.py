"""The steps of a recording, divided into the sections that a timeline shows."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from .. import events as ev
from .catalog import Catalog

SectionKind: TypeAlias = Literal["setup", "frame", "system", "sync", "between"]
OPENS_SECTION = ev.with_effect("opens") | {ev.Snapshot}


@dataclass(slots=True)
class Section:
    frame: int
    kind: SectionKind
    key: str  # unique within its frame: MarkMoving, MarkMoving~sync, MarkMoving~2
    first: int
    opener: ev.Event
    stop: int = 0


class Anchor(NamedTuple):
    """A place that means the same under other switches, and after new kinds of event are added."""

    frame: int
    key: str
    offset: int


class Outline:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.sections: list[Section] = []
        self._uses: Counter[str] = Counter()
        self._last_ran = ""

    def open(self, step: int, event: ev.Event) -> None:
        """Start a section. An event that opens none by itself starts the one between two frames."""
        frame = self.sections[-1].frame if self.sections else 0
        kind: SectionKind
        match event:
            case ev.Snapshot():
                frame, kind, key = event.frame, "setup", "setup"
            case ev.FrameStarted():
                frame, kind, key = event.frame, "frame", "start"
                self._uses.clear()
                self._last_ran = key
            case ev.SystemStarted() | ev.SystemSkipped():
                kind, key = "system", self.catalog.system(event.system)
                if isinstance(event, ev.SystemStarted) or event.why != "inactive":
                    self._last_ran = key
            case ev.SyncPoint():
                kind, key = "sync", f"{self._last_ran}~sync"
            case _:
                kind, key = "between", "after"
        self._uses[key] += 1
        if self._uses[key] > 1:
            key = f"{key}~{self._uses[key]}"
        self.extend_to(step)
        self.sections.append(Section(frame, kind, key, step, event))

    def extend_to(self, stop: int) -> None:
        if self.sections:
            self.sections[-1].stop = stop

    def forget_before(self, step: int) -> None:
        del self.sections[: self._position(step)]

    def _position(self, step: int) -> int:
        return bisect_right(self.sections, step, key=lambda section: section.first) - 1

    def section_at(self, step: int) -> Section:
        return self.sections[self._position(step)]

    def of_frames(self, first: int, last: int) -> list[Section]:
        start = bisect_left(self.sections, first, key=lambda section: section.frame)
        return self.sections[start : bisect_right(self.sections, last, key=lambda section: section.frame)]

    def steps_of(self, first: int, last: int) -> range:
        """The steps of these frames, as far as they are held."""
        start = bisect_left(self.sections, first, key=lambda section: section.frame)
        stop = bisect_right(self.sections, last, key=lambda section: section.frame)
        return range(self._first_step(start), self._first_step(stop))

    def _first_step(self, position: int) -> int:
        return self.sections[position].first if position < len(self.sections) else self.sections[-1].stop

    def neighbour(self, step: int, kind: SectionKind, forward: bool) -> int | None:
        """The first step of the next, or previous, section of this kind."""
        position = self._position(step)
        for other in range(position + 1, len(self.sections)) if forward else range(position, -1, -1):
            section = self.sections[other]
            if section.kind == kind and section.first != step:
                return section.first
        return None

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
