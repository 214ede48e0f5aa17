"""Read a file into a SavedWorld. The other modules of this package are its steps."""

from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ....errors import EcsError
from ....events.fields import Array
from ....events.ids import BUILT_IN, Id, KindSpec
from ....narration.wording import counted
from ....storage.groups import Group
from ....storage.index import SLOT
from .. import vocabulary as flecs
from ..notes import BadWorld, Loss, Notes, Progress, silent, tracked
from ..saved import Columns, PairColumns, SavedWorld
from .caveats import bases_of, doubts_about
from .completeness import warnings_for
from .decoding import read_json
from .entries import Entry, entries_of
from .gc_pause import collector_paused
from .kinds import (
    ALWAYS,
    Use,
    holds_own_data,
    in_order,
    short_names,
    spec_of,
    split_pair,
    unused_declarations,
)
from .named_entries import resolve_names
from .numbering import Numbering
from .roles import hidden_entries
from .tree import Tree
from .values import Flattener


def read_world(path: Path, progress: Progress = silent) -> SavedWorld:
    notes = Notes()
    try:
        with collector_paused():
            tree = Tree(resolve_names(entries_of(read_json(path, progress), notes), notes))
            return _Reader(tree, notes).read(progress)
    except BadWorld as problem:
        raise EcsError(f"{path.name} {problem}") from None


class _Spelling(NamedTuple):
    """What an entity has, in the file's own words. Each distinct one is worked out only once."""

    is_named: bool
    tags: tuple[str, ...]
    pairs: tuple[tuple[str, str | tuple[str, ...]], ...]
    components: tuple[str, ...]


