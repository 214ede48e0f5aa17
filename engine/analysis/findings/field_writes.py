"""Many writes to one field, as arrays with an entry for each value."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from ... import events as ev
from ...events.fields import Array, Field
from .frame import Act, Frame


class FieldWrites(NamedTuple):
    acts: list[Act]
    made_by: Array  # a position in `acts`
    entities: Array
    old: Array
    new: Array

    def act(self, position: int) -> Act:
        act: Act = self.acts[self.made_by[position]]
        return act


def writes_to(frame: Frame, acts: Iterable[Act], field: Field) -> FieldWrites:
    """The acts are all about the field's id. Writes that reach no entity are left out."""
    kept: list[Act] = []
    cells: list[tuple[int, int, object, object]] = []
    columns: list[tuple[Array, ...]] = []
    for act in acts:
        match event := act.event:
            case ev.CellWritten() if event.field == field.name and not event.lost:
                cells.append((len(kept), event.entity, event.old, event.new))
            case ev.ValueSet() if field.name in event.new:
                cells.append((len(kept), event.entity, event.old[field.name], event.new[field.name]))
            case ev.ColumnWritten() if event.field == field.name:
                count = len(entities := frame.entities_written(act, event))
                columns.append((np.full(count, len(kept)), entities, event.old[:count], event.new[:count]))
            case _:
                continue
        kept.append(act)
    types: list[DTypeLike] = [int, ev.ENTITY, field.dtype, field.dtype]
    columns.append(tuple(np.array([cell[at] for cell in cells], type_) for at, type_ in enumerate(types)))
    return FieldWrites(kept, *map(np.concatenate, zip(*columns, strict=True)))
