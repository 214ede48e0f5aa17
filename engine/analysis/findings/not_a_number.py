"""not-a-number: a field first becomes NaN or infinite."""

import math
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from ... import events as ev
from ...events.fields import Array, Field, Value
from ...events.ids import RAW_FIELD, Id, Kind
from ...events.layouts import Members, Part, Repeated, Scalar, leaf_count, leaf_layouts
from ...narration import facts, wording
from ...recording.recording import Recording
from ...recording.touched import Entities, entities_of
from ..abilities import can_write
from .check import Check, Words
from .finding import Severity
from .frame import Act, Frame, Write
from .row_tests import lineage
from .source.sources import Sources


class _Spoiled(NamedTuple):
    entities: Entities
    field: str
    old: float  # these two are the first entity's
    new: float


def _spoils(old: object, new: object) -> bool:
    if not isinstance(new, float) or not isinstance(old, float | int):
        return False
    return (math.isnan(new) and not math.isnan(old)) or (math.isinf(new) and math.isfinite(old))


def _are_spoiled(old: Array, new: Array) -> Array:
    spoiled: Array = (np.isnan(new) & ~np.isnan(old)) | (np.isinf(new) & np.isfinite(old))
    return spoiled


@lru_cache(maxsize=256)
def _float_type(field: Field) -> str:
    """Return the type of the floats that fill a field, or "". Bytes read as floats are only a guess."""
    if not isinstance(field.layout, Repeated | Members) or field.name.startswith(RAW_FIELD):
        return ""
    first, *others = {*leaf_layouts(field.layout)} or {field.layout}
    if others or not isinstance(first, Scalar) or first.dtype.kind != "f":
        return ""
    return first.type if leaf_count(field.layout) * first.size == field.dtype.itemsize else ""


