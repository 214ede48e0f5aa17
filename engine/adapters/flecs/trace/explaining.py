"""Whether a command can be behind a change that a merge was seen to make."""

from collections.abc import Sequence, Set
from typing import NamedTuple

from ....events import ROOT
from ....events.ids import NO_ID, Id, ids_overlap
from ....storage.inheritance import ids_after
from ...inferred.replayed import Replayed
from .commands import Waiting
from .queued import CUTS_BATCH_OF_INSTANCE, TARGET_DEAD, Action

_GENERATION = 1 << 32
DESTROYING = (Action.DELETE, Action.DELETE_WITH, Action.REMOVE_ALL)


class Change(NamedTuple):
    entity: int
    gained: Set[Id] = frozenset()
    lost: Set[Id] = frozenset()
    targets: Sequence[int] = ()  # of the pairs that it loses
    may_die: bool = False


def has_dead_target(world: Replayed, waiting: Waiting, deleted: Set[int]) -> bool:
    target = waiting.command.id[1]
    if target <= 0 or waiting.command.op == "remove":
        return False
    has_died = target in deleted or (waiting.knew_target and not world.is_alive(target))
    is_dead = has_died or bool(waiting.flags & TARGET_DEAD)
    # A pair holds no generation, so flecs gives it to an entity that has taken the number since.
    return is_dead and not world.is_alive(target + _GENERATION)


def dies_with_target(world: Replayed, waiting: Waiting, deleted: Set[int]) -> bool:
    kinds = world.registry.kinds
    return has_dead_target(world, waiting, deleted) and kinds[waiting.command.id[0]].spec.deletes_with_target


def until_cut(world: Replayed, members: list[Waiting]) -> list[Waiting]:
    """Some releases end a batch at a remove that takes something from an instance of a prefab."""
    ids = world.storage.table_of(members[0].command.entity).ids
    for count, one in enumerate(members, 1):
        before, ids = ids, ids_after(world.storage, ids, one.command.op, one.command.id)
        is_instance = any(kind == world.registry.is_a for kind, _ in before)
        if one.flags & CUTS_BATCH_OF_INSTANCE and is_instance and ids != before:
            return members[:count]
    return members


def with_owners(world: Replayed, entity: int) -> set[int]:
    """Return the entity, and all whose deletion takes it along."""
    storage, kinds = world.storage, world.registry.kinds
    found, pending = {entity}, [entity]
    while pending:
        if world.is_alive(one := pending.pop()):
            ids = storage.ids_of(one)
            owners = {target for kind, target in ids if target > 0 and kinds[kind].spec.deletes_with_target}
            pending += owners - found
            found |= owners
    return found


def destroys(world: Replayed, waiting: Waiting, owners: Set[int], deleted: Set[int]) -> bool:
    """Say whether its turn deletes one of these entities."""
    command = waiting.command
    if waiting.action == Action.DELETE_WITH:
        return command.id == NO_ID or any(
            world.is_alive(one) and world.storage.has(one, command.id) for one in owners
        )
    return command.entity in owners and (
        command.op == "delete" or any(dies_with_target(world, one, deleted) for one in _acting(waiting))
    )


def moves(world: Replayed, waiting: Waiting, change: Change) -> bool:
    """Say whether its turn gives an entity one of these ids, or takes one away."""
    command = waiting.command
    if waiting.action == Action.REMOVE_ALL:
        return any(command.id == NO_ID or ids_overlap(id_, command.id) for id_ in change.lost)
    if waiting.action == Action.BULK_NEW:
        return command.id in change.gained and world.storage.table_of(change.entity).id == ROOT
    if command.entity != change.entity or waiting.fate:
        return False
    return any(_changes(world, one, change) for one in _acting(waiting))


def _acting(waiting: Waiting) -> list[Waiting]:
    return [waiting] if waiting.batch is None else waiting.batch


def _changes(world: Replayed, waiting: Waiting, change: Change) -> bool:
    op, id_ = waiting.command.op, waiting.command.id
    if op in ("add", "set"):
        is_link = world.registry.is_hierarchy
        displaces = world.registry.kinds[id_[0]].spec.exclusive or is_link(id_[0])
        return not change.gained.isdisjoint([id_, (id_[0], id_[1] + _GENERATION)]) or (
            displaces
            and any(
                one != id_ and (one[0] == id_[0] or (is_link(one[0]) and is_link(id_[0])))
                for one in change.lost
            )
        )
    if op == "remove":
        return any(ids_overlap(one, id_) for one in change.lost)
    return bool(change.lost) if op == "clear" else op == "other" and waiting.action != Action.EMIT
