"""`ecstep check FOLDER`: one line for each scene, as for a course before a lecture or for handed-in work."""

import json
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ecstep.narration.wording import counted

from ..scenes.course import Course
from .console import printable
from .own_files import tell_what_is_left_out


class Result(NamedTuple):
    code: int  # the exit code of a check of this file alone
    result: str  # one word
    message: str = ""


def check_course(folder: Path, options: Namespace, check_one: Callable[[Namespace], Result]) -> int:
    course = Course([folder], taken_names=())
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
