"""The ways to colour marks. Each gives a mark a key, and each key a style of static/world/palette.js."""

import re
from abc import ABC, abstractmethod
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from ecstep.events import ENTITY
from ecstep.events.enums import constant_text
from ecstep.events.fields import Array, Field
from ecstep.events.ids import Kind
from ecstep.events.layouts import Scalar
from ecstep.narration.wording import number
from ecstep.recording.catalog import Catalog
from ecstep.storage.table import Table

from ...viewer.moment import Moment
from ..colour import HUES
from ..things import thing_of
from .fields import Axes, Fields
from .marks import marks_of
from .places import settled
from .rows import Rows, positions_in

# The first styles are the eight hues in three shapes. Then come a grey ring, and the shades of a scale.
SHAPES = 3
GROUP_STYLES = PLAIN = HUES * SHAPES
FIRST_SHADE, SHADES = 32, 32
MOST_ENTRIES = 12

Span = tuple[float, float]


class Entry(NamedTuple):
    label: str
    entities: int
    style: int

    @property
    def classes(self) -> str:
        return "hue-none" if self.style == PLAIN else f"hue-{self.style % HUES} shape-{self.style % SHAPES}"


class Legend(NamedTuple):
    entries: list[Entry]
    more: int = 0
    scale: tuple[str, str, str] | None = None  # a field's label, and its lowest and highest value


class Colouring(ABC):
    choice: str  # as the address spells it

    @abstractmethod
    def keys(self, rows: Rows) -> Array:
        """Return a number for each entity, or NaN for one that stays grey."""

    def span(self, keys: Array) -> Span | None:
        """Return the lowest and the highest key, if the styles depend on them."""
        return None

    def styles(self, keys: Array, span: Span | None) -> Array:
        return (np.abs(keys).astype(np.int32) % GROUP_STYLES).astype(np.uint8)

    @abstractmethod
    def legend(self, keys: Array, span: Span | None) -> Legend: ...


class ByTable(Colouring):
    choice = "table"

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def keys(self, rows: Rows) -> Array:
        return rows.by_table(attrgetter("id"), float)

    def labels(self, keys: list[int]) -> dict[int, str]:
        """The legend is narrow, so a type leaves out what all of these tables have."""
        catalog, labels = self._catalog, {}
        shared = set.intersection(*(set(catalog.types[key]) for key in keys)) if keys else set()
        for key in keys:
            own = [catalog.id(id_) for id_ in catalog.types[key] if id_ not in shared]
            labels[key] = ", ".join(["…", *own]) if own and shared else catalog.type(key) or "in no table"
        return labels

    def legend(self, keys: Array, span: Span | None) -> Legend:
        groups, counts = np.unique(keys.astype(np.int32), return_counts=True)
        largest = np.argsort(-counts, kind="stable")[:MOST_ENTRIES]
        shown = sorted(zip(groups[largest].tolist(), counts[largest].tolist(), strict=True), key=_order)
        labels = self.labels([key for key, _ in shown])
        entries = [Entry(labels[key], count, abs(key) % GROUP_STYLES) for key, count in shown]
        return Legend(entries, len(groups) - len(entries))


def _order(group: tuple[int, int]) -> tuple[bool, int]:
    return group[0] >= 0, abs(group[0])


class ByName(ByTable):
    """Boid1 and Boid2 count as one name. Names have negative keys, and the nameless go by what they are."""

    choice = "name"

    def __init__(self, catalog: Catalog) -> None:
        super().__init__(catalog)
        self._stems: dict[str, int] = {}
        self._named, self._keys = np.zeros(0, ENTITY), np.zeros(0)
        self._things: dict[str, int] = {}  # the first table of each
        self._of_table: dict[int, int] = {}

    def _key_of(self, table: Table) -> int:
        if table.id not in self._of_table:
            for id_, type_ in islice(self._catalog.types.items(), len(self._of_table), None):
                self._of_table[id_] = self._things.setdefault(thing_of(self._catalog, type_), id_)
        return self._of_table[table.id]

    def _learn_names(self) -> None:
        new = dict(islice(self._catalog.names.items(), len(self._named), None))
        stems = (re.sub(r"(?<=[^\W\d_])[ _#-]?\d+(?:[ _#-]\d+)*$", "", name) for name in new.values())
        keys = [self._stems.setdefault(stem, -GROUP_STYLES - len(self._stems)) for stem in stems]
        named = np.concatenate([self._named, np.fromiter(new, ENTITY)])
        order = named.argsort(kind="stable")
        self._named, self._keys = named[order], np.concatenate([self._keys, keys])[order]

    def keys(self, rows: Rows) -> Array:
        if len(self._catalog.names) > len(self._named):
            self._learn_names()
        keys, found = rows.by_table(self._key_of, float), positions_in(rows.entities, self._named)
        keys[found[found >= 0]] = self._keys[found >= 0]
        return keys

    def labels(self, keys: list[int]) -> dict[int, str]:
        names = {key: next(islice(self._stems, -GROUP_STYLES - key, None)) for key in keys if key < 0}
        return names | {key: thing for thing, key in self._things.items() if key in keys}


