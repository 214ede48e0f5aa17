"""Finds a system that follows a value which is changed only after its turn, and so is a frame behind.

Reads are not recorded. The evidence is what the system changes in its next turn.
"""

import math
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from ....events.fields import Array
from ....events.ids import Id
from ....narration import facts
from ....recording.catalog import Catalog
from ..frame import Frame
from ..row_tests import lineage
from .feedback import feeds
from .turns import SAMPLES, Change, Turn, Turns, named

# "copy" and "step" are for the same value and the same difference. "track" is for the same field in each
# frame, and "wake" for a system that changes nothing until that value changes.
Sign: TypeAlias = Literal["copy", "step", "track", "wake"]


class Lag(NamedTuple):
    reader: int
    step: int  # of the turn that came too early
    late: Change
    answer: Change  # that the reader makes in its next turn
    sign: Sign
    mover: int | None  # if the engine computes the value: the game's system from whose change it does

    def told(self, names: Catalog) -> str:
        reader, late, answer = names.system(self.reader), self.late, self.answer
        subject = answer.subject(names)
        deed = {
            "copy": f"give {subject} that value",
            "step": f"change {subject} by as much",
        }.get(self.sign, f"change {subject}")
        limit = "" if self.sign == "copy" else " Its reads are not recorded, only what it can read."
        is_so = "is" if self.sign == "copy" else "seems to be"
        return (
            f"{named(names, self.reader)} can read {late.subject(names)}, but runs before "
            f"{late.author(names)} changes it{late.values(names)}. "
            f"Only in its next turn does {reader} {deed}, so that {is_so} a frame behind.{limit}"
        )

    def cure(self, say: Callable[[object], str], writer: int) -> str:
        if self.mover is not None:
            return say(facts.ComputedLater(self.reader, self.late.id, writer, self.mover))
        return f"For it to get this frame's value, {say(facts.Follow(self.reader, writer))}."


class _Suspect(NamedTuple):
    """A value that has changed after the last turn of a system that can read it."""

    reader: Turn
    writer: Turn
    id: Id
    entities: Array
    is_first: bool  # it was not so in the reader's turn before


class Lags:
    """Give it each frame in order."""

    def __init__(self, names: Catalog, wanted: Callable[[int, int], bool]) -> None:
        """`wanted` is asked about a reader and a writer."""
        self._names, self._wanted = names, wanted
        self._suspects: dict[int, list[_Suspect]] = {}  # by reader
        self._loops: set[tuple[int, int, Id]] = set()
        self._uneven: set[str] = set()

    def shown_by(self, frame: Frame) -> list[Lag]:
        turns, earlier = frame.derived(Turns), self._suspects
        self._uneven |= turns.uneven_phases
        found = [
            lag
            for reader, suspects in earlier.items()
            for turn in turns.of_system.get(reader, ())[:1]
            for suspect in (suspects if turn.writes else ())
            if (lag := self._judge(suspect, turn))
        ]
        waiting = {system for system, one in turns.skipped.items() if one.why == "phase"}
        self._suspects = {reader: earlier[reader] for reader in earlier.keys() & waiting}
        for reader, writer, id_ in self._pairs(turns):
            if len(entities := reader.usable(id_, writer.changed(id_))):
                is_first = all(one.id != id_ for one in earlier.get(reader.number, ()))
                suspect = _Suspect(reader, writer, id_, entities, is_first)
                self._suspects.setdefault(reader.number, []).append(suspect)
        return found

    def _pairs(self, turns: Turns) -> Iterator[tuple[Turn, Turn, Id]]:
        of_game = {id_ for turn in turns.of_game for id_ in turn.writes}
        for *_, reader in turns.of_system.values() if of_game else ():
            for id_ in sorted(reader.ids & (of_game if reader.system.of_engine else turns.writers.keys())):
                for writer in turns.last_writers(id_):
                    if (
                        writer.section.first > reader.section.first
                        and not (
                            writer.system.of_engine and (reader.system.of_engine or writer.system.any_access)
                        )
                        and self._wanted(reader.number, writer.number)
                    ):
                        yield reader, writer, id_

    def _judge(self, suspect: _Suspect, turn: Turn) -> Lag | None:
        reader, writer, id_, entities, _ = suspect
        if (key := (reader.number, writer.number, id_)) in self._loops:
            return None
        lates = [one for one in writer.sample(id_, entities) if reader.may_use(one)]
        among = {one.entity for one in lates}
        answers = [
            answer
            for written in (turn.writes if lates else ())
            for answer in turn.changes(written, among | set(turn.changed(written)[:SAMPLES].tolist()))
        ]
        rewritten = {one.entity for one in answers if one.id == id_}
        own_rows = {one.entity for one in answers}  # which it changes, and so does not merely follow
        pairs = [
            (late, answer)
            for late in lates
            if late.entity not in rewritten
            for answer in answers
            if late.entity == answer.entity or late.entity not in own_rows
        ]
        if not (shown := self._by_values(suspect, pairs) or self._by_timing(suspect, pairs)):
            return None
        late, answer, sign = shown
        if sign != "copy" and _has_rival(suspect):
            return None
        # Two entities may well follow each other, as a camera does a player who walks away from it.
        is_own = late.entity == answer.entity
        if (is_own and _is_kept_as_earlier_value(reader, late, answer)) or (
            (is_own or sign not in ("copy", "step")) and feeds(reader, writer, late, answer)
        ):
            self._loops.add(key)
            return None
        mover = _mover(writer, late.entity) if writer.system.of_engine else None
        if writer.system.of_engine and mover is None:
            return None
        return Lag(reader.number, reader.section.first, late, answer, sign, mover)

    def _by_values(
        self, suspect: _Suspect, pairs: list[tuple[Change, Change]]
    ) -> tuple[Change, Change, Sign] | None:
        pairs = [(late, answer) for late, answer in pairs if late.field and answer.field]
        for late, answer in pairs:
            if (late.old, late.new) == (answer.old, answer.new) and type(late.new) is type(answer.new):
                is_own = late.entity == answer.entity
                # Whole numbers and flags are often equal by chance.
                if is_own or (isinstance(late.new, float) and not suspect.reader.system.of_engine):
                    return late, answer, "copy"
        for late, answer in () if suspect.reader.system.of_engine else pairs:
            if late.entity != answer.entity and _are_same_step(late, answer):
                return late, answer, "step"
        return None

    def _by_timing(
        self, suspect: _Suspect, pairs: list[tuple[Change, Change]]
    ) -> tuple[Change, Change, Sign] | None:
        reader, writer, id_, _, is_first = suspect
        if reader.system.of_engine or not pairs:
            return None
        for late, answer in pairs:
            if (
                _is_same_field(late, answer)
                and late.entity != answer.entity
                and answer.entity in reader.changed(answer.id)
                and _only_looks_up(reader, late)
            ):
                return late, answer, "track"
        is_message = id_ in reader.frame.derived(Turns).message_ids
        is_meant_to_wait = reader.system.phase != writer.system.phase and (
            is_message or writer.system.of_engine or reader.system.phase in self._uneven
        )
        if is_first and not (reader.acts or is_meant_to_wait):
            late, answer = pairs[0]
            if not len(reader.usable(id_, np.array([late.entity], suspect.entities.dtype), to_write=True)):
                return late, answer, "wake"
        return None


