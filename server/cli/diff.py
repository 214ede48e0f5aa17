"""`ecstep diff`: the first difference between two runs."""

import asyncio
import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Sequence
from itertools import groupby

from ecstep import events as ev
from ecstep.analysis.comparison import Difference, DifferenceSearch, frames_name
from ecstep.recording.recording import DEFAULT_BUDGET
from ecstep.storage.names import unnamed_label

from ..problems import Problem
from ..sources.frame_span import FrameSpan, unseen_frames
from ..sources.run import Run
from ..sources.scene import ALL_FRAMES, DEFAULT_FRAMES, Scene
from .arguments import add_two_scenes
from .commands import CANNOT_RUN
from .console import ProgressBar, complain, printable
from .recording import started

_SECONDS_A_PIECE = 0.1
_NEVER_COMPARED = (
    "Not compared: measured times, the order of rows, printed text, and what the files do not hold."
)


def add_arguments(parser: ArgumentParser) -> None:
    add_two_scenes(parser)


def run(options: Namespace) -> int:
    return asyncio.run(_diff(options))


async def _diff(options: Namespace) -> int:
    """A file is opened first, since a scene then runs as far as that goes."""
    scenes: list[Scene] = [options.left, options.right]
    first, second = sorted(scenes, key=lambda scene: scene.can_run_further)
    async with started(Namespace(**vars(options), scene=first), DEFAULT_BUDGET // 2) as (one, span):
        other_options = Namespace(**vars(options), scene=second)
        if second.can_run_further and not first.can_run_further and span.frames:
            other_options.first_frame = one.frames_from(span.first, 1)[0]
            other_options.frames = span.last - other_options.first_frame + 1
        async with started(other_options, DEFAULT_BUDGET // 2) as (other, other_span):
            sides = [(one, span), (other, other_span)][:: 1 if first is options.left else -1]
            return await _compare(sides, options)


async def _compare(sides: list[tuple[Run, FrameSpan]], options: Namespace) -> int:
    (left, _), (right, _) = sides
    search = DifferenceSearch(of_two_files=True)
    search.next_frame = options.first_frame or 0
    await _search(search, left, right, min(span.last for _, span in sides))
    if not search.compared:
        raise Problem(left.failure or right.failure or "The two runs have no frame in common.")
    found = [*filter(None, [search.in_callbacks, search.in_world])]
    gaps = [] if found else _gaps(search, sides, options.frames)
    lines = [f"Left:  {left.scene.path}", f"Right: {right.scene.path}", ""]
    for heading, one in zip(("First difference.", "Then the worlds differ."), found, strict=False):
        lines.append(f"{heading} {one.text}")
    if not search.in_world:
        lines.append(f"{search.sameness} {search.scope(ALL_FRAMES)}.")
    if not found and options.frames is None and left.scene.can_run_further and right.scene.can_run_further:
        lines.append(f"A scene runs for {DEFAULT_FRAMES} frames, unless you add --frames.")
    lines += ["", *search.remarks(), _NEVER_COMPARED]
    if search.in_world and any(search.in_world.entities):
        lines += ["", "To see where it came from:", *_explain_commands(search.in_world, left, right, options)]
    print(printable("\n".join(lines)))
    unstable = [f"{run.scene.path.name}: {run.instability}" for run in (left, right) if run.instability]
    for text in [*unstable, *gaps]:
        complain(text)
    return 1 if found else CANNOT_RUN if gaps or unstable else 0


async def _search(search: DifferenceSearch, left: Run, right: Run, last: int) -> None:
    """Neither run is taken much further than the first difference."""
    with ProgressBar() as bar:
        while not search.in_world and search.next_frame <= last:
            bar.show("Comparing", search.next_frame, last if last < ALL_FRAMES else 0, "frames")
            for run in (left, right):
                if not run.has_run(search.next_frame):
                    await run.advance(last)
            last = min([last, *(_last_frame(run) for run in (left, right) if run.is_over)])
            ready = min([last, *(run.frames_done for run in (left, right) if not run.is_over)])
            search.advance(left.recording, right.recording, ready, _SECONDS_A_PIECE)
    if not search.in_world:
        ends = (
            run.frames_done <= last and (run.is_over or run.scene.can_run_further) for run in (left, right)
        )
        search.finish(left.recording, right.recording, all(ends))


def _last_frame(run: Run) -> int:
    """A frame that the program itself ends with an error is compared too."""
    recording = run.recording
    has_failed = isinstance(recording.event(len(recording) - 1), ev.Failed)
    return recording.outline.last_frame if has_failed else run.frames_done


def _gaps(search: DifferenceSearch, sides: list[tuple[Run, FrameSpan]], count: int | None) -> list[str]:
    """Why "no difference" would not be the whole answer."""
    compared, gaps = {frame for stretch in search.compared for frame in stretch}, []
    for run, span in sides:
        name, incomplete = run.scene.path.name, "The comparison is not complete"
        if run.failure and (run.scene.can_run_further or run.frames_done < span.last):
            gaps.append(f"{incomplete}, because {name} stops early. {run.failure}")
        elif run.scene.can_run_further:
            continue  # the other side says which frames it lacks
        elif unseen := _stretches(
            one for one in run.frames_from(span.first, span.frames) if one not in compared
        ):
            gaps.append(
                f"{incomplete}. It leaves out {frames_name(unseen)} of {name}. "
                "To compare only some frames, add --first-frame or --frames."
            )
        elif unseen_frames(run, span, count, span.frames):
            gaps.append(f"{incomplete}, because {name} lacks frames. To compare fewer, add --frames.")
    return gaps


def _stretches(frames: Iterable[int]) -> list[range]:
    groups = ([*group] for _, group in groupby(enumerate(frames), lambda one: one[1] - one[0]))
    return [range(group[0][1], group[-1][1] + 1) for group in groups]


def _explain_commands(found: Difference, left: Run, right: Run, options: Namespace) -> Sequence[str]:
    rest = [*filter(None, [found.what]), "--frame", str(found.at.frame)]
    rest += [word for name, value in options.set for word in ("--set", f"{name}={value}")]
    rest += ["--time-step", options.time_step] if options.time_step else []
    return [
        f"  ecstep explain {shlex.join([str(run.scene.path), unnamed_label(entity), *rest])}"
        for run, entity in zip((left, right), found.entities, strict=True)
        if entity
    ]
