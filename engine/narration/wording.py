"""Small pieces of text that captions and panels share."""

from collections.abc import Iterable, Sequence

import numpy as np

from .. import events as ev
from ..events import ROOT, split_site
from ..events.fields import Array, Value, Values
from ..events.ids import NO_ID, Id
from ..recording.catalog import Catalog
from . import facts
from .dialect import dialect, say
from .value_text import change as change
from .value_text import change_texts, only_change, value_text
from .value_text import number as number

STORE_NAMES = {"objects": "object list", "presence": "presence array"}
_MOST_VALUES = 16


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def listed(names: Sequence[str], most: int = 3) -> str:
    if len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most:,} more"]
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)


def all_of(items: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(items))
    return listed(distinct, len(distinct))


def all_systems(catalog: Catalog, systems: Iterable[int]) -> str:
    return all_of(map(catalog.system, systems))


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))


def either(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} or {names[-1]}" if len(names) > 1 else "".join(names)


def field_value(catalog: Catalog, id_: Id, name: str, value: Value) -> str:
    """An entity or an enum shows its name. `name` may also be that of a part, such as cells[17]."""
    field = catalog.registry.kinds[id_[0]].find(name)
    return value_text(catalog, field, value) if field else number(value)


def field_change(catalog: Catalog, id_: Id, name: str, old: Value, new: Value) -> tuple[str, str]:
    field = catalog.registry.kinds[id_[0]].find(name)
    return change_texts(catalog, field, old, new) if field else change(old, new)


def written(catalog: Catalog, id_: Id, name: str, old: Value, new: Value) -> tuple[str, str, str]:
    """Return the label of the field, or of its one part that has changed, and both values."""
    kind = catalog.registry.kinds[id_[0]]
    if (field := kind.find(name)) and (part := kind.find(only_change(field, old, new))) and part is not field:
        name, old, new = part.name, part.pick(old), part.pick(new)
    return catalog.field(id_, name), *field_change(catalog, id_, name, old, new)


def values(catalog: Catalog, id_: Id, fields: Values) -> str:
    if id_[0] == catalog.registry.parent:
        return field_value(catalog, id_, "value", fields["value"])
    if own := say(facts.WholeValue(id_, fields), catalog):
        return own
    known = catalog.registry.kinds[id_[0]].fields
    names = [name for name in fields if not (name in known and known[name].may_be_padding)]
    texts = [f"{name}={field_value(catalog, id_, name, fields[name])}" for name in names[:_MOST_VALUES]]
    more = [f"and {len(names) - len(texts):,} more"] if len(names) > len(texts) else []
    return ", ".join(texts + more)


def frame_name(number: int) -> str:
    return f"frame {number:,}" if number else "the set-up"


def duration(seconds: float, in_short: bool = False) -> str:
    """Such as `1.25 ms`."""
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size * 0.9995:
            return f"{number(float(f'{seconds / size:.3g}'))} {unit}"
    return "<1 µs" if in_short else "less than 1 µs"


def timed(caption: str, event: ev.Event) -> str:
    """Only the page adds the time, so that two runs of a program print the same steps."""
    if isinstance(event, ev.SystemStarted | ev.SyncPoint) and event.seconds is not None:
        return f"{caption} It takes {duration(event.seconds)}."
    return caption


def period(system: ev.SystemDeclared) -> str:
    """Such as `every 0.5 s`, or "" for a system without a timer."""
    if system.interval:
        return f"every {number(system.interval)} s"
    return f"every {system.rate:,} frames" if system.rate > 1 else ""


def store(catalog: Catalog, id_: int) -> str:
    if id_ < 0:
        spec = catalog.registry.kinds[-id_].spec
        return (
            f"the {STORE_NAMES[spec.store]} {spec.name}" if spec.store else f"the sparse set of {spec.name}"
        )
    return f"no {dialect(catalog).table}" if id_ == ROOT else f"[{type_label(catalog, id_)}]"


