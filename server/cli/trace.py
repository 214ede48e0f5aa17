"""`ecstep trace`: a scene's steps as text or JSON, printed as the scene runs."""

import asyncio
import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from textwrap import indent
from typing import NamedTuple

from ecstep.narration import narrate, wording
from ecstep.recording.recording import Recording
from ecstep.recording.sections import Section

from ..problems import Problem
from ..viewer.engine_parts import engine_parts, is_engines
from .arguments import add_format, add_scene
from .console import ProgressBar, complain, printable
from .recording import started

BUDGET = 32 * 2**20  # nobody goes back to the frames that have been printed


class _Step(NamedTuple):
    """Its fields are the keys of the JSON."""

    step: int
    frame: int
    system: str | None
    kind: str
    text: str
    source: str | None


class _TextPrinter:
    def show(self, step: _Step, is_heading: bool) -> None:
        source = f"  ({step.source})" if step.source else ""
        print(printable(f"{step.step:>6}  {'' if is_heading else '  '}{step.text}{source}"))

    def close(self) -> None:
        pass


class _JsonPrinter:
    """Prints one list, an item at a time."""

    def __init__(self) -> None:
        self._is_empty = True

    def show(self, step: _Step, is_heading: bool) -> None:
        print(
            "[" if self._is_empty else ",",
            indent(json.dumps(step._asdict(), indent=1), " "),
            sep="\n",
            end="",
        )
        self._is_empty = False

    def close(self) -> None:
        print("[]" if self._is_empty else "\n]")


def add_arguments(parser: ArgumentParser) -> None:
    add_scene(parser)
    add_format(parser)
    parser.add_argument(
        "--show-engine",
        action="store_true",
        help="also print the steps of the engine's own systems, as JSON always does",
    )


def run(options: Namespace) -> int:
    """What ran before a failure is printed too."""
    with ProgressBar(is_wanted=not sys.stdout.isatty()) as bar:  # or else the steps show the progress
        if failure := asyncio.run(_trace(options, bar)):
            raise Problem(failure)
    return 0


async def _trace(options: Namespace, bar: ProgressBar) -> str | None:
    printer = _JsonPrinter() if options.format == "json" else _TextPrinter()
    may_fold = options.format != "json" and not options.show_engine
    async with started(options, BUDGET) as (live, span):
        printed, frames, folded = span.first - 1, 0, 0
        while True:
            last = span.last if live.has_run(span.last) else min(live.frames_done, span.last)
            outline = live.recording.outline
            folds = may_fold and engine_parts(live.recording.catalog).exist
            for section in outline.sections(outline.steps_of(printed + 1, last)):
                if folds and is_engines(live.recording, section):
                    folded += section.stop - section.first
                    continue
                for step in _steps(live.recording, section):
                    printer.show(step, step.step == section.first)
                frames += section.kind == "frame"
                bar.show("Printing", frames, span.frames, "frames")
            if last == span.last:
                printer.close()
                sys.stdout.flush()
                if folded:
                    steps = wording.counted(folded, "step")
                    complain(f"note: this leaves out {steps} of the engine's own. --show-engine prints all.")
                return live.failure or live.instability
            sys.stdout.flush()
            printed = max(printed, last)
            await live.advance(span.last)


def _steps(recording: Recording, section: Section) -> Iterator[_Step]:
    catalog = recording.catalog
    system = catalog.system(section.system) if section.kind == "system" else None
    for step, event in enumerate(recording.events(section.first, section.stop), section.first):
        text, source = narrate(event, catalog).caption, wording.place(catalog, event.site)
        yield _Step(step, section.frame, system, type(event).__name__, text, source or None)
