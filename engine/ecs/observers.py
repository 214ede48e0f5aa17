"""Observers and hooks, and the rules for which of them a change runs, in which order.

A change to one entity runs OnRemove observers, on_remove hooks, the move, on_add hooks and OnAdd observers.
Where flecs leaves the order of two observers open, the one that was declared first runs first.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from ..errors import Origin
from ..events import SystemDeclared
from ..events.ids import EVERY, Id, ids_overlap
from ..events.terms import Term
from ..query.terms_on_ids import failing_terms, holds_value, ids_of, mentions
from ..storage.storage import Storage
from ..storage.table import Table
from .recorder import Recorder

_MOST_PLANS = 4_096


@dataclass(frozen=True, eq=False)
class EventKind:
    """OnAdd, OnSet, OnRemove, Monitor, or what `world.event` returned."""

    name: str

    def __repr__(self) -> str:
        return self.name


OnAdd, OnSet, OnRemove, Monitor = BUILT_IN_EVENTS = tuple(
    map(EventKind, ("OnAdd", "OnSet", "OnRemove", "Monitor"))
)


@dataclass(eq=False)
class Observer:
    """A hook is kept as an observer with one term and one event."""

    number: int  # among systems and observers together
    name: str
    text: str
    terms: tuple[Term, ...]
    events: tuple[EventKind, ...]
    role: Literal["observer", "hook"]
    callback: Callable[[Any], object]
    origin: Origin
    last_line: int
    singletons: list[Term] = field(init=False)

    def __post_init__(self) -> None:
        self.singletons = [term for term in self.terms if term.source]

    def site(self, recorder: Recorder) -> int:
        return recorder.site_of(self.origin.file, self.origin.line)

    def declaration(self, recorder: Recorder) -> SystemDeclared:
        return SystemDeclared(
            self.number,
            self.name,
            self.text,
            last_line=self.last_line,
            terms=self.terms,
            role=self.role,
            events=tuple(event.name for event in self.events),
            site=self.site(recorder),
        )


class Call(NamedTuple):
    observer: Observer
    event: EventKind  # what `it.event` says
    id: Id  # the one that was added, set or removed
    pairs: tuple[Id, ...]  # what its (R, *) terms match


class Plan(NamedTuple):
    """The calls for one change of an entity's ids, in the order in which they are made."""

    before_move: tuple[Call, ...]
    after_move: tuple[Call, ...]
    after_values: tuple[Call, ...]


