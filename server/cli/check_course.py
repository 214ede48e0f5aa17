"""`ecstep check FOLDER`: one line for each scene, as for a course before a lecture or for handed-in work."""

import json
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ecstep.narration.wording import counted, listed

from ..problems import Problem
from ..sources.kinds import PythonScene, scene_in
from ..teaching.course import Course, order_of
from .console import ProgressBar, bars_set_aside, complain, printable
from .marking import marking
from .own_files import MOST_LISTED, tell_what_is_left_out


class Result(NamedTuple):
    code: int  # the exit code of a check of this file alone
    result: str  # one word
    message: str = ""


def _is_helper(file: Path) -> bool:
    with suppress(OSError):
        return bool(PythonScene.why_not_one(file))
    return False


def _handed_in(folder: Path, original: Path) -> list[Path]:
    """Each Python file is someone's work, and gets a result even if it has no scene."""
    visible = (entry for entry in folder.glob("*") if not entry.name.startswith((".", "__pycache__")))
    entries = sorted(visible, key=lambda entry: order_of(entry.name))
    files = [entry for entry in entries if entry.suffix.lower() == ".py" and entry.is_file()]
    if others := [f"{one.name}/" if one.is_dir() else one.name for one in _without(entries, files)]:
        names = listed(others, MOST_LISTED)
        complain(f"warning: only the .py files of the folder itself are marked, and not {names}.")
    helpers = [file for file in files if _is_helper(original.parent / file.name) and _is_helper(file)]
    if helpers:
        names = listed([file.name for file in helpers], MOST_LISTED)
        complain(
            f"note: taken for helpers, and not marked: {names}. All work uses those beside {original.name}."
        )
    if not (work := _without(files, [*helpers, *(one for one in files if one.samefile(original))])):
        raise Problem(f"{folder} holds no .py file to mark.")
    return work


def _without(paths: list[Path], others: list[Path]) -> list[Path]:
    unwanted = set(others)
    return [path for path in paths if path not in unwanted]


def check_course(folder: Path, options: Namespace, check_one: Callable[[Namespace], Result]) -> int:
    if options.exercise:
        files, has_warnings = _handed_in(folder, options.exercise), False
    else:
        course = Course([folder], taken_names=(), is_limited=False)
        tell_what_is_left_out(course, [folder])
        files, has_warnings = [course.file_of(scene) for scene in course.scenes], bool(course.warnings)
    width = max(len(file.name) for file in files)
    results = []
    handed_in = [folder.resolve(), *files]
    with marking(options.exercise, handed_in, options.time_limit) as prepare, ProgressBar() as bar:
        for done, file in enumerate(files):
            bar.show("Marking" if options.exercise else "Checking", done, len(files), "files")
            prepare(scene := scene_in(file, file.stem))
            result = check_one(Namespace(**vars(options) | {"scene": scene}))
            results.append((file.name, result))
            if options.format == "text":
                line = f"{file.name:<{width}}  {result.result:<8}  {' '.join(result.message.split())}"
                with bars_set_aside():
                    print(printable(line.rstrip()), flush=True)
    if options.format == "json":
        facts = [{"file": file, "result": one.result, "message": one.message} for file, one in results]
        print(json.dumps(facts, indent=1))
    else:
        print(f"\n{sum(not one.code for _, one in results):,} of {counted(len(results), 'file')} passed.")
    return max(int(has_warnings), *(one.code for _, one in results))
