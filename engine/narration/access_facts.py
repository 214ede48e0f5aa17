"""The facts of Why, Origin and compare about systems that declare all that they can touch."""

from typing import NamedTuple

from ..events.commands import Command
from ..events.fields import Field
from ..events.ids import Id
from ..recording.catalog import Catalog
from .dialect import ANY_ENGINE


class QueryName(NamedTuple):
    """A phrase that tells one of a system's queries from its others."""

    system: int
    query: int


class UnseenFilters(NamedTuple):
    """A phrase for the ways in which a system can pass over a row unseen."""

    system: int | None = None  # for any system


class ChangeFilters(NamedTuple):
    """A phrase for the filters on changes that a system's source shows, if it shows any."""

    system: int


class ReadsToo(NamedTuple):
    """The parameter through which a system reads the messages that it can write, if it has one."""

    system: int
    id: Id


class RunByCommand(NamedTuple):
    """A phrase for the observer that holds this line, if one of these commands has triggered it."""

    site: int
    commands: list[Command]


class PhaseRule(NamedTuple):
    """When a phase runs, if that is not once in each frame."""

    phase: str


class ConditionReads(NamedTuple):
    """The names of the resources on which a condition depends, as far as its name tells, one on each line."""

    condition: str


class SeveralMatches(NamedTuple):
    """What to do about a parameter that wants one entity, and matches several."""


class SyncRule(NamedTuple):
    """Where the engine puts its sync points."""


class OrderWithoutSync(NamedTuple):
    """A phrase for how two systems can have an order, and yet no sync point between them."""


class Incidental(NamedTuple):
    """A phrase for what this value is, if it differs between two runs that do the same."""

    field: Field


class OnlyCounted(NamedTuple):
    """A phrase for what these kinds need, so that more than a count of their changes is recorded."""

    kind: int


class SteadyClock(NamedTuple):
    """How to give two runs the same time steps."""


@ANY_ENGINE.register
def _(fact: QueryName, names: Catalog) -> str:
    return f"query {fact.query + 1}"


@ANY_ENGINE.register
def _(fact: UnseenFilters, names: Catalog) -> str:
    return "a filter on changes, or a test in its code"


@ANY_ENGINE.register
def _(fact: SeveralMatches, names: Catalog) -> str:
    return "If there should be only one, do not make a second, or delete the old one first."
