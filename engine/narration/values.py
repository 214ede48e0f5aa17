"""Words for reads and writes."""

from .. import events as ev
from ..recording.catalog import Catalog
from . import wording as w
from .dialect import dialect
from .words import Words, usual

_LOST = {
    "stale": "the row is past the table's end",
    "reallocated": "the system still holds the arrays from before the table grew",
}


@usual.register
def _(event: ev.CellWritten, names: Catalog) -> Words:
    field, old, new = w.written(names, event.id, event.field, event.old, event.new)
    entity = names.entity(event.entity)
    if event.lost:
        caption = f"The write of {new} to {entity}'s {field} in row {event.row} is lost: {_LOST[event.lost]}."
        return Words(f"lost write: {entity} {field}", caption)
    write = "a write to an object" if names.spec(event.id).store else "a column write"
    return Words(
        f"{entity} {field} {old} → {new}",
        f"{entity}'s {field} goes from {old} to {new}: {write} lands at once and is no command.",
    )


@usual.register
def _(event: ev.ColumnWritten, names: Catalog) -> Words:
    field, rows = names.field(event.id, event.field), w.counted(event.count, "row")
    start = f"{field} is written in {rows} of {w.store(names, event.store)}"
    if event.base:
        base = names.entity(event.base)
        return Words(f"copy {field} to {rows}", f"{start}: they take the value that their prefab {base} has.")
    if event.reallocated:
        return Words(f"lost write: {field}", f"{start}, but all of it is lost: {_LOST['reallocated']}.")
    if event.stale:
        fate = "lies past its end and is lost" if event.stale == 1 else "lie past its end and are lost"
        return Words(f"lost write: {field}", f"{start}, but {event.stale:,} of them {fate}.")
    if event.new.dtype == bool and (event.new != event.old).all():
        return Words(
            f"flip {field} in {rows}", f"{field} is flipped in {rows}: the state changes, and no row moves."
        )
    return Words(f"write {field} in {rows}", f"{start}: a column write lands at once and is no command.")


@usual.register
def _(event: ev.ValueSet, names: Catalog) -> Words:
    entity, component = names.entity(event.entity), names.id(event.id)
    new, base = w.values(names, event.id, event.new), names.entity(event.base)
    staged = dialect(names).staged
    caption = {
        "direct": f"{entity}'s {component} is set to {new}.",
        "in-place": f"{entity} already has {component}, so even a {staged} set writes {new} at once.",
        "merge": f"The value that waited in the queue is written: {entity}'s {component} becomes {new}.",
        "copied": f"{entity}'s own {component} starts as a copy of {base}'s: {new}.",
        "reset": f"{entity} is about to lose its own {component}, and gets {base}'s value at once: {new}.",
        "initial": f"{entity}'s new {component} holds {new}, and no set was announced for it.",
    }[event.when]
    return Words(f"{entity} {component}: {new}", caption)


@usual.register
def _(event: ev.Missed, names: Catalog) -> Words:
    entity, id_ = names.entity(event.entity), names.id(event.id)
    if death := event.death:
        along = f" with {names.entity(death.through)}" if death.through else ""
        by = f" by {w.at(names, death.system, death.site)}" if death.is_known else ""
        return Words(
            f"{event.verb} misses {id_} on dead {entity}",
            f"{event.verb}() finds no {id_} on {entity}, which is dead: it has been deleted{along}{by}.",
        )
    why = ": the command that adds it is still in the queue" if event.queued else ""
    return Words(f"{event.verb} misses {id_} on {entity}", f"{event.verb}() finds no {id_} on {entity}{why}.")


@usual.register
def _(event: ev.ValueRead, names: Catalog) -> Words:
    field, entity = names.field(event.id, event.field), names.entity(event.entity)
    value = w.field_value(names, event.id, event.field, event.value)
    return Words(
        f"read {entity} {event.field}: {value}",
        f"{entity}'s {field} is read in row {event.row}: it is {value}.",
    )


@usual.register
def _(event: ev.ColumnRead, names: Catalog) -> Words:
    field, rows = names.field(event.id, event.field), w.counted(len(event.rows), "row")
    return Words(
        f"read {event.field} in {rows}", f"{field} is read in {rows} of {w.store(names, event.store)}."
    )
