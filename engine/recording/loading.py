"""Open a saved recording, and make sure that all of it replays before anyone looks at it."""

import warnings
from os import PathLike
from pathlib import Path

from .. import events as ev
from ..errors import EcsError
from . import file
from .catalog import Catalog
from .checks import MOST_ROWS, Damage, check, check_kind, check_snapshot, require, too_many_rows
from .recording import Recording
from .references import bad_reference
from .replay import apply, leave_nested
from .state import State


def load(path: str | PathLike[str]) -> Recording:
    """Open a saved recording. Nothing in the file is run. One that was cut short gives a warning."""
    recording = open_file(Path(path))
    if recording.warning:
        warnings.warn(recording.warning, stacklevel=2)
    return recording


def open_file(path: Path) -> Recording:
    """The caller must show the recording's `warning`, if it has one."""
    reader = file.Reader(path)
    try:
        recording = checked_recording([event for events in reader for event in events])
    except Damage as damage:
        raise file.FORMAT.refusal(path, damage) from None
    if reader.is_cut_short:
        frame = recording.outline.sections[-1].frame
        end = f"frame {frame:,}, the last whole one" if frame else "its set-up, as it has no whole frame"
        recording.warning = f"{path.name} was cut short while it was written or copied. It ends after {end}."
    return recording


def checked_recording(events: list[ev.Event]) -> Recording:
    """Raise Damage, which names the step, unless these events make a sound recording."""
    if sum(map(_rows_allocated, events)) > MOST_ROWS:
        raise too_many_rows()
    steps = [event for event in events if type(event) is not ev.SourceRead]
    require(steps and type(steps[0]) is ev.Snapshot, "its first step is not a snapshot")
    catalog, recording = Catalog(), Recording()
    catalog.sources = [event for event in events if isinstance(event, ev.SourceRead)]
    step = 0

    def apply_checked(state: State, event: ev.Event) -> None:
        nonlocal step
        step = state.step + 1
        leave_nested(event, state)
        check(state, event)
        apply(state, event)

    try:
        for step, event in enumerate(steps):
            _declare(catalog, event)
            if problem := bad_reference(event, catalog):
                raise Damage(problem)
            require(step == 0 or type(event) is not ev.Snapshot, "only the first step may be a snapshot")
        step = 0
        recording.extend(events)
        require(not recording.replay_all(apply_checked).hole, "the hole that it leaves is not filled")
    except (Damage, EcsError, LookupError, ValueError, TypeError, OverflowError) as error:
        problem = error.problem.rstrip(".") if isinstance(error, EcsError) else str(error)
        if not isinstance(error, Damage | EcsError):  # the storage itself has refused it
            problem = f"it does not fit the world ({type(error).__name__}: {problem})"
        raise Damage(f"at step {step:,} ({type(steps[step]).__name__}), {problem}") from None
    return recording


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
