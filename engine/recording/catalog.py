"""The names behind the numbers in events. It only grows, so it serves every step alike."""

from collections import Counter
from functools import singledispatch

from msgspec.structs import replace

from .. import events as ev
from ..events.fields import Field
from ..events.ids import Id, IdPattern, KindSpec
from ..events.registry import Registry
from ..storage.names import unnamed_label


def system_label(name: str, use: int) -> str:
    """Names of systems may repeat. The second that is called Move is Move~2."""
    return name if use == 1 else f"{name}~{use}"


class Catalog:
    def __init__(self) -> None:
        self.registry = Registry()
        self.names: dict[int, str] = {}
        self.bearers: Counter[str] = Counter()
        self.nouns: dict[int, str] = {}
        self.tables_of_game: set[int] = set()
        self.types: dict[int, tuple[Id, ...]] = {ev.ROOT: ()}
        self.systems: list[ev.SystemDeclared] = []
        self.moved_order: tuple[int, ...] = ()  # of the systems, if a what-if edit has changed it
        self.orderings: dict[str, ev.PhaseOrdered] = {}  # the latest of each phase
        self.declared_at: dict[int, int] = {}  # the step for each system that no snapshot holds
        self.sources: list[ev.SourceRead] = []
        self.provenance = ev.Provenance()

    def holds(self, evidence: ev.Evidence) -> bool:
        return evidence in self.provenance.holds

    def learn(self, event: ev.Event) -> None:
        _HANDLERS[type(event)](event, self)

    def besides_steps(self) -> list[ev.Event]:
        """Return events for all that no step has taught it."""
        described = ev.EntitiesDescribed(dict(self.nouns), tuple(sorted(self.tables_of_game)))
        return [*self.sources, described] if self.nouns or self.tables_of_game else [*self.sources]

    def name(self, entity: int) -> str:
        return self.names.get(entity) or unnamed_label(entity)

    def entity(self, entity: int) -> str:
        """Return its name, followed by its number if the name repeats or is only a noun."""
        name = self.names.get(entity) or self.nouns.get(entity) or unnamed_label(entity)
        handle = self.handle(entity)
        return name if name == handle else f"{name} {handle}"

    def handle(self, entity: int) -> str:
        """Return what to type to mean this entity alone: its name, or its number if the name repeats."""
        return self.name(entity) if self.bearers[self.name(entity)] < 2 else unnamed_label(entity)

    def id(self, id_: IdPattern) -> str:
        return self.registry.label(id_, self.entity)

    def field(self, id_: Id, name: str) -> str:
        """Return a field's label, such as Position.x or (Eats, Apple).amount."""
        return f"{self.id(id_)}.{name}"

    def label(self, field: Field) -> str:
        return self.field(field.id, field.name) if field.id[1] else field.label

    def kind(self, index: int) -> str:
        return self.registry.kinds[index].name

    def spec(self, id_: IdPattern) -> KindSpec:
        return self.registry.kinds[id_[0]].spec

    def system(self, number: int) -> str:
        return self.systems[number].name

    def labelled_systems(self) -> dict[str, ev.SystemDeclared]:
        systems, uses = {}, Counter[str]()
        for one in self.systems:
            uses[one.name] += 1
            systems[system_label(one.name, uses[one.name])] = one
        return systems

    def type(self, table: int) -> str:
        return ", ".join(map(self.id, self.types[table]))


@singledispatch
def _learn(event: ev.Event, catalog: Catalog) -> None:
    """Most events name nothing new."""


@_learn.register
def _(event: ev.EntityCreated, catalog: Catalog) -> None:
    if event.name is not None:
        catalog.bearers[event.name] += event.entity not in catalog.names
        catalog.names[event.entity] = event.name


@_learn.register
def _(event: ev.NamesGiven, catalog: Catalog) -> None:
    catalog.bearers.subtract(catalog.names[one] for one in event.names if one in catalog.names)
    catalog.bearers.update(event.names.values())
    catalog.names.update(event.names)


@_learn.register
def _(event: ev.EntitiesDescribed, catalog: Catalog) -> None:
    catalog.nouns.update(event.nouns)
    catalog.tables_of_game.update(event.tables_of_game)


@_learn.register
def _(event: ev.TableCreated, catalog: Catalog) -> None:
    catalog.types[event.table] = event.type


@_learn.register
def _(event: ev.KindDeclared, catalog: Catalog) -> None:
    catalog.registry.declare(event.spec)


@_learn.register
def _(event: ev.SystemDeclared, catalog: Catalog) -> None:
    catalog.systems.append(event)


@_learn.register
def _(event: ev.SystemMoved, catalog: Catalog) -> None:
    catalog.systems[event.system] = replace(catalog.systems[event.system], phase=event.phase)
    catalog.moved_order = event.order


@_learn.register
def _(event: ev.PhaseOrdered, catalog: Catalog) -> None:
    catalog.orderings[event.phase] = event


@_learn.register
def _(event: ev.SourceRead, catalog: Catalog) -> None:
    catalog.sources.append(event)


@_learn.register
def _(event: ev.Snapshot, catalog: Catalog) -> None:
    for spec in event.kinds:
        catalog.registry.declare(spec)
    catalog.systems += event.systems
    catalog.provenance = event.provenance
    catalog.orderings.update((one.phase, one) for one in event.orderings)
    catalog.names.update(event.names)
    catalog.bearers.update(event.names.values())
    catalog.types.update({table.id: table.type for table in event.tables})


_HANDLERS = ev.handlers(_learn, ev.with_effect("declares"), "a handler in recording/catalog.py")
TEACHES_CATALOG = {kind for kind, handler in _HANDLERS.items() if handler is not _learn.dispatch(ev.Event)}
del _learn  # so that a handler below this line fails, and is not ignored
