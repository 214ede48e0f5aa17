"""The findings of a recording that is still growing. Each frame is looked at once, in small pieces."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ...recording.recording import Recording
from ...recording.sections import Section
from . import Key, order_of, possible_checks
from .check import Cause, Check, Words
from .finding import Finding, Severity
from .frame import Frame
from .source.sources import Sources
from .unchecked import sites_with_reads_left_out


class Version(NamedTuple):
    """What was known of a cause when a frame had been looked at."""

    stop: int  # the step after that frame
    finding: Finding  # without its steps
    last_frame: int  # in which it had occurred


class Surveyed(NamedTuple):
    finding: Finding  # its `steps` are those that are still held
    first_frame: int
    last_frame: int


@dataclass
class _Known:
    first_frame: int
    steps: list[int] = field(default_factory=list)
    versions: list[Version] = field(default_factory=list)


class Survey:
    """It keeps what it has found when early frames are dropped, and can say what it knew at any frame."""

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.stop = 0  # the step that it goes on from
        self.frames: list[range] = []  # those looked at; frames that were dropped first leave a gap
        self.reads_left_out: dict[int, int] = {}  # for each site, the frame in which that first happened
        self.sources = Sources(recording.catalog)
        self._checks = [
            check(recording, self.sources) for check in possible_checks(recording.catalog.provenance)
        ]
        self._known: dict[Key, _Known] = {}
        self._pieces: Iterator[bool] | None = None
        self._first_step = 0

    @property
    def next_step(self) -> int:
        return max(self.stop, self.recording.first_step)

    def go_on(self) -> None:
        """Do one piece of the work on the next frame, which must be complete."""
        if self._first_step != self.recording.first_step:
            self._forget_dropped()
        if self._pieces is None:
            outline = self.recording.outline
            number = outline.frame_at(self.next_step)
            self._pieces = self._look_at(outline.of_frames(number, number))
        if not next(self._pieces, False):
            self._pieces = None

    def run_to(self, stop: int) -> None:
        while self.next_step < stop:
            self.go_on()

    def findings(self, stop: int, first: int = 0) -> dict[Key, Surveyed]:
        """Return what the frames before `stop` have shown, with the steps from `first` on."""
        first = max(first, self.recording.first_step)
        found = {}
        for key, known in self._known.items():
            if position := bisect_right(known.versions, stop, key=lambda version: version.stop):
                version = known.versions[position - 1]
                held = slice(*(bisect_left(known.steps, end) for end in (first, version.stop)))
                finding = replace(version.finding, steps=known.steps[held])
                found[key] = Surveyed(finding, known.first_frame, version.last_frame)
        return found

    def _look_at(self, sections: list[Section]) -> Iterator[bool]:
        self.stop = sections[0].first
        frame, number = Frame(self.recording, self.sources, sections), sections[0].frame
        for check in self._checks:
            yield True
            check.look_at(frame)
        yield True
        for check in self._checks:
            for key, cause in check.causes.items():
                self._note(check, key, cause, sections[-1])
        for site in sites_with_reads_left_out(self.recording, sections):
            self.reads_left_out.setdefault(site, number)
        first = self.frames.pop().start if self.frames and self.frames[-1].stop == number else number
        self.frames.append(range(first, number + 1))
        self.stop = sections[-1].stop

    def _note(self, check: Check, key: tuple[Severity, Hashable], cause: Cause, last: Section) -> None:
        known = self._known.get((check.kind, key)) or self._known.setdefault(
            (check.kind, key), _Known(last.frame)
        )
        steps, cause.steps = sorted(cause.steps), set()
        # Words may change without a new occurrence, as when a NaN spreads. That happens soon, if at all.
        if not steps and (last.frame - known.first_frame).bit_count() > 1:
            return
        known.steps += steps
        if known.versions:
            _, before, last_frame = known.versions[-1]
            step = before.step
        else:
            step, last_frame = steps[0], last.frame
        what, cure = cause.sentences()
        finding = Finding(check.kind, key[0], step, what, cure, [], cause.count, check.affected(cause))
        if known.versions and (what, cure) == (before.what, before.cure):
            finding.what, finding.cure = before.what, before.cure  # so that the versions share their text
        known.versions.append(Version(last.stop, finding, last.frame if steps else last_frame))

    def _forget_dropped(self) -> None:
        """A cause's words can only be made while its first occurrence is held, so keep the latest."""
        self._first_step = first = self.recording.first_step
        if self.stop < first:
            self._pieces = None
        for check in self._checks:
            for key, cause in list(check.causes.items()):
                known = self._known.get((check.kind, key))
                if known is None:
                    if self._pieces is None:  # it occurred in a frame that was dropped half-way through
                        del check.causes[key]
                    continue
                del known.steps[: bisect_left(known.steps, first)]
                dropped = bisect_right(known.versions, first, key=lambda version: version.stop)
                del known.versions[: max(dropped - 1, 0)]
                if (latest := known.versions[-1].finding).step < first:
                    cause.words = _fixed(latest)


def _fixed(finding: Finding) -> Callable[[], Words]:
    return lambda: (finding.what, finding.cure)


def in_order(found: dict[Key, Surveyed]) -> list[Surveyed]:
    return sorted(found.values(), key=lambda one: order_of(one.finding))
