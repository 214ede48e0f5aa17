"""`ecstep check`: a scene's findings as text or JSON."""

import asyncio
import json
from argparse import ArgumentParser, Namespace

from ecstep.analysis.findings import KINDS, findings_in
from ecstep.analysis.findings.unchecked import unchecked_in
from ecstep.narration import wording
from ecstep.recording.outline import Section
from ecstep.recording.recording import DEFAULT_BUDGET

from ..problems import Problem
from ..runner.runs import Runs
from ..scenes.library import Library
from ..scenes.run import Run
from ..viewer.address import START
from ..viewer.tour import missing_stops
from ..viewer.viewer import Viewer
from .arguments import add_format, add_scene, frames_of
from .commands import CANNOT_RUN
from .console import complain, printable
from .recording import started


async def _record(options: Namespace) -> Run:
    """Findings look across frames, so all are held. The run ends early when they outgrow the budget."""
    async with started(options, DEFAULT_BUDGET) as live:
        while not live.has_run(frames_of(options)) and live.recording.nbytes <= DEFAULT_BUDGET:
            await live.advance(live.frames_done + 1, keep_from=0)
    return live


async def _check_tour(run: Run, time_limit: float) -> list[str]:
    runs = Runs(time_limit, keep_spare=False, time_step=run.time_step)
    viewer = Viewer(Library(), runs)
    try:
        await viewer.show(run.scene, {}, START)
        return await missing_stops(viewer)
    except Problem as problem:
        return [str(problem)]
    finally:
        await runs.close()


def add_arguments(parser: ArgumentParser) -> None:
    add_scene(parser)
    add_format(parser)
    parser.add_argument(
        "--ignore", choices=list(KINDS), action="append", default=[], metavar="KIND", help=", ".join(KINDS)
    )


def run(options: Namespace) -> int:
    """The findings from before a failure are printed too."""
    try:
        recorded = asyncio.run(_record(options))
    except Problem as problem:
        complain(str(problem))
        return CANNOT_RUN
    code = _check(recorded, recorded.recording.outline.of_frames(0, frames_of(options)), options)
    if failure := recorded.failure or recorded.instability:
        complain(failure)
        return CANNOT_RUN
    if not recorded.has_run(frames_of(options)):
        done = recorded.frames_done
        complain(
            f"Only the first {done:,} of {frames_of(options):,} frames were checked, since their recording "
            f"fills the {DEFAULT_BUDGET // 2**20} MB that check may hold. "
            f"Use --frames {done} or fewer, or make the scene smaller."
        )
        return CANNOT_RUN
    if recorded.notes.tour_steps and not recorded.scene.is_lesson:
        for missing in asyncio.run(_check_tour(recorded, options.time_limit)):
            complain(f"warning: {missing}")
            code = 1
    return code


def _check(run: Run, sections: list[Section], options: Namespace) -> int:
    findings = [
        finding for finding in findings_in(run.recording, sections) if finding.kind not in options.ignore
    ]
    warnings = sum(finding.severity == "warning" for finding in findings)
    unchecked = unchecked_in(run.recording, sections)
    frame_of = run.recording.outline.section_at
    if options.format == "json":
        facts = [
            {
                "kind": f.kind,
                "severity": f.severity,
                "step": f.step,
                "frame": frame_of(f.step).frame,
                "count": f.count,
                "message": f.message,
            }
            for f in findings
        ]
        print(json.dumps(facts, indent=1))
        for remark in unchecked:
            complain(remark)
    else:
        for finding in findings:
            print(
                f"{finding.severity}: {finding.kind}, frame {frame_of(finding.step).frame}, "
                f"step {finding.step}"
            )
            print(f"  {printable(finding.message)}\n")
        for remark in unchecked:
            print(f"{printable(remark)}\n")
        counts = (
            f"{wording.counted(warnings, 'warning')} and {wording.counted(len(findings) - warnings, 'note')}"
        )
        if not run.failure:
            print(f"{counts} in {wording.counted(sum(one.kind == 'frame' for one in sections), 'frame')}.")
        elif findings:  # "0 warnings" would read as if the scene had passed
            print(f"{counts} before the scene stopped.")
    return 1 if warnings else 0
