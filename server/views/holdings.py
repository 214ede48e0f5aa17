"""All that one entity has at a step: its components with their values, its tags and its pairs."""

from typing import NamedTuple

from ecstep.events.ids import Id
from ecstep.query.terms_on_ids import ids_of

from ..viewer.moment import Moment
from .cells import Cell, cell_of
from .colour import Chip


class Holding(NamedTuple):
    chip: Chip
    cells: list[Cell]
    target: int  # of a pair


def holdings(moment: Moment, entity: int) -> list[Holding]:
    """Its place in the hierarchy is left out, since that is stored differently under ChildOf and Parent."""
    registry = moment.catalog.registry
    hierarchy = registry.parent, registry.depth, registry.child_of
    ids = [id_ for id_ in ids_of(moment.state.storage, entity) if id_[0] not in hierarchy]
    return [_holding(moment, entity, id_) for id_ in sorted(ids, key=registry.rank)]


def _holding(moment: Moment, entity: int, id_: Id) -> Holding:
    store, row = moment.state.storage.place_of(entity, id_)
    columns = moment.catalog.registry.fields_of(id_).values()
    cells = [cell_of(moment, store, row, column) for column in columns]
    return Holding(Chip.of(moment.catalog, id_), cells, id_[1])
