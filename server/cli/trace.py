"""`ecstep trace`: a scene's steps as text or JSON."""

import asyncio
import json
from argparse import ArgumentParser, Namespace

from ecstep import events as ev
from ecstep.narration import narrate, wording
from ecstep.recording.outline import Section

from ..problems import Problem
from ..scenes.run import Run
from .arguments import CANNOT_RUN, add_format, add_scene, frames_of
from .console import complain, printable
from .recording import record


def add_arguments(parser: ArgumentParser) -> None:
    add_scene(parser)
    add_format(parser)


def run(options: Namespace) -> int:
    """What ran before a failure is printed too."""
    try:
        recorded = asyncio.run(record(options))
    except Problem as problem:
        complain(str(problem))
        return CANNOT_RUN
    _trace(recorded, recorded.recording.outline.of_frames(0, frames_of(options)), options)
    if failure := recorded.failure or recorded.instability:
        complain(failure)
        return CANNOT_RUN
    return 0


def _trace(run: Run, sections: list[Section], options: Namespace) -> None:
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
