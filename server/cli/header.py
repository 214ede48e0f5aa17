"""`ecstep header`: print ecstep.h, which records a real flecs program."""

from argparse import ArgumentParser, Namespace

from ecstep.adapters.flecs.trace.header import header_text


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = (
        "Save it beside your code with `ecstep header > ecstep.h`. Its first lines say how to use it."
    )


def run(options: Namespace) -> int:
    print(header_text(), end="")
    return 0
