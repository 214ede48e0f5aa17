"""How two worlds differ: in their living entities, and in the names, ids, parents and values of those.

The way of storing them is no difference: ChildOf or Parent, a table or a sparse set, and the order of rows.
Entities are matched as `pairing` says, and kinds by their names.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from .. import events as ev
from ..events.fields import Array
from ..events.ids import Kind
from ..events.layouts import Text
from ..narration import access_facts, say, wording
from ..narration.value_text import change_texts
from ..recording.catalog import Catalog
from ..storage.names import numbered, unnamed_label
from ..storage.storage import Storage
from .byte_differences import really_differ
from .pairing import LEFT, RIGHT, ByNumber

_UNNAMED = "an unnamed entity"
_MOST_NAMED = 6
_NUMBER = re.compile(r"#[0-9]+(v[0-9]+)?")
_KindKey = tuple[str, str, str]


class Example(NamedTuple):
    entity: str  # none, for the value of a resource
    what: str  # such as alive, name, parent, Moving, (Likes, Bob) or Position.x
    left: str
    right: str
    entities: tuple[int, int] = (0, 0)  # on each side, or 0 where it is not alive
    is_count: bool = False  # of the changes to a value that is not recorded


class Differences(NamedTuple):
    """All those of one sort, such as in one field."""

    sort: Literal["alive", "name", "parent", "id", "value"]
    total: int
    examples: Iterator[Example]
    one_sided: str = ""  # the kind or field, if only one side declares it
    topic: str = ""  # the kind or field


class _Holders(NamedTuple):
    """Who has a kind. There is one row for each entity, or for each of its pairs."""

    entities: Array
    targets: Array
    values: dict[str, Array]


_NOBODY = _Holders(np.zeros(0, ev.ENTITY), np.zeros(0, ev.ENTITY), {})


class LeftOut:
    """What a comparison has met and could not judge."""

    def __init__(self) -> None:
        self.addresses: set[str] = set()  # the fields whose bytes differed in nothing that counts
        self.incidental: defaultdict[str, set[str]] = defaultdict(set)  # the kinds, by what differed in them
        self.systems: set[str] = set()  # the engine's own that ran more often on one side
        self.counted: defaultdict[str, set[str]] = defaultdict(set)  # the kinds, by what they lack

    def remarks(self) -> Iterator[str]:
        def some(names: set[str]) -> str:
            return wording.listed(sorted(names), _MOST_NAMED)

        if self.addresses:
            yield f"What looks like an address or padding was not compared, in {some(self.addresses)}."
        for what, names in self.incidental.items():
            yield f"Differences in {what} were left out, in {some(names)}."
        if self.systems:
            yield f"Differences in the runs of the engine's systems were left out, for {some(self.systems)}."
        for lack, names in self.counted.items():
            yield f"Without {lack}, only the number of changes was compared for {some(names)}."


class WorldComparer:
    """Compares the states of two recordings, as far as these have run when it is made."""

    def __init__(self, left: Catalog, right: Catalog, pairing: ByNumber | None = None) -> None:
        self.left, self.right = left, right
        self.pairing = pairing or ByNumber(left.names, right.names)
        self.left_out = LeftOut()
        self._kinds = _kinds(left), _kinds(right)

    def differences(self, left: Storage, right: Storage) -> Iterator[Differences]:
        """An entity that is alive on one side only counts once, and not again for all that it has."""
        self.pairing.update(left, right)
        found = self._of_entities(left, right), self._of_parents(left, right), self._of_kinds(left, right)
        return (one for part in found for one in part if one.total)

    def differences_in(self, left: Storage, right: Storage, names: set[str]) -> Iterator[Differences]:
        """Look only at the components of these names, where all else is known to be equal."""
        return (one for one in self._of_kinds(left, right, names) if one.total)

    def renumbered(self, text: str) -> str:
        """Give the entities in a text of the right the numbers that they have on the left."""
        return _NUMBER.sub(lambda one: unnamed_label(self.pairing.partner(RIGHT, numbered(one[0]))), text)

    def _example(self, side: int, entity: int, what: str, left: str, right: str) -> Example:
        partner = 0 if what == "alive" else self.pairing.partner(side, entity)
        name = (self.left, self.right)[side].entity(entity)
        return Example(name, what, left, right, (entity, partner) if side == LEFT else (partner, entity))

    def _only_on(self, side: int, things: Iterable[tuple[int, str]]) -> Iterator[Example]:
        texts = ("yes", "no") if side == LEFT else ("no", "yes")
        return (self._example(side, entity, what, *texts) for entity, what in things)

    def _matching_rows(self, ours: _Holders, theirs: _Holders) -> tuple[Array, Array]:
        to_left = partial(self.pairing.across, RIGHT)
        return _matching_rows(ours, _Holders(to_left(theirs.entities), to_left(theirs.targets), {}))

    def _of_entities(self, left: Storage, right: Storage) -> Iterator[Differences]:
        pairing = self.pairing
        for side, own, other in ((LEFT, left, right), (RIGHT, right, left)):
            living = own.index.living()
            lone = living[~other.index.are_alive(pairing.across(side, living))]
            yield Differences("alive", len(lone), self._only_on(side, ((int(e), "alive") for e in lone)))
        renamed = pairing.renamed()
        renamed = renamed[
            left.index.are_alive(renamed) & right.index.are_alive(pairing.across(LEFT, renamed))
        ]

        def example(entity: int) -> Example:
            pair = entity, pairing.partner(LEFT, entity)
            ours, theirs = (names.get(one, _UNNAMED) for names, one in zip(pairing.names, pair, strict=True))
            return Example(unnamed_label(entity), "name", ours, theirs, pair)

        yield Differences("name", len(renamed), map(example, map(int, renamed)))

    def _of_parents(self, left: Storage, right: Storage) -> Iterator[Differences]:
        (ours, our_parents), (theirs, their_parents) = _parents(left), _parents(right)
        here, there = self._matching_rows(*(_Holders(one, np.zeros_like(one), {}) for one in (ours, theirs)))
        rows = np.flatnonzero(our_parents[here] != self.pairing.across(RIGHT, their_parents[there]))

        def text(names: Catalog, parent: int) -> str:
            return names.entity(parent) if parent else "none"

        examples = (
            self._example(
                LEFT,
                ours.item(here[row]),
                "parent",
                text(self.left, our_parents.item(here[row])),
                text(self.right, their_parents.item(there[row])),
            )
            for row in rows
        )
        yield Differences("parent", len(rows), examples)

    def _of_kinds(
        self, left: Storage, right: Storage, names: set[str] | None = None
    ) -> Iterator[Differences]:
        our_kinds, their_kinds = (
            {key: kind for key, kind in kinds.items() if names is None or kind.name in names}
            for kinds in self._kinds
        )
        our_holders, their_holders = _holders(left, our_kinds.values()), _holders(right, their_kinds.values())
        for key in our_kinds | their_kinds:
            mine, other = our_kinds.get(key), their_kinds.get(key)
            ours = our_holders.get(mine.index, _NOBODY) if mine else _NOBODY
            theirs = their_holders.get(other.index, _NOBODY) if other else _NOBODY
            if ours is theirs:
                continue
            here, there = self._matching_rows(ours, theirs)
            one_sided = "" if mine and other else key[0]
            if mine and len(here) < len(ours.entities):
                yield self._of_ids(LEFT, mine, ours, here, right)._replace(one_sided=one_sided)
            if other and len(there) < len(theirs.entities):
                yield self._of_ids(RIGHT, other, theirs, there, left)._replace(one_sided=one_sided)
            if mine and len(here):
                if mine.spec.counter and (lack := say(access_facts.OnlyCounted(mine.index), self.left)):
                    self.left_out.counted[lack].add(mine.name)
                for name in ours.values | theirs.values:
                    if not (name in mine.fields and mine.fields[name].may_be_padding):
                        yield self._of_field(mine, name, ours, here, theirs, there)

    def _of_ids(
        self, side: int, kind: Kind, holders: _Holders, matched: Array, other: Storage
    ) -> Differences:
        """The rows that have no match, of those entities that are alive on the other side too."""
        is_unmatched, names = np.ones(len(holders.entities), bool), (self.left, self.right)[side]
        is_unmatched[matched] = False
        rows = np.flatnonzero(is_unmatched)
        rows = rows[other.index.are_alive(self.pairing.across(side, holders.entities[rows]))]
        rows = rows[np.argsort(holders.entities[rows], kind="stable")]
        ids = (
            (holders.entities.item(row), names.id((kind.index, holders.targets.item(row)))) for row in rows
        )
        return Differences("id", len(rows), self._only_on(side, ids), topic=kind.name)

    def _of_field(
        self, kind: Kind, name: str, ours: _Holders, here: Array, theirs: _Holders, there: Array
    ) -> Differences:
        a, b = (
            side.values[name][rows] if name in side.values else None
            for side, rows in ((ours, here), (theirs, there))
        )
        field, to_left = kind.fields.get(name), partial(self.pairing.across, RIGHT)
        if a is None or b is None or ("V" in (a.dtype.kind, b.dtype.kind) and a.dtype != b.dtype):
            rows = np.arange(len(here))
        elif field and field.holds_entity:
            rows = np.flatnonzero(a != to_left(b))
        else:
            rows = np.flatnonzero((a != b) & ((a == a) | (b == b)))  # NaN equals NaN
            if field and len(rows) and a.dtype.kind == "V":
                counts = really_differ(field, a[rows], b[rows], to_left)
                rows = rows[counts]
                if not counts.all():
                    self.left_out.addresses.add(field.label)
                if isinstance(field.layout, Text):
                    rows = rows[[not self._is_same_list(a.item(row), b.item(row)) for row in rows]]
        if field and len(rows) and (what := say(access_facts.Incidental(field), self.left)):
            self.left_out.incidental[what].add(kind.name)
            rows = rows[:0]

        def example(row: int) -> Example:
            texts = ["none" if values is None else wording.number(values.item(row)) for values in (a, b)]
            if a is not None and b is not None:
                texts = list(wording.change(a.item(row), b.item(row)))
                if field and (field.layout or a.dtype.kind == "V") and a.dtype == b.dtype:
                    texts = list(change_texts(self.left, field, a.item(row), b.item(row)))
                if field and field.holds_entity:
                    texts = [_entity_text(self.left, a.item(row)), _entity_text(self.right, b.item(row))]
            label = self.left.field((kind.index, ours.targets.item(here[row])), name)
            entity = ours.entities.item(here[row])
            found = self._example(LEFT, entity, label, *texts)
            if name == kind.spec.counter:
                found = found._replace(is_count=True)
            return found._replace(entity="") if kind.spec.is_resource else found

        topic = f"{kind.name}.{name}"
        one_sided = topic if a is None or b is None else ""
        return Differences("value", len(rows), map(example, map(int, rows)), one_sided, topic)

    def _is_same_list(self, ours: bytes, theirs: bytes) -> bool:
        """A list is kept as text, so its entities need their numbers changed. Only what is shown counts."""
        here, there = (one.partition(b"\0")[0].decode(errors="replace") for one in (ours, theirs))
        return here != there and here.startswith(("[", "{")) and here == self.renumbered(there)


def _kinds(catalog: Catalog) -> dict[_KindKey, Kind]:
    """Return all but those that store a hierarchy. In flecs, one name may be a tag and a relationship."""
    registry = catalog.registry
    hierarchy = registry.parent, registry.depth, registry.child_of
    kinds = (kind for kind in registry.kinds if kind.index not in hierarchy)
    return {(kind.name, kind.spec.role, kind.spec.path): kind for kind in kinds}


def _parents(storage: Storage) -> tuple[Array, Array]:
    """Return every living entity, and its parent or 0."""
    registry, entities, parents = storage.registry, [], []
    for table in (table for table in storage.tables.values() if table.count or table.id == ev.ROOT):
        entities.append(table.entities[: table.count])
        if table.has_parent:
            parents.append(table.values_of(registry.parent_value).astype(ev.ENTITY))
        else:
            parents.append(np.full(table.count, next(iter(table.targets(registry.child_of)), 0), ev.ENTITY))
    return np.concatenate(entities), np.concatenate(parents)


def _holders(storage: Storage, kinds: Iterable[Kind]) -> dict[int, _Holders]:
    """Return the holders of each of these kinds that anyone has."""
    registry, wanted = storage.registry, {kind.index for kind in kinds}
    parts: defaultdict[int, list[_Holders]] = defaultdict(list)
    for table in storage.tables.values():
        for id_ in [id_ for id_ in table.type if id_[0] in wanted] if table.count else ():
            values = {name: table.values_of(field) for name, field in registry.fields_of(id_).items()}
            targets = np.full(table.count, id_[1], ev.ENTITY)
            parts[id_[0]].append(_Holders(table.entities[: table.count], targets, values))
    for kind in wanted & storage.sparse.keys():
        sparse = storage.sparse[kind]
        if sparse.targets:
            pairs = [(entity, target) for entity, targets in sparse.targets.items() for target in targets]
            entities, targets = np.array(pairs, ev.ENTITY).T
            parts[kind].append(_Holders(entities, targets, {}))
        elif sparse.count:
            values = {field.name: sparse.values_of(field) for field in sparse.fields}
            parts[kind].append(
                _Holders(sparse.entities[: sparse.count], np.zeros(sparse.count, ev.ENTITY), values)
            )
    return {
        kind: _Holders(
            np.concatenate([part.entities for part in pieces]),
            np.concatenate([part.targets for part in pieces]),
            {name: np.concatenate([part.values[name] for part in pieces]) for name in pieces[0].values},
        )
        for kind, pieces in parts.items()
    }


def _matching_rows(ours: _Holders, theirs: _Holders) -> tuple[Array, Array]:
    """Return the rows on each side that have the same entity and target."""
    count = len(ours.entities)
    if np.array_equal(ours.entities, theirs.entities) and np.array_equal(ours.targets, theirs.targets):
        return np.arange(count), np.arange(count)
    entities, targets = np.append(ours.entities, theirs.entities), np.append(ours.targets, theirs.targets)
    order = np.lexsort(
        (targets, entities) if targets.any() else (entities,)
    )  # it is stable, so ours come first
    entities, targets = entities[order], targets[order]
    firsts = np.flatnonzero((entities[1:] == entities[:-1]) & (targets[1:] == targets[:-1]))
    return order[firsts], order[firsts + 1] - count


def _entity_text(catalog: Catalog, entity: int) -> str:
    """The number is given too, since the two runs may have other entities of one name."""
    name, number = catalog.entity(entity), unnamed_label(entity)
    return "none" if not entity else name if name.endswith(number) else f"{name} {number}"
