"""Put an event into words: a short line for the log, and one plain sentence on what happened and why."""

from functools import singledispatch
from typing import NamedTuple

from .. import events as ev
from ..ids import CHILD_OF, DEPTH, NO_ID
from ..storage.index import SLOT_BITS
from ..storage.table import ROOT
from . import wording as w
from .catalog import Catalog


class Words(NamedTuple):
    log: str
    caption: str


@singledispatch
def narrate(event: ev.Event, names: Catalog) -> Words:
    raise NotImplementedError(type(event))


# Declarations


@narrate.register
def _(event: ev.Snapshot, names: Catalog) -> Words:
    count = sum(len(table.entities) for table in event.tables)
    world = f"a world of {w.counted(count, 'entity', 'entities')}" if count else "an empty world"
    return Words("start", f"The recording starts with {world}.")


@narrate.register
def _(event: ev.KindDeclared, names: Catalog) -> Words:
    spec = event.spec
    if spec.dont_fragment:
        about = "it is DontFragment, so it lives in a sparse set outside the tables"
    elif spec.role == "relationship":
        about = "each of its pairs with a target counts as an id of its own"
    elif spec.fields:
        about = f"a table that has it gets a column for {w.listed([name for name, _ in spec.fields])}"
    else:
        about = "it holds no data, but it is part of an entity's type"
    return Words(f"declare {spec.name}", f"The {spec.role} {spec.name} is declared: {about}.")


@narrate.register
def _(event: ev.SystemDeclared, names: Catalog) -> Words:
    mode = "immediate" if event.immediate else "staged"
    return Words(f"declare {event.name}", f"The {mode} system {event.name} joins the {event.phase} phase.")


# The pipeline


@narrate.register
def _(event: ev.FrameStarted, names: Catalog) -> Words:
    return Words(
        f"frame {event.frame}", f"Frame {event.frame} begins: the systems will run in pipeline order."
    )


@narrate.register
def _(event: ev.FrameEnded, names: Catalog) -> Words:
    return Words(f"frame {event.frame} ends", f"Frame {event.frame} is over, and the command queue is empty.")


@narrate.register
def _(event: ev.SystemStarted, names: Catalog) -> Words:
    system = names.systems[event.system]
    mode = (
        "immediate, so it changes tables on the spot"
        if system.immediate
        else "staged, so its commands will wait"
    )
    if event.woken:
        return Words(
            f"{system.name} starts",
            f"{system.name} runs in this frame after all: the merge has activated it.",
        )
    filled = f", {event.filled:,} with rows" if event.filled != event.tables else ""
    matches = f"its query matches {w.counted(event.tables, 'table')}{filled}, and " if event.tables else ""
    return Words(f"{system.name} starts", f"{system.name} starts: {matches}it is {mode}.")


@narrate.register
def _(event: ev.SystemSkipped, names: Catalog) -> Words:
    name = names.system(event.system)
    if event.why == "inactive":
        return Words(
            f"{name} is inactive", f"{name} is skipped: it is inactive until a table matches its query."
        )
    tables = "the 1 table" if event.tables == 1 else f"the {event.tables:,} tables"
    why = (
        f"it finds no rows in {tables} that its query matches"
        if event.tables
        else "no table matches its query"
    )
    return Words(f"{name} is not called", f"{name} is not called: {why}.")


@narrate.register
def _(event: ev.CallbackStarted, names: Catalog) -> Words:
    name, rows = names.system(event.system), w.counted(event.count, "row")
    if not event.count:
        return Words(f"{name} called", f"{name} is called once, with no rows: its query asks for no entity.")
    table = "the entities in no table" if event.table == ROOT else w.store(names, event.table)
    if event.checked:
        last = event.start + event.count - 1
        span = f"row {last}" if event.count == 1 else f"rows {event.start} to {last}"
        ids = w.listed([names.id(id_) for id_ in event.checked])
        why = f"the type cannot tell who has {ids}, so each entity is checked"
        caption = f"{name} is called for {span} of {table}: {why}."
    else:
        pairs = f", matching {w.listed([names.id(id_) for id_ in event.pairs])}" if event.pairs else ""
        caption = f"{name} is called for the whole table {table}, with {rows}{pairs}."
    return Words(f"{name} called with {rows}", caption)


