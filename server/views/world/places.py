"""Where the entities are: which fields hold their place in the world, and whether those add up.

Names only suggest a place. The values decide, at the end of the first frame or as soon as they can.
"""

from collections.abc import Callable, Hashable
from functools import partial
from typing import TypeVar

import numpy as np

from ecstep.events.fields import Array, Field
from ecstep.recording.catalog import Catalog

from ...viewer.moment import Moment
from .fields import Axes, Fields, Matrix, Position, Translation
from .marks import added_up
from .rows import Rows

T = TypeVar("T")
_LEAST_FOR_PLANE = 3  # entities
_CLEAR_MAJORITY = 0.8
# Of a matrix's 16 numbers, those of the translation and those that are always 0, in either order of storage.
_ORDERS = (((12, 13, 14), (3, 7, 11)), ((3, 7, 11), (12, 13, 14)))


def settled(moment: Moment, question: Hashable, answer: Callable[[Rows], T | None]) -> T | None:
    """Keep the first answer for the whole run, so that the picture does not turn over between frames."""
    recording, known = moment.recording, moment.run.memo.setdefault("world answers", {})

    def answer_at(stop: int) -> T | None:
        return answer(Rows.of(recording.state_at(stop - 1).storage))

    if question not in known:
        outline = recording.outline
        first = outline.frames[:2][-1]
        known[question] = answer_at(outline.steps_of(first, first).stop)
    if known[question] is None:
        known[question] = moment.remember(question, moment.span, lambda: answer_at(moment.span[1]))
    found: T | None = known[question]
    return found


def usual_axes(moment: Moment, fields: Fields) -> Axes | None:
    """A place in the world comes before one that may be relative to a parent."""
    position = fields.positions[0] if fields.positions else None
    for matrix in [] if position and position.is_absolute else fields.matrices:
        if found := settled(moment, ("translation", matrix), partial(_translation, matrix, position)):
            plane = _plane(moment, found)
            instead = None
            if position and max(plane) < len(position.fields):
                instead = _axes(moment, fields, position, plane)
            (x, y), words = plane, " and ".join("xyz"[axis] for axis in plane)
            return Axes(found[x], found[y], False, Translation(matrix[-1], instead, words))
    return position and _axes(
        moment, fields, position, (0, 1) if fields.is_flat else _plane(moment, position.fields)
    )


def _axes(moment: Moment, fields: Fields, position: Position, plane: tuple[int, int]) -> Axes:
    x, y = (position.fields[axis] for axis in plane)
    return Axes(x, y, is_local(moment, fields, position))


def _values(rows: Rows, fields: tuple[Field, ...]) -> tuple[Array, Array]:
    """Return which entities are live and have finite values, and a row of values for each field."""
    read = [rows.read(field) for field in fields]
    values = np.array([one for _, one in read], float)
    has = read[0][0] & rows.types.are_live.take(rows.homes) & np.isfinite(values).all(axis=0)
    return has, np.where(has, values, 0)


def _translation(matrix: Matrix, position: Position | None, rows: Rows) -> tuple[Field, ...] | None:
    """The answer is empty if these numbers are no transform, or if few of the entities have one."""
    has, values = _values(rows, matrix)
    values = values[:, has & values.any(axis=0)]
    if not values[[3, 7, 11, 12, 13, 14]].any():
        return None
    if position and 2 * has.sum() < _values(rows, position.fields)[0].sum():
        return ()
    for translation, zeros in _ORDERS:
        if ((values[-1] == 1) & ~values[list(zeros)].any(axis=0)).mean() >= _CLEAR_MAJORITY:
            return tuple(matrix[cell] for cell in translation)
    return ()


def _plane(moment: Moment, fields: tuple[Field, ...]) -> tuple[int, int]:
    """It is that of x and y, unless the entities spread much less along one of those than along z."""

    def widest(rows: Rows) -> tuple[int, int] | None:
        has, values = _values(rows, fields)
        if has.sum() < _LEAST_FOR_PLANE:
            return None
        low, high = np.percentile(values[:, has] / 4, [5, 95], axis=1)  # so that no difference overflows
        x, y, z = high - low
        if not max(x, y, z):
            return None
        return (0, 1) if z <= 2 * min(x, y) else (0, 2) if y <= x else (2, 1)

    return (len(fields) > 2 and settled(moment, ("plane", fields), widest)) or (0, 1)


def is_local(moment: Moment, fields: Fields, position: Position) -> bool:
    """Say whether a child's position counts from its parent's."""
    if position.is_absolute or not fields.has_hierarchy:
        return False
    if position.is_local:
        return True
    # If the program works it out from another, a sum would hide the program's mistakes.
    if any(other.is_local for other in fields.positions) or _follows_parents(moment.catalog, position):
        return False
    return bool(settled(moment, ("local", position), partial(_children_keep_to_origin, position)))


def _follows_parents(catalog: Catalog, position: Position) -> bool:
    """Say whether one system both reads it from a parent, and writes it."""
    id_ = position.fields[0].id
    uses = ([term for term in system.terms if id_ in term.ids] for system in catalog.systems)
    return any(
        any(term.up == "ChildOf" for term in terms)
        and any(term.up != "ChildOf" and term.access in ("default", "out", "inout") for term in terms)
        for terms in uses
    )


def _children_keep_to_origin(position: Position, rows: Rows) -> bool | None:
    """Look below each topmost parent that is off the origin. A child at zero may be yet to be placed."""
    parents = rows.parents()
    if not (parents >= 0).any():
        return None
    _, values = _values(rows, position.fields)
    is_placed = values.any(axis=0)
    is_top = is_placed & (added_up(is_placed.astype(float), parents) == 1)
    children = np.flatnonzero(is_placed & (parents >= 0) & is_top[parents])
    if not len(children):
        return None
    own, of_parent = values[:, children] / 4, values[:, parents[children]] / 4
    is_nearer = 2 * np.abs(own).max(axis=0) < np.abs(own - of_parent).max(axis=0)
    return bool(is_nearer.mean() >= _CLEAR_MAJORITY)
