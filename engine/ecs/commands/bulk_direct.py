"""Vectorised twins of the operations in direct.py, for distinct, living entities."""

from collections.abc import Iterable

import numpy as np

from ...events import BulkCommand, Command
from ...events.fields import Array
from ...events.ids import CHILD_OF, DEPTH, Id, Parent, ids_overlap
from ...storage import bulk
from ...storage.graph import TableGraph
from ...storage.index import SLOT
from ...storage.table import Table
from .cascade import is_target
from .direct import Direct


def step(graph: TableGraph, table: Table, op: str, id_: Id) -> Table:
    if op == "clear":
        return graph.root
    return graph.without_id(table, id_) if op == "remove" else graph.with_id(table, id_)


def fold(graph: TableGraph, table: Table, history: Iterable[Command | BulkCommand]) -> Table:
    for command in history:
        if command.op == "delete":
            break
        table = step(graph, table, command.op, command.id)
    return table


def undoes(direct: Direct, earlier: Command | BulkCommand, later: Command | BulkCommand) -> bool:
    """Whether the first command may remove the id that the second adds."""
    if later.op not in ("add", "set") or earlier.op == "delete":
        return False
    if earlier.op in ("clear", "remove"):
        return earlier.op == "clear" or ids_overlap(earlier.id, later.id)
    return earlier.id[0] == later.id[0] and direct.kinds[later.id[0]].spec.exclusive


def apply_many(direct: Direct, op: str, entities: Array, id_: Id, values: dict[str, Array]) -> None:
    if op == "delete":
        delete_many(direct, entities)
        return
    storage = direct.storage
    destinations = storage.index.tables.take(entities & SLOT)
    for table, picks in bulk.groups(destinations):
        destinations[picks] = step(direct.graph, storage.tables[table], op, id_).id
    bulk.move(storage, entities, destinations)
    if values:
        bulk.write(storage, entities, direct.kinds[id_[0]], values)


def tables_of(direct: Direct, entities: Array) -> list[Table]:
    storage = direct.storage
    return [storage.tables[table] for table, _ in bulk.groups(storage.index.tables.take(entities & SLOT))]


def any_target(direct: Direct, entities: Array) -> bool:
    if not (direct.graph.by_target or direct.storage.children or direct.sparse.pointing_at):
        return False
    return any(is_target(direct.graph, direct.sparse, entity) for entity in entities.tolist())


def any_sparse(direct: Direct, entities: Array) -> bool:
    filled = [sparse for sparse in direct.storage.sparse.values() if sparse.count]
    return any(not sparse.rows.keys().isdisjoint(entities.tolist()) for sparse in filled)


def delete_many(direct: Direct, entities: Array) -> None:
    has_parent = any(table.has_parent for table in tables_of(direct, entities))
    if has_parent or any_target(direct, entities) or any_sparse(direct, entities):
        for entity in entities.tolist():
            if direct.storage.index.is_alive(entity):
                direct.delete(entity)
    else:
        bulk.destroy(direct.storage, entities)


def can_adopt(direct: Direct, children: Array, parents: Array) -> bool:
    """Whether `adopt` applies: the children are in no hierarchy yet, and the parents live."""
    return (
        not any(table.in_hierarchy for table in tables_of(direct, children))
        and bool(direct.storage.index.are_alive(parents).all())
        and not any_target(direct, children)
        and not np.isin(parents, children).any()
    )


def adopt(direct: Direct, children: Array, parents: Array, as_parent: bool) -> None:
    storage, graph = direct.storage, direct.graph
    direct.hierarchy.forget_depths()
    sources = storage.index.tables.take(children & SLOT)
    destinations = sources.copy()
    for key, picks in bulk.groups((parents & SLOT) << 32 | sources):
        table, parent = storage.tables[key & SLOT], int(parents[picks][0])
        if as_parent:
            table = graph.with_id(
                graph.with_id(table, Parent.id), (DEPTH, direct.hierarchy.depth(parent) + 1)
            )
        else:
            table = graph.with_id(table, (CHILD_OF, parent))
        destinations[picks] = table.id
    bulk.move(storage, children, destinations)
    if as_parent:
        bulk.write(storage, children, Parent, {"value": parents})
        bulk.link(storage, children, parents)
