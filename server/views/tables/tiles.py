"""In a scene that traces reads, a small card lays its rows out as tiles, so that a whole walk is in view."""

from ecstep import events as ev
from ecstep.storage.index import SLOT
from ecstep.storage.presence import PresenceSlots

from ...viewer.moment import Moment
from .cards import Card, MapEntry
from .layout import MOST_TILES
from .memory import running_traffic


def mark_visits(moment: Moment, cards: list[Card]) -> None:
    traffic, event, state = running_traffic(moment), moment.event, moment.state
    questions = (
        {"seen": traffic.visited, "useful": traffic.changed, "wasted": traffic.wasted} if traffic else {}
    )
    marked = {mark: ask(moment.step) for mark, ask in questions.items()}
    for card in cards:
        walk = state.walk if state.walk and state.walk.store == card.store else None
        if walk:
            card.marks.append("visited")
        for row in (row for row in card.rows if row.kind == "live"):
            if row.cells or walk:
                row.marks += [mark for mark, entities in marked.items() if row.entity in entities]
            if row.cells and isinstance(event, ev.SlotVisited) and row.entity == event.entity:
                row.marks.append("subject")
            if walk:
                if row.index == state.slot:
                    row.marks.append("cursor")
                row.marks += (
                    ["in-slice"] if walk.parts > 1 and 0 <= row.index - walk.start < walk.count else []
                )
                if walk.parts == 1 and row.index >= walk.count:
                    row.marks.append("appended")
            if isinstance(event, ev.ValueRead) and (event.store, event.row) == (card.store, row.index):
                label = moment.catalog.field(event.id, event.field)
                for cell in row.cells:
                    cell.is_read = cell.field == label


def add_map(moment: Moment, cards: list[Card]) -> None:
    """Only a scene's one presence array shows its map: several would crowd the tables out."""
    storage = moment.state.storage
    arrays = [one for one in storage.sparse.values() if isinstance(one, PresenceSlots)]
    if len(arrays) != 1 or storage.index.size > MOST_TILES:
        return
    (array,), event, changed = arrays, moment.event, set()
    if isinstance(event, ev.SparseInserted | ev.SparseRemoved | ev.MemberTested):
        changed = {event.entity, event.swapped if isinstance(event, ev.SparseRemoved) else 0}
    living = [e for table in storage.tables.values() for e in table.entities[: table.count].tolist()]
    card = next(card for card in cards if card.store == array.id)
    card.slot_map = [
        MapEntry(moment.catalog.entity(entity), array.rows.get(entity), entity in changed)
        for entity in sorted(set(living), key=lambda entity: entity & SLOT)
    ]
