"""Every entity that a recording has held, living or not: what it was called, and when it lived."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from .. import events as ev
from ..recording.recording import Recording
from ..storage.names import meant_by

_MOST_LIVES_KEPT = 100
_CREATES_OR_DELETES = ev.defining("created", "deleted")


class Life(NamedTuple):
    """Each step is None if the recording does not hold it."""

    created: int | None = None
    deleted: int | None = None


class Directory:
    """It reads a growing recording only when asked, and goes on from where it stopped."""

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self._parents: defaultdict[int, set[int]] = defaultdict(set)  # all that a named entity has had
        self._parents_read_to = -1
        self._lives: dict[int, tuple[Life, int]] = {}  # with the step up to which it was looked for

    def find(self, text: str) -> list[int]:
        """Return the entities that this name, path or number has meant at any step."""
        return sorted(meant_by(text, self.recording.catalog.names, self._parents_of, self._has_existed))

    def life(self, entity: int) -> Life:
        recording = self.recording
        life, start = self._lives.pop(entity, (Life(), 0))
        start = max(start, recording.first_step)
        for step, event in enumerate(recording.events(start, len(recording)), start):
            if type(event) in _CREATES_OR_DELETES:
                if entity in event.created:
                    life = Life(step)
                elif entity in event.deleted:
                    life = life._replace(deleted=step)
        if len(self._lives) >= _MOST_LIVES_KEPT:
            del self._lives[next(iter(self._lives))]
        self._lives[entity] = life, len(recording)
        return Life(*(None if step is None or step < recording.first_step else step for step in life))

    def _has_existed(self, entity: int) -> bool:
        """Where early frames were dropped, any entity may have."""
        recording = self.recording
        return (
            recording.first_step > 0
            or recording.state_at(0).storage.index.is_alive(entity)
            or self.life(entity).created is not None
        )

    def _parents_of(self, entity: int) -> set[int]:
        if self._parents_read_to < len(self.recording):
            self._read_parents()
        return self._parents.get(entity, set())

    def _read_parents(self) -> None:
        recording, parents = self.recording, self._parents
        catalog, start = recording.catalog, max(self._parents_read_to, recording.first_step)
        if start > self._parents_read_to:
            storage = recording.state_at(start).storage
            for entity in filter(storage.index.is_alive, catalog.names):
                parents[entity].add(storage.parent_of(entity))
        named = np.fromiter(catalog.names, ev.ENTITY)

        def note_table(entity: int, table: int) -> None:
            type_ = catalog.types.get(table, ())
            parents[entity].update(target for kind, target in type_ if kind == catalog.registry.child_of)

        for event in recording.events(start, len(recording)):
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
        self._parents_read_to = len(recording)
