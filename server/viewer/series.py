"""Take a viewer to the next of the lessons or of a course's scenes, or to the one before."""

from ..problems import PRIVATE_FAILURE, BrokenScene, Problem
from .address import START, Address
from .viewer import Viewer


async def open_beside(viewer: Viewer, forward: bool) -> bool:
    """Whether another scene is open now. A broken one is passed over, so that a lecture can go on."""
    scene, library, skipped = viewer.run.scene, viewer.library, []
    for other in library.following(scene, forward):
        try:
            await viewer.open(Address(other.name, {}, START))
        except BrokenScene as problem:
            why = PRIVATE_FAILURE if viewer.runs.serves_guests else str(problem)
            skipped.append(f"{other.path.name} was skipped. {why}")
        except Problem as problem:
            if not other.is_in_course:
                raise
            skipped.append(f"{other.path.name} was skipped. {problem}")
        else:
            viewer.notice = " ".join([*skipped, viewer.notice]).strip()
            return True
    if library.is_in_series(scene):
        noun = "scene of the course" if scene.is_in_course else "lesson"
        viewer.notice = " ".join([f"This is the {'last' if forward else 'first'} {noun}.", *skipped])
    else:
        viewer.notice = "This scene is no lesson."
    return False
