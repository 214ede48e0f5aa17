"""A world as groups of entities, from which its storage can be laid out under any cure for fragmentation."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, chain
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from ..events import ENTITY
from ..events.fields import Array, Field
from ..events.ids import HIERARCHY, Id, KindSpec
from ..events.registry import Registry
from .graph import TableGraph
from .index import DenseIndex, admitting, slots_of
from .storage import Storage


class Group(NamedTuple):
    """Entities that share a table under every setting."""

    ids: tuple[Id, ...]  # without the hierarchy, and with DontFragment ids
    parent: int
    depth: int
    uses_parent: bool  # as opposed to ChildOf
    entities: list[int]


def groups_in(storage: Storage) -> Iterator[Group]:
    registry, depths = storage.registry, {0: 0}  # of each entity's children
    in_sparse_sets = {entity for sparse in storage.sparse.values() for entity in sparse.rows}
    alike: dict[tuple[frozenset[Id], bool], list[int]] = {}
    for table in storage.tables.values():
        entities = table.entities[: table.count].tolist()
        if table.has_parent or not in_sparse_sets.isdisjoint(entities):
            for entity in entities:
                alike.setdefault((storage.ids_of(entity), table.has_parent), []).append(entity)
        elif entities:
            alike.setdefault((table.ids, False), []).extend(entities)

    def living_parent(entity: int) -> int:
        return parent if storage.index.is_alive(parent := storage.parent_of(entity)) else 0

    for (ids, uses_parent), entities in alike.items():
        parent = above = living_parent(entities[0])
        line = []
        while above not in depths:
            depths[above] = 0  # a recording from elsewhere may hold a ring of parents
            line.append(above)
            above = living_parent(above)
        depths.update((one, depth) for depth, one in enumerate(reversed(line), depths[above] + 1))
        own = tuple(sorted(id_ for id_ in ids if not registry.is_hierarchy(id_[0])))
        yield Group(own, parent, max(depths[parent], 1), uses_parent and bool(parent), entities)


def stored_as(spec: KindSpec, is_made_sparse: bool, with_values: bool) -> KindSpec:
    """The callbacks of a query depend on no values but those of Parent and of sparse sets."""
    is_sparse = spec.dont_fragment or is_made_sparse
    has_room = not (is_sparse and spec.role == "relationship" and not spec.exclusive)
    if has_room and (with_values or is_sparse or spec.built_in):
        return replace(spec, dont_fragment=is_sparse)
    return replace(spec, dont_fragment=is_sparse, fields=(), size=0)


def cured(storage: Storage, relationship: int) -> Storage:
    """Return its entities without their values, with ChildOf stored as Parent or another as DontFragment."""
    is_hierarchy, specs = relationship == storage.registry.child_of, [k.spec for k in storage.registry.kinds]
    declared = {spec.built_in for spec in specs}
    # A recording from elsewhere may lack these. With a path, they may share a name with its own kinds.
    specs += [replace(kind.spec, path=kind.name) for kind in HIERARCHY if kind.name not in declared]
    twin = Storage(Registry(), admitting(DenseIndex(), storage.index.living()))
    for index, spec in enumerate(specs):
        kind = twin.registry.declare(stored_as(spec, index == relationship and not is_hierarchy, False))
        if kind.sparse:
            twin.declare_sparse(kind)
    lay_out(TableGraph(twin), list(groups_in(storage)), is_hierarchy, twin.sparse_insert)
    return twin


def lay_out(
    graph: TableGraph,
    groups: Sequence[Group],
    all_as_parent: bool,
    add_sparse: Callable[[int, Id], object],
    values_of: Callable[[Array], dict[Field, Array]] = lambda entities: {},
    tracked: Callable[[Sequence[Any], str], Iterable[Any]] = lambda items, doing: items,
) -> None:
    """Fill a storage whose index has admitted the entities. No table is passed through and left empty.

    `values_of` returns each field's values, for those of the given entities that have it.
    There may be nearly as many tables as entities, so each gets slices of arrays that are made at once.
    """
    storage, types = graph.storage, dict[frozenset[Id], list[Group]]()
    for group in tracked(groups, "Placing the entities"):
        types.setdefault(_place(storage, group, all_as_parent, add_sparse), []).append(group)
    tables = [graph.ensure(ids) for ids in tracked(list(types), "Making the tables")]
    counts = [sum(len(group.entities) for group in members) for members in types.values()]
    starts, groups = list(accumulate(counts, initial=0)), list(chain.from_iterable(types.values()))
    positions = np.repeat(np.arange(len(tables)), counts)  # for each row, of its table
    entities = np.fromiter(chain.from_iterable(group.entities for group in groups), ENTITY)
    parents = np.array(
        [group.parent if group.uses_parent or all_as_parent else 0 for group in groups], ENTITY
    )
    order = np.lexsort((slots_of(entities), positions))
    entities, parents = entities[order], parents.repeat([len(group.entities) for group in groups])[order]
    rows = np.arange(len(entities)) - np.array(starts)[positions]
    storage.index.place(entities, rows, np.array([table.id for table in tables])[positions])
    columns = values_of(entities) | {storage.registry.parent_value: parents[parents != 0].astype(np.int64)}
    taken = dict.fromkeys(columns, 0)
    for table, start, count in tracked(list(zip(tables, starts, counts, strict=False)), "Filling the tables"):
        own = {}
        for field in table.fields:
            if field in columns:
                own[field] = columns[field][taken[field] : taken[field] + count]
                taken[field] += count
            else:
                own[field] = np.zeros(count, field.dtype)
        table.adopt(entities[start : start + count], own)
        table.count = count


def _place(
    storage: Storage, group: Group, all_as_parent: bool, add_sparse: Callable[[int, Id], object]
) -> frozenset[Id]:
    """Put into sparse sets and children lists what belongs there, and return the type that is left."""
    registry, ids = storage.registry, []
    for id_ in group.ids:
        if id_[0] in storage.sparse:
            for entity in group.entities:
                add_sparse(entity, id_)
        else:
            ids.append(id_)
    if group.uses_parent or (group.parent and all_as_parent):
        ids += (registry.parent, 0), (registry.depth, group.depth)
        storage.children.setdefault(group.parent, {}).update(dict.fromkeys(group.entities))
    elif group.parent:
        ids.append((registry.child_of, group.parent))
    return frozenset(ids)
