"""Find entries by their paths, and link each to its parent."""

from collections.abc import Callable
from itertools import count
from operator import attrgetter

from ....narration.wording import counted
from ..notes import BadWorld
from ..vocabulary import SAVE_ALL, SYMBOL, last_name
from .entries import Entry

_MOST_SHOWN = 6


class Tree:
    def __init__(self, entries: list[Entry]) -> None:
        # A reference such as #12 means only an id that the file gives, never one that is chosen here.
        self._by_id = {entry.id: entry for entry in entries if entry.id}
        free_ids = (id_ for id_ in count(1) if id_ not in self._by_id)
        for entry in entries:
            entry.id = entry.id or next(free_ids)
        # In the order of their ids, so that the order of a saved file makes no difference.
        self.entries = entries = sorted(entries, key=attrgetter("id"))
        self._by_path: dict[str, Entry] = {}
        self._ambiguous: dict[str, Entry] = {}  # harmless, until something refers to such a path
        for entry in entries:
            if entry.is_named and self._by_path.setdefault(entry.path, entry) is not entry:
                self._ambiguous[entry.path] = entry
        found = {path: self.find(path) for path in dict.fromkeys(entry.parent for entry in entries)}
        self.parents = {entry: found[entry.parent] for entry in entries if entry.parent}
        self._refuse_orphans()
        self.depths = _depths(entries, self.parents.get)

    def find(self, path: str) -> Entry | None:
        if path[:1] == "#" and path.isascii() and path[1:].isdigit() and len(path) < 22:
            return self._by_id.get(int(path[1:]))
        if other := self._ambiguous.get(path):
            raise BadWorld(
                f"has two entities at the path {path}: ids {self._by_path[path].id} and {other.id}."
            )
        return self._by_path.get(path)

    def _refuse_orphans(self) -> None:
        orphans = [entry for entry, parent in self.parents.items() if parent is None]
        # flecs 4.0, which has no reflection for symbols, does not write an entity without ids.
        if orphans and any(entry.components.get(SYMBOL, "") is None for entry in self.entries):
            orphans = [entry for entry in orphans if not entry.parent[1:].isdigit()]
        if not orphans:
            return
        # No path can spell out a cycle of named entities, so such a cycle looks like missing parents.
        bearers: dict[str, Entry | None] = {}
        for entry in self.entries:
            bearers[entry.name] = None if entry.name in bearers else entry
        guessed = {entry: bearers.get(last_name(entry.parent)) for entry in orphans}
        _depths(self.entries, (self.parents | guessed).get)
        first = orphans[0]
        others = (
            f" {counted(len(orphans), 'entity', 'entities')} lack their parent." if len(orphans) > 1 else ""
        )
        stated_id = f" (id {first.id})" if first.id in self._by_id else ""
        raise BadWorld(
            f"has a missing parent: {first.name or first.path}{stated_id} is a child of {first.parent}, "
            f"which is not in the file.{others} {SAVE_ALL}"
        )


def _depths(entries: list[Entry], parent_of: Callable[[Entry], Entry | None]) -> dict[Entry, int]:
    """Each chain is walked once, and without recursion: a hierarchy may be as deep as the world is large."""
    depths: dict[Entry, int] = {}
    for entry in entries:
        chain: dict[Entry, None] = {}
        member: Entry | None = entry
        while member is not None and member not in depths:
            if member in chain:
                ring = list(chain)
                raise BadWorld(_cycle(ring[ring.index(member) :]))
            chain[member] = None
            member = parent_of(member)
        depth = -1 if member is None else depths[member]
        for member in reversed(chain):
            depth = depths[member] = depth + 1
    return depths


def _cycle(ring: list[Entry]) -> str:
    names = [entry.name or entry.path for entry in ring]
    shown = names[:_MOST_SHOWN] + ([f"{len(names) - _MOST_SHOWN:,} more"] if len(names) > _MOST_SHOWN else [])
    return (
        f"has a cycle in its hierarchy: {' -> '.join([*shown, names[0]])}, each a child of the next. "
        "No entity can be its own ancestor."
    )
