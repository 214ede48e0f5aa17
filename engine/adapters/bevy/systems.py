"""Systems as a recording declares them, and the rows that each is able to get."""

from collections.abc import Callable, Container, Iterator

from ... import events as ev
from ...recording.checks import Damage
from . import records as rec
from .archetypes import Archetype
from .functions import without_arguments
from .kinds import Kinds
from .names import distinct, is_of_engine, module_of
from .queries import Query
from .sources import Sources

SYNC_ROLES = ("sync", "automatic sync")


class TracedSystem:
    def __init__(self, record: rec.System, number: int, name: str, kinds: Kinds) -> None:
        self.record, self.number = record, number
        accesses = [Query(one, kinds) for one in record.access or ()]
        self.queries = sorted(
            (one for one in accesses if not one.is_for_resources), key=lambda one: not one.writes
        )
        self._matched: list[list[Archetype]] = [[] for _ in self.queries]
        self._looked_at = 0  # archetypes
        is_exclusive, terms = record.role == "exclusive", [one.terms for one in self.queries] or [()]
        is_beyond = any(one.is_beyond for one in self.queries)
        self.declared = ev.SystemDeclared(
            number,
            name,
            "&mut World" if is_exclusive else ", ".join(one.text for one in self.queries),
            record.schedule,
            is_exclusive,
            terms=terms[0],
            beyond="an Or of several filters" if is_beyond else "",
            module=module_of(record.path),
            more_queries=tuple(terms[1:]),
            resources=tuple(term for one in accesses if one.is_for_resources for term in one.terms),
            any_access=max((one.any_access for one in record.access or ()), default=""),
            can_queue=record.role == "commands",
        )
        if is_exclusive or record.access is None:
            self.declared.any_access = "inout"

    def matched(self, archetypes: list[Archetype]) -> list[list[Archetype]]:
        """Return those of each query."""
        if self._looked_at < len(archetypes):
            for query, found in zip(self.queries, self._matched, strict=True):
                found += [one for one in archetypes[self._looked_at :] if self._gets(query, one)]
            self._looked_at = len(archetypes)
        return self._matched

    def _gets(self, query: Query, archetype: Archetype) -> bool:
        """Some of Bevy's own queries match its hundreds of resources, and can use nothing of them."""
        is_idle = archetype.resource and self.declared.of_engine and not query.can_use(archetype.kinds)
        return not is_idle and query.takes(archetype.kinds)


class Systems:
    def __init__(self, kinds: Kinds, sources: Sources, declare: Callable[[ev.SystemDeclared], None]) -> None:
        self._kinds, self._sources, self._declare = kinds, sources, declare
        self._by_number: dict[int, TracedSystem] = {}
        self._names: dict[str, str] = {}  # by path
        self.syncs: dict[int, rec.System] = {}

    def __getitem__(self, number: int) -> TracedSystem:
        if number not in self._by_number:
            raise Damage(f"system {number} is never declared")
        return self._by_number[number]

    def __iter__(self) -> Iterator[TracedSystem]:
        return iter(self._by_number.values())

    def __contains__(self, number: int) -> bool:
        return number in self._by_number or number in self.syncs

    def declare(
        self, records: list[rec.System], conditions: dict[int, list[str]], own_crates: Container[str]
    ) -> None:
        """Each gets the next number. A path that two systems share has one name."""
        self.syncs |= {one.number: one for one in records if one.role in SYNC_ROLES}
        records = [one for one in records if one.role not in SYNC_ROLES]
        of_engine = {one.path: is_of_engine(without_arguments(one.path), own_crates) for one in records}
        for group in (False, True):
            paths = [path for path, is_so in of_engine.items() if is_so == group and path not in self._names]
            self._names |= distinct(paths, set(self._names.values()))
        for record in records:
            system = TracedSystem(record, len(self._by_number), self._names[record.path], self._kinds)
            declared, self._by_number[record.number] = system.declared, system
            if not of_engine[record.path]:
                declared.site, declared.last_line = self._sources.lines_of(record.path)
            declared.conditions = tuple(conditions.get(record.number, ()))
            declared.of_engine = of_engine[record.path]
            self._declare(declared)
