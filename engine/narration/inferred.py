"""Words for a recording that is partly inferred. They claim no more than was seen."""

from collections.abc import Callable
from typing import Any, TypeVar

from .. import events as ev
from ..recording.catalog import Catalog
from . import commands, observers, pipeline, storage, values  # noqa: F401 (their words are replaced here)
from . import wording as w
from .words import Words, narrate

UNEXPLAINED = "changed, cause not recorded"

E = TypeVar("E", bound=ev.Event)


def _if_inferred(kind: type[E]) -> Callable[[Callable[[E, Catalog], Words | None]], None]:
    """Register words that take the place of the usual ones in such a recording, unless they are None."""
    usual = narrate.dispatch(kind)

    def register(words: Callable[[E, Catalog], Words | None]) -> None:
        def choose(event: Any, names: Catalog) -> Words:
            return (not names.holds("commands") and words(event, names)) or usual(event, names)

        narrate.register(kind, choose)

    return register


def _by_whom(words: Words, is_stray: bool) -> Words:
    if not is_stray:
        return words
    return Words(
        f"{words.log} (callback unknown)",
        f"{words.caption} The running system does this, but which of its callbacks is not known.",
    )


def _expected(names: Catalog, command: ev.Command | ev.BulkCommand, who: str) -> Words:
    action, author = w.action(names, command), names.system(command.system)
    rivals = command.rivals if isinstance(command, ev.Command) else ()
    if rivals:
        author += f" or {' or '.join(map(names.system, rivals))}, whose commands flecs may fold together,"
    if command.op == "modified":
        effect = f"the merge will announce that {names.id(command.id)} of {who} is set, and keep its value"
    else:
        effect = f"the merge will have the effect “{action}” on {who}"
    return Words(f"expect {action}: {who}", f"{author} has queued something: {effect}.")


@narrate.register
def _(event: ev.EffectExpected, names: Catalog) -> Words:
    return _expected(names, event.command, names.entity(event.command.entity))


@narrate.register
def _(event: ev.EffectsExpected, names: Catalog) -> Words:
    return _expected(names, event.command, w.several(names, event.command.entities))


@narrate.register
def _(event: ev.EffectLanded, names: Catalog) -> Words:
    action, entity = w.action(names, event.command), names.entity(event.command.entity)
    return Words(f"effect {action}: {entity}", f"The merge has the effect “{action}” on {entity}.")


@narrate.register
def _(event: ev.EffectsLanded, names: Catalog) -> Words:
    action, who = w.action(names, event), w.counted(event.count, "entity", "entities")
    return Words(f"effect {action}: {who}", f"The merge has the effect “{action}” on {who}.")


@narrate.register
def _(event: ev.Unexplained, names: Catalog) -> Words:
    who = w.several(names, event.entities)
    if event.why == "paused":
        why = "that happened in frames that were not recorded"
    elif event.observers:
        more = ["another"] if event.observers[3:] else []
        suspects = " or ".join([*map(names.system, event.observers[:3]), *more])
        why = f"the observer {suspects} has just run, and may have written through a pointer"
    else:
        why = "no recorded system, observer or set accounts for what flecs now holds"
    return Words(f"{who} {UNEXPLAINED}", f"{who} {UNEXPLAINED}: {why}. The next steps show the difference.")


@narrate.register
def _(event: ev.RowsReordered, names: Catalog) -> Words:
    table = w.store(names, event.table)
    return Words(
        f"rows of {table} {UNEXPLAINED}",
        f"The order of the rows in {table} {UNEXPLAINED}. A query with order_by sorts a table like that.",
    )


@narrate.register
def _(event: ev.NamesGiven, names: Catalog) -> Words:
    given = w.listed([*event.names.values()])
    return Words(f"name {given}", f"The program names {given}. Every step shows an entity's latest name.")


@_if_inferred(ev.SyncPoint)
def _(event: ev.SyncPoint, names: Catalog) -> Words:
    effects = w.counted(event.commands, "effect")
    why, has = pipeline.sync_reason(event, names), effects if event.commands else "no effect"
    return Words(f"sync point: {effects}", f"Sync point {why}: the merge has {has}.")


@_if_inferred(ev.QueueStarted)
def _(event: ev.QueueStarted, names: Catalog) -> Words:
    effects = w.counted(event.commands, "effect")
    if event.round:
        return Words(f"from observers: {effects}", f"What observers have queued is merged, with {effects}.")
    return Words(
        f"worker {event.worker}'s queue: {effects}",
        f"The merge takes the queues in worker order. That of worker {event.worker} has {effects}.",
    )


@_if_inferred(ev.SystemStarted)
def _(event: ev.SystemStarted, names: Catalog) -> Words | None:
    system = names.systems[event.system]
    if not system.immediate:
        return None
    return Words(
        f"{system.name} starts",
        f"{system.name} starts: it is immediate, so what it queues is merged as soon as it returns.",
    )


