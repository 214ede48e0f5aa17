"""Put an event into words: a short line for the log, and one plain sentence on what happened and why."""

from .. import events as ev
from . import commands, inferred, observers, pipeline, storage, stores, values  # noqa: F401 (importing them registers their events)
from .words import narrate

__all__ = ["narrate"]

ev.handlers(narrate, set(ev.ALL_EVENTS) - {ev.SourceRead}, "its words in narration/")
