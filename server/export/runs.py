"""Run a scene under each setting that its export can flip to."""

from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from hashlib import sha256
from itertools import product
from math import prod
from typing import NamedTuple

from ecstep.narration.wording import listed
from ecstep.recording import codec
from ecstep.recording.recording import DEFAULT_BUDGET, Recording
from ecstep.recording.sections import Section

from ..problems import BrokenScene, Problem
from ..runner.runs import Runs
from ..sources.frame_span import FrameSpan, span_of
from ..sources.run import Run
from ..sources.scene import Scene
from ..sources.settings import Settings, as_text
from ..sources.tour_steps import TourStep
from ..teaching.tours import step_in
from .left_out import steps_left_out
from .progress import Tell

MOST_SETTINGS = 64
MOST_STEPS = 20_000
_ADVICE = "The command ecstep export can take fewer frames with --frames, and fix settings with --set."


class _TooMuch(Problem):
    """The export is past one of its limits."""


class Asked(NamedTuple):
    """The frames that an export is to hold."""

    first_frame: int | None
    frames: int


@dataclass
class Recorded:
    """The runs of an export. Runs that have the very same steps share one recording."""

    options: dict[str, list[str]]  # the settings that a switch or the tour can change, and their values
    runs: list[Run] = field(default_factory=list)  # the file opens with the first
    distinct: list[Run] = field(default_factory=list)  # the first run with each recording
    recording_of: list[int] = field(default_factory=list)  # for each run, a position in `distinct`
    tour_steps: list[TourStep] = field(default_factory=list)  # those in the export, numbered anew
    stops_left_out: list[int] = field(default_factory=list)
    missing_frames: str = ""  # says which of those that were asked for are not in the scene's file

    @property
    def flippable(self) -> set[str]:
        """The options that have a switch. Only the tour, or a link, changes the others."""
        parameters = self.runs[0].settings.parameters
        return {one.name for one in parameters if one.name in self.options and one.kind in ("bool", "choice")}

    def steps_left_out(self, run: Run) -> set[int]:
        """Return the steps that the file has no view of. It has every step that the tour stops at."""
        steps = steps_left_out(run.recording)
        return steps and steps - {step_in(one, run.recording) for one in self.tour_steps}

    def sections_held(self, run: Run) -> list[Section]:
        left_out = self.steps_left_out(run)
        return [
            one
            for one in run.recording.outline.sections()
            if one.stop - 1 not in left_out or one.first not in left_out
        ]

    def tour_step_called(self, name: str) -> str:
        """The export's name for a step of the scene's tour, or nothing if that is left out."""
        for one in self.runs[0].notes.tour_steps:
            if one.name == name and one.number not in self.stops_left_out:
                earlier = sum(number < one.number for number in self.stops_left_out)
                return replace(one, number=one.number - earlier).name
        return ""

    def keep_reachable_stops(self) -> None:
        tour_steps = self.runs[0].notes.tour_steps
        kept = [
            one
            for one in tour_steps
            if any(
                one.is_under(run.settings) and step_in(one, run.recording) is not None for run in self.runs
            )
        ]
        numbers = sorted({one.number for one in kept})
        self.tour_steps = [replace(one, number=numbers.index(one.number) + 1) for one in kept]
        self.stops_left_out = sorted({one.number for one in tour_steps} - set(numbers))


def _options(scene: Scene, settings: Settings, fixed: set[str]) -> dict[str, list[str]]:
    """The values of each setting that can be flipped. Its present value comes first."""
    options = {}
    for parameter, value in zip(settings.parameters, settings.values, strict=True):
        has_no_effect = parameter not in settings.own and parameter.name not in scene.switches
        if parameter.kind in ("bool", "choice") and parameter.name not in fixed and not has_no_effect:
            values = (value, *(parameter.choices or (False, True)))
            options[parameter.name] = list(dict.fromkeys(map(as_text, values)))
    return options


def _tour_options(run: Run, fixed: set[str]) -> dict[str, list[str]]:
    """The other settings that differ between the run and the stops of its tour, such as numbers."""
    settings = run.settings
    wanted = [settings, *(Settings.parse(settings.own, one.settings) for one in run.notes.tour_steps)]
    options = {}
    for position, parameter in enumerate(settings.parameters):
        values = list(dict.fromkeys(as_text(one.values[position]) for one in wanted))
        if values[1:] and parameter.name not in fixed and parameter.kind not in ("bool", "choice"):
            options[parameter.name] = values
    return options


def _size(recording: Recording) -> int:
    return len(recording) - len(steps_left_out(recording))


