"""What a reader tells of the program's real storage."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

from ... import events as ev
from ...events.fields import Array
from ...events.ids import Id


class Shape:
    """The type of a table, or one id that lies in a sparse set. A reader makes one object for each."""

    def __init__(self, type_: tuple[Id, ...] = (), is_sparse: bool = False, is_hidden: bool = False) -> None:
        self._type = type_
        self.is_sparse = is_sparse
        self.is_hidden = is_hidden  # its entities are the engine's own, and the recording gives them no ids
        self.table: int | None = None  # its number in the recording, while it has a table there

    @property
    def type(self) -> tuple[Id, ...]:
        """In the order of `Registry.rank`. A subclass may wait until now to declare their kinds."""
        return self._type

    def holds(self, id_: Id) -> bool:
        """This is asked only of a hidden one."""
        return id_ in self._type


class Seen(ABC):
    """The program's storage, as the reader last saw it."""

    def __init__(self, root: Shape) -> None:
        self.root = root  # that of the entities without ids
        root.table = ev.ROOT
        # Since the last comparison. The reader adds those that it shows. If it knows that a shape's rows
        # are the same, it may give the ids whose values may have changed, in place of None.
        self.changed: dict[Shape, set[Id] | None] = {}
        # The fields whose bytes may change when a row merely moves, as those of a std::string do.
        self.unsteady: dict[Id, set[str]] = {}

    @abstractmethod
    def entities(self, shape: Shape) -> Array:
        """In the order of their rows. A step may keep the array."""

    @abstractmethod
    def values(self, shape: Shape) -> Iterable[tuple[Id, dict[str, Array]]]:
        """Give each id that holds data, with a column for each of its fields. These may be views."""

    def values_of(self, shape: Shape, ids: set[Id]) -> Iterable[tuple[Id, dict[str, Array]]]:
        """Give the part of `values` that belongs to these ids."""
        return (one for one in self.values(shape) if one[0] in ids)

    def before_writes(self, shape: Shape, id_: Id, name: str) -> Array | None:
        """Return an unsteady column as last compared, or None if it is the same or its rows have moved."""
        return None

    def hidden(self) -> Sequence[Shape]:
        """The hidden tables that have rows."""
        return ()
