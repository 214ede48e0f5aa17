"""Questions about many entities at once, which are answered once for each table."""

from collections.abc import Callable, Iterator

import numpy as np

from ...events import ENTITY
from ...events.fields import Array
from ...events.ids import Id
from ...events.terms import Term
from ...query.terms_on_ids import matches
from ...storage.row_order import groups
from ...storage.storage import Storage


def alike(storage: Storage, entities: Array) -> Iterator[tuple[int, Array]]:
    """Yield one living entity for each set of ids, with the positions of all that have those."""
    living = np.flatnonzero(storage.index.are_alive(entities))
    keys = storage.index.tables_of(entities[living]).astype(np.int64)
    if any(one.count for one in storage.sparse.values()):  # a table does not tell these
        numbers: dict[frozenset[Id], int] = {}
        all_ids = map(storage.ids_of, entities[living].tolist())
        keys = np.array([numbers.setdefault(ids, len(numbers)) for ids in all_ids], np.int64)
    for _, picks in groups(keys):
        yield entities.item(living[picks][0]), living[picks]


def passing(storage: Storage, entities: Array, test: Callable[[int], object]) -> Array:
    """The dead do not pass."""
    found = np.zeros(len(entities), bool)
    for entity, positions in alike(storage, entities):
        found[positions] = bool(test(entity))
    return found


def are_owners(storage: Storage, entities: Array, id_: Id) -> Array:
    return passing(storage, entities, lambda entity: storage.has(entity, id_))


def are_matches(storage: Storage, entities: Array, terms: tuple[Term, ...]) -> Array:
    return passing(storage, entities, lambda entity: matches(storage, terms, storage.ids_of(entity), entity))


def lineage(storage: Storage, entity: int) -> Array:
    """Return the entity and its ancestors."""
    found = dict[int, None]()
    while entity and entity not in found and storage.index.is_alive(entity):
        found[entity], entity = None, storage.parent_of(entity)
    return np.array([*found], ENTITY)
