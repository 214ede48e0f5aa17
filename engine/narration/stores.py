"""Words for sparse sets, presence arrays and object lists."""

from .. import events as ev
from ..recording.catalog import Catalog
from . import wording as w
from .words import Words, usual


def _store_kind(names: Catalog, kind: int) -> str:
    return names.registry.kinds[kind].spec.store


@usual.register
def _(event: ev.SparseInserted, names: Catalog) -> Words:
    entity, id_ = names.entity(event.entity), names.id(event.id)
    if not _store_kind(names, event.id[0]):
        instead = f" instead of {names.entity(event.replaced)}" if event.replaced else ""
        return Words(
            f"sparse: {entity} + {id_}", f"{entity} gets {id_}{instead} in sparse storage, so no row moves."
        )
    why = "the loop that is walking it has just got longer" if event.walked else "nothing else moves"
    return Words(
        f"{id_} + {entity}",
        f"{entity} is appended to {w.store(names, -event.id[0])}, in slot {event.row}: {why}.",
    )


@usual.register
def _(event: ev.SparseRemoved, names: Catalog) -> Words:
    entity, id_ = names.entity(event.entity), names.id(event.id)
    if not _store_kind(names, event.id[0]):
        return Words(
            f"sparse: {entity} loses {id_}", f"{entity} loses {id_} in sparse storage, so no row moves."
        )
    hole = f"{names.entity(event.swapped)}, the last, fills it" if event.swapped else "it was the last"
    skipped = " behind the loop, and will be skipped" if event.behind_cursor else ""
    return Words(
        f"{id_} loses {entity}",
        f"{entity} leaves slot {event.row} of {w.store(names, -event.id[0])}: {hole}{skipped}.",
    )


@usual.register
def _(event: ev.WalkStarted, names: Catalog) -> Words:
    store, name = w.store(names, event.store), names.kind(-event.store)
    if event.parts > 1:
        last = event.start + event.count - 1
        slots = {0: "is empty", 1: f"is slot {last}"}.get(event.count, f"is slots {event.start} to {last}")
        part = f"{event.part + 1} of {event.parts}"
        return Words(
            f"walk {name}, slice {part}",
            f"Slice {part} of {store} {slots}: slices share no slot, so each could have a thread.",
        )
    if not event.count:
        return Words(
            f"walk {name}: empty", f"The loop over {store} ends before it starts: empty, it costs nothing."
        )
    if _store_kind(names, -event.store) == "objects":
        return Words(
            f"walk {name}", f"A loop starts over all of {store}: {w.counted(event.count, 'object')}."
        )
    return Words(
        f"walk {name}", f"A loop starts over {store}: {w.counted(event.count, 'id')}, and nobody else."
    )


@usual.register
def _(event: ev.SlotVisited, names: Catalog) -> Words:
    entity, name = names.entity(event.entity), names.kind(-event.store)
    why = (
        "it was appended during this very loop"
        if event.appended
        else "being there is the state, so nothing is tested"
    )
    return Words(f"slot {event.row}: {entity}", f"Slot {event.row} of {name} holds {entity}: {why}.")


@usual.register
def _(event: ev.MemberTested, names: Catalog) -> Words:
    entity, name = names.entity(event.entity), names.kind(-event.store)
    answer = f"is in slot {event.row}" if event.row >= 0 else "has no slot"
    return Words(
        f"{entity} in {name}: {'yes' if event.row >= 0 else 'no'}",
        f"One look in the map of {name} says that {entity} {answer}.",
    )


@usual.register
def _(event: ev.MembersTested, names: Catalog) -> Words:
    who, name = w.several(names, event.entities), names.kind(-event.store)
    return Words(f"look up {who}", f"The map of {name} is read for {who}, to tell who is a member.")
