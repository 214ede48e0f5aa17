"""Say what became of each command in a batch. Only a recording needs this."""

from collections.abc import Mapping

from ...events import Command, DropCause, Fate
from ...events.ids import Id, Registry
from ...storage.graph import type_with, type_without
from ...storage.table import Table


def fates_of(
    batch: list[Command], source: Table, table: Table, refused: Mapping[int, DropCause], registry: Registry
) -> tuple[tuple[int, Fate, int], ...]:
    first = batch[0].number
    fates: dict[int, tuple[Fate, int]] = {}
    ids = source.ids
    adders: dict[Id, list[Command]] = {}
    for command in batch:
        number, before = command.number, ids
        if number in refused:
            fates[number] = ("target-dead" if refused[number] == "target-dead" else "cancelled", number)
            continue
        if command.op == "clear":
            ids = frozenset()
        elif command.op == "remove":
            ids = type_without(ids, command.id)
        else:
            ids = type_with(ids, command.id, registry)
        brings_value = command.values is not None and not command.written
        fates[number] = ("folded" if ids != before or brings_value else "redundant", first)
        for gone in before - ids:
            for undone in adders.get(gone, ()):
                # A waiting value is written after all if a later add brings the component back.
                if undone.values is None or undone.written or gone not in table.ids:
                    fates[undone.number] = ("cancelled", number)
        if command.op in ("add", "set"):
            earlier = adders.setdefault(command.id, [])
            if brings_value and earlier and _overwrites(command, earlier[-1]):
                fates[earlier[-1].number] = ("overwritten", number)
            earlier.append(command)
    return tuple([(number, fate, by) for number, (fate, by) in fates.items()])


def _overwrites(later: Command, earlier: Command) -> bool:
    return bool(earlier.values and later.values and earlier.values.keys() <= later.values.keys())
