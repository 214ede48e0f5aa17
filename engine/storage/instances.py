"""What an instance takes from its bases: the first values of its components, and copies of their children."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..events import When
from ..events.fields import Values
from ..events.ids import Id
from .hierarchy import Hierarchy
from .inheritance import base_with, copied
from .storage import Storage
from .table import Table


def take_values(storage: Storage, entity: int, ids: Iterable[Id], when: When = "copied") -> None:
    """Give each of these ids the value that it has on the entity's bases, if it has one there."""
    pairs = storage.table_of(entity).pairs
    for id_ in ids:
        if storage.registry.kinds[id_[0]].fields and (base := base_with(storage, pairs, id_)):
            values = storage.read(base, id_)
            if values != storage.read(entity, id_):
                storage.write(entity, id_, values, when, base)


def new_bases(source: Table, table: Table) -> list[int]:
    is_a = table.registry.is_a
    return [base for base in table.targets(is_a) if (is_a, base) not in source.ids]


def sparse_ids_brought(storage: Storage, entity: int, source: Table, table: Table) -> list[Id]:
    """The table's type shows the other ids that new bases bring along, but not the DontFragment ones."""
    ids, brought = storage.ids_of(entity), list[Id]()
    for base in new_bases(source, table) if storage.sparse else ():
        brought += [id_ for id_ in copied(storage, ids.union(brought), base) if id_[0] in storage.sparse]
    return brought


class Original(NamedTuple):
    """A descendant of a prefab, as it is when the copying begins."""

    entity: int
    parent: int
    has_parent: bool  # it is stored with Parent, and so is its copy
    values: dict[Id, Values]  # for each id that is passed on, in type order


def originals(hierarchy: Hierarchy, prefab: int) -> list[Original]:
    """List a prefab's descendants in the order of copying: all children of one parent, and then theirs."""
    found, pending = list[Original](), [prefab]
    while pending:
        children = hierarchy.children(parent := pending.pop())
        found += _described(hierarchy.storage, children, parent)
        pending += reversed(children)
    return found


def _described(storage: Storage, children: list[int], parent: int) -> Iterator[Original]:
    registry = storage.registry
    for child in children:
        ids = sorted(
            [id_ for id_ in storage.ids_of(child) if id_[0] not in registry.uninherited], key=registry.rank
        )
        values = {id_: storage.read(child, id_) for id_ in ids}
        yield Original(child, parent, storage.table_of(child).has_parent, values)
