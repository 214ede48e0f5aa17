"""`ecstep export`."""

import argparse
import asyncio
from pathlib import Path

from ecstep.narration.wording import counted
from ecstep.recording.replacing import replace_whole

from ..export.page import export
from ..problems import Problem
from ..viewer.address import Address
from .arguments import add_scene
from .commands import CANNOT_RUN
from .console import ProgressBar, complain, printable


def _destination(text: str) -> Path:
    path = Path(text)
    if path.is_dir():
        raise argparse.ArgumentTypeError(f"{text} is a folder; name a file in it, such as lesson.html")
    if not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f"there is no folder {path.parent}")
    if path.exists() and path.suffix.lower() not in (".html", ".htm"):
        raise argparse.ArgumentTypeError(f"{text} exists and is no .html file, so it is not overwritten")
    return path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_scene(parser)
    parser.add_argument("-o", "--output", type=_destination, required=True, metavar="FILE.html")


def run(options: argparse.Namespace) -> int:
    scene, settings = options.scene, dict(options.set)
    try:
        with ProgressBar() as bar:
            opening = Address(scene.name, settings, is_bare=True)
            result = asyncio.run(
                export(
                    scene,
                    opening,
                    set(settings),
                    options.frames,
                    options.time_limit,
                    bar.show,
                    time_step=options.time_step,
                    first_frame=options.first_frame,
                )
            )
        data = result.html.encode()
        replace_whole(options.output, data)
    except OSError as error:
        raise Problem(f"cannot write {options.output}: {error.strerror}.") from None
    for remark in result.remarks():
        complain(remark)
    first = result.runs[0]
    if unused := first.unused_time_step():
        complain(f"warning: {unused}")
    frames = counted(sum(one.kind == "frame" for one in first.recording.outline.sections()), "frame")
    summary = f"{frames} under {counted(len(result.runs), 'setting')}, {len(data) / 1e3:,.0f} kB"
    print(printable(f"{options.output}: {summary}"))
    return CANNOT_RUN if first.failure else 0
