"""Work out where the sync points go, from what the systems' queries say they write and read."""

from typing import NamedTuple

from ...events import NO_SYSTEM, SyncReason
from ...events.ids import NO_ID, Id, ids_overlap
from ...events.terms import Term
from .system import System


class Sync(NamedTuple):
    why: SyncReason
    writer: int = NO_SYSTEM
    id: Id | None = None
    reader: int = NO_SYSTEM


def queues(term: Term) -> bool:
    """Whether the term announces commands: [out] C(), [inout] C() or [out] !C."""
    if term.on_entity:
        return term.access == "out" and term.operator == "not"
    return term.access in ("out", "inout")


def reads(term: Term) -> bool:
    """Any term on the entity counts: even a plain write must not be undone by an older command."""
    if term.source and term.access == "default":
        return True
    return term.access != "filter" if term.on_entity else term.access in ("in", "inout")


class _Marks:
    """The ids that systems have announced since the last sync point, each with the first such system."""

    def __init__(self) -> None:
        self.writers: dict[Id, tuple[int, System]] = {}  # with its place in the order of announcement
        self._by_kind: dict[int, list[Id]] = {}

    def add(self, id_: Id, system: System) -> None:
        if id_ not in self.writers:
            self.writers[id_] = len(self.writers), system
            self._by_kind.setdefault(id_[0], []).append(id_)

    def clear(self) -> None:
        self.writers.clear()
        self._by_kind.clear()

    def first_overlapping(self, read: Id) -> Id | None:
        if read == NO_ID:
            return next(iter(self.writers), None)
        found = [id_ for id_ in self._by_kind.get(read[0], ()) if ids_overlap(read, id_)]
        return min(
            found + self._by_kind.get(NO_ID[0], []), key=lambda id_: self.writers[id_][0], default=None
        )


def sync_points(systems: list[System]) -> dict[int, Sync]:
    """Return the sync points that annotations and threads ask for, by the next system's position."""
    found = {}
    queued, previous = _Marks(), None
    for position, system in enumerate(systems):
        if sync := _conflict(system, queued) or _change_of_threading(previous, system):
            found[position] = sync
            queued.clear()
        if not system.query.active:
            continue
        previous = system
        if system.immediate:
            queued.clear()  # it has sync points of its own
        else:
            for term in filter(queues, system.query.terms):
                queued.add(term.ids[0], system)
    return found


def _change_of_threading(previous: System | None, system: System) -> Sync | None:
    """Workers must all stop before the main thread goes on alone, and the other way round."""
    if previous and system.query.active and previous.multi_threaded != system.multi_threaded:
        return Sync("threads", previous.number, None, system.number)
    return None


def _conflict(reader: System, queued: _Marks) -> Sync | None:
    for term in filter(reads, reader.query.terms):
        for read in term.ids:
            if written := queued.first_overlapping(read):
                writer = queued.writers[written][1]
                return Sync("annotation", writer.number, read if written == NO_ID else written, reader.number)
    return None
