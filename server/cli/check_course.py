"""`ecstep check FOLDER`: one line for each scene, as for a course before a lecture or for handed-in work."""

import json
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ecstep.narration.wording import counted, listed

from ..scenes.course import Course, order_of
from .console import complain, printable
from .own_files import MOST_LISTED, tell_what_is_left_out


class Result(NamedTuple):
    code: int  # the exit code of a check of this file alone
    result: str  # one word
    message: str = ""


def _handed_in(folder: Path, original: Path) -> Course:
    """Each Python file is someone's work, and gets a result even if it has no scene."""
    course = Course([folder], taken_names=())
    visible = (entry for entry in folder.glob("*") if not entry.name.startswith((".", "__pycache__")))
    entries = sorted(visible, key=lambda entry: order_of(entry.name))
    # One without a scene that is named as a file beside the original is a copy of that helper.
    helpers = {file.name for file in course.left_out if (original.parent / file.name).is_file()}
    files = [entry for entry in entries if entry.suffix.lower() == ".py" and entry.is_file()]
    if others := [entry.name + "/" * entry.is_dir() for entry in entries if entry not in files]:
        names = listed(others, MOST_LISTED)
        complain(f"warning: only the .py files of the folder itself are marked, and not {names}.")
    if helpers:
        complain(f"note: taken for helpers, and not marked: {listed(sorted(helpers), MOST_LISTED)}.")
    work = [file for file in files if file.name not in helpers]
    return Course(work, taken_names=()) if work else course


def check_course(folder: Path, options: Namespace, check_one: Callable[[Namespace], Result]) -> int:
    course = _handed_in(folder, options.exercise) if options.exercise else Course([folder], taken_names=())
    tell_what_is_left_out(course, [folder])
    width = max(len(scene.path.name) for scene in course.scenes)
    results = []
    for scene in course.scenes:
        scene.is_in_course = False  # no clicker goes through it here, so it needs no stop
        result = check_one(Namespace(**vars(options) | {"scene": scene}))
        results.append((scene.path.name, result))
        if options.format == "text":
            line = f"{scene.path.name:<{width}}  {result.result:<8}  {' '.join(result.message.split())}"
            print(printable(line.rstrip()), flush=True)
    if options.format == "json":
        facts = [{"file": file, "result": one.result, "message": one.message} for file, one in results]
        print(json.dumps(facts, indent=1))
    else:
        print(f"\n{sum(not one.code for _, one in results)} of {counted(len(results), 'file')} passed.")
    return max(int(bool(course.warnings)), *(one.code for _, one in results))
