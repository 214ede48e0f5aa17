"""The findings that a viewer sees: those of the frames on the timeline, and those of the whole run."""

from array import array
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ecstep.analysis.findings import OF_WHOLE_RUN, Finding, Key, by_cause, order_of
from ecstep.analysis.findings.survey import Survey, Surveyed, in_order
from ecstep.analysis.findings.unchecked import remarks_on, sites_with_reads_left_out
from ecstep.analysis.reach import near_start

from ..sources.run import Run
from .moment import Moment, kept_with

# A key press does this much of the survey at most, in steps. The rest is done while idle.
MOST_WORK_AT_ONCE = 300
_MOST_PAGES_AT_ONCE = 8  # that it reads for a check of the whole run
_ENTITIES_PER_STEP_OF_WORK = 25
_LONG_STRETCH = 30  # frames


class RunFindings(NamedTuple):
    found: list[Surveyed]
    # For each of "note", "warning" and "frequent" warnings: in order, each one's first step in a frame.
    steps: dict[str, Sequence[int]]
    frames: list[range]  # those that were looked at
    share: float  # of the steps that were looked at; 1 only if no frame is left
    remarks: list[str]  # on what could not be looked at in them


def findings(moment: Moment) -> list[Finding]:
    """The findings of the frames on the timeline, each with its steps there."""
    return sorted(_on_timeline(moment).values(), key=order_of)


def _on_timeline(moment: Moment) -> dict[Key, Finding]:
    steps = range(*moment.span)
    survey = survey_of(moment.run)
    if survey.stop >= steps.start:
        survey.run_to(steps.stop, _MOST_PAGES_AT_ONCE)
    version = steps, survey.stop >= steps.stop
    return moment.remember("findings", version, lambda: findings_at(moment.run, steps))


def findings_at(run: Run, steps: range) -> dict[Key, Finding]:
    """Return the findings of a few whole frames. They come from the survey, if that has come so far.

    If not, the kinds that take the whole run to find are left out.
    """
    survey, recording = survey_of(run), run.recording
    if survey.stop >= steps.start:
        survey.run_to(steps.stop, _MOST_PAGES_AT_ONCE)
    if survey.stop >= steps.stop:
        found = survey.findings(steps.stop, steps.start)
        return {key: one.finding for key, one in found.items() if one.finding.steps}
    sections, earliest = recording.outline.sections(steps), near_start(recording, steps.start)
    return by_cause(recording, sections, survey.sources, OF_WHOLE_RUN, earliest)


def survey_of(run: Run) -> Survey:
    return kept_with(run, "survey", lambda: Survey(run.recording))


async def survey_all(run: Run, give_way: Callable[[], Awaitable[None]]) -> None:
    """Look at every frame of a run that has stopped growing."""
    await survey_to(run, len(run.recording), give_way)


async def survey_to(run: Run, stop: int, give_way: Callable[[], Awaitable[None]]) -> None:
    survey = survey_of(run)
    while survey.stop < stop:
        await give_way()
        survey.go_on()
        survey.run_to(min(survey.stop + 1, stop), 0)


def work_in(moment: Moment, steps: range) -> int:
    """Estimate what it takes to survey these steps. A large world's frame takes more than its steps."""
    frame_at = moment.recording.outline.frame_at
    frames = frame_at(steps[-1]) - frame_at(steps[0]) + 1
    return len(steps) + frames * (len(moment.state.storage.index) // _ENTITIES_PER_STEP_OF_WORK)


def run_findings(moment: Moment, stop: int) -> RunFindings:
    """The findings of the frames before this step, as far as the survey has come, and of the timeline."""
    survey, (first, end) = survey_of(moment.run), moment.span
    for goal in (first, stop):
        if survey.stop >= first:  # the timeline's frames must be looked at anyway
            survey.run_to(end, _MOST_PAGES_AT_ONCE)
        left = range(survey.stop, goal)
        if left and work_in(moment, left) <= MOST_WORK_AT_ONCE:
            survey.run_to(goal, _MOST_PAGES_AT_ONCE)
    version = stop, min(survey.stop, stop), moment.span
    return moment.remember("run findings", version, lambda: _gathered(moment, survey, stop))


def findings_so_far(moment: Moment, stop: int) -> RunFindings:
    """Only what the survey has found already, since play has no time to look."""
    survey = survey_of(moment.run)
    version = min(survey.stop, stop)
    return moment.remember("findings so far", version, lambda: _gathered(moment, survey, stop, False))


def _gathered(moment: Moment, survey: Survey, stop: int, adds_timeline: bool = True) -> RunFindings:
    recording, found, outline = moment.recording, survey.findings(stop), moment.recording.outline
    done = min(survey.stop, stop)
    frames = [range(outline.first_frame, outline.frame_at(done - 1) + 1)] if done else []
    sites = {site for site, frame in survey.reads_left_out.items() if frame <= outline.frame_at(stop - 1)}
    if adds_timeline and done < moment.span[1]:
        for key, finding in _on_timeline(moment).items():
            if finding.steps[-1] >= done:
                found[key] = _joined(moment, found.get(key), finding, done)
        frames.append(range(outline.frame_at(max(done, moment.span[0])), moment.sections[-1].frame + 1))
        sites |= sites_with_reads_left_out(recording, moment.sections)
    has_systems = any(section.kind == "system" for section in moment.sections)
    marks: dict[str, list[Sequence[int]]] = {"warning": [], "frequent": [], "note": []}
    for one in found.values():
        marks["frequent" if _is_frequent_warning(one) else one.finding.severity].append(one.marks)
    steps = {severity: _merged(some) for severity, some in marks.items()}
    return RunFindings(in_order(found), steps, frames, done / stop, remarks_on(recording, has_systems, sites))


def _merged(parts: list[Sequence[int]]) -> Sequence[int]:
    steps = np.concatenate([np.asarray(part, np.uintc) for part in [(), *parts]])
    return array("I", np.sort(steps, kind="stable").tobytes())


def _is_frequent_warning(one: Surveyed) -> bool:
    """On the strip, its marks would hide all others."""
    frames = one.last_frame - one.first_frame + 1
    return one.finding.severity == "warning" and 2 * len(one.finding.steps) > frames >= _LONG_STRETCH


def _joined(moment: Moment, earlier: Surveyed | None, finding: Finding, surveyed_to: int) -> Surveyed:
    first, last = (moment.recording.outline.frame_at(finding.steps[end]) for end in (0, -1))
    if earlier is None:
        return Surveyed(finding, first, last, finding.steps)
    old, new = earlier.finding, array("I", (step for step in finding.steps if step >= surveyed_to))
    count = finding.count if old.step >= moment.span[0] else old.count + finding.count
    both = replace(old, steps=array("I", old.steps) + new, count=count)
    return Surveyed(both, earlier.first_frame, last, array("I", earlier.marks) + new)
