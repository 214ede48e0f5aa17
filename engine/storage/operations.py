"""Every change that the plain path makes to the storage. A merge and a deletion end up here too."""

from collections.abc import Callable, Iterable
from typing import Literal

import numpy as np

from ..events import When
from ..events.fields import Values
from ..events.ids import EVERY, Id, IdPattern
from . import bulk
from .deletion import Deletion
from .graph import TableGraph
from .hierarchy import Hierarchy
from .inheritance import bases
from .instances import Original, new_bases, originals, sparse_ids_brought, take_values
from .observing import Calls, EventKind, Observing, OnSet, Plan
from .table import Table
from .targets import Targets
from .types import type_after


class Operations:
    """These expect living entities and targets, and no cycle: see `refusal`."""

    def __init__(self, graph: TableGraph, create_copy: Callable[[int], int] | None = None) -> None:
        """`create_copy` makes an entity with another's name. Without it, no children are copied."""
        self.create_copy = create_copy
        self.graph = graph
        self.storage = graph.storage
        self.registry = graph.registry
        self.hierarchy = Hierarchy(graph)
        self.targets = Targets(graph)
        self.observers: Observing | None = None

    def refusal(
        self, entity: int, id_: IdPattern, values: Values | None
    ) -> Literal["target-dead", "dies-with-target", "cycle"] | None:
        """Say why this pair or Parent cannot be added, if it cannot."""
        registry = self.registry
        kind, target = id_[0], registry.target_of(id_, values)
        if not target:
            return None
        if not self.storage.index.is_alive(target):
            dies = kind == registry.parent or registry.kinds[kind].spec.deletes_with_target
            return "dies-with-target" if dies else "target-dead"
        if kind in (registry.parent, registry.child_of) and self.hierarchy.would_cycle(entity, target):
            return "cycle"
        if kind == registry.is_a and self._would_contain_itself(entity, target):
            return "cycle"
        return None

    def _would_contain_itself(self, entity: int, base: int) -> bool:
        """An entity can be neither its own base, nor an instance of a prefab of which it is a part."""
        storage = self.storage
        if entity in bases(storage, [(self.registry.is_a, base)]):
            return True
        return storage.is_prefab(base) and self.hierarchy.would_cycle(base, entity)

    def apply(self, op: str, entity: int, id_: IdPattern, values: Values | None, when: When) -> None:
        if op == "delete":
            self.delete(entity)
            return
        if op == "clear":
            self._clear(entity)
        elif id_[0] not in self.storage.sparse:
            source = self.storage.table_of(entity)
            calls, moved_at = self.commit(entity, source, table := self.graph.after(source, op, id_))
            if table.has_base:
                self.copy_children(entity, source, table)
            if calls:
                self.fire(calls, entity, moved_at)
        elif self.observers:
            self._change_sparse_observed(self.observers, op, entity, id_)
        else:
            self._change_sparse(op, entity, id_)
        if values is not None:
            self.write(entity, id_, values, when)
        if op == "set" and self.observers:
            was_written = values and id_[0] != self.registry.parent
            self.announce(OnSet, entity, id_, self._last_step() if was_written else 0)

    def _clear(self, entity: int) -> None:
        if observers := self.observers:
            plan = observers.plan(self.storage.ids_of(entity), frozenset())
            self.fire(plan.before_move, entity)
        self._remove_all_sparse(entity)
        self._move(entity, self.storage.table_of(entity), self.graph.root)

    # Tables and values

    def commit(
        self, entity: int, source: Table, table: Table, order: tuple[Id, ...] = ()
    ) -> tuple[Calls, int]:
        """Move an entity to a table. Return the calls of its OnAdd observers, and the step of the move.

        The caller fires those, since a batch writes its values first. `order` is that of a batch's ids.
        """
        observers, storage = self.observers, self.storage
        if source is table:
            return (), 0
        if not observers:
            return (), (self._move_instance if table.has_base else self._move)(entity, source, table)
        if storage.sparse or source.has_parent:
            old = storage.ids_of(entity)
            new = observers.ids_after_move(old, source, table)
            plan = observers.plan(old, new.union(sparse_ids_brought(storage, entity, source, table)), order)
        else:
            plan = observers.plan(source.ids, table.ids, order)
        before_move, after_move, after_values = plan
        if before_move:
            self.fire(before_move, entity)
        move = self._move if source.in_hierarchy or table.in_hierarchy else storage.move
        moved_at = (self._move_instance if table.has_base else move)(entity, source, table)
        if after_move:
            self.fire(after_move, entity, moved_at)
        return after_values, moved_at

    def _move(self, entity: int, source: Table, table: Table) -> int:
        """Move it and keep the hierarchy in step. While recording, return the step of the move."""
        storage = self.storage
        if not (source.in_hierarchy or table.in_hierarchy):
            return storage.move(entity, source, table) if source is not table else 0
        previous = storage.parent_of(entity)
        moved_at = storage.move(entity, source, table)
        if previous and source.has_parent and not table.has_parent:
            storage.unlink(entity, previous)
        if storage.parent_of(entity) != previous:
            self.hierarchy.relinked(entity)
            self._set_depths(list(self.hierarchy.descendant_depths(entity)))
        return moved_at

    def _move_instance(self, entity: int, source: Table, table: Table) -> int:
        """What an instance gains starts with the value that its bases have."""
        brought = sparse_ids_brought(self.storage, entity, source, table)
        moved_at = self._move(entity, source, table)
        take_values(self.storage, entity, [id_ for id_ in table.type if id_ not in source.ids])
        for id_ in brought:
            self._add_sparse(entity, id_)
        return moved_at

    def write(self, entity: int, id_: Id, values: Values, when: When) -> None:
        if id_[0] != self.registry.parent:
            self.storage.write(entity, id_, values, when)
            return
        parent = int(values["value"])
        plan = self.plan_reparenting(entity, self.storage.parent_of(entity), parent)
        self.fire(plan.before_move, entity)
        self._set_depths(self.set_parent(entity, parent, when))
        if self.graph.has_prefabs and self.storage.is_prefab(parent):
            self.apply("add", entity, (self.registry.prefab, 0), None, "direct")
        self.fire(plan.after_values, entity)

    def plan_reparenting(self, entity: int, previous: int, parent: int) -> Plan:
        """Observers of ChildOf see a change of Parent as a change of the pair that it stands for."""
        child_of = self.registry.child_of
        if not (self.observers and self.observers.watch([child_of])):
            return Plan((), (), ())
        rest = frozenset(id_ for id_ in self.storage.ids_of(entity) if id_[0] != child_of)
        return self.observers.plan(
            rest | {(child_of, previous)} if previous else rest, rest | {(child_of, parent)}
        )

    def set_parent(self, entity: int, parent: int, when: When) -> list[tuple[int, int]]:
        """Change an existing Parent. Return the entities that need a new depth, and that depth."""
        hierarchy = self.hierarchy
        previous = self.storage.parent_of(entity)
        self.storage.write(entity, (self.registry.parent, 0), {"value": parent}, when)
        self.storage.link(entity, parent, previous)
        hierarchy.relinked(entity)
        if previous and hierarchy.depth(previous) == hierarchy.depth(parent):
            return []
        return [(entity, hierarchy.depth(parent) + 1), *hierarchy.descendant_depths(entity)]

    def _set_depths(self, depths: list[tuple[int, int]]) -> None:
        for entity, depth in depths:
            self.apply("add", entity, (self.registry.depth, depth), None, "direct")

    # The children of prefabs

    def copy_children(self, entity: int, source: Table, table: Table) -> None:
        """Call this once an entity has moved between these tables, and has its queued values."""
        if not self.create_copy:
            return
        for prefab in filter(self.storage.is_prefab, new_bases(source, table)):
            copies = {prefab: entity}
            for original in originals(self.hierarchy, prefab):
                copy = copies[original.entity] = self.create_copy(original.entity)
                self._fill_copy(copy, original, copies[original.parent])

    def _fill_copy(self, entity: int, original: Original, parent: int) -> None:
        """The copy goes straight to its final table."""
        storage, registry = self.storage, self.registry
        ids = {id_ for id_ in original.values if id_[0] not in storage.sparse}
        if original.has_parent:
            ids |= {(registry.parent, 0), (registry.depth, self.hierarchy.depth(parent) + 1)}
        else:
            ids.add((registry.child_of, parent))
        if storage.is_prefab(parent):
            ids.add((registry.prefab, 0))
        moved_at = storage.move(entity, self.graph.root, self.graph.ensure(frozenset(ids)))
        if original.has_parent:
            self.set_parent(entity, parent, "direct")
        for id_, values in original.values.items():
            if id_[0] in storage.sparse:
                self._insert_sparse(entity, id_)
            if any(values.values()):
                storage.write(entity, id_, values, "copied", original.entity)
        if self.observers:
            self.fire(self.observers.copying(storage.ids_of(entity)), entity, moved_at)

    # Running observers

    def announce(self, event: EventKind, entity: int, id_: Id, cause: int = 0) -> None:
        """Run the observers of a set or a custom event, for the entity and for those that inherit the id."""
        assert self.observers
        self.fire(self.observers.announcing(event, entity, id_), entity, cause)
        if self.registry.kinds[id_[0]].is_inherited and self.observers.watch([id_[0]]):
            for instance in self.targets.instances_of(entity):
                self.fire(self.observers.passing_on(event, instance, id_, entity), instance, cause)

    def fire(self, calls: Iterable[object], entity: int, cause: int = 0) -> None:
        """While recording, `cause` is the step that they run for, if that is not the present cause."""
        for call in calls:
            assert self.observers
            self.observers.run(call, entity, cause)

    def _last_step(self) -> int:
        return self.storage.listener.step if self.storage.listener else 0

    # DontFragment ids, which move no row

    def _change_sparse(self, op: str, entity: int, id_: IdPattern) -> None:
        if op == "remove":
            self._remove_sparse(entity, id_)
        else:
            self._add_sparse(entity, id_)

    def _change_sparse_observed(self, observers: Observing, op: str, entity: int, id_: IdPattern) -> None:
        old = self.storage.ids_of(entity)
        plan = observers.plan(old, type_after(old, op, id_, self.registry))
        self.fire(plan.before_move, entity)
        self._change_sparse(op, entity, id_)
        self.fire((*plan.after_move, *plan.after_values), entity, self._last_step())

    def _add_sparse(self, entity: int, id_: Id) -> None:
        if not self.storage.sparse[id_[0]].has(entity, id_):
            self._insert_sparse(entity, id_)
            if self.graph.bases:
                take_values(self.storage, entity, [id_])

    def _insert_sparse(self, entity: int, id_: Id) -> None:
        kind, target = id_
        if replaced := self.storage.sparse_insert(entity, id_):
            self.targets.forget_sparse_pair(entity, kind, replaced)
        if target:
            self.targets.note_sparse_pair(entity, kind, target)

    def _remove_sparse(self, entity: int, id_: IdPattern) -> None:
        kind, target = id_
        sparse = self.storage.sparse[kind]
        if sparse.has(entity, id_):
            for gone in sparse.targets.get(entity, (0,)) if target == EVERY else (target,):
                self.storage.sparse_remove(entity, (kind, gone))
                if gone:
                    self.targets.forget_sparse_pair(entity, kind, gone)

    def _remove_all_sparse(self, entity: int) -> None:
        for kind in self.storage.sparse:
            self._remove_sparse(entity, (kind, EVERY))

    # Deleting

    def delete(self, entity: int) -> None:
        """As in flecs: list the targets that die, empty their tables bottom up, and then delete those."""
        if entity in self.targets:
            deletion = Deletion(self.targets, entity)
            for target in reversed(deletion.targets):
                self._let_go_of(target, deletion)
            for target in deletion.targets:
                for table in self.targets.tables_naming(target):
                    self.graph.delete(table, target)
        self._announce_death(entity)
        self._destroy(entity, 0)

    def _let_go_of(self, target: int, deletion: Deletion) -> None:
        """Delete or move all that points at a dying target. Like flecs, this empties a table as a whole."""
        for table in self.targets.tables_naming(target):
            is_doomed = table.id in deletion.doomed_tables
            if self.observers and table.count:
                lost = None if is_doomed else table.ids - deletion.surviving_ids(table)
                self.observers.empty_table(table.entities[: table.count].tolist(), lost)
            if table.count and is_doomed:
                self._destroy_rows(table, target)
            elif table.count:
                destinations = np.full(table.count, self.graph.ensure(deletion.surviving_ids(table)).id)
                bulk.move(self.storage, table.entities[: table.count].copy(), destinations, target)
        for child in list(self.storage.children.get(target, ())):
            self._announce_death(child)
            self._destroy(child, target)
        for entity, kind in self.targets.sparse_pairs_to(target):
            if not self.storage.index.is_alive(entity):
                continue
            if not self.registry.kinds[kind].spec.deletes_with_target:
                self.apply("remove", entity, (kind, target), None, "direct")
            else:
                self._announce_death(entity)
                self._remove_sparse(entity, (kind, target))
                self._destroy(entity, target)

    def _announce_death(self, entity: int) -> None:
        if self.observers and self.storage.index.is_alive(entity):
            self.observers.empty_table([entity], None)

    def _destroy_rows(self, table: Table, target: int) -> None:
        entities = table.entities[: table.count].copy()
        if len(entities) == 1:
            self._destroy(int(entities[0]), target)
            return
        if table.has_parent or self.storage.sparse:
            for entity in entities.tolist():
                self._detach(entity)
        self.hierarchy.relinked_leaves(entities)
        bulk.destroy(self.storage, entities, target)

    def _destroy(self, entity: int, cascade_from: int) -> None:
        if self.storage.index.is_alive(entity):  # relationships can form a ring that kills it twice
            self._detach(entity)
            self.hierarchy.relinked(entity)
            self.storage.destroy(entity, cascade_from)

    def _detach(self, entity: int) -> None:
        self._remove_all_sparse(entity)
        if self.storage.table_of(entity).has_parent and (parent := self.storage.parent_of(entity)):
            self.storage.unlink(entity, parent)
