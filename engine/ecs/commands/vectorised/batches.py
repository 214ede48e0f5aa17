"""The test that both vectorised merges share: whether a batch is sure to be folded in one piece."""

from collections.abc import Sequence

from ....events import BulkCommand, Command
from ....events.ids import ids_overlap
from ....events.registry import Registry


def may_split(batch: Sequence[Command | BulkCommand], registry: Registry) -> bool:
    """Say whether its last command may bring back an id that an earlier one has removed."""
    *earlier, last = batch
    return last.op in ("add", "set") and any(_may_remove(command, last, registry) for command in earlier)


def _may_remove(command: Command | BulkCommand, add: Command | BulkCommand, registry: Registry) -> bool:
    if command.op in ("add", "set"):
        return command.id[0] == add.id[0] and registry.kinds[add.id[0]].spec.exclusive
    return command.op == "clear" or (command.op == "remove" and ids_overlap(command.id, add.id))
