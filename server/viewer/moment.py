"""One step of one run: all that a view may look at."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

from ecstep import events as ev
from ecstep.recording.sections import Section

from ..sources.run import Run
from .engine_parts import is_engines
from .frame_window import FrameWindow

T = TypeVar("T")


def kept_with(run: Run, name: str, make: Callable[[], T]) -> T:
    """It is made on first use, and all viewers of the run share it."""
    if name not in run.memo:
        run.memo[name] = make()
    kept: T = run.memo[name]
    return kept


class Moment:
    def __init__(self, run: Run, step: int, is_public: bool = False, is_guests: bool = False) -> None:
        self.run = run
        self.step = step
        self.is_guests = is_guests
        self.recording = run.recording
        self.catalog = run.recording.catalog
        self.event = run.recording.event(step)
        self.state = run.recording.state_at(step)
        self.section = run.recording.outline.section_at(step)
        self.frame_window = FrameWindow.around(self.section.frame)
        self.seconds_looked_up = 0.0  # which all its views share
        self.searches_when_idle = False  # so its views leave long work for then
        self.hides_failure = is_public and not run.scene.is_lesson
        self.folds_engine = False  # its own systems, components and entities
        self.hides_caption = False  # of this step, while a tour asks about it
        # Guests are all over the run, and must not push out what the presenter is about to need.
        self.memo: dict[Any, Any] = run.memo.setdefault(self.frame_window, {}) if is_guests else run.memo

    @cached_property
    def sections(self) -> list[Section]:
        return self.recording.outline.of_frames(*self.frame_window)

    @property
    def unfolded(self) -> Section | None:
        """A frame's end lies in its last section, but is no reason to show that."""
        return None if isinstance(self.event, ev.FrameEnded) and self.folds_engine else self.section

    @cached_property
    def engine_sections(self) -> set[int]:
        """The first steps of the sections on the timeline that are folded away as the engine's."""

        def find() -> set[int]:
            return {one.first for one in self.sections if is_engines(self.recording, one)}

        return self.remember("engine sections", self.span, find) if self.folds_engine else set()

    @property
    def span(self) -> tuple[int, int]:
        """The steps on the timeline: the first, and the one after the last."""
        return self.sections[0].first, self.sections[-1].stop

    def remember(self, name: Any, version: Any, compute: Callable[[], T]) -> T:
        """Keep one result under each name, for as long as its version stays the same."""
        known = self.memo.get(name)
        if known is None or known[0] != version:
            known = self.memo[name] = version, compute()
        result: T = known[1]
        return result
