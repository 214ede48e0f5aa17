"""Words for a recording that was made by watching a program. They claim no more than was seen."""

from .. import events as ev
from ..recording.catalog import Catalog
from . import facts, pipeline
from . import wording as w
from .dialect import dialect, phrasebook, say
from .words import UNEXPLAINED, Words, usual

# These take the place of the usual words in a recording that lacks the one or the other.
WITHOUT_COMMANDS, WITHOUT_OPERATIONS = phrasebook(), phrasebook()


def _by_whom(words: Words, is_stray: bool) -> Words:
    if not is_stray:
        return words
    return Words(
        f"{words.log} (callback unknown)",
        f"{words.caption} The running system does this, but which of its callbacks is not known.",
    )


def unwatched(words: Words) -> Words:
    """This is said as a system starts, and not at each of its callbacks."""
    caveat = "Its own loop could not be watched, so its callbacks follow from its query."
    return Words(words.log, f"{words.caption} {caveat}")


def _expected(names: Catalog, command: ev.Command | ev.BulkCommand, who: str) -> Words:
    action, author = w.action(names, command), names.system(command.system)
    rivals = command.rivals if isinstance(command, ev.Command) else ()
    if rivals:
        author += f" or {' or '.join(map(names.system, rivals))},"
        author += f" whose commands {dialect(names).engine} may fold together,"
    if command.op == "modified":
        effect = f"the merge will announce that {names.id(command.id)} of {who} is set, and keep its value"
    else:
        effect = f"the merge will have the effect “{action}” on {who}"
    return Words(f"expect {action}: {who}", f"{author} has queued something: {effect}.")


@usual.register
def _(event: ev.EffectExpected, names: Catalog) -> Words:
    return _expected(names, event.command, names.entity(event.command.entity))


@usual.register
def _(event: ev.EffectsExpected, names: Catalog) -> Words:
    return _expected(names, event.command, w.several(names, event.command.entities))


@usual.register
def _(event: ev.EffectLanded, names: Catalog) -> Words:
    action, entity = w.action(names, event.command), names.entity(event.command.entity)
    return Words(f"effect {action}: {entity}", f"The merge has the effect “{action}” on {entity}.")


@usual.register
def _(event: ev.EffectsLanded, names: Catalog) -> Words:
    action, who = w.action(names, event), w.counted(event.count, "entity", "entities")
    return Words(f"effect {action}: {who}", f"The merge has the effect “{action}” on {who}.")


@usual.register
def _(event: ev.Unexplained, names: Catalog) -> Words:
    who = w.several(names, event.entities)
    if event.why == "paused":
        why = "that happened in frames that were not recorded"
    elif event.why == "unqueued":
        why = (
            "no recorded command accounts for it. It may be one that a hook, or the engine itself, has queued"
        )
    elif event.why == "unmarked":
        why = f"it was not marked as a change, so {dialect(names).engine} does not know who made it"
    elif event.observers:
        more = ["another"] if event.observers[3:] else []
        suspects = " or ".join([*map(names.system, event.observers[:3]), *more])
        why = f"the observer {suspects} has just run, and may have written through a pointer"
    else:
        why = f"no recorded system, observer or set accounts for what {dialect(names).engine} now holds"
    return Words(f"{who} {UNEXPLAINED}", f"{who} {UNEXPLAINED}: {why}. The next steps show the difference.")


@usual.register
def _(event: ev.RowsReordered, names: Catalog) -> Words:
    table = w.store(names, event.table)
    return Words(f"rows of {table} {UNEXPLAINED}", f"The order of the rows in {table} {UNEXPLAINED}.")


@usual.register
def _(event: ev.RowsSettled, names: Catalog) -> Words:
    table = w.store(names, event.table)
    return Words(
        f"rows of {table} settle",
        f"The rows of {table} take their real order. The order of the changes before this was not recorded.",
    )


@usual.register
def _(event: ev.NamesGiven, names: Catalog) -> Words:
    given = w.listed([*event.names.values()])
    return Words(f"name {given}", f"The program names {given}. Every step shows an entity's latest name.")


@WITHOUT_COMMANDS.register
def _(event: ev.SyncPoint, names: Catalog) -> Words | None:
    if event.is_unfinished:
        return None
    if event.is_interrupted:
        between = (
            f"another {dialect(names).phase} runs while its commands wait, so not all of them are listed"
        )
        return Words(
            "sync point: interrupted", f"Sync point {pipeline.sync_reason(event, names)}: {between}."
        )
    effects = w.counted(event.commands, "effect")
    why, has = pipeline.sync_reason(event, names), effects if event.commands else "no effect"
    return Words(f"sync point: {effects}", f"Sync point {why}: the merge has {has}.")


@WITHOUT_COMMANDS.register
def _(event: ev.QueueStarted, names: Catalog) -> Words:
    effects = w.counted(event.commands, "effect")
    if event.round:
        return Words(f"from observers: {effects}", f"What observers have queued is merged, with {effects}.")
    return Words(
        f"worker {event.worker}'s queue: {effects}",
        w.sentences(say(facts.Rule("queue order"), names), f"Worker {event.worker}'s queue has {effects}."),
    )


