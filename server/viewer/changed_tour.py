"""Stay at the same stop when a scene is saved with stops inserted, removed or reworded."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from ecstep import Stop

from ..sources.tour_steps import TourStep
from .viewer import Viewer


def keep_stop(viewer: Viewer, old_steps: Sequence[TourStep]) -> None:
    """The viewer's `tour-stop` still names one of the old steps. If those are not known, there are none."""
    name, steps = viewer.options["tour-stop"], viewer.run.notes.tour_steps
    if not name or (viewer.tour_step and not old_steps):
        return
    if not steps:
        viewer.options = viewer.options.without("tour-stop")
        viewer.notice = viewer.notice or "The tour has ended, because the scene no longer has one."
        return
    number, is_question = int(name.removesuffix("-ask")), name.endswith("-ask")
    old = _stops(old_steps)
    new_number, is_same = _counterpart(old, _stops(steps), number)
    own = [one for one in steps if one.number == new_number]
    # A question that has not been answered comes first, so that a save never reveals an answer.
    was_answered = is_same and not is_question and old[number - 1].ask
    found = own[-1] if was_answered else own[0]
    viewer.options = viewer.options.with_text("tour-stop", found.name)
    if not is_same:
        viewer.notice = (
            viewer.notice or f"The tour no longer has that stop, so it is now at stop {new_number}."
        )


def _stops(steps: Sequence[TourStep]) -> list[Stop]:
    return [one.stop for one in steps if not one.is_question]


def _counterpart(old: list[Stop], new: list[Stop], number: int) -> tuple[int, bool]:
    """The new number of an old stop, and whether it is that stop or only the one that took its place."""
    index = number - 1
    matcher = SequenceMatcher(None, list(map(repr, old)), list(map(repr, new)), autojunk=False)
    for kind, start, end, new_start, new_end in matcher.get_opcodes():
        if not start <= index < end:
            continue
        stop = old[index]
        if kind == "equal":
            return number + new_start - start, True
        for position in (*range(new_start, new_end), *range(len(new))):  # it may also have been moved
            other = new[position]
            if other.note == stop.note or (stop.ask and other.ask == stop.ask):
                return position + 1, True
        if end - start == new_end - new_start:
            return number + new_start - start, True  # rewritten in place
        return min(new_start + 1, len(new)), False
    return max(1, min(number, len(new))), False
