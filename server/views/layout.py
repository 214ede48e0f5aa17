"""How much room each card needs during a spread, so that no card moves from step to step."""

from dataclasses import dataclass

import numpy as np

from ecstep import events as ev
from ecstep.storage.table import ROOT

from .moment import Moment

_RESIZES = {
    ev.TableCreated,
    ev.RowMoved,
    ev.EntitiesSpawned,
    ev.RowsMoved,
    ev.TableDeleted,
    ev.TableGrown,
    ev.EntityCreated,
}


MOST_CARDS = 16
MANY_ROWS = 1_000


@dataclass(eq=False)
class Layout:
    most_rows: dict[int, int]  # by table, in creation order
    deleted_at: dict[int, int]
    has_typeless: bool
    outgrown: ev.TableGrown | None  # the first table that grows under a running callback

    @property
    def needs_map(self) -> bool:
        return len(self.most_rows) > MOST_CARDS

    @property
    def is_large(self) -> bool:
        return self.needs_map or sum(self.most_rows.values()) >= MANY_ROWS


def layout(moment: Moment) -> Layout:
    first, stop = moment.sections[0].first, moment.sections[-1].stop
    return moment.remember("layout", (first, stop), lambda: _measure(moment, first, stop))


def _measure(moment: Moment, first: int, stop: int) -> Layout:
    recording = moment.recording
    most = {table.id: table.count for table in recording.state_at(first).storage.tables.values()}
    deleted_at, outgrown = {}, None
    for step, event in enumerate(recording.events(first + 1, stop), first + 1):
        if type(event) not in _RESIZES:
            continue
        reached: dict[int, int] = {}
        if isinstance(event, ev.TableCreated):
            reached = {event.table: 0}
        elif isinstance(event, ev.RowMoved):
            reached = {event.table: event.row + 1}
        elif isinstance(event, ev.EntitiesSpawned):
            reached = {event.table: event.row + event.count}
        elif isinstance(event, ev.RowsMoved):
            # An upper bound, since the event does not say how full its tables were.
            tables, counts = np.unique(event.tables, return_counts=True)
            reached = {t: most.get(t, 0) + n for t, n in zip(tables.tolist(), counts.tolist(), strict=True)}
        elif isinstance(event, ev.TableDeleted):
            deleted_at[event.table] = step
        elif isinstance(event, ev.EntityCreated):
            reached = {ROOT: 1}
        elif isinstance(event, ev.TableGrown) and event.iterated:
            outgrown = outgrown or event
        for table, rows in reached.items():
            most[table] = max(most.get(table, 0), rows)
    has_typeless = most.pop(ROOT) > 0
    return Layout(most, deleted_at, has_typeless, outgrown)
