"""How the turns of the systems differ in one frame of two runs, where the engine chooses their order."""

from collections import Counter
from itertools import combinations
from typing import NamedTuple, TypeAlias

from .. import events as ev
from ..narration import wording
from ..query.access import readable, writable
from ..recording.recording import Recording
from ..recording.sections import Section
from .abilities import SystemRun, why_run_is_skipped
from .pairing import LEFT, RIGHT

_Role: TypeAlias = tuple[str, str]  # a system's name, and its phase if others have that name too
_Key: TypeAlias = tuple[_Role, int]  # of one turn


class _Turn(NamedTuple):
    system: ev.SystemDeclared
    run: SystemRun


class TurnComparer:
    def __init__(self, left: Recording, right: Recording, ours: list[Section], theirs: list[Section]) -> None:
        self._sides, self._when = (left, right), f"In frame {ours[0].frame:,}"
        self._declared = [Counter(one.name for one in side.catalog.systems) for side in self._sides]
        self._turns = self._turns_in(left, ours), self._turns_in(right, theirs)
        self._keys = [{turn.run.first: key for key, turn in turns.items()} for turns in self._turns]
        self._runs = [
            Counter(role for (role, _), turn in turns.items() if not turn.run.skip) for turns in self._turns
        ]

    def _turns_in(self, recording: Recording, sections: list[Section]) -> dict[_Key, _Turn]:
        turns, counts = dict[_Key, _Turn](), Counter[_Role]()
        for section in sections:
            opener = section.opener
            if isinstance(opener, ev.SystemSkipped) or (
                type(opener) is ev.SystemStarted and not opener.resumed
            ):
                system = recording.catalog.systems[opener.system]
                is_one = all(declared[system.name] <= 1 for declared in self._declared)
                role = system.name, "" if is_one else system.phase
                turns[role, counts[role]] = _Turn(system, SystemRun([section]))
                counts[role] += 1
        return turns

    def _keys_of(self, side: int, sections: list[Section]) -> list[_Key]:
        return [self._keys[side][one.first] for one in sections if one.first in self._keys[side]]

    def shared(self, side: int, sections: list[Section]) -> set[_Key]:
        """Return those of the turns in these sections that the other side has too, at any place."""
        return {key for key in self._keys_of(side, sections) if key in self._turns[1 - side]}

    def other_runs(self, ours: list[Section], theirs: list[Section], left_out: set[str]) -> str:
        """Tell of the first system here that runs more often on one side, or is able to get more.

        The engine's own follow its clock and the files that it loads, so they only join `left_out`.
        """
        for side, sections in ((LEFT, ours), (RIGHT, theirs)):
            for key in self._keys_of(side, sections):
                system, run = self._turns[side][key]
                if not self._declared[1 - side][system.name] and not run.skip:
                    return f"{self._when}, only the {_name(side)} run has the system {system.name}."
                if text := self._other_run(key, system):
                    if system.of_engine:
                        left_out.add(system.name)
                        continue
                    return f"{self._when}, {system.name} {text}."
        return ""

    def _other_run(self, key: _Key, system: ev.SystemDeclared) -> str:
        turns, counts = [side.get(key) for side in self._turns], [runs[key[0]] for runs in self._runs]
        runs = [turn.run for turn in turns if turn and not turn.run.skip]
        if len(runs) == 1 and counts[LEFT] != counts[RIGHT]:
            if all(counts):
                return _sides("runs", *(wording.counted(one, "time") for one in counts))
            turn = turns[idle := counts.index(0)]
            skip = turn and turn.run.skip
            why = skip and f". On the {_name(idle)}, {why_run_is_skipped(self._sides[idle].catalog, skip)}"
            return f"runs only on the {_name(1 - idle)}{why or ''}"
        if len(runs) < 2 or system.of_engine:
            return ""
        calls = map(SystemRun.calls, runs, self._sides)
        ours, theirs = (wording.counted(sum(call.count for _, call in one), "row") for one in calls)
        return "" if ours == theirs else _sides("is able to get", ours, theirs)

    def swap(self, ours: list[Section]) -> tuple[str, bool]:
        """Tell of two systems here that change places, and say whether one can change what the other uses."""
        here, there = self._turns
        keys = [key for key in self._keys_of(LEFT, ours) if key in there and not here[key].run.skip]
        pairs = [
            (here[a].system, here[b].system)
            for a, b in combinations(keys, 2)
            if there[a].run.first > there[b].run.first
        ]
        if not pairs:
            return "", False
        first, second = min(pairs, key=lambda two: (not _meet(*two), sum(one.of_engine for one in two)))
        text = f"{self._when}, {first.name} runs before {second.name} on the left, and after it on the right."
        return text, _meet(first, second)


def _meet(one: ev.SystemDeclared, other: ev.SystemDeclared) -> bool:
    def changes_input(writer: ev.SystemDeclared, user: ev.SystemDeclared) -> bool:
        written = {kind for kind, _ in writable(writer.all_terms)}
        used = {kind for kind, _ in readable(user.all_terms)}
        return writer.any_access == "inout" or bool(written if user.any_access else written & used)

    return changes_input(one, other) or changes_input(other, one)


def _name(side: int) -> str:
    return "left" if side == LEFT else "right"


def _sides(verb: str, ours: str, theirs: str) -> str:
    return f"{verb} {ours} on the left, and {theirs} on the right"
