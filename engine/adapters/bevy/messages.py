"""Messages that are written, and their expiry, which follows from when Bevy swaps their two buffers."""

from dataclasses import dataclass

from ... import events as ev
from ...events.ids import Id
from ...recording.checks import require
from ..inferred.replayed import Cause
from .mirror import Difference
from .traced import TracedWorld

UPDATE_SYSTEM = "bevy_ecs::message::update::message_update_system"
_MUTATOR = "message_mutator.rs"  # a MessageMutator reads there, and writes on a line of the game's


@dataclass
class _Buffer:
    entity: int
    frame: int
    writes: int = 0
    count: int = 0
    is_counted: bool = True


class Messages:
    def __init__(self, world: TracedWorld) -> None:
        self._world = world
        self._older: dict[Id, _Buffer] = {}
        self._newer: dict[Id, _Buffer] = {}

    def forget(self) -> None:
        """Call this after frames that were not recorded."""
        self._older, self._newer = {}, {}

    def add_written(self, difference: Difference, frame: int, cause: Cause) -> None:
        world = self._world
        sent = {world.kinds[one.kind]: one for one in difference.sent}
        for column, rows in difference.marked.items():
            kind, row = column.kind, rows.item(0)
            if not kind.holds_messages:
                continue
            is_only_read = _MUTATOR in world.sources.label(column.places(rows).item(0))
            if record := sent.get(kind):
                require(0 < record.length < 2**30, f"{record.length} messages are written")
            elif kind.record.is_whole or is_only_read or not column.cells.counts[row]:  # or it is new
                continue
            entity = column.archetype.entities.item(row)
            count, texts = (record.length, tuple(record.texts)) if record else (0, ())
            site = world.sources.sites(column.places(rows)).item(0)
            world.steps.add(ev.MessagesWritten(entity, kind.id, count, texts, site=site), cause)
            buffer = self._newer.setdefault(kind.id, _Buffer(entity, frame))
            buffer.writes, buffer.count = buffer.writes + 1, min(buffer.count + count, 2**31 - 1)
            buffer.is_counted &= bool(count)

    def add_expired(self, cause: Cause) -> None:
        """Call this when UPDATE_SYSTEM runs."""
        for id_, buffer in self._older.items():
            if self._world.owns(buffer.entity, id_):
                count = buffer.count if buffer.is_counted else 0
                self._world.steps.add(
                    ev.MessagesExpired(buffer.entity, id_, buffer.writes, buffer.frame, count), cause
                )
        self._older, self._newer = self._newer, {}
