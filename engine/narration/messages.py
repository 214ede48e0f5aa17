"""Words for messages."""

from .. import events as ev
from ..recording.catalog import Catalog
from . import wording as w
from .words import Words, usual


def _how_many(count: int) -> str:
    return w.counted(count, "message") if count else "messages"


@usual.register
def _(event: ev.MessagesWritten, names: Catalog) -> Words:
    resource, messages = names.id(event.id), _how_many(event.count)
    if not event.count:
        caption = f"{resource} is changed, as by writing a message. Its messages cannot be read."
        return Words(f"write to {resource}", caption)
    texts = f": {w.listed(event.texts)}" if event.texts else ""
    more = ", among others" if 0 < len(event.texts) < event.count else ""
    return Words(f"write {messages} to {resource}", f"{resource} gets {messages}{texts}{more}.")


@usual.register
def _(event: ev.MessagesExpired, names: Catalog) -> Words:
    resource, messages = names.id(event.id), _how_many(event.count)
    return Words(
        f"{resource} drops {messages}",
        f"{resource} drops the {messages} of frame {event.frame:,}, which no system can read from now on.",
    )
