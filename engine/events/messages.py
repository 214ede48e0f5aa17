"""Events of messages, which wait in a resource for a short time, and which each system reads for itself."""

from .about import About
from .base import Count, Entity, Event
from .ids import Id


class MessagesWritten(Event):
    entity: Entity  # that holds the resource
    id: Id  # of the resource
    count: Count = 0  # 0 if all that is known is that a system which can write them has changed the resource
    texts: tuple[str, ...] = ()  # of the first few

    about = About("surprises", tone="queue", breaks="message")


class MessagesExpired(Event):
    """The oldest of a resource's messages are dropped, whether they were read or not."""

    entity: Entity
    id: Id
    writes: Count  # how many steps have written them
    frame: Count  # in which, or after which, the first was written
    count: Count = 0  # 0 if it is not known

    about = About("surprises", tone="queue", breaks="expired message")
