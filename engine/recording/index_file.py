"""A whole recording as its pages, states and index in one file, which opens at once. It is only a cache."""

import struct
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, TypeAlias

import msgspec
from msgspec.structs import replace

from .. import events as ev
from . import codec
from .catalog import TEACHES_CATALOG
from .disk import Disk, Piece, Unreadable
from .pages import Page, is_worth_saving
from .recording import Recording

_Place: TypeAlias = tuple[int, int]  # the start and the size of a piece
_TRAILER = struct.Struct("<QQ")  # the place of the index
_KINDS = {kind.__name__: kind for kind in ev.ALL_EVENTS}


class _PageEntry(msgspec.Struct, array_like=True):
    stop: int
    kinds: list[str]
    event_bytes: int
    events: _Place
    state: _Place | None


class _Index(msgspec.Struct, array_like=True):
    pages: list[_PageEntry]
    outline: list[list[int | float]]  # each of its `columns`
    declarations: bytes  # the events that teach the catalog
    declared_at: dict[int, int]
    warning: str
    note: bytes


def write_index(recording: Recording, file: IO[bytes], note: bytes = b"") -> Iterator[float]:
    """Write one page each time that it is asked, and yield the share that is done. Raises OSError."""
    disk, entries, since_state, state_bytes = Disk(file), [], 0, 0
    declarations = recording.catalog.besides_steps()
    for page in recording.pages.all:
        saved_state = page.state_on_disk and disk.copy(page.state_on_disk)
        if not saved_state and page.first and since_state >= state_bytes:
            state = recording.state_at(page.first)
            state_bytes = state.footprint(shared_too=True)  # saves replays to states that are too large
            if is_worth_saving(state, [since_state]):
                saved_state = disk.put(recording.pages.states.pack(state))
        since_state = page.event_bytes + (0 if saved_state else since_state)
        steps = range(page.first, page.stop)
        declarations += [_without_rows(event) for _, event in recording.scan(steps, TEACHES_CATALOG)]
        if page.events_on_disk:
            events = disk.copy(page.events_on_disk)
        else:
            events = disk.put(codec.encode(recording.events(page.first, page.stop)))
        kinds, state_place = [kind.__name__ for kind in page.kinds], saved_state[1:] if saved_state else None
        entries.append(_PageEntry(page.stop, kinds, page.event_bytes, events[1:], state_place))
        yield page.stop / len(recording)
    index = _Index(
        entries,
        [column.tolist() for column in recording.outline.columns],
        codec.encode(declarations),
        recording.catalog.declared_at,
        recording.warning,
        note,
    )
    file.write(_TRAILER.pack(*disk.put(codec.pack(index))[1:]))
    disk.close()


def _without_rows(event: ev.Event) -> ev.Event:
    if not isinstance(event, ev.Snapshot):
        return event
    tables = tuple(replace(table, entities=table.entities[:0], columns=()) for table in event.tables)
    return replace(event, tables=tables, sparse=(), sparse_targets={}, children={})


def open_index(path: Path, budget: int) -> tuple[Recording, bytes] | None:
    """Return the recording and its note, or None if the file is missing or is not whole."""
    try:
        with ExitStack() as on_failure:
            disk = Disk(file := on_failure.enter_context(path.open("rb")))
            file.seek(-_TRAILER.size, 2)
            start, size = _TRAILER.unpack(file.read(_TRAILER.size))
            if start + size + _TRAILER.size != file.tell():
                return None
            index = codec.unpack(disk.get(start, size), _Index)
            on_failure.pop_all()
    except (OSError, Unreadable, msgspec.MsgspecError):
        return None
    recording = Recording(budget)
    for event in codec.decode(index.declarations):
        recording.catalog.learn(event)
    recording.catalog.declared_at, recording.warning = index.declared_at, index.warning
    for column, values in zip(recording.outline.columns, index.outline, strict=True):
        column.extend(values)
    for entry in index.pages:
        kinds, state = {_KINDS[name] for name in entry.kinds}, entry.state and Piece(disk, *entry.state)
        recording.adopt(
            Page(len(recording), entry.stop, kinds, entry.event_bytes, Piece(disk, *entry.events), state)
        )
    return recording, index.note
