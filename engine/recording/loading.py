"""Open a saved recording, and make sure that all of it replays before anyone looks at it."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from .. import events as ev
from ..errors import EcsError
from . import file
from .catalog import Catalog
from .checks import (
    MOST_ROWS,
    Damage,
    TooLarge,
    check,
    check_kind,
    check_snapshot,
    refusals_as_damage,
    require,
    too_many_rows,
)
from .recording import Recording
from .references import bad_reference
from .replay import apply, leave_nested
from .state import State

_NO_SNAPSHOT = "its first step is not a snapshot"


class OutOfRoom(EcsError):
    """The recording holds the file's first frames, and can take no more."""


def read_only_in_part(name: str, recording: Recording) -> str:
    last, why = recording.outline.last_frame, recording.make_room()
    return f"{name} is read only up to frame {last:,}, because {why}. Every step so far is kept."


def load(path: str | PathLike[str]) -> Recording:
    """Open a saved recording. Nothing in the file is run. One that was cut short gives a warning."""
    recording = open_file(Path(path))
    if recording.warning:
        warnings.warn(recording.warning, stacklevel=2)
    return recording


def open_file(
    path: Path, progress: Callable[[float], None] = lambda share: None, into: Recording | None = None
) -> Recording:
    """The caller must show the recording's `warning`, if it has one. `into` must be empty."""
    reader, recording = file.Reader(path), Recording() if into is None else into
    loader = Loader(recording, lambda: (event for events in file.Reader(path) for event in events))
    try:
        for events in filter(None, reader):
            if recording.pages.disk_error or recording.pages.written_bytes > recording.pages.most_on_disk:
                loader.finish()
                raise OutOfRoom(read_only_in_part(path.name, recording))
            loader.add(events)
            progress(reader.share_read)
        loader.finish()
    except Damage as damage:
        raise file.FORMAT.refusal(path, damage) from None
    if reader.is_cut_short:
        frame = recording.outline.last_frame
        end = f"frame {frame:,}, the last whole one" if frame else "its set-up, as it has no whole frame"
        recording.warning = f"{path.name} was cut short while it was written or copied. It ends after {end}."
    return recording


class Loader:
    """Raises Damage, which names the step, unless the events make a sound recording."""

    def __init__(self, recording: Recording, read_all: Callable[[], Iterable[ev.Event]]) -> None:
        self.recording = recording
        self._catalog = Catalog()  # knows only what has been declared by the step that is being checked
        self._read_all: Callable[[], Iterable[ev.Event]] | None = read_all
        self._rows = self._count = self._step = 0
        self._event: ev.Event | None = None

    def add(self, events: list[ev.Event]) -> None:
        self._count_rows(events)
        steps = [event for event in events if type(event) not in ev.NO_STEPS]
        if self._read_all:
            self._catalog.sources += [event for event in events if isinstance(event, ev.SourceRead)]
        require(self._count or not steps or type(steps[0]) is ev.Snapshot, _NO_SNAPSHOT)
        with self._naming_the_step():
            for step, event in enumerate(steps, self._count):
                self._step, self._event = step, event
                _declare(self._catalog, event)
                if problem := bad_reference(event, self._catalog) and self._problem_of(event):
                    raise Damage(problem)
                if step and type(event) is ev.Snapshot:
                    raise Damage("only the first step may be a snapshot")
            if steps:
                self._step, self._event = self._count, steps[0]
            self._count += len(steps)
            self.recording.extend(events)
            self.recording.prepare(self._apply)

    def finish(self) -> Recording:
        require(self._count, _NO_SNAPSHOT)
        with self._naming_the_step():
            require(not self.recording.replay_all(self._apply).hole, "the hole that it leaves is not filled")
        return self.recording

    def _problem_of(self, event: ev.Event) -> str | None:
        """A source file may come after the steps that name it, which takes one more pass to find out."""
        if read_all := self._read_all:
            self._catalog.sources = [one for one in read_all() if isinstance(one, ev.SourceRead)]
            self._read_all = None
        return bad_reference(event, self._catalog)

    def _count_rows(self, events: list[ev.Event]) -> None:
        """A long run may make any number of rows, as long as it deletes them again."""
        new = sum(map(_rows_allocated, events))
        if self._count and self._rows + new > MOST_ROWS:
            with self._naming_the_step():
                tables = self.recording.replay_all(self._apply).storage.tables.values()
            self._rows = sum(table.capacity for table in tables)
        self._rows += new
        if self._rows > MOST_ROWS:
            raise too_many_rows()

    def _apply(self, state: State, event: ev.Event) -> None:
        self._step, self._event = state.step + 1, event
        leave_nested(event, state)
        check(state, event)
        apply(state, event)

    @contextmanager
    def _naming_the_step(self) -> Iterator[None]:
        try:
            with refusals_as_damage():
                yield
        except TooLarge:
            raise
        except Damage as problem:
            raise Damage(f"at step {self._step:,} ({type(self._event).__name__}), {problem}") from None


def _declare(catalog: Catalog, event: ev.Event) -> None:
    """Each number must be declared before it is used, and only once."""
    kinds, systems = len(catalog.registry.kinds), len(catalog.systems)
    if isinstance(event, ev.TableCreated):
        require(event.table not in catalog.types, f"the number {event.table} was another table's")
    elif isinstance(event, ev.Snapshot):
        require(all(table.id >= 0 for table in event.tables), "a table's number is negative")
        require(all(store.id < 0 for store in event.sparse), "a sparse set's number is not negative")
    elif not isinstance(event, ev.KindDeclared | ev.SystemDeclared):
        return
    catalog.learn(event)
    for kind in catalog.registry.kinds[kinds:]:
        check_kind(kind.index, kind.spec)
    for number, system in enumerate(catalog.systems[systems:], systems):
        require(system.system == number, f"the next system is {number}, not {system.system}")
    if isinstance(event, ev.Snapshot) and not bad_reference(event, catalog):
        check_snapshot(event)


def _rows_allocated(event: ev.Event) -> int:
    match event:
        case ev.EntitiesSpawned():
            return event.entities.size
        case ev.TableGrown():
            return event.new // 4  # it doubles, and its rows are counted where they are made
        case ev.Snapshot():
            return sum(store.capacity for store in event.tables + event.sparse)
    return 0
