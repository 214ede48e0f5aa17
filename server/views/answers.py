"""The answers of the Why, History and Query tabs."""

from dataclasses import dataclass, field
from itertools import islice

from ecstep import EcsError
from ecstep import events as ev
from ecstep.analysis.facts import names_at
from ecstep.analysis.history import Happening, history
from ecstep.analysis.why import Reason, why_entity, why_sync
from ecstep.narration import wording
from ecstep.query.matching import Matcher
from ecstep.query.parser import parse

from ..viewer.moment import Moment
from ..viewer.view_options import ViewOptions

HISTORY_FRAMES = 20
MOST_HAPPENINGS = 60
MOST_CALLBACKS_COUNTED, MOST_CALLBACKS_SHOWN, MOST_NAMES = 20_000, 12, 8


@dataclass
class Why:
    sync: list[Reason]
    system: ev.SystemDeclared | None
    reasons: list[Reason]


def why(moment: Moment, options: ViewOptions, entity: int) -> Why:
    systems = moment.catalog.systems
    openers = (section.opener for section in reversed(moment.sections) if section.first <= moment.step)
    latest = (systems[one.system] for one in openers if isinstance(one, ev.SystemStarted | ev.SystemSkipped))
    running = next(latest, next(iter(systems), None))
    system = next((one for one in systems if one.name == options["why-system"]), running)
    reasons = why_entity(moment.recording, moment.step, system, entity) if system and entity else []
    return Why(why_sync(moment.recording, moment.step), system, reasons)


def happenings(moment: Moment, entity: int, field_label: str) -> list[tuple[Happening, int, str]]:
    """Each with its frame, and who made it happen."""
    recording, stop = moment.recording, moment.span[1]
    first = recording.outline.of_frames(moment.frame_window.last - HISTORY_FRAMES, moment.frame_window.last)[
        0
    ].first
    everything = moment.remember(
        "history", (entity, first, stop), lambda: history(recording, entity, first, stop)
    )
    chosen = [one for one in everything if not field_label or one.fields is None or field_label in one.fields]
    past = sum(one.step <= moment.step for one in chosen)
    start = max(0, past - MOST_HAPPENINGS // 2)
    return [(one, *_origin(moment, one.step)) for one in chosen[start : start + MOST_HAPPENINGS]]


def _origin(moment: Moment, step: int) -> tuple[int, str]:
    section, site = moment.recording.outline.section_at(step), moment.recording.event(step).site
    if isinstance(section.opener, ev.SystemStarted):
        return section.frame, wording.at(moment.catalog, section.opener.system, site)
    if section.kind == "sync":
        return section.frame, f"the merge ({wording.place(moment.catalog, site)})"
    return section.frame, wording.at(moment.catalog, ev.NO_SYSTEM, site)


@dataclass
class Matches:
    problem: str = ""
    summary: str = ""
    callbacks: list[tuple[str, str]] = field(default_factory=list)  # the table, and who is in the rows


def matches(moment: Moment, text: str) -> Matches:
    """Answered by the engine's own parser and matcher, on the storage at this step."""
    state, catalog = moment.state, moment.catalog
    if state.hole and moment.step + 1 < len(moment.recording):
        state = moment.recording.state_at(moment.step + 1)  # no query ever sees a table with a hole
    storage = state.storage
    try:
        matcher = Matcher(parse(text, catalog.registry, names_at(storage, catalog)), storage)
    except EcsError as error:
        return Matches(error.problem)
    tables = [match for table in storage.tables.values() if (match := matcher.match(table))]
    runs = list(
        islice(((match.table, *run) for match in tables for run in match.runs()), MOST_CALLBACKS_COUNTED)
    )
    rows = wording.counted(sum(stop - start for _, start, stop, _ in runs), "row")
    least = "At least " if len(runs) == MOST_CALLBACKS_COUNTED else ""
    result = Matches(
        summary=(
            f"{least}{rows} in {wording.counted(len(runs), 'callback')}, "
            f"from {wording.counted(len(tables), 'matching table')}"
        )
    )
    for table, start, stop, _ in runs[:MOST_CALLBACKS_SHOWN]:
        who = ", ".join(map(catalog.exactly, table.entities[start : min(stop, start + MOST_NAMES)].tolist()))
        more = f" and {stop - start - MOST_NAMES:,} more" if stop - start > MOST_NAMES else ""
        result.callbacks.append((wording.store(catalog, table.id), who + more))
    return result
