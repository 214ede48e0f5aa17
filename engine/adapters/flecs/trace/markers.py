"""Which callback or observer an effect belongs to.

A marker follows the commands of each callback, so what happens before it arrives is that callback's effect.
"""

from collections import Counter
from collections.abc import Iterable

from .... import events as ev
from ...inferred.effects import Effects
from ...inferred.steps import Key
from . import records as rec
from .changes import Changes


def markers_of(records: list[rec.Happening | Changes]) -> list[Key | None]:
    """For each record, the next marker whose callback or observer had started by then."""
    keys: list[Key | None] = []
    ahead: list[Key] = []
    not_started: set[Key] = set()
    for record in reversed(records):
        if isinstance(record, rec.Marker):
            ahead.append((record.worker, record.serial))
        elif isinstance(record, rec.Observed):
            not_started.add((rec.NONE, record.serial))
        while ahead and ahead[-1] in not_started:
            ahead.pop()
        keys.append(ahead[-1] if ahead else None)
    return keys[::-1]


def name_rivals(
    effects: Effects, folded: list[tuple[ev.Command, Key]], markers: Iterable[rec.Marker]
) -> None:
    """flecs folds an entity's adds and removes into its first command, and passes over the later ones.

    So if a later callback has more of those than it has effects, a folded effect may be its doing.
    """
    adds_and_removes = Counter[Key]()
    for landed, key in effects.landed:
        if landed.op in ("add", "remove"):
            adds_and_removes[key] += ev.size_of(landed)
    last_serials: dict[int, dict[int, int]] = {}  # of such callbacks, by worker and system
    for worker, serial, discarded in markers:
        if discarded > adds_and_removes[worker, serial] and (worker, serial) in effects.authors:
            last_serials.setdefault(worker, {})[effects.authors[worker, serial].system] = serial
    for command, (worker, serial) in folded:
        later = [system for system, last in last_serials.get(worker, {}).items() if last > serial]
        command.rivals = tuple(system for system in later if system != command.system)