@_if_inferred(ev.SystemSkipped)
def _(event: ev.SystemSkipped, names: Catalog) -> Words | None:
    name = names.system(event.system)
    if event.why != "no-rows":
        return None
    return Words(f"{name} gets no rows", f"{name} has its turn, but its query finds no rows.")


@_if_inferred(ev.ObserverStarted)
def _(event: ev.ObserverStarted, names: Catalog) -> Words | None:
    observer = names.systems[event.system]
    if event.why != "OnAdd" or observer.events != ("OnSet",):
        return None
    return Words(
        f"{observer.name} on OnAdd: {names.entity(event.entity)}",
        f"The observer {observer.name} waits for OnSet, but flecs also runs it on the OnAdd of a tag or of "
        f"a prefab's value: {observers.what_happens(event, names)}.",
    )


@_if_inferred(ev.TableCreated)
def _(event: ev.TableCreated, names: Catalog) -> Words:
    table = w.store(names, event.table)
    woke = f", which activates {w.listed(event.woke)}" if event.woke else ""
    return Words(f"new table {table}", f"The table {table} gets its first row in this recording{woke}.")


@_if_inferred(ev.RowMoved)
def _(event: ev.RowMoved, names: Catalog) -> Words | None:
    entity, table = names.entity(event.entity), w.store(names, event.table)
    if event.table == ev.ROOT:  # it may still be a module, say
        source = w.store(names, event.source)
        return Words(
            f"{entity} leaves {source}", f"{entity} leaves {source}, and has none of the game's ids."
        )
    if event.source != ev.ROOT:
        return None
    return Words(f"{entity} → {table}", f"{entity} was in no table, and gets row {event.row} of {table}.")


@_if_inferred(ev.EntitiesSpawned)
def _(event: ev.EntitiesSpawned, names: Catalog) -> Words:
    count = w.counted(event.count, "entity", "entities")
    where = "in no table yet" if event.table == ev.ROOT else f"in {w.store(names, event.table)}"
    words = Words(f"create {count}", f"{count} {'is' if event.count == 1 else 'are'} created {where}.")
    return _by_whom(words, event.stray)


@_if_inferred(ev.EntityCreated)
def _(event: ev.EntityCreated, names: Catalog) -> Words | None:
    entity = names.entity(event.entity)
    return _by_whom(Words(f"create {entity}", f"{entity} is created."), True) if event.stray else None


@_if_inferred(ev.CellWritten)
def _(event: ev.CellWritten, names: Catalog) -> Words:
    field, entity = names.field(event.id, event.field), names.entity(event.entity)
    old, new = w.field_change(names, event.id, event.field, event.old, event.new)
    words = Words(f"{entity} {field} {old} → {new}", f"{entity}'s {field} goes from {old} to {new}.")
    return _by_whom(words, event.stray)


@_if_inferred(ev.ColumnWritten)
def _(event: ev.ColumnWritten, names: Catalog) -> Words | None:
    if event.base:
        return None
    field, rows = names.field(event.id, event.field), w.counted(event.count, "row")
    words = Words(f"write {field} in {rows}", f"{field} changes in {rows} of {w.store(names, event.store)}.")
    return _by_whom(words, event.stray)


@_if_inferred(ev.CallbackStarted)
def _(event: ev.CallbackStarted, names: Catalog) -> Words | None:
    system, rows = names.systems[event.system], w.counted(event.count, "row")
    where = f"{rows} of {w.store(names, event.table)}"
    if event.is_matched:
        return Words(
            f"{system.name} matches {rows}",
            f"{system.name}'s query matches {where}. It has its own loop, so the visit itself was not seen.",
        )
    if system.multi_threaded or not event.count:
        return None
    shared = w.listed([f"{names.entity(one.source)}'s {names.id(one.id)}" for one in event.shared])
    also = shared and f", and is also given {shared}"
    return Words(f"{system.name} called with {rows}", f"{system.name} is called for {where}{also}.")


@_if_inferred(ev.RowsMoved)
def _(event: ev.RowsMoved, names: Catalog) -> Words:
    moved, deleted = (event.entities[(event.tables == ev.DELETED) == is_dying] for is_dying in (False, True))
    tables = set(event.tables.tolist()) - {ev.DELETED}
    where = w.store(names, *tables) if len(tables) == 1 else f"{len(tables):,} tables"
    who, gone = w.several(names, moved), w.several(names, deleted)
    also = gone and f", and {gone} {'is' if len(deleted) == 1 else 'are'} deleted"
    moves = "moves" if len(moved) == 1 else "move"
    return Words(f"{who} → {where}{gone and f', delete {gone}'}", f"{who} {moves} to {where}{also}.")


@_if_inferred(ev.EntitiesDeleted)
def _(event: ev.EntitiesDeleted, names: Catalog) -> Words:
    who = w.several(names, event.entities)
    return Words(f"delete {who}", f"{who} {'is' if len(event.entities) == 1 else 'are'} deleted.")
