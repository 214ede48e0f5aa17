"""What-if edits. Each change to the list of edits runs the scene again from its start."""

from ecstep.ecs.edits import Edit
from ecstep.recording.outline import Anchor

from ..problems import Problem
from ..sources.settings import edits_in, edits_text
from .address import END_OFFSET
from .same_entities import edit_with_identities
from .viewer import Viewer


async def add_edit(viewer: Viewer, edit: Edit) -> None:
    before, settings = viewer.anchor, viewer.run.settings
    await _branch(
        viewer,
        [*edits_in(settings), edit],
        Anchor(edit.frame, "after" if edit.frame else "setup", END_OFFSET),
    )
    if problem := viewer.run.edits()[-1].problem:
        await viewer.show(viewer.run.scene, settings.texts(), before)
        raise Problem(problem)


async def undo_edit(viewer: Viewer, position: int) -> None:
    edits = edits_in(viewer.run.settings)
    if not 0 <= position < len(edits):
        raise Problem("There is no such edit to undo.")
    del edits[position]
    await _branch(viewer, edits, viewer.place)


async def _branch(viewer: Viewer, edits: list[Edit], anchor: Anchor) -> None:
    text = edits_text([edit_with_identities(viewer.run, edit) for edit in edits])
    await viewer.show(viewer.run.scene, {**viewer.run.settings.texts(), "edits": text}, anchor)
