"""Open the files and folders that the user named, and say in the terminal what is wrong with any."""

import sys
from pathlib import Path

from ecstep import EcsError
from ecstep.narration.wording import counted, listed

from ..sources.scene import Scene
from ..teaching.course import Course
from ..teaching.library import Library
from .commands import CANNOT_RUN
from .console import complain, progress_line

_MOST_BYTES_READ_AHEAD = 8 * 2**20  # of a course's files together. The others are read when they are opened.
MOST_LISTED = 8


def open_library(paths: list[Path]) -> Library:
    """Exits if there is nothing to serve."""
    library = Library(*paths)
    if library.course:
        _review(library.course, paths)
    elif library.own and (problem := _read_ahead(library.own[0])):
        complain(problem)
        sys.exit(CANNOT_RUN)
    return library


def _read_ahead(scene: Scene) -> str:
    """Return why the file cannot be read, if it cannot."""
    try:
        with progress_line() as progress:
            warnings = scene.read_ahead(progress)
    except EcsError as error:
        return error.problem
    for warning in warnings:
        complain(f"warning: {warning}")
    return ""


def _review(course: Course, paths: list[Path]) -> None:
    tell_what_is_left_out(course, paths)
    bytes_left = _MOST_BYTES_READ_AHEAD
    for scene in course.scenes:
        if scene.size <= bytes_left:
            bytes_left -= scene.size
            scene.note_problem(scene.version, _read_ahead(scene))
        if scene.problem:
            complain(f"warning: {scene.problem}")


def tell_what_is_left_out(course: Course, paths: list[Path]) -> None:
    """Exits if that is everything."""
    for reason in dict.fromkeys(course.left_out.values()):
        names = [file.name for file, why in course.left_out.items() if why == reason]
        complain(f"note: left out of the course, {reason}: {listed(names, MOST_LISTED)}.")
    for warning in course.warnings:
        complain(f"warning: {warning}")
    if not course.scenes:
        what = (
            f"{paths[0]} is a folder that holds"
            if len(paths) == 1
            else f"these {counted(len(paths), 'folder')} hold"
        )
        complain(
            f"{what} no scene. A course takes the .py files that have a function called scene, "
            "the .ecstep recordings, the .trace files and the flecs worlds, but nothing from a subfolder."
        )
        sys.exit(CANNOT_RUN)
