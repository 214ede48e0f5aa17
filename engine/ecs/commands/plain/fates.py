"""Say what became of each command in a batch. Only a recording needs this."""

from collections.abc import Mapping

from ....events import Command, DropReason, Fate
from ....events.ids import IdPattern
from ....storage.inheritance import ids_after
from ....storage.storage import Storage
from ....storage.table import Table


def fates_of(
    storage: Storage, batch: list[Command], source: Table, table: Table, refused: Mapping[int, DropReason]
) -> tuple[tuple[int, Fate, int], ...]:
    first, ids = batch[0].number, source.ids
    fates: dict[int, tuple[int, Fate, int]] = {}
    adders: dict[IdPattern, list[Command]] = {}
    for command in batch:
        number, before = command.number, ids
        if number in refused:
            fates[number] = number, "target-dead" if refused[number] == "target-dead" else "cancelled", number
            continue
        ids = ids_after(storage, ids, command.op, command.id)
        brings_value = command.values is not None and not command.written
        fates[number] = number, "folded" if brings_value or ids != before else "redundant", first
        for gone in before - ids if adders else ():
            for undone in adders.get(gone, ()):
                # A waiting value is written after all if a later add brings the component back.
                if undone.values is None or undone.written or gone not in table.ids:
                    fates[undone.number] = undone.number, "cancelled", number
        if command.op in ("add", "set"):
            earlier = adders.setdefault(command.id, [])
            if brings_value and earlier and _overwrites(command, earlier[-1]):
                fates[earlier[-1].number] = earlier[-1].number, "overwritten", number
            earlier.append(command)
    return tuple(fates.values())


def _overwrites(later: Command, earlier: Command) -> bool:
    return bool(earlier.values and later.values and earlier.values.keys() <= later.values.keys())
