"""Events of observers and hooks. Both are declared by SystemDeclared, and numbered with the systems."""

from .about import About, Before, Touched
from .base import Count, Entity, Event, SystemNumber
from .ids import Id, IdPattern


def _touched_as_a_whole(event: "ObserverStarted | Announced | UnsetRead", before: Before) -> Touched:
    return Touched((event.entity,), (event.id,), (), [*before.fields_of(event.id).values()])


class ObserverStarted(Event):
    """An observer or hook runs for one entity. The steps that it takes are those whose cause this is."""

    system: SystemNumber
    why: str  # OnAdd, OnSet, OnRemove, or the name of a custom event
    entity: Entity
    id: IdPattern  # the one that woke it

    about = About("surprises", tone="observer", breaks="observer")
    touched = _touched_as_a_whole


class Announced(Event):
    """`modified` or `emit` is called where changes are not queued. `why` is OnSet or the custom event."""

    why: str
    entity: Entity
    id: Id

    about = About("surprises", tone="observer", breaks=None)
    touched = _touched_as_a_whole


class UnsetRead(Event):
    """An OnAdd observer or hook reads the component that is being added."""

    entity: Entity
    id: Id
    field: str = ""  # empty for a `get`, which copies all fields

    about = About("surprises", tone="danger", breaks=None)
    touched = _touched_as_a_whole


class ObserverLoop(Event):
    """Observers that keep triggering each other are stopped, and their waiting commands are dropped."""

    cycle: tuple[SystemNumber, ...]
    rounds: Count
    dropped: Count

    about = About("tells", tone="danger", breaks="observer loop")
