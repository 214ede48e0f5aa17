"""Each run of a system in one frame: what it was able to use, and what it changed."""

from collections.abc import Collection, Hashable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .... import events as ev
from ....events.fields import Array, Value
from ....events.ids import Id
from ....narration import facts, say, wording
from ....query.access import Use, use_of
from ....recording.catalog import Catalog
from ....recording.sections import Section
from ....recording.touched import entities_of
from ....storage.storage import Storage
from ..frame import Act, Frame, Write
from ..reading import as_array

SAMPLES = 16  # of the entities that one system changes in a turn, those whose values are compared
NOBODY = np.zeros(0, ev.ENTITY)


class Change(NamedTuple):
    act: Act
    id: Id
    entity: int
    field: str  # "" if only the number of changes is recorded
    old: Value
    new: Value

    @property
    def system(self) -> int:
        return self.act.place.system

    def author(self, names: Catalog) -> str:
        return wording.at(names, self.system, self.act.event.site or names.systems[self.system].site)

    def subject(self, names: Catalog) -> str:
        """Such as `Hero's Transform.translation.x`."""
        label = names.field(self.id, self.field) if self.field else names.id(self.id)
        return wording.owned(names, self.entity, self.id, label)

    def values(self, names: Catalog) -> str:
        """Such as ` from 0 to 2`, if they are known."""
        if not self.field:
            return ""
        old, new = wording.field_change(names, self.id, self.field, self.old, self.new)
        return f" from {old} to {new}"


def named(names: Catalog, system: int) -> str:
    return wording.at(names, system, names.systems[system].site)


class Turn:
    def __init__(self, frame: Frame, section: Section, system: int) -> None:
        self.frame, self.section, self.number = frame, section, system
        self.names = frame.recording.catalog
        self.system = self.names.systems[system]
        self._changed: dict[Id, Array] = {}

    # What it was able to use

    @cached_property
    def resources(self) -> Use:
        return use_of(self.system.resources)

    @cached_property
    def queries(self) -> list[tuple[Use, set[int]]]:
        """Each with the tables in which it had rows."""
        found = [(use_of(terms), set[int]()) for terms in self.system.queries]
        for event in self.frame.recording.events(self.section.first, self.section.stop):
            if type(event) is ev.CallbackStarted:
                found[event.query][1].add(event.table)
        return found

    @cached_property
    def ids(self) -> frozenset[Id]:
        return self.resources.ids.union(*(use_of(terms).ids for terms in self.system.queries))

    @property
    def rows(self) -> Storage:
        """As its turn starts."""
        return self.frame.rows_before(self.section)

    def tables_of(self, entities: Array) -> Array:
        """The dead have -1."""
        index, tables = self.rows.index, np.full(len(entities), -1)
        is_alive = index.are_alive(entities)
        tables[is_alive] = index.tables_of(entities[is_alive])
        return tables

    def usable(self, id_: Id, entities: Array, to_write: bool = False) -> Array:
        """Return those of the entities whose value of this id it can read, or write."""
        if id_ in (self.resources.writable if to_write else self.resources.ids):
            return entities
        tables = [
            table
            for use, its in self.queries
            if id_ in (use.writable if to_write else use.ids)
            for table in its
        ]
        kept: Array = entities[np.isin(self.tables_of(entities), tables)] if tables else NOBODY
        return kept

    @property
    def words(self) -> frozenset[str]:
        return self.frame.sources.words_in(self.system.site, self.system.last_line)

    @property
    def limit(self) -> str:
        return say(facts.UnseenFilter(self.number, self.words), self.names)

    def may_use(self, change: Change) -> bool:
        """A system whose source names some fields of a component is taken to use only those."""
        named_fields = self.words & {_first_part(one) for one in self.names.registry.fields_of(change.id)}
        return not change.field or not named_fields or _first_part(change.field) in named_fields

    # What it changed

    @cached_property
    def writes(self) -> dict[Id, list[Act]]:
        found: dict[Id, list[Act]] = {}
        for act in self.frame.acts_of[self.section.first]:
            event = act.event
            if isinstance(event, Write) and not (type(event) is ev.ValueSet and event.old == event.new):
                found.setdefault(event.id, []).append(act)
        return found

    @cached_property
    def commands(self) -> list[ev.Command | ev.BulkCommand]:
        acts = self.frame.acts_of[self.section.first]
        return [act.event.command for act in acts if isinstance(act.event, ev.Enqueued | ev.BulkEnqueued)]

    @property
    def acts(self) -> bool:
        return bool(self.writes or self.commands)

    def touches(self, entities: Array) -> bool:
        """Say whether it changes one of them, at once or with a command."""
        own = [*map(self.changed, self.writes), *(as_array(entities_of(one)) for one in self.commands)]
        return bool(np.isin(entities, np.concatenate([NOBODY, *own])).any())

    def changed(self, id_: Id) -> Array:
        if id_ not in self._changed:
            parts = [
                self.frame.entities_written(act, act.event)
                if isinstance(act.event, ev.ColumnWritten)
                else np.array(act.event.subjects if isinstance(act.event, Write) else (), ev.ENTITY)
                for act in self.writes.get(id_, ())
            ]
            found = np.sort(np.concatenate([NOBODY, *parts]))  # several times as quick as np.unique
            self._changed[id_] = found[np.append(True, found[1:] != found[:-1])] if len(found) else found
        return self._changed[id_]

    def footprint(self, id_: Id) -> Hashable:
        """It is the same for two turns that change the same fields of the same entities."""
        fields = frozenset(getattr(act.event, "field", "") for act in self.writes[id_])
        return fields, self.changed(id_).tobytes()

    def changes(self, id_: Id, entities: Collection[int]) -> list[Change]:
        """A count of changes stands only for an entity of which no other field has changed."""
        counter = self.names.spec(id_).counter
        found = [
            Change(act, id_, cell.entity, "" if cell.field == counter else cell.field, cell.old, cell.new)
            for act in self.writes.get(id_, ())
            for cell in self.frame.cells(act, entities)
            if cell.old is not None and cell.old != cell.new
        ]
        with_values = {one.entity for one in found if one.field}
        return [one for one in found if one.field or one.entity not in with_values]

    def sample(self, id_: Id, entities: Array) -> list[Change]:
        return self.changes(id_, set(entities[:SAMPLES].tolist()))