class ByThing(ByTable):
    """Names as they come into the picture, the commonest first, so that no two of them share a style.

    With the choice "parent", the parts of a thing count as that thing.
    """

    def __init__(self, names: ByName, choice: str) -> None:
        self._names, self.choice = names, choice
        self._order: dict[str, int] = {}
        self._key_of: dict[int, int] = {}

    def keys(self, rows: Rows) -> Array:
        """The rows are marks, so a parent that only groups others and has no place does not count."""
        keys = self._names.keys(rows)
        if self.choice == "parent":
            keys = keys[rows.topmost()]
        groups, places, counts = np.unique(keys, return_inverse=True, return_counts=True)
        commonest = groups[np.argsort(-counts, kind="stable")].astype(int).tolist()
        if new := [key for key in commonest if key not in self._key_of]:
            labels = self._names.labels(new)
            self._key_of |= {key: self._order.setdefault(labels[key], len(self._order)) for key in new}
        return np.array([self._key_of[key] for key in groups.tolist()], float)[places]

    def labels(self, keys: list[int]) -> dict[int, str]:
        return dict(enumerate(self._order))


class ByPresence(Colouring):
    def __init__(self, kind: Kind) -> None:
        self.choice = f"has:{kind.name}"
        self._kind = kind
        self._style = kind.ordinal % HUES  # the hue that it has everywhere else

    def keys(self, rows: Rows) -> Array:
        return np.where(rows.having(self._kind), 1.0, np.nan)

    def styles(self, keys: Array, span: Span | None) -> Array:
        return np.where(np.isnan(keys), PLAIN, self._style).astype(np.uint8)

    def legend(self, keys: Array, span: Span | None) -> Legend:
        name, without = self._kind.name, int(np.isnan(keys).sum())
        return Legend([Entry(name, len(keys) - without, self._style), Entry(f"no {name}", without, PLAIN)])


class ByField(Colouring):
    def __init__(self, label: str, field: Field) -> None:
        self.choice = label
        self._field = field

    def keys(self, rows: Rows) -> Array:
        has, values = rows.read(self._field)
        return np.where(has & np.isfinite(values), values.astype(float), np.nan)

    def span(self, keys: Array) -> Span | None:
        known = keys[~np.isnan(keys)]
        return (float(known.min()), float(known.max())) if len(known) else None

    def styles(self, keys: Array, span: Span | None) -> Array:
        low, high = span or (0, 0)
        shares = (keys / 2 - low / 2) / (high / 2 - low / 2 or 1)  # halved, so that no difference overflows
        shades = FIRST_SHADE + np.rint(shares.clip(0, 1) * (SHADES - 1))
        return np.where(np.isnan(keys), PLAIN, shades).astype(np.uint8)

    def legend(self, keys: Array, span: Span | None) -> Legend:
        without = int(np.isnan(keys).sum())
        scale = (self.choice, number(span[0], 4), number(span[1], 4)) if span else None
        return Legend([Entry("none or not finite", without, PLAIN)] if without else [], scale=scale)


class ByConstant(Colouring):
    """Each value of an enum is a group."""

    def __init__(self, label: str, field: Field, constants: Scalar) -> None:
        self.choice = label
        self._field, self._constants = field, constants
        self._known = np.unique(np.array([value for _, value in constants.constants], float))

    def keys(self, rows: Rows) -> Array:
        has, values = rows.read(self._field)
        return np.where(has, values.astype(float), np.nan)

    def styles(self, keys: Array, span: Span | None) -> Array:
        unnamed = len(self._known) + np.abs(np.nan_to_num(keys))
        groups = np.where(np.isin(keys, self._known), self._known.searchsorted(keys), unnamed)
        return np.where(np.isnan(keys), PLAIN, groups % GROUP_STYLES).astype(np.uint8)

    def legend(self, keys: Array, span: Span | None) -> Legend:
        values, counts = np.unique(keys, return_counts=True)
        names = ("none" if np.isnan(one) else constant_text(self._constants, int(one)) for one in values)
        entries = map(Entry, names, counts[:MOST_ENTRIES].tolist(), self.styles(values, None).tolist())
        return Legend([*entries], max(len(values) - MOST_ENTRIES, 0))


def colouring_of(moment: Moment, fields: Fields, choice: str) -> Colouring:
    """A choice that names nothing in this run gets the default, which is by name."""
    if choice == "table":
        return ByTable(moment.catalog)
    if field := fields.numbers.get(choice):
        return ByConstant(choice, field, field.constants) if field.constants else ByField(choice, field)
    if choice.startswith("has:") and (kind := fields.kinds.get(choice.removeprefix("has:"))):
        return ByPresence(kind)
    choice = "parent" if choice == "parent" else "name"

    def by_name() -> Colouring:
        names, are_few = ByName(moment.catalog), len(moment.catalog.bearers) <= GROUP_STYLES
        return names if are_few and choice == "name" else ByThing(names, choice)

    return moment.remember(("world names", choice), None, by_name)


def usual_colour(moment: Moment, fields: Fields, axes: Axes) -> str:
    """Where there are more names than the legend holds, whole things say more than their parts."""

    def choose(rows: Rows) -> str | None:
        rows = marks_of(rows, axes).rows
        if not len(rows.entities):
            return None
        names, wholes = (
            len(np.unique(colouring_of(moment, fields, one).keys(rows))) for one in ("name", "parent")
        )
        return "parent" if names > MOST_ENTRIES and 2 < wholes < names else "name"

    return (fields.has_hierarchy and settled(moment, ("colour", axes), choose)) or "name"
