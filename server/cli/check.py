"""`ecstep check`: a scene's findings as text or JSON."""

import asyncio
import json
from argparse import ArgumentParser, Namespace

from ecstep.analysis.findings import KINDS, findings_in
from ecstep.narration import wording
from ecstep.recording.outline import Section

from ..problems import Problem
from ..runner.runs import Runs
from ..scenes.library import Library
from ..scenes.run import Run
from ..viewer.address import START
from ..viewer.tour import missing_stops
from ..viewer.viewer import Viewer
from .arguments import CANNOT_RUN, add_format, add_scene, frames_of
from .console import complain, printable
from .recording import record


async def _check_tour(run: Run, time_limit: float) -> list[str]:
    runs = Runs(time_limit, keep_spare=False)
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
        recorded = asyncio.run(record(options))
    except Problem as problem:
        complain(str(problem))
        return CANNOT_RUN
    code = _check(recorded, recorded.recording.outline.of_frames(0, frames_of(options)), options)
    if failure := recorded.failure or recorded.instability:
        complain(failure)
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
    else:
        for finding in findings:
            print(
                f"{finding.severity}: {finding.kind}, frame {frame_of(finding.step).frame}, "
                f"step {finding.step}"
            )
            print(f"  {printable(finding.message)}\n")
        frames = wording.counted(sum(section.kind == "frame" for section in sections), "frame")
        print(
            f"{wording.counted(warnings, 'warning')} and "
            f"{wording.counted(len(findings) - warnings, 'note')} in {frames}."
        )
    return 1 if warnings else 0
