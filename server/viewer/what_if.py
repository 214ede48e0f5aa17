"""What-if edits. Each change to the list of edits runs the scene again from its start."""

from itertools import pairwise

from ecstep.cures.schedule import running_order, schedule_edit
from ecstep.ecs.edits import Edit, ScheduleVerb
from ecstep.recording.outline import Anchor

from ..problems import Problem
from ..sources.settings import edits_in, edits_text
from .address import end_of
from .same_entities import edit_with_identities
from .viewer import Viewer


async def add_edit(viewer: Viewer, edit: Edit) -> None:
    await _branch_with_new(viewer, [*edits_in(viewer.run.settings), edit], end_of(edit.frame))


async def reschedule(viewer: Viewer, verb: ScheduleVerb, system: str, where: str, other: str) -> None:
    """An edit that the run has already is taken back, and moves of one system in a row make one edit."""
    run, edits, place = viewer.run, edits_in(viewer.run.settings), viewer.place
    if not run.scene.runs_as_code:
        raise Problem("Only a Python scene can be run again with another schedule.")
    if verb == "move" and not other:
        order = list(running_order(run.recording.catalog))
        neighbours = dict(pairwise(order if where == "after" else order[::-1]))
        if not (other := neighbours.get(system, "")):
            return
    edit = schedule_edit(run.recording, verb, system, where, other)
    if verb != "move" and edit in edits:
        await _branch(viewer, [one for one in edits if one != edit], place)
        return
    if verb == "move" and edits and (edits[-1].verb, edits[-1].entity) == (verb, system):
        edits.pop()
    if verb == "off" and place.key.partition("~")[0] == system.partition("~")[0]:
        place = Anchor(place.frame, "start", 0)
    await _branch_with_new(viewer, [*edits, edit], place)


async def _branch_with_new(viewer: Viewer, edits: list[Edit], anchor: Anchor) -> None:
    """If the last edit cannot be made, the viewer stays where it is."""
    before, settings = viewer.anchor, viewer.run.settings
    await _branch(viewer, edits, anchor)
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
