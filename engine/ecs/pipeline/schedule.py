"""Work out where the sync points go, from what the systems' queries say they write and read."""

from typing import NamedTuple

from ...events import NO_SYSTEM, SyncCause
from ...events.ids import NO_ID, Id, ids_overlap
from ...events.terms import Term
from .system import System


class Sync(NamedTuple):
    cause: SyncCause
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
    return term.access != "filter" if term.on_entity else term.access in ("in", "inout")


def sync_points(systems: list[System]) -> dict[int, Sync]:
    """The sync points that annotations ask for, by the position of the system that they precede."""
    found = {}
    queued: dict[Id, System] = {}
    for position, system in enumerate(systems):
        if sync := _conflict(system, queued):
            found[position] = sync
            queued.clear()
        if not system.query.active:
            continue
        if system.immediate:
            queued.clear()  # it has sync points of its own
        else:
            for term in filter(queues, system.query.terms):
                queued.setdefault(term.ids[0], system)
    return found


def _conflict(reader: System, queued: dict[Id, System]) -> Sync | None:
    for term in filter(reads, reader.query.terms):
        for read in term.ids:
            for written, writer in queued.items():
                if NO_ID in (read, written) or ids_overlap(read, written):
                    return Sync(
                        "annotation", writer.number, read if written == NO_ID else written, reader.number
                    )
    return None