def _first_part(field: str) -> str:
    return field.partition(".")[0]


class Turns:
    """Get it with `frame.derived(Turns)`."""

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self.all = [
            Turn(frame, one, one.opener.system)
            for one in frame.sections
            if type(one.opener) is ev.SystemStarted
        ]
        self.of_game = [one for one in self.all if not one.system.of_engine]
        self.of_system: dict[int, list[Turn]] = {}
        self._last_writers: dict[Id, list[Turn]] = {}
        for turn in self.all:
            self.of_system.setdefault(turn.number, []).append(turn)

    @cached_property
    def offered(self) -> list[Turn]:
        """The game's turns, with those that it has let pass for want of a row or a resource."""
        passed = [
            Turn(self.frame, one, one.opener.system)
            for one in self.frame.sections
            if type(one.opener) is ev.SystemSkipped and one.opener.why == "parameter"
        ]
        found = (one for one in (*self.of_game, *passed) if not one.system.of_engine)
        return sorted(found, key=lambda one: one.section.first)

    @cached_property
    def writers(self) -> dict[Id, list[Turn]]:
        found: dict[Id, list[Turn]] = {}
        for turn in self.all:
            for id_ in turn.writes:
                found.setdefault(id_, []).append(turn)
        return found

    def last_writers(self, id_: Id) -> list[Turn]:
        """Of the turns that change the same values, only the last."""
        if id_ not in self._last_writers:
            turns = self.writers[id_]
            last = [*{one.footprint(id_): one for one in turns}.values()] if turns[1:] else turns
            self._last_writers[id_] = last
        return self._last_writers[id_]

    @cached_property
    def skipped(self) -> dict[int, ev.SystemSkipped]:
        """The systems that have had no turn."""
        openers = (one.opener for one in self.frame.sections)
        return {
            one.system: one
            for one in openers
            if type(one) is ev.SystemSkipped and one.system not in self.of_system
        }

    @cached_property
    def messages(self) -> list[tuple[int, ev.MessagesWritten | ev.MessagesExpired]]:
        """Each with its step."""
        first, stop = self.frame.sections[0].first, self.frame.sections[-1].stop
        events = enumerate(self.frame.recording.events(first, stop), first)
        return [
            (step, one) for step, one in events if isinstance(one, ev.MessagesWritten | ev.MessagesExpired)
        ]

    @cached_property
    def message_ids(self) -> set[Id]:
        return {event.id for _, event in self.messages}

    @cached_property
    def uneven_phases(self) -> set[str]:
        """Those that have no run in this frame, or several."""
        systems = self.frame.recording.catalog.systems
        return {
            systems[one.system].phase
            for one in (section.opener for section in self.frame.sections)
            if isinstance(one, ev.SystemStarted | ev.SystemSkipped)
            and (one.repeat or (isinstance(one, ev.SystemSkipped) and one.why == "phase"))
        }

    def between(self, first: Turn, last: Turn) -> Iterator[Turn]:
        return (one for one in self.all if first.section.first < one.section.first < last.section.first)
