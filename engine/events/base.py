"""What all events have, and the kinds of number that their fields hold."""

from typing import Annotated, ClassVar, Literal, TypeAlias

import numpy as np
from msgspec import Meta, Struct

from .about import TOUCH_NOTHING, About, Before, SomeEntities, Touched
from .ids import NO_ID, IdPattern
from .terms import Term

# The words in these aliases tell recording/checks.py what a number of a saved file must refer to.
Entity: TypeAlias = Annotated[int, Meta(ge=0)]  # any 64 bits; 0 is no entity
Entities: TypeAlias = Annotated[np.ndarray, "entities"]
MOST_THREADS = 64
Worker: TypeAlias = Annotated[int, Meta(ge=0, lt=MOST_THREADS)]
Workers: TypeAlias = Annotated[int, Meta(ge=1, le=MOST_THREADS)]
Count: TypeAlias = Annotated[int, Meta(ge=0, le=2**31 - 1)]
TableNumber: TypeAlias = Annotated[int, "table"]
StoreNumber: TypeAlias = Annotated[int, "store"]  # a table's number, or minus that of a DontFragment kind
SystemNumber: TypeAlias = Annotated[int, "system"]
SystemOrNone: TypeAlias = Annotated[int, "system or none"]
Site: TypeAlias = Annotated[int, "site"]  # see split_site; 0 where there is no source line

ENTITY = np.dtype(np.uint64)  # of every array of entities
NO_SYSTEM = -1
ROOT = 0  # the table of entities that have no ids
LINE_BITS = 24


def split_site(site: int) -> tuple[int, int]:
    """Return the number of the source file, and the line in it."""
    return site >> LINE_BITS, site & ((1 << LINE_BITS) - 1)


class Data(Struct, gc=False, omit_defaults=True):
    """Plain data that cannot form a cycle, so the garbage collector need not track it."""


ReadVerb: TypeAlias = Literal["get", "targets", "parent", "children", "query", "columns", "more"]


class Read(Data):
    """A system looks at the world outside its own columns. "more" stands for reads that were left out."""

    verb: ReadVerb
    entity: Entity = 0
    id: IdPattern = NO_ID
    site: Site = 0
    table: TableNumber = ROOT  # for "columns": a loop over world.query() has used the id's columns there
    terms: tuple[Term, ...] = ()  # for "query"


class Scope(Data):
    """How the variables of one running function differ from what the steps before have said."""

    function: str
    values: dict[str, str] = {}  # as text, in which #12 is an entity; empty for a variable that is gone
    depth: Annotated[int, Meta(ge=0, lt=64)] = 0  # 0 is the callback itself. Deeper functions have returned.
    # How many steps earlier the CallbackStarted or ObserverStarted lies that this belongs to.
    since: Count = 0
    has_ended: bool = False  # the callback has returned or raised, and these are its last values
    left_out: Literal["steps", "variables", "namespace"] | None = None  # why some are not recorded


class Printed(Data):
    """Text that the program has printed."""

    text: str
    site: Site = 0
    is_error: bool = False  # it went to standard error
    is_cut: bool = False  # more was printed after it than is recorded


ALL_EVENTS: list[type["Event"]] = []


class Event(Data, tag=True, tag_field="event", kw_only=True):
    """Each subclass sets `about`, and replaces those of the members below that are not true of it."""

    site: Site = 0
    stage: Worker = 0  # the worker on which it happened
    # How many steps earlier its cause lies, or 0. A distance stays true in an excerpt.
    cause: Count = 0
    reads: tuple[Read, ...] = ()  # made since the step before, by the system that was running then
    locals: tuple[Scope, ...] = ()
    output: tuple[Printed, ...] = ()  # printed since the step before

    about: ClassVar[About]

    def __init_subclass__(cls) -> None:
        ALL_EVENTS.append(cls)

    @property
    def work(self) -> int:
        """The time to replay it, where the simplest event takes 1. Touching a table may mean copying it."""
        return 1

    @property
    def subjects(self) -> SomeEntities:
        """The entities that its own fields name as those that it is about."""
        entity = getattr(self, "entity", None)
        return getattr(self, "entities", ()) if entity is None else (entity,)

    @property
    def created(self) -> SomeEntities:
        return ()

    @property
    def deleted(self) -> SomeEntities:
        return ()

    def breaks_on(self, name: str) -> bool:
        """A step about many entities counts as whatever happens to any of them."""
        return name == self.about.breaks

    def touched(self, before: Before) -> Touched:
        """By default these are its subjects, and what its `id`, `field` and `table` or `store` name."""
        if self.about.effect in TOUCH_NOTHING:
            return Touched()
        id_, field = getattr(self, "id", None), getattr(self, "field", None)
        store = getattr(self, "table", getattr(self, "store", None))
        fields = (before.fields_of(id_)[field],) if id_ and field else ()
        return Touched(self.subjects, (id_,) if id_ else (), () if store is None else (store,), fields)
