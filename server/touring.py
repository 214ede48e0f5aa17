"""Take a viewer through a scene's tour, and on from lesson to lesson."""

from typing import Literal, TypeAlias

from ecstep.trace.outline import Anchor

from .address import START, Address
from .beats import Beat
from .problems import quoted
from .viewer import Viewer

TourMove: TypeAlias = Literal["toggle", "next", "previous", "here"]


async def move(viewer: Viewer, how: TourMove) -> None:
    beats, current = viewer.run.notes.beats, viewer.beat
    if not beats:
        viewer.notice = "This scene has no tour. A list of stops called TOUR gives it one."
    elif current is None:
        await _show(viewer, beats[0])
    elif how == "toggle":
        viewer.look = viewer.look.without("tour-stop")
    else:
        position = beats.index(current) + {"next": 1, "previous": -1, "here": 0}[how]
        if 0 <= position < len(beats):
            await _show(viewer, beats[position])
        else:
            await change_lesson(viewer, how == "next")


async def change_lesson(viewer: Viewer, forward: bool) -> None:
    """A tour goes on in the other lesson, from its nearer end."""
    scene, is_touring = viewer.run.scene, viewer.beat is not None
    lesson = viewer.library.beside(scene, forward)
    if lesson is None:
        end = "last" if forward else "first"
        what = "lesson" if scene.is_lesson else "stop" if is_touring else "scene"
        viewer.notice = f"This is the {end} {what}."
        return
    await viewer.open(Address(lesson.name, {}, START))
    if is_touring and (beats := viewer.run.notes.beats):
        await _show(viewer, beats[0 if forward else -1])


async def _show(viewer: Viewer, beat: Beat) -> None:
    stop = beat.stop
    start = Anchor(stop.frame, "start" if stop.frame else "setup", 0)
    await viewer.show(viewer.run.scene, beat.settings, start)
    viewer.look = viewer.look.without("compare", "open-table").with_text("tour-stop", beat.name)
    if (step := beat.step_in(viewer.run.recording)) is not None:
        await viewer.go_to(step)
    elif not viewer.notice:
        event = f"{quoted(stop.event)} event number {stop.nth} in " if stop.event not in (None, "end") else ""
        system = f"the system {quoted(stop.system)} in " if stop.system else ""
        place = f"{event}{system}frame {stop.frame:,}"
        viewer.notice = f"Stop {beat.number} of TOUR is at {place}, which this run does not have."
