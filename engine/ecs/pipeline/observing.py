"""Checks and declares observers and hooks."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from msgspec.structs import replace

from ...errors import EcsError, Origin
from ...events.ids import EVERY, Kind
from ...events.terms import Term
from ...query.matching import Matcher
from ...query.parser import parse
from ...storage.observing import EventKind, Monitor, OnAdd, OnRemove, OnSet
from ..commands.rounds import merge_after_operation
from ..core import Core
from ..declared import described
from ..handles.entity import known_event
from ..observers import Observer
from .frame import Pipeline
from .observer_runner import ObserverRunner

_HOOK_EVENTS = {"on_add": OnAdd, "on_set": OnSet, "on_remove": OnRemove}


def checked(core: Core, query: str, events: object) -> tuple[tuple[Term, ...], tuple[EventKind, ...]]:
    listed = events if isinstance(events, Iterable) and not isinstance(events, str) else [events]
    kinds = tuple(dict.fromkeys(known_event(core, event) for event in listed))
    if not kinds:
        raise EcsError("An observer needs an event, as in events=[OnAdd].")
    if Monitor in kinds and len(kinds) > 1:
        raise EcsError("Monitor cannot be combined with other events. It reports OnAdd and OnRemove itself.")
    terms = tuple(term for term in parse(query, core.registry, core.names) if term.on_entity or term.source)
    for term in terms:
        if term.cascade or (term.up == "ChildOf" and term.access != "filter"):
            raise EcsError(
                "ecstep does not support flecs's event propagation from a parent to its children. Observe "
                "the parent and loop over children(), or write [filter] before a term with up, so that it "
                "wakes nothing."
            )
    # As in flecs, a singleton wakes only an observer that has no terms on entities.
    if terms and not any(term.on_entity for term in terms):
        if any(term.source != core.registry.kinds[term.ids[0][0]].spec.singleton for term in terms):
            raise EcsError(
                "ecstep does not support flecs's observers of one named entity. Give that entity a tag, "
                "and put the tag in the query."
            )
        if len({term.source for term in terms}) > 1:
            raise EcsError("An observer can watch one singleton. Declare an observer for each.")
        terms = tuple(replace(term, on_entity=True, source=0) for term in terms)
    if all(term.access == "filter" or term.source for term in terms):
        raise EcsError("Nothing could wake this observer. Give its query a term without [filter] or ().")
    return terms, kinds


def declare(pipeline: Pipeline, observer: Observer, yield_existing: bool = False) -> None:
    core = pipeline.core
    if core.observers is None:
        core.observers = core.operations.observers = ObserverRunner(core).observers
        core.merge_after_operation = partial(merge_after_operation, core)
    pipeline.declare(observer)
    if not observer.is_off:
        core.observers.add(observer)
    if recorder := core.recorder:
        recorder.emit_at(observer.site(recorder), observer.declaration(recorder))
    if yield_existing and not observer.is_off:
        _yield_existing(core, observer)


def declare_hooks(pipeline: Pipeline, component: Kind, callbacks: dict[str, Callable[[Any], object]]) -> None:
    """All are checked before any is declared."""
    core, hooks = pipeline.core, []
    kind = core.registry.check(component)
    if not (kind.spec.role == "component" or kind.fields) or kind.spec.built_in:
        raise EcsError(f"Only your own components have hooks, and {kind} is not one. Use an observer.")
    if not callbacks:
        raise EcsError("hooks() needs a function for on_add, on_set or on_remove.")
    declared = {one.name for one in pipeline.declared if isinstance(one, Observer) and one.role == "hook"}
    for number, (key, callback) in enumerate(callbacks.items(), len(pipeline.declared)):
        function = described(callback, "A hook", name := f"{kind}.{key}", Origin.here())
        if name in declared:
            raise EcsError(f"{kind} has an {key} hook already. Use an observer for the second function.")
        terms, events = (Term(((kind.index, EVERY if kind.is_relationship else 0),)),), (_HOOK_EVENTS[key],)
        hooks.append(Observer(*function, number, kind.name, terms, events, "hook"))
    for hook in hooks:
        declare(pipeline, hook)


def _yield_existing(core: Core, observer: Observer) -> None:
    observers, matcher = core.observers, Matcher(observer.terms, core.storage)
    assert observers
    entities = {
        entity: None
        for table in core.storage.tables.values()
        if (match := matcher.match(table))
        for start, stop, _ in match.runs()
        for entity in table.entities[start:stop].tolist()
    }
    declared_at = core.recorder.step if core.recorder else 0
    core.stage.queue.round = 1
    try:
        for entity in entities:
            core.operations.fire(list(observers.existing(observer, entity)), entity, declared_at)
    finally:
        core.end_operation()
