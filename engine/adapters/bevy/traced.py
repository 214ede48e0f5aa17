"""The replayed world, and all that a trace has declared to it."""

from collections.abc import Iterable
from typing import TypeVar

from ... import events as ev
from ...recording.checks import Damage
from ..inferred.replayed import Cause, Replayed
from ..inferred.seen import Shape
from . import records as rec
from .archetypes import Archetype
from .kinds import Kinds
from .mirror import Mirror
from .names import condition_name, crate_of, plain
from .schedules import Schedule
from .sources import Sources
from .systems import Systems

R = TypeVar("R", bound=rec.Declaration)


class TracedWorld(Replayed):
    def __init__(self) -> None:
        super().__init__()
        self.sources = Sources()
        self.kinds = Kinds(self.declare_kind)
        self.systems = Systems(self.kinds, self.sources, self.declare_system)
        self.mirror = Mirror(self.kinds, self.sources, self.registry)
        self.schedules: dict[str, Schedule] = {}  # as they were last built
        self._conditions: dict[int, str] = {}
        self.own_crates: set[str] = set()

    def takers(self, shape: Shape) -> list[ev.SystemDeclared]:
        assert isinstance(shape, Archetype)
        return [
            one.declared for one in self.systems if any(query.takes(shape.kinds) for query in one.queries)
        ]

    def stand_in_for(self, entities: Iterable[int], cause: Cause = None) -> None:
        """No entity is hidden, so a parent that is not alive needs none."""

    def condition(self, number: int) -> str:
        if number not in self._conditions:
            raise Damage(f"condition {number} is never declared")
        return self._conditions[number]

    def learn(self, records: list[rec.Declaration]) -> dict[int, Schedule]:
        """Take one frame's declarations. Return what each Built stands for, by the record's id."""

        def all_of(type_: type[R]) -> list[R]:
            return [one for one in records if isinstance(one, type_)]

        for source in all_of(rec.Source):
            self.sources.add_file(source)
        for place in all_of(rec.Place):
            self.sources.add_place(place)
        for text in all_of(rec.Text):
            self.kinds.add_text(text)
        for condition in all_of(rec.Condition):
            name = condition_name(condition.path)
            self._conditions[condition.number] = (
                f"{name} of the set {condition.set}" if condition.set else name
            )
        systems = {
            one.number: one._replace(path=plain(one.path))
            for one in all_of(rec.System)
            if one.number not in self.systems
        }
        self._find_own_crates([one.path for one in systems.values()])
        self.kinds.declare(all_of(rec.Kind), self.own_crates)
        for archetype in all_of(rec.Archetype):
            self.mirror.declare(archetype)
        self._declare_systems(systems, all_of(rec.Built))
        return self._order(all_of(rec.Built), all_of(rec.Conflicts))

    def _find_own_crates(self, paths: list[str]) -> None:
        """A crate with a name like Bevy's is the game's if the source has a system of it, and of no other."""
        crates: dict[int, set[str]] = {}
        for path in paths:
            if "(" not in path and (site := self.sources.lines_of(path)[0]):
                crates.setdefault(site, set()).add(crate_of(path))
        self.own_crates.update(*(found for found in crates.values() if len(found) == 1))

    def _declare_systems(self, systems: dict[int, rec.System], builds: list[rec.Built]) -> None:
        """They are numbered in the order in which they first run."""
        if not systems:
            return
        conditions: dict[int, list[str]] = {}
        for built in {one.schedule: one for one in builds}.values():
            for condition, guarded in built.guards:
                for number in guarded:
                    conditions.setdefault(number, []).append(self.condition(condition))
        in_order = {
            number: systems[number] for built in builds for number in built.order if number in systems
        }
        self.systems.declare([*(in_order | systems).values()], conditions, self.own_crates)

    def _order(self, builds: list[rec.Built], all_conflicts: list[rec.Conflicts]) -> dict[int, Schedule]:
        found = {id(built): Schedule(built, self.systems) for built in builds}
        conflicts = {one.schedule: one.pairs for one in all_conflicts}
        for name, built in {one.schedule: one for one in builds}.items():
            ordered = found[id(built)].ordered(conflicts.get(name, []), self.kinds)
            if ordered != self.catalog.orderings.get(name):  # each lap of a ring repeats it
                self.catalog.learn(self.steps.add(ordered, slot=self.steps.declarations))
        return found
