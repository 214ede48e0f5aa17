"""How one engine says things. Each has a module in engines/, and a recording's provenance chooses it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import singledispatch
from typing import TYPE_CHECKING, Any, TypeAlias

from ..events import SystemDeclared
from ..recording.catalog import Catalog

if TYPE_CHECKING:
    from functools import _SingleDispatchCallable

Phrasebook: TypeAlias = "_SingleDispatchCallable[Any]"


def phrasebook() -> Phrasebook:
    """Register a function for an event, which returns Words, or for one of facts.py, which returns text.

    One that returns None leaves the wording to the next book.
    """
    return singledispatch(lambda subject, names: None)


@dataclass(frozen=True)
class Dialect:
    """The defaults serve an engine that has no module."""

    books: tuple[Phrasebook, ...] = ()  # the first that has words wins
    engine: str = "the engine"
    model: str = ""  # the real engine whose rules and sizes it has
    program: str = "the program"  # who acts outside any system
    unplaced: str = "the program"  # and who does so on no line
    table: str = "table"
    id: str = "id"  # whatever an entity can have
    tag: str = "tag"
    name_id: str = ""  # the component that holds an entity's name, if one does
    query_example: str = "Turret, Health.hp < 5"
    phase: str = "phase"
    singleton: str = "singleton"
    created: str = "created"
    deleted: str = "deleted"
    merge: str = "merge"  # in which the queued commands are applied
    merging: str = "merging"
    callback: str = "callback"  # the rows of one table, as a system gets them
    visited: str = "in callback"  # those rows, while it has them
    immediate: str = "direct"  # a system that changes the world on the spot
    staged: str = "deferred"  # and one whose commands wait
    sparse: str = "sparse"  # an id that is kept outside the tables
    dormant: tuple[str, str] = ("prefab or disabled entity", "prefabs or disabled entities")
    order: str = "order"  # in which the systems run
    recorded: str = ""  # how a recorded run differs from a usual one
    without_source: str = ""  # why a recording may hold no source file
    table_bytes: int = 0  # what it allocates for a table besides the rows, if that is known
    verbs: Mapping[str, str] = field(default_factory=dict)  # for those commands that it calls otherwise
    one_off_phases: str = ""  # a pattern for those that do not run again in the next frame
    breaks: Mapping[str, str] = field(default_factory=dict)  # the kinds of event that it has, if not all
    set_verbs: Mapping[str, str] = field(default_factory=dict)  # what the kind of a path counts
    guards_shared: bool = False  # a shared field is read-only unless its term says otherwise

    def mode(self, system: SystemDeclared) -> str:
        if system.immediate:
            return self.immediate
        return "multi-threaded" if system.multi_threaded else self.staged

    def is_one_off(self, system: SystemDeclared) -> bool:
        return bool(self.one_off_phases and re.fullmatch(self.one_off_phases, system.phase))

    @staticmethod
    def an(word: str) -> str:
        return f"{'an' if word[0] in 'aeiou' else 'a'} {word}"

    @property
    def a_table(self) -> str:
        return self.an(self.table)

    @property
    def ways_to_name(self) -> str:
        """A name that is an ordinary component has no path."""
        path = "" if self.name_id else " a path such as Fleet.Ship,"
        return f"a name,{path} or a number such as #12"

    def verb(self, op: str) -> str:
        return self.verbs.get(op, op)


DIALECTS = {"": Dialect()}
ANY_ENGINE = phrasebook()


def dialect(names: Catalog) -> Dialect:
    return DIALECTS.get(names.provenance.engine) or DIALECTS[""]


def look_up(subject: object, names: Catalog, *fallbacks: Phrasebook) -> Any:
    found = (book(subject, names) for book in (*dialect(names).books, *fallbacks))
    return next((words for words in found if words is not None), None)


def say(fact: object, names: Catalog) -> str:
    """Return "" if the engine has no words for it, so that it never gets another engine's cure."""
    return look_up(fact, names, ANY_ENGINE) or ""
