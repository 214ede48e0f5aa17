"""iterated-table-changed: an immediate operation changes the rows that its own system is walking."""

from functools import partial

from ... import events as ev
from ...events import ROOT
from ...narration import wording
from ...recording.outline import Section
from ...recording.touched import Entities
from .check import Check, Words
from .frame import Frame
from .merges import system_of

_CHANGE_ROWS = (ev.RowMoved, ev.RowsMoved, ev.EntityDeleted, ev.EntitiesDeleted, ev.EntitiesSpawned)


class IteratedTableChanged(Check):
    kind = "iterated-table-changed"

    def look_at(self, frame: Frame) -> None:
        for section in frame.sections:
            system, table, disturbed = system_of(section), ROOT, (ROOT, 0)
            is_immediate = system != ev.NO_SYSTEM and self.names.systems[system].immediate
            for step, event in enumerate(self.recording.events(section.first, section.stop), section.first):
                if type(event) is ev.CallbackStarted:
                    table = event.table if is_immediate else ROOT
                elif type(event) is ev.QueryDisturbed:
                    if disturbed == (event.table, event.entity):  # another line asks for the same row
                        continue
                    disturbed = event.table, event.entity
                    words = partial(self._query_words, event)
                    self.report(("query", event.site), step, words, (event.site,), (event.entity,))
                elif (type(event) is ev.SparseInserted or type(event) is ev.SparseRemoved) and event.walked:
                    words = partial(self._walk_words, section, event)
                    self.report(("walk", section.key, event.id), step, words, (event.site,), (event.entity,))
                elif table != ROOT and isinstance(event, _CHANGE_ROWS):
                    touched = self.recording.touched(step)
                    if table in touched.stores:
                        words = partial(self._table_words, section, event, table, touched.entities)
                        self.report(system, step, words, (event.site,), touched.entities)

    def _walk_words(self, section: Section, first: ev.SparseInserted | ev.SparseRemoved) -> Words:
        names, events, system = (
            self.names,
            self.recording.events(section.first, section.stop),
            system_of(section),
        )
        harm = {
            "Visited by the loop that added them": [
                names.entity(e.entity) for e in events if isinstance(e, ev.SlotVisited) and e.appended
            ],
            "Skipped": [
                names.entity(e.swapped) for e in events if isinstance(e, ev.SparseRemoved) and e.behind_cursor
            ],
        }
        what = (
            f"{self.at(system, first.site)} changes {wording.store(names, -first.id[0])} while "
            f"walking it, starting with {names.entity(first.entity)}."
        )
        cure = "Walk a copy, made with list()." if system == ev.NO_SYSTEM else self._run_staged(system)
        return what + _details(harm), cure

    def _run_staged(self, system: int) -> str:
        return (
            f"Run {self.names.system(system)} staged, with neither immediate=True nor the Immediate switch."
        )

    def _query_words(self, event: ev.QueryDisturbed) -> Words:
        names = self.names
        what = (
            f"The query loop at {wording.place(names, event.site)} changes the rows of "
            f"{wording.store(names, event.table)} "
            f"while iterating it, so it may meet stale rows. That shows at {names.entity(event.entity)}."
        )
        return what, (
            "Take the entities first, with list(it) or it.select(), "
            "and read or write no column after changing them."
        )

    def _table_words(self, section: Section, first: ev.Event, table: int, entities: Entities) -> Words:
        names, system = self.names, system_of(section)
        harm: dict[str, list[str]] = {
            "Read stale": [],
            "Writes lost": [],
            "Visited twice": [],
            "A live-count loop would skip": [],
        }
        stale, lost, twice, skipped = harm.values()
        for event in self.recording.events(section.first, section.stop):
            match event:
                case ev.StaleRowReached():
                    stale.append(f"row {event.row} ({names.entity(event.entity)})")
                case ev.CellWritten() if event.lost:
                    lost.append(f"{names.entity(event.entity)}'s {names.field(event.id, event.field)}")
                case ev.ColumnWritten() if event.stale or event.reallocated:
                    rows = wording.counted(event.count if event.reallocated else event.stale, "row")
                    lost.append(f"{names.field(event.id, event.field)} in {rows}")
                case ev.RowReached(again=True):
                    twice.append(names.entity(event.entity))
                case ev.RowSwapped(behind_cursor=True):
                    skipped.append(names.entity(event.entity))
        if isinstance(first, ev.EntitiesSpawned):
            who = wording.counted(len(entities), "new entity", "new entities")
        else:
            who = names.entity(int(entities[0])) if len(entities) == 1 else f"{len(entities):,} entities"
        what = (
            f"{self.at(system, first.site)} changes the rows of {wording.store(names, table)} while "
            f"iterating it, starting with {who}."
        )
        return what + _details(harm), self._run_staged(system)


def _details(harm: dict[str, list[str]]) -> str:
    return "".join(
        f" {title}: {wording.listed(list(dict.fromkeys(items)))}." for title, items in harm.items() if items
    )
