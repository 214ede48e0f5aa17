"""Lines between marks: the hierarchy, relationships, and fields that hold an entity."""

from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from ecstep.events import ENTITY
from ecstep.events.fields import Array, Field
from ecstep.events.ids import Kind
from ecstep.events.registry import Registry

from ..colour import hue
from .fields import Fields
from .marks import Marks
from .rows import Rows, positions_in

MOST_LINES = 10_000  # of one kind


class Link(NamedTuple):
    """A way in which one entity can point at another."""

    name: str
    kind: Kind
    field: Field | None = None

    @property
    def hue(self) -> str:
        return "hue-none" if self.kind.spec.built_in == "IsA" else hue(self.kind)

    @property
    def is_hierarchy(self) -> bool:
        return self.kind.spec.built_in == "ChildOf"


class Lines(NamedTuple):
    link: Link
    sources: Array  # places among the marks
    targets: Array
    is_cut: bool  # only the selected entity's lines are here


def links_of(registry: Registry, fields: Fields) -> list[Link]:
    """ChildOf stands for the hierarchy, whichever way it is stored."""
    links: dict[str, Link] = {}
    for kind in fields.kinds.values():
        if kind.index == registry.parent and registry.child_of >= 0:
            kind = registry.kinds[registry.child_of]
        if kind.is_relationship:
            links[kind.name] = Link(kind.name, kind)
        else:
            links |= {
                one.label: Link(one.label, kind, one) for one in kind.fields.values() if one.holds_entity
            }
    return list(links.values())


def is_chosen(link: Link, choice: str) -> bool:
    return not choice or f",{link.name}," in f",{choice},"


def lines_of(marks: Marks, links: list[Link], selected: int) -> list[Lines]:
    """Only those that have a mark at both ends."""
    chosen = marks.position_of(selected)
    if marks.is_crowded and chosen < 0:
        return []
    found = []
    for link in links:
        sources, targets = _ends(marks.rows, link)
        targets = positions_in(marks.entities, targets)
        is_drawn = (sources >= 0) & (targets >= 0)
        is_cut = marks.is_crowded or is_drawn.sum() > MOST_LINES
        if is_cut:
            is_drawn &= (sources == chosen) | (targets == chosen)
        found.append(
            Lines(link, sources[is_drawn][:MOST_LINES], targets[is_drawn][:MOST_LINES], bool(is_cut))
        )
    return found


def _ends(rows: Rows, link: Link) -> tuple[Array, Array]:
    """Return the places of the entities that point, and the entities that they point at."""
    registry = rows.storage.registry
    if link.field:
        return _field_ends(rows, link.field)
    if sparse := rows.storage.sparse.get(link.kind.index):
        pairs = [(entity, target) for entity, targets in sparse.targets.items() for target in targets]
        sources, targets = np.array(pairs, ENTITY).reshape(-1, 2).T
        return positions_in(rows.entities, sources), targets
    ends = _pair_ends(rows, link.kind.index)
    if link.is_hierarchy and registry.parent >= 0:
        ends.append(_field_ends(rows, registry.parent_value))
    if not ends:
        return np.zeros(0, np.intp), np.zeros(0, ENTITY)
    return np.concatenate([one[0] for one in ends]), np.concatenate([one[1] for one in ends])


def _field_ends(rows: Rows, field: Field) -> tuple[Array, Array]:
    has, values = rows.read(field)
    return np.flatnonzero(has), values[has].astype(ENTITY)


def _inherited_targets(rows: Rows, relationship: int) -> list[Array]:
    """Tables inherit the same if they have the same bases, and override the same pairs."""
    layers = [*rows.types.targets(rows.storage.registry.is_a), *rows.types.targets(relationship)]
    keys = list(zip(*(layer.tolist() for layer in layers), strict=True))
    examples = dict(zip(keys, rows.tables, strict=True))
    targets = ([target for _, target in rows.shared(table, relationship)] for table in examples.values())
    groups = np.fromiter(map({key: n for n, key in enumerate(examples)}.__getitem__, keys), np.intp)
    return [np.array(layer, ENTITY)[groups] for layer in zip_longest(*targets, fillvalue=0)]


def _pair_ends(rows: Rows, relationship: int) -> list[tuple[Array, Array]]:
    """One part for the first target of each table, one for the second, and so on."""
    layers = rows.types.targets(relationship)
    if rows.is_passed_on(relationship):
        layers = [*layers, *_inherited_targets(rows, relationship)]
    by_entity = (layer.take(rows.homes) for layer in layers)
    return [(np.flatnonzero(targets), targets[targets != 0]) for targets in by_entity]