def _elements(values: Value | Array, dtype: str, field: Field) -> Array:
    flat = np.frombuffer(values if isinstance(values, bytes) else np.asarray(values).tobytes(), dtype)
    return flat.reshape(-1, field.dtype.itemsize // flat.itemsize)


def _nan_rows(values: Array, field: Field) -> Array:
    if dtype := _float_type(field):
        return np.flatnonzero(np.isnan(_elements(values, dtype, field)).any(axis=1))
    return np.flatnonzero(np.isnan(values) if values.dtype.kind == "f" else ())


class NotANumber(Check):
    kind = "not-a-number"
    needs = ()

    def __init__(self, recording: Recording, sources: Sources) -> None:
        super().__init__(recording, sources)
        self._origins: dict[Id, dict[int, int]] = {}  # for each spoiled value, the site where that began
        self._spread: dict[int, dict[str, None]] = {}  # for each such site, the fields that followed
        self._counted: dict[tuple[int, int, Severity], set[int]] = {}  # entities, by section and site

    def look_at(self, frame: Frame) -> None:
        self._counted = {}
        if type(start := frame.sections[0].opener) is ev.Snapshot and start.frame:
            self._look_at_start(start)
        turn, read_origin = None, None  # the origin of a spoiled value that this turn of the loop has read
        for act in frame.acts:
            event = act.event
            if type(event) is ev.CellWritten and type(event.new) is float and math.isfinite(event.new):
                continue  # the commonest write
            if isinstance(event, ev.ValueSet) and event.when == "initial":
                continue  # C leaves a new component's memory as it was
            if isinstance(event, Write):
                for spoiled in self._spoiled(frame, act, event):
                    self._take(frame, act, event, spoiled, read_origin if act.place is turn else None)
            elif type(event) is ev.Read and (origins := self._origins.get(event.id)):
                origin = (
                    next(iter(origins.values())) if event.verb == "columns" else origins.get(event.entity)
                )
                if origin is not None:
                    turn, read_origin = act.place, origin

    def _look_at_start(self, start: ev.Snapshot) -> None:
        """An engine may use NaN as a marker, so its kinds count only if the game can write them."""
        own = [term for one in start.systems if not one.of_engine for term in one.all_terms]
        storage, found = self.recording.state_at(0).storage, dict[str, list[tuple[Id, Array]]]()
        for store in (*storage.tables.values(), *storage.sparse.values()):
            for field in store.fields if store.count else ():
                entities = store.entities[: store.count][
                    _nan_rows(store.columns[field][: store.count], field)
                ]
                if len(entities) and (
                    not self.names.spec(field.id).of_engine or can_write(tuple(own), field.id)
                ):
                    found.setdefault(self.names.field(field.id, field.name), []).append((field.id, entities))
        if found:
            (label, [(id_, entities), *_]), *others = found.items()
            what = (
                f"{wording.owned(self.names, entities.item(0), id_, label)} already holds NaN "
                f"when the recording starts, after frame {start.frame:,}."
            )
            if others:
                also = wording.listed([label for label, _ in others], 6)
                what += f" So {'do' if others[1:] else 'does'} {also}."
            cure = "The write that made it is not in this recording. To find it, record the earlier frames."
            affected = np.unique(np.concatenate([some for parts in found.values() for _, some in parts]))
            self.report("start", 0, lambda: (what, cure), (), affected, "note")

    def _spoiled(self, frame: Frame, act: Act, event: Write) -> list[_Spoiled]:
        kind = self.names.registry.kinds[event.id[0]]
        spoiled = self._spoiled_fields(frame, act, event)
        return [*spoiled, *self._spoiled_elements(frame, act, event, kind)] if kind.spec.layouts else spoiled

    def _spoiled_elements(self, frame: Frame, act: Act, event: Write, kind: Kind) -> Iterator[_Spoiled]:
        """Look into the fields that are arrays of floats, such as matrices."""
        for name in event.new if isinstance(event, ev.ValueSet) else [event.field]:
            field = kind.fields[name]
            if not (dtype := _float_type(field)):
                continue
            pair = (
                (event.old[name], event.new[name])
                if isinstance(event, ev.ValueSet)
                else (event.old, event.new)
            )
            old, new = (_elements(one, dtype, field) for one in pair)
            if np.isfinite(new).all():
                continue
            if isinstance(event, ev.ColumnWritten):
                entities = frame.entities_written(act, event)
            else:
                entities = np.array([event.entity], ev.ENTITY)
            rows, places = _are_spoiled(old, new)[: len(entities)].nonzero()
            if len(rows) and field.layout:
                part = next(islice(Part(name, 0, field.layout).leaves(), places[0], None))
                first = rows[0], places[0]
                yield _Spoiled(entities[np.unique(rows)], part.path, old.item(first), new.item(first))

    def _spoiled_fields(self, frame: Frame, act: Act, event: Write) -> list[_Spoiled]:
        if not isinstance(event, ev.ColumnWritten):
            values = event.new.values() if isinstance(event, ev.ValueSet) else (event.new,)
            if all(type(value) is not float or math.isfinite(value) for value in values):
                return []
            cells = frame.cells(act, (event.entity,))
            return [
                _Spoiled((one.entity,), one.field, float(one.old or 0), float(one.new))
                for one in cells
                if _spoils(one.old, one.new)
            ]
        old, new = event.old, event.new
        if new.dtype.kind != "f" or 0 not in np.isfinite(new).tobytes():
            return []
        entities = frame.entities_written(act, event)
        at = np.flatnonzero(_are_spoiled(old, new))
        at = at[at < len(entities)]
        return [_Spoiled(entities[at], event.field, old.item(at[0]), new.item(at[0]))] if len(at) else []

    def _take(self, frame: Frame, act: Act, event: Write, spoiled: _Spoiled, origin: int | None) -> None:
        entity, site = int(spoiled.entities[0]), event.site
        system = self._writer(frame, act, entity)
        flow = self.sources.flow(site, spoiled.field)
        is_spelled = flow is not None and ("nan" if math.isnan(spoiled.new) else "inf") in flow.spelled_out
        if is_spelled and system == ev.NO_SYSTEM:
            return  # a marker for "none yet", which the set-up puts there on purpose
        severity: Severity = "note" if is_spelled and math.isinf(spoiled.new) else "warning"
        if origin is None and site not in self._spread:
            origin = self._origin_in_own_row(system, entity)
        if origin is None and system != ev.NO_SYSTEM and self.names.systems[system].of_engine:
            above = lineage(frame.storage_at(act), entity).tolist()
            origins = (self._origin_in_own_row(system, one) for one in above)
            origin = next((one for one in origins if one is not None), None)
        if origin is None or site in self._spread:
            words = partial(self._words, system, event, spoiled, is_spelled)
            # One assignment of a vector is a write to each of its fields.
            counted = self._counted.setdefault((act.place.section.first, site, severity), set())
            if fresh := [one for one in map(int, spoiled.entities) if one not in counted]:
                counted.update(fresh)
                self.report(site, act.step, words, (site,), np.array(fresh, ev.ENTITY), severity)
            if severity == "note":
                return
            self._spread.setdefault(origin := site, {})
        else:
            self._spread[origin][self.names.field(event.id, spoiled.field)] = None
        self._origins.setdefault(event.id, {}).update(dict.fromkeys(map(int, spoiled.entities), origin))

    def _writer(self, frame: Frame, act: Act, entity: int) -> int:
        """A merge writes what a system or an observer has queued."""
        for merge in frame.merges:
            if merge.sync is act.place.section and not act.place.observer:
                queued = [*(one for _, one in merge.entries), *frame.queued_by_observers(merge.sync).values()]
                sets = [one for one in queued if one.site == act.event.site and one.op == "set"]
                if len({one.system for one in sets}) > 1:
                    sets = [one for one in sets if entity in entities_of(one)]
                return sets[0].system if sets else ev.NO_SYSTEM
        return act.place.author

    def _origin_in_own_row(self, system: int, entity: int) -> int | None:
        terms = chain(*self.names.systems[system].queries) if system != ev.NO_SYSTEM else ()
        origins = (self._origins.get(id_, {}).get(entity) for term in terms for id_ in term.ids)
        return next((origin for origin in origins if origin is not None), None)

    def _words(self, system: int, event: Write, spoiled: _Spoiled, is_spelled: bool) -> Words:
        names, is_nan = self.names, math.isnan(spoiled.new)
        label = names.field(event.id, spoiled.field)
        what = (
            f"{self.at(system, event.site)} changes {names.entity(int(spoiled.entities[0]))}'s {label} "
            f"from {wording.number(spoiled.old)} to {'NaN' if is_nan else wording.number(spoiled.new)}."
        )
        if spread := [one for one in self._spread.get(event.site, ()) if one != label]:
            stop = "stops" if len(spread) == 1 else "stop"
            what += f" After that, {wording.all_of(spread)} {stop} being finite too."
        causes = (
            "0 / 0, the root or logarithm of a negative number, or arithmetic on an infinite value"
            if is_nan
            else "a division by zero, the logarithm of zero, or a value that grows without bound"
        )
        return what, self.say(facts.NotANumber(causes, is_spelled))
