"""The findings that a viewer sees: those of the frames on the timeline, and those of the whole run."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import NamedTuple

from ecstep.analysis.findings import OF_WHOLE_RUN, Finding, Key, by_cause, order_of
from ecstep.analysis.findings.survey import Survey, Surveyed, in_order
from ecstep.analysis.findings.unchecked import remarks_on, sites_with_reads_left_out

from ..sources.run import Run
from .moment import Moment

# A key press does this much of the survey at most, in steps. The rest is done while idle.
MOST_WORK_AT_ONCE = 300
_ENTITIES_PER_STEP_OF_WORK = 25
_LONG_STRETCH = 30  # frames


class RunFindings(NamedTuple):
    found: list[Surveyed]
    steps: dict[str, list[int]]  # in order, for each of "note", "warning" and "frequent" warnings
    frames: list[range]  # those that were looked at
    is_complete: bool  # no frame is still to be looked at
    remarks: list[str]  # on what could not be looked at in them


def findings(moment: Moment) -> list[Finding]:
    """The findings of the frames on the timeline, each with its steps there."""
    return sorted(_on_timeline(moment).values(), key=order_of)


def _on_timeline(moment: Moment) -> dict[Key, Finding]:
    steps = range(*moment.span)
    version = steps, survey_of(moment.run).next_step >= steps.start
    return moment.remember("findings", version, lambda: findings_at(moment.run, steps))


def findings_at(run: Run, steps: range, wanted: str = "") -> dict[Key, Finding]:
    """Return the findings of a few whole frames. They come from the survey, if that has come so far.

    If not, a kind that takes the whole run to find is looked for only if it is `wanted`.
    """
    survey, outline = survey_of(run), run.recording.outline
    if survey.next_step >= steps.start:
        survey.run_to(steps.stop)
        found = survey.findings(steps.stop, steps.start)
        return {key: one.finding for key, one in found.items() if one.finding.steps}
    sections = outline.of_frames(*(outline.frame_at(steps[end]) for end in (0, -1)))
    return by_cause(run.recording, sections, survey.sources, set(OF_WHOLE_RUN) - {wanted})


def survey_of(run: Run) -> Survey:
    if "survey" not in run.memo:
        run.memo["survey"] = Survey(run.recording)
    survey: Survey = run.memo["survey"]
    return survey


async def survey_all(run: Run, give_way: Callable[[], Awaitable[None]]) -> None:
    """Look at every frame of a run that has stopped growing."""
    survey, outline = survey_of(run), run.recording.outline
    while survey.next_step < len(run.recording):
        await give_way()
        survey.run_to(outline.section_at(survey.next_step).stop)


def work_in(moment: Moment, steps: range) -> int:
    """Estimate what it takes to survey these steps. A large world's frame takes more than its steps."""
    section_at = moment.recording.outline.section_at
    frames = section_at(steps[-1]).frame - section_at(steps[0]).frame + 1
    return len(steps) + frames * (len(moment.state.storage.index) // _ENTITIES_PER_STEP_OF_WORK)


def run_findings(moment: Moment, stop: int) -> RunFindings:
    """The findings of the frames before this step, as far as the survey has come, and of the timeline."""
    survey, (first, end) = survey_of(moment.run), moment.span
    for goal in (first, stop):
        if survey.next_step >= first:  # the timeline's frames must be looked at anyway
            survey.run_to(end)
        left = range(survey.next_step, goal)
        if left and work_in(moment, left) <= MOST_WORK_AT_ONCE:
            survey.run_to(goal)
    version = stop, min(survey.stop, stop), moment.span, moment.recording.first_step
    return moment.remember("run findings", version, lambda: _gathered(moment, survey, stop))


def findings_so_far(moment: Moment, stop: int) -> RunFindings:
    """Only what the survey has found already, since play has no time to look."""
    survey = survey_of(moment.run)
    version = min(survey.stop, stop), moment.recording.first_step
    return moment.remember("findings so far", version, lambda: _gathered(moment, survey, stop, False))


def _gathered(moment: Moment, survey: Survey, stop: int, adds_timeline: bool = True) -> RunFindings:
    recording, found = moment.recording, survey.findings(stop)
    last = recording.outline.frame_at(stop - 1)
    frames = [range(one.start, min(one.stop, last + 1)) for one in survey.frames if one.start <= last]
    sites = {site for site, frame in survey.reads_left_out.items() if frame <= last}
    is_complete = survey.next_step >= stop
    if adds_timeline and survey.next_step < moment.span[1]:
        for key, finding in _on_timeline(moment).items():
            found[key] = _joined(moment, found.get(key), finding)
        frames.append(range(moment.sections[0].frame, moment.sections[-1].frame + 1))
        sites |= sites_with_reads_left_out(recording, moment.sections)
    has_systems = any(section.kind == "system" for section in moment.sections)
    steps: dict[str, list[int]] = {"warning": [], "frequent": [], "note": []}
    for one in found.values():
        steps["frequent" if _is_frequent_warning(one) else one.finding.severity] += one.finding.steps
    steps = {severity: sorted(some) for severity, some in steps.items()}
    return RunFindings(in_order(found), steps, frames, is_complete, remarks_on(recording, has_systems, sites))


def _is_frequent_warning(one: Surveyed) -> bool:
    """On the strip, its marks would hide all others."""
    frames = one.last_frame - one.first_frame + 1
    return one.finding.severity == "warning" and 2 * len(one.finding.steps) > frames >= _LONG_STRETCH


def _joined(moment: Moment, earlier: Surveyed | None, finding: Finding) -> Surveyed:
    first, last = (moment.recording.outline.frame_at(finding.steps[end]) for end in (0, -1))
    if earlier is None:
        return Surveyed(finding, first, last)
    old = earlier.finding
    both = replace(old, steps=old.steps + finding.steps, count=old.count + finding.count)
    return Surveyed(both, earlier.first_frame, last)
