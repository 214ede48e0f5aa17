"""Every entity that a recording has held, living or not: what it was called, and when it lived."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from .. import events as ev
from ..recording.recording import Recording
from ..storage.names import meant_by
from .reach import Reading

_MOST_LIVES_KEPT = 100
_CREATES_OR_DELETES = ev.defining("created", "deleted")


class Life(NamedTuple):
    """Each step is None if the recording does not hold it."""

    created: int | None = None
    deleted: int | None = None


class _Life(Reading):
    kinds = _CREATES_OR_DELETES

    def __init__(self, recording: Recording, entity: int) -> None:
        super().__init__(recording)
        self.entity, self.found = entity, Life()

    def _take(self, events: list[tuple[int, ev.Event]]) -> None:
        for step, event in events:
            if self.entity in event.created:
                self.found = Life(step)
            elif self.entity in event.deleted:
                self.found = self.found._replace(deleted=step)


class _Parents(Reading):
    kinds = frozenset({ev.RowMoved, ev.ChildLinked, ev.RowsMoved, ev.ChildrenLinked})

    def __init__(self, recording: Recording) -> None:
        super().__init__(recording)
        self.of: defaultdict[int, set[int]] = defaultdict(set)  # all that a named entity has had
        storage = recording.state_at(0).storage
        for entity in filter(storage.index.is_alive, recording.catalog.names):
            self.of[entity].add(storage.parent_of(entity))

    def _take(self, events: list[tuple[int, ev.Event]]) -> None:
        catalog, parents = self.recording.catalog, self.of
        has_bulk = any(isinstance(event, ev.RowsMoved | ev.ChildrenLinked) for _, event in events)
        named = np.fromiter(catalog.names if has_bulk else (), ev.ENTITY)

        def note_table(entity: int, table: int) -> None:
            type_ = catalog.types.get(table, ())
            if targets := [target for kind, target in type_ if kind == catalog.registry.child_of]:
                parents[entity].update(targets)

        for _, event in events:
            if isinstance(event, ev.RowMoved) and event.entity in catalog.names:
                note_table(event.entity, event.table)
            elif isinstance(event, ev.ChildLinked) and event.child in catalog.names:
                parents[event.child].add(event.parent)
            elif isinstance(event, ev.RowsMoved):
                for at in np.flatnonzero(np.isin(event.entities, named)):
                    note_table(event.entities.item(at), event.tables.item(at))
            elif isinstance(event, ev.ChildrenLinked):
                for at in np.flatnonzero(np.isin(event.children, named)):
                    parents[event.children.item(at)].add(event.parents.item(at))


class Readings:
    """What has been read of one recording so far. Its directories share this."""

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self._lives: dict[int, _Life] = {}
        self._parents: _Parents | None = None

    def life(self, entity: int) -> _Life:
        self._lives[entity] = life = self._lives.pop(entity, None) or _Life(self.recording, entity)
        if len(self._lives) > _MOST_LIVES_KEPT:
            del self._lives[next(iter(self._lives))]
        return life

    def parents(self) -> _Parents:
        self._parents = self._parents or _Parents(self.recording)
        return self._parents


class Directory:
    """It reads a growing recording only when asked, and goes on from where it stopped."""

    def __init__(self, recording: Recording, readings: Readings | None = None) -> None:
        self.recording = recording
        self._readings = readings or Readings(recording)

    def find(self, text: str) -> list[int]:
        """Return the entities that this name, path or number has meant at any step."""
        return sorted(meant_by(text, self.recording.catalog.names, self._parents_of, self._has_existed))

    def life(self, entity: int) -> Life:
        self._read(life := self._readings.life(entity))
        return life.found

    def _read(self, reading: Reading) -> None:
        while not reading.is_complete:
            reading.go_on()

    def _has_existed(self, entity: int) -> bool:
        return (
            self._readings.life(entity).found.created is not None
            or self.life(entity) != Life()
            or self.recording.state_at(0).storage.index.is_alive(entity)
        )

    def _parents_of(self, entity: int) -> set[int]:
        self._read(parents := self._readings.parents())
        return parents.of.get(entity, set())
