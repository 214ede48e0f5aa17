"""`ecstep trace` and `ecstep check`: a scene's steps and findings as text or JSON."""

import asyncio
import json
from argparse import ArgumentParser, Namespace

from ecstep import events as ev
from ecstep.analysis.diagnose import findings_in
from ecstep.analysis.finding import KINDS
from ecstep.narration import narrate, wording
from ecstep.recording.outline import Section

from ..problems import Problem
from ..runner.flecs_run import FlecsRun
from ..runner.run import Run
from ..runner.runs import Runs
from ..scenes.library import Library, Scene
from ..viewer.address import START
from ..viewer.tour import missing_stops
from ..viewer.viewer import Viewer, unknown_sparse_id
from .arguments import CANNOT_RUN, add_scene, frames_of, new_parser
from .console import complain, printable


async def _record(scene: Scene, options: Namespace, frames: int) -> Run:
    runs = Runs(options.time_limit, keep_spare=False)
    try:
        run = await runs.open(scene, dict(options.set), 0)
        while not run.has_run(frames):
            await run.advance(frames, keep_from=0)
    finally:
        await runs.close()
    if problem := unknown_sparse_id(run):
        raise Problem(problem)
    if isinstance(run, FlecsRun):
        if run.failure or run.query_problem:
            raise Problem(run.failure or run.query_problem)
        for warning in run.survey.saved.warnings:
            complain(f"warning: {warning}")
    return run


async def _check_tour(run: Run, time_limit: float) -> list[str]:
    viewer = Viewer(Library(), Runs(time_limit, keep_spare=False))
    try:
        await viewer.show(run.scene, {}, START)
        return await missing_stops(viewer)
    except Problem as problem:
        return [str(problem)]
    finally:
        await viewer.runs.close()


def _parser(command: str, about: str) -> ArgumentParser:
    parser = new_parser(f"ecstep {command}", about)
    add_scene(parser)
    parser.add_argument("--format", choices=("text", "json"), default="text")
    if command == "check":
        parser.add_argument(
            "--ignore",
            choices=list(KINDS),
            action="append",
            default=[],
            metavar="KIND",
            help=", ".join(KINDS),
        )
    return parser


def main(command: str, about: str, arguments: list[str]) -> int:
    """What ran before a failure is printed too."""
    options = _parser(command, about).parse_args(arguments)
    scene: Scene = options.scene
    frames = frames_of(options)
    try:
        run = asyncio.run(_record(scene, options, frames))
    except Problem as problem:
        complain(str(problem))
        return CANNOT_RUN
    sections = run.recording.outline.of_frames(0, frames)
    code = (_trace if command == "trace" else _check)(run, sections, options)
    if problem_text := run.failure or run.instability:
        complain(problem_text)
        return CANNOT_RUN
    if command == "check" and run.notes.tour_steps and not scene.is_lesson:
        for missing in asyncio.run(_check_tour(run, options.time_limit)):
            complain(f"warning: {missing}")
            code = 1
    return code


def _trace(run: Run, sections: list[Section], options: Namespace) -> int:
    names, steps = run.recording.catalog, []
    for section in sections:
        system = (
            names.system(section.opener.system)
            if isinstance(section.opener, ev.SystemStarted | ev.SystemSkipped)
            else None
        )
        for step, event in enumerate(run.recording.events(section.first, section.stop), section.first):
            place, text = wording.place(names, event.site), narrate(event, names).caption
            if options.format == "text":
                text = printable(text)
                print(
                    f"{step:>6}  "
                    f"{'' if step == section.first else '  '}{text}{f'  ({place})' if place else ''}"
                )
            else:
                kind = type(event).__name__
                steps.append(
                    {
                        "step": step,
                        "frame": section.frame,
                        "system": system,
                        "kind": kind,
                        "text": text,
                        "source": place or None,
                    }
                )
    if options.format == "json":
        print(json.dumps(steps, indent=1))
    return 0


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
