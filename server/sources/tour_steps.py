"""A tour as a list of steps, one for each click: a stop's question, if it has one, and then its note."""

from collections.abc import Sequence
from dataclasses import dataclass

from ecstep import Stop

from .settings import Settings, as_text


@dataclass(frozen=True)
class TourStep:
    number: int  # of its stop, from 1
    stop: Stop
    settings: dict[str, str]  # its own, and those of earlier stops
    is_question: bool
    earlier: Stop | None  # the stop before, if that has the same settings
    is_before_question: bool  # the next click asks one

    @property
    def name(self) -> str:
        """As an address has it."""
        return f"{self.number}-ask" if self.is_question else str(self.number)

    @property
    def withholds_the_future(self) -> bool:
        """The timeline of the stop before a question would answer it too, unless that stop is about it."""
        return self.is_question or (self.is_before_question and self.stop.look != "timeline")

    def is_under(self, settings: Settings) -> bool:
        return settings == Settings.parse(settings.own, self.settings)


def steps_of_tour(tour: Sequence[Stop]) -> list[TourStep]:
    tour_steps: list[TourStep] = []
    settings: dict[str, str] = {}
    earlier = None
    for number, stop in enumerate(tour, 1):
        changed = settings | {name: as_text(value) for name, value in stop.settings.items()}
        before = earlier if changed == settings else None
        if stop.ask:
            tour_steps.append(TourStep(number, stop, changed, True, before, False))
        is_next_asked = number < len(tour) and bool(tour[number].ask)
        tour_steps.append(TourStep(number, stop, changed, False, before, is_next_asked))
        settings, earlier = changed, stop
    return tour_steps
