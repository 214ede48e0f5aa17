"""What an event may ask of a recording, in order to say which entities, ids and tables it touched."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from .. import events as ev
from ..events.fields import Array, Field
from ..events.ids import Id
from ..storage.storage import Storage
from .catalog import Catalog

Entities: TypeAlias = ev.SomeEntities


class Step(NamedTuple):
    """The `Before` of events/about.py."""

    catalog: Catalog
    storage_before: Callable[[], Storage]

    def type_of(self, table: int) -> tuple[Id, ...]:
        return () if table == ev.DELETED else self.catalog.types[table]

    def fields_of(self, id_: Id) -> dict[str, Field]:
        return self.catalog.registry.fields_of(id_)

    def in_rows(self, store: int, rows: Array | slice) -> Entities:
        """Rows past the end of a table hold nobody."""
        found = self.storage_before().store(store)
        if found is None:
            return ()
        return found.entities[: found.count][rows if isinstance(rows, slice) else rows[rows < found.count]]

    def tables_of(self, entities: Array) -> Array:
        return self.storage_before().index.tables_of(entities)


def entities_of(command: ev.Command | ev.BulkCommand) -> Entities:
    return (command.entity,) if isinstance(command, ev.Command) else command.entities
