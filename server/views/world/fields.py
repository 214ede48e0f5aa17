"""The fields that a picture can use, and those that are named like a place."""

import re
from collections.abc import Container, Iterator
from itertools import chain
from operator import itemgetter
from typing import NamedTuple, TypeAlias

from ecstep.events.fields import Field, FieldPart
from ecstep.events.ids import Id, Kind
from ecstep.events.layouts import Part, Scalar
from ecstep.recording.catalog import Catalog

from ...viewer.moment import Moment

_POSITIONS = {"position", "pos", "location", "loc", "translation", "transform", "coord", "coords"}
_ABSOLUTE = {"global", "world", "absolute"}
_LOCAL = {"local", "offset", "relative"}
_MATRICES = {"transform", "xform", "model", *_ABSOLUTE}
_ELSEWHERE = {"previous", "prev", "old", "last", "start", "target", "goal", "ui"}
_NO_PLACES = {
    *("velocity", "vel", "speed", "acceleration", "accel", "acc", "force", "impulse", "momentum", "gravity"),
    *("direction", "dir", "heading", "facing", "normal", "rotation", "size", "scale", "extent", "bounds"),
    "axis",  # of a matrix
}
_AXES = (("x", "y"), ("x", "z"), ("col", "row"), ("column", "row"), ("lon", "lat"), ("longitude", "latitude"))


Matrix: TypeAlias = tuple[Field, ...]  # 16 numbers


class Translation(NamedTuple):
    """A matrix is all zeros until a system has worked it out, so another position may stand in."""

    corner: Field  # which is 1 in any transform
    instead: "Axes | None"
    plane: str  # such as "x and z"


class Axes(NamedTuple):
    x: Field
    y: Field
    adds_up: bool = False  # a child's values count from those of its ancestors
    translation: Translation | None = None  # where x and y are part of a matrix

    @property
    def without_stand_in(self) -> "Axes":
        """For trails, as an entity does not move when its matrix is first worked out."""
        return self._replace(translation=self.translation and self.translation._replace(instead=None))


class Position(NamedTuple):
    fields: tuple[Field, ...]  # x, y and any z
    is_absolute: bool  # these two go by its name
    is_local: bool


class Fields(NamedTuple):
    """What entities of the run have had so far."""

    numbers: dict[str, Field]  # by label
    kinds: dict[str, Kind]
    positions: list[Position]  # the likeliest first
    matrices: list[Matrix]
    has_hierarchy: bool

    @property
    def is_flat(self) -> bool:
        """A game that has a Camera2d, and nothing like a Camera3d, uses z for the order of drawing."""
        endings = {name[-2:].lower() for name in self.kinds}
        return "2d" in endings and "3d" not in endings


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
    matrices = [matrix for id_ in held if (matrix := _matrix(catalog, id_))]
    plain = (field for id_ in held for field in _numbers(catalog, id_))
    numbers = {catalog.label(field): field for field in chain(plain, *matrices)}
    candidates = [found for id_ in held for found in _positions(catalog, id_)]
    candidates.sort(key=itemgetter(0), reverse=True)  # of equals, the first declared
    has_hierarchy = any(kind.index in (registry.child_of, registry.parent) for kind in kinds)
    positions = [position for _, position in candidates]
    return Fields(numbers, {kind.name: kind for kind in kinds}, positions, matrices, has_hierarchy)


def _numbers(catalog: Catalog, id_: Id) -> list[Field]:
    kind = catalog.registry.kinds[id_[0]]
    fields = [part for one in kind.fields_for(id_[1]).values() for part in kind.parts_of(one, 16)]
    return [field for field in fields if field.native is not bytes and not field.holds_entity]


def _words(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name))


def _name_of(catalog: Catalog, id_: Id) -> set[str]:
    kind = catalog.registry.kinds[id_[0]]
    return {*_words(catalog.id(id_) if id_[1] else kind.name.rpartition(".")[2])}


def _matrix(catalog: Catalog, id_: Id) -> Matrix:
    """Return the numbers of what has the name and the size of a 4 by 4 transform into the world."""
    words, fields = _name_of(catalog, id_), [*catalog.registry.fields_of(id_).values()]
    if not words & _MATRICES or words & _ELSEWHERE or (words & _LOCAL and not words & _ABSOLUTE):
        return ()
    floats = tuple(field for field in _numbers(catalog, id_) if field.native is float)
    if len(fields) == 1 and not fields[0].layout and (size := fields[0].dtype.itemsize) in (64, 128):
        name, type_ = ("float", Scalar("float32")) if size == 64 else ("double", Scalar("float64"))
        return tuple(FieldPart(fields[0], Part(f"{name}[{at}]", at * type_.size, type_)) for at in range(16))
    return floats if len(floats) == 16 else ()


def _spelled_out(name: str, names: Container[str]) -> str:
    """A letter before the axis, as in px, is a word of its own. In a short array, 0 to 2 are x to z."""
    found = re.fullmatch(r"(\D+[_\[])([012])(\]?)", name)
    if found and f"{found[1]}4{found[3]}" not in names:
        return f"{found[1]}{'xyz'[int(found[2])]}"
    return re.sub(r"^([a-z])([xyz])$", r"\1_\2", name)


def _positions(catalog: Catalog, id_: Id) -> Iterator[tuple[tuple[bool, ...], Position]]:
    """Yield each two fields that are named like x and y, after what speaks for them, the weightiest first."""
    if catalog.spec(id_).singleton:
        return
    name, names = _name_of(catalog, id_), {one.name: one for one in _numbers(catalog, id_)}
    # A dot is a word, so that at.x and at_y make no pair.
    fields = {_words(_spelled_out(own, names).replace(".", " dot ")): one for own, one in names.items()}
    for across, up in _AXES:
        for (*prefix, last), x in ((words, one) for words, one in fields.items() if words):
            y, words = fields.get((*prefix, up)), {*name, *prefix}
            if last != across or y is None or words & _NO_PLACES:
                continue
            is_position = bool(words & _POSITIONS) or prefix in (["p"], ["p", "dot"])
            if is_position or not prefix:
                is_absolute, is_local = bool(words & _ABSOLUTE), bool(words & _LOCAL)
                z = fields.get((*prefix, "z")) if up == "y" else None
                rank = not (is_local or words & _ELSEWHERE), is_position or is_absolute, is_absolute
                position = Position((x, y, z) if z else (x, y), is_absolute, is_local and not is_absolute)
                yield (*rank, bool(name & _POSITIONS), not prefix), position
