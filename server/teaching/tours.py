"""Check the tour that a scene declares, and find its stops in a recording."""

from msgspec.structs import replace

from ecstep import Stop
from ecstep.analysis.breakpoints import stops
from ecstep.errors import suggestion
from ecstep.recording.recording import Recording
from ecstep.recording.sections import Section

from ..problems import BrokenScene, Problem, quoted
from ..sources.settings import Parameter, Settings
from ..sources.tour_steps import TourStep, steps_of_tour

MOST_STOPS = 200


def tour_of(declared: object, parameters: tuple[Parameter, ...]) -> tuple[Stop, ...]:
    if not isinstance(declared, list | tuple) or not all(isinstance(one, Stop) for one in declared):
        raise BrokenScene('TOUR must be a list of stops, such as [ecstep.Stop("A note.")].')
    if len(declared) > MOST_STOPS:
        raise BrokenScene(f"TOUR has {len(declared):,} stops, and may have {MOST_STOPS}.")
    for tour_step in steps_of_tour(declared):
        try:
            Settings.parse(parameters, tour_step.settings)
        except Problem as problem:
            raise BrokenScene(f"Stop {tour_step.number} of TOUR: {problem}") from None
    return tuple(declared)


def step_in(tour_step: TourStep, recording: Recording) -> int | None:
    """A question comes where its system or frame starts, but never sends the tour backwards."""
    step = _step_of(tour_step.stop, recording)
    if step is None or not tour_step.is_question:
        return step
    start = _sections(tour_step.stop, recording)[0].first
    before = tour_step.earlier and _step_of(tour_step.earlier, recording)
    return before if before and start < before < step else start


def why_missing(tour_step: TourStep, recording: Recording) -> str:
    stop, systems = tour_step.stop, [system.name for system in recording.catalog.systems]
    event = f"{quoted(stop.event)} event number {stop.nth} in " if stop.event not in (None, "end") else ""
    system = f"the system {quoted(stop.system)} in " if stop.system else ""
    hint = ""
    if stop.system and stop.system not in systems:
        hint = suggestion(stop.system, systems)
    elif stop.system and event and _step_of(replace(stop, system=None), recording) is not None:
        hint = " The frame has one elsewhere: what a system queues happens at a sync point, outside it."
    place = f"{event}{system}frame {stop.frame:,}"
    return f"Stop {tour_step.number} of TOUR is at {place}, which this run does not have.{hint}"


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
