"""Each merge of a recording, with its commands sorted by entity."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from ... import events as ev
from ...events import unpack
from ...events.fields import Array
from ...recording.outline import Section
from ...recording.recording import Recording
from ...recording.state import State
from ...storage.row_order import groups

_SAMPLES = 16


@dataclass
class MergeRecord:
    sync: Section
    earlier: list[Section]  # the systems since the merge before it
    later: list[Section]  # the rest of its frame
    before: State
    by_entity: dict[int, list[ev.Command]]
    queued_at: dict[int, int]  # command -> step
    weights: dict[int, int]  # for a sample: how many entities it stands for


def merges(recording: Recording, sections: list[Section]) -> Iterator[MergeRecord]:
    """Those in one frame's sections that had commands."""
    earlier: list[Section] = []
    for position, section in enumerate(sections):
        if section.kind == "system":
            earlier.append(section)
        elif isinstance(section.opener, ev.SyncPoint):
            if section.opener.commands:
                yield _record(recording, section, earlier, sections[position + 1 :])
            earlier = []


def _record(recording: Recording, sync: Section, earlier: list[Section], later: list[Section]) -> MergeRecord:
    first, before = earlier[0].first, recording.state_at(sync.first)
    entries = [
        (step, event.command)
        for step, event in enumerate(recording.events(first, sync.first), first)
        if isinstance(event, ev.Enqueued | ev.BulkEnqueued)
    ]
    weights = _samples(before, [entry for _, entry in entries])
    merge = MergeRecord(sync, earlier, later, before, {}, {}, weights)
    for step, entry in entries:
        for command in unpack(
            entry if isinstance(entry, ev.Command) else _only(entry, np.fromiter(weights, ev.ENTITY))
        ):
            merge.by_entity.setdefault(command.entity, []).append(command)
            merge.queued_at[command.number] = step
    return merge


def _samples(state: State, entries: list[ev.Command | ev.BulkCommand]) -> dict[int, int]:
    """Entities of one table that are in the same selections fare alike, so a few stand for all."""
    bulks = [entry for entry in entries if isinstance(entry, ev.BulkCommand)]
    if not bulks:
        return {}
    singles = {entry.entity for entry in entries if isinstance(entry, ev.Command)}
    members, places = np.unique(np.concatenate([command.entities for command in bulks]), return_inverse=True)
    kinship, start = state.storage.index.tables_of(members).astype(np.int64), 0
    for salt, command in zip(np.random.default_rng(0).integers(1 << 40, size=len(bulks)), bulks, strict=True):
        kinship[places[start : (start := start + len(command.entities))]] += salt
    is_sampled = ~np.isin(members, np.fromiter(singles, ev.ENTITY))
    members, weights = members[is_sampled], dict.fromkeys(singles, 1)
    for _, picks in groups(kinship[is_sampled]):
        for share in np.array_split(members[picks], min(_SAMPLES, len(members[picks]))):
            weights[int(share[0])] = len(share)
    return weights


def _only(command: ev.BulkCommand, entities: Array) -> ev.BulkCommand:
    kept = np.isin(command.entities, entities)
    values = {name: value[kept] if value.ndim else value for name, value in command.values.items()}
    written = command.written[kept] if command.op == "set" else command.written
    return replace(command, entities=command.entities[kept], values=values, written=written)
