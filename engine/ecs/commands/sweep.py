"""Merge a long queue of single commands in one vectorised pass, with the same result as merge.py.

It takes only queues in which nothing surprising happens: no command is dropped, cancelled or
overwritten, and nothing is deleted. Every other queue is merged, and recorded, command by command.
"""

from itertools import permutations
from typing import cast

import numpy as np

from ... import events as ev
from ...events import Command
from ...events.fields import Array
from ...events.ids import BUILT_IN
from ...storage import bulk
from ...storage.index import SLOT
from .bulk_direct import fold, undoes
from .direct import Direct
from .queue import Queue

SWEEP_FROM = 2_000  # commands
_LONGEST_BATCH = 8


def sweep(queue: Queue) -> bool:
    """False, with nothing changed, if the queue is not of that kind."""
    if len(queue.entries) < SWEEP_FROM:
        return False
    commands, direct, storage = cast(list[Command], queue.entries), queue.direct, queue.storage
    # Commands of one shape differ in their entity and values alone. A shape is known by its first command.
    firsts: dict[object, int] = {}
    keys = [(c.id, c.site, c.written, *c.values) if c.values else (c.op, c.id, c.site) for c in commands]
    shapes = np.array(list(map(firsts.setdefault, keys, range(len(keys)))))
    if not all(_is_plain(direct, commands[first]) for first in firsts.values()):
        return False
    targets = np.array([command.entity for command in commands])
    found = _histories(targets, shapes)
    if found is None:
        return False
    entities, numbers, histories = found
    batches = [[commands[shape] for shape in history] for history in histories]
    if any(_interferes(direct, a, b) for batch in batches for a, b in permutations(batch, 2)):
        return False

    tracer = storage.tracer
    if tracer:
        tracer.site = commands[0].site
        tracer.emit(ev.QueueSwept(tracer.site, len(commands), len(entities)))
    destinations = storage.index.tables.take(entities & SLOT)
    for key, picks in bulk.groups(numbers << 32 | destinations):
        destinations[picks] = fold(direct.graph, storage.tables[key & SLOT], batches[key >> 32]).id
    bulk.move(storage, entities, destinations)
    for shape, picks in bulk.groups(shapes):
        first = commands[shape]
        if first.values and not first.written:
            if tracer:
                tracer.site = first.site
            _write_values(
                direct, targets[picks], [commands[at] for at in np.arange(len(commands))[picks].tolist()]
            )
    return True


def _is_plain(direct: Direct, command: Command) -> bool:
    kind, target = command.id
    if kind < len(BUILT_IN) or direct.kinds[kind].sparse:  # clear, delete and the hierarchy too
        return False
    return target <= 0 or direct.storage.index.is_alive(target)


def _interferes(direct: Direct, a: Command, b: Command) -> bool:
    return undoes(direct, a, b) or (a.op == b.op == "set" and a.id == b.id)


def _histories(targets: Array, shapes: Array) -> tuple[Array, Array, list[tuple[int, ...]]] | None:
    """The entities in order of their first command, the number of each one's history, and the histories."""
    order = np.argsort(targets, kind="stable")
    ordered = targets[order]
    starts = np.flatnonzero(np.concatenate(([True], ordered[1:] != ordered[:-1])))
    lengths = np.diff(starts, append=len(targets))
    if lengths.max() > _LONGEST_BATCH:
        return None
    histories: list[tuple[int, ...]] = [()]
    numbers = np.zeros(len(starts), np.int64)
    for rank in range(lengths.max()):
        longer = np.flatnonzero(lengths > rank)
        for key, picks in bulk.groups(numbers[longer] << 32 | shapes[order[starts[longer] + rank]]):
            numbers[longer[picks]] = len(histories)
            histories.append((*histories[key >> 32], key & SLOT))
    in_turn = np.argsort(order[starts])
    return ordered[starts][in_turn], numbers[in_turn], histories


def _write_values(direct: Direct, entities: Array, commands: list[Command]) -> None:
    component = direct.kinds[commands[0].id[0]]
    rows = [command.values or {} for command in commands]
    values = {name: np.array([row[name] for row in rows], component.fields[name].dtype) for name in rows[0]}
    bulk.write(direct.storage, entities, component, values)
