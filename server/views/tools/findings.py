"""The Findings tab: the findings of the whole run, where else each occurs, and what was searched."""

from bisect import bisect_left, bisect_right
from typing import NamedTuple

from ecstep.analysis.findings import Finding
from ecstep.analysis.findings.survey import Surveyed
from ecstep.narration import wording

from ...viewer.cures import TriedAdvice, advice_on, as_tried
from ...viewer.findings import RunFindings
from ...viewer.moment import Moment


class Listed(NamedTuple):
    finding: Finding
    when: str  # empty if it occurs only on the timeline
    is_here: bool
    previous: int | None
    next: int | None
    advice: TriedAdvice | None


class FindingsTab(NamedTuple):
    listed: list[Listed]
    frames: str  # those that were looked at
    share: float
    unchecked: list[str]


def frames_named(ranges: list[range]) -> str:
    """Such as `frames 1 to 40, 99 and 100`. The set-up is named only where it stands alone."""
    numbered = [one for one in (range(max(one.start, 1), one.stop) for one in ranges) if one]
    if not numbered:
        return "the set-up"
    words = []
    for one in numbered:
        words += [f"{one[0]:,} to {one[-1]:,}"] if len(one) > 2 else [f"{frame:,}" for frame in one]
    return f"frame{'s' if sum(map(len, numbered)) > 1 else ''} {wording.listed(words, 6)}"


def findings_tab(moment: Moment, surveyed: RunFindings) -> FindingsTab:
    return FindingsTab(
        [_listed(moment, one) for one in surveyed.found],
        frames_named(surveyed.frames),
        surveyed.share,
        surveyed.remarks,
    )


def _listed(moment: Moment, surveyed: Surveyed) -> Listed:
    finding, first, last = as_tried(moment.run, surveyed.finding), surveyed.first_frame, surveyed.last_frame
    steps, window = finding.steps, moment.frame_window
    advice = advice_on(moment.run, finding)
    before, after = bisect_left(steps, moment.step), bisect_right(steps, moment.step)
    if window.first <= first and last <= window.last:
        return Listed(finding, "", before < after, None, None, advice)
    start, end = wording.frame_name(first), wording.frame_name(last)
    when = f"in {start}" if first == last else f"from {start} to {end}"
    previous = steps[before - 1] if before and first < last else None
    following = steps[after] if after < len(steps) and first < last else None
    return Listed(finding, when, before < after, previous, following, advice)
