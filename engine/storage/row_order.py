"""Work out which rows end where after many moves, without touching a column."""

from typing import TypeAlias

import numpy as np

from ..events import DELETED
from ..events.fields import Array
from .table import Table

Picks: TypeAlias = Array | slice
ALL = slice(None)


def groups(keys: Array) -> list[tuple[int, Picks]]:
    """Return each distinct key with its positions, in order of first appearance."""
    if not len(keys):
        return []
    if (keys == keys[0]).all():
        return [(int(keys[0]), ALL)]
    order = np.argsort(keys, kind="stable")
    ordered = keys[order]
    starts = np.flatnonzero(np.concatenate(([True], ordered[1:] != ordered[:-1])))
    stops = np.append(starts[1:], len(keys))
    first_seen = np.argsort(order[starts])
    bounds = zip(starts[first_seen].tolist(), stops[first_seen].tolist(), strict=True)
    return [(int(ordered[start]), order[start:stop]) for start, stop in bounds]


def swap_remove_plan(count: int, rows: Array) -> tuple[Array, Array]:
    """Return the holes that remain, and the rows that fill them, after swap-removing these rows in order.

    Removal i pops row count-1-i. If that row's entity leaves too, at removal j, what it would have
    filled is filled by removal j instead. Follow such links to their end by pointer doubling.
    """
    kept = count - len(rows)
    in_tail = rows >= kept
    leaving_tail = np.flatnonzero(in_tail)
    linked = count - 1 - rows[leaving_tail]
    link = np.arange(len(rows))
    link[linked] = leaving_tail
    for _ in range(len(linked).bit_length()):  # enough for any chain; links in a ring fill no hole
        ends = link[linked]
        further = link[ends]
        if (further == ends).all():
            break
        link[linked] = further
    outside_tail = ~in_tail
    return rows[outside_tail], count - 1 - link[outside_tail]


class RowPlan:
    """The rows of one table that get another entity, its final row count, and the most rows on the way."""

    __slots__ = ("count", "occupants", "peak", "table")

    def __init__(self, table: Table) -> None:
        self.table = table
        self.count = self.peak = table.count
        self.occupants: dict[int, int] = {}


def plan_in_turn(
    tables: list[Table], entities: Array, sources: Array, rows: Array, destinations: Array
) -> list[RowPlan]:
    """Follow the moves one by one, for tables that both gain and lose rows."""
    plans = {table.id: RowPlan(table) for table in tables}
    places: dict[int, tuple[int, int]] = {}
    starts = zip(sources.tolist(), rows.tolist(), strict=True)
    for entity, start, destination in zip(entities.tolist(), starts, destinations.tolist(), strict=True):
        source, row = places.get(entity, start)
        if destination != DELETED:
            plan = plans[destination]
            plan.occupants[plan.count] = entity
            places[entity] = destination, plan.count
            plan.count += 1
            if plan.count > plan.peak:
                plan.peak = plan.count
        plan = plans[source]
        plan.count = last = plan.count - 1
        filler = plan.occupants.pop(last, 0) or plan.table.entity_cells[last]
        if row != last:
            plan.occupants[row] = filler
            places[filler] = source, row
    return list(plans.values())