@narrate.register
def _(event: ev.RowReached, names: Catalog) -> Words:
    entity = names.entity(event.entity)
    if event.again:
        return Words(
            f"row {event.row}: {entity} again",
            f"The loop meets {entity} a second time: it moved to a table that had not been visited yet.",
        )
    return Words(f"row {event.row}: {entity}", f"The system reaches row {event.row}, which holds {entity}.")


@narrate.register
def _(event: ev.StaleRowReached, names: Catalog) -> Words:
    entity = names.entity(event.entity)
    change = "moved to new arrays" if event.reallocated else f"shrunk to {w.counted(event.count, 'row')}"
    return Words(
        f"stale row {event.row}: {entity}",
        f"The system reads stale row {event.row}, a leftover copy of {entity}: "
        f"the table has {change} since the callback began.",
    )


@narrate.register
def _(event: ev.QueryDisturbed, names: Catalog) -> Words:
    table = w.store(names, event.table)
    return Words(
        "query loop disturbed",
        f"The loop goes on over {table}, although its rows have changed since it began.",
    )


@narrate.register
def _(event: ev.SyncPoint, names: Catalog) -> Words:
    merged = (
        f"{w.counted(event.commands, 'command')} will be merged" if event.commands else "the queue is empty"
    )
    if event.cause == "annotation":
        what = "anything" if event.id in (None, NO_ID) else names.id(event.id or NO_ID)
        writer, reader = names.system(event.writer), names.system(event.reader)
        why = f"because {writer} says it queues {what} and {reader} reads it"
    elif event.cause == "before-immediate":
        why = f"before the immediate system {names.system(event.reader)}"
    elif event.cause == "after-immediate":
        why = f"after the immediate system {names.system(event.writer)}"
    else:
        why = "after the error" if event.cause == "error" else "after the last active system"
    return Words(f"sync point: {w.counted(event.commands, 'command')}", f"Sync point {why}: {merged}.")


@narrate.register
def _(event: ev.Failed, names: Catalog) -> Words:
    return Words("error", event.message.partition("\n")[0])


@narrate.register
def _(event: ev.Edited, names: Catalog) -> Words:
    return Words(f"what if: {event.edit}", f"What if: {event.edit}. The run branches here.")


@narrate.register
def _(event: ev.EditRefused, names: Catalog) -> Words:
    return Words("edit refused", f"The edit “{event.edit}” is left out. {event.problem}")


# Values

_LOST = {
    "stale": "the row is past the table's end",
    "reallocated": "the system still holds the arrays from before the table grew",
}


@narrate.register
def _(event: ev.CellWritten, names: Catalog) -> Words:
    field, entity = f"{names.kind(event.component)}.{event.field}", names.entity(event.entity)
    old, new = w.change(event.old, event.new)
    if event.lost:
        caption = f"The write of {new} to {entity}'s {field} in row {event.row} is lost: {_LOST[event.lost]}."
        return Words(f"lost write: {entity} {field}", caption)
    return Words(
        f"{entity} {field} {old} → {new}",
        f"{entity}'s {field} goes from {old} to {new}: a column write lands at once and is no command.",
    )


@narrate.register
def _(event: ev.ColumnWritten, names: Catalog) -> Words:
    field, rows = f"{names.kind(event.component)}.{event.field}", w.counted(len(event.rows), "row")
    start = f"{field} is written in {rows} of {w.store(names, event.store)}"
    if event.reallocated:
        return Words(f"lost write: {field}", f"{start}, but all of it is lost: {_LOST['reallocated']}.")
    if event.stale:
        return Words(
            f"lost write: {field}", f"{start}, but {event.stale:,} of them lie past its end and are lost."
        )
    return Words(f"write {field} in {rows}", f"{start}: a column write lands at once and is no command.")


