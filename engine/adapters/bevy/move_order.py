"""Only the outcome of a system's commands is seen. This finds an order of moves that is likely to give it."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...events.fields import Array
from ...storage.index import slots_of
from ...storage.row_order import groups
from .archetypes import Archetype
from .mirror import NOWHERE, Routes


def in_likely_order(moves: Routes, archetypes: Sequence[Archetype]) -> Routes:
    """A query gives rows in rising order, and new rows are appended."""
    if len(moves.entities) < 2:
        return moves
    is_spawn, is_despawn = moves.sources == NOWHERE, moves.targets == NOWHERE
    # A spawn that has left the end of its archetype has filled the row of one that left later.
    is_spawning_first = not np.isin(
        slots_of(moves.entities[is_spawn]), slots_of(moves.entities[is_despawn])
    ).any() and any(
        moves.rows[picks].min() < archetypes[target].length - len(picks)
        for target, picks in _arrivals(moves)
        if is_spawn[picks].any()
    )
    stage = np.where(is_despawn, 0, np.where(is_spawn, -1 if is_spawning_first else 2, 1))
    moves = moves.part(np.lexsort((slots_of(moves.entities), moves.source_rows, moves.sources, stage)))
    order = np.arange(len(moves.entities))
    for target, picks in _arrivals(moves):
        # If they fill its last rows, those tell their order.
        if moves.rows[picks].min() == archetypes[target].length - len(picks):
            order[picks] = picks[moves.rows[picks].argsort()]
    return moves.part(order)


def _arrivals(moves: Routes) -> Iterator[tuple[int, Array]]:
    positions = np.arange(len(moves.entities))
    return ((target, positions[picks]) for target, picks in groups(moves.targets) if target != NOWHERE)
