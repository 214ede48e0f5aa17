"""The records of a Bevy trace. Each is a tag, a size, and its fields as one MessagePack array.

Kinds and archetypes have Bevy's own numbers. Systems, conditions and places are numbered by the plugin.
An entity is its index, plus its generation times 2**32. Lists of entities are packed as little-endian u64.
"""

from typing import Literal, NamedTuple, TypeAlias

from ...events.layouts import Layout

NO_PLACE = 0

# Declarations come before their first use, and may stand anywhere.


class Kind(NamedTuple):
    """A component or resource. A value is packed as its layout says, which is not how it lies in memory."""

    number: int
    path: str
    is_resource: bool  # or NonSend data, which is on no entity
    is_sparse: bool
    size: int  # in memory, so 0 for a marker
    layout: Layout | None  # None if nothing of it can be read
    is_whole: bool  # the layout leaves nothing out, or else each of its messages has a Sent


class Archetype(NamedTuple):
    number: int
    kinds: list[int]


class Source(NamedTuple):
    file: str
    text: str
    is_newer: bool  # than the program


class Place(NamedTuple):
    """Only the game's own files have a Source."""

    number: int
    file: str
    line: int


class Text(NamedTuple):
    """A value holds only its number. That of the empty text is 0."""

    number: int
    start: str
    is_cut: bool


class Access(NamedTuple):
    """One query or resource among a system's parameters."""

    reads: list[int]  # these include the writes
    writes: list[int]
    any_access: Literal["", "in", "inout"]  # as for EntityRef or EntityMut
    filters: list[tuple[list[int], list[int]]]  # an archetype must fit one: have these, and lack those


class System(NamedTuple):
    number: int
    path: str
    schedule: str
    role: Literal["plain", "commands", "exclusive", "sync", "automatic sync"]
    access: list[Access] | None  # None if it was added too late for that to be seen


class Condition(NamedTuple):
    number: int
    path: str
    set: str  # the name of the system set that it guards, or "" for one system


class Built(NamedTuple):
    """It comes before a schedule's first run, and again when that has changed."""

    schedule: str
    order: list[int]  # of its systems and sync points
    edges: list[tuple[int, int]]  # the first must run before the second
    guards: list[tuple[int, list[int]]]  # a condition, and the systems that it guards


class Conflicts(NamedTuple):
    """It follows at the end of a frame in which the schedule was built."""

    schedule: str
    pairs: list[tuple[int, int, list[int]]]  # two systems, and the kinds unless one can touch anything


# What runs. Storage records tell what has changed since the record of this group before them.


class Frame(NamedTuple):
    """The storage records before it tell what has changed between frames."""

    number: int
    is_continuous: bool  # the frame before was recorded too


class Entered(NamedTuple):
    """A schedule starts. That may be inside an exclusive system, or inside a system's commands."""

    schedule: str


class Left(NamedTuple):
    """After the last of a frame, storage records tell what has changed without being marked."""


class Refused(NamedTuple):
    """It was false. A set's conditions are asked once, before its first system."""

    condition: int


class Started(NamedTuple):
    system: int


class Applying(NamedTuple):
    """The system's commands are applied. Those that follow each other are one sync point."""

    system: int


class Ended(NamedTuple):
    """It closes the last Started or Applying that is open."""

    nanoseconds: int  # without the plugin's own work, and without the schedules that ran inside
    outcome: Literal["", "skipped", "failed"]  # for want of a parameter, or by returning an error
    message: str


class Panicked(NamedTuple):
    """In a frame that goes on to its end, the panic was caught or was that of another thread."""

    message: str
    place: int


class Restarted(NamedTuple):
    """It starts a lap of a ring. The declarations are repeated, and all archetypes start empty."""


# Storage. It changes a copy row by row, so a row that gets another entity gets all that differs in it.


class Rows(NamedTuple):
    """New rows start as zeros."""

    archetype: int
    length: int


class Entities(NamedTuple):
    archetype: int
    first: int
    entities: bytes


class Cells(NamedTuple):
    archetype: int
    kind: int
    first: int
    values: bytes


class Marks(NamedTuple):
    """When and where Bevy last marked these values as changed, or inserted them."""

    archetype: int
    kind: int
    first: int
    length: int
    tick: int
    place: int


class Lives(NamedTuple):
    """Where these entities were spawned, or despawned if they are gone."""

    place: int
    entities: bytes


class Sent(NamedTuple):
    """New messages in a resource Messages<M> that is reflected. Any other has only Marks."""

    kind: int
    length: int
    texts: list[str]  # of the first few


Declaration: TypeAlias = Kind | Archetype | Source | Place | Text | System | Condition | Built | Conflicts
Running: TypeAlias = Frame | Entered | Left | Refused | Started | Applying | Ended | Panicked | Restarted
Storage: TypeAlias = Rows | Entities | Cells | Marks | Lives | Sent
Record: TypeAlias = Declaration | Running | Storage

# The tags count from 1 in this order, as does `Tag` in crate/src/records.rs.
BY_TAG: tuple[type[Record], ...] = (
    *(Kind, Archetype, Source, Place, Text, System, Condition, Built, Conflicts),
    *(Frame, Entered, Left, Refused, Started, Applying, Ended, Panicked, Restarted),
    *(Rows, Entities, Cells, Marks, Lives, Sent),
)
