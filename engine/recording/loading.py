"""Open a saved recording, and make sure that all of it replays before anyone looks at it."""

from os import PathLike
from pathlib import Path

from .. import events as ev
from ..ecs.recorder import split_site
from ..errors import EcsError
from ..narration import narrate
from . import file
from .recording import Recording

_MOST_ROWS = 1 << 25


def load(path: str | PathLike[str]) -> Recording:
    """The recording that `save` wrote. Nothing in the file is run."""
    path = Path(path)
    events = file.read(path)
    if sum(map(_rows_allocated, events)) > _MOST_ROWS:
        raise EcsError(f"{path.name} is too large: its world has more than {_MOST_ROWS:,} rows.")
    recording = Recording()
    recording.extend(events)
    try:
        recording.state_at(len(recording) - 1)
        for event in recording.events(0, len(recording)):
            narrate(event, recording.catalog)
            if event.site:
                recording.catalog.sources[split_site(event.site)[0]]
    except Exception as error:  # well-typed events that do not add up can fail anywhere in the storage
        raise file.damaged(path, f"its steps do not fit together ({type(error).__name__})") from None
    return recording


def _rows_allocated(event: ev.Event) -> int:
    match event:
        case ev.EntitiesSpawned():
            return abs(event.count)
        case ev.TableGrown():
            return abs(event.new) // 4  # it doubles, and its rows are counted where they are made
        case ev.Snapshot():
            return sum(abs(store.capacity) for store in event.tables + event.sparse)
    return 0
