"""Which delete an entity died of, through cascades and dead targets."""

from typing import NamedTuple

from ... import events as ev
from ...recording.outline import Section
from ...recording.recording import Recording
from ...recording.touched import entities_of
from .merges import system_of


class Death(NamedTuple):
    system: int
    site: int
    named: int  # the entity that the delete was called on
    through: int = 0  # the dying target that took this one along


def _deletes_rows(event: ev.Event) -> bool:
    if type(event) is ev.RowsMoved:
        return bool((event.tables == ev.DELETED).any())
    return isinstance(event, ev.EntityDeleted | ev.EntitiesDeleted)


def deaths_in(recording: Recording, section: Section) -> dict[int, Death]:
    entries = recording.state_at(section.first).waiting if section.kind == "sync" else []
    own = {
        entity: Death(entry.system, entry.site, entity)
        for entry in reversed(entries)
        if entry.op == "delete"
        for entity in map(int, entities_of(entry))
    }
    deaths: dict[int, Death] = {}
    turn: Death | None = None  # the single command whose turn it is, as the cause of what dies
    for step, event in enumerate(recording.events(section.first, section.stop), section.first):
        if isinstance(event, ev.CommandApplied | ev.CommandDropped):
            command = event.command
            target = recording.catalog.registry.target_of(command.id, command.values)
            turn = deaths.get(target) or Death(command.system, command.site, command.entity)
        elif isinstance(event, ev.BulkApplied | ev.QueueSwept):
            turn = None
        elif _deletes_rows(event):
            through = getattr(event, "cascade_from", 0)
            for entity in map(int, recording.touched(step).deleted):
                direct = Death(system_of(section), event.site, through or entity)
                cause = turn if entries else None
                deaths[entity] = (cause or own.get(through or entity, direct))._replace(through=through)
    return deaths


def earlier_death(recording: Recording, before: int, entity: int) -> Death | None:
    """Return None if it died before the first step that is held."""
    for step in range(before, recording.first_step, -1):
        if _deletes_rows(recording.event(step)) and entity in recording.touched(step).deleted:
            return deaths_in(recording, recording.outline.section_at(step))[entity]
    return None