class _Reader:
    def __init__(self, tree: Tree, notes: Notes) -> None:
        self.tree = tree
        self.notes = notes
        self.hidden = hidden_entries(tree)
        self.numbers = Numbering(tree, self.hidden, notes)
        self.holders: dict[str, list[Entry]] = {}  # by component, in the order of their ids
        self.pair_values: dict[int, PairColumns] = {}
        self.has_several: set[str] = set()  # relationships with more than one target on an entity

    def read(self, progress: Progress) -> SavedWorld:
        alike: dict[tuple[_Spelling, str], list[Entry]] = {}
        for entry in tracked(list(self.numbers.of), "Sorting the entities", progress):
            spelling = _Spelling(
                entry.is_named, entry.tags, tuple(entry.pairs.items()), tuple(entry.components)
            )
            alike.setdefault((spelling, entry.parent), []).append(entry)
            for path in entry.components:
                self.holders.setdefault(path, []).append(entry)
        spellings = list(dict.fromkeys(spelling for spelling, _ in alike))
        held = {one: self._ids(one) for one in tracked(spellings, "Reading the types", progress)}
        used = {use for ids in held.values() for use, _ in ids}
        bases = [Use(path, False) for path in bases_of((use.path for use in used), self.tree)]
        uses = in_order([*used, *bases, *ALWAYS, *unused_declarations(self.hidden, used)], self.tree)
        index = {use: position for position, use in enumerate(uses, len(BUILT_IN))}
        progress("Reading the values")
        kinds, values = self._declare(index)
        types = {
            one: tuple(sorted({(index[use], target) for use, target in ids})) for one, ids in held.items()
        }
        groups = [self._group(types[spelling], entries) for (spelling, _), entries in alike.items()]
        doubts = self._doubts(index, used, kinds)
        self._list_hidden()
        warnings = self.notes.warnings + warnings_for(self.tree, {use.path for use in used})
        numbers = self.numbers
        return SavedWorld(
            kinds,
            groups,
            values,
            self.pair_values,
            numbers.names,
            numbers.stand_ins,
            doubts,
            self.notes.omissions(),
            warnings,
        )

    def _ids(self, spelling: _Spelling) -> list[tuple[Use, int]]:
        ids = [(Use(flecs.NAME, False), 0)] if spelling.is_named else []
        pairs = [
            (relationship, target)
            for relationship, targets in spelling.pairs
            if relationship not in flecs.STRUCTURAL
            for target in ((targets,) if isinstance(targets, str) else targets)
        ]
        for path in (*spelling.tags, *spelling.components):
            if path in flecs.STRUCTURAL:
                continue
            if not path:
                raise BadWorld("has a tag or component with an empty name.")
            if not (pair := split_pair(path, self.tree)):
                ids.append((Use(path, False), 0))
            elif pair[0] not in flecs.STRUCTURAL:
                pairs.append(pair)
        seen = set()
        for relationship, target in sorted(set(pairs)):
            if not relationship or not target:
                raise BadWorld("has a pair with an empty name.")
            if relationship in seen:
                self.has_several.add(relationship)
            seen.add(relationship)
            ids.append((Use(relationship, True), self.numbers.target(target)))
            if (entry := self.tree.find(relationship)) and flecs.UNION in entry.tags:
                ids.append((Use(f"({relationship}, Union)", False), 0))  # all that the type holds of it
        return ids

    def _declare(self, index: dict[Use, int]) -> tuple[list[KindSpec], dict[int, Columns]]:
        names, flattener = short_names(use.path for use in index), Flattener(self.tree, self.notes)
        kinds, values, with_data = [], {}, dict[str, list[tuple[str, str]]]()
        for text in self.holders:
            if pair := split_pair(text, self.tree):
                with_data.setdefault(pair[0], []).append((text, pair[1]))
        for use, position in index.items():
            name, columns = names[use.path], None
            if use.in_pair and (pairs := with_data.get(use.path)):
                if holds_own_data(use.path, self.tree):
                    columns = self._read_pairs(flattener, position, use.path, name, pairs)
                else:
                    self.notes.lose(Loss.PAIR_DATA, use.path)
            elif not use.in_pair and use.path != flecs.NAME and (holders := self.holders.get(use.path)):
                saved: list[Any] = [entry.components[use.path] for entry in holders]
                columns = flattener.columns(use.path, name, saved)
                slots = np.array([self.numbers.of[entry] for entry in holders], np.int64) & SLOT
                values[position] = Columns(slots, columns)
            kinds.append(spec_of(use, name, columns, use.path in self.has_several, self.tree, self.notes))
            if use.in_pair and kinds[-1].fields and kinds[-1].dont_fragment and not kinds[-1].exclusive:
                self.notes.lose(Loss.PAIR_DATA, use.path)
        return kinds, values

    def _read_pairs(
        self, flattener: Flattener, kind: int, relationship: str, name: str, pairs: list[tuple[str, str]]
    ) -> dict[str, Array]:
        """Each of the pairs is given as the file spells it, and with its target."""
        held = [(entry, text, target) for text, target in pairs for entry in self.holders[text]]
        columns = flattener.columns(relationship, name, [entry.components[text] for entry, text, _ in held])
        owners = [(self.numbers.of[entry], self.numbers.target(target)) for entry, _, target in held]
        self.pair_values[kind] = PairColumns(owners, columns)
        return columns

    def _group(self, ids: tuple[Id, ...], entries: list[Entry]) -> Group:
        first = entries[0]
        parent = self.numbers.target(first.parent) if first.parent else 0
        uses_parent = bool(parent) and flecs.PARENT in first.components
        entities = [self.numbers.of[entry] for entry in entries]
        return Group(ids, parent, max(1, self.tree.depths[first]), uses_parent, entities)

    def _doubts(self, index: dict[Use, int], used: set[Use], kinds: list[KindSpec]) -> list[tuple[int, str]]:
        specs = dict(zip(index, kinds, strict=True))
        doubts = doubts_about(specs, used, self.holders, self.tree)
        for use, loss, _ in doubts:
            self.notes.lose(loss, specs[use].name)
        return [(index[doubt.use], doubt.warning) for doubt in doubts]

    def _list_hidden(self) -> None:
        if own := Counter(self.hidden.values())[Loss.BUILT_IN]:
            self.notes.lose(Loss.BUILT_IN, counted(own, "entity", "entities"))
        for entry, why in self.hidden.items():
            if why is not Loss.BUILT_IN:
                self.notes.lose(why, entry.path)
