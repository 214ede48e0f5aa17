"""A callback that the header saw, as a step."""

from .... import events as ev
from ....events.ids import EVERY
from . import records as rec
from .traced import TracedWorld


def seen_callback(
    world: TracedWorld, system: ev.SystemDeclared, visit: rec.Visit
) -> ev.CallbackStarted | None:
    """Return None for rows that are hidden, or that an immediate system has put there itself."""
    if visit.length == rec.NONE:
        return None
    event = ev.CallbackStarted(system.system, ev.ROOT, 0, 0, stage=visit.worker)
    if visit.table != rec.NONE:
        table = world.ids.shape(visit.table).table
        count = 0 if table is None else min(visit.length, world.storage.tables[table].count - visit.start)
        if table is None or count <= 0:
            return None
        event.table, event.start, event.count = table, visit.start, count
    for index, number, source in visit.fields:
        if index < len(system.terms):
            id_ = world.ids.id_of(world.ids.traced_id(number))
            if id_[1] > 0 and (id_[0], EVERY) in system.terms[index].ids:
                event.pairs += (id_,)
            if source and id_[1] >= 0 and world.owns(source, id_):
                event.shared += (ev.SharedField(index, id_, source),)
    return event
