"""What a viewer has pinned, so that it stays in view."""

from ecstep.recording.catalog import Catalog
from ecstep.storage.names import unnamed_label

from .moment import Moment
from .search import Search
from .view_options import ViewOptions


def table_pin(catalog: Catalog, table: int) -> str:
    """A table is pinned by its type, since another run numbers its tables otherwise."""
    return ", ".join(catalog.registry.label(id_, unnamed_label) for id_ in catalog.types[table])


def pinned_tables(moment: Moment, options: ViewOptions) -> dict[str, int]:
    """Return the table for each pin, or 0 if no table has that type at this step."""
    pins = dict.fromkeys(options.pins("table"), 0)
    if pins:
        # Tables are numbered in order, so a run that goes on only adds to what is known.
        known: dict[int, str] = moment.remember("table pins", None, dict)
        for table in moment.state.storage.tables:
            if table not in known:
                known[table] = table_pin(moment.catalog, table)
            if known[table] in pins:
                pins[known[table]] = table
    return pins


def pinned_entities(moment: Moment, options: ViewOptions) -> dict[str, Search]:
    pins = options.pins("entity")
    return {pin: Search(moment, pin, f"pin {position}") for position, pin in enumerate(pins)}
