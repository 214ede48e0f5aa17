"""The schedule. Its parts are panels of their own, so that a step sends only its place in the list."""

from typing import NamedTuple

from markupsafe import Markup

from ecstep import events as ev
from ecstep.analysis.origin.question import frame_steps

from ..colour import tinter_of
from ..render import render
from ..schedule.frame_times import FrameTimes, frame_times
from ..schedule.listing import listing, summary
from ..schedule.rows import frame_rows, frame_sections
from ..timeline.segments import MOST_SEGMENTS
from ..withholding import is_question_ahead
from .panel import Part
from .screen import Screen

part = Part("schedule")
_CHOICES = ("filter", "component", "hide", "group", "sort")


def _is_usual(screen: Screen) -> bool:
    """It opens by itself for a program that is too long for the timeline."""
    moment = screen.moment
    listed = (one for one in moment.catalog.systems if not (one.of_engine and moment.folds_engine))
    return sum(one.role == "system" for one in listed) > MOST_SEGMENTS and not moment.run.scene.is_lesson


def _is_open(screen: Screen) -> bool:
    """It shows the whole frame, and so would answer a question that is still to come."""
    chosen = screen.options["show-schedule"]
    return (chosen == "true" if chosen else _is_usual(screen)) and not is_question_ahead(screen.viewer)


class Switch(NamedTuple):
    is_open: bool
    value: str


@part.panel("schedule-switch")
def _switch(screen: Screen) -> Switch | None:
    is_open, moment = _is_open(screen), screen.moment
    is_useful = moment.catalog.systems and not (
        moment.run.scene.is_lesson or is_question_ahead(screen.viewer)
    )
    if screen.exported or not (is_open or is_useful):
        return None
    return Switch(is_open, "" if is_open != _is_usual(screen) else str(not is_open).lower())


class Title(NamedTuple):
    systems: int
    idle: int
    seconds: float | None


@part.panel("schedule-title")
def _title(screen: Screen) -> Title | None:
    if not _is_open(screen):
        return None
    start = frame_sections(screen.moment)[0].opener
    return Title(*summary(screen.moment), start.seconds if isinstance(start, ev.FrameStarted) else None)


@part.panel("frame-times")
def _frame_times(screen: Screen) -> FrameTimes | None:
    return frame_times(screen.moment) if _is_open(screen) and not screen.exported else None


class Choices(NamedTuple):
    components: list[str]
    has_modules: bool


@part.panel("schedule-choices")
def _choices(screen: Screen) -> Choices | None:
    if screen.exported or not _is_open(screen):
        return None
    moment, chosen = screen.moment, screen.options["schedule-component"]
    modules = {row.module for row in frame_rows(moment) if row.system}
    components = sorted({*moment.catalog.registry.by_name, chosen} - {""}, key=str.casefold)
    return Choices(components, len(modules) > 1 or bool(screen.options["schedule-group"]))


def _movable(screen: Screen) -> dict[int, str]:
    """Return the labels of the systems, if the rows are in the frame's order and that can be edited."""
    is_in_order = not (screen.options["schedule-sort"] or screen.options["schedule-group"] == "module")
    if screen.exported or not (is_in_order and screen.moment.run.scene.runs_as_code):
        return {}
    return {one.system: label for label, one in screen.moment.catalog.labelled_systems().items()}


@part.panel("schedule-list")
def _list(screen: Screen) -> Markup | None:
    """It is rendered once for a frame."""
    if not _is_open(screen):
        return None
    moment = screen.moment
    options = screen.options.only("break-on", "mute-systems", *(f"schedule-{name}" for name in _CHOICES))

    def table() -> Markup:
        stops = {name for on, name in options.breakpoints() if on == "system"}
        shown = {"listing": listing(moment, options), "stops": stops, "movable": _movable(screen)}
        # The list serves all steps of the frame, so its words must not depend on this one.
        return render("schedule/table", **screen.variables | {"tint": tinter_of(moment)}, **shown)

    unfolded = moment.unfolded and {moment.section.first} & moment.engine_sections
    version = frame_steps(moment.recording, moment.step), options, bool(screen.exported), unfolded
    return moment.remember("schedule list", version, table)


@part.panel("schedule-place")
def _place(screen: Screen) -> tuple[int, int] | None:
    section = screen.moment.section
    return (section.frame, section.first) if _is_open(screen) else None
