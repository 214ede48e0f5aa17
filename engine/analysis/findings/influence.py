"""How far what one system writes reaches, through the systems that follow it in a frame."""

from functools import cached_property
from typing import TypeAlias

import numpy as np

from ... import events as ev
from ...events.fields import Array
from ...events.ids import Id
from ...query.terms_on_ids import mentions
from ...recording.sections import Section
from ...recording.touched import entities_of
from ...storage.index import slots_of
from .field_access import access_of
from .frame import Act, Frame, Write

Part: TypeAlias = tuple[Id, str]  # a field of an id, or "" for having that id at all
Parts: TypeAlias = dict[Part, Array]  # each with its entities, which may repeat

_NOBODY = np.zeros(0, ev.ENTITY)


def _joined(pieces: dict[Part, list[Array]]) -> Parts:
    return {part: np.concatenate(arrays) for part, arrays in pieces.items()}


def _are_among(entities: Array, others: Array) -> Array:
    """Slots lie close together, so numpy can look them up in a table and need not sort."""
    return np.isin(slots_of(entities), slots_of(others))


class _Run:
    """One system's turn in the frame: the entities that it was given, and what it read and wrote."""

    def __init__(self, frame: Frame, section: Section) -> None:
        self._frame, self._names = frame, frame.recording.catalog
        self.system = self._names.systems[section.system]
        self._acts = [act for act in frame.acts_of[section.first] if not act.place.observer]
        self._shared = frame.shared_fields.get(section.first, [])
        self.rows = frame.given(section)

    def _written_by(self, act: Act, event: Write) -> tuple[Array, dict[str, Array]]:
        """Return the entities, and for each field whether their values changed."""
        if isinstance(event, ev.ColumnWritten):
            entities = self._frame.entities_written(act, event)
            return entities, {event.field: (event.old != event.new)[: len(entities)]}
        cells = self._frame.cells(act, (event.entity,))
        return np.array([event.entity], ev.ENTITY), {
            one.field: np.array([one.old != one.new]) for one in cells
        }

    @cached_property
    def _writes(self) -> list[tuple[Part, Array, Array]]:
        return [
            ((act.event.id, field), entities, is_changed)
            for act in self._acts
            if isinstance(act.event, Write)
            for entities, fields in [self._written_by(act, act.event)]
            for field, is_changed in fields.items()
        ]

    @cached_property
    def written(self) -> Parts:
        pieces: dict[Part, list[Array]] = {}
        for part, entities, _ in self._writes:
            pieces.setdefault(part, []).append(entities)
        return _joined(pieces)

    @cached_property
    def outputs(self) -> Parts:
        """What it wrote, and what its code writes in a branch that did not run in this frame."""
        pieces = {part: [entities] for part, entities in self.written.items()}
        for term in self.system.terms:
            is_column = term.on_entity and term.operator != "not"
            for id_ in (one for one in term.ids if is_column and one[0] >= 0 and one[1] >= 0):
                access = access_of(self._names, self._frame.sources, self.system, id_)
                is_declared = not access.is_complete and term.access in ("out", "inout")
                for field in self._names.registry.fields_of(id_) if is_declared else access.writes:
                    pieces.setdefault((id_, field), []).append(self.rows)
        return _joined(pieces)

    @cached_property
    def queued(self) -> Parts:
        pieces: dict[Part, list[Array]] = {}
        for act in self._acts:
            if isinstance(act.event, ev.Enqueued | ev.BulkEnqueued):
                command = act.event.command
                for field in command.values or [""]:
                    pieces.setdefault((command.id, field), []).append(
                        np.array(entities_of(command), ev.ENTITY)
                    )
        return _joined(pieces)

    def changed(self, id_: Id) -> Array:
        found = (entities[is_changed] for part, entities, is_changed in self._writes if part[0] == id_)
        return np.concatenate([_NOBODY, *found])

    @cached_property
    def _lookups(self) -> dict[Id, list[tuple[Act, ev.Read]]]:
        found: dict[Id, list[tuple[Act, ev.Read]]] = {}
        for act in (*self._acts, *(act for act, term in self._shared if term.access != "out")):
            if isinstance(act.event, ev.Read) and act.event.verb in ("get", "columns"):
                found.setdefault(act.event.id, []).append((act, act.event))
        return found

    def reached_by(self, part: Part, entities: Array) -> Array | None:
        """Return the rows whose results depend on these values, or None if all that it writes may."""
        id_, field = part
        terms = [term for term in self.system.terms if term.on_entity and mentions(term, id_)]
        if field:
            terms = [term for term in terms if term.access not in ("out", "none", "filter")]
            is_used = terms or id_ in self._lookups
            if not is_used or not access_of(self._names, self._frame.sources, self.system, id_).may_read(
                field
            ):
                return _NOBODY
        looked_at = [_NOBODY]
        for act, read in self._lookups.get(id_, ()) if field else ():
            if read.verb == "get":
                looked_at.append(np.array([read.entity], ev.ENTITY))
            elif table := self._frame.storage_at(act).tables.get(read.table):
                looked_at.append(table.entities[: table.count])
        found = np.concatenate(looked_at)
        found = found[_are_among(found, entities)]
        if not _are_among(found, self.rows).all():
            return None
        return self.rows[_are_among(self.rows, entities)] if terms else found


