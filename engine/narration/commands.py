"""Words for the queue and its merge."""

from .. import events as ev
from ..events import ROOT
from ..recording.catalog import Catalog
from . import facts
from . import wording as w
from .dialect import say
from .words import Words, usual


def _command(names: Catalog, command: ev.Command) -> str:
    return f"“{w.action(names, command)}” for {w.subject(names, command)}"


@usual.register
def _(event: ev.Enqueued, names: Catalog) -> Words:
    command = event.command
    entity = w.subject(names, command)
    if command.written:
        why = "its value is already written, so the merge will only see that the component is there"
    elif command.op in ("modified", "emit"):
        why = "its observers will run when the command has its turn in the merge"
    elif command.round:
        why = "what an observer changes waits for the next round of the merge"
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


@usual.register
def _(event: ev.BulkEnqueued, names: Catalog) -> Words:
    action, who = w.action(names, event.command), w.several(names, event.command.entities)
    return Words(
        f"queue {action}: {who}",
        f"{names.system(event.command.system)} queues “{action}” for {who} in one go.",
    )


@usual.register
def _(event: ev.QueueStarted, names: Catalog) -> Words:
    commands = w.counted(event.commands, "command")
    if event.resumed:
        return Words(
            f"back to the queue: {commands}",
            f"What observers queued was merged at once. The queue before it goes on, with {commands}.",
        )
    if event.round:
        return Words(
            f"round {event.round + 1:,}: {commands}",
            f"Observers have queued {commands}, so the merge goes on with a further round.",
        )
    return Words(
        f"worker {event.worker}'s queue: {commands}",
        w.sentences(say(facts.Rule("queue order"), names), f"Worker {event.worker} has {commands}."),
    )


@usual.register
def _(event: ev.BulkUnpacked, names: Catalog) -> Words:
    return Words(
        f"unpack {event.commands:,} commands",
        f"A queued selection depends on other commands, so all {event.commands:,} are merged singly.",
    )


@usual.register
def _(event: ev.BulkApplied, names: Catalog) -> Words:
    action, who = w.action(names, event), w.counted(event.count, "entity", "entities")
    dead = f", and drops it for {event.dead:,} that are dead" if event.dead else ""
    return Words(f"apply {action}: {who}", f"The merge applies “{action}” to {who}{dead}.")


@usual.register
def _(event: ev.QueueSwept, names: Catalog) -> Words:
    return Words(
        f"fold {event.commands:,} commands",
        f"The queue is long, so its next {event.commands:,} commands are merged in one pass. "
        f"They change {w.counted(event.entities, 'entity', 'entities')}, and none moves more than once.",
    )


@usual.register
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
        caption = (
            f"{entity} gets back an id that its first batch removed, so a second batch starts: {members}."
        )
    else:
        caption = f"{entity}'s first command applies its whole batch: {members}."
    return Words(f"batch {entity}: {w.counted(len(event.members), 'command')}", caption)


@usual.register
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


@usual.register
def _(event: ev.CommandApplied, names: Catalog) -> Words:
    command = event.command
    idle = ""
    if event.idle:
        state = "does not have" if command.op in ("remove", *ev.ANNOUNCEMENTS) else "already has"
        idle = f", which changes nothing: it {state} that"
    log = f"apply {w.action(names, command)}: {w.subject(names, command)}"
    return Words(log, f"The merge applies {_command(names, command)}{idle}.")


@usual.register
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


@usual.register
def _(event: ev.CommandDropped, names: Catalog) -> Words:
    command, entity = event.command, names.entity(event.command.entity)
    target = "parent" if command.id[0] == names.registry.child_of or command.op == "set" else "target"
    why = {
        "entity-dead": f"{entity} has been deleted",
        "target-dead": "its target has been deleted",
        "dies-with-target": f"its {target} has been deleted, so {entity} is deleted too",
        "cycle": "it would close a cycle in the hierarchy",
    }[event.why]
    if command.written:
        return Words(
            f"{w.action(names, command)}: {entity} is gone",
            f"The command {_command(names, command)} wrote its value at once, but since then {why}.",
        )
    return Words(
        f"drop {w.action(names, command)}: {entity}",
        f"The command {_command(names, command)} is dropped: {why}.",
    )
