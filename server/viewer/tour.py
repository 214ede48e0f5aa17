"""Take a viewer through a scene's tour, and on from lesson to lesson."""

from contextlib import suppress
from typing import Literal, TypeAlias

from ..problems import Problem, quoted
from ..sources.tour_steps import TourStep
from ..teaching.tours import step_in, why_missing
from .address import Address, start_of
from .first_sight import first_sight
from .hold import Hold
from .series import open_beside
from .viewer import Viewer

TourMove: TypeAlias = Literal["toggle", "next", "previous", "here"]


async def open_address(viewer: Viewer, address: Address) -> None:
    await viewer.open(address)
    if address.is_bare and not viewer.run.scene.game:
        step, tool = first_sight(viewer.run, viewer.step, viewer.runs.serves_guests)
        if step != viewer.step:
            await viewer.go_to(step)
            await viewer.change("show-tool", tool)
    elif address.is_at_stop and viewer.tour_step:
        await _show(viewer, viewer.tour_step)
    elif (name := viewer.options["tour-stop"]) and not viewer.tour_step:
        viewer.options = viewer.options.without("tour-stop")
        viewer.notice = viewer.notice or f"This scene has no stop {quoted(name)}, so the tour is off."


async def missing_stops(viewer: Viewer) -> list[str]:
    """Takes the whole tour, and says which stops it did not find."""
    problems = []
    for tour_step in viewer.run.notes.tour_steps:
        viewer.notice = ""
        await _show(viewer, tour_step)
        problems.append(viewer.notice)
    return list(dict.fromkeys(filter(None, problems)))


async def move(viewer: Viewer, how: TourMove) -> None:
    tour_steps, current = viewer.run.notes.tour_steps, viewer.tour_step
    if not tour_steps:
        viewer.notice = "This scene has no tour. A list of stops called TOUR gives it one."
    elif current is None:
        await _show(viewer, tour_steps[0])
    elif how == "toggle":
        viewer.options = viewer.options.without("tour-stop")
    else:
        position = tour_steps.index(current) + {"next": 1, "previous": -1, "here": 0}[how]
        if 0 <= position < len(tour_steps):
            await _show(viewer, tour_steps[position])
        elif viewer.library.is_in_series(viewer.run.scene):
            await change_lesson(viewer, how == "next", from_its_end=how == "previous")
        else:
            viewer.notice = f"This is the {'last' if how == 'next' else 'first'} stop."


async def change_lesson(viewer: Viewer, forward: bool, from_its_end: bool = False) -> None:
    """A tour goes on in the other lesson."""
    is_touring = viewer.tour_step is not None
    if await open_beside(viewer, forward) and is_touring and (tour_steps := viewer.run.notes.tour_steps):
        await _show(viewer, tour_steps[-1 if from_its_end else 0])


def question_passed(viewer: Viewer, hold: Hold) -> TourStep | None:
    """The question at which a guest is held, if their tour has gone beyond it."""
    tour_steps, current = viewer.run.notes.tour_steps, viewer.tour_step
    question = hold.question_in(tour_steps)
    return (
        question if question and current and tour_steps.index(current) > tour_steps.index(question) else None
    )


async def send_back(viewer: Viewer, question: TourStep) -> None:
    """The tour is at that question afterwards, even if its step cannot be shown."""
    viewer.options = viewer.options.with_text("tour-stop", question.name)
    with suppress(Problem):
        await _show(viewer, question)
    viewer.notice = "The presenter has not revealed this answer yet."


async def _show(viewer: Viewer, tour_step: TourStep) -> None:
    stop = tour_step.stop
    await viewer.show(viewer.run.scene, tour_step.settings, start_of(stop.frame))
    viewer.options = viewer.options.without("compare", "open-table").with_text("tour-stop", tour_step.name)
    if stop.look == "order":
        viewer.options = viewer.options.with_text("show-tool", "order")
    elif viewer.options["show-tool"] == "order":
        viewer.options = viewer.options.without("show-tool")
    if (step := step_in(tour_step, viewer.run.recording)) is not None:
        await viewer.go_to(step)
    elif not viewer.notice:
        viewer.notice = why_missing(tour_step, viewer.run.recording)
