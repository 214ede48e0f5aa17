"""The steps of a Bevy game. Commands are never seen, so an effect may be that of an observer or hook."""

from collections.abc import Iterable

from ... import events as ev
from ...events.fields import Values
from ...events.ids import NO_ID, Id, KindSpec
from ...recording.catalog import Catalog
from .. import pipeline
from .. import wording as w
from ..access_facts import QueryName
from ..dialect import phrasebook, say
from ..words import UNEXPLAINED, Words
from .bevy_values import UNREADABLE

CAPTIONS = phrasebook()
# A change to one of these components says that the code which it holds has run.
CODE = {
    "bevy_ecs::observer::distributed_storage::Observer": ("observer", "trigger", "been triggered"),
    "bevy_ecs::system::system_registry::RegisteredSystem": ("one-shot system", "run", "run"),
}


def _resource(names: Catalog, ids: Iterable[Id]) -> str:
    return next((names.id(one) for one in ids if names.spec(one).is_resource), "")


def _code_run(names: Catalog, id_: Id, values: Values) -> tuple[str, str, str] | None:
    spec = names.spec(id_)
    return CODE.get(spec.path.partition("<")[0]) if values.get(spec.counter) else None


def _has_run(code: tuple[str, str, str], who: str) -> Words:
    return Words(f"{who} has {code[2]}", f"The {code[0]} {who} has {code[2]}, once or more.")


# Frames and systems


@CAPTIONS.register
def _(event: ev.Snapshot, names: Catalog) -> Words:
    resources = sum(len(table.entities) for table in event.tables if _resource(names, table.type))
    others = w.counted(sum(len(table.entities) for table in event.tables) - resources, "entity", "entities")
    return Words("start", f"The recording starts with {w.counted(resources, 'resource')} and {others}.")


@CAPTIONS.register
def _(event: ev.KindDeclared, names: Catalog) -> Words:
    spec = event.spec
    role = "resource" if spec.is_resource else "marker component" if spec.role == "tag" else "component"
    return Words(f"register {spec.name}", f"The {role} {spec.name} has been registered.")


@CAPTIONS.register
def _(event: ev.SystemDeclared, names: Catalog) -> Words:
    system = f"{'exclusive ' if event.immediate else ''}system {event.name}"
    return Words(f"add {event.name}", f"The {system} has been added to {event.phase}.")


@CAPTIONS.register
def _(event: ev.PhaseOrdered, names: Catalog) -> Words:
    systems = w.counted(len(event.order), "system")
    return Words(f"build {event.phase}", f"Bevy has built the schedule {event.phase}, with {systems}.")


@CAPTIONS.register
def _(event: ev.FrameStarted, names: Catalog) -> Words:
    return Words(f"frame {event.frame}", f"Frame {event.frame} begins: the app runs its schedules.")


@CAPTIONS.register
def _(event: ev.FrameEnded, names: Catalog) -> Words:
    return Words(f"frame {event.frame} ends", f"Frame {event.frame} is over.")


@CAPTIONS.register
def _(event: ev.SystemStarted, names: Catalog) -> Words | None:
    system = names.systems[event.system]
    if event.resumed:
        return None
    again = f", for run {event.repeat + 1:,} of that schedule in this frame" if event.repeat else ""
    start = f"{system.name} starts in {system.phase}{again}"
    if event.error:
        return Words(f"{system.name} fails", f"{start}, and will return an error: {event.error}")
    about = ""
    if system.immediate:
        about = "It is exclusive, so it can change the whole world at once."
    elif system.query and not (event.filled or system.of_engine):
        about = f"Its {'queries match' if system.more_queries else 'query matches'} no entity."
    elif system.can_queue:
        about = "Its commands wait for a sync point."
    return Words(f"{system.name} starts", w.sentences(f"{start}.", about))


@CAPTIONS.register
def _(event: ev.SystemSkipped, names: Catalog) -> Words | None:
    system = names.systems[event.system]
    condition = event.reason and f": the run condition {event.reason} is false"
    why = {
        "condition": condition or ", by Bevy's Stepping or by a run condition that was not recorded",
        "parameter": f". {event.reason.removesuffix('.') or 'One of its parameters failed validation'}",
        "phase": f": no fixed timestep is due, so {system.phase} does not run in this frame",
    }.get(event.why)
    return Words(f"{system.name} is skipped", f"{system.name} is skipped{why}.") if why else None


@CAPTIONS.register
def _(event: ev.CallbackStarted, names: Catalog) -> Words:
    name, count = names.system(event.system), w.counted(event.count, "entity", "entities")
    has_several = names.systems[event.system].more_queries
    query = f", through {say(QueryName(event.system, event.query), names)}" if has_several else ""
    return Words(
        f"{name} can get {count}", f"{name} can get {count} in {w.store(names, event.table)}{query}."
    )


