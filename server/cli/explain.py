"""`ecstep explain`: where a value, an id or an entity came from."""

import asyncio
import json
import shlex
from argparse import ArgumentParser, Namespace

from ecstep import EcsError
from ecstep.analysis.directory import Directory
from ecstep.analysis.field_names import entities_called, entities_with, resource_named
from ecstep.analysis.origin.answers import Origin
from ecstep.analysis.origin.question import Question, question_about
from ecstep.analysis.origin.summary import explanation
from ecstep.narration import wording
from ecstep.recording.recording import DEFAULT_BUDGET, Recording
from ecstep.storage.names import unnamed_label

from ..problems import Problem
from ..sources.run import Run
from ..viewer.cure_search import Cure, CureSearch, why_not_again
from .arguments import add_format, add_frame, add_scene
from .console import ProgressBar, complain, printable
from .recording import started


def add_arguments(parser: ArgumentParser) -> None:
    add_scene(parser, with_span=False)
    parser.add_argument(
        "entity", help="a name, a path such as Ship.Turret, a number such as #12, or a resource"
    )
    parser.add_argument(
        "what",
        nargs="?",
        default="",
        help="a field such as Position.x, or an id that it has or lacks; default: whether it is alive",
    )
    add_frame(parser)
    parser.add_argument(
        "--expect", metavar="VALUE", help="what it should have been, or yes or no; looks for a cure"
    )
    add_format(parser)


def run(options: Namespace) -> int:
    text, cures = asyncio.run(_explain(options))
    if options.format == "json":
        listed = [{"text": cure.text, "edits": cure.edits} for cure in cures]
        print(json.dumps({"text": text, "cures": listed}, indent=1))
        return 0
    print(printable(text))
    for number, cure in enumerate(cures, 1):
        print(printable(f"\n{number}. {cure.text}\n   --set {shlex.quote(f'edits={cure.edits}')}"))
    return 0


async def _explain(options: Namespace) -> tuple[str, list[Cure]]:
    options.first_frame, options.frames = (
        options.frame or None,
        min(options.frame, 1) if options.frame is not None else None,
    )
    async with started(options, DEFAULT_BUDGET) as (live, span):
        with ProgressBar() as bar:
            while not live.has_run(span.last):
                bar.show("Running", live.frames_done, span.last, "frames")
                await live.advance(span.last)
        outline = live.recording.outline
        frame = min(span.last, outline.last_frame)
        if options.frame and frame < options.frame:
            raise Problem(live.failure or f"The run ends in frame {frame:,}, before frame {options.frame:,}.")
        if live.failure:
            complain(f"warning: {live.failure}")
        step = outline.steps_of(outline.first_frame, max(frame, outline.first_frame)).stop - 1
        asked = _question(live.recording, step, options)
        if options.expect is None:
            return explanation(Origin(live.recording), asked), []
        verdict, cures = await _find_cures(live, asked, options.expect)
        return f"{explanation(Origin(live.recording), asked)}\n\n{verdict}", cures


async def _find_cures(live: Run, asked: Question, expected: str) -> tuple[str, list[Cure]]:
    if obstacle := why_not_again(live):
        return obstacle, []
    search = CureSearch(live, asked, expected)
    with ProgressBar() as bar:
        await search.search(lambda: bar.show("Looking for a cure", search.tried, search.total, "edits"))
    return search.verdict(), search.cures()


def _question(recording: Recording, step: int, options: Namespace) -> Question:
    """Of several entities with one name, it takes the one that is alive."""
    find, storage = Directory(recording).find, recording.rows_at(step)
    name, what = options.entity.strip(), options.what
    if not what and not find(name) and (resource := resource_named(name, recording.catalog)):
        name, what = resource.name, name
    try:
        holders = [] if find(name) else entities_with(name, recording.catalog, storage)
        found = holders or sorted(entities_called(name, recording.catalog, find))
        meant = [one for one in found if storage.index.is_alive(one)] or found
        if len(meant) > 1:
            numbers = wording.listed([unnamed_label(one) for one in meant], 8)
            verb, how = ("have", "one of them") if holders else ("are called", "a path or a number")
            raise Problem(f"{len(meant):,} entities {verb} {options.entity}: {numbers}. Give {how}.")
        return question_about(recording, step, meant[0], what, find)
    except EcsError as error:
        raise Problem(error.problem) from None
