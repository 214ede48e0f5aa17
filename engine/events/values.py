"""Events that write or read the values in columns."""

from typing import Literal, Self, TypeAlias

import numpy as np

from .base import NO_SYSTEM, Count, Data, Entities, Entity, Event, Site, StoreNumber, SystemOrNone
from .fields import Array, Field, Value, Values
from .ids import Id, IdPattern

# "copied" and "reset" take the value from a base: for a new component, and for one whose removal is queued.
When: TypeAlias = Literal["direct", "in-place", "merge", "copied", "reset", "initial"]


class CellWritten(Event):
    store: StoreNumber
    row: Count
    entity: Entity
    id: Id
    field: str
    old: Value
    new: Value
    lost: Literal["stale", "reallocated"] | None = None
    stray: bool = False  # the running system did it, and it is not known in which callback


class ColumnWritten(Event):
    """One field is written in several rows: those in `scattered`, or else adjacent ones from `start`."""

    store: StoreNumber
    id: Id
    field: str
    old: np.ndarray
    new: np.ndarray
    start: Count = 0
    scattered: np.ndarray | None = None  # rising, with no repeats
    stale: Count = 0  # how many of the rows lie past the table's end
    reallocated: bool = False
    base: Entity = 0  # the entity whose value the engine has copied
    stray: bool = False  # as in CellWritten

    @classmethod
    def of_rows(cls, store: int, field: Field, rows: Array | range, old: Array, new: Array) -> Self:
        """`rows` rise. Adjacent ones need no row numbers."""
        are_adjacent = rows[-1] - rows[0] + 1 == len(rows)
        scattered = None if are_adjacent else np.asarray(rows, np.int32)
        return cls(store, field.id, field.name, old, new, int(rows[0]), scattered)

    @property
    def count(self) -> int:
        return len(self.new)

    @property
    def picks(self) -> Array | slice:
        """The rows as an index into a column."""
        return slice(self.start, self.start + len(self.new)) if self.scattered is None else self.scattered

    @property
    def rows(self) -> Array:
        return np.arange(self.start, self.start + len(self.new)) if self.scattered is None else self.scattered

    def row_at(self, position: int) -> int:
        return (
            self.start + position % len(self.new) if self.scattered is None else self.scattered.item(position)
        )

    def position_of(self, row: int) -> int | None:
        """Return where a row's values stand in `old` and `new`, or None if it was not written."""
        if self.scattered is None:
            position = row - self.start
        else:
            position = int(self.scattered.searchsorted(self.scattered.dtype.type(max(row, 0))))
        return position if 0 <= position < len(self.new) and self.row_at(position) == row else None


class ValueSet(Event):
    store: StoreNumber
    row: Count
    entity: Entity
    id: Id
    old: Values
    new: Values
    when: When = "direct"
    base: Entity = 0  # the entity whose value the engine has copied


class Death(Data):
    """The delete that an entity died of. `through` is the dying target that took it along."""

    system: SystemOrNone = NO_SYSTEM
    site: Site = 0
    through: Entity = 0
    is_known: bool = True


class Missed(Event):
    verb: Literal["has", "get"]
    entity: Entity
    id: IdPattern
    queued: bool = False  # a command that adds the id is waiting
    death: Death | None = None  # given if the entity is dead


# The rest occur only in a world that traces reads, as one that uses ecstep.stores does.


class ValueRead(Event):
    store: StoreNumber
    row: Count
    entity: Entity
    id: Id
    field: str
    value: Value


class ColumnRead(Event):
    store: StoreNumber
    id: Id
    field: str
    rows: np.ndarray  # rising, with no repeats


class WalkStarted(Event):
    store: StoreNumber
    start: Count
    count: Count
    part: Count = 0
    parts: Count = 1


class SlotVisited(Event):
    store: StoreNumber
    row: Count
    entity: Entity
    appended: bool = False  # since the walk began


class MemberTested(Event):
    store: StoreNumber
    entity: Entity
    row: int  # -1 if it is no member


class MembersTested(Event):
    store: StoreNumber
    entities: Entities
