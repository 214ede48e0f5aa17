"""iterated-table-changed: an immediate operation changes rows that are being walked, or still viewed."""

from collections.abc import Callable, Hashable
from functools import partial

from ... import events as ev
from ...events import ROOT
from ...narration import facts, wording
from ...recording.recording import Recording
from ...recording.sections import Section
from ...recording.touched import Entities
from .check import Check, Words
from .frame import Act, ColumnWrite, Frame
from .source.sources import Sources
from .stray_writes import is_lost, lost_to, where_it_went, whose_rows

_CHANGE_IDS = ev.with_effect("changes ids")


class IteratedTableChanged(Check):
    kind = "iterated-table-changed"
    needs = ("operations", "visits", "row-order")

    def __init__(self, recording: Recording, sources: Sources) -> None:
        super().__init__(recording, sources)
        self._writes: dict[Hashable, str] = {}  # for each cause, the first writes that missed their entity
        self._first_frames: dict[Hashable, int] = {}

    def look_at(self, frame: Frame) -> None:
        self._frame = frame
        for section in frame.sections:
            self._acts = frame.acts_of[section.first]
            self._disturbed: set[tuple[Hashable, int]] = set()  # causes, each with a store
            self._look_at_rows(section)
            explained = {store for _, store in self._disturbed}
            for act in self._acts:
                write = act.event
                if isinstance(write, ColumnWrite) and is_lost(write) and write.store not in explained:
                    self._report_lost(act, write)

    def _look_at_rows(self, section: Section) -> None:
        system, table, disturbed, called = section.system, ROOT, (ROOT, 0), section.first
        is_immediate = system != ev.NO_SYSTEM and self.names.systems[system].immediate
        for step, event in enumerate(self.recording.events(section.first, section.stop), section.first):
            if type(event) is ev.CallbackStarted:
                table, called = event.table if is_immediate else ROOT, step
            elif type(event) is ev.QueryDisturbed:
                if disturbed == (event.table, event.entity):  # another line asks for the same row
                    continue
                disturbed, cause = (event.table, event.entity), ("query", event.site)
                writes = partial(self._writes_in_query_loop, event, range(called, step))
                words = self._with_writes(cause, event.table, partial(self._query_words, event), writes)
                self.report(cause, step, words, (event.site,), (event.entity,))
            elif (type(event) is ev.SparseInserted or type(event) is ev.SparseRemoved) and event.walked:
                words = partial(self._walk_words, section, event)
                self.report(("walk", section.key, event.id), step, words, (event.site,), (event.entity,))
            elif table != ROOT and type(event) in _CHANGE_IDS:
                touched = self.recording.touched(step)
                if table in touched.stores:
                    words = partial(self._table_words, section, event, table, touched.entities)
                    writes = partial(self._writes_in_callbacks, table, step)
                    words = self._with_writes(system, table, words, writes)
                    self.report(system, step, words, (event.site,), touched.entities)

    def _with_writes(
        self, cause: Hashable, store: int, words: Callable[[], Words], writes: Callable[[], str]
    ) -> Callable[[], Words]:
        """The first write that goes astray may come frames after the first change of the rows."""
        if (cause, store) not in self._disturbed and not self._writes.get(cause):
            found, frame = writes(), self._frame.sections[0].frame
            is_later = self._first_frames.setdefault(cause, frame) != frame and found
            self._writes[cause] = f" In frame {frame}, t{found[2:]}" if is_later else found
        self._disturbed.add((cause, store))

        def with_writes() -> Words:
            what, cure = words()
            return what + self._writes[cause], cure

        return with_writes

    def _writes_in_callbacks(self, table: int, changed_at: int) -> str:
        acts = (act for act in self._acts if act.step > changed_at and not act.place.observer)
        return whose_rows(self._frame, acts, table)

    def _writes_in_query_loop(self, event: ev.QueryDisturbed, before: range) -> str:
        """A later loop takes its views anew, so only a write of its that is lost counts."""
        changes = (step for step in reversed(before) if type(self.recording.event(step)) in _CHANGE_IDS)
        since = (
            next((one for one in changes if event.table in self.recording.touched(one).stores), before.stop)
            - 1
        )
        acts = (
            act
            for act in self._acts
            if isinstance(act.event, ColumnWrite)
            and (
                is_lost(act.event)
                or (act.step > since and not self.sources.is_after_loop(act.event.site, event.site))
            )
        )
        return whose_rows(self._frame, acts, event.table, since)

    def _report_lost(self, act: Act, write: ColumnWrite) -> None:
        cause, author = ("view", act.place.author, write.site), act.place.author
        if ("warning", cause) not in self.causes:
            self._writes[cause] = where_it_went(self._frame, act, write)
        words = partial(self._view_words, author, write, self._writes[cause])
        self.report(cause, act.step, words, (write.site,), lost_to(self._frame, act, write))

    def _view_words(self, author: int, write: ColumnWrite, where: str) -> Words:
        names = self.names
        is_partial = (
            isinstance(write, ev.ColumnWritten) and not write.reallocated and write.stale < write.count
        )
        what = (
            f"{self.at(author, write.site)} writes {names.field(write.id, write.field)} through a view "
            f"that was taken before the rows of {wording.store(names, write.store)} changed. "
            f"{'Part of the' if is_partial else 'The'} write is lost: it goes to {where}."
        )
        return what, self.say(facts.RowsChanged("view"))

    def _walk_words(self, section: Section, first: ev.SparseInserted | ev.SparseRemoved) -> Words:
        names, events, system = (
            self.names,
            self.recording.events(section.first, section.stop),
            section.system,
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
        return what + _details(harm), self.say(facts.RowsChanged("loop", system))

    def _query_words(self, event: ev.QueryDisturbed) -> Words:
        names = self.names
        what = (
            f"The query loop at {wording.place(names, event.site)} changes the rows of "
            f"{wording.store(names, event.table)} "
            f"while iterating it, so it may meet stale rows. That shows at {names.entity(event.entity)}."
        )
        return what, self.say(facts.RowsChanged("query loop"))

    def _table_words(self, section: Section, first: ev.Event, table: int, entities: Entities) -> Words:
        names, system = self.names, section.system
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
        return what + _details(harm), self.say(facts.RowsChanged("loop", system))


def _details(harm: dict[str, list[str]]) -> str:
    return "".join(
        f" {title}: {wording.listed(list(dict.fromkeys(items)))}." for title, items in harm.items() if items
    )
