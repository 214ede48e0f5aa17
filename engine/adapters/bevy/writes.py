"""The steps that bring some rows of a column up to their real values."""

from collections.abc import Iterator

import numpy as np

from ...events.fields import Array
from ...storage.row_order import groups
from ..inferred.replayed import Cause, differs
from .archetypes import Column
from .mirror import as_slice
from .traced import TracedWorld


def by_site(world: TracedWorld, column: Column, rows: Array) -> Iterator[tuple[Array, int]]:
    """Divide the rows among the lines that have last marked them."""
    sites = world.sources.sites(column.places(rows))
    if len(rows) == 1:
        return iter([(rows, sites.item())])
    return ((rows[picks], site) for site, picks in groups(sites))


def write_marked(world: TracedWorld, column: Column, rows: Array, cause: Cause, stray: bool = False) -> None:
    for part, site in by_site(world, column, rows):
        world.steps.site = site
        write_in_place(world, column, part, cause, stray)
    world.steps.site = 0


def write_in_place(
    world: TracedWorld, column: Column, rows: Array, cause: Cause, stray: bool = False
) -> None:
    """The replay's rows are in their real order."""
    if len(rows) > 1:
        write(world, column, rows, column.read(as_slice(rows)), cause, stray)
        return
    row, id_ = rows.item(), column.kind.id
    entity, fields = column.archetype.entities.item(row), world.registry.fields_of(id_)
    held = world.storage.read(entity, id_)
    for name, new in column.read_one(row).items():
        if (held[name] != new or not new) and repr(held[name]) != repr(new):  # 0 and -0 differ, NaNs do not
            world.write_cell(entity, fields[name], id_, new, cause, stray)


def write(
    world: TracedWorld, column: Column, rows: Array, real: dict[str, Array], cause: Cause, stray: bool = False
) -> None:
    """`rows` are the replay's, and rise."""
    table, picks = world.storage.tables[column.archetype.table or 0], as_slice(rows)
    for name, field in world.registry.fields_of(column.kind.id).items():
        new = np.ascontiguousarray(real[name])
        is_changed = differs(table.columns[field][picks], new)
        if count := np.count_nonzero(is_changed):
            changed = (rows, new) if count == len(rows) else (rows[is_changed], new[is_changed])
            world.write_rows(table.id, column.kind.id, field, *changed, cause, stray=stray)
