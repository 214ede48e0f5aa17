"""Words for entities, tables and children lists."""

import numpy as np

from .. import events as ev
from ..events import ROOT
from ..recording.catalog import Catalog
from ..storage.index import SLOT_BITS
from . import wording as w
from .dialect import dialect
from .words import Words, usual


@usual.register
def _(event: ev.EntityCreated, names: Catalog) -> Words:
    entity = names.entity(event.entity)
    if event.original:
        original = names.entity(event.original)
        return Words(f"copy {original}", f"{entity} is created as a copy of the prefab's child {original}.")
    recycled = " with a recycled id" if event.entity >> SLOT_BITS else ""
    return Words(
        f"create {entity}", f"{entity} is created{recycled}: it is alive at once, and has nothing yet."
    )


@usual.register
def _(event: ev.EntitiesSpawned, names: Catalog) -> Words:
    count = w.counted(event.count, "entity", "entities")
    where = "in no table yet" if event.table == ROOT else f"straight in {w.store(names, event.table)}"
    return Words(f"spawn {count}", f"One spawn creates {count}, {where}.")


@usual.register
def _(event: ev.EntityDeleted, names: Catalog) -> Words:
    entity = names.entity(event.entity)
    cause = (
        f" because {names.entity(event.cascade_from)}, which it belongs to, is going"
        if event.cascade_from
        else ""
    )
    row = "" if event.table == ROOT else f", which frees row {event.row} of {w.store(names, event.table)}"
    own = dialect(names)
    return Words(f"{own.verb('delete')} {entity}", f"{entity} is {own.deleted}{cause}{row}.")


@usual.register
def _(event: ev.EntitiesDeleted, names: Catalog) -> Words:
    who = w.several(names, event.entities)
    cause = f"along with {names.entity(event.cascade_from)}" if event.cascade_from else "in one operation"
    return Words(f"delete {who}", f"{who} {'is' if len(event.entities) == 1 else 'are'} deleted {cause}.")


@usual.register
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


@usual.register
def _(event: ev.TableGrown, names: Catalog) -> Words:
    table = w.store(names, event.table)
    held = ", while the running system still holds the old ones" if event.iterated else ""
    return Words(
        f"grow {table} to {event.new:,}",
        f"{table} is full, so it grows from {event.old:,} to {event.new:,} rows in new arrays{held}.",
    )


@usual.register
def _(event: ev.TableDeleted, names: Catalog) -> Words:
    own = dialect(names)
    table = f"{own.table} {w.store(names, event.table)}"
    return Words(
        f"{own.verb('delete')} {table}",
        f"The {table} goes away, because {names.entity(event.target)} is being {own.deleted}.",
    )


@usual.register
def _(event: ev.RowMoved, names: Catalog) -> Words:
    entity, table = names.entity(event.entity), w.store(names, event.table)
    if event.table == ROOT:
        return Words(
            f"{entity} leaves its table",
            f"{entity} leaves {w.store(names, event.source)}: its type is empty now.",
        )
    if why := _why_of_a_prefab(names, event):
        return Words(f"{entity} → {table}", f"{entity} gets row {event.row} of {table}: {why}.")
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


def _why_of_a_prefab(names: Catalog, event: ev.RowMoved) -> str:
    """Return "" unless the move makes it an instance, a prefab or disabled, or enables it."""
    registry, old, new = names.registry, names.types[event.source], names.types[event.table]
    gained = [id_ for id_ in new if id_ not in old]
    if bases := [names.entity(target) for kind, target in gained if kind == registry.is_a]:
        return f"it becomes an instance of {w.listed(bases)}, and owns only what its table lists"
    if (registry.prefab, 0) in gained:
        return "it is a prefab, so queries skip it"
    if (registry.disabled, 0) in gained:
        return "it is disabled, so queries skip it"
    return (
        "it is enabled, so queries find it again"
        if new and {*old} - {*new} == {(registry.disabled, 0)}
        else ""
    )


def _differ_in_depth_only(names: Catalog, event: ev.RowMoved) -> bool:
    depth = names.registry.depth
    return all(kind == depth for kind, _ in set(names.types[event.source]) ^ set(names.types[event.table]))


@usual.register
def _(event: ev.RowsMoved, names: Catalog) -> Words:
    is_move = event.tables != ev.DELETED
    movers, tables = event.entities[is_move], np.unique(event.tables[is_move])
    who, moves = w.several(names, movers), "moves" if len(movers) == 1 else "move"
    where = w.store(names, int(tables[0])) if len(tables) == 1 else f"{len(tables):,} tables"
    if not is_move.all():
        dead = event.entities[~is_move]
        gone, are = w.several(names, dead), "is" if len(dead) == 1 else "are"
        return Words(
            f"{who} → {where}, delete {gone}",
            f"{who} {moves} to {where} and {gone} {are} deleted, in queue order.",
        )
    if event.deleted_target:
        dying = names.entity(event.deleted_target)
        return Words(
            f"{who} → {where}",
            f"{dying} is about to be deleted, and a pair cannot point at a deleted entity, "
            f"so {who} {moves} to {where}.",
        )
    return Words(f"{who} → {where}", f"{who} {moves} to {where} in one operation.")


@usual.register
def _(event: ev.RowSwapped, names: Catalog) -> Words:
    entity, left = names.entity(event.entity), names.entity(event.left)
    why = f"{dialect(names).table}s have no holes"
    if event.behind_cursor:
        why = f"the loop is past that row, so one that re-read the row count would skip {entity}"
    return Words(
        f"{entity}: row {event.source_row} → {event.row}",
        f"{entity} is swapped from row {event.source_row} into row {event.row}, which {left} left: {why}.",
    )


@usual.register
def _(event: ev.ChildLinked, names: Catalog) -> Words:
    child, parent = names.entity(event.child), names.entity(event.parent)
    leaves = (
        f" leaves {names.entity(event.previous)}'s list and"
        if event.previous not in (0, event.parent)
        else ""
    )
    return Words(f"{parent} lists {child}", f"{child}{leaves} goes last in {parent}'s list of children.")


@usual.register
def _(event: ev.ChildrenLinked, names: Catalog) -> Words:
    count = w.counted(len(event.children), "child", "children")
    return Words(f"list {count}", f"The parents' lists take in {count}, in one operation.")


@usual.register
def _(event: ev.ChildUnlinked, names: Catalog) -> Words:
    child, parent = names.entity(event.child), names.entity(event.parent)
    return Words(f"{parent} unlists {child}", f"{child} is taken off {parent}'s list of children.")
