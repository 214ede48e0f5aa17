"""All that one entity has at a step: its components with their values, its tags and its pairs."""

from typing import NamedTuple

from ecstep.events.ids import Id
from ecstep.storage.inheritance import base_with, inherited

from ...viewer.moment import Moment
from ..colour import Chip
from ..things import things_at
from .cells import Cell, cell_of, is_shown


class Holding(NamedTuple):
    chip: Chip
    cells: list[Cell]
    target: int  # of a pair
    key: str  # the same wherever this id of this entity is shown
    source: int = 0  # the entity that owns it, if that is another
    source_name: str = ""
    overrides: str = ""  # the base whose value it hides
    kind: int = 0
    is_used: bool = False  # by the running callback


def key_of(entity: int, id_: Id) -> str:
    return f"{entity}-{id_[0]}-{id_[1]}"


def holdings(moment: Moment, entity: int, most_parts: int = 1) -> list[Holding]:
    """Its own ids come first. Its place in the hierarchy and its IsA pairs are left out.

    An array of up to `most_parts` values has a cell for each.
    """
    registry, storage = moment.catalog.registry, moment.state.storage
    ids, found = storage.ids_of(entity), []
    for id_ in sorted(ids, key=registry.rank):
        if not (registry.is_hierarchy(id_[0]) or id_[0] == registry.is_a):
            base = base_with(storage, ids, id_) if registry.kinds[id_[0]].is_inherited else 0
            found.append(
                _holding(moment, entity, id_, most_parts)._replace(
                    overrides=moment.catalog.entity(base) if base else ""
                )
            )
    shared = inherited(storage, ids).items()
    return found + [shared_holding(moment, base, id_, most_parts) for id_, base in shared]


def shared_holding(moment: Moment, source: int, id_: Id, most_parts: int = 1) -> Holding:
    return _holding(moment, source, id_, most_parts)._replace(
        source=source, source_name=moment.catalog.entity(source)
    )


def _holding(moment: Moment, owner: int, id_: Id, most_parts: int) -> Holding:
    registry, cells = moment.catalog.registry, []
    if columns := registry.fields_of(id_).values():
        store, row = moment.state.storage.place_of(owner, id_)
        kind, shown = registry.kinds[id_[0]], [one for one in columns if is_shown(moment, store, one)]
        cells = [
            cell_of(moment, store, row, part) for one in shown for part in kind.parts_of(one, most_parts)
        ]
    target = id_[1] if registry.targets_entity(id_) else 0
    chip = Chip.of(moment.catalog, id_)
    chip = chip._replace(label=things_at(moment).named_in(chip.label, is_now=True))
    return Holding(chip, cells, target, key_of(owner, id_), kind=id_[0])
