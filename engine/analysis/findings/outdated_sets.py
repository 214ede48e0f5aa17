"""The sets of a frame that are made from an outdated reading, and whether each loses the write before it.

lost-update reports them. stale-read and command-overridden pass over them, so that one cause is one finding.
"""

from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from ... import events as ev
from ...events.base import Data
from ...events.fields import Value
from ...events.ids import Id
from .frame import Act, Cell, Frame, Write
from .source.plain_values import is_followed, is_running_total
from .source.sources import line_in_file_of


class Reading(Data):
    order: int  # among the frame's acts
    act: Act


class Assignment(Data):
    order: int
    act: Act
    cell: Cell

    @property
    def is_queued(self) -> bool:
        return self.cell.old is None

    @property
    def site(self) -> int:
        event = self.act.event
        return event.command.site if isinstance(event, ev.Enqueued | ev.BulkEnqueued) else event.site


class Loss(Data):
    id: Id
    reading: Reading
    first: Assignment
    second: Assignment
    is_plain: bool  # else the second value may include the first


@dataclass
class _Track:
    """What has happened in this frame to one entity's value of one id."""

    readings: dict[int, Reading] = field(default_factory=dict)  # the latest of each line
    changes: dict[str, list[Assignment]] = field(default_factory=dict)

    def value_seen(self, reading: Reading, cell: Cell) -> Value | None:
        later = (one.cell for one in self.changes.get(cell.field, ()) if one.order > reading.order)
        return next(later, cell).old


def _is_reading(event: ev.Event | ev.Read) -> bool:
    return isinstance(event, ev.Missed) or (isinstance(event, ev.Read) and event.verb == "get")


