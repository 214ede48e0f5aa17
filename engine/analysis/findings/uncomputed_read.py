"""unset-read, for systems: one uses the zeros of a new component before another has computed its value."""

from collections import deque
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from ... import events as ev
from ...events.fields import Array, Field, Value
from ...events.ids import Id
from ...events.terms import Term
from ...narration import facts, wording
from ...query.terms_on_ids import holds_value, mentions
from ...recording.recording import Recording
from ...recording.sections import Section
from ...recording.touched import entities_of
from ...storage.inheritance import base_with
from .check import Check, Words
from .field_writes import FieldWrites, writes_to
from .finding import Severity
from .frame import Act, Frame, Write
from .reading import Readers, Reading, as_array
from .row_tests import are_owners, passing
from .source.sources import Sources


class _Early(NamedTuple):
    read: Act
    write: Act
    entity: int
    field: Field
    value: Value


class UncomputedRead(Check):
    kind = "unset-read"
    part = "systems"
    needs = ("visits",)
    trusts_callbacks = True

    def __init__(self, recording: Recording, sources: Sources) -> None:
        super().__init__(recording, sources)
        self._readers = Readers(self.names, sources)
        self._frames: deque[Frame] = deque(maxlen=3)  # it is added in one, read in the next, and then written
        self._ran: set[int] = set()  # the systems of the frame before
        self._early: dict[tuple[int, Id], dict[int, _Early]] = {}  # by writer, the first of each reader
        self._outputs = lru_cache(maxsize=64)(self._outputs_of)

    def look_at(self, frame: Frame) -> None:
        self._frames.append(frame)
        runs = [(one.opener.system, one) for one in frame.sections if type(one.opener) is ev.SystemStarted]
        before, self._ran = self._ran, {system for system, _ in runs}
        if not any(one.moves_any_rows for one in self._frames):  # so no component is new
            return
        outputs = self._outputs(frozenset(before | self._ran))
        looked_up = {
            act.event.id
            for one in (self._frames if outputs and self.names.holds("reads") else ())
            for act in one.acts
            if type(act.event) is ev.Read
        }
        for system, section in runs:
            for id_, is_wanted in outputs.get(system, ()):
                if is_wanted or id_ in looked_up:
                    self._check(section, id_)

    def _outputs_of(self, ran: frozenset[int]) -> dict[int, list[tuple[Id, bool]]]:
        """Return the ids of their [out] terms, each with whether the query of another of them may read it."""
        terms = [(one, term) for one in sorted(ran) for term in self.names.systems[one].terms]
        read = [(one, term) for one, term in terms if term.access in ("default", "in", "inout")]
        outputs: dict[int, list[tuple[Id, bool]]] = {}
        for writer, out in terms:
            for id_ in out.ids if out.access == "out" and out.on_entity else ():
                if min(id_) >= 0:
                    is_wanted = any(one != writer and mentions(term, id_) for one, term in read)
                    outputs.setdefault(writer, []).append((id_, is_wanted))
        return outputs

    def _check(self, section: Section, id_: Id) -> None:
        frame = self._frames[-1]
        acts = [act for act in _writes_in(frame, section, id_) if not act.place.observer]
        for field in self.names.registry.fields_of(id_).values() if acts else ():
            writes = writes_to(frame, acts, field)
            is_first = (writes.old == field.zero) & (writes.new != field.zero)
            if is_first.any() and self._find_readers(section, field, writes, is_first):
                return

    def _before(self, section: Section) -> Iterator[tuple[Frame, Section]]:
        for frame in reversed(self._frames):
            yield from ((frame, one) for one in reversed(frame.sections) if one.first < section.first)

    def _find_readers(self, section: Section, field: Field, writes: FieldWrites, is_first: Array) -> bool:
        """Go back to where each entity got the component. One that was written on the way drops out."""
        writer, id_, entities = section.system, field.id, writes.entities[is_first]
        readings: list[tuple[Frame, Reading]] = []
        unset: dict[bool, list[Array]] = {True: [], False: []}  # by whether a value of zero would have shown
        for frame, earlier in self._before(section):
            if earlier.system == writer:  # it has had its chance, so zero was the value
                entities = entities[~np.isin(entities, frame.given(earlier))]
            entities = entities[~np.isin(entities, _given_values(frame, earlier, id_))]
            if not len(entities):
                break
            if earlier.kind == "system" and earlier.frame >= section.frame - 1:
                found = self._readers.readings(frame, earlier, id_, field.name)
                readings += [(frame, one) for one in found if self._counts(one, writer)]
            if frame.moves_rows(earlier):
                had = are_owners(frame.rows_before(earlier), entities, id_)
                is_seen = self.names.holds("commands" if earlier.kind == "sync" else "operations")
                unset[is_seen].append(entities[~had])
                entities = entities[had]
        is_found = False
        for is_seen, parts in unset.items() if readings else ():
            entities = self._not_copied(section, np.concatenate([entities[:0], *parts]), id_)
            for frame, reading in reversed(readings) if len(entities) else ():
                if len(read := self._read_and_used(frame, reading, entities, id_)):
                    at = np.flatnonzero(is_first & (writes.entities == read[0]))[0]
                    early = _Early(reading.act, writes.act(at), read.item(0), field, writes.new.item(at))
                    is_found |= self._take(early, read, is_seen)
        return is_found

    def _counts(self, reading: Reading, writer: int) -> bool:
        place = reading.act.place
        return (
            reading.entities is not None
            and not place.observer
            and place.system != writer
            and (reading.is_sure or (reading.is_own and not self.names.holds("operations")))
        )

    def _not_copied(self, section: Section, entities: Array, id_: Id) -> Array:
        """A copy of a base's value counts as a value."""
        rows = self._frames[-1].rows_before(section)
        kept: Array = entities[~passing(rows, entities, lambda one: base_with(rows, rows.ids_of(one), id_))]
        return kept

    def _read_and_used(self, frame: Frame, reading: Reading, unset: Array, id_: Id) -> Array:
        """A reader that could have changed its row and did not, as when a speed is zero, has lost nothing."""
        act = reading.act
        read: Array = unset[np.isin(unset, as_array(() if reading.entities is None else reading.entities))]
        read = read[are_owners(frame.storage_at(act), read, id_)]
        if not (len(read) and any(map(self._is_writable, self.names.systems[act.place.system].terms))):
            return read
        changed = _changed_in(frame, act.place.section)
        if reading.is_own:
            read = read[np.isin(read, changed)]
        return read if reading.is_own or np.isin(as_array(frame.own_rows(act)), changed).any() else read[:0]

    def _is_writable(self, term: Term) -> bool:
        is_column = term.on_entity and term.own and holds_value(term, self.names.registry)
        return is_column and term.access in ("default", "inout", "out")

    def _take(self, early: _Early, entities: Array, is_seen: bool) -> bool:
        read, write, id_ = early.read, early.write, early.field.id
        cause, reader = (write.place.system, id_), read.place.system
        known = self._early.get(cause, {})
        step = read.step if read.place.section.frame == write.place.section.frame else write.step
        sites = read.event.site, self.names.systems[reader].site
        words = partial(self._words, known, is_seen)
        severity: Severity = "warning" if is_seen else "note"
        if is_taken := self.report(
            cause, step, words, sites, entities, severity, ("reads early", reader, id_)
        ):
            self._early.setdefault(cause, known).setdefault(reader, early)
        return is_taken

    def _words(self, known: dict[int, _Early], is_seen: bool) -> Words:
        names, ((reader, (read, write, entity, field, value)), *others) = self.names, known.items()
        writer, label = write.place.system, names.id(field.id)
        is_same_frame = read.place.section.frame == write.place.section.frame
        verb = "reads" if names.holds("reads") else "is given"
        added = "was added without a value" if is_seen else "is new, and holds only zeros"
        what = (
            f"{self.at(reader, read.event.site)} {verb} {names.entity(entity)}'s {names.label(field)} "
            f"before it is computed: {label} {added}. {self.at(writer, write.event.site)} writes "
            f"{wording.field_value(names, field.id, field.name, value)} there only "
            f"{'later in the frame' if is_same_frame else 'in the next frame'}."
        )
        if others:
            what += f" The same goes for {wording.all_systems(names, (one for one, _ in others))}."
        if is_same_frame and not others:
            fact = facts.Reorder(reader, "after", writer)
        else:
            fact = facts.Reorder(writer, "before", min(known, key=lambda one: known[one].read.step))
        return what, f"To read the computed value, {self.say(fact)}. Or give {label} a value as it is added."


