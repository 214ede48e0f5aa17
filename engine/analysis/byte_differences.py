"""Whether two values that are kept as bytes differ in more than what changes from run to run by itself.

That is padding, what follows the end of a text, and addresses in memory.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..events.fields import Array, Field
from ..events.ids import RAW_FIELD
from ..events.layouts import Bytes, Layout, Part, Repeated, Scalar, Text

_WORD = 8
_CUT = "…\0".encode()
# A member of no known meaning is mostly a pointer. Bytes that nothing describes are mostly numbers, so
# there only the range counts in which 64-bit systems put a program's heap, libraries and stack at random.
_LOWEST_IN_MEMBER, _LOWEST_IN_RAW, _HIGHEST = 1 << 16, 0x5500 << 32, 1 << 48


class _Plan(NamedTuple):
    counts: Array  # for each byte, whether it is no padding
    entities: list[int]  # offsets
    words: list[int]  # the offsets of what may be an address
    texts: list[slice]


@lru_cache(maxsize=256)
def _plan(layout: Layout) -> _Plan:
    plan = _Plan(np.zeros(layout.size, bool), [], [], [])

    def add(part: Part) -> None:
        _, at, one = part
        if isinstance(one, Repeated) and isinstance(one.element, Scalar) and one.element.type != "entity":
            plan.counts[at : at + one.size] = True
        elif isinstance(one, Scalar | Text | Bytes):
            plan.counts[at : at + one.size] = not (isinstance(one, Bytes) and one.may_be_padding)
            if isinstance(one, Bytes):
                plan.words.extend(range(at + one.size % _WORD, at + one.size, _WORD))
            elif isinstance(one, Text):
                plan.texts.append(slice(at, at + one.size))
            elif one.type == "entity":
                plan.entities.append(at)
        else:
            plan.counts[at : at + one.size] = not isinstance(one, Repeated) and not one.is_complete
            for inner in part.inner():
                add(inner)

    add(Part("", 0, layout))
    return plan


def really_differ(field: Field, ours: Array, theirs: Array, to_left: Callable[[Array], Array]) -> Array:
    """Say it for each row. `to_left` gives the numbers that entities of the right have on the left."""
    size = ours.dtype.itemsize
    plan = _plan(field.layout or Bytes(size))
    a, b = (np.array(one).view(np.uint8).reshape(-1, size) for one in (ours, theirs))

    def words(rows: Array, offsets: list[int]) -> tuple[Array, Array]:
        columns = np.add.outer(np.array(offsets, int), np.arange(_WORD)).ravel()
        return columns, np.ascontiguousarray(rows[:, columns]).view("<u8")

    columns, entities = words(b, plan.entities)
    b[:, columns] = to_left(entities).astype("<u8").view(np.uint8)
    for text in plan.texts:
        for side in (a, b):
            is_past = np.logical_or.accumulate(side[:, text] == 0, axis=1)
            if isinstance(field.layout, Text):  # one that is cut ends with a digest of the whole
                is_past &= ~np.array([[_CUT in row.tobytes()] for row in side[:, text]])
            side[:, text][is_past] = 0
    differs = a != b
    differs[:, : len(plan.counts)] &= plan.counts
    lowest = _LOWEST_IN_RAW if field.name.partition("_at_")[0] == RAW_FIELD else _LOWEST_IN_MEMBER
    (columns, here), (_, there) = words(a, plan.words), words(b, plan.words)
    are_addresses = (np.minimum(here, there) >= lowest) & (np.maximum(here, there) < _HIGHEST)
    differs[:, columns] &= ~are_addresses.repeat(_WORD, axis=1)
    return np.asarray(differs.any(axis=1))