class Influence:
    """Get it with `frame.derived(Influence)`."""

    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        self._runs: dict[int, _Run] = {}  # by the first step of their section
        self._answers: dict[tuple[int, int, Id], bool] = {}

    def reaches(self, reader: Section, writer: Section, id_: Id) -> bool:
        """Say whether what `reader` writes goes into what `writer` then writes to this id."""
        if (key := (reader.first, writer.first, id_)) not in self._answers:
            self._answers[key] = self._follow(reader, writer, id_)
        return self._answers[key]

    def _run(self, section: Section) -> _Run:
        if section.first not in self._runs:
            self._runs[section.first] = _Run(self._frame, section)
        return self._runs[section.first]

    def _follow(self, reader: Section, writer: Section, id_: Id) -> bool:
        reached, waiting = dict(self._run(reader).outputs), dict(self._run(reader).queued)
        is_passed_on = False  # the id has got the reader's values by way of another id
        for section in self._frame.sections:
            if not reader.first < section.first <= writer.first or not (reached or waiting):
                continue
            if section.kind == "sync":
                _add(reached, waiting, None)
                waiting = {}
            elif isinstance(section.opener, ev.SystemStarted):
                run = self._run(section)
                inputs = {part: run.reached_by(part, entities) for part, entities in reached.items()}
                inputs = {part: rows for part, rows in inputs.items() if rows is None or len(rows)}
                known = [rows for rows in inputs.values() if rows is not None]
                rows = np.concatenate([_NOBODY, *known]) if len(known) == len(inputs) else None
                outputs = _only(run.outputs, rows) if inputs else {}
                writes_id = any(part[0] == id_ for part in outputs)
                is_passed_on |= writes_id and any(part[0] != id_ for part in inputs)
                if section.first == writer.first:
                    # A value that the reader sets and the writer leaves as it is has gone into nothing.
                    return writes_id and (is_passed_on or bool(_only({(id_, ""): run.changed(id_)}, rows)))
                for part in reached.keys() & run.written.keys():  # overwritten, unless it is passed on
                    reached[part] = reached[part][~_are_among(reached[part], run.written[part])]
                _add(reached, outputs, None)
                _add(waiting, run.queued, rows)
        return False


def _only(parts: Parts, rows: Array | None) -> Parts:
    kept = {part: all_ if rows is None else all_[_are_among(all_, rows)] for part, all_ in parts.items()}
    return {part: entities for part, entities in kept.items() if len(entities)}


def _add(parts: Parts, more: Parts, rows: Array | None) -> None:
    for part, entities in _only(more, rows).items():
        known = parts.get(part, _NOBODY)
        parts[part] = np.concatenate([known, entities[~_are_among(entities, known)]])
