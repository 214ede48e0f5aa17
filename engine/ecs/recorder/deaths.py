"""Remembers which delete each entity died of, so that a later look at it can name that delete."""

from collections import deque

from ...events import NO_SYSTEM, Death
from ...events.fields import Array
from .emitter import Emitter

# Older deaths are forgotten, so that a program which runs all day does not fill the memory.
MOST_SINGLES, MOST_IN_BULK = 100_000, 1_000_000


class Deaths:
    def __init__(self, emitter: Emitter) -> None:
        self.emitter = emitter
        self.author = NO_SYSTEM  # the system that is running, or whose command has its turn
        self._singles: dict[int, Death] = {}
        self._earlier_singles: dict[int, Death] = {}
        self._bulks: deque[tuple[Array, Death]] = deque()
        self._in_bulk = 0

    def note(self, entity: int, through: int) -> None:
        self.keep(entity, Death(self.author, self.emitter.site, through))

    def keep(self, entity: int, death: Death) -> None:
        if len(self._singles) >= MOST_SINGLES:
            self._earlier_singles, self._singles = self._singles, {}
        self._singles[entity] = death

    def note_many(self, entities: Array, through: int) -> None:
        while self._in_bulk > MOST_IN_BULK:
            self._in_bulk -= len(self._bulks.popleft()[0])
        self._bulks.append((entities, Death(self.author, self.emitter.site, through)))
        self._in_bulk += len(entities)

    def of(self, entity: int) -> Death:
        """It is not `is_known` if the delete has been forgotten, or came before the recording."""
        death = self._singles.get(entity) or self._earlier_singles.get(entity)
        if death is None:
            found = (death for entities, death in reversed(self._bulks) if entity in entities)
            self.keep(entity, death := next(found, Death(is_known=False)))
        return death
