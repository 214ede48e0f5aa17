"""The engine's own systems, components and entities, which the page folds away by default."""

from collections.abc import Iterable
from functools import cached_property
from weakref import WeakKeyDictionary, proxy

from ecstep import events as ev
from ecstep.analysis.activity import commands_applied
from ecstep.events.ids import Id, Kind
from ecstep.narration.dialect import dialect
from ecstep.query.access import readable, writable
from ecstep.recording.catalog import Catalog
from ecstep.recording.recording import Recording
from ecstep.recording.sections import Section
from ecstep.recording.telling import Telling
from ecstep.storage.table import Table

from .view_options import ViewOptions

_MOST_USED = 3


class EngineParts:
    """It tells the game's parts of one catalog from the engine's."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._resources: dict[int, Kind | None] = {}  # by table
        self.version = _version(catalog)
        own = [one for one in catalog.systems if not one.of_engine]
        self.systems = len(catalog.systems) - len(own)
        self.exist = bool(own and self.systems)  # a program of nothing else would leave an empty page
        self._terms = [term for one in own for query in one.queries for term in query] if self.exist else []

    @cached_property
    def _written(self) -> set[int]:
        return {kind for kind, _ in writable(self._terms)}

    @cached_property
    def _used(self) -> set[int]:
        """A name is shown in each row anyway, and some of the engine's entities have one too."""
        kinds, name = self._catalog.registry.kinds, dialect(self._catalog).name_id
        used = self._written.union(kind for kind, _ in readable(self._terms))
        return {one for one in used if kinds[one].name != name}

    @cached_property
    def _telling(self) -> Telling:
        return Telling(self._catalog, dialect(self._catalog).name_id)

    def _kinds(self, type_: Iterable[Id]) -> list[Kind]:
        return [self._catalog.registry.kinds[kind] for kind, _ in type_]

    def resource_in(self, table: int) -> Kind | None:
        if table not in self._resources:
            kinds = self._kinds(self._catalog.types[table])
            self._resources[table] = next((one for one in kinds if one.spec.is_resource), None)
        return self._resources[table]

    def rows_of_entities(self, tables: Iterable[Table]) -> list[int]:
        """Return the number of rows of each table that has any, and holds no resource."""
        return [one.count for one in tables if one.count and not self.resource_in(one.id)]

    def is_games(self, table: int) -> bool:
        """Whether the game has spawned its entities, or they have a component that it owns or uses."""
        kinds = self._kinds(self._catalog.types[table])
        if any(one.spec.is_resource for one in kinds):
            return False
        is_spawned = table in self._catalog.tables_of_game
        return is_spawned or any(not one.spec.of_engine or one.index in self._used for one in kinds)

    @cached_property
    def kinds_of_game(self) -> set[int]:
        """Its own, and those that its entities have."""
        catalog = self._catalog
        held = {kind for table, type_ in catalog.types.items() if self.is_games(table) for kind, _ in type_}
        return held | {one.index for one in catalog.registry.kinds if not one.spec.of_engine}

    def ids_that_matter(self, type_: tuple[Id, ...]) -> list[Id]:
        """Return the game's own, then a few that its systems write or else read."""
        kinds = self._kinds(type_)
        used = [one for one in kinds if one.spec.of_engine and one.index in self._used]
        used.sort(key=lambda one: one.index not in self._written)
        own = [one for one in kinds if not one.spec.of_engine]
        return [one.id for one in own + used[:_MOST_USED]]

    def most_telling(self, type_: tuple[Id, ...]) -> Kind:
        return self._telling.best_of(type_)


def _version(catalog: Catalog) -> tuple[int, ...]:
    return len(catalog.systems), len(catalog.types), len(catalog.sources), len(catalog.tables_of_game)


def engine_parts(catalog: Catalog) -> EngineParts:
    if catalog not in _OF_CATALOG or _OF_CATALOG[catalog].version != _version(catalog):
        _OF_CATALOG[catalog] = EngineParts(proxy(catalog))
    return _OF_CATALOG[catalog]


_OF_CATALOG = WeakKeyDictionary[Catalog, EngineParts]()


def folds_engine(catalog: Catalog, options: ViewOptions) -> bool:
    return not options["show-engine"] and engine_parts(catalog).exist


def is_engines(recording: Recording, section: Section) -> bool:
    """Whether only the engine acts in it, nothing goes wrong, and none of the game's own values changes."""
    catalog, opener = recording.catalog, section.opener

    def is_games(system: int) -> bool:
        return system != ev.NO_SYSTEM and not catalog.systems[system].of_engine

    def concerns_game(event: ev.Event) -> bool:
        if isinstance(event, ev.Write):
            spec = catalog.spec(event.id)
            return not (spec.of_engine or spec.holds_messages)
        return isinstance(event, ev.Failed)

    if isinstance(opener, ev.SystemStarted | ev.SystemSkipped):
        if is_games(opener.system) or (isinstance(opener, ev.SystemStarted) and opener.error):
            return False
    elif isinstance(opener, ev.SyncPoint):
        authors = (command.system for _, command in commands_applied(recording, section))
        if is_games(opener.writer) or any(map(is_games, authors)):
            return False
    elif section.kind != "between":
        return False
    return not any(map(concerns_game, recording.events(section.first, section.stop)))
