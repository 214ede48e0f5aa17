"""Events that give numbers their meaning: source files, kinds, systems, and the world at the start."""

from typing import Literal, TypeAlias

import numpy as np
from msgspec import Struct, field

from .about import About
from .base import Count, Data, Entities, Entity, Event, StoreNumber, SystemNumber, Workers
from .ids import Id, KindSpec
from .terms import Term


class SourceRead(Event):
    """It is no step. Files are numbered from 0 in the order of these."""

    name: str
    text: str

    about = About("declares", tone="declare", breaks=None)


class EntitiesDescribed(Event):
    """It is no step, and holds for the whole recording."""

    nouns: dict[Entity, str] = field(default_factory=dict)  # for those without a name, as in Paddle #273
    tables_of_game: tuple[int, ...] = ()  # they hold entities that the game has spawned, and not its engine

    about = About("declares", tone="declare", breaks=None)


NO_STEPS = {SourceRead, EntitiesDescribed}


class KindDeclared(Event):
    """Kinds are numbered from 0 in the order of their declaration, those of the snapshot first."""

    spec: KindSpec

    about = About("declares", tone="declare", breaks=None)


class SystemDeclared(Event):
    system: Count
    name: str
    query: str = ""
    phase: str = "OnUpdate"
    immediate: bool = False
    last_line: Count = 0
    terms: tuple[Term, ...] = ()
    multi_threaded: bool = False
    role: Literal["system", "observer", "hook"] = "system"
    events: tuple[str, ...] = ()  # those that an observer or hook waits for
    interval: float = 0  # it is due once in this many seconds
    rate: Count = 0  # it is due once in this many frames
    beyond: str = ""  # what a query uses that no Term can express. That one has no terms on the entity.
    module: str = ""  # the part of the program that it belongs to
    more_queries: tuple[tuple[Term, ...], ...] = ()  # besides `terms`
    resources: tuple[Term, ...] = ()  # that it can read or write. They need no callback.
    any_access: Literal["", "in", "inout"] = ""  # to components and resources that no term names
    conditions: tuple[str, ...] = ()  # that must all hold for it to run
    of_engine: bool = False  # and not of the game. Views fold it away, and answers do not.
    can_queue: bool = True  # commands

    about = About("declares", tone="declare", breaks=None)

    @property
    def queries(self) -> tuple[tuple[Term, ...], ...]:
        return self.terms, *self.more_queries

    @property
    def all_terms(self) -> tuple[Term, ...]:
        return sum((*self.queries, self.resources), ())


class Conflict(Data):
    """Two systems that may run in either order, although one can change what the other can use."""

    first: SystemNumber
    second: SystemNumber
    ids: tuple[Id, ...] = ()  # none if one of them can touch anything


class PhaseOrdered(Event):
    """What the program has said about the order of one phase's systems. It replaces an earlier one."""

    phase: str
    order: tuple[SystemNumber, ...]  # in which they run here
    edges: tuple[tuple[SystemNumber, SystemNumber], ...] = ()  # the first must run before the second
    conflicts: tuple[Conflict, ...] = ()  # except those that the program has accepted

    about = About("declares", tone="declare", breaks=None)


class StoreData(Data):
    """The rows of a table or sparse set. It has one column for each field of each id, in order."""

    id: StoreNumber
    type: tuple[Id, ...]
    capacity: Count
    entities: Entities
    columns: tuple[np.ndarray, ...] = ()


Evidence: TypeAlias = Literal[
    "commands",  # as they were queued. Else only effects: see inferred.py.
    "operations",  # each write and move as it was made, and the tables on its way. Else what they led to.
    "reads",  # `Event.reads`
    "lines",  # `Event.site`
    "visits",  # the rows that each system was given
    "row-order",  # rows stand in the order that they had in the program
    "timings",  # `seconds` of each frame, system and merge
    "access",  # a system can touch only what it declares. It may pass over rows of its callbacks unseen.
    "ordering",  # `PhaseOrdered`
    "messages",  # `MessagesWritten` and `MessagesExpired`
]


class Provenance(Struct, frozen=True, omit_defaults=True):
    """The engine that ran the program, whose words are used for it, and what the writer could see."""

    engine: str = ""
    holds: tuple[Evidence, ...] = ()


class Snapshot(Event):
    """The world as it was when the recording began. It is the first step, and occurs once."""

    frame: Count = 0
    kinds: tuple[KindSpec, ...] = ()
    systems: tuple[SystemDeclared, ...] = ()
    names: dict[Entity, str] = field(default_factory=dict)
    tables: tuple[StoreData, ...] = ()
    sparse: tuple[StoreData, ...] = ()
    sparse_targets: dict[int, dict[Entity, tuple[Entity, ...]]] = field(default_factory=dict)
    children: dict[Entity, tuple[Entity, ...]] = field(default_factory=dict)
    threads: Workers = 1
    provenance: Provenance = Provenance()
    orderings: tuple[PhaseOrdered, ...] = ()

    about = About("declares", tone="frame", breaks=None)
    work = 5
