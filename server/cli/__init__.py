"""The `ecstep` command. A subcommand's module is imported only when it is asked for, to start quickly."""

import gc
import io
import os
import sys
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from importlib import import_module

from ..problems import Problem
from .commands import CANNOT_RUN, COMMANDS
from .console import complain

_DEFAULT = "serve"  # `ecstep [FILE]` runs it, so its name is never typed
_MODULES = {"run": "run_game", "bevy-plugin": "bevy_plugin"}  # a module called run would hide the function
# A run makes many objects that stay, and few cycles. By default, collecting takes a quarter of `check`.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def run(arguments: list[str]) -> int:
    """Run a command line, and return the exit code."""
    if not arguments or arguments[0] not in COMMANDS:
        arguments = [_DEFAULT, *arguments]
    parser = ArgumentParser(prog="ecstep")
    commands = parser.add_subparsers()
    for name, about in COMMANDS.items():
        commands.add_parser(name, description=about, allow_abbrev=False)
    commands.add_parser(
        _DEFAULT,
        prog="ecstep",
        description="Step through the frames of an ECS in the browser. Without FILE, it opens the lessons.",
        epilog="\n".join(
            ["commands:", *(f"  ecstep {name:<11} {about}" for name, about in COMMANDS.items())]
        ),
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    module, command = (
        import_module(f".{_MODULES.get(arguments[0], arguments[0])}", __package__),
        commands.choices[arguments[0]],
    )
    module.add_arguments(command)
    options, unknown = parser.parse_known_args(arguments)
    if unknown:  # reported here, so that the usage is the subcommand's
        command.error(f"unrecognized arguments: {' '.join(unknown)}")
    try:
        code: int = module.run(options)
    except Problem as problem:
        complain(str(problem))
        return CANNOT_RUN
    return code


def main() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a narrow console must not choke on a name
    try:
        code = run(sys.argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:  # as under `| head`
        os._exit(0)
    except KeyboardInterrupt:
        code = 130
    except MemoryError:
        complain("this machine has too little memory for that. Use fewer frames, or a smaller scene.")
        code = CANNOT_RUN
    sys.exit(code)