class Observers:
    def __init__(self, storage: Storage, run: Callable[[Call, int, int], None]) -> None:
        self.storage = storage
        self.registry = storage.registry
        self.run = run  # takes a call, its entity, and its cause or 0
        self.author = -1  # the system or observer whose command is being merged
        self._by_kind: dict[int, list[tuple[Observer, int]]] = {}  # each with a term that an event wakes
        self._plans: dict[object, Any] = {}

    def add(self, observer: Observer) -> None:
        for position, term in enumerate(observer.terms):
            for kind in {kind for kind, _ in term.ids} if _wakes(term) else ():
                self._by_kind.setdefault(kind, []).append((observer, position))
        self._plans.clear()

    def watch(self, kinds: Iterable[int]) -> bool:
        """Say whether a change to one of these kinds may run anything."""
        return not self._by_kind.keys().isdisjoint(kinds)

    def watch_table(self, table: Table) -> bool:
        return self.watch(kind for kind, _ in table.type) or (
            table.has_parent and self.watch([self.registry.child_of])
        )

    def ids_after_move(self, old: frozenset[Id], source: Table, table: Table) -> frozenset[Id]:
        """A move keeps the sparse ids, and the ChildOf pair that a Parent stands for while that stays."""
        kept = old - source.ids
        return table.ids | {id_ for id_ in kept if table.has_parent or id_[0] != self.registry.child_of}

    def plan(self, old: frozenset[Id], new: frozenset[Id], order: tuple[Id, ...] = ()) -> Plan:
        """Observers take the ids in `order`, if a batch gives one. Hooks always take them in type order."""
        plan: Plan | None = self._plans.get((old, new, order))
        if plan is None:
            removed, added = (sorted(ids, key=self.registry.rank) for ids in (old - new, new - old))

            def ordered(ids: list[Id]) -> list[Id]:
                return sorted(ids, key=lambda id_: order.index(id_) if id_ in order else len(order))

            plan = Plan(
                (*self._woken(OnRemove, ordered(removed), old, new), *self._hooks(OnRemove, removed)),
                tuple(self._hooks(OnAdd, added)),
                tuple(self._woken(OnAdd, ordered(added), old, new)),
            )
            self._remember((old, new, order), plan)
        return plan

    def announcing(self, event: EventKind, entity: int, id_: Id) -> tuple[Call, ...]:
        """Return the calls for a set, or for a custom event, on an id that the entity has."""
        if id_[0] not in self._by_kind:
            return ()
        ids = ids_of(self.storage, entity)
        calls: tuple[Call, ...] | None = self._plans.get((event, id_, ids))
        if calls is None:
            calls = (*self._hooks(event, [id_]), *self._woken(event, [id_], ids, ids)) if id_ in ids else ()
            self._remember((event, id_, ids), calls)
        return calls

    def empty_table(self, entities: list[int], lost: frozenset[Id] | None) -> None:
        """Each lost id fires for all rows before the next id does. With `lost` None, the entities die."""
        turns = []
        for row, entity in enumerate(entities):
            old = ids_of(self.storage, entity)
            for call in self.plan(old, frozenset() if lost is None else old - lost).before_move:
                turn = call.observer.role == "hook", self.registry.rank(call.id), call.observer.number, row
                turns.append((turn, call, entity))
        for _, call, entity in sorted(turns, key=lambda one: one[0]):
            self.run(call, entity, 0)

    def existing(self, observer: Observer, entity: int) -> Iterator[Call]:
        """Yield the calls that `yield_existing` makes for an entity that matches already."""
        ids = ids_of(self.storage, entity)
        waking = [term for term in observer.terms if _wakes(term)]
        held = [id_ for term in waking for id_ in sorted(ids) if mentions(term, id_)]
        for event in dict.fromkeys(OnAdd if one is Monitor else one for one in observer.events):
            if event in (OnAdd, OnSet):
                yield _call(observer, event, held[0] if held else waking[0].ids[0], ids)

    def _remember(self, key: object, calls: object) -> None:
        if len(self._plans) >= _MOST_PLANS:
            self._plans.clear()
        self._plans[key] = calls

    def _hooks(self, event: EventKind, ids: list[Id]) -> Iterator[Call]:
        for id_ in ids:
            for hook, _ in self._by_kind.get(id_[0], ()):
                if hook.role == "hook" and event in hook.events:
                    yield Call(hook, event, id_, ())

    def _woken(
        self, event: EventKind, ids: list[Id], old: frozenset[Id], new: frozenset[Id]
    ) -> Iterator[Call]:
        """Once one term has made an observer run, its other terms are passed over for the other ids."""
        ran_for: dict[Observer, int] = {}
        for id_ in ids:
            for observer, position in self._by_kind.get(id_[0], ()):
                term = observer.terms[position]
                if observer.role == "hook" or ran_for.get(observer, position) != position:
                    continue
                if mentions(term, id_) and (reported := self._reported(observer, term, event, old, new)):
                    ran_for[observer] = position
                    yield _call(observer, reported, id_, old if reported is OnRemove else new)

    def _reported(
        self, observer: Observer, term: Term, event: EventKind, old: frozenset[Id], new: frozenset[Id]
    ) -> EventKind | None:
        """Return the event that the observer runs for when this term wakes it, if it runs."""
        if term.operator == "not":
            if event not in (OnAdd, OnRemove):
                return None
            event = OnAdd if event is OnRemove else OnRemove
        was, is_ = (not failing_terms(observer.terms, ids) for ids in (old, new))
        if Monitor in observer.events:
            return None if was == is_ or event not in (OnAdd, OnRemove) else OnAdd if is_ else OnRemove
        # A term without a value is never set, so gaining it is the moment that an OnSet observer waits for.
        stands_in = event is OnAdd and OnSet in observer.events and not holds_value(term, self.registry)
        matches = was if event is OnRemove else is_
        return event if matches and (event in observer.events or stands_in) else None


def _wakes(term: Term) -> bool:
    return term.on_entity and term.access != "filter"


def _call(observer: Observer, event: EventKind, id_: Id, matched: frozenset[Id]) -> Call:
    wildcards = [one for term in observer.terms for one in term.ids if one[1] == EVERY]
    held = [id_, *sorted(matched)] if id_ in matched else sorted(matched)
    pairs = (next((pair for pair in held if ids_overlap(pair, wildcard)), None) for wildcard in wildcards)
    return Call(observer, event, id_, tuple(filter(None, pairs)))
