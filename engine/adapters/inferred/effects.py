"""The queue of one merge, worked out from what the merge did."""

from collections.abc import Iterable

import numpy as np

from ... import events as ev
from ...events.fields import Array
from ...events.ids import NO_ID, Id
from ...storage.inheritance import copied
from .moves import among
from .replayed import Cause, Replayed
from .seen import Shape
from .steps import Author, Key


class Effects:
    """Without authors nothing counts as queued, as outside a merge. Changes then follow from `cause`."""

    def __init__(
        self, world: Replayed, authors: dict[Key, Author] | None = None, threads: int = 1, cause: Cause = None
    ) -> None:
        self._world, self._cause = world, cause
        self.is_merge, self.authors = authors is not None, authors or {}
        self.landed: list[tuple[ev.Command | ev.BulkCommand, Key]] = []
        self.key: Key | None = None
        self.author: Author | None = None  # whose commands are being merged
        self.observers: list[Author | None] = []  # that have not returned yet; None for a hidden one
        self.unborn: set[int] = set()  # created during this merge, so they were in no queue before it
        self._turn: Cause = None  # the latest of this author's effects
        self._queue: tuple[int, int] | None = None if threads > 1 else (0, 0)
        self._queue_start: ev.QueueStarted | None = None

    def go_to(self, key: Key | None) -> None:
        """The effects that follow are those of this author."""
        self.key, author = key, self.authors.get(key) if key else None
        if author is not self.author:
            self.author, self._turn = author, None

    @property
    def cause(self) -> Cause:
        """What a change follows from, if it is no effect of its own."""
        if self.observers and (observer := self.observers[-1]):
            return observer.start
        return self._turn or (self.author.start if self.author else self._cause)

    def is_queued(self, entity: int) -> bool:
        is_known = self._world.is_alive(entity) and entity not in self.unborn
        return bool(self.author) and not self.observers and is_known

    def are_queued(self, entities: Array) -> Array:
        if not self.author or self.observers:
            return np.zeros(len(entities), bool)
        is_alive = self._world.storage.index.are_alive(entities)
        return is_alive & ~among(entities, self.unborn) if self.unborn else is_alive

    def of_move(self, entity: int, shape: Shape | None) -> list[tuple[ev.Op, Id]]:
        """Return the effects that take the entity to this table, or delete it.

        What a new base brings along is part of the effect that adds the base.
        """
        world = self._world
        if shape is None:
            return [("delete", NO_ID)]
        table, registry = world.storage.table_of(entity), world.registry
        if shape.is_hidden:  # it keeps the engine's own ids, though they are no longer shown
            return [("remove", id_) for id_ in table.type if not shape.holds(id_)]
        has = shape.type
        gained = [id_ for id_ in has if id_ not in table.ids]
        bases = [target for kind, target in gained if kind == registry.is_a]
        brought = {id_ for base in bases for id_ in copied(world.storage, table.ids, base)}
        removed: list[tuple[ev.Op, Id]] = [("remove", id_) for id_ in table.type if id_ not in has]
        added: list[tuple[ev.Op, Id]] = [("add", id_) for id_ in gained if id_ not in brought]
        return [effect for effect in removed + added if effect[1][0] != registry.depth]

    def land(self, command: ev.Command | ev.BulkCommand) -> ev.Event:
        """Put an effect in its author's slot, and give it its turn here."""
        author, steps = self.author, self._world.steps
        assert author and self.key
        command.system, command.worker, command.round = author.system, author.worker, author.round
        if self._queue != (author.worker, author.round):
            self._queue = author.worker, author.round
            self._queue_start = steps.add(ev.QueueStarted(0, *self._queue))
        if self._queue_start:
            self._queue_start.commands += ev.size_of(command)
        self.landed.append((command, self.key))
        queued: ev.Event
        turn: ev.Event
        if isinstance(command, ev.Command):
            queued, turn = ev.EffectExpected(command), ev.EffectLanded(command)
        else:
            queued = ev.EffectsExpected(command)
            turn = ev.EffectsLanded(0, command.op, command.id, len(command.entities), adds=command.adds)
        queued.stage = author.start.stage
        steps.add(queued, author.start, author.slot)
        self._turn = steps.add(turn, queued)
        return turn

    def other_systems(self, keys: Iterable[Key | None]) -> tuple[int, ...]:
        systems = dict.fromkeys(self.authors[key].system for key in keys if key in self.authors)
        return tuple(one for one in systems if self.author and one != self.author.system)
