"""Find the steps at which breakpoints stop, and continue to the next one."""

import math
import time

from ecstep import EcsError
from ecstep.analysis.breakpoints import stops
from ecstep.analysis.conditions import Condition, parse_condition
from ecstep.analysis.field_names import UnknownEntity
from ecstep.analysis.findings import OF_WHOLE_RUN
from ecstep.analysis.history import EntitySet, mentions
from ecstep.analysis.value_stops import ValueStop, value_stops
from ecstep.narration import wording
from ecstep.recording.outline import Anchor

from ..problems import Problem, Refused, quoted
from .findings import findings_at, survey_of, survey_to
from .frame_window import FrameWindow
from .horizon import complete_steps
from .lookup import Lookup, finish_readings, open_readings
from .moment import Moment
from .search import Search
from .view_options import BreakOn
from .viewer import Viewer
from .waiting import SearchWait

# How many new frames one press may run. A value may take many frames of a game to change much.
MOST_FRAMES_RUN, MOST_FRAMES_RUN_FOR_A_VALUE = 200, 1_000

Breakpoint = tuple[BreakOn, str]


def set_breakpoint(viewer: Viewer, on: BreakOn, name: str, is_set: bool) -> None:
    if on == "value" and is_set and name.strip():
        _check_condition(viewer.moment(), name.strip())
    viewer.options = viewer.options.with_breakpoint(on, name, is_set)


def condition_of(moment: Moment, text: str) -> Condition:
    """Raise EcsError if the text is no condition on this run's values."""
    return parse_condition(text, moment.catalog, Lookup(moment).find)


def _check_condition(moment: Moment, text: str) -> None:
    try:
        condition_of(moment, text)
    except UnknownEntity:
        pass  # it may yet be created
    except EcsError as error:
        raise Problem(f"Cannot break on {quoted(text)}. {error.problem}") from None


def hits(moment: Moment, on: BreakOn, name: str) -> list[int]:
    """Where one breakpoint stops in the frames on the timeline."""
    known: dict[Breakpoint, list[int]] = moment.remember("hits", (moment.span, _known(moment)), dict)
    if (on, name) not in known:
        known[on, name] = _stops(moment, range(*moment.span), on, name)
    return known[on, name]


def _known(moment: Moment) -> tuple[bool, bool]:
    """The hits may change when a search in the background has come far enough."""
    return survey_of(moment.run).stop >= moment.span[1], not open_readings(moment.run)


def _read(moment: Moment) -> tuple[int, bool]:
    """So may the entities that a name means."""
    return len(moment.recording), not open_readings(moment.run)


def hits_of_all(viewer: Viewer) -> list[int]:
    return [step for on, name in viewer.options.breakpoints() for step in hits(viewer.moment(), on, name)]


def bearers_of(moment: Moment, name: str) -> EntitySet:
    """Return every entity that a breakpoint on this name stops for."""
    known: dict[str, EntitySet] = moment.remember("breakpoint bearers", _read(moment), dict)
    if name not in known:
        known[name] = Search(moment, name, "breakpoint").bearers
    return known[name]


def _stops(moment: Moment, steps: range, on: BreakOn, name: str) -> list[int]:
    """`steps` are those of whole frames, as the timeline would pair them."""
    recording = moment.recording
    if on == "value":
        return [one.step for one in _value_stops(moment, steps, name)]
    if on == "finding":
        found = findings_at(moment.run, steps).values()
        return [step for finding in found if name in ("any", finding.kind) for step in finding.steps]
    if on == "entity":
        found_steps = mentions(recording, bearers_of(moment, name), steps.start, steps.stop)
        return [one.step for one in found_steps if one.is_history]
    return stops(recording, steps, on, name)


def _value_stops(moment: Moment, steps: range, text: str) -> list[ValueStop]:
    known: dict[str, Condition | None] = moment.remember("conditions", _read(moment), dict)
    if text not in known:
        try:
            known[text] = condition_of(moment, text)
        except EcsError:
            known[text] = None
    condition = known[text]
    return value_stops(moment.recording, steps, condition) if condition else []


async def continue_to_breakpoint(viewer: Viewer, forward: bool) -> None:
    breakpoints = viewer.options.breakpoints()
    if not breakpoints:
        raise Problem("There is no breakpoint yet. Set one under Breaks.")
    conditions = [name for on, name in breakpoints if on == "value"]
    for text in conditions:
        _check_condition(viewer.moment(), text)
    most_new, origin = MOST_FRAMES_RUN_FOR_A_VALUE if conditions else MOST_FRAMES_RUN, viewer.anchor
    with viewer.wait.for_search() as wait:
        search = _Search(viewer, breakpoints, forward, most_new, wait)
        step = await search.next_stop()
    if step is not None:
        await stop_at(viewer, step)
        return
    problems = [_why_never(viewer.moment(), text) for text in conditions]
    await viewer.show_again(origin)
    span = f"to the end of frame {search.frame:,}" if forward else f"back to frame {search.frame:,}"
    stopped = "You stopped the search." if wait.is_given_up else ""
    viewer.notice = " ".join(filter(None, [stopped, f"No breakpoint is hit from here {span}.", *problems]))


async def first_stop_from(viewer: Viewer, start: int) -> int | None:
    """Search from this step to the end of the frames that have run."""
    run, breakpoints = viewer.run, viewer.options.breakpoints()
    await _read_names(viewer, viewer.moment(), breakpoints)
    outline, moment = run.recording.outline, viewer.moment()
    steps = outline.steps_of(outline.frame_at(start), outline.last_frame)
    return min(
        (step for step in await _stops_of_all(viewer, moment, steps, breakpoints) if step >= start),
        default=None,
    )