class OutdatedSets:
    """Get it with `frame.derived(OutdatedSets)`."""

    def __init__(self, frame: Frame) -> None:
        self.names, self.sources = frame.recording.catalog, frame.sources
        self.losses: list[Loss] = []
        self.explained: set[tuple[int, int]] = set()  # the step and the site of each such set or lookup
        acts = [act for act in frame.acts if act.place.system != ev.NO_SYSTEM]
        tracks = self._tracks(acts)
        self._syncs = [merge.sync.first for merge in frame.merges]
        self._known_from = 0  # a reading before this may have been repeated, unrecorded
        self._last_query: dict[Id, Reading] = {}  # the latest use of each id's columns in a query
        for order, act in enumerate(acts if tracks else ()):
            match event := act.event:
                case ev.Read(verb="more"):
                    self._known_from = order
                case ev.Read(verb="columns"):
                    self._last_query[event.id] = Reading(order, act)
                case ev.Read() | ev.Missed() if event.entity in tracks.get(event.id, ()) and _is_reading(
                    event
                ):
                    tracks[event.id][event.entity].readings[event.site] = Reading(order, act)
                case ev.Enqueued() | ev.BulkEnqueued() if event.command.id in tracks:
                    self._assign(frame, order, act, event.command.id, tracks[event.command.id])
                case _ if isinstance(event, Write) and event.id in tracks:
                    self._assign(frame, order, act, event.id, tracks[event.id])

    def _tracks(self, acts: list[Act]) -> dict[Id, dict[int, _Track]]:
        """Only a value that is read, and may be assigned twice, needs to be followed."""
        read, once, twice = (set[tuple[Id, int]]() for _ in range(3))
        in_bulk = set()
        for act in acts:
            event = act.event
            if type(event) is ev.Read or type(event) is ev.Missed:
                read.add((event.id, event.entity))
            elif type(event) is ev.ColumnWritten:
                in_bulk.add(event.id)
            elif type(event) is ev.BulkEnqueued:
                in_bulk.add(event.command.id)
            else:
                one: Any = event.command if type(event) is ev.Enqueued else event
                if type(one) is ev.Command and (one.written or not one.values):
                    continue
                (twice if (key := (one.id, one.entity)) in once else once).add(key)
                if (
                    key in twice
                    and type(one) is ev.ValueSet
                    and any(self._kept_at(one, name) for name in one.new)
                ):
                    read.add(key)
        tracks: dict[Id, dict[int, _Track]] = {}
        for id_, entity in read:
            if entity and id_[0] != self.names.registry.parent and (id_ in in_bulk or (id_, entity) in twice):
                tracks.setdefault(id_, {})[entity] = _Track()
        return tracks

    def _assign(self, frame: Frame, order: int, act: Act, id_: Id, tracks: dict[int, _Track]) -> None:
        cells = list(frame.cells(act, tracks))
        for cell in cells:
            track, second = tracks[cell.entity], Assignment(order, act, cell)
            if changes := track.changes.get(cell.field):
                beside = cells if isinstance(act.event, ev.ValueSet) else [cell]
                self._judge(frame, id_, track, changes[-1], second, beside)
        for cell in cells:
            if cell.old != cell.new:
                tracks[cell.entity].changes.setdefault(cell.field, []).append(Assignment(order, act, cell))

    def _judge(
        self,
        frame: Frame,
        id_: Id,
        track: _Track,
        first: Assignment,
        second: Assignment,
        beside: list[Cell],
    ) -> None:
        if missed := self._reading_that_missed(track, first, second):
            self.explained |= {(missed.act.step, missed.act.event.site), (second.act.step, second.site)}
            if not self._is_running_total(second, missed):
                is_plain = self._is_plain_miss(missed, first, second)
                self.losses.append(Loss(id_, missed, first, second, is_plain))
        elif first.act.place.section is second.act.place.section:
            stale = self._stale_reading(track, first, second) or self._stale_cell(frame, first, second)
            if stale:
                self.explained.add((second.act.step, second.site))
            if stale and not self._is_meant(track, stale, first, second, beside):
                self.losses.append(Loss(id_, stale, first, second, self._is_plain(track, first, second)))

    def _reading_that_missed(self, track: _Track, first: Assignment, second: Assignment) -> Reading | None:
        if not first.is_queued or any(first.act.step < sync < second.act.step for sync in self._syncs):
            return None
        for reading in sorted(track.readings.values(), key=lambda one: -one.order):
            if reading.order > first.order and reading.act.place.section is second.act.place.section:
                is_has = isinstance(event := reading.act.event, ev.Missed) and event.verb == "has"
                if not is_has or first.cell.new != second.cell.new or self._adds_up_elsewhere(second):
                    return reading
        return None

    def _adds_up_elsewhere(self, second: Assignment) -> bool:
        """As in `if has(): set(old.points + 5)`, where only the `else: set(5)` has run."""
        flow = self.sources.flow(second.site, second.cell.field)
        return bool(flow and flow.has_branch_that_reads)

    def _stale_reading(self, track: _Track, first: Assignment, second: Assignment) -> Reading | None:
        """Return the reading from before `first` that `second` is computed from, if it has no newer one."""
        flow = self.sources.flow(second.site, second.cell.field)
        used = [one for one in track.readings.values() if getattr(one.act.event, "verb", "") == "get"]
        if flow is None:
            are_sets = not any(
                isinstance(one.act.event, ev.CellWritten | ev.ColumnWritten) for one in (first, second)
            )
            used = [one for one in used if are_sets and one.act.place.section is second.act.place.section]
        elif flow.is_update:
            return None
        elif not flow.takes_copy_from_caller:
            lines = flow.lines_read | (flow.lines_compared if first.site == second.site else set())
            used = [one for one in used if line_in_file_of(one.act.event.site, second.site) in lines]
        latest = max(used, key=lambda one: one.order, default=None)
        return latest if latest and self._known_from <= latest.order < first.order else None

    def _kept_at(self, event: ev.ValueSet, field: str) -> int:
        """Return the line that took from a column the old value which this set uses, or 0."""
        flow = self.sources.flow(event.site, field)
        return flow.kept_cells.get(self.names.kind(event.id[0]), 0) if flow else 0

    def _stale_cell(self, frame: Frame, first: Assignment, second: Assignment) -> Reading | None:
        """Reads of columns are not recorded one by one, so the source must show that this one came first."""
        event, (_, first_line) = second.act.event, ev.split_site(first.site)
        flow = self.sources.flow(second.site, second.cell.field)
        if not (
            flow and isinstance(event, ev.ValueSet) and (line := self._kept_at(event, second.cell.field))
        ):
            return None
        is_earlier = line not in flow.innermost_loop if first.site == second.site else line < first_line
        query = self._last_query.get(event.id)
        if frame.is_own_row(second.act, event.entity):
            is_once = first.act.place.callback is second.act.place.callback
        else:
            is_once = bool(
                query and query.order < first.order and query.act.place.section is second.act.place.section
            )
        read = ev.Read("columns", site=event.site - ev.split_site(event.site)[1] + line)
        return Reading(first.order - 1, replace(second.act, event=read)) if is_earlier and is_once else None

    def _is_meant(
        self, track: _Track, reading: Reading, first: Assignment, second: Assignment, beside: list[Cell]
    ) -> bool:
        """The second value includes the first, or another line puts back what was read."""
        flow, earlier = (self.sources.flow(one.site, one.cell.field) for one in (second, first))
        if flow and is_running_total(flow):
            return True
        if first.site == second.site:
            return False
        is_undo = all(track.value_seen(reading, cell) == cell.new for cell in beside)
        return is_undo or bool(flow and earlier and flow.builds_on(earlier))

    def _is_running_total(self, second: Assignment, missed: Reading) -> bool:
        """The total must outlive the reading: one that starts anew from each `get` still loses values."""
        flow, line = (
            self.sources.flow(second.site, second.cell.field),
            line_in_file_of(missed.act.event.site, second.site),
        )
        return bool(flow and any(line in lines for lines in flow.running_in) and is_running_total(flow))

    def _is_plain(self, track: _Track, first: Assignment, second: Assignment) -> bool:
        """Say whether the source shows that the second value leaves the first out, and is no correction."""
        flow, earlier = (self.sources.flow(one.site, one.cell.field) for one in (second, first))
        if not flow or not is_followed(flow):
            return False
        if first.site == second.site:
            return not flow.may_end_its_loop
        has_looked_again = any(one.order > first.order for one in track.readings.values())
        return not has_looked_again and not (earlier and flow.uses_all_of(earlier))

    def _is_plain_miss(self, missed: Reading, first: Assignment, second: Assignment) -> bool:
        """What one system or callback has queued can reach the next only through the world or a variable."""
        flow, before, now = (
            self.sources.flow(second.site, second.cell.field),
            first.act.place,
            second.act.place,
        )
        if before.system != now.system or (flow and is_followed(flow)):
            return True
        if not flow or before.callback is now.callback or flow.runs_across_calls:
            return False
        return line_in_file_of(missed.act.event.site, second.site) in flow.lines_read
