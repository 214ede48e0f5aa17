"""data-race: between two sync points, two workers touch one value, and either of them writes it."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ... import events as ev
from ...events.fields import Array
from ...events.ids import Id
from ...narration import facts
from ...recording.sections import Section
from .check import Check, Words
from .frame import Act, Frame


class _Touch(NamedTuple):
    step: int
    worker: int
    system: int
    site: int
    entities: Array
    fields: set[str] | None  # None where any may be meant
    verb: str  # writes, get, query, or column for what a callback is handed


class DataRace(Check):
    kind = "data-race"
    needs = ("visits", "lines")

    def look_at(self, frame: Frame) -> None:
        for is_shared, sections in groupby(frame.sections, _runs_beside_others):
            if is_shared:
                self._look_at_span(frame, list(sections))

    def _look_at_span(self, frame: Frame, sections: list[Section]) -> None:
        acts = [act for section in sections for act in frame.acts_of[section.first] if act.place.callback]
        writes: dict[Id, list[Act]] = {}
        reads: dict[Id, list[Act]] = {}
        for act in acts:
            if isinstance(act.event, ev.CellWritten | ev.ColumnWritten):
                writes.setdefault(act.event.id, []).append(act)
            elif isinstance(act.event, ev.Read) and act.event.verb in ("get", "columns"):
                reads.setdefault(act.event.id, []).append(act)
        for id_, writing in writes.items():
            strays = not all(map(_is_in_own_share, writing))
            if strays or id_ in reads:  # else each worker has kept to its own rows
                others = [*map(partial(self._read, frame), reads.get(id_, ()))]
                others += self._handed_out(sections, id_) if strays else ()
                self._compare(id_, [_write(frame, act) for act in writing], others)

    def _read(self, frame: Frame, act: Act) -> _Touch:
        read, call = act.event, act.place.callback
        assert isinstance(read, ev.Read) and call
        if read.verb == "get":
            entities, used = np.array([read.entity], ev.ENTITY), self.sources.fields_used(read.site)
            return _Touch(act.step, call.stage, call.system, read.site, entities, used, "get")
        table, used = frame.storage_at(act).tables[read.table], self.sources.attributes_near(read.site)
        used = self._without_targets(used, read.site)
        return _Touch(
            act.step, call.stage, call.system, read.site, table.entities[: table.count], used, "query"
        )

    def _without_targets(self, fields: set[str] | None, site: int) -> set[str] | None:
        """Writes are steps, so a field that the code only assigns to needs no guess."""
        return fields and fields - self.sources.only_assigned(site)

    def _handed_out(self, sections: list[Section], id_: Id) -> Iterator[_Touch]:
        """Reads of a callback's own columns are no steps, so go by the fields that its code names."""
        first, stop = sections[0].first, sections[-1].stop
        tables = self.recording.state_at(first).storage.tables
        for step, call in enumerate(self.recording.events(first, stop), first):
            if not isinstance(call, ev.CallbackStarted):
                continue
            shared = {one.term: one.source for one in call.shared}
            for at, term in enumerate(self.names.systems[call.system].terms):
                if (
                    id_ in term.ids
                    and term.access not in ("none", "filter")
                    and (at in shared or (term.on_entity and term.own))
                ):
                    rows = tables[call.table].entities[call.start : call.start + call.count]
                    entities = np.array([shared[at]], ev.ENTITY) if at in shared else rows
                    used = self._without_targets(self.sources.attributes_in_system(call.site), call.site)
                    yield _Touch(step, call.stage, call.system, call.site, entities, used, "column")

    def _compare(self, id_: Id, writes: list[_Touch], others: list[_Touch]) -> None:
        writers: dict[
            str, dict[int, dict[int, _Touch]]
        ] = {}  # by field and entity: each worker's first write
        for write in writes:
            by_entity = writers.setdefault(min(write.fields or ()), {})
            for entity in write.entities.tolist():
                by_entity.setdefault(entity, {}).setdefault(write.worker, write)
        reported: set[frozenset[int]] = set()
        for touch in (*writes, *others):
            for field in sorted(writers.keys() if touch.fields is None else writers.keys() & touch.fields):
                rivals = {
                    entity: write
                    for entity in touch.entities.tolist()
                    for write in writers[field].get(entity, {}).values()
                    if write.worker != touch.worker and (touch.verb != "writes" or write.step < touch.step)
                }
                if not rivals:
                    continue
                entity, write = next(iter(rivals.items()))
                cause = frozenset([touch.system, write.system])
                if (
                    touch.verb == "writes" or cause not in reported
                ):  # a write tells more than being handed a column
                    words = partial(self._words, id_, field, entity, write, touch)
                    self.report((cause, id_), touch.step, words, (touch.site, write.site), list(rivals))
                    reported |= {cause} if touch.verb == "writes" else set()

    def _words(self, id_: Id, field: str, entity: int, write: _Touch, other: _Touch) -> Words:
        names = self.names
        does = {"writes": "writes it too", "get": "reads it with get()", "query": "reads it through a query"}
        what = (
            f"Worker {write.worker} writes {names.entity(entity)}'s {names.field(id_, field)} in "
            f"{self.at(write.system, write.site)}, while worker {other.worker} "
            f"{does.get(other.verb, 'has it among its columns')} in {self.at(other.system, other.site)}. "
            "No sync point lies between them, so on real threads either could come first."
        )
        is_reader = other.system != write.system and other.verb in ("get", "query")
        return what, self.say(facts.DataRace(other.system if is_reader else write.system, is_reader))


def _runs_beside_others(section: Section) -> bool:
    """A skipped system does not part those around it. A sync point does."""
    opener = section.opener
    return isinstance(opener, ev.SystemSkipped) or (
        isinstance(opener, ev.SystemStarted) and opener.workers > 1
    )


def _is_in_own_share(act: Act) -> bool:
    write, call = act.event, act.place.callback
    assert isinstance(write, ev.CellWritten | ev.ColumnWritten) and call
    first, last = (
        (write.row,) * 2 if isinstance(write, ev.CellWritten) else (write.row_at(0), write.row_at(-1))
    )
    return write.store == call.table and call.start <= first and last < call.start + call.count


def _write(frame: Frame, act: Act) -> _Touch:
    write = act.event
    assert isinstance(write, ev.CellWritten | ev.ColumnWritten)
    entities = (
        np.array([write.entity], ev.ENTITY)
        if isinstance(write, ev.CellWritten)
        else frame.entities_written(act, write)
    )
    return _Touch(act.step, write.stage, act.place.system, write.site, entities, {write.field}, "writes")
