"""The words and figures of a step: its caption, the log that leads to it, and the live counts."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from ecstep import events as ev
from ecstep.narration import narrate
from ecstep.narration.dialect import dialect
from ecstep.narration.wording import timed
from ecstep.recording.sections import OPENS_SECTION, Section

from ...problems import PRIVATE_FAILURE
from ...viewer.engine_parts import engine_parts, is_engines
from ...viewer.lookup import Lookup
from ...viewer.moment import Moment
from ...viewer.search import Search, left_out

LOG_LINES = 30


class Entry(NamedTuple):
    step: int
    log: str
    caption: str
    tone: str
    is_heading: bool
    depth: int = 0  # 1 for an observer's run, and 2 for its steps
    is_run: bool = False


class Passed(NamedTuple):
    """Steps of the engine's own that are folded away."""

    folded: int


class Figure(NamedTuple):
    key: str
    value: str
    label: str
    meaning: str
    system: str | None = None  # the only one that is counted


def _tone(event: ev.Event) -> str:
    is_lost = (isinstance(event, ev.CellWritten) and event.lost) or (
        isinstance(event, ev.ColumnWritten) and (event.stale or event.reallocated)
    )
    if is_lost or any(getattr(event, sign, False) for sign in ("again", "appended", "walked")):
        return "danger"
    return event.about.tone


def entry(moment: Moment, step: int) -> Entry:
    event = moment.recording.event(step)
    if isinstance(event, ev.Failed) and moment.hides_failure:
        event = ev.Failed(PRIVATE_FAILURE, site=event.site)
    is_heading = type(event) in OPENS_SECTION or isinstance(event, ev.QueueStarted)
    is_run, cause = isinstance(event, ev.ObserverStarted), moment.recording.cause_of(step)
    is_in_run = cause is not None and isinstance(moment.recording.event(cause), ev.ObserverStarted)
    depth = 1 if is_run else 2 if is_in_run else 0
    words, caption = narrate(event, moment.catalog)
    if moment.hides_caption and step == moment.step:
        caption = ""
    return Entry(step, words, caption and timed(caption, event), _tone(event), is_heading, depth, is_run)


def log(moment: Moment, search: Search) -> Sequence[Entry | Passed | str]:
    """It ends at the current step, so that a class can predict the next. A text says what is left out."""
    if search.entities:
        return _log_of_found(moment, search)
    if moment.folds_engine:
        return _log_of_game(moment)
    steps = range(moment.step + 1)[-LOG_LINES - 1 :]
    return _nested(moment, [entry(moment, step) for step in steps])


def _log_of_game(moment: Moment) -> list[Entry | Passed]:
    """Return the latest steps of two frames, with one line for each stretch of the engine's."""
    recording, frame = moment.recording, moment.section.frame
    end = [] if moment.unfolded else [entry(moment, moment.step)]
    span = range(recording.outline.steps_of(frame - 1, frame).start, moment.step + 1 - len(end))

    def is_folded(section: Section) -> bool:
        return section is not moment.unfolded and is_engines(recording, section)

    lines: list[Entry | Passed] = [*end]
    for is_passed, stretch in groupby(recording.outline.sections(span, forward=False), is_folded):
        sections = list(stretch)
        steps = range(sections[-1].first, min(sections[0].stop, span.stop))
        if is_passed:
            lines.append(Passed(len(steps)))
        else:
            lines += [entry(moment, step) for step in steps[::-1][: LOG_LINES + 1 - len(lines)]]
        if len(lines) > LOG_LINES:
            break
    return lines[::-1]


def _nested(moment: Moment, entries: list[Entry]) -> list[Entry]:
    """Indent the steps between a change and its observer, such as a swap, to keep the two joined."""
    recording, first = moment.recording, entries[0].step
    for position, run in enumerate(entries):
        if not run.is_run:
            continue
        cause = recording.cause_of(run.step)
        if cause is None or isinstance(recording.event(cause), ev.CallbackStarted):
            # A direct removal runs its observers first, so no change stands above them.
            entries[position] = run._replace(depth=0)
            continue
        for between in range(max(0, cause + 1 - first), position):
            entries[between] = entries[between]._replace(depth=entries[between].depth or 1)
    return entries


def _log_of_found(moment: Moment, search: Search) -> list[Entry | str]:
    """Return the latest steps about the found entities. If there is only one, its creation comes first."""
    found = search.past()
    done = found.before(moment.step + 1)
    steps = found.steps[max(0, done - LOG_LINES) : done].tolist()
    entity = next(iter(search.entities)) if len(search.entities) == 1 else 0
    created = Lookup(moment).life(entity).created if entity else None
    hidden = done - len(steps)
    if created is not None and created <= moment.step and created not in steps:
        steps.insert(0, created)
        hidden -= created >= found.start
    entries: list[Entry | str] = [
        entry(moment, step)._replace(log=found.text(moment, step, entity)) if entity else entry(moment, step)
        for step in steps
    ]
    if gap := left_out(moment, found.start, created, hidden, "step is", "steps are"):
        entries.insert(int(created in steps), gap)
    return entries or ["No step so far is about it."]


def ratio(rows: int, callbacks: int) -> str:
    return f"{rows / callbacks:,.1f}".removesuffix(".0") if callbacks else "0"


def byte_size(count: int) -> str:
    if count < 10_000:
        return f"{count:,}"
    return f"{count / 1e3:.0f} k" if count < 999_500 else f"{count / 1e6:.1f} M"


def _callbacks_of(moment: Moment, system: str) -> tuple[int, int]:
    """How often it has been called so far in this frame, and with how many rows in all."""
    counts = [
        event.count
        for one in moment.sections
        if (one.frame, one.kind, one.key) == (moment.section.frame, "system", system)
        for event in moment.recording.events(one.first, min(one.stop, moment.step + 1))
        if isinstance(event, ev.CallbackStarted)
    ]
    return len(counts), sum(counts)


def figures(moment: Moment, system: str | None = None) -> list[Figure]:
    """A stop that is about one system counts its callbacks alone, as its note does."""
    state = moment.state
    if moment.catalog.holds("access"):
        return _figures_without_callbacks(moment)
    tables = state.tables
    empty = sum(not table.count for table in tables)
    callbacks, rows = _callbacks_of(moment, system) if system else (state.callbacks, state.rows_visited)
    counted = f"of {system or 'all systems'} so far in this frame"
    return [
        Figure("tables", f"{len(tables):,}", "tables", "Tables that exist now, empty ones included"),
        Figure("empty", f"{empty:,}", "empty", "Tables with no rows"),
        Figure("callbacks", f"{callbacks:,}", "callbacks", f"Callbacks {counted}", system),
        Figure("rows", ratio(rows, callbacks), "rows/callback", f"Mean rows for each callback {counted}"),
        Figure("moves", f"{state.moves:,}", "moves", "Moves between tables since this frame began"),
        Figure(
            "bytes", byte_size(state.nbytes), "bytes", "Allocated for tables, sparse sets and children lists"
        ),
    ]


def _figures_without_callbacks(moment: Moment) -> list[Figure]:
    """There, the rows that a system got were not seen. Resources are not counted as entities."""
    parts, table = engine_parts(moment.catalog), dialect(moment.catalog).table
    counts = parts.rows_of_entities(moment.state.tables)
    entities = "entity" if sum(counts) == 1 else "entities"
    return [
        Figure(
            "entities",
            f"{sum(counts):,}",
            entities,
            "Entities with components, also those that are folded away",
        ),
        Figure("tables", f"{len(counts):,}", f"{table}s", f"The {table}s of those entities"),
    ]
