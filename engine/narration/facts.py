"""What the findings and Why have established, where the words or the cure depend on the engine.

Systems, entities and kinds are numbers. A fact's words are whole sentences, unless it calls them a phrase.
"""

from typing import Literal, NamedTuple, TypeAlias

from .. import events as ev
from ..events.fields import Values
from ..events.ids import Id
from ..events.terms import Term
from ..recording.catalog import Catalog
from .dialect import ANY_ENGINE, say

Situation: TypeAlias = Literal["old", "new", "state", "own"]  # of the entity; "own" if the writer looks


class Reorder(NamedTuple):
    """A phrase for how to run one system before or after another."""

    moved: int
    where: Literal["before", "after"]
    other: int


class Follow(NamedTuple):
    """A phrase for how a system can get, in every frame, what another has written in that frame."""

    reader: int
    writer: int


class ComputedLater(NamedTuple):
    """How a system can get a value that the engine computes only after its turn."""

    reader: int
    id: Id
    writer: int
    mover: int  # the game's system from whose change it is computed


class InOrder(NamedTuple):
    """A phrase for how to order two systems that nothing orders."""

    first: int
    second: int


class EitherOrder(NamedTuple):
    """How to tell the engine that two systems need no order."""


class UnreadMessages(NamedTuple):
    reader: int
    lacks_parameter: bool  # else its condition is false, or its phase does not run


class UnseenFilter(NamedTuple):
    """A sentence, if the names in a system's source show a filter that the recording does not."""

    system: int
    words: frozenset[str]


class Untimed(NamedTuple):
    """A phrase for how to run a system in every frame."""

    system: int


class Lookup(NamedTuple):
    """A phrase for the call with which a system looks at the world."""

    verb: str


class Announce(NamedTuple):
    """A phrase for how to tell observers of a column write."""

    id: Id
    term: int | None  # that gave the value, if it is another entity's


class TypeLabel(NamedTuple):
    """A phrase for a table's ids, if it is not their whole list."""

    table: int


class WholeValue(NamedTuple):
    """A phrase for a component's value, if it is not a list of fields."""

    id: Id
    fields: Values


class Limits(NamedTuple):
    """A phrase, after a comma, for what else the findings cannot see without reads."""


class Wait(NamedTuple):
    reader: int
    id: Id
    is_lookup: bool  # else the reader's own query waits for the id
    is_filter: bool


class StaleRead(NamedTuple):
    writer: int
    entity: int
    situation: Situation
    waits: list[Wait]
    bystanders: list[int]  # whose commands a sync point would merge too


class SyncSurprise(NamedTuple):
    writer: int
    wait: Wait  # with NO_ID if what woke the reader is none of its ids


class LateParent(NamedTuple):
    system: int
    id: Id
    is_for_own_rows: bool  # and not for children that the system has found in another way
    is_from_term: bool


class SharedWrite(NamedTuple):
    id: Id
    owner: int
    is_prefab: bool  # else the owner is an ancestor


class NotANumber(NamedTuple):
    causes: str
    is_spelled_out: bool


class Fragmentation(NamedTuple):
    relationship: int
    callbacks: int
    cured: int  # the callbacks that it would take without the relationship in the type
    asking: list[int]  # the systems that have a term on it
    is_exact: bool  # else `cured` depends on the order that the rows would come to have


class EmptyTables(NamedTuple):
    kinds: list[int]  # that would have to leave the tables
    left: int


class ActsAfterDelete(NamedTuple):
    deleter: int
    actor: int
    is_own_doing: bool


class CommandLost(NamedTuple):
    system: int
    dead: int
    deleter: int  # NO_SYSTEM if the entity was dead already when the command was made
    is_harmless: bool
    is_own_row: bool = False  # its query gave it the dead entity, and would not after the merge


class CommandOverridden(NamedTuple):
    earlier: int
    later: int
    id: Id
    waiting: list[int]  # the systems that it misses because it is removed. None of them if it is overwritten.


class OutdatedCopy(NamedTuple):
    is_write_queued: bool


class MissedSet(NamedTuple):
    writer: int
    system: int
    id: Id
    has_workers: bool


class DataRace(NamedTuple):
    system: int  # that should run alone
    is_reader: bool


class RowsChanged(NamedTuple):
    under: Literal["view", "query loop", "loop"]  # the last is a system's own, or a walk of a store
    system: int = ev.NO_SYSTEM


class ObserverLoop(NamedTuple):
    has_set: bool


class UnsetRead(NamedTuple):
    observer: int


class NoSync(NamedTuple):
    """A phrase for why there is no sync point between these systems and the next."""

    since: list[int]


class SyncWanted(NamedTuple):
    writer: int
    id: Id


class SyncBetween(NamedTuple):
    """A phrase for what to add to the code, to get a sync point between two neighbours."""

    writer: int
    reader: int


class RunsOnce(NamedTuple):
    """A phrase that says so, if the phase has only one turn."""

    phase: str


class Skipped(NamedTuple):
    """A phrase for how a query can match a tag that it would skip."""

    tag: str


class NotPassedOn(NamedTuple):
    """Why an instance's term does not find what its prefab has. It has no full stop."""

    id: Id
    prefab: int


class Unrecorded(NamedTuple):
    """What else of an entity a query that cannot be evaluated may depend on. One sentence a line."""

    system: int
    entity: int
    values: dict[Id, Values]


class DeclaredLate(NamedTuple):
    catches_up: bool  # else it could


class NoEvent(NamedTuple):
    """What runs an observer, as a column write does not."""

    observer: int


class OnlyCondition(NamedTuple):
    """A phrase that says that an observer's term never wakes it."""

    id: Id


class Rule(NamedTuple):
    """A rule of the engine that explains what was seen. The last of these is a phrase."""

    about: Literal["queue order", "zeros", "batched value", "cancelling", "threaded set", "singleton term"]
    workers: int = 0


@ANY_ENGINE.register
def _(fact: OnlyCondition, names: Catalog) -> str:
    return f"{names.id(fact.id)} is only a condition, and never wakes it"


@ANY_ENGINE.register
def _(term: Term, names: Catalog) -> str:
    return ("not " if term.operator == "not" else "") + " or ".join(map(names.id, term.ids))


@ANY_ENGINE.register
def _(fact: Reorder, names: Catalog) -> str:
    return f"run {names.system(fact.moved)} {fact.where} {names.system(fact.other)}"


@ANY_ENGINE.register
def _(fact: Untimed, names: Catalog) -> str:
    return f"run {names.system(fact.system)} in every frame"


@ANY_ENGINE.register
def _(fact: Lookup, names: Catalog) -> str:
    return f"{fact.verb}()"


@ANY_ENGINE.register
def _(fact: Announce, names: Catalog) -> str:
    return f"announce that {names.id(fact.id)} has changed"


@ANY_ENGINE.register
def _(fact: NotANumber, names: Catalog) -> str:
    return f"Look there for {fact.causes}."


@ANY_ENGINE.register
def _(fact: Follow, names: Catalog) -> str:
    return say(Reorder(fact.reader, "after", fact.writer), names)


@ANY_ENGINE.register
def _(fact: ComputedLater, names: Catalog) -> str:
    return f"For it to get this frame's value, {say(Reorder(fact.reader, 'after', fact.writer), names)}."


@ANY_ENGINE.register
def _(fact: InOrder, names: Catalog) -> str:
    return say(Reorder(fact.second, "after", fact.first), names)
