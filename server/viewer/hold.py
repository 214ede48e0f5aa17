"""How far a guest who explores may take the tour that the presenter is giving."""

from collections.abc import Sequence
from typing import NamedTuple

from ..sources.tour_steps import TourStep


class Hold(NamedTuple):
    """A guest's tour stops at the next question that the presenter has yet to reveal."""

    stop: int  # the number of that question's stop
    is_asked: bool  # the presenter is showing it now

    @classmethod
    def at(cls, tour_steps: Sequence[TourStep], current: TourStep | None) -> "Hold | None":
        ahead = tour_steps[tour_steps.index(current) :] if current else ()
        return next((cls(one.number, one is current) for one in ahead if one.is_question), None)

    def question_in(self, tour_steps: Sequence[TourStep]) -> TourStep | None:
        return next((one for one in tour_steps if one.is_question and one.number >= self.stop), None)
