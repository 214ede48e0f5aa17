"""The names behind the numbers in events. It only grows, so it serves every step alike."""

from collections import Counter

from .. import events as ev
from ..events.fields import Field
from ..events.ids import Id, IdPattern
from ..events.registry import Registry
from ..storage.names import unnamed_label


class Catalog:
    def __init__(self) -> None:
        self.registry = Registry()
        self.names: dict[int, str] = {}
        self.bearers: Counter[str] = Counter()
        self.types: dict[int, tuple[Id, ...]] = {ev.ROOT: ()}
        self.systems: list[ev.SystemDeclared] = []
        self.declared_at: dict[int, int] = {}  # the step for each system that no snapshot holds
        self.sources: list[ev.SourceRead] = []
        self.has_reads = self.is_inferred = False

    def learn(self, event: ev.Event) -> None:
        match event:
            case ev.EntityCreated(entity=entity, name=str(name)):
                self.bearers[name] += entity not in self.names
                self.names[entity] = name
            case ev.NamesGiven():
                self.bearers.subtract(self.names[one] for one in event.names if one in self.names)
                self.bearers.update(event.names.values())
                self.names.update(event.names)
            case ev.TableCreated():
                self.types[event.table] = event.type
            case ev.KindDeclared():
                self.registry.declare(event.spec)
            case ev.SystemDeclared():
                self.systems.append(event)
            case ev.SourceRead():
                self.sources.append(event)
            case ev.Snapshot():
                for spec in event.kinds:
                    self.registry.declare(spec)
                self.systems += event.systems
                self.has_reads, self.is_inferred = event.has_reads, event.is_inferred
                self.names.update(event.names)
                self.bearers.update(event.names.values())
                self.types.update({table.id: table.type for table in event.tables})

    def name(self, entity: int) -> str:
        return self.names.get(entity) or unnamed_label(entity)

    def entity(self, entity: int) -> str:
        """Return its name, followed by its number if the name repeats."""
        name, handle = self.name(entity), self.handle(entity)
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

    def system(self, number: int) -> str:
        return self.systems[number].name

    def type(self, table: int) -> str:
        return ", ".join(map(self.id, self.types[table]))


TEACHES_CATALOG = {
    ev.EntityCreated,
    ev.NamesGiven,
    ev.TableCreated,
    ev.KindDeclared,
    ev.SystemDeclared,
    ev.SourceRead,
    ev.Snapshot,
}
