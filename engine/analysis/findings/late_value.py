"""late-value: a system reads another entity's value, and only afterwards is that value brought up to date."""

from functools import partial
from typing import NamedTuple

from ... import events as ev
from ...events.ids import Id
from ...narration import wording
from ...recording.recording import Recording
from ...recording.touched import Entities
from .advice import all_systems, reorder
from .check import Check, Words
from .frame import Act, Cell, Frame, Write
from .source.sources import Sources, line_in_file_of


class _Reading(NamedTuple):
    act: Act
    children: Entities  # those for whom it is their parent's value

    @property
    def key(self) -> tuple[int, int, int]:
        return self.act.place.system, self.act.event.site, int(self.children[0]) if len(self.children) else 0


_Readings = dict[tuple[int, int, int], _Reading]


class LateValue(Check):
    kind = "late-value"

    def __init__(self, recording: Recording, sources: Sources) -> None:
        super().__init__(recording, sources)
        self._writers: dict[
            tuple[int, Id], dict[int, int]
        ] = {}  # for each note: system -> place in the frame

    def look_at(self, frame: Frame) -> None:
        self._frame = frame
        self._of_entities: dict[Id, dict[int, dict[str, _Readings]]] = {}
        self._of_stores: dict[
            tuple[Id, int], dict[int, Act]
        ] = {}  # the columns that each system's queries used
        self._last_got: dict[int, int] = {}  # the entity that each line has last read
        acts = [act for act in frame.acts if act.place.system != ev.NO_SYSTEM]
        last_write = {act.event.id: act.step for act in acts if isinstance(act.event, Write)}
        last_write.pop((self.names.registry.parent, 0), None)
        late: dict[tuple[Id, int, int], tuple[_Reading, Act, Cell]] = {}
        asked = 0  # the entity whose parent was last looked up
        for act in acts:
            match event := act.event:
                case ev.Read(verb="parent" | "targets"):
                    asked = event.entity
                case ev.Read(verb="get") if late or act.step < last_write.get(event.id, 0):
                    self._last_got[event.site] = event.entity
                    reading = _Reading(act, self._children_reading(act, event.entity, asked))
                    late.pop((event.id, act.place.system, reading.key[2]), None)  # it has caught up
                    self._remember(reading, event)
                case ev.Read(verb="columns"):
                    store = -event.id[0] if self.names.registry.kinds[event.id[0]].sparse else event.table
                    self._of_stores.setdefault((event.id, store), {})[act.place.system] = act
                case _ if isinstance(event, Write):
                    self._check_columns(act, event)
                    for reading, cell in self._outdated_parents(act, event):
                        late.setdefault((event.id, act.place.system, reading.key[2]), (reading, act, cell))
        for (id_, system, _), (reading, act, cell) in sorted(
            late.items(), key=lambda item: item[1][0].act.step
        ):
            words, sites = (
                partial(self._parent_words, id_, reading, act, cell),
                (reading.key[1], act.event.site),
            )
            self.report((system, id_), reading.act.step, words, sites, reading.children)

    def _children_reading(self, act: Act, entity: int, asked: int) -> Entities:
        frame = self._frame
        rows = frame.own_rows(act)
        if len(rows) and frame.parent_of(act, int(rows[0])) == entity == frame.parent_of(act, int(rows[-1])):
            return rows
        return (asked,) if asked and frame.parent_of(act, asked) == entity else ()

    def _remember(self, reading: _Reading, read: ev.Read) -> None:
        if not self._frame.is_own_row(reading.act, read.entity):
            fields, used = self.names.registry.fields_of(read.id), self.sources.fields_used(read.site)
            by_field = self._of_entities.setdefault(read.id, {}).setdefault(read.entity, {})
            for name in fields if used is None else used & fields.keys():
                by_field.setdefault(name, {})[reading.key] = reading

    def _outdated_parents(self, act: Act, event: Write) -> list[tuple[_Reading, Cell]]:
        """Also report the readings of earlier systems that this write outdates."""
        found, readings = [], self._of_entities.get(event.id)
        for cell in self._frame.cells(act, readings) if readings else ():
            if readings and repr(cell.old) != repr(cell.new):  # NaN too
                for reading in readings[cell.entity].pop(cell.field, {}).values():
                    if reading.act.place.system != act.place.system:
                        self._note(event.id, reading.act, act, cell)
                    elif len(reading.children) and self._updates_parent(reading, act, cell):
                        found.append((reading, cell))
        return found

    def _updates_parent(self, reading: _Reading, act: Act, cell: Cell) -> bool:
        """This is false where children add to their parent's value, since each must read it first."""
        if act.place.callback and act.place.callback.count:
            return self._frame.is_own_row(act, cell.entity)
        flow = self.sources.flow(act.event.site, cell.field)
        site = reading.act.event.site
        is_from_it = not flow or line_in_file_of(site, act.event.site) in flow.lines_read
        return not (is_from_it and self._last_got[site] == cell.entity)

    def _check_columns(self, act: Act, event: Write) -> None:
        readers = self._of_stores.get((event.id, event.store), {})
        for system, read in list(readers.items()):
            if system == act.place.system:
                del readers[system]  # the loop is there to write them
            elif cell := self._first_change(act, event, self.sources.attributes_near(read.event.site)):
                del readers[system]
                self._note(event.id, read, act, cell)

    def _first_change(self, act: Act, event: Write, used: set[str] | None) -> Cell | None:
        if isinstance(event, ev.ColumnWritten):
            entities = self._frame.entities_written(act, event)
            among = entities[(event.old != event.new)[: len(entities)]][:1].tolist()
        else:
            among = [event.entity]
        cells = self._frame.cells(act, among)
        return next(
            (one for one in cells if one.old != one.new and (used is None or one.field in used)), None
        )

    def _note(self, id_: Id, read: Act, write: Act, cell: Cell) -> None:
        cause = read.place.system, id_
        writers = self._writers.setdefault(cause, {})
        words = partial(self._system_words, id_, read, write, cell, writers)
        if self.report(cause, read.step, words, (read.event.site, write.event.site), (cell.entity,), "note"):
            writers[write.place.system] = self._frame.sections.index(write.place.section)

    def _parent_words(self, id_: Id, reading: _Reading, write: Act, cell: Cell) -> Words:
        names, (system, site, child) = self.names, reading.key
        old, new = wording.change(cell.old or 0, cell.new)
        where = f" at {place}" if (place := wording.place(names, write.event.site)) else ""
        what = (
            f"{self.at(system, site)} reads {names.field(id_, cell.field)} of "
            f"{names.exactly(cell.entity)} for its "
            f"child {names.exactly(child)} while that is {old}, and only then changes it to {new}{where}. "
            "So the child is a frame behind its parent."
        )
        return what, (
            "Tables are visited in the order of their creation, not from parent to child. Start at the "
            "roots, "
            "and walk down with children(): set each entity's value before you go on to its children."
        )

    def _system_words(self, id_: Id, read: Act, write: Act, cell: Cell, writers: dict[int, int]) -> Words:
        names, reader = self.names, read.place.system
        old, new = wording.change(cell.old or 0, cell.new)
        others = [system for system in writers if system != write.place.system]
        what = (
            f"{self.at(reader, read.event.site)} reads {names.exactly(cell.entity)}'s "
            f"{names.field(id_, cell.field)} as {old}, and later in the frame "
            f"{self.at(write.place.system, write.event.site)} changes it to {new}."
        ) + (f" It also reads {names.id(id_)} ahead of {all_systems(names, others)}." if others else "")
        last = max(writers, key=writers.__getitem__)
        return what, (
            f"If it needs this frame's value, {reorder(names, reader, 'after', last)}. "
            f"The systems that it passes then get what {names.system(reader)} writes a frame later."
        )
