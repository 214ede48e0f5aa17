"""Put an event into words: a short line for the log, and one plain sentence on what happened and why."""

from .. import events as ev
from ..recording.catalog import Catalog
from . import commands, engines, inferred, messages, observers, pipeline, storage, stores, values  # noqa: F401 (importing them registers their events)
from .dialect import look_up, say
from .words import Words, usual

__all__ = ["narrate", "say"]

ev.handlers(usual, set(ev.ALL_EVENTS) - ev.NO_STEPS, "its words in narration/")


def narrate(event: ev.Event, names: Catalog) -> Words:
    """The engine's own words come first."""
    books = [] if names.holds("commands") else [inferred.WITHOUT_COMMANDS]
    if not names.holds("operations"):
        books.append(inferred.WITHOUT_OPERATIONS)
    words: Words = look_up(event, names, *books, usual)
    # Where no loop is ever seen, the notes say so once.
    is_unwatched = type(event) is ev.SystemStarted and event.is_matched and not names.holds("access")
    return inferred.unwatched(words) if is_unwatched else words
