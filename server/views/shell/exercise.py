"""An exercise's status line, task and hints, and the links between lessons and their exercises."""

from itertools import pairwise
from typing import NamedTuple

from ...problems import PRIVATE_FAILURE
from ...sources.verdict import Standing, Verdict
from ...teaching.curriculum import EXERCISES
from ...viewer.moment import Moment
from ...viewer.viewer import Viewer
from .scene_list import SceneLink, link_to

_NEXT_NAME = dict(pairwise(EXERCISES))
_UNLOADABLE = "The file cannot be loaded as it is saved now, so this page shows the version before."


class ExerciseView(NamedTuple):
    standing: Standing | None = None  # if the scene is an exercise
    message: str = ""
    file: str = ""
    copy_name: str = ""  # if it is a built-in one, of which `ecstep exercise` makes a copy to work on
    lesson: SceneLink | None = None  # that a built-in one practises
    offered: tuple[SceneLink, ...] = ()  # the exercises that practise this lesson
    has_editor: bool = False
    following: SceneLink | None = None  # the next exercise
    following_name: str = ""  # for `ecstep exercise`, after a copy of a built-in one


def exercise_view(viewer: Viewer, moment: Moment) -> ExerciseView:
    library, scene, standing = viewer.library, viewer.run.scene, viewer.run.standing
    if standing is None:
        offered = (one.scene for one in library.exercises.values() if one.lesson is scene)
        return ExerciseView(offered=tuple(link_to(library, one) for one in offered))
    verdict = standing.verdict
    message = verdict.message
    if verdict.is_error:  # further lines point into a query, which needs a font of fixed width
        message = PRIVATE_FAILURE if moment.hides_failure else message.partition("\n")[0]
    if viewer.run.version != scene.version and scene.problem:  # the old verdict must not pass for the new
        standing, message = Standing(standing.assignment, Verdict("scene-failed")), _UNLOADABLE
    view = ExerciseView(standing, message, scene.path.name, has_editor=library.has_editor)
    if following := library.exercise_after(scene):
        view = view._replace(following=link_to(library, following))
    for name, built_in in library.exercises.items():
        if built_in.scene is scene:
            return view._replace(file=f"{name}.py", copy_name=name, lesson=link_to(library, built_in.lesson))
    return view._replace(following_name=_NEXT_NAME.get(scene.path.stem, ""))
