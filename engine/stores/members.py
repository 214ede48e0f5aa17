"""What an object list and a presence array have in common: members, and a walk over them."""

from collections.abc import Iterator

from .. import events as ev
from ..ecs.handles.entity import Entity, entity_id
from ..ecs.handles.selection import Selection
from ..ecs.world import World
from ..errors import EcsError
from ..events.ids import KindSpec
from ..storage.presence import ABSENT


def trace_reads(world: World) -> None:
    """Make reads of values steps too, so that the debugger can show visits and 64-byte lines."""
    if not isinstance(world, World):
        raise EcsError(f"Expected the World as the first argument, not {world!r}.")
    core = world._core
    core.traces_reads = True
    if core.recorder:
        core.recorder.watches.traces_reads = True


class UserStore:
    def __init__(self, world: World, spec: KindSpec) -> None:
        trace_reads(world)
        self._core = world._core
        self._kind = world._declare(spec)
        self._members = world._core.storage.sparse[self._kind.index]

    def remove(self, entities: Entity | Selection) -> None:
        """The last member fills the hole. An entity that is no member is left alone."""
        self._own(entities).remove(self._kind)

    def __len__(self) -> int:
        return self._members.count

    def __contains__(self, entity: Entity) -> bool:
        number = entity_id(self._core, entity)
        slot = self._members.rows.get(number, ABSENT)
        if recorder := self._core.recorder:
            queued = slot == ABSENT and self._core.will_add(number, self._kind.id)
            if queued:  # as has() would report it, so that a stale read is found
                recorder.emit_here(ev.Missed("has", number, self._kind.id, True))
            else:
                recorder.emit_here(ev.MemberTested(self._members.id, number, slot))
        return slot != ABSENT

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._kind} of {len(self)}>"

    def _own(self, entities: Entity | Selection) -> Entity | Selection:
        if not (isinstance(entities, Selection) and entities._core is self._core):
            entity_id(self._core, entities)
        return entities

    def _walk(self, part: int = 0, parts: int = 1) -> Iterator[int]:
        """The entities of one slice. The last slice re-reads the length, as a loop over a list does."""
        members, recorder = self._members, self._core.recorder
        count = members.count
        slot, stop = count * part // parts, count * (part + 1) // parts
        if recorder:
            recorder.emit_here(ev.WalkStarted(members.id, slot, stop - slot, part, parts))
        outer = recorder.cursor.walks.get(members.id) if recorder else None
        try:
            while slot < members.count and (slot < stop or part == parts - 1):
                entity = members.entity_cells[slot]
                if recorder:
                    recorder.cursor.walks[members.id] = slot
                    if not self._kind.fields:  # stepping to an object reads nothing yet
                        recorder.emit_here(ev.SlotVisited(members.id, slot, entity, slot >= count))
                yield entity
                slot += 1
        finally:
            if recorder and outer is None:
                recorder.cursor.walks.pop(members.id, None)
            elif recorder and outer is not None:
                recorder.cursor.walks[members.id] = outer
