"""A tour as a list of steps, one for each click: a stop's question, if it has one, and then its note."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from ecstep import Stop
from ecstep.analysis.breakpoints import stops
from ecstep.errors import suggestion
from ecstep.recording.outline import Section
from ecstep.recording.recording import Recording

from ..problems import quoted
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

    def step_in(self, recording: Recording) -> int | None:
        """A question comes where its system or frame starts, but never sends the tour backwards."""
        step = _step_of(self.stop, recording)
        if step is None or not self.is_question:
            return step
        start = _sections(self.stop, recording)[0].first
        before = self.earlier and _step_of(self.earlier, recording)
        return before if before and start < before < step else start

    def why_missing(self, recording: Recording) -> str:
        stop, systems = self.stop, [system.name for system in recording.catalog.systems]
        event = f"{quoted(stop.event)} event number {stop.nth} in " if stop.event not in (None, "end") else ""
        system = f"the system {quoted(stop.system)} in " if stop.system else ""
        hint = ""
        if stop.system and stop.system not in systems:
            hint = suggestion(stop.system, systems)
        elif stop.system and event and _step_of(replace(stop, system=None), recording) is not None:
            hint = " The frame has one elsewhere: what a system queues happens at a sync point, outside it."
        place = f"{event}{system}frame {stop.frame:,}"
        return f"Stop {self.number} of TOUR is at {place}, which this run does not have.{hint}"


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


def _sections(stop: Stop, recording: Recording) -> list[Section]:
    sections = recording.outline.of_frames(stop.frame, stop.frame)
    if stop.system is None:
        return sections
    return [one for one in sections if one.kind == "system" and one.key == stop.system]


def _step_of(stop: Stop, recording: Recording) -> int | None:
    sections = _sections(stop, recording)
    if not sections:
        return None
    first, end = sections[0].first, sections[-1].stop
    if stop.event is None:
        return first
    if stop.event == "end":
        return end - 1
    found = stops(recording, range(first, end), "event", stop.event)
    return found[stop.nth - 1] if stop.nth <= len(found) else None
