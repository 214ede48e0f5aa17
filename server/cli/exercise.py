"""`ecstep exercise`: list the built-in exercises, or copy one here and open it."""

import argparse
import shlex
from pathlib import Path

from ecstep.errors import suggestion

from ..problems import Problem
from ..teaching.curriculum import EXERCISES, exercise_file
from ..teaching.library import Library
from . import serve
from .console import aligned


def _name(text: str) -> str:
    name = text.lower().removesuffix(".py").replace("_", "-")
    if name in EXERCISES:
        return name
    if of_lesson := [exercise for exercise, lesson in EXERCISES.items() if lesson == name]:
        hint = f" The lesson of that name has {' and '.join(of_lesson)}."
    elif Path(text).suffix == ".py" and Path(text).exists():
        hint = f" To open that file, run: ecstep {shlex.quote(text)}"
    else:
        hint = suggestion(name, EXERCISES) or " `ecstep exercise` lists them."
    raise argparse.ArgumentTypeError(f"there is no exercise {text}.{hint}")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", type=_name, metavar="NAME", help="leave it out for the list")
    parser.add_argument("--no-open", action="store_true", help="only copy it")
    serve.add_server_arguments(parser)


def run(options: argparse.Namespace) -> int:
    if options.name is None:
        _list()
        return 0
    copy = Path(f"{options.name}.py")
    try:
        is_new = _copy(exercise_file(options.name), copy)
    except OSError as error:
        raise Problem(f"cannot write {copy} in this folder: {error.strerror}.") from None
    if is_new:
        print(f"Copied the exercise to {copy}. Change it in your editor.")
    elif copy.is_file():
        print(f"{copy} is here already, and is kept as it is. To start again, rename or delete it.")
    else:
        raise Problem(f"{copy} is here already, and is no ordinary file. Rename it, or go to another folder.")
    if options.no_open:
        print(f"`ecstep {copy}` opens it, and `ecstep check {copy}` says whether it is solved.")
    else:
        serve.serve([copy], options)
    return 0


def _copy(original: Path, copy: Path) -> bool:
    """Return False if something has that name already. It is never overwritten."""
    source = original.read_bytes()
    try:
        file = copy.open("xb")
    except FileExistsError:
        return False
    try:
        with file:
            file.write(source)
    except OSError:
        copy.unlink()  # half an exercise would be taken for the student's work next time
        raise
    return True


def _list() -> None:
    rows = [
        (name, EXERCISES[name], exercise.scene.notes().title)
        for name, exercise in Library().exercises.items()
    ]
    print(*aligned([("Exercise", "Lesson", "Title"), *rows], words=3), sep="\n")
    print("\n`ecstep exercise NAME` copies one to this folder, and opens it.")