@narrate.register
def _(event: ev.ValueSet, names: Catalog) -> Words:
    entity, component = names.entity(event.entity), names.kind(event.component)
    new = w.values(names, event.component, event.new)
    caption = {
        "direct": f"{entity}'s {component} is set to {new}.",
        "in-place": f"{entity} already has {component}, so even a staged set writes {new} at once.",
        "merge": f"The value that waited in the queue is written: {entity}'s {component} becomes {new}.",
    }[event.when]
    return Words(f"{entity} {component}: {new}", caption)


@narrate.register
def _(event: ev.Missed, names: Catalog) -> Words:
    entity, id_ = names.entity(event.entity), names.id(event.id)
    why = ": the command that adds it is still in the queue" if event.queued else ""
    return Words(f"{event.verb} misses {id_} on {entity}", f"{event.verb}() finds no {id_} on {entity}{why}.")


# Storage


@narrate.register
def _(event: ev.EntityCreated, names: Catalog) -> Words:
    entity = names.entity(event.entity)
    recycled = " in a dead entity's slot, one generation on" if event.entity >> SLOT_BITS else ""
    return Words(
        f"create {entity}", f"{entity} is created{recycled}: it is alive at once, and has nothing yet."
    )


@narrate.register
def _(event: ev.EntitiesSpawned, names: Catalog) -> Words:
    count = w.counted(event.count, "entity", "entities")
    where = "in no table yet" if event.table == ROOT else f"straight in {w.store(names, event.table)}"
    return Words(f"spawn {count}", f"One spawn creates {count}, {where}.")


@narrate.register
def _(event: ev.EntityDeleted, names: Catalog) -> Words:
    entity = names.entity(event.entity)
    cause = (
        f" because {names.entity(event.cascade_from)}, which it belongs to, is going"
        if event.cascade_from
        else ""
    )
    row = "" if event.table == ROOT else f", which frees row {event.row} of {w.store(names, event.table)}"
    return Words(f"delete {entity}", f"{entity} is deleted{cause}{row}.")


@narrate.register
def _(event: ev.EntitiesDeleted, names: Catalog) -> Words:
    who = w.several(names, event.entities)
    cause = f"along with {names.entity(event.cascade_from)}" if event.cascade_from else "in one operation"
    return Words(f"delete {who}", f"{who} {'is' if len(event.entities) == 1 else 'are'} deleted {cause}.")


@narrate.register
def _(event: ev.TableCreated, names: Catalog) -> Words:
    table = w.store(names, event.table)
    why = (
        "Each add or remove leads to a table, even inside a batch"
        if event.in_batch
        else "No table has this type yet"
    )
    notified = f"matched by {w.listed(event.notified)}" if event.notified else "matched by no query"
    woke = f", which activates {w.listed(event.woke)}" if event.woke else ""
    return Words(f"new table {table}", f"{why}, so {table} is created, {notified}{woke}.")


@narrate.register
def _(event: ev.TableGrown, names: Catalog) -> Words:
    table = w.store(names, event.table)
    held = ", while the running system still holds the old ones" if event.iterated else ""
    return Words(
        f"grow {table} to {event.new:,}",
        f"{table} is full, so it grows from {event.old:,} to {event.new:,} rows in new arrays{held}.",
    )


@narrate.register
def _(event: ev.TableDeleted, names: Catalog) -> Words:
    table = w.store(names, event.table)
    return Words(
        f"delete table {table}",
        f"The table {table} goes away, because {names.entity(event.target)} is being deleted.",
    )


@narrate.register
def _(event: ev.RowMoved, names: Catalog) -> Words:
    entity, table = names.entity(event.entity), w.store(names, event.table)
    if event.table == ROOT:
        return Words(
            f"{entity} leaves its table",
            f"{entity} leaves {w.store(names, event.source)}: its type is empty now.",
        )
    if event.source == ROOT:
        return Words(
            f"{entity} → {table}",
            f"{entity} was in no table, and gets row {event.row} of {table}, where values start at 0.",
        )
    if event.iterated:
        why = ", leaving the very table that the system is looping over"
    elif _differ_in_depth_only(names, event):
        why = ": its depth in the hierarchy is part of its type"
    else:
        why = ": its type has changed, so its row is copied there"
    return Words(f"{entity} → {table}", f"{entity} moves to {table}{why}.")


