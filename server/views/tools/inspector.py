"""Everything about the selected entity at one step."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from ecstep import events as ev
from ecstep.analysis.why import gets
from ecstep.events import ROOT
from ecstep.narration import wording
from ecstep.narration.dialect import dialect
from ecstep.query.access import use_of
from ecstep.storage.inheritance import bases

from ...viewer.engine_parts import engine_parts
from ...viewer.lookup import Lookup
from ...viewer.moment import Moment
from ...viewer.pins import table_pin
from ..tables.holdings import Holding, holdings
from .read_as import Reading, readings
from .tree import Hierarchy

MOST_HOLDINGS, MOST_CHILDREN, MOST_COMMANDS, MOST_SYSTEMS = 60, 12, 8, 24
MOST_PARTS = 16  # of an array whose elements are shown one by one


class Queued(NamedTuple):
    action: str
    who: str


class Place(NamedTuple):
    table: int
    row: int
    type: str
    pin: str


@dataclass
class Inspection:
    """Each list holds the first few, and `more` says how many it leaves out."""

    holdings: list[Holding]
    bases: list[int]  # its prefabs, and theirs
    parent: int
    children: list[int]
    place: Place | None
    queued: list[Queued]
    systems: list[str]  # that can get it, as the Why tab names them
    more: Counter[str]
    readings: dict[int, list[Reading]]  # by kind


def inspection(moment: Moment, entity: int) -> Inspection:
    """The entity must be alive."""
    catalog, storage = moment.catalog, moment.state.storage
    held, children = holdings(moment, entity, MOST_PARTS), Hierarchy(moment.state).children_of(entity)
    held.sort(key=lambda one: catalog.registry.kinds[one.kind].spec.of_engine)
    table, queued = storage.table_of(entity).id, _waiting_for(moment, entity)
    place = Place(table, storage.row_of(entity), catalog.type(table), table_pin(catalog, table))
    resource = engine_parts(catalog).resource_in(table)
    systems = [
        label
        for label, system in sorted(catalog.labelled_systems().items(), key=lambda one: one[1].of_engine)
        if system.role == "system"
        and (
            resource.id in use_of(system.resources).ids
            if resource
            else gets(catalog, storage, system, entity)
        )
    ]
    more = Counter(holdings=len(held), children=len(children), queued=len(queued), systems=len(systems))
    more -= Counter(
        holdings=MOST_HOLDINGS, children=MOST_CHILDREN, queued=MOST_COMMANDS, systems=MOST_SYSTEMS
    )
    return Inspection(
        held[:MOST_HOLDINGS],
        bases(storage, storage.ids_of(entity))[:MOST_CHILDREN],
        storage.parent_of(entity),
        children[:MOST_CHILDREN].tolist(),
        None if table == ROOT else place,
        [_queued(moment, entry) for entry in queued[:MOST_COMMANDS]],
        systems[:MOST_SYSTEMS],
        more,
        {one.kind: readings(moment, catalog.registry.kinds[one.kind]) for one in held[:MOST_HOLDINGS]},
    )


def _waiting_for(moment: Moment, entity: int) -> list[ev.Command | ev.BulkCommand]:
    return [
        entry
        for entry in moment.state.waiting
        if (entry.entity == entity if isinstance(entry, ev.Command) else entity in entry.entities)
    ]


def _queued(moment: Moment, entry: ev.Command | ev.BulkCommand) -> Queued:
    catalog, action = moment.catalog, wording.action(moment.catalog, entry)
    if isinstance(entry, ev.Command) and entry.values:
        action += f" {wording.values(catalog, entry.id, entry.values)}"
    return Queued(action, wording.at(catalog, entry.system, entry.site))


class Absence(NamedTuple):
    text: str
    step: int | None  # the nearest at which it is alive


def absence(moment: Moment, entity: int) -> Absence:
    """Say why an entity is not alive at this step."""
    created, deleted = Lookup(moment).life(entity)
    name, outline = moment.catalog.entity(entity), moment.recording.outline

    def when(step: int) -> str:
        frame = outline.frame_at(step)
        return f"in frame {frame:,}" if frame else "in the set-up"

    words = dialect(moment.catalog)
    if created is not None and created > moment.step:
        return Absence(f"{name} does not exist yet. It is {words.created} {when(created)}.", created)
    if deleted is not None:
        return Absence(f"{name} was {words.deleted} {when(deleted)}.", deleted - 1)
    return Absence(f"{name} is not alive at this step.", None)
