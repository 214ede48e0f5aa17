"""`ecstep header`: print ecstep.h, which records a real flecs program."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ecstep.adapters.flecs.trace.header import header_text


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="write it to this file")
    parser.epilog = (
        "Save it beside your code with `ecstep header -o ecstep.h`. Its first lines say how to use it."
    )


def run(options: Namespace) -> int:
    if options.output is None:
        print(header_text(), end="")
        return 0
    try:
        options.output.write_bytes(header_text().encode())
    except OSError as error:
        print(f"ecstep: cannot write {options.output}: {error.strerror}", file=sys.stderr)
        return 1
    return 0
