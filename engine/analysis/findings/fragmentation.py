"""fragmentation and empty-tables: notes on how entities are spread over tables."""

from functools import partial
from itertools import pairwise
from statistics import median

import numpy as np

from ... import events as ev
from ...events.ids import Id
from ...narration import wording
from ...recording.outline import Section
from ...recording.recording import Recording
from .finding import Findings

FEWEST_FRAGMENTS, MOST_MEDIAN_ROWS = 8, 4
FEWEST_EMPTY = 32


def fragmentation(recording: Recording, section: Section, findings: Findings) -> None:
    opener, names = section.opener, recording.catalog
    if not isinstance(opener, ev.SystemStarted) or opener.tables < FEWEST_FRAGMENTS:
        return
    system = names.systems[opener.system]
    calls = [
        event for event in recording.events(section.first, section.stop) if type(event) is ev.CallbackStarted
    ]
    rows: dict[int, int] = {}
    for call in calls:
        rows[call.table] = max(rows.get(call.table, 0), call.start + call.count)
    if sum(count <= MOST_MEDIAN_ROWS for count in rows.values()) < FEWEST_FRAGMENTS // 2:
        return
    selected = {names.registry.depth} | {
        kind for term in system.terms if term.on_entity for kind, _ in term.ids
    }
    holding: dict[int, list[int]] = {}
    for table in rows:
        for kind in {kind for kind, target in names.types[table] if target} - selected:
            holding.setdefault(kind, []).append(table)
    for relationship in sorted(holding):
        families: dict[tuple[Id, ...], list[int]] = {}
        for table in holding[relationship]:
            rest = tuple([id_ for id_ in names.types[table] if id_[0] != relationship])
            families.setdefault(rest, []).append(rows[table])
        for sizes in families.values():
            if len(sizes) >= FEWEST_FRAGMENTS and median(sizes) <= MOST_MEDIAN_ROWS:
                words = partial(_fragment_words, recording, section.first, calls, relationship, sizes)
                findings.add("fragmentation", (system.system, relationship), section.first, words)
                break


def _fragment_words(
    recording: Recording, step: int, calls: list[ev.CallbackStarted], relationship: int, sizes: list[int]
) -> tuple[str, str]:
    names, storage = recording.catalog, recording.state_at(step).storage

    registry, depths = names.registry, {0: 0}  # of each entity's children

    def depth(parent: int) -> int:
        line = [parent]
        while line[-1] not in depths:
            line.append(storage.parent_of(line[-1]))
        for above, below in pairwise(reversed(line)):
            depths[below] = depths[above] + 1
        return depths[parent]

    def stored_as_parent(parent: int) -> tuple[Id, Id]:
        return (registry.parent, 0), (registry.depth, depth(parent))

    def cured(table: int) -> tuple[Id, ...]:
        """Parent still splits a table by depth, and DontFragment not at all."""
        type_ = names.types[table]
        kept = tuple([id_ for id_ in type_ if id_[0] != relationship])
        if relationship != registry.child_of or kept == type_:
            return kept
        return tuple(sorted([*kept, *stored_as_parent(dict(type_)[relationship])], key=registry.rank))

    callbacks = wording.counted(len({(cured(call.table), call.pairs) for call in calls}), "callback")
    name, first = names.kind(relationship), calls[0]
    what = (
        f"{wording.at(names, first.system, first.site)} ignores {name}, "
        f"yet visits {len(sizes):,} tables that differ only in its "
        f"target, with a median of {wording.number(median(sizes))} row{'s' * (median(sizes) != 1)}."
    )
    cure = "Under Parent" if relationship == registry.child_of else f"With {name} as DontFragment"
    return what, f"{cure} it would take {callbacks} instead of {len(calls):,}."


def empty_tables(recording: Recording, ends: list[int], findings: Findings) -> None:
    """Looks at the given steps, and reports the first at which it holds."""
    last_gain: dict[int, int] | None = None
    for step in ends if len(recording.catalog.types) > FEWEST_EMPTY else ():
        tables = recording.state_at(step).tables
        empty = [table.id for table in tables if not table.count]
        if len(empty) >= FEWEST_EMPTY:
            last_gain = _last_gains(recording, step) if last_gain is None else last_gain
            empty = [table for table in empty if last_gain.get(table, 0) <= step]
        if len(empty) >= FEWEST_EMPTY and len(empty) > len(tables) - len(empty):
            findings.add("empty-tables", None, step, partial(_empty_words, recording, empty, len(tables)))
            return


def _last_gains(recording: Recording, first: int) -> dict[int, int]:
    gains = {}
    for step, event in enumerate(recording.events(first, len(recording)), first):
        if isinstance(event, ev.RowMoved | ev.EntitiesSpawned):
            gains[event.table] = step
        elif isinstance(event, ev.RowsMoved):
            gains.update(dict.fromkeys(np.unique(event.tables).tolist(), step))
    return gains


def _empty_words(recording: Recording, empty: list[int], total: int) -> tuple[str, str]:
    example = wording.store(recording.catalog, empty[-1])
    what = f"{len(empty):,} of the {total:,} tables are empty and stay so, such as {example}."
    return what, (
        "Each add or remove makes the table that it leads to. Add ids in one order, and make those that come "
        "and go DontFragment."
    )
