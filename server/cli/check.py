"""`ecstep check`: a scene's findings, and an exercise's verdict, as text or JSON."""

import asyncio
import json
import sys
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

from ecstep.analysis.findings import KINDS, Finding
from ecstep.narration import wording
from ecstep.recording.recording import DEFAULT_BUDGET

from ..problems import Problem
from ..runner.forked import Forked, can_fork_to_another_core
from ..runner.runs import Runs
from ..sources.frame_span import FrameSpan, unseen_frames
from ..sources.run import Run
from ..sources.verdict import Standing
from ..teaching.curriculum import EXERCISES, exercise_file
from ..teaching.library import Library
from .arguments import add_format, add_scene, scene_file
from .check_course import Result, check_course
from .commands import CANNOT_RUN
from .console import ProgressBar, complain, printable
from .findings_of_span import Examined, examine
from .marking import marking
from .recording import started


class _Checked(NamedTuple):
    run: Run
    findings: list[Finding]
    examined: Examined
    problem: str  # why not all the frames could be checked
    unseen: str  # which of the frames that were asked about are not in the file
    missing_stops: list[str]

    @property
    def warnings(self) -> int:
        return sum(finding.severity == "warning" for finding in self.findings)

    @property
    def code(self) -> int:
        """An exercise is judged by its check, and not by its findings."""
        standing = self.run.standing
        if self.problem or (standing and standing.verdict.is_error):
            return CANNOT_RUN
        is_wrong = standing.verdict.outcome != "solved" if standing else self.warnings
        if is_wrong or self.missing_stops:
            return 1
        return CANNOT_RUN if self.unseen else 0


async def _examine(options: Namespace) -> tuple[Run, FrameSpan, Examined]:
    async with started(options, DEFAULT_BUDGET) as (live, span):
        apart = live.on_another_core(Forked) if can_fork_to_another_core() else nullcontext()
        with apart, ProgressBar() as bar:
            examined = await examine(live, span, bar)
        live.indexing = iter(())  # an index would add a third to the time, and CI never opens it
        return live, span, examined


async def _check_tour(run: Run, time_limit: float) -> list[str]:
    from ..viewer.address import START  # few scenes have a tour, and these take long to import
    from ..viewer.tour import missing_stops
    from ..viewer.viewer import Viewer

    runs = Runs(time_limit, keep_spare=False, time_step=run.time_step)
    viewer = Viewer(Library(), runs)
    try:
        await viewer.show(run.scene, {}, START)
        return await missing_stops(viewer)
    except Problem as problem:
        return [str(problem)]
    finally:
        await runs.close()


def _exercise_file(text: str) -> Path:
    if text in EXERCISES and not Path(text).is_file():
        return exercise_file(text)
    return scene_file(text).resolve()


def add_arguments(parser: ArgumentParser) -> None:
    add_scene(parser, or_folder=True)
    add_format(parser)
    parser.add_argument(
        "--ignore", choices=list(KINDS), action="append", default=[], metavar="KIND", help=", ".join(KINDS)
    )
    parser.add_argument(
        "--exercise",
        type=_exercise_file,
        metavar="ORIGINAL",
        help="take the check from this file or built-in exercise, and not from the file that was handed in",
    )


def run(options: Namespace) -> int:
    """The findings from before a failure are printed too."""
    if isinstance(options.scene, Path):
        return check_course(options.scene, options, _in_brief)
    with marking(options.exercise, [options.scene.path], options.time_limit) as prepare:
        prepare(options.scene)
        checked = _check(options)
    _print_findings(checked, options)
    if checked.problem:
        complain(checked.problem)
    elif checked.unseen:
        complain(checked.unseen)
    for missing in checked.missing_stops:
        complain(f"warning: {missing}")
    if (standing := checked.run.standing) and standing.verdict.message != checked.run.failure:
        said = f"{standing.headline} {_details(standing)}".strip()
        print(printable(said), file=sys.stderr if options.format == "json" else sys.stdout)
    return checked.code


def _check(options: Namespace) -> _Checked:
    scene = options.scene
    run, span, examined = asyncio.run(_examine(options))
    if options.exercise and not run.standing:
        raise Problem(f"{scene.path.name} is no Python scene, so it cannot solve an exercise.")
    findings = [one for one in examined.findings if one.kind not in options.ignore]
    problem = run.failure or run.instability or ""
    has_tour = run.notes.tour_steps and not scene.is_lesson and not problem
    missing = asyncio.run(_check_tour(run, options.time_limit)) if has_tour else []
    unseen = unseen_frames(run, span, options.frames, examined.frames)
    return _Checked(run, findings, examined, problem, unseen, missing)


def _details(standing: Standing) -> str:
    return f"{standing.verdict.message} {standing.remark}".strip()


def _in_brief(options: Namespace) -> Result:
    try:
        checked = _check(options)
    except Problem as problem:
        return Result(CANNOT_RUN, "error", str(problem))
    standing = checked.run.standing
    if checked.code == CANNOT_RUN:
        verdict = f"{standing.headline} {_details(standing)}" if standing else ""
        return Result(CANNOT_RUN, "error", (checked.problem or checked.unseen or verdict).partition("\n")[0])
    if standing:
        return Result(
            checked.code,
            standing.verdict.outcome,
            " ".join([_details(standing), *checked.missing_stops]).strip(),
        )
    kinds = dict.fromkeys(finding.kind for finding in checked.findings if finding.severity == "warning")
    message = " ".join([*(f"{kind}." for kind in kinds), *checked.missing_stops])
    return Result(checked.code, "warning" if checked.code else "ok", message)


def _print_findings(checked: _Checked, options: Namespace) -> None:
    run, findings, warnings = checked.run, checked.findings, checked.warnings
    unchecked, frame_at = checked.examined.remarks, run.recording.outline.frame_at
    if options.format == "json":
        facts = [
            {
                "kind": f.kind,
                "severity": f.severity,
                "step": f.step,
                "frame": frame_at(f.step),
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
            print(f"{finding.severity}: {finding.kind}, frame {frame_at(finding.step)}, step {finding.step}")
            print(f"  {printable(finding.message)}\n")
        for remark in unchecked:
            print(f"{printable(remark)}\n")
        counts = (
            f"{wording.counted(warnings, 'warning')} and {wording.counted(len(findings) - warnings, 'note')}"
        )
        if not run.failure:
            print(f"{counts} in {wording.counted(checked.examined.frames, 'frame')}.")
        elif findings:  # "0 warnings" would read as if the scene had passed
            print(f"{counts} before the {run.scene.subject} stopped.")
