"""The fields that a picture can use, and the two that are most likely a position."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from ecstep.events.fields import Field
from ecstep.events.ids import Id, Kind
from ecstep.recording.catalog import Catalog

from ...viewer.moment import Moment

_POSITIONS = {"position", "pos", "location", "loc", "translation", "transform", "coord", "coords"}
_ABSOLUTE = {"global", "world", "absolute"}
_RELATIVE = {"local", "offset", "relative", "previous", "prev", "old", "last", "start", "target", "goal"}
_NO_PLACES = {
    *("velocity", "vel", "speed", "acceleration", "accel", "acc", "force", "impulse", "momentum", "gravity"),
    *("direction", "dir", "heading", "facing", "normal", "rotation", "size", "scale", "extent", "bounds"),
}
_AXES = (("x", "y"), ("x", "z"), ("col", "row"), ("column", "row"), ("lon", "lat"), ("longitude", "latitude"))


class Axes(NamedTuple):
    x: Field
    y: Field


class Fields(NamedTuple):
    """What entities of the run have had so far."""

    numbers: dict[str, Field]  # by label
    kinds: dict[str, Kind]
    position: Axes | None


def fields_of(moment: Moment) -> Fields:
    catalog = moment.catalog
    version = len(catalog.types), len(catalog.registry.kinds)
    return moment.remember("world fields", version, lambda: survey(catalog))


def survey(catalog: Catalog) -> Fields:
    registry = catalog.registry
    ids = {*chain.from_iterable(catalog.types.values()), *(one.id for one in registry.kinds if one.sparse)}
    kinds = [
        registry.kinds[index]
        for index in sorted({id_[0] for id_ in ids} - {registry.depth, *registry.skipping})
    ]
    with_data = {kind.index for kind in kinds if kind.fields and not kind.spec.built_in}
    held = sorted((id_ for id_ in ids if id_[0] in with_data), key=registry.rank)
    numbers = {catalog.label(field): field for id_ in held for field in _numbers(catalog, id_)}
    candidates = [found for id_ in held for found in _positions(catalog, id_)]
    best = max(candidates, key=lambda found: found[0], default=None)  # of equals, the first declared
    return Fields(numbers, {kind.name: kind for kind in kinds}, best and best[1])


def _numbers(catalog: Catalog, id_: Id) -> list[Field]:
    fields = catalog.registry.fields_of(id_).values()
    return [field for field in fields if field.native is not bytes and not field.holds_entity]


def _words(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name))


def _positions(catalog: Catalog, id_: Id) -> Iterator[tuple[tuple[bool, ...], Axes]]:
    """Yield each two fields that are named like x and y, after what speaks for them, the weightiest first."""
    kind = catalog.registry.kinds[id_[0]]
    if kind.spec.singleton:
        return
    name = catalog.id(id_) if id_[1] else kind.name.rpartition(".")[2]
    # A letter before the axis, as in px or vx, is a word of its own.
    fields = {_words(re.sub(r"^([a-z])([xyz])$", r"\1_\2", one.name)): one for one in _numbers(catalog, id_)}
    for across, up in _AXES:
        for (*prefix, last), x in ((words, one) for words, one in fields.items() if words):
            y, words = fields.get((*prefix, up)), {*_words(name), *prefix}
            if last != across or y is None or words & _NO_PLACES:
                continue
            is_position = bool(words & _POSITIONS) or prefix == ["p"]
            if is_position or not prefix:
                is_absolute = bool(words & _ABSOLUTE)
                is_named = is_position or is_absolute
                yield (not words & _RELATIVE, is_named, is_absolute, not prefix), Axes(x, y)