@WITHOUT_OPERATIONS.register
def _(event: ev.SystemSkipped, names: Catalog) -> Words | None:
    name = names.system(event.system)
    if event.why != "no-rows":
        return None
    return Words(f"{name} gets no rows", f"{name} has its turn, but its query finds no rows.")


@WITHOUT_OPERATIONS.register
def _(event: ev.TableCreated, names: Catalog) -> Words:
    table = f"{dialect(names).table} {w.store(names, event.table)}"
    woke = f", which activates {w.listed(event.woke)}" if event.woke else ""
    return Words(f"new {table}", f"The {table} gets its first row in this recording{woke}.")


@WITHOUT_OPERATIONS.register
def _(event: ev.RowMoved, names: Catalog) -> Words | None:
    entity, table = names.entity(event.entity), w.store(names, event.table)
    if event.table == ev.ROOT:  # it may still be a module, say
        source = w.store(names, event.source)
        return Words(
            f"{entity} leaves {source}", f"{entity} leaves {source}, and has none of the game's ids."
        )
    if event.source != ev.ROOT:
        return None
    nowhere = w.store(names, ev.ROOT)
    return Words(f"{entity} → {table}", f"{entity} was in {nowhere}, and gets row {event.row} of {table}.")


@WITHOUT_OPERATIONS.register
def _(event: ev.EntitiesSpawned, names: Catalog) -> Words:
    count = w.counted(event.count, "entity", "entities")
    where = f"in {w.store(names, event.table)}{' yet' if event.table == ev.ROOT else ''}"
    words = Words(f"create {count}", f"{count} {'is' if event.count == 1 else 'are'} created {where}.")
    return _by_whom(words, event.stray)


@WITHOUT_OPERATIONS.register
def _(event: ev.EntityCreated, names: Catalog) -> Words | None:
    entity = names.entity(event.entity)
    return _by_whom(Words(f"create {entity}", f"{entity} is created."), True) if event.stray else None


@WITHOUT_OPERATIONS.register
def _(event: ev.CellWritten, names: Catalog) -> Words:
    field, old, new = w.written(names, event.id, event.field, event.old, event.new)
    entity = names.entity(event.entity)
    words = Words(f"{entity} {field} {old} → {new}", f"{entity}'s {field} goes from {old} to {new}.")
    return _by_whom(words, event.stray)


@WITHOUT_OPERATIONS.register
def _(event: ev.ColumnWritten, names: Catalog) -> Words | None:
    if event.base:
        return None
    field, rows = names.field(event.id, event.field), w.counted(event.count, "row")
    words = Words(f"write {field} in {rows}", f"{field} changes in {rows} of {w.store(names, event.store)}.")
    return _by_whom(words, event.stray)


@WITHOUT_OPERATIONS.register
def _(event: ev.CallbackStarted, names: Catalog) -> Words | None:
    system, rows = names.systems[event.system], w.counted(event.count, "row")
    where = f"{rows} of {w.store(names, event.table)}"
    if event.is_matched:
        return Words(f"{system.name} matches {rows}", f"{system.name}'s query matches {where}.")
    if system.multi_threaded or not event.count:
        return None
    shared = w.listed([f"{names.entity(one.source)}'s {names.id(one.id)}" for one in event.shared])
    also = shared and f", and is also given {shared}"
    return Words(f"{system.name} called with {rows}", f"{system.name} is called for {where}{also}.")


@WITHOUT_OPERATIONS.register
def _(event: ev.RowsMoved, names: Catalog) -> Words:
    moved, deleted = (event.entities[(event.tables == ev.DELETED) == is_dying] for is_dying in (False, True))
    tables, own = set(event.tables.tolist()) - {ev.DELETED}, dialect(names)
    where = w.store(names, *tables) if len(tables) == 1 else w.counted(len(tables), own.table)
    who, gone = w.several(names, moved), w.several(names, deleted)
    also = gone and f", and {gone} {'is' if len(deleted) == 1 else 'are'} {own.deleted}"
    deletes = gone and f", {own.verb('delete')} {gone}"
    moves = "moves" if len(moved) == 1 else "move"
    return Words(f"{who} → {where}{deletes}", f"{who} {moves} to {where}{also}.")


@WITHOUT_OPERATIONS.register
def _(event: ev.EntitiesDeleted, names: Catalog) -> Words:
    who, own = w.several(names, event.entities), dialect(names)
    are = "is" if len(event.entities) == 1 else "are"
    return Words(f"{own.verb('delete')} {who}", f"{who} {are} {own.deleted}.")


@WITHOUT_OPERATIONS.register
def _(event: ev.BulkEnqueued, names: Catalog) -> Words | None:
    if type(event) is not ev.BulkEnqueued:
        return None
    action, who = w.action(names, event.command), w.several(names, event.command.entities)
    return Words(
        f"queue {action}: {who}",
        f"{names.system(event.command.system)} queues “{action}” for {who}. These commands share one step.",
    )
