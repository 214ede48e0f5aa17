"""Two runs of one scene: where they first differ, and how their values end up."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .. import events as ev
from ..events.fields import Array
from ..narration import wording
from ..recording.outline import Anchor, Section
from ..recording.recording import Recording

_EXAMPLES = 8


class Difference(NamedTuple):
    at: Anchor
    text: str


class ValueDifference(NamedTuple):
    entity: str
    field: str
    left: str
    right: str


def first_difference(
    left: Recording, right: Recording, first_frame: int, last_frame: int
) -> Difference | None:
    """Looks after the set-up, after each system, and after each frame."""
    for frame in range(first_frame, last_frame + 1):
        ours, theirs = (recording.outline.of_frames(frame, frame) for recording in (left, right))
        if not ours or not theirs:
            return None
        for mine, other in _pairs(ours, theirs):
            text = _callbacks_differ(left, mine, right, other) or _storage_differs(left, mine, right, other)
            if text:
                where = {"system": f"{mine.key.partition('~')[0]} in frame {frame}", "setup": "The set-up"}
                at = Anchor(frame, mine.key, mine.stop - mine.first - 1)
                return Difference(at, f"{where.get(mine.kind, f'Frame {frame}')} {text}.")
    return None


def _pairs(ours: list[Section], theirs: list[Section]) -> Iterator[tuple[Section, Section]]:
    by_key = {section.key: section for section in theirs}
    yield from ((one, by_key[one.key]) for one in ours if one.kind == "system" and one.key in by_key)
    yield ours[-1], theirs[-1]


def _callbacks_differ(left: Recording, mine: Section, right: Recording, other: Section) -> str:
    def calls(recording: Recording, section: Section) -> str:
        rows = [
            e.count
            for e in recording.events(section.first, section.stop)
            if isinstance(e, ev.CallbackStarted)
        ]
        return f"{wording.counted(sum(rows), 'row')} in {wording.counted(len(rows), 'callback')}"

    ours, theirs = calls(left, mine), calls(right, other)
    return "" if ours == theirs else f"gets {ours} on the left, and {theirs} on the right"


def _storage_differs(left: Recording, mine: Section, right: Recording, other: Section) -> str:
    def rows(recording: Recording, section: Section) -> Counter[str]:
        tables = recording.state_at(section.stop - 1).tables
        return Counter({recording.catalog.type(table.id): table.count for table in tables if table.count})

    ours, theirs = rows(left, mine), rows(right, other)
    if table := next((table for table in ours | theirs if ours[table] != theirs[table]), None):
        return (
            f"leaves {wording.counted(ours[table], 'row')} in [{table}] on the left, "
            f"and {theirs[table]:,} on the right"
        )
    examples, _ = differing_values(left, mine.stop - 1, right, other.stop - 1)
    return "".join(
        f"leaves {e.entity}'s {e.field} at {e.left} on the left, and {e.right} on the right"
        for e in examples[:1]
    )


def _columns(recording: Recording, step: int) -> dict[str, tuple[Array, Array]]:
    """For each field of the scene's own components, its entities in rising order and their values."""
    storage = recording.state_at(step).storage
    parts: dict[str, list[tuple[Array, Array]]] = {}
    for store in (*storage.tables.values(), *storage.sparse.values()):
        for field in store.fields:
            if field.id[0] != storage.registry.parent:  # that is how a hierarchy is stored, not a value
                piece = store.entities[: store.count], store.values_of(field)
                parts.setdefault(recording.catalog.label(field), []).append(piece)
    columns = {}
    for label, pieces in parts.items():
        entities, values = (np.concatenate(side) for side in zip(*pieces, strict=True))
        order = np.argsort(entities)
        columns[label] = entities[order], values[order]
    return columns


def differing_values(
    left: Recording, left_step: int, right: Recording, right_step: int
) -> tuple[list[ValueDifference], int]:
    """Some examples, and how many there are in all. Entities are matched by id."""
    sides = _columns(left, left_step), _columns(right, right_step)
    nothing = np.zeros(0, ev.ENTITY), np.zeros(0)
    examples: list[ValueDifference] = []
    total = 0
    declared = [
        {field.label for kind in side.catalog.registry.kinds for field in kind.fields.values()}
        for side in (left, right)
    ]
    for label in sides[0] | sides[1]:
        if not all(label in labels for labels in declared):
            continue  # the two store a state in different ways
        (ours, our_values), (theirs, their_values) = (side.get(label, nothing) for side in sides)
        shared, here, there = np.intersect1d(ours, theirs, assume_unique=True, return_indices=True)
        a, b = our_values[here], their_values[there]
        differing = np.union1d(
            shared[(a != b) & ((a == a) | (b == b))], np.setxor1d(ours, theirs, assume_unique=True)
        )
        total += len(differing)
        for entity in differing[: _EXAMPLES - len(examples)].tolist():
            texts = (
                next((wording.number(value) for value in values[entities == entity].tolist()), "none")
                for entities, values in ((ours, our_values), (theirs, their_values))
            )
            examples.append(
                ValueDifference((left if entity in ours else right).catalog.entity(entity), label, *texts)
            )
    return examples, total
