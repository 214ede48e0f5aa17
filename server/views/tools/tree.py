"""The hierarchy as a tree, which is the same under ChildOf and under Parent."""

from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ecstep import events as ev
from ecstep.events.fields import Array
from ecstep.recording.state import State
from ecstep.storage.index import slots_of

from ...viewer.moment import Moment
from ..things import things_at
from ..window import window

MOST_NODES = 60
MOST_SIBLINGS = 12
MOST_LEVELS = 8


class Hierarchy:
    """Every living entity beside its parent. The roots count as the children of 0. Resources are left out."""

    def __init__(self, state: State) -> None:
        storage, hole, kinds = state.storage, state.hole, state.storage.registry.kinds
        entities, parents = [np.empty(0, ev.ENTITY)], [np.empty(0, ev.ENTITY)]
        for table in storage.tables.values():
            if not table.count or any(kinds[kind].spec.is_resource for kind, _ in table.type):
                continue
            rows = table.entities[: table.count]
            if table.has_parent:
                above = table.values_of(storage.registry.parent_value).astype(ev.ENTITY)
            else:
                parent = table.targets(storage.registry.child_of)[0] if table.in_hierarchy else 0
                above = np.full(table.count, parent, ev.ENTITY)
            if hole and hole.table == table.id:
                rows, above = np.delete(rows, hole.row), np.delete(above, hole.row)
            entities.append(rows)
            parents.append(above)
        self.entities, self.parents = np.concatenate(entities), np.concatenate(parents)
        # In the middle of a deletion, a child can outlive its parent.
        self.parents[~storage.index.are_alive(self.parents)] = 0

    def children_of(self, parent: int) -> Array:
        """In the order of their numbers. Among the roots, those that have children come first."""
        children: Array = self.entities[self.parents == parent]
        children = children[np.argsort(slots_of(children), kind="stable")]
        if parent:
            return children
        is_parent = np.isin(children, self.parents[self.parents != 0])
        return np.concatenate([children[is_parent], children[~is_parent]])

    def count_children(self, parent: int) -> int:
        return int(np.count_nonzero(self.parents == parent))


@dataclass
class Node:
    entity: int
    name: str
    count: int  # of its children
    states: list[str]  # prefab and disabled
    branch: "Branch | None" = None  # those of them that are shown


class More(NamedTuple):
    """Siblings that are left out, and the nearest of them."""

    siblings: int
    entity: int


@dataclass
class Branch:
    nodes: list[Node]
    before: More | None
    after: More | None


class Tree(NamedTuple):
    top: Branch
    above: Node | None  # the parent of `top`, if the selected entity lies too deep to start at the roots
    selected: int


def ancestry(state: State, entity: int) -> list[int]:
    """Return the entity, its parent and so on, for at most one level more than a tree shows."""
    storage, line = state.storage, list[int]()
    while entity and storage.index.is_alive(entity) and len(line) <= MOST_LEVELS:
        line.append(entity)
        entity = storage.parent_of(entity)
    return line


def tree(moment: Moment, selected: int) -> Tree:
    """The way to the selected entity is open. Other branches open level by level while there is room."""
    hierarchy, line = Hierarchy(moment.state), ancestry(moment.state, selected)
    start = line.pop() if len(line) > MOST_LEVELS else 0
    skipped = {"prefab": moment.catalog.registry.prefab, "disabled": moment.catalog.registry.disabled}

    def node_of(entity: int) -> Node:
        ids = moment.state.storage.table_of(entity).ids
        states = [word for word, kind in skipped.items() if (kind, 0) in ids]
        return Node(entity, things_at(moment).label(entity), hierarchy.count_children(entity), states)

    def branch_of(parent: int) -> Branch:
        children = hierarchy.children_of(parent)
        on_the_way = np.flatnonzero(np.isin(children, np.array(line, ev.ENTITY)))
        shown = window(len(children), next(iter(on_the_way.tolist()), 0), MOST_SIBLINGS)
        rest = len(children) - shown.stop
        return Branch(
            [node_of(child) for child in children[shown.start : shown.stop].tolist()],
            More(shown.start, children.item(shown.start - 1)) if shown.start else None,
            More(rest, children.item(shown.stop)) if rest else None,
        )

    top = branch_of(start)
    room, waiting = MOST_NODES - len(top.nodes), deque((node, 1) for node in top.nodes)
    while waiting:
        node, level = waiting.popleft()
        has_room = min(node.count, MOST_SIBLINGS) <= room and level < MOST_LEVELS
        if node.count and (has_room or node.entity in line):
            node.branch = branch_of(node.entity)
            room -= len(node.branch.nodes)
            waiting += [(child, level + 1) for child in node.branch.nodes]
    return Tree(top, node_of(start) if start else None, selected)