# Commands


@CAPTIONS.register
def _(event: ev.SyncPoint, names: Catalog) -> Words:
    if event.is_unfinished:
        return Words("sync point: unfinished", "Sync point: the app ends while commands are being applied.")
    why = "of an ApplyDeferred" if event.why == "requested" else pipeline.sync_reason(event, names)
    changes = w.counted(event.commands, "change")
    if not event.commands:
        return Words("sync point: no change", f"Sync point {why}. No command changes anything.")
    return Words(
        f"sync point: {changes}",
        f"Sync point {why}. Commands make {changes}, with any observers and hooks that they trigger.",
    )


def _effect(
    names: Catalog,
    change: ev.Command | ev.BulkCommand | ev.BulkApplied,
    who: str,
    is_one: bool,
    is_ahead: bool,
) -> str:
    """A component that was there already is "set", be it by an insert or by a mutation."""
    op, id_ = "add" if change.adds else change.op, change.id
    if id_ == NO_ID:
        verb, rest = "be", "despawned"
    elif resource := _resource(names, [id_]):
        who, verb = f"the resource {resource}", "be"
        rest = {"remove": "removed", "add": "inserted"}.get(op, "set")
    elif op == "set":
        who, is_one, verb, rest = names.id(id_), True, "be", f"set on {who}"
    else:
        verb, rest = "lose" if op == "remove" else "get", names.id(id_)
    present = ("is" if is_one else "are") if verb == "be" else f"{verb}s" if is_one else verb
    return f"{who} {f'will {verb}' if is_ahead else present} {rest}"


def _through(names: Catalog, command: ev.Command | ev.BulkCommand, who: str, is_ahead: bool) -> Words:
    values = command.values if isinstance(command, ev.Command) else None
    if values and (code := _code_run(names, command.id, values)):
        system, verb = names.system(command.system), f"will {code[1]}" if is_ahead else code[1]
        return Words(f"{verb} {who}", f"The commands of {system} {verb} the {code[0]} {who}.")
    effect = _effect(names, command, who, ev.size_of(command) == 1, is_ahead)
    return Words(
        f"{'will ' if is_ahead else ''}{w.action_on(names, command, who)}",
        f"Through the commands of {names.system(command.system)}, {effect}.",
    )


@CAPTIONS.register
def _(event: ev.EffectExpected, names: Catalog) -> Words:
    return _through(names, event.command, names.entity(event.command.entity), True)


@CAPTIONS.register
def _(event: ev.EffectsExpected, names: Catalog) -> Words:
    return _through(names, event.command, w.several(names, event.command.entities), True)


@CAPTIONS.register
def _(event: ev.EffectLanded, names: Catalog) -> Words:
    return _through(names, event.command, names.entity(event.command.entity), False)


@CAPTIONS.register
def _(event: ev.EffectsLanded, names: Catalog) -> Words:
    who = w.counted(event.count, "entity", "entities")
    effect = _effect(names, event, who, event.count == 1, False)
    return Words(w.action_on(names, event, who), f"Through those commands, {effect}.")


# Entities and archetypes


@CAPTIONS.register
def _(event: ev.EntityCreated, names: Catalog) -> Words:
    entity = names.entity(event.entity)
    return Words(f"spawn {entity}", f"The spawn of {entity} begins. Its components come later.")


@CAPTIONS.register
def _(event: ev.EntitiesSpawned, names: Catalog) -> Words:
    count = w.counted(event.count, "entity", "entities")
    if event.table == ev.ROOT:
        return Words(f"spawn {count}", f"The spawn of {count} begins. Their components come later.")
    return Words(f"spawn {count}", f"Spawning puts {count} in {w.store(names, event.table)}.")


@CAPTIONS.register
def _(event: ev.EntitiesDeleted, names: Catalog) -> Words:
    who = w.several(names, event.entities)
    return Words(f"despawn {who}", f"{who} {'is' if len(event.entities) == 1 else 'are'} despawned.")


@CAPTIONS.register
def _(event: ev.ChildrenLinked, names: Catalog) -> Words:
    count = w.counted(len(event.children), "child", "children")
    return Words(f"list {count}", f"The parents' lists take in {count}.")


@CAPTIONS.register
def _(event: ev.RowMoved, names: Catalog) -> Words:
    entity, table = names.entity(event.entity), w.store(names, event.table)
    old, new = names.types[event.source], names.types[event.table]
    gained, lost = [one for one in new if one not in old], [one for one in old if one not in new]
    if resource := _resource(names, gained):
        return Words(f"insert {resource}", f"The resource {resource} is put into the world.")
    if resource := _resource(names, lost):
        return Words(f"remove {resource}", f"The resource {resource} is taken out of the world.")
    if not new:
        source = w.store(names, event.source)
        return Words(f"{entity} leaves {source}", f"{entity} leaves {source}, and has no components now.")
    if not old:
        return Words(f"{entity} → {table}", f"{entity} takes row {event.row} of the archetype {table}.")
    changes = (("gains", gained), ("loses", lost))
    why = " and ".join(f"{verb} {w.listed([*map(names.id, ids)])}" for verb, ids in changes if ids)
    skipped = (
        " Queries skip it now, unless they name Disabled." if (names.registry.disabled, 0) in gained else ""
    )
    return Words(f"{entity} → {table}", f"{entity} {why}, so it moves to the archetype {table}.{skipped}")


