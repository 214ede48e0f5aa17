"""iterated-table-changed: an immediate operation changes the rows that its own system is walking."""

from functools import partial

from ... import events as ev
from ...events import ROOT
from ...narration import wording
from ...recording.outline import Section
from ...recording.recording import Recording
from .finding import Findings

_CHANGE_ROWS = (ev.RowMoved, ev.RowsMoved, ev.EntityDeleted, ev.EntitiesDeleted, ev.EntitiesSpawned)


def changed_tables(recording: Recording, section: Section, findings: Findings) -> None:
    opener = section.opener
    if not (isinstance(opener, ev.SystemStarted) and recording.catalog.systems[opener.system].immediate):
        return
    table = ROOT
    for step, event in enumerate(recording.events(section.first, section.stop), section.first):
        if isinstance(event, ev.CallbackStarted):
            table = event.table
        elif table != ROOT and (who := _changes(recording, step, event, table)):
            words = partial(_words, recording, section, opener.system, event.site, table, who)
            findings.add("iterated-table-changed", opener.system, step, words)


def disturbed_queries(recording: Recording, section: Section, findings: Findings) -> None:
    for step, event in enumerate(recording.events(section.first, section.stop), section.first):
        if type(event) is ev.QueryDisturbed:
            findings.add(
                "iterated-table-changed", ("query", event.site), step, partial(_query_words, recording, event)
            )


def disturbed_walks(recording: Recording, section: Section, findings: Findings) -> None:
    for step, event in enumerate(recording.events(section.first, section.stop), section.first):
        if isinstance(event, ev.SparseInserted | ev.SparseRemoved) and event.walked:
            words = partial(_walk_words, recording, section, event)
            findings.add("iterated-table-changed", ("walk", section.key, event.id), step, words)


def _walk_words(
    recording: Recording, section: Section, first: ev.SparseInserted | ev.SparseRemoved
) -> tuple[str, str]:
    names, events = recording.catalog, recording.events(section.first, section.stop)
    system = section.opener.system if isinstance(section.opener, ev.SystemStarted) else ev.NO_SYSTEM
    harm = {
        "Visited by the loop that added them": [
            names.exactly(e.entity) for e in events if isinstance(e, ev.SlotVisited) and e.appended
        ],
        "Skipped": [
            names.exactly(e.swapped) for e in events if isinstance(e, ev.SparseRemoved) and e.behind_cursor
        ],
    }
    what = (
        f"{wording.at(names, system, first.site)} changes {wording.store(names, -first.id[0])} while "
        f"walking it, starting with {names.exactly(first.entity)}."
    )
    cure = "Walk a copy, made with list()." if system == ev.NO_SYSTEM else _run_staged(recording, system)
    return what + _details(harm), cure


def _details(harm: dict[str, list[str]]) -> str:
    return "".join(
        f" {title}: {wording.listed(list(dict.fromkeys(items)))}." for title, items in harm.items() if items
    )


def _run_staged(recording: Recording, system: int) -> str:
    name = recording.catalog.system(system)
    return f"Run {name} staged, with neither immediate=True nor the Immediate switch."


def _query_words(recording: Recording, event: ev.QueryDisturbed) -> tuple[str, str]:
    names = recording.catalog
    what = (
        f"The query loop at {wording.place(names, event.site)} changes the rows of "
        f"{wording.store(names, event.table)} "
        f"while iterating it, starting with {names.exactly(event.entity)}, so it may meet stale rows."
    )
    return (
        what,
        "Take the entities first, with list(it) or it.select(), "
        "and read or write no column after changing them.",
    )


def _changes(recording: Recording, step: int, event: ev.Event, table: int) -> str:
    """Whose row this event takes from the table or gives to it, if anyone's."""
    if not isinstance(event, _CHANGE_ROWS) or table not in (touched := recording.touched(step)).stores:
        return ""
    if isinstance(event, ev.RowMoved | ev.EntityDeleted):
        return recording.catalog.exactly(event.entity)
    if len(touched.created):
        return wording.counted(len(touched.created), "new entity", "new entities")
    return wording.several(recording.catalog, event.entities)


def _words(
    recording: Recording, section: Section, system: int, site: int, table: int, who: str
) -> tuple[str, str]:
    names = recording.catalog
    harm: dict[str, list[str]] = {
        "Read stale": [],
        "Writes lost": [],
        "Visited twice": [],
        "A live-count loop would skip": [],
    }
    stale, lost, twice, skipped = harm.values()
    for event in recording.events(section.first, section.stop):
        match event:
            case ev.StaleRowReached():
                stale.append(f"row {event.row} ({names.exactly(event.entity)})")
            case ev.CellWritten() if event.lost:
                lost.append(f"{names.exactly(event.entity)}'s {names.field(event.id, event.field)}")
            case ev.ColumnWritten() if event.stale or event.reallocated:
                rows = wording.counted(event.count if event.reallocated else event.stale, "row")
                lost.append(f"{names.field(event.id, event.field)} in {rows}")
            case ev.RowReached(again=True):
                twice.append(names.exactly(event.entity))
            case ev.RowSwapped(behind_cursor=True):
                skipped.append(names.exactly(event.entity))
    what = (
        f"{wording.at(names, system, site)} changes the rows of {wording.store(names, table)} while "
        f"iterating it, starting with {who}."
    )
    return what + _details(harm), _run_staged(recording, system)
