"""Observers and hooks, and the rules for which of them a change runs, in which order.

A change to one entity runs OnRemove observers, on_remove hooks, the move, on_add hooks and OnAdd observers.
Where flecs leaves the order of two observers open, the one that was declared first runs first.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from ..events import SystemDeclared
from ..events.ids import EVERY, Id, ids_overlap
from ..events.terms import Term
from ..query.terms_on_ids import holds_value, matches, mentions
from ..storage.inheritance import base_with, bases, inherited, owner_of
from ..storage.observing import EventKind, Monitor, OnAdd, OnRemove, OnSet, Plan
from ..storage.storage import Storage
from ..storage.table import Table
from .declared import Declared
from .recorder import Recorder

_MOST_PLANS = 4_096


@dataclass(eq=False)
class Observer(Declared):
    """A hook is kept as an observer with one term and one event."""

    terms: tuple[Term, ...]
    events: tuple[EventKind, ...]
    role: Literal["observer", "hook"]
    singletons: list[Term] = field(init=False)
    searching: list[tuple[int, Term]] = field(init=False)  # the terms that may lie on another entity

    def __post_init__(self) -> None:
        self.singletons = [term for term in self.terms if term.source]
        self.searching = [(at, term) for at, term in enumerate(self.terms) if term.source or term.up]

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
    is_copy: bool = False  # the entity is a new copy of a prefab's child, and so has its values already


class Observers:
    def __init__(self, storage: Storage, run: Callable[[Call, int, int], None]) -> None:
        self.storage = storage
        self.registry = storage.registry
        self.run = run  # takes a call, its entity, and its cause or 0
        self.author = -1  # the system or observer whose command is being merged
        self._by_kind: dict[int, list[tuple[Observer, int]]] = {}  # each with a term that an event wakes
        self._plans: dict[object, Any] = {}
        self._looks_at_ancestors = self._watches_inherited = False

    def add(self, observer: Observer) -> None:
        for position, term in enumerate(observer.terms):
            for kind in {kind for kind, _ in term.ids} if _wakes(term) else ():
                self._by_kind.setdefault(kind, []).append((observer, position))
        self._looks_at_ancestors |= any(term.up == "ChildOf" for term in observer.terms)
        self._watches_inherited |= any(term.up == "IsA" and _wakes(term) for term in observer.terms)
        self._plans.clear()

    def watch(self, kinds: Iterable[int]) -> bool:
        """Say whether a change to one of these kinds may run anything."""
        return not self._by_kind.keys().isdisjoint(kinds)

    def watch_table(self, table: Table) -> bool:
        return (
            self.watch(kind for kind, _ in table.type)
            or (table.has_parent and self.watch([self.registry.child_of]))
            or (table.has_base and self._watches_inherited)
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

            shared_before, shared = inherited(self.storage, old), inherited(self.storage, new)
            lost = [id_ for id_ in shared_before if id_ not in shared and id_ not in new]
            gained = [id_ for id_ in shared if id_ not in shared_before and id_ not in old]
            reached = [id_ for id_, base in shared.items() if shared_before.get(id_) != base]
            plan = Plan(
                (*self._woken(OnRemove, ordered(removed), old, new, lost), *self._hooks(OnRemove, removed)),
                tuple(self._hooks(OnAdd, added)),
                (
                    *self._woken(OnAdd, ordered(added), old, new, gained),
                    *self._setting(self._copied_from_new_bases(added, old, new), new, reached),
                ),
            )
            self._remember((old, new, order), plan, old | new)
        return plan

    def copying(self, ids: frozenset[Id]) -> tuple[Call, ...]:
        """Return the calls for a new copy of a prefab's child, which gets all its ids and values at once."""
        added, shared = sorted(ids, key=self.registry.rank), list(inherited(self.storage, ids))
        woken = self._woken(OnAdd, added, frozenset(), ids, shared)
        calls = (*self._hooks(OnAdd, added), *woken, *self._setting(added, ids, shared))
        return tuple(call._replace(is_copy=True) for call in calls)

    def passing_on(self, event: EventKind, instance: int, id_: Id, base: int) -> tuple[Call, ...]:
        """Return the calls for an instance when its base is told of a set or a custom event."""
        if owner_of(self.storage, instance, id_) != base:
            return ()
        ids = self.storage.ids_of(instance)
        return tuple(self._woken(event, [], ids, ids, [id_]))

    def _copied_from_new_bases(self, added: list[Id], old: frozenset[Id], new: frozenset[Id]) -> list[Id]:
        """An override of what was inherited already keeps its value, so that is no set."""
        known = (0, *bases(self.storage, old))
        return [id_ for id_ in added if base_with(self.storage, new, id_) not in known]

    def _setting(self, own: list[Id], ids: frozenset[Id], shared: list[Id]) -> Iterator[Call]:
        """Yield the calls for values that have come from a prefab."""
        kinds = self.registry.kinds
        own, shared = ([id_ for id_ in some if kinds[id_[0]].fields] for some in (own, shared))
        yield from self._hooks(OnSet, own)
        yield from self._woken(OnSet, own, ids, ids, shared)

    def announcing(self, event: EventKind, entity: int, id_: Id) -> tuple[Call, ...]:
        """Return the calls for a set, or for a custom event, on an id that the entity has."""
        if id_[0] not in self._by_kind:
            return ()
        ids = self.storage.ids_of(entity)
        calls: tuple[Call, ...] | None = self._plans.get((event, id_, ids))
        if calls is None:
            calls = (*self._hooks(event, [id_]), *self._woken(event, [id_], ids, ids)) if id_ in ids else ()
            self._remember((event, id_, ids), calls, ids)
        return calls

    def empty_table(self, entities: list[int], lost: frozenset[Id] | None) -> None:
        """Each lost id fires for all rows before the next id does. With `lost` None, the entities die."""
        turns = []
        for row, entity in enumerate(entities):
            old = self.storage.ids_of(entity)
            for call in self.plan(old, frozenset() if lost is None else old - lost).before_move:
                turn = call.observer.role == "hook", self.registry.rank(call.id), call.observer.number, row
                turns.append((turn, call, entity))
        for _, call, entity in sorted(turns, key=lambda one: one[0]):
            self.run(call, entity, 0)

    def existing(self, observer: Observer, entity: int) -> Iterator[Call]:
        """Yield the calls that `yield_existing` makes for an entity that matches already."""
        ids = self.storage.ids_of(entity)
        waking = [term for term in observer.terms if _wakes(term)]
        held = [
            id_
            for term in waking
            for id_ in (*sorted(ids), *inherited(self.storage, ids))
            if mentions(term, id_)
        ]
        for event in dict.fromkeys(OnAdd if one is Monitor else one for one in observer.events):
            if event in (OnAdd, OnSet):
                yield _call(observer, event, held[0] if held else waking[0].ids[0], ids)

    def _remember(self, key: object, calls: object, ids: frozenset[Id]) -> None:
        """Calls that depend on bases or ancestors are worked out each time."""
        if self._looks_at_ancestors or any(kind == self.registry.is_a for kind, _ in ids):
            return
        if len(self._plans) >= _MOST_PLANS:
            self._plans.clear()
        self._plans[key] = calls

    def _hooks(self, event: EventKind, ids: list[Id]) -> Iterator[Call]:
        for id_ in ids:
            for hook, _ in self._by_kind.get(id_[0], ()):
                if hook.role == "hook" and event in hook.events:
                    yield Call(hook, event, id_, (id_,) if id_[1] else ())

    def _woken(
        self,
        event: EventKind,
        ids: list[Id],
        old: frozenset[Id],
        new: frozenset[Id],
        shared: Sequence[Id] = (),
    ) -> Iterator[Call]:
        """The event is about these owned and `shared` ids.

        Once one term has made an observer run, its other terms are passed over for the other ids.
        """
        ran_for: dict[Observer, int] = {}
        for id_ in (*ids, *shared):
            for observer, position in self._by_kind.get(id_[0], ()):
                term = observer.terms[position]
                if not (term.up if id_ in shared else term.own):
                    continue
                if observer.role == "hook" or ran_for.get(observer, position) != position:
                    continue
                if mentions(term, id_) and (reported := self._reported(observer, term, event, old, new)):
                    ran_for[observer] = position
                    yield _call(observer, reported, id_, old if reported is OnRemove else new, id_ in shared)

    def _reported(
        self, observer: Observer, term: Term, event: EventKind, old: frozenset[Id], new: frozenset[Id]
    ) -> EventKind | None:
        """Return the event that the observer runs for when this term wakes it, if it runs."""
        if term.operator == "not":
            if event not in (OnAdd, OnRemove):
                return None
            event = OnAdd if event is OnRemove else OnRemove
        was, is_ = (matches(self.storage, observer.terms, ids) for ids in (old, new))
        if Monitor in observer.events:
            return None if was == is_ or event not in (OnAdd, OnRemove) else OnAdd if is_ else OnRemove
        # A term without a value is never set, so gaining it is the moment that an OnSet observer waits for.
        stands_in = event is OnAdd and OnSet in observer.events and not holds_value(term, self.registry)
        holds = was if event is OnRemove else is_
        return event if holds and (event in observer.events or stands_in) else None


def _wakes(term: Term) -> bool:
    return term.on_entity and term.access != "filter"


def _call(
    observer: Observer, event: EventKind, id_: Id, matched: frozenset[Id], is_shared: bool = False
) -> Call:
    wildcards = [one for term in observer.terms for one in term.ids if one[1] == EVERY]
    held = [id_, *sorted(matched)] if id_ in matched else [*sorted(matched), *([id_] if is_shared else [])]
    pairs = (next((pair for pair in held if ids_overlap(pair, wildcard)), None) for wildcard in wildcards)
    return Call(observer, event, id_, tuple(filter(None, pairs)))