def _are_same_step(late: Change, answer: Change) -> bool:
    values = [one for one in (late.old, late.new, answer.old, answer.new) if isinstance(one, float)]
    return len(values) == 4 and math.isclose(values[1] - values[0], values[3] - values[2], rel_tol=1e-4)


def _is_same_field(late: Change, answer: Change) -> bool:
    last_parts = {one.field.rpartition(".")[2] for one in (late, answer)}
    return isinstance(late.new, float) and (late.id == answer.id or len(last_parts) == 1)


def _only_looks_up(reader: Turn, late: Change) -> bool:
    """A query that can write the value is there to do so, unless it is for that id alone on any entity."""
    table = reader.tables_of(np.array([late.entity], np.uint64)).item()
    return late.id not in reader.resources.writable and all(
        len(terms) == 1
        for terms, (use, tables) in zip(reader.system.queries, reader.queries, strict=True)
        if late.id in use.writable and table in tables
    )


def _has_rival(suspect: _Suspect) -> bool:
    """Say whether it may be following another entity, whose value has changed in time."""
    reader, id_ = suspect.reader, suspect.id
    known = np.append(suspect.entities, reader.changed(id_))
    for turn in reader.frame.derived(Turns).writers[id_]:
        if turn.section.first < reader.section.first and turn.number != reader.number:
            changed = turn.changed(id_)
            if len(reader.usable(id_, changed[~np.isin(changed, known)])):
                return True
    return False


def _is_kept_as_earlier_value(reader: Turn, late: Change, answer: Change) -> bool:
    """A system that reads both the copy and the value, as to interpolate, wants them to differ."""
    return not reader.names.spec(late.id).is_resource and any(
        {late.id, answer.id} <= use.ids and answer.id not in use.writable
        for turn in reader.frame.derived(Turns).of_game
        if not reader.system.of_engine and {late.id, answer.id} <= turn.ids
        for use, _ in turn.queries
    )


def _mover(writer: Turn, entity: int) -> int | None:
    """Return the game's last system that has changed what the writer can read of it or of its ancestors."""
    family = lineage(writer.rows, entity)
    for turn in reversed(writer.frame.derived(Turns).of_game):
        ids = writer.ids & turn.writes.keys() if turn.section.first < writer.section.first else ()
        if any(np.isin(family, turn.changed(id_)).any() for id_ in ids):
            return turn.number
    return None
