"""`ecstep site`."""

import argparse
import shlex
from pathlib import Path
from tempfile import TemporaryDirectory

from ecstep.narration.wording import counted

from ..problems import Problem
from ..site.browser.library import SiteLibrary
from ..site.build import build_site
from ..site.output import require_room, write_site
from .arguments import add_time_limit
from .console import complain, printable, progress_line
from .own_files import tell_what_is_left_out

TIME_LIMIT = 5.0  # a student waits this long for each endless loop


def _course(text: str) -> Path:
    if not Path(text).is_dir():
        is_file = Path(text).exists()
        raise argparse.ArgumentTypeError(
            f"{text} is a file; name the folder that holds it" if is_file else f"there is no folder {text}"
        )
    return Path(text)


def _destination(text: str) -> Path:
    if Path(text).exists() and not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text} is a file; a site needs a folder")
    return Path(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", type=_course, help="a course, to publish beside the lessons")
    parser.add_argument("-o", "--output", type=_destination, required=True, metavar="DIRECTORY")
    add_time_limit(parser, TIME_LIMIT)


def run(options: argparse.Namespace) -> int:
    output: Path = options.output
    try:
        require_room(output, ["index.html"])
        with TemporaryDirectory() as scratch:
            library = SiteLibrary(options.folder, Path(scratch))
            if library.course:
                tell_what_is_left_out(library.course, [options.folder])
            with progress_line() as tell:
                site = build_site(library, options.time_limit, tell)
        site.remarks += write_site(output, site.files)
    except OSError as error:
        raise Problem(f"cannot use {error.filename or output}: {error.strerror}.") from None
    for remark in site.remarks:
        complain(remark)
    scenes, megabytes = counted(len(library.published), "scene"), site.first_visit_bytes / 1e6
    print(printable(f"{output}: {scenes}, and {megabytes:.1f} MB for a first visit."))
    folder = shlex.quote(str(output))
    print(printable(f"Copy it to any static host, or try it with: python3 -m http.server -d {folder}"))
    return 0