@CAPTIONS.register
def _(event: ev.NamesGiven, names: Catalog) -> Words:
    given = w.listed([*event.names.values()])
    get = "gets its name" if len(event.names) == 1 else "get their names"
    return Words(f"name {given}", f"{given} {get}. Every step shows an entity's latest name.")


@CAPTIONS.register
def _(event: ev.Unexplained, names: Catalog) -> Words | None:
    who = w.several(names, event.entities)
    how = {
        "unseen": "outside any recorded system, as in the app's runner or in another sub-app",
        "unmarked": "unmarked, as with bypass_change_detection(), so it is not known who did it",
    }.get(event.why)
    caption = f"{who} changed {how}. The next steps show the difference."
    return Words(f"{who} {UNEXPLAINED}", caption) if how else None


# Values


def _why_unread(spec: KindSpec) -> str:
    if spec.holds_messages:  # they have steps of their own
        return ""
    if len(spec.fields) > 1:
        return "Only a part of it can be read."
    is_games = not spec.path.removeprefix("bevy_state::state::resources::State<").startswith("bevy_")
    return f"Its value cannot be read{' without Reflect' if is_games else ''}."


@CAPTIONS.register
def _(event: ev.CellWritten, names: Catalog) -> Words:
    if code := _code_run(names, event.id, {event.field: event.new}):
        return _has_run(code, names.entity(event.entity))
    if event.field == (spec := names.spec(event.id)).counter:
        value = w.owned(names, event.entity, event.id)
        return Words(f"{value} changed", w.sentences(f"{value} is marked as changed.", _why_unread(spec)))
    field, old, new = w.written(names, event.id, event.field, event.old, event.new)
    value = w.owned(names, event.entity, event.id, field)
    short = field if spec.is_resource else f"{names.entity(event.entity)} {field}"
    return Words(f"{short} {old} → {new}", f"{value} goes from {old} to {new}.")


@CAPTIONS.register
def _(event: ev.ColumnWritten, names: Catalog) -> Words:
    count, table = w.counted(event.count, "entity", "entities"), w.store(names, event.store)
    if code := _code_run(names, event.id, {event.field: 1}):
        return Words(f"{code[1]} {count}", f"{w.counted(event.count, code[0])} have {code[2]}.")
    if event.field == (spec := names.spec(event.id)).counter:
        caption = f"{spec.name} is marked as changed on {count} in {table}. {_why_unread(spec)}"
        return Words(f"{spec.name} changed on {count}", caption)
    field = names.field(event.id, event.field)
    return Words(f"write {field} on {count}", f"{field} changes on {count} in {table}.")


@CAPTIONS.register
def _(event: ev.ValueSet, names: Catalog) -> Words:
    if code := _code_run(names, event.id, event.new):
        return _has_run(code, names.entity(event.entity))
    value, new = w.owned(names, event.entity, event.id), w.values(names, event.id, event.new)
    if new == UNREADABLE:
        return Words(f"write {value}", w.sentences(f"{value} is written.", _why_unread(names.spec(event.id))))
    return Words(f"{value}: {new}", f"{value} is now {new}.")


# Messages


def _messages(names: Catalog, id_: Id, count: int) -> str:
    message = f"{names.id(id_).partition('<')[2].removesuffix('>')} message"
    return w.counted(count, message) if count else f"{message}s"


@CAPTIONS.register
def _(event: ev.MessagesWritten, names: Catalog) -> Words:
    messages = _messages(names, event.id, event.count)
    if not event.count:
        return Words(f"write {messages}", f"{messages} are probably written, but they cannot be read.")
    texts = f": {w.listed(event.texts)}" if event.texts else ""
    more = ", among others" if 0 < len(event.texts) < event.count else ""
    return Words(
        f"write {messages}", f"{messages} {'is' if event.count == 1 else 'are'} written{texts}{more}."
    )


@CAPTIONS.register
def _(event: ev.MessagesExpired, names: Catalog) -> Words:
    messages = _messages(names, event.id, event.count)
    expire, them = ("expires", "it") if event.count == 1 else ("expire", "them")
    return Words(
        f"{messages} {expire}",
        f"{messages} of frame {event.frame:,} {expire}: no MessageReader can get {them} from now on.",
    )