def _differ_in_depth_only(names: Catalog, event: ev.RowMoved) -> bool:
    return all(kind == DEPTH for kind, _ in set(names.types[event.source]) ^ set(names.types[event.table]))


@narrate.register
def _(event: ev.RowsMoved, names: Catalog) -> Words:
    who, moves = w.several(names, event.entities), "moves" if len(event.entities) == 1 else "move"
    same = bool((event.tables == event.tables[0]).all())
    where = w.store(names, int(event.tables[0])) if same else f"{len(set(event.tables.tolist())):,} tables"
    if event.deleted_target:
        dying = names.entity(event.deleted_target)
        return Words(
            f"{who} → {where}",
            f"{dying} is about to be deleted, and no pair may point at the dead, "
            f"so {who} {moves} to {where}.",
        )
    return Words(f"{who} → {where}", f"{who} {moves} to {where} in one operation.")


@narrate.register
def _(event: ev.RowSwapped, names: Catalog) -> Words:
    entity, left = names.entity(event.entity), names.entity(event.left)
    why = "tables have no holes"
    if event.behind_cursor:
        why = f"the loop is past that row, so one that re-read the row count would skip {entity}"
    return Words(
        f"{entity}: row {event.source_row} → {event.row}",
        f"{entity} is swapped from row {event.source_row} into row {event.row}, which {left} left: {why}.",
    )


@narrate.register
def _(event: ev.SparseInserted, names: Catalog) -> Words:
    entity, id_ = names.entity(event.entity), names.id(event.id)
    instead = f" instead of {names.entity(event.replaced)}" if event.replaced else ""
    return Words(
        f"sparse: {entity} + {id_}", f"{entity} gets {id_}{instead} in sparse storage, so no row moves."
    )


@narrate.register
def _(event: ev.SparseRemoved, names: Catalog) -> Words:
    entity, id_ = names.entity(event.entity), names.id(event.id)
    return Words(f"sparse: {entity} loses {id_}", f"{entity} loses {id_} in sparse storage, so no row moves.")


@narrate.register
def _(event: ev.ChildLinked, names: Catalog) -> Words:
    child, parent = names.entity(event.child), names.entity(event.parent)
    leaves = (
        f" leaves {names.entity(event.previous)}'s list and"
        if event.previous not in (0, event.parent)
        else ""
    )
    return Words(f"{parent} lists {child}", f"{child}{leaves} goes last in {parent}'s list of children.")


@narrate.register
def _(event: ev.ChildrenLinked, names: Catalog) -> Words:
    count = w.counted(len(event.children), "child", "children")
    return Words(f"list {count}", f"The parents' lists take in {count}, in one operation.")


@narrate.register
def _(event: ev.ChildUnlinked, names: Catalog) -> Words:
    child, parent = names.entity(event.child), names.entity(event.parent)
    return Words(f"{parent} unlists {child}", f"{child} is taken off {parent}'s list of children.")


# Commands


def _command(names: Catalog, command: ev.Command) -> str:
    return f"“{w.action(names, command)}” for {names.entity(command.entity)}"


@narrate.register
def _(event: ev.Enqueued, names: Catalog) -> Words:
    command = event.command
    entity = names.entity(command.entity)
    if command.written:
        why = "its value is already written, so the merge will only see that the component is there"
    elif command.op == "delete":
        why = f"{entity} stays alive until the next sync point"
    elif command.op == "set":
        why = "the value waits in the queue, and the tables stand still"
    else:
        why = "the tables stand still until the next sync point"
    return Words(
        f"queue {w.action(names, command)}: {entity}",
        f"{names.system(command.system)} queues {_command(names, command)}: {why}.",
    )


@narrate.register
def _(event: ev.BulkEnqueued, names: Catalog) -> Words:
    action, who = w.action(names, event.command), w.several(names, event.command.entities)
    return Words(
        f"queue {action}: {who}",
        f"{names.system(event.command.system)} queues “{action}” for {who} in one go.",
    )


