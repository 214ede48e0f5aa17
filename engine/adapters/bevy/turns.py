"""The steps of one frame: its systems and sync points, with nested schedules laid end to end."""

from collections import Counter
from itertools import groupby

import numpy as np
from msgspec.structs import replace

from ... import events as ev
from ..inferred.effects import Effects
from ..inferred.inference import Inference
from ..inferred.replayed import Cause
from .archetypes import Archetype
from .changes import Changes
from .descriptions import Descriptions
from .kinds import NAME, OBSERVER
from .messages import UPDATE_SYSTEM, Messages
from .mirror import Difference
from .names import plain, short
from .runs import Batch, Run, SortedFrame, Turn
from .schedules import Schedule
from .spawns import Spawns
from .systems import TracedSystem
from .traced import TracedWorld
from .writes import write_in_place, write_marked

_FIXED_LOOP = "bevy_time::fixed::run_fixed_main_schedule"
_FIXED = ("FixedMain", "FixedFirst", "FixedPreUpdate", "FixedUpdate", "FixedPostUpdate", "FixedLast")


def _has_name(archetype: Archetype) -> bool:
    return any(one.kind.path == NAME for one in archetype.columns.values())


class Turns:
    def __init__(self, world: TracedWorld, inference: Inference) -> None:
        self._world, self._steps, self._inference = world, world.steps, inference
        self.messages, self.descriptions = Messages(world), Descriptions(world)
        self._fixed = dict.fromkeys(_FIXED)  # and any other schedule that has run in the fixed loop
        self._is_fixed = False
        self._depth = -1  # of the running schedule
        self._runs: Counter[str] = Counter()  # in this frame
        self._starts: dict[TracedSystem, ev.Event] = {}  # the latest of each

    def add_frame(self, frame: SortedFrame) -> None:
        self._runs, self._starts, self._spawns = Counter(), {}, Spawns(self._world, frame)
        for part in frame.parts:
            if isinstance(part, Run):
                self._run(part)
            else:
                self.add_unexplained(part)

    def update(self, batch: Batch, author: TracedSystem | None = None) -> Difference:
        """Bring the mirror up to date, and learn the names that entities have got."""
        world = self._world
        difference = world.mirror.update(batch)
        if difference.moves:
            self.descriptions.follow(difference.moves, bool(author and not author.declared.of_engine))
        for archetype in difference.reordered:
            if archetype.resource and archetype.length:
                world.name(archetype.entities.item(0), archetype.resource)
        for column, rows in difference.marked.items():
            kind, archetype = column.kind, column.archetype
            if kind.values and (kind.path == NAME or (kind.path == OBSERVER and not _has_name(archetype))):
                texts = column.read(rows)[kind.values.names[0]].tolist()
                for entity, text in zip(archetype.entities[rows].tolist(), texts, strict=True):
                    if isinstance(text, bytes):
                        name = text.partition(b"\0")[0].decode(errors="replace")
                        world.name(entity, short(plain(name)) if kind.path == OBSERVER else name)
        return difference

    # Changes that no system has made

    def add_unexplained(self, batch: Batch, is_after_pause: bool = False) -> None:
        difference = self.update(batch)
        entities = [column.archetype.entities[rows] for column, rows in difference.marked.items()]
        entities += [difference.moves.entities] if difference.moves else []
        cause = None
        if entities:
            why = ev.Unexplained(
                np.unique(np.concatenate(entities)), "paused" if is_after_pause else "unseen"
            )
            cause = self._steps.add(why)
        self._change(difference, cause)
        self._unmarked(difference, is_after_pause)

    def _unmarked(self, difference: Difference, is_after_pause: bool = False) -> None:
        if difference.unmarked:
            entities = np.concatenate(
                [one.archetype.entities[rows] for one, rows in difference.unmarked.items()]
            )
            cause = self._steps.add(
                ev.Unexplained(np.unique(entities), "paused" if is_after_pause else "unmarked")
            )
            for column, rows in difference.unmarked.items():
                write_in_place(self._world, column, rows, cause)

    def _change(self, difference: Difference, cause: Cause, effects: Effects | None = None) -> None:
        if difference:
            Changes(self._world, difference, cause, effects).add_steps()
            self.messages.add_written(difference, self._inference.frame, cause)

    # Schedules

    def _run(self, run: Run) -> None:
        schedule, position = run.schedule, 0
        repeat = self._runs[schedule.name]
        self._runs[schedule.name] += 1
        self._depth += 1
        if self._is_fixed:
            self._fixed.setdefault(schedule.name)
        for is_sync, parts in groupby(run.parts, lambda part: isinstance(part, Turn) and part.is_applying):
            if is_sync:
                position = self._skip(run, position, self._next_sync(run, position), repeat)
                sync = schedule.order[position] if position < len(schedule.order) else None
                self._sync_point([one for one in parts if isinstance(one, Turn)], schedule, sync)
                position += 1
                continue
            for part in parts:
                if isinstance(part, Turn):
                    position = (
                        self._skip(run, position, schedule.positions[part.system.record.number], repeat) + 1
                    )
                    self._system(part, repeat)
                else:
                    self.add_unexplained(part)
        if run.has_ended:
            self._skip(run, position, len(schedule.order), repeat)
        self._depth -= 1

    def _next_sync(self, run: Run, position: int) -> int:
        order, syncs = run.schedule.order, self._world.systems.syncs
        while position < len(order) and (order[position] not in syncs or order[position] in run.refused):
            position += 1
        return position

    def _skip(self, run: Run, start: int, stop: int, repeat: int) -> int:
        """Add the steps for these places in the schedule, at which nothing has run. Return `stop`."""
        systems, schedule = self._world.systems, run.schedule
        for number in schedule.order[start:stop]:
            if number not in systems.syncs:
                reason = run.refused.get(number, "")
                skip = ev.SystemSkipped(systems[number].number, "condition", reason=reason, repeat=repeat)
                self._steps.add(replace(skip, depth=self._depth))
            elif number not in run.refused and schedule.is_between_own(number):
                self._inference.start_merge(replace(schedule.sync_point(number), depth=self._depth))
        return stop

    # Systems

    def _system(self, turn: Turn, repeat: int) -> None:
        system, ended, depth = turn.system, turn.ended, self._depth
        seconds = ended.nanoseconds / 1e9 if ended else None
        if ended and ended.outcome == "skipped" and not (turn.runs or turn.batches[0]):
            self._steps.add(
                ev.SystemSkipped(
                    system.number,
                    "parameter",
                    seconds=seconds,
                    reason=ended.message,
                    repeat=repeat,
                    depth=depth,
                )
            )
            return
        start = ev.SystemStarted(system.number, 0, 0, seconds=seconds, repeat=repeat, depth=depth)
        start.error = ended.message if ended and ended.outcome == "failed" else ""
        run = self._inference.start_system(start)
        self._starts[system] = start
        self._own_changes(system, start, self.update(turn.batches[0], system))
        if system.record.role == "commands":
            self._spawns.reserve(turn, start)
            run.may_queue((0, system.number))
        if system.record.path == UPDATE_SYSTEM:
            self.messages.add_expired(start)
        was_fixed = self._is_fixed
        self._is_fixed |= (is_fixed_loop := system.record.path == _FIXED_LOOP)
        for nested, batch in zip(turn.runs, turn.batches[1:], strict=True):
            self._run(nested)
            if difference := self.update(batch, system):
                start = self._steps.add(
                    ev.SystemStarted(system.number, 0, 0, repeat=repeat, resumed=True, depth=depth)
                )
                self._own_changes(system, start, difference)
        self._is_fixed = was_fixed
        for name in self._fixed if is_fixed_loop and ended and not turn.runs else ():
            within = depth + (1 if name == _FIXED[0] else 2)  # the first runs the others
            for idle in self._world.schedules[name].systems if name in self._world.schedules else ():
                self._steps.add(ev.SystemSkipped(idle.number, "phase", depth=within))

    def _own_changes(self, system: TracedSystem, start: ev.SystemStarted, difference: Difference) -> None:
        """A write follows the first callback whose query can write it.

        The plugin looks at all that a system can write, so one that has left no mark is its write too.
        """
        world, steps = self._world, self._steps
        if difference.reordered:
            self._change(difference, start)
            difference = Difference(unmarked=difference.unmarked)
        writes = [(difference.marked, write_marked), (difference.unmarked, write_in_place)]
        writes = [(dict(columns), write) for columns, write in writes if columns]
        for at, archetypes in enumerate(system.matched(world.mirror.archetypes)):
            start.tables += len(archetypes)
            for archetype in archetypes:
                if archetype.length and archetype.table:
                    start.filled, start.is_matched = start.filled + 1, True
                    call = ev.CallbackStarted(
                        system.number, archetype.table, 0, archetype.length, is_matched=True, query=at
                    )
                    steps.add(call, start)
                    for columns, write in writes:
                        for number, column in archetype.columns.items():
                            if column in columns and system.queries[at].can_write(number):
                                write(world, column, columns.pop(column), call)
        for columns, write in writes:
            for column, rows in columns.items():
                write(world, column, rows, start, bool(start.filled))
        if difference:
            self.messages.add_written(difference, self._inference.frame, start)

    # Sync points

    def _sync_point(self, turns: list[Turn], schedule: Schedule, node: int | None) -> None:
        """It starts with its first effect. A schedule that a command runs divides it in two."""
        sync = schedule.sync_point(node, {turn.system for turn in turns if any(turn.batches)})
        sync.seconds = sum(turn.ended.nanoseconds for turn in turns if turn.ended) / 1e9
        sync.depth = self._depth
        sync.is_unfinished, sync.is_interrupted = not turns[-1].ended, any(turn.runs for turn in turns)
        is_shown = sync.is_unfinished or sync.is_interrupted or schedule.is_between_own(node)
        effects = self._inference.start_merge(sync) if is_shown else None
        for turn in turns:
            for batch, nested in zip(turn.batches, [*turn.runs, None], strict=True):
                if difference := self.update(batch, turn.system):
                    effects = effects or self._inference.start_merge(sync)
                    effects.go_to((0, turn.system.number))
                    difference.count_all_as_marked()
                    sync.is_interrupted |= not effects.author  # a nested sync point has ended its queue
                    self._change(
                        difference, self._starts.get(turn.system), effects if effects.author else None
                    )
                if nested:
                    self._run(nested)
                    effects, sync = None, replace(sync, seconds=None)