def type_label(catalog: Catalog, table: int) -> str:
    return say(facts.TypeLabel(table), catalog) or catalog.type(table)


def owned(catalog: Catalog, entity: int, id_: Id, label: str = "") -> str:
    """Such as `Ship's Position`, or with the `label` of a field. A resource needs no owner."""
    label = label or catalog.id(id_)
    return label if is_resource(catalog, id_) else f"{catalog.entity(entity)}'s {label}"


def several(catalog: Catalog, entities: Array) -> str:
    if len(entities) > 3:
        return f"{len(entities):,} entities"
    return listed([catalog.entity(entity) for entity in entities.tolist()])


def place(catalog: Catalog, site: int) -> str:
    file, line = split_site(site)
    return f"{catalog.sources[file].name}:{line}" if site else ""


def source(catalog: Catalog, site: int, last_line: int = 0) -> str:
    """The text of that line, or from there to a later one."""
    file, line = split_site(site)
    return "\n".join(catalog.sources[file].text.split("\n")[line - 1 : max(line, last_line)]) if site else ""


def at(catalog: Catalog, system: int, site: int) -> str:
    """Such as `Move (ships.py:21)`."""
    outside = dialect(catalog).program if site else dialect(catalog).unplaced
    who = catalog.system(system) if system != ev.NO_SYSTEM else outside
    return f"{who} ({place(catalog, site)})" if site else who


def action(catalog: Catalog, command: ev.Command | ev.BulkCommand | ev.BulkApplied) -> str:
    """Such as `add Moving` or `delete`."""
    if isinstance(command, ev.Command) and command.op == "other":
        return command.event if command.id == NO_ID else f"{command.event} {catalog.id(command.id)}"
    if isinstance(command, ev.Command) and command.event:
        return f"emit {command.event} for {catalog.id(command.id)}"
    if command.id[0] == catalog.registry.disabled and command.op in ("add", "remove"):
        return "disable" if command.op == "add" else "enable"
    word = verb(catalog, command)
    return word if command.op in ("clear", "delete") else f"{word} {catalog.id(command.id)}"


def verb(catalog: Catalog, command: ev.Command | ev.BulkCommand | ev.BulkApplied) -> str:
    words = dialect(catalog)
    if command.op == "set" and not isinstance(command, ev.BulkApplied):  # which has no values to tell by
        spec = catalog.spec(command.id)
        counted_deed = words.set_verbs.get(spec.path.partition("<")[0])
        if counted_deed and np.any((command.values or {}).get(spec.counter, 0)):
            return counted_deed
    return words.verb("add" if command.adds else command.op)


def is_resource(catalog: Catalog, id_: Id) -> bool:
    return id_ != NO_ID and catalog.spec(id_).is_resource


def action_on(catalog: Catalog, command: ev.Command | ev.BulkCommand | ev.BulkApplied, who: str) -> str:
    """Such as `add Moving: Ship`. A resource's entity has the name of the resource."""
    return action(catalog, command) + ("" if is_resource(catalog, command.id) else f": {who}")


def subject(catalog: Catalog, command: ev.Command) -> str:
    """A command such as `delete all with Bullet` has no entity."""
    return catalog.entity(command.entity) if command.entity else "the world"


def outcome(why: ev.Fate | ev.DropReason, by: int, written: bool = False) -> str:
    """Why a command had no effect, short enough to stand under it in the queue."""
    if written and why == "entity-dead":
        return "value written, then the entity died"
    return {
        "cancelled": f"cancelled by command {by}",
        "overwritten": f"overwritten by command {by}",
        "redundant": "changes no id",
        "entity-dead": "dropped: the entity is dead",
        "target-dead": "dropped: the target is dead",
        "dies-with-target": "the target is dead, so the entity dies",
        "cycle": "refused: it would close a cycle",
    }[why]
