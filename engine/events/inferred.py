"""Events of a recording that was made by watching a program from outside, where some things are inferred."""

from typing import Literal

from .about import About
from .base import Entities, Entity, Event, SystemNumber
from .commands import BulkApplied, BulkEnqueued, CommandApplied, Enqueued
from .storage import RowsReordered


class EffectExpected(Enqueued):
    """The queue itself cannot be seen. Its entry is something that the next merge was seen to do."""


class EffectsExpected(BulkEnqueued):
    pass


class EffectLanded(CommandApplied):
    pass


class EffectsLanded(BulkApplied):
    pass


class Unexplained(Event):
    """The program's storage differs from the replay. The steps that this one causes make them equal."""

    entities: Entities
    # "paused" if the frames before were not recorded, "unqueued" if a merge does what no known command asks,
    # "unmarked" if the program has hidden it from the engine's own detection of changes
    why: Literal["unseen", "paused", "unqueued", "unmarked"] = "unseen"
    observers: tuple[SystemNumber, ...] = ()  # that have just run, and so may have written these values

    about = About("leads", tone="danger", breaks="unexplained change")
    work = 5


class RowsSettled(RowsReordered):
    """The moves before it were seen only as a whole. Their real order has left the rows like this."""

    about = About("places rows", tone="storage", breaks=None)


class NamesGiven(Event):
    """Entities are named otherwise than by their creation. A name holds for the whole recording."""

    names: dict[Entity, str]

    about = About("declares", tone="declare", breaks=None)
