"""The steps that write one value, or that give an entity an id or take it away, in either direction."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from ... import events as ev
from ...events.fields import Value
from ...events.ids import NO_ID
from ...recording.recording import Recording
from ..history import as_stored, is_same
from .question import Question

_KINDS = ev.with_effect("writes", "changes ids", "places rows")


class Touch(NamedTuple):
    step: int
    what: Literal["write", "lost write", "gain", "loss", "birth"]  # a birth without the id
    old: Value | None = None
    new: Value | None = None

    @property
    def is_change(self) -> bool:
        return self.what != "lost write" and not (self.what == "write" and is_same(self.old, self.new))


def touches(recording: Recording, asked: Question, steps: range, forward: bool = False) -> Iterator[Touch]:
    """Nothing is replayed but to find the entity's row again, after a step that may have moved it."""
    entity, registry = asked.entity, recording.catalog.registry
    column = asked.column(recording.catalog) if asked.field else None
    store: int | None = None
    row: int | None = None
    for step, event in recording.scan(range(max(steps.start, 1), steps.stop), _KINDS, forward):
        if not isinstance(event, ev.Write):
            subjects = event.subjects
            if isinstance(subjects, np.ndarray):  # these fill their holes with no step of their own
                row = None
            if entity in subjects:
                store = row = None
                yield from _changed_ids(recording, asked, step, event)
        elif event.id[0] == registry.parent and asked.id[0] == registry.child_of:
            yield from _changed_ids(recording, asked, step, event)
        elif column and event.id[0] == asked.id[0] and (event.id == asked.id or event.store < 0):
            name = column.whole.name
            if name not in (event.new if isinstance(event, ev.ValueSet) else (event.field,)):
                continue
            if isinstance(event, ev.ColumnWritten):
                if store not in (None, event.store):
                    continue
                if row is None:
                    storage = recording.rows_at(step)
                    if not asked.holds(storage):
                        continue
                    place, row = storage.place_of(entity, asked.id)
                    store = place.id
                if store != event.store or (at := event.position_of(row)) is None:
                    continue
                old, new, is_lost = event.old.item(at), event.new.item(at), event.reallocated
            elif event.entity != entity:
                continue
            elif isinstance(event, ev.ValueSet):
                old, new, is_lost = event.old[name], event.new[name], False
            else:
                old, new, is_lost = event.old, event.new, bool(event.lost)
            old, new = (column.pick(as_stored(column.whole, one)) for one in (old, new))
            if column is column.whole or not is_same(old, new):
                yield Touch(step, "lost write" if is_lost else "write", old, new)


def last_change(recording: Recording, asked: Question, steps: range) -> tuple[Question, Touch] | None:
    """Return the field of the id that changes last, and that change. Of one line's, it is the first."""
    written: set[str] = set()  # on any entity, perhaps. The other fields need no search.
    for _, event in recording.scan(steps, ev.with_effect("writes")):
        may_be_own = getattr(event, "entity", asked.entity) == asked.entity
        if may_be_own and isinstance(event, ev.Write) and event.id[0] == asked.id[0]:
            written.update(event.new if isinstance(event, ev.ValueSet) else (event.field,))
    found: tuple[Question, Touch] | None = None
    for name in recording.catalog.registry.kinds[asked.id[0]].fields:
        of_field = asked._replace(field=name)
        writes = (one for one in touches(recording, of_field, steps) if one.what == "write" and one.is_change)
        if name in written and (touch := next(writes, None)):
            if not found or _line_and_turn(recording, found[1]) != _line_and_turn(recording, touch):
                found = of_field, touch
            steps = range(touch.step + 1, steps.stop)
    return found


def _line_and_turn(recording: Recording, touch: Touch) -> tuple[int, int]:
    return recording.event(touch.step).site, recording.outline.section_at(touch.step).first


def _changed_ids(recording: Recording, asked: Question, step: int, event: ev.Event) -> Iterator[Touch]:
    is_born = asked.entity in event.created
    if not is_born and event.about.effect == "places rows":
        return
    if isinstance(event, ev.RowMoved):
        kinds = (asked.id[0], recording.catalog.registry.parent)
        if asked.id == NO_ID or not any(kind in kinds for kind, _ in recording.touched(step).ids):
            return
    had = not is_born and asked.holds(recording.rows_at(step - 1))
    if had != asked.holds(recording.rows_at(step)):
        yield Touch(step, "loss" if had else "gain")
    elif is_born:
        yield Touch(step, "birth")
