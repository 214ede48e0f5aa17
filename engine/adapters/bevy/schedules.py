"""The order of a schedule's systems, and why each of its sync points is there."""

from collections.abc import Container

from ... import events as ev
from ...recording.checks import TooLarge, require
from . import records as rec
from .kinds import Kinds
from .systems import Systems, TracedSystem

_MOST_EDGES = 1_000_000


class Schedule:
    def __init__(self, built: rec.Built, systems: Systems) -> None:
        self.name, self.order, self._systems = built.schedule, built.order, systems
        self.positions = {number: at for at, number in enumerate(built.order)}
        require(len(self.positions) == len(built.order), f"{self.name} has a system twice")
        self.systems = [systems[one] for one in built.order if one not in systems.syncs]
        self.guards = dict(built.guards)
        # For each system and sync point, the nearest systems that must run before it, and after it.
        self._before: dict[int, dict[int, None]] = {one: {} for one in built.order}
        self._after: dict[int, dict[int, None]] = {one: {} for one in built.order}
        for first, second in built.edges:
            is_kept = self.positions.get(first, len(self.order)) < self.positions.get(second, 0)
            require(is_kept, f"the order of {self.name} breaks one of its own rules")
        edges = sorted(built.edges, key=lambda edge: self.positions[edge[0]])
        self._contract(edges, self._before)
        self._contract([(second, first) for first, second in reversed(edges)], self._after)
        self._direct = set(edges)
        self._between_own = {
            one
            for one in systems.syncs.keys() & self.positions
            if all(any(map(self._is_own, side[one])) for side in (self._before, self._after))
        }

    def _contract(self, edges: list[tuple[int, int]], found: dict[int, dict[int, None]]) -> None:
        count = 0
        for near, far in edges:
            found[far] |= (more := found[near] if near in self._systems.syncs else {near: None})
            if (count := count + len(more)) > _MOST_EDGES:
                raise TooLarge(f"a schedule may order {_MOST_EDGES:,} pairs of systems at most")

    def _is_own(self, number: int) -> bool:
        return not self._systems[number].declared.of_engine

    def ordered(self, conflicts: list[tuple[int, int, list[int]]], kinds: Kinds) -> ev.PhaseOrdered:
        systems = self._systems
        edges = [
            (systems[first].number, second.number)
            for second in self.systems
            for first in self._before[second.record.number]
        ]
        found = [
            ev.Conflict(systems[first].number, systems[second].number, tuple(kinds[one].id for one in ids))
            for first, second, ids in conflicts
            if first not in systems.syncs and second not in systems.syncs
        ]
        return ev.PhaseOrdered(
            self.name, tuple(one.number for one in self.systems), tuple(edges), tuple(found)
        )

    def is_between_own(self, sync: int | None) -> bool:
        """Say whether the sync point stands between two of the game's systems."""
        return sync in self._between_own

    def sync_point(self, sync: int | None, with_effects: Container[TracedSystem] = ()) -> ev.SyncPoint:
        """Several orderings may share one. It is put down to the one that tells most about the game."""
        if sync is None:
            return ev.SyncPoint("phase-end", 0)
        systems = self._systems
        writer = max(
            self._before[sync],
            key=lambda one: (
                systems[one] in with_effects,
                systems[one].record.role == "commands",
                self._is_own(one),
            ),
            default=None,
        )
        reader = max(
            self._after[sync],
            key=lambda one: ((writer, one) in self._direct, self._is_own(one), -self.positions[one]),
            default=None,
        )
        first, second = (ev.NO_SYSTEM if one is None else systems[one].number for one in (writer, reader))
        if systems.syncs[sync].role == "sync":
            return ev.SyncPoint("requested", 0, first, None, second)
        if writer is None or reader is None:
            return ev.SyncPoint("unrecorded", 0)
        return ev.SyncPoint("ordering", 0, first, None, second)