def _fits(run: Run, span: FrameSpan) -> bool:
    steps = run.recording.outline.steps_of(span.first, span.last) if len(run.recording) else range(0)
    if (
        sum(page.event_bytes for page in run.recording.pages.between(steps.start, steps.stop))
        > DEFAULT_BUDGET
    ):
        raise _TooMuch(f"That export needs more than {DEFAULT_BUDGET // 2**20} MB. {_ADVICE}")
    if len(steps) <= MOST_STEPS:
        return True
    return len(steps) - sum(step in steps for step in steps_left_out(run.recording)) <= MOST_STEPS


async def _start(runs: Runs, scene: Scene, texts: Mapping[str, str]) -> Run:
    return await runs.start(scene, texts, is_checked=not scene.is_lesson)


async def _finish(run: Run, span: FrameSpan) -> Run:
    try:
        run.end_at(span.last)
        await span.skip_to_start(run)
        while _fits(run, span) and not run.has_run(span.last):
            await run.advance(span.last)
        deque(run.indexing, maxlen=0)
        if not run.failure:
            await run.finish_report()
    finally:
        await run.retire()
    if not (len(run.recording) and run.recording.outline.of_frames(span.first, span.last)):
        raise BrokenScene(run.failure)
    if problem := run.unknown_sparse_id():
        raise Problem(problem)
    return _cut(run, span)


def _cut(run: Run, span: FrameSpan) -> Run:
    """A run may hold other frames too, since it has passed through them or has loaded a whole file."""
    recording = run.recording
    steps = recording.outline.steps_of(span.first, span.last)
    if len(steps) < len(recording):
        run.recording = Recording()
        run.recording.extend(recording.excerpt(steps.start, steps.stop))
    return run


async def record_all(
    runs: Runs,
    scene: Scene,
    texts: Mapping[str, str],
    fixed: set[str],
    asked: Asked,
    may_add_frames: bool,
    tell: Tell,
) -> Recorded:
    """Add the frames and settings that the tour needs, as far as the limits allow."""
    tell("Running the scene")
    first = await _start(runs, scene, texts)
    span = span_of(first, *asked)  # for all settings, though the scene's file may grow meanwhile
    await _finish(first, span)
    switches = _options(scene, first.settings, fixed)
    for_tour = switches | _tour_options(first, fixed)
    last = max([span.last, *(one.stop.frame for one in first.notes.tour_steps if may_add_frames)])
    longer = span if last == span.last else span_of(first, None, last)
    plans = product(
        dict.fromkeys([longer, span]), [for_tour, switches] if for_tour != switches else [switches]
    )
    for length, options in list(plans)[:-1]:
        with suppress(_TooMuch):
            opening = first if length == span else await _finish(await _start(runs, scene, texts), length)
            return await _record(runs, opening, options, length, tell)
    return await _record(runs, first, switches, span, tell)


def _too_many_steps(recording: Recording, options: dict[str, list[str]], count: int) -> _TooMuch:
    share = min(MOST_STEPS // count, len(recording) - 1)
    fitting = max(
        sum(one.kind == "frame" and one.first <= share for one in recording.outline.sections()) - 1, 0
    )
    under = f" under its {count} settings of {listed(list(options), 6)}" if count > 1 else ""
    estimate = f" About --frames {fitting} would fit." if fitting else ""
    return _TooMuch(f"That export has more than {MOST_STEPS:,} steps{under}. {_ADVICE}{estimate}")


async def _record(
    runs: Runs, first: Run, options: dict[str, list[str]], span: FrameSpan, tell: Tell
) -> Recorded:
    scene = first.scene
    count = prod(map(len, options.values()))
    if count > MOST_SETTINGS:
        raise _TooMuch(
            f"The switches and toggles have {count:,} settings, and an export holds {MOST_SETTINGS}. "
            f"The command ecstep export can fix some, as with --set hierarchy=childof."
        )
    recorded, steps = Recorded(options, missing_frames=span.remark), 0
    by_digest: dict[bytes, int] = {}
    for position, values in enumerate(product(*options.values())):
        tell("Running", position, count, "settings")
        chosen = {**first.settings.texts(), **dict(zip(options, values, strict=True))}
        run = await _finish(await _start(runs, scene, chosen), span) if position else first
        events = run.recording.events(0, len(run.recording))
        # A flecs world's report names its settings, even where they change no step.
        digest = sha256(codec.encode(events)).digest()
        shared = position if scene.has_report else by_digest.setdefault(digest, len(recorded.distinct))
        if shared < len(recorded.distinct):
            run.recording = recorded.distinct[shared].recording
        elif (steps := steps + _size(run.recording)) > MOST_STEPS:
            raise _too_many_steps(run.recording, options, count)
        else:
            recorded.distinct.append(run)
        recorded.runs.append(run)
        recorded.recording_of.append(shared)
    recorded.keep_reachable_stops()
    return recorded
