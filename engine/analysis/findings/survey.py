"""The findings of a recording that is still growing. Each frame is looked at once, in small pieces."""

import math
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from ...recording.recording import Recording
from ...recording.sections import Section
from . import Key, order_of, possible_checks
from .check import Cause, Check, Words
from .finding import Finding, Severity, distinct
from .frame import Frame
from .source.sources import Sources
from .unchecked import sites_with_reads_left_out

_STOP = attrgetter("stop")


class Surveyed(NamedTuple):
    finding: Finding
    first_frame: int
    last_frame: int
    marks: Sequence[int]  # its first step in each frame in which it occurs


class _Wording(NamedTuple):
    stop: int  # the step after the frame from which it holds
    words: Words
    topics: frozenset[Hashable]


class _Known:
    """One cause through the run, in arrays, so that a frame costs a few bytes."""

    def __init__(self, check: Check, cause: Cause) -> None:
        self.check, self.cause = check, cause
        self.steps = array("I")
        self.withdrawn_at = math.inf  # the step after the frame that has disproved it
        self.wordings: list[_Wording] = []
        # These have an entry for each frame in which it occurs. The last two are totals up to its end.
        self.marks, self.frames, self.stops = array("I"), array("q"), array("I")
        self.counts, self.affected = array("q"), array("I")

    def note(self, last: Section) -> None:
        cause = self.cause
        steps, cause.steps = sorted(cause.steps), set()
        if steps:
            self.steps.extend(steps)
            self.marks.append(steps[0])
            self.frames.append(last.frame)
            self.stops.append(last.stop)
            self.counts.append(cause.count)
            self.affected.append(len(cause.affected))
        # Words may change without a new occurrence, as when a NaN spreads. That happens soon, if at all.
        if steps or (last.frame - self.frames[0]).bit_count() <= 1:
            words, topics = cause.sentences(), frozenset(cause.topics)
            if not self.wordings or (words, topics) != self.wordings[-1][1:]:
                self.wordings.append(_Wording(last.stop, words, topics))

    def before(self, stop: int, first: int, severity: Severity) -> Surveyed | None:
        if stop >= self.withdrawn_at or not (frames := bisect_right(self.stops, stop)):
            return None
        at, check, steps = frames - 1, self.check, self.steps
        _, (what, cure), topics = self.wordings[bisect_right(self.wordings, stop, key=_STOP) - 1]
        wanted = steps[bisect_left(steps, first) : bisect_left(steps, self.stops[at])]
        affected = check.affected(self.cause, self.affected[at])
        finding = Finding(
            check.kind, severity, steps[0], what, cure, wanted, self.counts[at], affected, topics
        )
        return Surveyed(finding, self.frames[0], self.frames[at], self.marks[:frames])


class Survey:
    """It can say what it knew at any frame."""

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.stop = 0  # the step that it goes on from
        self.reads_left_out: dict[int, int] = {}  # for each site, the frame in which that first happened
        self.sources = Sources(recording.catalog)
        self._checks = [
            check(recording, self.sources) for check in possible_checks(recording.catalog.provenance)
        ]
        self._known: dict[Key, _Known] = {}
        self._pieces: Iterator[None] | None = None
        self._pages_ahead = 0  # that a check has still to read before it can look at this frame

    def go_on(self) -> None:
        """Do one piece of the work on the next frame, which must be complete."""
        if self._pieces is None:
            outline = self.recording.outline
            number = outline.frame_at(self.stop)
            self._pieces = self._look_at(outline.of_frames(number, number))
        if next(self._pieces, True):
            self._pieces = None

    def run_to(self, stop: int, most_pages_ahead: float = float("inf")) -> None:
        """It stops short of a frame for which a check must first read more pages than that."""
        while self.stop < stop and self._pages_ahead <= most_pages_ahead:
            self.go_on()

    def findings(self, stop: int, first: int = 0) -> dict[Key, Surveyed]:
        """Return what the frames before `stop` have shown, with the steps from `first` on."""
        found = {
            key: one for key, known in self._known.items() if (one := known.before(stop, first, key[1][0]))
        }
        return {key: found[key] for key in distinct({key: one.finding for key, one in found.items()})}

    def facts_behind(self, key: Key) -> list[object]:
        known = self._known[key]
        return known.check.facts_behind(known.cause)

    def _look_at(self, sections: list[Section]) -> Iterator[None]:
        frame = Frame(self.recording, self.sources, sections)
        for check in self._checks:
            yield
            if check.needs_whole_run(frame):
                for pages in check.read_whole_run():
                    self._pages_ahead = pages
                    yield
                self._pages_ahead = 0
            check.look_at(frame)
        yield
        for check in self._checks:
            for key, cause in check.causes.items():
                if (check.kind, key) not in self._known:
                    self._known[check.kind, key] = _Known(check, cause)
                self._known[check.kind, key].note(sections[-1])
        for (_, key), known in self._known.items():
            if key not in known.check.causes:
                known.withdrawn_at = min(known.withdrawn_at, sections[-1].stop)
        for site in sites_with_reads_left_out(self.recording, sections):
            self.reads_left_out.setdefault(site, sections[0].frame)
        self.stop = sections[-1].stop


def in_order(found: dict[Key, Surveyed]) -> list[Surveyed]:
    return sorted(found.values(), key=lambda one: order_of(one.finding))
