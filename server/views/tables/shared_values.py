"""What a table's rows get from other entities: from their prefabs, and in a callback from any source."""

from dataclasses import dataclass, field

from ecstep import events as ev
from ecstep.events.ids import Id
from ecstep.storage.inheritance import base_with, inherited
from ecstep.storage.table import Table

from ...viewer.moment import Moment
from .holdings import Holding, shared_holding

MOST_INHERITED = 6


@dataclass
class Shared:
    """The lines under a card's rows."""

    inherited: list[Holding] = field(default_factory=list)
    hidden: int = 0  # the inherited ids that are left out
    fetched: list[Holding] = field(default_factory=list)  # what the callback gets from other sources
    spare: int = 0  # the lines that are kept free for other callbacks


def shared_fields(moment: Moment) -> list[tuple[int, Id]]:
    """Return the source and id of each field that the running callback shares, as long as it is there."""
    callback, storage = moment.state.callback, moment.state.storage
    found = dict.fromkeys((one.source, one.id) for one in callback.shared) if callback else ()
    return [
        (source, id_) for source, id_ in found if storage.index.is_alive(source) and storage.has(source, id_)
    ]


def shared_by(moment: Moment, table: Table, room: int, only_used: bool) -> Shared:
    """`room` is the number of lines to keep for callbacks. With `only_used`, the others are only counted."""
    callback = moment.state.callback
    used = shared_fields(moment) if callback and callback.table == table.id else []
    bases = inherited(moment.state.storage, table.ids) if table.has_base else {}
    passed = [(base, id_) for id_, base in bases.items()]
    shown = [one for at, one in enumerate(passed) if one in used or not (only_used or at >= MOST_INHERITED)]
    fetched = [one for one in used if one not in passed]

    def line(source: int, id_: Id) -> Holding:
        return shared_holding(moment, source, id_)._replace(is_used=(source, id_) in used)

    return Shared(
        [line(*one) for one in shown],
        len(passed) - len(shown),
        [line(*one) for one in fetched],
        max(0, room - len(fetched)),
    )


def overridden_base(moment: Moment, table: Table, id_: Id) -> int:
    """Return the base whose value the rows would share if they did not own this id, or 0."""
    is_inherited = table.has_base and moment.catalog.registry.kinds[id_[0]].is_inherited
    return base_with(moment.state.storage, table.pairs, id_) if is_inherited else 0


def depths(moment: Moment) -> dict[int, int]:
    """Return the depth of each table that the running system's cascade has reached so far."""
    system, section = moment.state.system, moment.section
    if system == ev.NO_SYSTEM or not any(term.cascade for term in moment.catalog.systems[system].terms):
        return {}

    def visits() -> list[tuple[int, int, int]]:
        events = enumerate(moment.recording.events(section.first, section.stop), section.first)
        return [
            (step, event.table, event.depth)
            for step, event in events
            if isinstance(event, ev.CallbackStarted) and event.depth is not None
        ]

    known = moment.remember("depths", (section.first, section.stop), visits)
    return {table: depth for step, table, depth in known if step <= moment.step}