@narrate.register
def _(event: ev.BulkUnpacked, names: Catalog) -> Words:
    return Words(
        f"unpack {event.commands:,} commands",
        f"Queued selections depend on other commands, so all {event.commands:,} are merged singly.",
    )


@narrate.register
def _(event: ev.BulkApplied, names: Catalog) -> Words:
    action, who = w.action(names, event), w.counted(event.count, "entity", "entities")
    dead = f", and drops it for {event.dead:,} that are dead" if event.dead else ""
    return Words(f"apply {action}: {who}", f"The merge applies “{action}” to {who}{dead}.")


@narrate.register
def _(event: ev.QueueSwept, names: Catalog) -> Words:
    return Words(
        f"fold {event.commands:,} commands",
        f"None of the {event.commands:,} commands undoes another, so they are folded in one pass "
        f"into at most one move for each of {w.counted(event.entities, 'entity', 'entities')}.",
    )


@narrate.register
def _(event: ev.BatchGathered, names: Catalog) -> Words:
    entity = names.entity(event.entity)
    numbers = w.listed([str(number) for number in event.members], most=5)
    members = f"command{'s' if len(event.members) > 1 else ''} {numbers}"
    if event.cut_at:
        caption = (
            f"{entity}'s batch is only {members}: it stops before command {event.cut_at}, "
            "which adds back what it removes."
        )
    elif event.resumed:
        caption = f"{entity} has really lost what is now added back, so a second batch starts: {members}."
    else:
        caption = f"{entity}'s first command applies its whole batch: {members}."
    return Words(f"batch {entity}: {w.counted(len(event.members), 'command')}", caption)


@narrate.register
def _(event: ev.BatchFolded, names: Catalog) -> Words:
    entity, table = names.entity(event.entity), w.store(names, event.table)
    undone = [
        f"command {number} is {w.outcome(fate, by)}" for number, fate, by in event.fates if fate in _UNDONE
    ]
    note = f": {w.listed(undone, most=1)}" if undone else ""
    if event.source == event.table:
        return Words(
            f"fold {entity}: no move",
            f"The batch leads back to where it began, so {entity} does not move{note}.",
        )
    if event.table == ROOT:
        caption = f"The batch takes away all that {entity} has{note}."
    elif len(event.fates) == 1:
        caption = f"The batch takes {entity} to {table}."
    else:
        caption = f"The batch folds into one destination, {table}, so {entity} moves once{note}."
    return Words(f"fold {entity}: one move", caption)


_UNDONE = ("cancelled", "overwritten")


@narrate.register
def _(event: ev.CommandApplied, names: Catalog) -> Words:
    command = event.command
    idle = ""
    if event.idle:
        state = "does not have" if command.op == "remove" else "already has"
        idle = f", which changes nothing: it {state} that"
    log = f"apply {w.action(names, command)}: {names.entity(command.entity)}"
    return Words(log, f"The merge applies {_command(names, command)}{idle}.")


@narrate.register
def _(event: ev.CommandFolded, names: Catalog) -> Words:
    command = event.command
    if event.fate in ("folded", "redundant"):
        log, why = "already applied", f"it was part of the batch at command {event.by}"
    else:
        log, why = event.fate.replace("-", " "), f"it was {w.outcome(event.fate, event.by)}"
    return Words(
        f"command {command.number}: {log}",
        f"Command {command.number}, {_command(names, command)}, does nothing new: {why}.",
    )


@narrate.register
def _(event: ev.CommandDropped, names: Catalog) -> Words:
    command, entity = event.command, names.entity(event.command.entity)
    target = "parent" if command.id[0] == CHILD_OF or command.op == "set" else "target"
    why = {
        "entity-dead": f"{entity} has been deleted",
        "target-dead": "its target has been deleted",
        "dies-with-target": f"its {target} has been deleted, so {entity} is deleted too",
        "cycle": "it would close a cycle in the hierarchy",
    }[event.why]
    return Words(
        f"drop {w.action(names, command)}: {entity}",
        f"The command {_command(names, command)} is dropped: {why}.",
    )
