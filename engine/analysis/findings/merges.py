"""Each merge of a frame, with its commands sorted by entity."""

from collections.abc import Iterator, Set
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from ... import events as ev
from ...events import unpack
from ...events.fields import Array
from ...recording.recording import Recording
from ...recording.sections import Section
from ...recording.touched import Entities
from ...storage.row_order import groups
from ...storage.storage import Storage
from .queued_changes import Queued

_SAMPLES = 16
Queuing = list[tuple[int, ev.Enqueued | ev.BulkEnqueued]]  # with their steps


@dataclass
class MergeRecord:
    sync: Section
    earlier: list[Section]  # the systems since the merge before it
    later: list[Section]  # the rest of its frame
    rows: Storage  # as the merge finds them, but values may be older
    entries: list[tuple[int, ev.Command | ev.BulkCommand]]  # each with the step that queued it
    shares: dict[int, Array]  # for a sample of a Selection: the entities that it stands for
    commands: list[ev.Command] = field(default_factory=list)  # in order, and of a Selection only samples
    by_entity: dict[int, list[ev.Command]] = field(default_factory=dict)
    queued_at: dict[int, int] = field(default_factory=dict)  # command -> step

    @cached_property
    def queued(self) -> Queued:
        return Queued(self.rows)

    def stands_for(self, entity: int) -> Entities:
        return self.shares.get(entity, (entity,))

    def waiting_for(self, entity: int, step: int) -> list[ev.Command]:
        """Return the entity's commands that are queued by this step."""
        return [one for one in self.by_entity.get(entity, ()) if self.queued_at[one.number] <= step]


def merges(
    recording: Recording, sections: list[Section], queuing: Queuing, looked_at: Set[int]
) -> Iterator[MergeRecord]:
    """Yield those that had commands. No sample stands in for an entity that is `looked_at`."""
    earlier: list[Section] = []
    for position, section in enumerate(sections):
        if section.kind == "system":
            earlier.append(section)
        elif isinstance(section.opener, ev.SyncPoint):
            if section.opener.commands and earlier:
                yield _record(recording, section, earlier, sections[position + 1 :], queuing, looked_at)
            earlier = []


def _record(
    recording: Recording,
    sync: Section,
    earlier: list[Section],
    later: list[Section],
    queuing: Queuing,
    looked_at: Set[int],
) -> MergeRecord:
    first, rows = earlier[0].first, recording.rows_at(sync.first)
    entries = [
        (step, event.command)
        for step, event in queuing
        if first <= step < sync.first and not event.command.round
    ]
    bulks = [entry for _, entry in entries if isinstance(entry, ev.BulkCommand)]
    singles = {entry.entity for _, entry in entries if isinstance(entry, ev.Command)} | looked_at
    shares = _samples(rows, bulks, singles)
    merge = MergeRecord(sync, earlier, later, rows, entries, shares)
    kept = np.fromiter([*singles, *shares] if bulks else (), ev.ENTITY)
    for step, entry in sorted(entries, key=lambda one: one[1].worker):  # as the merge takes them
        if entry.op in ev.ANNOUNCEMENTS:
            continue
        for command in unpack(entry if isinstance(entry, ev.Command) else _only(entry, kept)):
            merge.commands.append(command)
            merge.by_entity.setdefault(command.entity, []).append(command)
            merge.queued_at[command.number] = step
    return merge


def _samples(rows: Storage, bulks: list[ev.BulkCommand], singles: Set[int]) -> dict[int, Array]:
    """Entities of one table that are in the same selections fare alike, so a few stand for all."""
    if not bulks:
        return {}
    members, places = np.unique(np.concatenate([command.entities for command in bulks]), return_inverse=True)
    kinship, start = rows.index.tables_of(members).astype(np.int64), 0
    for salt, command in zip(np.random.default_rng(0).integers(1 << 40, size=len(bulks)), bulks, strict=True):
        kinship[places[start : (start := start + len(command.entities))]] += salt
    is_sampled = ~np.isin(members, np.fromiter(singles, ev.ENTITY))
    members, shares = members[is_sampled], {}
    for _, picks in groups(kinship[is_sampled]) if len(members) else ():
        for share in np.array_split(members[picks], min(_SAMPLES, len(members[picks]))):
            shares[int(share[0])] = share
    return shares


def _only(command: ev.BulkCommand, entities: Array) -> ev.BulkCommand:
    kept = np.isin(command.entities, entities)
    values = {name: value[kept] if value.ndim else value for name, value in command.values.items()}
    written = command.written[kept] if command.op == "set" else command.written
    return replace(command, entities=command.entities[kept], values=values, written=written)
