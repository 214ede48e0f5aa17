"""What each class of event says about itself. Every list of events is derived from that."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, Protocol, TypeAlias

from .fields import Array, Field
from .ids import Id, IdPattern

Effect: TypeAlias = Literal[
    # These touch no entity.
    "tells",  # of the run itself
    "opens",  # a section of the timeline
    "declares",  # what numbers mean
    # These leave the entities that they name as they are.
    "looks",
    "surprises",  # it looks too, and is rare enough to stand in an entity's history
    # These are changes.
    "queues",
    "leads",  # to changes that are steps of their own, as a command's turn does
    "writes",
    "changes ids",  # entities gain or lose ids
    "places rows",  # or children, and no entity's ids change
    "changes tables",  # but none of their rows
]
# A step's colour in the page.
Tone: TypeAlias = Literal[
    "frame", "declare", "system", "write", "storage", "queue", "sync", "observer", "danger"
]
# The kinds of event that a breakpoint or a tour can stop at, in the order in which the page offers them.
Break: TypeAlias = Literal[
    "callback",
    "skipped system",
    "write",
    "read",
    "missed has or get",
    "enqueue",
    "sync point",
    "batch",
    "folded batch",
    "dropped command",
    "move",
    "swap",
    "stale row",
    "new entity",
    "deleted entity",
    "new table",
    "grown table",
    "deleted table",
    "observer",
    "queue",
    "observer loop",
    "message",
    "expired message",
    "unexplained change",
]

TOUCH_NOTHING: tuple[Effect, ...] = ("tells", "opens", "declares")
CHANGE_STORAGE: tuple[Effect, ...] = ("changes ids", "places rows", "changes tables")
CHANGES: tuple[Effect, ...] = ("queues", "leads", "writes", *CHANGE_STORAGE)


class About(NamedTuple):
    effect: Effect
    tone: Tone
    breaks: Break | None


SomeEntities: TypeAlias = Array | Sequence[int]


class Touched(NamedTuple):
    entities: SomeEntities = ()  # those that the step is about, but not the targets of their pairs
    ids: Sequence[IdPattern] = ()  # gained, lost, written, queued or looked for
    stores: Sequence[int] = ()  # tables, and sparse sets by their negative numbers
    fields: Sequence[Field] = ()  # read, written, or named by a command

    def has(self, entity: int) -> bool:
        return entity in self.entities


class Before(Protocol):
    """The world just before a step. The last two may need a replay, so only events about many rows ask."""

    def type_of(self, table: int) -> tuple[Id, ...]: ...
    def fields_of(self, id_: Id) -> Mapping[str, Field]: ...
    def in_rows(self, store: int, rows: Array | slice) -> SomeEntities: ...
    def tables_of(self, entities: Array) -> Array: ...