def _writes_in(frame: Frame, section: Section, id_: Id) -> list[Act]:
    return [
        act for act in frame.acts_of[section.first] if isinstance(act.event, Write) and act.event.id == id_
    ]


def _given_values(frame: Frame, section: Section, id_: Id) -> Array:
    """A trace has no write of zeros over zeros, but it may have the command."""
    singles, columns = [], []
    for act in frame.acts_of[section.first]:
        match event := act.event:
            case ev.ColumnWritten() if event.id == id_:
                columns.append(frame.entities_written(act, event))
            case ev.CellWritten() | ev.ValueSet() if event.id == id_:
                singles.append(event.entity)
            case ev.Enqueued(command=command) | ev.BulkEnqueued(command=command):
                if command.op == "set" and command.id == id_:
                    columns.append(as_array(entities_of(command)))
    return np.concatenate([as_array(singles), *columns])


def _changed_in(frame: Frame, section: Section) -> Array:
    """Return the entities whose values the system changes, or for which it queues a change."""
    singles, columns = [], []
    for act in frame.acts_of[section.first]:
        match event := act.event:
            case ev.ColumnWritten():
                entities = frame.entities_written(act, event)
                columns.append(entities[(event.old != event.new)[: len(entities)]])
            case ev.CellWritten() | ev.ValueSet():
                singles += [cell.entity for cell in frame.cells(act, (event.entity,)) if cell.old != cell.new]
            case ev.Enqueued(command=command) | ev.BulkEnqueued(command=command):
                columns.append(as_array(entities_of(command)))
    return np.concatenate([as_array(singles), *columns])
