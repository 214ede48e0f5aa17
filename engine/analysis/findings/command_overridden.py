"""command-overridden: a queued command is undone by another, or batching changes the outcome."""

from functools import partial
from itertools import chain

from ... import events as ev
from ...ecs.commands.plain.operations import Operations
from ...events.ids import Id, ids_overlap
from ...narration import wording
from ...recording.catalog import Catalog
from ...recording.recording import Recording
from ...storage.graph import TableGraph
from ...storage.storage import Storage
from ..facts import added_id, annotation_for, ids_of
from .finding import Findings
from .merges import MergeRecord

_MOST_TO_RERUN = 5_000


def overridden_commands(recording: Recording, merge: MergeRecord, findings: Findings) -> None:
    names, storage = recording.catalog, merge.before.storage
    explained = set()
    for entity, commands in merge.by_entity.items():
        for earlier, later in _conflicts(storage, entity, commands) if len(commands) > 1 else ():
            explained.add(entity)
            step, words = merge.queued_at[later.number], partial(_conflict_words, names, earlier, later)
            findings.add(
                "command-overridden",
                (earlier.system, earlier.site, later.system, later.site),
                step,
                words,
                merge.weights.get(entity, 1),
            )
    _compare_with_queue_order(recording, merge, explained, findings)


def _conflicts(
    storage: Storage, entity: int, commands: list[ev.Command]
) -> list[tuple[ev.Command, ev.Command]]:
    found = []
    pending: dict[Id, list[ev.Command]] = {}  # adds and sets that would make a difference
    for command in commands:
        if command.op == "delete":
            break
        if command.op in ("remove", "clear"):
            for id_ in [id_ for id_ in pending if command.op == "clear" or ids_overlap(id_, command.id)]:
                found += [
                    (earlier, command) for earlier in pending.pop(id_) if earlier.system != command.system
                ][:1]
        elif not command.written and (command.values or not storage.has(entity, command.id)):
            if storage.registry.kinds[command.id[0]].spec.exclusive:  # its target is its one value
                rivals = [id_ for id_ in pending if id_[0] == command.id[0] and id_ != command.id]
                found += [
                    (other, command)
                    for id_ in rivals
                    for other in pending.pop(id_)[:1]
                    if other.system != command.system
                ]
            earlier = pending.setdefault(command.id, [])
            found += [(other, command) for other in earlier[-3:] if _values_differ(other, command)][-1:]
            earlier.append(command)
    return found


def _values_differ(a: ev.Command, b: ev.Command) -> bool:
    first, second = a.values or {}, b.values or {}
    return any(repr(first[name]) != repr(second[name]) for name in first.keys() & second.keys())  # NaN too


def _describe(names: Catalog, command: ev.Command) -> str:
    values = f" ({wording.values(names, command.id, command.values)})" if command.values else ""
    return (
        f"“{wording.action(names, command)}”{values} from {wording.at(names, command.system, command.site)}"
    )


def _conflict_words(names: Catalog, earlier: ev.Command, later: ev.Command) -> tuple[str, str]:
    verb = "overwritten" if later.op in ("add", "set") else "undone"
    what = (
        f"On {names.exactly(earlier.entity)}, "
        f"{_describe(names, earlier)} is {verb} by {_describe(names, later)} in the same merge."
    )
    if earlier.system == later.system:
        return what, "Work out one value first, and queue that alone."
    write = annotation_for(names, added_id(earlier, names.registry))
    return what, (
        f"Let one system decide, or add {write} to {names.system(earlier.system)}'s query and "
        f"{write.replace('[out]', '[in]')} to {names.system(later.system)}'s, "
        "so that the second sees the first."
    )


def _compare_with_queue_order(
    recording: Recording, merge: MergeRecord, explained: set[int], findings: Findings
) -> None:
    """Apply the same queue to a copy of the storage without batching, and look for another outcome."""
    batches = {entity: commands for entity, commands in merge.by_entity.items() if len(commands) > 1}
    in_order = sorted(chain(*merge.by_entity.values()), key=lambda command: command.number)
    only_adds = all(command.op in ("add", "set") for command in in_order)
    if not batches or only_adds or len(in_order) > _MOST_TO_RERUN:
        return
    operations = Operations(TableGraph(merge.before.storage.copy()))
    for command in in_order:
        if operations.storage.index.is_alive(command.entity):
            values = None if command.written else command.values
            why = None if command.op == "remove" else operations.refusal(command.entity, command.id, values)
            if why == "dies-with-target":
                operations.delete(command.entity)
            elif not why:
                operations.apply(command.op, command.entity, command.id, values, "merge")
    names, batched = recording.catalog, recording.state_at(merge.sync.stop - 1).storage
    for entity in batches.keys() - explained:
        outcomes = [_outcome(names, storage, entity) for storage in (batched, operations.storage)]
        if outcomes[0] != outcomes[1]:
            commands = batches[entity]
            words = partial(_batching_words, names, commands, *outcomes)
            findings.add(
                "command-overridden",
                tuple(c.site for c in commands),
                merge.sync.first,
                words,
                merge.weights.get(entity, 1),
            )


def _outcome(names: Catalog, storage: Storage, entity: int) -> str:
    if not storage.index.is_alive(entity):
        return "deleted"
    parts = []
    for id_ in sorted(id_ for id_ in ids_of(storage, entity) if id_[0] != storage.registry.depth):
        kind = storage.registry.kinds[id_[0]]
        values = (
            ", ".join(f"{name}={value!r}" for name, value in storage.read(entity, id_).items())
            if kind.fields and not kind.spec.built_in
            else ""
        )
        parts.append(names.id(id_) + (f"({values})" if values else ""))
    return f"with {', '.join(parts) or 'nothing'}"


def _batching_words(
    names: Catalog, commands: list[ev.Command], batched: str, in_order: str
) -> tuple[str, str]:
    what = (
        f"The commands for {names.exactly(commands[0].entity)} are folded at the first of them, "
        f"which leaves it {batched}. "
        f"In queue order it would end {in_order}. "
        f"They are {wording.listed([_describe(names, c) for c in commands])}."
    )
    return what, "Do not rely on their order: drop one of them, or put a sync point between them."
