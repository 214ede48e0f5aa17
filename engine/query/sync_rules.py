"""The rules by which flecs puts a sync point between systems, from what their queries say they do."""

from typing import NamedTuple

from ..events import NO_SYSTEM, SyncReason
from ..events.ids import NO_ID, Id, ids_overlap
from ..events.terms import Term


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


class Stretch:
    """The systems that have run since the last sync point. It says if the next one needs another, and why."""

    def __init__(self) -> None:
        self._last: tuple[int, bool] | None = None  # its number, and whether it is multi-threaded
        self._writers: dict[Id, tuple[int, int]] = {}  # an announced id's place among them, and who was first
        self._by_kind: dict[int, list[Id]] = {}

    def add(self, writer: int, terms: tuple[Term, ...], is_threaded: bool) -> None:
        self._last = writer, is_threaded
        for id_ in (term.ids[0] for term in terms if queues(term)):
            if id_ not in self._writers:
                self._writers[id_] = len(self._writers), writer
                self._by_kind.setdefault(id_[0], []).append(id_)

    def sync_before(self, reader: int, terms: tuple[Term, ...], is_threaded: bool | None) -> Sync | None:
        """`is_threaded` is None for a system that is inactive, whose terms count all the same."""
        for read in (id_ for term in terms if reads(term) for id_ in term.ids):
            if written := self._first_overlapping(read):
                return Sync(
                    "annotation", self._writers[written][1], read if written == NO_ID else written, reader
                )
        # Workers must all stop before the main thread goes on alone, and the other way round.
        if self._last and is_threaded not in (None, self._last[1]):
            return Sync("threads", self._last[0], None, reader)
        return None

    def _first_overlapping(self, read: Id) -> Id | None:
        if read == NO_ID:
            return next(iter(self._writers), None)
        found = [id_ for id_ in self._by_kind.get(read[0], ()) if ids_overlap(read, id_)]
        return min(found + self._by_kind.get(NO_ID[0], []), key=self._writers.__getitem__, default=None)
