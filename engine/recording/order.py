"""What the program has said about the order of two systems."""

from functools import lru_cache

from .. import events as ev
from .catalog import Catalog


@lru_cache(maxsize=64)
def _followers(order: tuple[int, ...], edges: tuple[tuple[int, int], ...]) -> dict[int, int]:
    """For each system, those that must run after it, as bits."""
    places, found = {system: at for at, system in enumerate(order)}, dict[int, int]()
    for first, second in sorted(edges, key=lambda edge: -places.get(edge[0], 0)):
        found[first] = found.get(first, 0) | found.get(second, 0) | 1 << second
    return found


def _ordering(names: Catalog, first: int, second: int) -> ev.PhaseOrdered | None:
    if ev.NO_SYSTEM in (first, second):
        return None
    phase = names.systems[first].phase
    return names.orderings.get(phase) if phase == names.systems[second].phase else None


def must_precede(names: Catalog, first: int, second: int) -> bool:
    """Say whether an ordering within one phase leads from the first to the second."""
    ordering = _ordering(names, first, second)
    return bool(ordering and _followers(ordering.order, ordering.edges).get(first, 0) >> second & 1)


def are_unordered(names: Catalog, one: int, other: int) -> bool:
    is_ordered = must_precede(names, one, other) or must_precede(names, other, one)
    return _ordering(names, one, other) is not None and not is_ordered
