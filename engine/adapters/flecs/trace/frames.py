"""Turn the records of each frame into the steps of a recording."""

import math
from dataclasses import dataclass, field
from functools import partial

from .... import events as ev
from ....recording.checks import require
from ...inferred.effects import Effects
from ...inferred.inference import Inference
from ...traces.endings import Ending, Spot, SpotKind
from . import records as rec
from .callbacks import seen_callback
from .commands import Commands
from .disabled import Disabled
from .endings import ENDINGS
from .happenings import Happenings
from .merging import Merging
from .mirror import Mirror
from .program.program import Program
from .queued import Queued, Queues
from .systems import Systems, order_of, sync_point
from .traced import TracedWorld

PROVENANCE = ev.Provenance("flecs", ("visits", "row-order"))


@dataclass
class _Part:
    """The records of one system, or of the time before, between or after systems."""

    started: rec.Started | None = None
    happenings: list[rec.Happening | rec.Undecoded] = field(default_factory=list)
    visits: list[rec.Visit] = field(default_factory=list)
    storage: list[rec.Rows | rec.Cells] = field(default_factory=list)
    queued: list[Queued] = field(default_factory=list)
    has_seen_tables: bool = False
    is_merge: bool = False
    is_compared: bool = False
    seconds: float | None = None


class Frames:
    def __init__(self, shows_built_in: bool, program: Program) -> None:
        self._program = program
        self.world = world = TracedWorld(shows_built_in)
        world.ids.layouts.find = program.layout_of
        self._steps = world.steps
        self._systems = Systems(world.catalog, world.ids, world.declare_system, program)
        self._mirror = Mirror(world.ids)
        self._disabled = Disabled(world.ids, self._mirror)
        self._inference = Inference(world, self._mirror, PROVENANCE)
        self._commands: Commands | None = None  # if the trace holds them
        self.is_queue_unreadable = False
        self._comparison = self._inference.comparison
        self._earlier: list[ev.SystemDeclared] = []
        self._inactive: list[rec.Code] = []  # those that have no step in this frame yet
        self._skipped: set[int] = set()
        self._waited: dict[int, float] = {}  # by the systems whose timer is not due in this frame

    @property
    def frame(self) -> int:
        return self._inference.frame

    def pass_over(self, records: list[rec.Record]) -> None:
        """Take only the declarations and the storage from a frame before the first that is shown."""
        parts = self._sort(records)[1]
        self._unfold(parts)
        for part in parts:
            self._mirror.update(part.storage)

    def steps_of(self, records: list[rec.Record], ending: Ending | None = None) -> list[ev.Event]:
        """The first frame's start with the snapshot. With an `ending`, the records may stop anywhere."""
        frame, (before, *parts) = self._sort(records)
        require(ending or (frame and not (parts and parts[-1].started)), "a block holds no whole frame")
        self._systems.declare_waiting()
        self._unfold(parts)
        self.world.inactive = []
        if self.frame:
            self._happen(before)
        if frame:
            self._mirror.update(before.storage)
            self._start(frame, parts)
        for position, part in enumerate(parts):
            if ending and part is parts[-1]:
                self._unfinished(part)
            elif part.started:
                self._system(part, part.started)
            else:
                self._between(
                    part, [one.started for one in parts[position + 1 : position + 2] if one.started]
                )
        if ending:
            steps = self._inference.end_with(self._failure(ending, [before, *parts]))
        else:
            if self._waited:
                self._skip_inactive(None)
            steps = self._inference.end_frame()
        return self._program.with_sources(steps, self.world.catalog.systems)

    def _sort(self, records: list[rec.Record]) -> tuple[rec.Frame | None, list[_Part]]:
        """Learn the declarations, and divide the other records among the parts of the frame."""
        world, frame, parts = self.world, None, [_Part()]
        components, self._waited = [], {}
        for record in records:  # an id may be declared before its target is named
            if type(record) is rec.Name:
                world.name(*record)
        for record in records:
            part = parts[-1]
            match record:
                case rec.Cells() | rec.Rows():
                    part.storage.append(record)
                case rec.Visit():
                    part.visits.append(record)
                case rec.Ended():
                    part.has_seen_tables = bool(record.has_seen_tables)
                case rec.Took():
                    part.seconds = record.nanoseconds / 1e9
                case rec.Waited():
                    self._waited[record.system] = record.waited
                case rec.Restarted():
                    require(record is records[0], "the declarations start again inside a frame")
                    world.ids.restart(record.next_id)
                    self._mirror.restart()
                case Queued():
                    part.queued.append(record)
                case Queues() if not (self.frame or self._commands):  # frames may be passed over
                    self._learn_of_queues(record)
                case rec.Merged():
                    part.is_merge = True
                case rec.Compared():
                    part.is_compared = True
                    if part.started:
                        parts.append(_Part())
                case rec.Started():
                    require(frame and not part.started, "a system starts outside a frame, or inside another")
                    parts.append(_Part(record))
                case (
                    rec.Undecoded()
                    | rec.Placed()
                    | rec.Values()
                    | rec.Observed()
                    | rec.Returned()
                    | rec.Marker()
                ):
                    part.happenings.append(record)
                case rec.Frame():
                    require(not frame and part.is_compared, "a frame starts in the wrong place")
                    frame = record
                case rec.IdRecord():
                    components.append(world.ids.add_id(record))
                case rec.LayoutRecord() | rec.TextRecord():
                    world.ids.layouts.learn(record)
                case rec.TableRecord():
                    world.ids.add_table(record)
                case rec.Loaded() | rec.Functions():
                    self._program.learn(record)
                case rec.Symbol():
                    world.ids.layouts.symbols[record.id] = record.symbol
                case rec.Code():
                    self._systems.add(record)
        for traced in components:  # so that a query can name them, even if no entity has them
            if traced.record.form == rec.Form.PLAIN and not traced.is_built_in:
                world.ids.id_of(traced)
        self._systems.find_modules((one for part in parts for one in part.storage), world.names)
        return frame, parts

    def _learn_of_queues(self, record: Queues) -> None:
        self.is_queue_unreadable = not record.is_readable
        if record.is_readable:
            self._commands = Commands(self.world, self._systems, self._mirror, self._program)
            self._inference.hold("commands")

    def _unfold(self, parts: list[_Part]) -> None:
        """What the program's own systems get is the game's, even if it looks like a declaration."""
        ids = self.world.ids
        visited = [
            ids.shape(visit.table)
            for part in parts
            if part.started and self._systems.declared(part.started.system)
            for visit in part.visits
            if visit.table != rec.NONE and visit.length not in (0, rec.NONE)
        ]
        for shape in [*self._systems.newly_asked_for(), *visited]:  # not every visit can be seen
            if shape.is_hidden and not shape.is_sparse:
                ids.unfold(shape)
                self._mirror.changed[shape] = None

    @property
    def folded(self) -> int:
        """How many entities are folded away."""
        return self._mirror.hidden_count()

    def _start(self, frame: rec.Frame, parts: list[_Part]) -> None:
        self._earlier, self._skipped, disabled = [], set(), self._disabled.entities()
        times = [part.seconds for part in parts if part.seconds is not None]
        start = ev.FrameStarted(frame.number, _seconds(frame.dt), self._systems.numbers_among(disabled))
        start.seconds = sum(times) if times else None
        if self._waited:
            for entity in (*frame.inactive, *disabled, *(one.started.system for one in parts if one.started)):
                self._waited.pop(entity, None)
        self._inference.start_frame(start, frame.threads, bool(frame.is_continuous))
        codes = [self._systems.codes.get(entity) for entity in (*frame.inactive, *self._waited)]
        self._inactive = sorted(
            (
                one
                for one in codes
                if one and one.depth and one.phase != "OnStart" and self._is_shown_system(one)
            ),
            key=order_of,
        )
        inactive = [code.entity for code in self._inactive if code.entity not in self._waited]
        self.world.inactive = [*filter(None, map(self._systems.declared, inactive))]

    def _is_shown_system(self, code: rec.Code) -> bool:
        return not code.flags & rec.CodeFlag.OBSERVER and bool(self._systems.declared(code.entity))

    def _skip_inactive(self, before: rec.Code | None, is_merge_next: bool = False) -> rec.Code | None:
        """flecs calls no system that is inactive or waits for a timer. Its place follows from its phase.

        One that waits still has its sync point. Stop at one that explains the next merge, and return it.
        """
        if not self._inactive:
            return None
        self._inactive = [one for one in self._inactive if one is not before]
        while self._inactive and (before is None or order_of(self._inactive[0]) < order_of(before)):
            system = self._systems.declared(entity := self._inactive[0].entity)
            assert system
            if (waited := self._waited.get(entity)) is None:
                self._steps.add(ev.SystemSkipped(system.system, "inactive"))
                self._skipped.add(system.system)
            elif is_merge_next and sync_point(self._earlier, system).why != "unrecorded":
                return self._inactive[0]
            else:
                known = _seconds(waited) if waited >= 0 else None
                self._steps.add(ev.SystemSkipped(system.system, "timer", waited=known))
                self._earlier.append(system)
            del self._inactive[0]
        return None

    def _system(self, part: _Part, started: rec.Started) -> None:
        world, steps, comparison = self.world, self._steps, self._comparison
        system = self._systems.declared(started.system)
        require(not system or system.role == "system", "an observer runs as a system")
        for visit in part.visits:
            require(visit.worker < started.workers, "a worker has no share in its system")
        require(1 <= started.workers <= self._inference.threads, "a system has more workers than the world")
        self._mirror.update(part.storage)
        if system is None:
            if self._commands:
                self._commands.hidden.update((one.worker, one.serial) for one in part.queued)
            self._happen(part)
            comparison.everything()
            return
        self._skip_inactive(self._systems.codes[started.system])
        self._earlier.append(system)
        opening = steps.slot()
        if not part.happenings:
            comparison.sorts()  # flecs sorts before it calls the system
        events = [seen_callback(world, system, visit) for visit in part.visits]
        matched = [] if part.has_seen_tables else world.matches.callbacks(system)
        opener = self._opener(part, system, [*filter(None, events), *matched])
        opener.seconds = part.seconds
        run = self._inference.start_system(opener, opening)
        run.call(*matched)
        for event, visit in zip(events, part.visits, strict=True):
            if event:
                run.call(event)
            run.may_queue((visit.worker, visit.serial), event or (matched[0] if len(matched) == 1 else None))
        if part.happenings:
            self._happen(part, Effects(world, cause=opener))
        queue = partial(self._commands.of_system, part.queued) if self._commands and part.queued else None
        run.end(self._systems.writable_kinds(started.system), queue)

    def _unfinished(self, part: _Part) -> None:
        """The program has ended in this system or merge, so no comparison follows."""
        effects = None
        if part.started and (system := self._systems.declared(part.started.system)):
            require(system.role == "system", "an observer runs as a system")
            require(1 <= part.started.workers <= self._inference.threads, "a system has too many workers")
            self._skip_inactive(self._systems.codes[part.started.system])
            tables = len({call.table for call in self.world.matches.callbacks(system) if call.count})
            start = ev.SystemStarted(system.system, tables, tables, workers=part.started.workers)
            effects = Effects(self.world, cause=self._inference.start_system(start).start)
        elif not part.started and part.happenings:
            effects = self._inference.start_merge(ev.SyncPoint("unrecorded", 0, is_unfinished=True))
        self._merge(part, effects, is_whole=False)

    def _failure(self, ending: Ending, parts: list[_Part]) -> ev.Failed:
        last, observers = parts[-1], list[int]()
        for record in last.happenings:
            if type(record) is rec.Observed:
                observers.append(record.observer)
            elif type(record) is rec.Returned:
                del observers[-1:]
        started = [part.started.system for part in parts if part.started][-1:]
        system, observer = (self._systems.name_of(one[-1]) if one else "" for one in (started, observers))
        kind: SpotKind = "system" if last.started else "merge" if last.happenings else "after system"
        failed = ev.Failed(
            ENDINGS.last_words(
                ending, self.frame, Spot(kind if started else "between frames", system, observer)
            )
        )
        running = observers[-1:] or (started if last.started else [])
        if running and (declared := self._systems.declared(running[0])):
            failed.site = declared.site
        return failed

    def _merge(self, part: _Part, effects: Effects | None, is_whole: bool = True) -> None:
        commands = self._commands
        if not (commands and effects and effects.is_merge):
            self._happen(part, effects)
            return
        if part.happenings or commands.count:
            merging = Merging(self.world, self._systems, part.happenings, commands, self._inference.threads)
            merging.add_steps_with(part.queued, is_whole)
        commands.reset()

    def _happen(self, part: _Part, effects: Effects | None = None) -> None:
        if part.happenings:
            Happenings(self.world, self._systems, part.happenings, effects).add_steps()

    def _opener(
        self, part: _Part, system: ev.SystemDeclared, calls: list[ev.CallbackStarted]
    ) -> ev.SystemStarted | ev.SystemSkipped:
        assert part.started
        was_called = any(visit.length != rec.NONE for visit in part.visits)
        is_known_idle = part.has_seen_tables or any(term.on_entity for term in system.terms)
        if is_known_idle and not (
            was_called or calls or part.queued or part.happenings or self._mirror.changed
        ):
            return ev.SystemSkipped(system.system, "no-rows")
        tables = len({call.table for call in calls if call.count})
        dt = _seconds(part.started.dt) if system.interval or system.rate else None
        is_woken = system.system in self._skipped
        return ev.SystemStarted(system.system, tables, tables, is_woken, part.started.workers, dt)

    def _between(self, part: _Part, following: list[rec.Started]) -> None:
        effects, commands = None, self._commands
        if (part.is_merge and (self._earlier or part.happenings)) or (
            commands and commands.count and not following
        ):
            later = self._systems.declared(following[0].system) if following else None
            if not following or any(one.entity in self._waited for one in self._inactive):
                next_code = self._systems.codes[following[0].system] if following else None
                if waiting := self._skip_inactive(next_code, is_merge_next=True):
                    later = self._systems.declared(waiting.entity)
            sync = sync_point(self._earlier, None if later in self.world.inactive else later)
            if sync.why == "frame-end" and following and not later:  # one of flecs's own systems is next
                sync.why = "unrecorded"
            sync.seconds = part.seconds
            effects, self._earlier = self._inference.start_merge(sync), []
        self._merge(part, effects)
        if part.is_compared:
            self._mirror.update(part.storage)
            self._comparison.everything()


def _seconds(dt: float) -> float:
    """flecs keeps time in 32 bits, so 0.1 would be shown with 17 digits."""
    return float(f"{dt:.7g}") if math.isfinite(dt) else 0.0
