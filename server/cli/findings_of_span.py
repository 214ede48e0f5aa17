"""Look for findings in a run's frames as they come, so that each is looked at while it is in memory."""

from typing import NamedTuple

from ecstep.analysis.findings import Examination, Finding
from ecstep.analysis.findings.unchecked import remarks_on, sites_with_reads_left_out

from ..sources.frame_span import FrameSpan
from ..sources.run import Run
from .console import ProgressBar


class Examined(NamedTuple):
    findings: list[Finding]
    frames: int  # that were looked at
    remarks: list[str]  # on what could not be looked at in them


async def examine(run: Run, span: FrameSpan, bar: ProgressBar) -> Examined:
    recording, run.lays_states = run.recording, False  # few checks need one, and those lay their own
    examination, outline = Examination(recording), recording.outline
    first, frames, has_systems, sites = span.first, 0, False, set[int]()
    while True:
        is_whole = run.has_run(span.last)
        # A frame's last reads come with the first step of the next.
        last = span.last if is_whole else min(run.frames_done - 1, span.last)
        for frame in examination.frames(outline.sections(outline.steps_of(first, last))):
            while not run.has_run(span.last) and examination.needs_whole_run(frame):
                bar.show("Running", run.frames_done, span.last, "frames")
                await run.advance(span.last)
            examination.look_at(frame)
            frames += frame.sections[0].kind == "frame"
            has_systems = has_systems or any(one.kind == "system" for one in frame.sections)
            sites |= sites_with_reads_left_out(recording, frame.sections)
            bar.show("Checking", frames, span.frames, "frames")
        if is_whole:
            return Examined(examination.findings(), frames, remarks_on(recording, has_systems, sites))
        first = max(first, last + 1)
        await run.advance(span.last)
