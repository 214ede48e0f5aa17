"""Which delete an entity died of, through cascades and dead targets."""

from typing import NamedTuple

from ... import events as ev
from ...recording.recording import Recording
from ...recording.sections import Section
from ...recording.touched import entities_of

_DELETES = ev.defining("deleted")


class Death(NamedTuple):
    system: int
    site: int
    named: int  # the entity that the delete was called on
    through: int = 0  # the dying target that took this one along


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
    for event in recording.events(section.first, section.stop):
        if isinstance(event, ev.CommandApplied | ev.CommandDropped):
            command = event.command
            target = recording.catalog.registry.target_of(command.id, command.values)
            turn = deaths.get(target) or Death(command.system, command.site, command.entity)
        elif isinstance(event, ev.BulkApplied | ev.QueueSwept):
            turn = None
        elif len(event.deleted):
            through = getattr(event, "cascade_from", 0)
            for entity in map(int, event.deleted):
                direct = Death(section.system, event.site, through or entity)
                cause = turn if entries else None
                deaths[entity] = (cause or own.get(through or entity, direct))._replace(through=through)
    return deaths


def last_death(recording: Recording, steps: range, entity: int) -> Death | None:
    for step, event in recording.scan(steps, _DELETES, forward=False):
        if entity in event.deleted:
            return deaths_in(recording, recording.outline.section_at(step))[entity]
    return None
