"""What terms let a system read and write, where it can touch only what it declares."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from ..events.ids import Id
from ..events.terms import Term


def readable(terms: Iterable[Term]) -> list[Id]:
    return [id_ for term in terms if term.access in ("in", "inout") for id_ in term.ids]


def writable(terms: Iterable[Term]) -> list[Id]:
    return [id_ for term in terms if term.access in ("out", "inout") for id_ in term.ids]


class Use(NamedTuple):
    """The values that one query, or all of a system's resources, can touch."""

    ids: frozenset[Id]
    writable: frozenset[Id]


@lru_cache(maxsize=4096)
def use_of(terms: tuple[Term, ...]) -> Use:
    return Use(frozenset(readable(terms)), frozenset(writable(terms)))
