"""Rank what splits a world's tables."""

from collections import Counter
from typing import NamedTuple

from ...events import ROOT
from ...events.ids import Id, Kind
from ...storage.storage import Storage
from .vocabulary import NAME


class Splitter(NamedTuple):
    """A relationship, or the tag that stands for having a name."""

    kind: Kind
    tables_caused: int  # how many fewer there would be if no type held it
    targets: int
    entities: int
    busiest_target: int  # the one with the most entities


def row_counts(storage: Storage, stand_ins: int) -> dict[frozenset[Id], int]:
    """For each table that holds entities. As in flecs, those without ids count as one table."""
    counts = {
        table.ids: table.count - (stand_ins if table.id == ROOT else 0) for table in storage.tables.values()
    }
    return {ids: count for ids, count in counts.items() if count > 0}


def splitters(storage: Storage, stand_ins: int) -> list[Splitter]:
    """The worst first."""
    counts, kinds = row_counts(storage, stand_ins), storage.registry.kinds
    ranked = {kind.index for kind in kinds if kind.is_relationship or kind.spec.path == NAME}
    holding: dict[int, list[frozenset[Id]]] = {}
    for ids in counts:
        for kind in {kind for kind, _ in ids} & ranked:
            holding.setdefault(kind, []).append(ids)
    found = []
    for kind, types in holding.items():
        merged = {frozenset([id_ for id_ in ids if id_[0] != kind]) for ids in types}
        by_target = Counter[int]()
        for ids in types:
            for other, target in ids:
                if other == kind:
                    by_target[target] += counts[ids]
        caused = len(types) - sum(ids not in counts for ids in merged)
        busiest = min(by_target, key=lambda target: (-by_target[target], target))
        entities = sum(counts[ids] for ids in types)
        found.append(Splitter(kinds[kind], caused, len(by_target.keys() - {0}), entities, busiest))
    return sorted(found, key=lambda one: (-one.tables_caused, -one.targets, one.kind.name))
