"""`ecstep bevy-plugin`: write the crate bevy_ecstep, which records a real Bevy program."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ecstep import EcsError
from ecstep.adapters.bevy.plugin import write_crate

from ..problems import Problem
from .console import printable

_HOW_TO_ADD = """\
The crate is in {folder}. Add this line under [dependencies] in your game's Cargo.toml:

    bevy_ecstep = {{ path = {path} }}

Add these lines at the end of that file, or of your workspace's. Without them, the plugin is ten times slower:

    [profile.dev.package.bevy_ecstep]
    opt-level = 3

Add this line where you build your App:

    app.add_plugins(bevy_ecstep::EcstepPlugin);

Then `ecstep run -- cargo run` records the game and opens it."""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("bevy_ecstep"),
        metavar="DIRECTORY",
        help="a folder for the crate alone; default: bevy_ecstep",
    )
    parser.epilog = "Run it beside your game's Cargo.toml, and again after you have upgraded ecstep."


def run(options: Namespace) -> int:
    folder: Path = options.output
    try:
        write_crate(folder)
    except EcsError as error:
        raise Problem(error.problem) from None
    except OSError as error:
        raise Problem(f"cannot write {error.filename or folder}: {error.strerror}.") from None
    path = json.dumps(folder.as_posix(), ensure_ascii=False)  # TOML escapes a string as JSON does
    print(printable(_HOW_TO_ADD.format(folder=folder, path=path)))
    return 0