async def _read_names(viewer: Viewer, moment: Moment, breakpoints: list[Breakpoint]) -> None:
    """A path or a number may mean an entity from anywhere in the run."""
    for on, name in breakpoints:
        hits(moment, on, name)
    await finish_readings(viewer.run, viewer.runs.give_way)


async def _stops_of_all(
    viewer: Viewer, moment: Moment, steps: range, breakpoints: list[Breakpoint]
) -> list[int]:
    if any(on == "finding" and name in OF_WHOLE_RUN for on, name in breakpoints):
        await survey_to(viewer.run, steps.stop, viewer.runs.give_way)
    return [step for on, name in breakpoints for step in _stops(moment, steps, on, name)]


async def stop_at(viewer: Viewer, step: int) -> None:
    await viewer.go_to(step)
    conditions = [name for on, name in viewer.options.breakpoints() if on == "value"]
    viewer.notice = " ".join(_became_true(viewer.moment(), text) for text in conditions).strip()


class _Search:
    """It goes through the frames that have run in long stretches, and then runs two more at a time."""

    def __init__(
        self, viewer: Viewer, breakpoints: list[Breakpoint], forward: bool, most_new: int, wait: SearchWait
    ) -> None:
        self._viewer, self._wait = viewer, wait
        self._breakpoints = breakpoints
        self._forward = forward
        self._last_frame = viewer.run.frames_done + most_new
        # Only a guest's search of the frames that have run has a time limit.
        self._deadline = time.monotonic() + viewer.runs.time_limit if viewer.runs.serves_guests else math.inf
        self._moment = viewer.moment()
        self.frame = viewer.anchor.frame  # the furthest that has been searched

    async def next_stop(self) -> int | None:
        viewer, forward, origin = self._viewer, self._forward, self._viewer.step
        await _read_names(viewer, self._moment, self._breakpoints)
        steps: range | None = range(*self._moment.span)
        while steps:
            found = await _stops_of_all(viewer, self._moment, steps, self._breakpoints)
            found = [step for step in found if (step > origin if forward else step < origin)]
            if found:
                return min(found) if forward else max(found)
            self.frame = self._moment.recording.outline.frame_at(steps[-1 if forward else 0])
            last = viewer.run.last_frame_ahead or viewer.run.frames_done
            of_all = f" of {last:,}" if self.frame < last else ""
            self._wait.progress = f"Searching frame {self.frame:,}{of_all} for a breakpoint"
            await viewer.runs.give_way()
            if self._wait.is_given_up or time.monotonic() > self._deadline:
                break
            steps = await self._later() if forward else self._earlier()
        return None

    async def _later(self) -> range | None:
        viewer, window = self._viewer, FrameWindow.around(self.frame + 1)
        run, outline = viewer.run, viewer.run.recording.outline
        while not (run.scene.can_run_further or run.retired or run.has_run(window.last)):
            await viewer.runs.advance(run, window.last)  # a file that is still being read
        if run.is_over and self.frame >= outline.last_frame:
            return None
        if run.has_run(window.last):
            first = outline.steps_of(self.frame + 1, window.last).start
            last = (
                FrameWindow.around(outline.frame_at(first)) if self._is_in_pairs else self._window_at(first)
            ).last
            return range(first, min(outline.steps_of(last, last).stop, complete_steps(run).stop))
        if self.frame >= self._last_frame:
            return None
        self._deadline = min(self._deadline, time.monotonic() + viewer.runs.time_limit)
        try:
            await viewer.show_again(Anchor(self.frame + 1, "start", 0))
        except Refused:  # as far as a guest may go
            return None
        viewer.find_entities()  # one that a breakpoint waits for may have been made by now
        self._moment, self._breakpoints = viewer.moment(), viewer.options.breakpoints()
        return range(*self._moment.span) if self._moment.sections[-1].frame > self.frame else None

    def _earlier(self) -> range | None:
        run = self._viewer.run
        if self.frame <= run.first_frame:
            return None
        outline = run.recording.outline
        stop = outline.steps_of(self.frame, self.frame).start
        window = FrameWindow.around(outline.frame_at(stop - 1))  # a trace may have gaps
        return outline.steps_of(
            window.first if self._is_in_pairs else self._window_at(stop).first, self.frame - 1
        )

    @property
    def _is_in_pairs(self) -> bool:
        """Findings take long to look for, so other viewers get a turn after every two frames."""
        return any(on == "finding" for on, _ in self._breakpoints)

    def _window_at(self, step: int) -> FrameWindow:
        """Return the frames at the far end of the stretch that begins at this step."""
        recording = self._viewer.run.recording
        end = recording.stretch_from(step, self._forward)
        return FrameWindow.around(recording.outline.frame_at(end - 1 if self._forward else end))


def _became_true(moment: Moment, text: str) -> str:
    """Name the entity, which a step that writes a whole column does not."""
    steps, catalog = range(moment.section.first, moment.section.stop), moment.catalog
    for stop in _value_stops(moment, steps, text):
        if stop.step == moment.step:
            field = condition_of(moment, text).field.field
            shown = wording.field_value(catalog, stop.id, field.name, stop.value)
            value = f"{catalog.field(stop.id, field.name)} is {shown}"
            others = f", and for {wording.counted(stop.entities - 1, 'other')}" if stop.entities > 1 else ""
            if catalog.spec(stop.id).is_resource:
                return f"{quoted(text)} has become true: {value}."
            return f"{quoted(text)} has become true for {catalog.entity(stop.entity)}, whose {value}{others}."
    return ""


def _why_never(moment: Moment, text: str) -> str:
    try:
        condition_of(moment, text)
    except EcsError as error:
        return error.problem
    return ""
