"""What a piece of code has read: its recorded look-ups, and the columns that its source or query names."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple

from ... import events as ev
from ...events.ids import EVERY, Id, IdPattern
from ...events.terms import Term
from ...query.terms_on_ids import find
from ...recording.recording import Recording
from ...storage.storage import Storage
from ..findings.field_access import is_meant
from ..findings.source.sources import Sources, line_in_file_of
from ..why import gets
from .failing_ids import failing_ids
from .near_matches import newly_matching
from .question import Act, Question, frame_steps
from .touches import touches

_MOST_ROWS = 2
_MOST_AT_A_LINE = 3


class Input(NamedTuple):
    asked: Question
    # It was recorded, the source shows it, the query declares it, or it only decides what is matched:
    # by the system's own query, or by another that it runs.
    known: Literal["seen", "source", "declared", "term", "query"]
    step: int  # where to look


class Inputs:
    def __init__(self, recording: Recording, sources: Sources, act: Act, run: int) -> None:
        self._recording, self._sources, self._act, self._run = recording, sources, act, run
        self._names = recording.catalog
        self._system = self._names.systems[act.system]
        lines = tuple(line_in_file_of(site, self._system.site) for site in act.sites)
        self._code = sources.code_behind(self._system.site, lines, act.field)
        self._events = recording.events(run, act.step + 1)
        self.is_complete = True  # false if there are more than it gives
        self.rows, self._is_row_known = self._rows()

    def all(self) -> list[Input]:
        found: dict[tuple[object, ...], Input] = {}
        for one in (*self._looked_up(), *self._of_terms()):
            found.setdefault(one.asked[1:], one)
        return sorted(found.values(), key=lambda one: one.known == "term")

    def _rows(self) -> tuple[list[int], bool]:
        """Return the entities whose columns it may have used, and whether that is sure."""
        start, entity, last = self._events[0], self._act.entity, self._events[-1]
        storage = self._recording.rows_at(self._run)
        if isinstance(start, ev.ObserverStarted):
            return [start.entity], True
        if not isinstance(start, ev.CallbackStarted):
            return [entity] if entity and gets(self._names, storage, self._system, entity) else [], False
        table = storage.tables.get(start.table)
        rows = table.entities[start.start : start.start + start.count] if table else ()
        reached = next((one for one in reversed(self._events) if isinstance(one, ev.RowReached)), None)
        is_command = isinstance(last, ev.Enqueued | ev.ValueSet | ev.EntityCreated | ev.RowMoved)
        if reached and is_command:
            return [reached.entity], True
        if entity in rows:
            return [entity], True
        self.is_complete = len(rows) <= _MOST_ROWS
        return [int(one) for one in rows[:_MOST_ROWS]], len(rows) <= 1

    def _looked_up(self) -> Iterator[Input]:
        """Of a line in a loop, only the latest look-ups count."""
        latest: dict[tuple[int, IdPattern], list[tuple[int, ev.Read | ev.Missed]]] = {}
        for step, event in enumerate(self._events[1:], self._run + 1):
            is_own = self._run in (step - event.cause, step - 1 - self._events[step - 1 - self._run].cause)
            if not (is_own or step == self._run + 1):  # an observer runs in the middle of it
                continue
            reads: list[ev.Read | ev.Missed] = [*event.reads]
            for read in [*reads, event] if isinstance(event, ev.Missed) else reads:
                if read.verb == "more":
                    self.is_complete = False
                elif self._may_matter(read.site):
                    at_line = latest.setdefault((read.site, read.id), [])
                    at_line[:] = [
                        *(one for one in at_line[-_MOST_AT_A_LINE:] if one[0] == step),
                        (step, read),
                    ]
        for at_line in latest.values():
            self.is_complete &= len(at_line) <= _MOST_AT_A_LINE
            for step, read in at_line[-_MOST_AT_A_LINE:]:
                yield from self._of_read(step, read)

    def _may_matter(self, site: int) -> bool:
        line = line_in_file_of(site, self._system.site)
        return not (self._code and line in self._code.other_lines)

    def _of_read(self, step: int, read: ev.Read | ev.Missed) -> Iterator[Input]:
        registry = self._names.registry
        if isinstance(read, ev.Missed) or read.verb == "targets":
            yield Input(Question(step - 1, read.entity, read.id), "seen", step)
        elif read.verb == "parent":
            yield Input(Question(step - 1, read.entity, (registry.child_of, EVERY)), "seen", step)
        elif read.verb == "query":
            later = range(step, frame_steps(self._recording, step).stop)
            for _, entity in islice(newly_matching(self._recording, read.terms, later, True), 1):
                lacks = failing_ids(self._recording.rows_at(step - 1), step - 1, read.terms, entity)
                yield from (Input(asked, "query", step) for asked in islice(lacks, 1))
        elif read.verb == "get":
            used = self._sources.fields_used(read.site)
            fields = [name for name in registry.fields_of(read.id) if used is None or name in used]
            is_named = self._code and line_in_file_of(read.site, self._system.site)
            fields = [name for name in fields if not is_named or self._how_known(read.id, name)] or fields
            for name in fields or [""]:
                yield Input(Question(step - 1, read.entity, read.id, name), "seen", step)
        elif read.verb == "columns" and (table := self._recording.rows_at(step - 1).tables.get(read.table)):
            named = self._sources.attributes_near(read.site)
            self.is_complete &= table.count <= _MOST_ROWS
            for entity in table.entities[: min(table.count, _MOST_ROWS)].tolist():
                for name in registry.fields_of(read.id):
                    if named is None or name in named:
                        yield Input(Question(step - 1, entity, read.id, name), "declared", step)

    def _of_terms(self) -> Iterator[Input]:
        # Where operations were not seen, the order of one callback's writes is not known either.
        step = max(self._act.step - 1, self._run) if self._names.holds("operations") else self._run
        storage, registry = self._recording.rows_at(self._run), self._names.registry
        found = [
            (term, *place)
            for term in self._system.terms
            for row in (self.rows if term.on_entity else [term.source])
            if row and storage.index.is_alive(row)
            for place in [_place(storage, term, row)]
        ]
        for term, entity, id_, is_held in found:
            fields = registry.fields_of(id_) if is_held else {}
            is_read = term.access not in ("out", "none", "filter")
            for name, field in fields.items() if is_read else ():
                if not field.may_be_padding and (known := self._how_known(id_, name)):
                    is_sure = self._is_row_known or not term.on_entity
                    yield Input(
                        self._as_read(Question(step, entity, id_, name)),
                        known if is_sure else "declared",
                        self._run,
                    )
            if not fields or not (is_read or term.access == "out"):
                yield Input(Question(self._run, entity, id_), "term", self._run)

    def _as_read(self, asked: Question) -> Question:
        """Go back to before the writes that the same callback makes on lines below the read."""
        if not (line := max(self._lines_reading(asked.id, asked.field), default=0)):
            return asked
        for touch in touches(self._recording, asked, range(self._run, asked.step + 1)):
            if line_in_file_of(self._recording.event(touch.step).site, self._system.site) <= line:
                break
            asked = asked._replace(step=touch.step - 1)
        return asked

    def _lines_reading(self, id_: Id, field: str) -> list[int]:
        reads = self._code.reads.items() if self._code else ()
        names, system = self._names, self._system
        return [line for (one, name), line in reads if name == field and is_meant(names, system, one, id_)]

    def _how_known(self, id_: Id, field: str) -> Literal["source", "declared"] | None:
        code, names, system = self._code, self._names, self._system
        if self._lines_reading(id_, field):
            return "source"
        is_hidden = not code or any(is_meant(names, system, one, id_) for one in code.handed_on)
        return "declared" if is_hidden else None


def _place(storage: Storage, term: Term, row: int) -> tuple[int, IdPattern, bool]:
    """Return the entity and the id that the term stands for in this row, and whether it has that."""
    if not (found := find(storage, term, storage.ids_of(row))):
        return row, term.ids[0], False
    owner, (kind, target) = found.source or row, found.id
    targets = storage.targets(owner, kind) if target < 0 else [target]
    is_inherited = term.up == "IsA"
    return row if is_inherited else owner, (kind, targets[0] if targets else target), bool(targets)
