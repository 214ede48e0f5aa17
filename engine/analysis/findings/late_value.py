"""late-value: a system reads another entity's value, and only afterwards is that value brought up to date."""

from functools import partial
from operator import attrgetter

import numpy as np

from ... import events as ev
from ...events.base import Data
from ...events.ids import Id
from ...events.terms import Term
from ...narration import facts, wording
from ...recording.recording import Recording
from ...recording.touched import Entities
from .check import Check, Words
from .frame import Act, Cell, Frame, Write
from .influence import Influence
from .source.sources import Sources, line_in_file_of


class _Reading(Data):
    act: Act
    read: ev.Read
    children: Entities = ()  # those for whom it is their parent's value
    is_for_own_rows: bool = False  # and not for children that the system has found in another way
    term: Term | None = None  # if the query has handed the value over, and no get()

    @property
    def child(self) -> int:
        return int(self.children[0]) if len(self.children) else 0


def _is_read(term: Term) -> bool:
    """Systems that add to a singleton or a prefab may do so in any order."""
    return term.access in ("default", "in") or (term.access == "inout" and term.up == "ChildOf")


_Readings = dict[tuple[int, int, int], _Reading]  # by system, site and child


class LateValue(Check):
    kind = "late-value"
    needs = ()
    trusts_callbacks = True
    uses_reads = True

    def __init__(self, recording: Recording, sources: Sources) -> None:
        super().__init__(recording, sources)
        self._has_parents, self._types_read = False, 0
        # For each note, the later writers and their places in the frame.
        self._writers: dict[tuple[int, Id], dict[int, int]] = {}
        self._loops: set[tuple[int, int, Id]] = set()  # a reader, a writer that builds on it, and the id

    def look_at(self, frame: Frame) -> None:
        self._frame = frame
        registry, types = self.names.registry, self.names.types
        if not self._has_parents and len(types) > self._types_read:
            kinds = {kind for ids in types.values() for kind, _ in ids}
            self._has_parents, self._types_read = (
                bool(kinds & {registry.parent, registry.child_of}),
                len(types),
            )
        self._of_entities: dict[Id, dict[int, dict[str, _Readings]]] = {}
        self._of_stores: dict[tuple[Id, int], dict[int, Act]] = {}  # the columns that queries used, by system
        self._noted: dict[tuple[int, Id], set[int]] = {}  # rows of those that are counted, by reader
        self._last_write = {act.event.id: act.step for act in frame.acts if isinstance(act.event, Write)}
        self._last_write.pop((self.names.registry.parent, 0), None)
        for section in frame.sections:
            acts, shared = frame.acts_of[section.first], frame.shared_fields.get(section.first, [])
            if section.kind == "system" and self._last_write and (acts or shared):
                acts = [act for act in acts if not act.place.observer]
                shared = [one for one in shared if _is_read(one[1])]
                self._terms = {id(act): term for act, term in shared}
                self._look_at_run(sorted([*(act for act, _ in shared), *acts], key=attrgetter("step")))

    def _look_at_run(self, acts: list[Act]) -> None:
        self._late: dict[tuple[Id, int], tuple[_Reading, Act, Cell]] = {}  # by the parent's id and the child
        self._latest: dict[tuple[int, Id], _Reading] = {}  # of each line and id
        for act in acts:
            match event := act.event:
                case ev.Read(verb="get") if self._late or self._may_be_outdated(act, event.id):
                    rows = self._frame.own_rows(act) if self._has_parents else ()
                    term = self._terms.get(id(act))
                    are_children = (
                        term.up == "ChildOf" if term else self._parent_of(act, rows) == event.entity
                    )
                    reading = _Reading(act, event, rows if are_children else (), are_children, term)
                    self._latest[event.site, event.id] = reading
                    self._remember(reading)
                case ev.Read(verb="columns"):
                    store = -event.id[0] if self.names.registry.kinds[event.id[0]].sparse else event.table
                    self._of_stores.setdefault((event.id, store), {})[act.place.system] = act
                case _ if (self._of_entities or self._of_stores) and isinstance(event, Write):
                    self._check_columns(act, event)
                    self._check_entities(act, event)
                    if self._has_parents and any(not one.is_for_own_rows for one in self._latest.values()):
                        self._find_children(act, event)
        for reading, write, cell in sorted(self._late.values(), key=lambda late: late[0].act.step):
            words, read = partial(self._parent_words, reading, write, cell), reading.read
            sites = read.site, write.event.site
            self.report((write.place.system, read.id), reading.act.step, words, sites, reading.children)

    def _may_be_outdated(self, act: Act, id_: Id) -> bool:
        """A write in the same run matters only if the value may be a parent's."""
        return self._last_write.get(id_, 0) > (act.step if self._has_parents else act.place.section.stop - 1)

    def _parent_of(self, act: Act, entities: Entities) -> int:
        """Return 0 unless the first and the last have the same."""
        parents = {self._frame.parent_of(act, int(entities[at])) for at in (0, -1)} if len(entities) else ()
        return next(iter(parents)) if len(parents) == 1 else 0

    def _remember(self, reading: _Reading) -> None:
        act, read = reading.act, reading.read
        self._late.pop((read.id, reading.child), None)  # it has caught up
        if not self._frame.is_own_row(act, read.entity):
            fields = self.names.registry.fields_of(read.id)
            used = (self.sources.attributes_in_system if reading.term else self.sources.fields_used)(
                read.site
            )
            by_field = self._of_entities.setdefault(read.id, {}).setdefault(read.entity, {})
            for name in fields if used is None else used & fields.keys():
                by_field.setdefault(name, {})[act.place.system, read.site, reading.child] = reading

    def _find_children(self, act: Act, event: Write) -> None:
        """A system that walks the hierarchy by itself shows whom a reading was for by what it writes."""
        written = (
            self._frame.entities_written(act, event)
            if isinstance(event, ev.ColumnWritten)
            else [event.entity]
        )
        parent, fields = (
            self._parent_of(act, written),
            event.new if isinstance(event, ev.ValueSet) else [event.field],
        )
        for reading in self._latest.values():
            if reading.read.entity == parent and any(self._is_from(reading, act, name) for name in fields):
                self._remember(_Reading(reading.act, reading.read, written))

    def _is_from(self, reading: _Reading, write: Act, field: str) -> bool:
        flow = self.sources.flow(write.event.site, field)
        return not flow or line_in_file_of(reading.read.site, write.event.site) in flow.lines_of_gets

    def _check_entities(self, act: Act, event: Write) -> None:
        readings = self._of_entities.get(event.id)
        for cell in self._frame.cells(act, readings) if readings else ():
            if readings and repr(cell.old) != repr(cell.new):  # NaN too
                for reading in readings[cell.entity].pop(cell.field, {}).values():
                    if reading.act.place.system != act.place.system:
                        self._note(event.id, reading.act, act, cell, (cell.entity,))
                    elif reading.child and self._updates_parent(reading, act, cell):
                        self._late.setdefault((event.id, reading.child), (reading, act, cell))

    def _updates_parent(self, reading: _Reading, act: Act, cell: Cell) -> bool:
        """This is false where children add to their parent's value, since each must read it first."""
        if reading.is_for_own_rows:
            return self._frame.is_own_row(act, cell.entity)
        latest = self._latest[reading.read.site, reading.read.id]
        return not (latest.read.entity == cell.entity and self._is_from(reading, act, cell.field))

    def _check_columns(self, act: Act, event: Write) -> None:
        readers = self._of_stores.get((event.id, event.store), {})
        for system, read in list(readers.items()):
            if system == act.place.system:
                del readers[system]  # the loop is there to write them
                continue
            changed = self._changed(act, event, noted := self._noted.setdefault((system, event.id), set()))
            used = self.sources.attributes_near(read.event.site)
            if len(changed) and (cell := self._first_change(act, int(changed[0]), used)):
                if isinstance(event, ev.ColumnWritten):
                    del readers[system]  # its other fields would count the same rows again
                else:
                    noted.add(cell.entity)
                self._note(event.id, read, act, cell, changed)

    def _changed(self, act: Act, event: Write, noted: set[int]) -> Entities:
        if not isinstance(event, ev.ColumnWritten):
            return () if event.entity in noted else (event.entity,)
        entities = self._frame.entities_written(act, event)
        is_new = (event.old != event.new)[: len(entities)]
        changed: Entities = entities[is_new & ~np.isin(entities, list(noted)) if noted else is_new]
        return changed

    def _first_change(self, act: Act, entity: int, used: set[str] | None) -> Cell | None:
        cells = self._frame.cells(act, [entity])
        return next(
            (one for one in cells if one.old != one.new and (used is None or one.field in used)), None
        )

    def _is_loop(self, id_: Id, read: Act, write: Act) -> bool:
        """If the writer builds on what the reader wrote, as in any simulation, their order is right."""
        key = read.place.system, write.place.system, id_
        if key not in self._loops and self._frame.derived(Influence).reaches(
            read.place.section, write.place.section, id_
        ):
            self._loops.add(key)
        return key in self._loops

    def _note(self, id_: Id, read: Act, write: Act, cell: Cell, entities: Entities) -> None:
        if self._is_loop(id_, read, write):
            return
        cause = read.place.system, id_
        writers = self._writers.setdefault(cause, {})
        words = partial(self._system_words, id_, read, write, cell, writers)
        sites = read.event.site, write.event.site
        if self.report(cause, read.step, words, sites, entities, "note", ("reads early", *cause)):
            writers[write.place.system] = self._frame.sections.index(write.place.section)

    def _parent_words(self, reading: _Reading, write: Act, cell: Cell) -> Words:
        names, system, child = self.names, write.place.system, reading.child
        id_, site = reading.read.id, reading.read.site
        old, new = wording.field_change(names, id_, cell.field, cell.old or 0, cell.new)
        where = f" at {place}" if (place := wording.place(names, write.event.site)) else ""
        what = (
            f"{self.at(system, site)} reads {names.field(id_, cell.field)} of "
            f"{names.entity(cell.entity)} for its "
            f"child {names.entity(child)} while that is {old}, and only then changes it to {new}{where}. "
            "So the child is a frame behind its parent."
        )
        return what, self.say(facts.LateParent(system, id_, reading.is_for_own_rows, bool(reading.term)))

    def _system_words(self, id_: Id, read: Act, write: Act, cell: Cell, writers: dict[int, int]) -> Words:
        names, reader = self.names, read.place.system
        old, new = wording.field_change(names, id_, cell.field, cell.old or 0, cell.new)
        others = [system for system in writers if system != write.place.system]
        what = (
            f"{self.at(reader, read.event.site)} reads {names.entity(cell.entity)}'s "
            f"{names.field(id_, cell.field)} as {old}, and later in the frame "
            f"{self.at(write.place.system, write.event.site)} changes it to {new}."
        ) + (
            f" It also reads {names.id(id_)} ahead of {wording.all_systems(names, others)}." if others else ""
        )
        last = max(writers, key=writers.__getitem__)
        return what, (
            f"If it needs this frame's value, {self.say(facts.Reorder(reader, 'after', last))}. "
            f"The systems that it passes then get what {names.system(reader)} writes a frame later."
        )
