"""Take a viewer through a scene's tour, and on from lesson to lesson."""

from typing import Literal, TypeAlias

from ecstep.trace.outline import Anchor

from .address import START, Address
from .beats import Beat
from .viewer import Viewer

TourMove: TypeAlias = Literal["toggle", "next", "previous", "here"]


async def open_address(viewer: Viewer, address: Address) -> None:
    await viewer.open(address)
    if address.is_at_stop and viewer.beat:
        await _show(viewer, viewer.beat)


async def missing_stops(viewer: Viewer) -> list[str]:
    """Takes the whole tour, and says which stops it did not find."""
    problems = []
    for beat in viewer.run.notes.beats:
        viewer.notice = ""
        await _show(viewer, beat)
        problems.append(viewer.notice)
    return list(dict.fromkeys(filter(None, problems)))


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
        elif viewer.run.scene.is_lesson:
            await change_lesson(viewer, how == "next", from_its_end=how == "previous")
        else:
            viewer.notice = f"This is the {'last' if how == 'next' else 'first'} stop."


async def change_lesson(viewer: Viewer, forward: bool, from_its_end: bool = False) -> None:
    """A tour goes on in the other lesson."""
    scene, is_touring = viewer.run.scene, viewer.beat is not None
    lesson = viewer.library.beside(scene, forward)
    if lesson is None:
        end = "last" if forward else "first"
        viewer.notice = f"This is the {end} lesson." if scene.is_lesson else "This scene is no lesson."
        return
    await viewer.open(Address(lesson.name, {}, START))
    if is_touring and (beats := viewer.run.notes.beats):
        await _show(viewer, beats[-1 if from_its_end else 0])


async def _show(viewer: Viewer, beat: Beat) -> None:
    stop = beat.stop
    start = Anchor(stop.frame, "start" if stop.frame else "setup", 0)
    await viewer.show(viewer.run.scene, beat.settings, start)
    viewer.look = viewer.look.without("compare", "open-table").with_text("tour-stop", beat.name)
    if (step := beat.step_in(viewer.run.recording)) is not None:
        await viewer.go_to(step)
    elif not viewer.notice:
        viewer.notice = beat.why_missing(viewer.run.recording)
