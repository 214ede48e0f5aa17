"""Events that write or read the values in columns."""

from typing import Literal, Self, TypeAlias

import numpy as np

from .about import About, Before, Touched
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

    about = About("writes", tone="write", breaks="write")
    work = 5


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

    about = About("writes", tone="write", breaks="write")

    @classmethod
    def of_rows(cls, store: int, field: Field, rows: Array | range, old: Array, new: Array) -> Self:
        """`rows` rise. Adjacent ones need no row numbers."""
        first = int(rows[0])
        scattered = None if int(rows[-1]) - first + 1 == len(rows) else np.asarray(rows, np.int32)
        return cls(store, field.id, field.name, old, new, first, scattered)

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

    @property
    def work(self) -> int:
        return 6 + self.count // (1_000 if self.scattered is None else 300)

    def touched(self, before: Before) -> Touched:
        entities = () if self.reallocated else before.in_rows(self.store, self.picks)
        return Touched(entities, (self.id,), (self.store,), (before.fields_of(self.id)[self.field],))


class ValueSet(Event):
    store: StoreNumber
    row: Count
    entity: Entity
    id: Id
    old: Values
    new: Values
    when: When = "direct"
    base: Entity = 0  # the entity whose value the engine has copied

    about = About("writes", tone="write", breaks="write")

    def touched(self, before: Before) -> Touched:
        fields = before.fields_of(self.id)
        return Touched((self.entity,), (self.id,), (self.store,), [fields[name] for name in self.new])


Write: TypeAlias = CellWritten | ColumnWritten | ValueSet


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

    about = About("surprises", tone="system", breaks="missed has or get")


# The rest occur only in a world that traces reads, as one that uses ecstep.stores does.


class ValueRead(Event):
    store: StoreNumber
    row: Count
    entity: Entity
    id: Id
    field: str
    value: Value

    about = About("looks", tone="system", breaks="read")


class ColumnRead(Event):
    store: StoreNumber
    id: Id
    field: str
    rows: np.ndarray  # rising, with no repeats

    about = About("looks", tone="system", breaks="read")
    work = 5

    def touched(self, before: Before) -> Touched:
        entities = before.in_rows(self.store, self.rows)
        return Touched(entities, (self.id,), (self.store,), (before.fields_of(self.id)[self.field],))


def _touched_in_set(
    event: "WalkStarted | SlotVisited | MemberTested | MembersTested", before: Before
) -> Touched:
    return Touched(event.subjects, ((-event.store, 0),), (event.store,))


class WalkStarted(Event):
    store: StoreNumber
    start: Count
    count: Count
    part: Count = 0
    parts: Count = 1

    about = About("looks", tone="system", breaks=None)
    touched = _touched_in_set


class SlotVisited(Event):
    store: StoreNumber
    row: Count
    entity: Entity
    appended: bool = False  # since the walk began

    about = About("looks", tone="system", breaks=None)
    touched = _touched_in_set


class MemberTested(Event):
    store: StoreNumber
    entity: Entity
    row: int  # -1 if it is no member

    about = About("looks", tone="system", breaks="read")
    touched = _touched_in_set


class MembersTested(Event):
    store: StoreNumber
    entities: Entities

    about = About("looks", tone="system", breaks="read")
    work = 5
    touched = _touched_in_set
