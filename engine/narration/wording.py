"""Small pieces of text that captions and panels share."""

import re
from collections.abc import Iterable, Sequence

from .. import events as ev
from ..events import ROOT, split_site
from ..events.fields import Array, Value, Values
from ..events.ids import Id
from ..recording.catalog import Catalog
from .dialect import dialect

STORE_NAMES = {"objects": "object list", "presence": "presence array"}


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


def number(value: Value, digits: int = 6) -> str:
    if isinstance(value, bytes):
        return value.hex(" ", -4)
    if isinstance(value, float) and not (value.is_integer() and abs(value) < 1e9):
        return re.sub(r"e\+?(-?)0*", r"e\1", f"{value:.{digits}g}")
    return str(value).lower() if isinstance(value, bool) else str(int(value))


def change(old: Value, new: Value) -> tuple[str, str]:
    """Return both, with as many digits as it takes to tell them apart."""
    pairs = ((number(old, digits), number(new, digits)) for digits in range(6, 18))
    return next((pair for pair in pairs if pair[0] != pair[1]), (number(old), number(new)))


def field_value(catalog: Catalog, id_: Id, name: str, value: Value) -> str:
    """A field that holds an entity shows its name."""
    field = catalog.registry.kinds[id_[0]].fields.get(name)
    if field and field.holds_entity and isinstance(value, int):
        return catalog.entity(value) if value > 0 else "none"
    return number(value)


def field_change(catalog: Catalog, id_: Id, name: str, old: Value, new: Value) -> tuple[str, str]:
    field = catalog.registry.kinds[id_[0]].fields.get(name)
    if field and field.holds_entity:
        return field_value(catalog, id_, name, old), field_value(catalog, id_, name, new)
    return change(old, new)


def values(catalog: Catalog, id_: Id, fields: Values) -> str:
    if id_[0] == catalog.registry.parent:
        return field_value(catalog, id_, "value", fields["value"])
    return ", ".join(f"{name}={field_value(catalog, id_, name, value)}" for name, value in fields.items())


def duration(seconds: float) -> str:
    """Such as `1.25 ms`."""
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size * 0.9995:
            return f"{number(float(f'{seconds / size:.3g}'))} {unit}"
    return "less than 1 µs"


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
    return f"no {dialect(catalog).table}" if id_ == ROOT else f"[{catalog.type(id_)}]"


def several(catalog: Catalog, entities: Array) -> str:
    if len(entities) > 3:
        return f"{len(entities):,} entities"
    return listed([catalog.entity(entity) for entity in entities.tolist()])


def place(catalog: Catalog, site: int) -> str:
    file, line = split_site(site)
    return f"{catalog.sources[file].name}:{line}" if site else ""


def at(catalog: Catalog, system: int, site: int) -> str:
    """Such as `Move (ships.py:21)`."""
    outside = dialect(catalog).program if site else dialect(catalog).unplaced
    who = catalog.system(system) if system != ev.NO_SYSTEM else outside
    return f"{who} ({place(catalog, site)})" if site else who


def action(catalog: Catalog, command: ev.Command | ev.BulkCommand | ev.BulkApplied) -> str:
    """Such as `add Moving` or `delete`."""
    if isinstance(command, ev.Command) and command.event:
        return f"emit {command.event} for {catalog.id(command.id)}"
    if command.id[0] == catalog.registry.disabled and command.op in ("add", "remove"):
        return "disable" if command.op == "add" else "enable"
    verb = dialect(catalog).verb(command.op)
    return verb if command.op in ("clear", "delete") else f"{verb} {catalog.id(command.id)}"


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
