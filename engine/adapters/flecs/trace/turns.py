"""Give each command of a merge its turn, in step with the changes that the merge was seen to make.

flecs does not say whose turn it is. But it takes the commands in order, so a change belongs to the command
whose turn it is, or else to the next one that can make it. No row moves unless flecs was seen to move it.
The exception is an entity without components, of whose deletion flecs tells nobody.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from .... import events as ev
from ....ecs.commands.plain.fates import fates_of
from ....events.ids import NO_ID, Id
from ...inferred.effects import Effects
from ...inferred.moves import Moves, move_many, move_one
from ...inferred.replayed import Cause
from ...inferred.steps import Key
from .commands import FOLD_ONLY, Commands, Stretch, Waiting
from .explaining import (
    DESTROYING,
    Change,
    destroys,
    dies_with_target,
    has_dead_target,
    moves,
    until_cut,
    with_owners,
)
from .queued import Action
from .traced import TracedWorld

_TOGGLING = (Action.ENABLE, Action.DISABLE)
_ANNOUNCING = (Action.SET, Action.SET_AT_ONCE, Action.MODIFIED)


def _may_move(waiting: Waiting) -> bool:
    """Its batch may hold commands of hooks, and a wildcard may match pairs that are kinds of their own."""
    return len(waiting.batch or ()) > 1 or (waiting.command.id[1] < 0 and not waiting.fate)


@dataclass
class _Turn:
    waiting: Waiting
    step: ev.Event
    unfolded: list[Waiting] = field(default_factory=list)  # its batch, until the destination is known
    unwritten: list[Waiting] = field(default_factory=list)  # whose values still wait
    has_moved: bool = False
    heard_by: set[int] = field(default_factory=set)  # the observers that its set has run; 0 is the header's
    victims: set[int] = field(default_factory=set)


class Turns(Effects):
    """No change counts as an effect of its own. Each follows from the latest turn."""

    def __init__(self, world: TracedWorld, commands: Commands, threads: int) -> None:
        super().__init__(world, {}, threads)
        self._commands = commands
        self._now: _Turn | None = None
        self._stretch: Stretch | None = None  # of the latest turn
        self._bulks: list[tuple[ev.BulkCommand, ev.Event]] = []  # that have had their turn in that stretch
        self._doomed = np.zeros(0, ev.ENTITY)  # by those
        self._deleted: set[int] = set()
        self._toggled: dict[int, ev.Event] = {}  # turns whose toggle has not been seen yet
        self._is_queue_done = False  # so a further one of that worker and round is a new one
        self._begun: set[tuple[int, int]] = set()
        self._interrupted: list[tuple[Stretch, _Turn | None]] = []  # by what observers queued meanwhile

    def go_to(self, key: Key | None) -> None:
        self.key = key

    def is_queued(self, entity: int) -> bool:
        return False

    def are_queued(self, entities: np.ndarray) -> np.ndarray:
        return np.zeros(len(entities), bool)

    @property
    def is_unqueued(self) -> bool:
        """Whether a change that no command explains is worth a remark."""
        stretch = self._commands.stretches.get(self.key) if self.key else None
        return not (stretch and stretch.is_together) and self.key not in self._commands.hidden

    # Finding the command behind a change

    def reach_move(self, change: Change) -> bool:
        """Go on to the command that makes this change, and say whether there is one."""
        world, now, entity = self._world, self._now, change.entity
        dying = [entity, *change.targets] if change.may_die else change.targets
        owners = {owner for one in dying for owner in with_owners(world, one)}

        def explains(waiting: Waiting) -> bool:
            return moves(world, waiting, change) or bool(
                owners and destroys(world, waiting, owners, self._deleted)
            )

        is_own = bool(now and now.waiting.command.entity == entity)
        is_now = now and (
            now.victims & owners
            or (is_own and now.unfolded and not change.may_die)
            or (not (is_own and now.has_moved) and explains(now.waiting))
        )
        return bool(
            is_now
            or self._reach(entity, explains)
            or is_own
            or self._reach(entity, lambda one: one.command.entity == entity and _may_move(one))
            or (not change.gained and self._reach_destroyer(entity))
        )

    def _reach_destroyer(self, entity: int) -> bool:
        """What is deleted may be hidden, such as a tag that others have."""

        def is_destroyer(waiting: Waiting) -> bool:
            is_plain = waiting.command.entity and waiting.command.entity not in self._world.stand_ins
            return waiting.action in DESTROYING and not is_plain

        return bool(self._now and self._now.waiting.action in DESTROYING) or self._reach(entity, is_destroyer)

    def reach_set(self, entity: int, id_: Id, observer: int) -> tuple[bool, bool]:
        """Say whether a command explains it, and whether its value is due. Each observer hears of it once."""

        def announces(waiting: Waiting) -> bool:
            is_alike = waiting.command.entity == entity and waiting.command.id == id_
            return is_alike and waiting.action in _ANNOUNCING

        now = self._now
        is_found = bool(now and announces(now.waiting) and observer not in now.heard_by)
        is_found = is_found or self._reach(entity, announces)
        now = self._now
        if not now or now.waiting.command.entity != entity:
            return is_found, False
        self.settle(entity)
        is_due = is_found and now.waiting in now.unwritten
        if is_found:
            now.heard_by.add(observer)
            now.unwritten = []
        return True, is_due and now.waiting.action == Action.SET

    def reach_event(self, entity: int, event: str) -> None:
        def emits(waiting: Waiting) -> bool:
            is_alike = waiting.action == Action.EMIT and waiting.command.event.removeprefix("emit ") == event
            return is_alike and waiting.command.entity == entity

        if not (self._now and emits(self._now.waiting)):
            self._reach(entity, emits)

    def reach_toggle(self, entity: int) -> Cause:
        """flecs has no event for a toggle, so the header may tell of it a few turns late."""
        if entity not in self._toggled:
            self._reach(entity, lambda one: one.action in _TOGGLING and one.command.entity == entity)
        return self._toggled.pop(entity, self.cause)

    def reach_new(self, entity: int) -> None:
        self._reach(entity, lambda one: one.action == Action.BULK_NEW and one.command.entity == entity)

    def _reach(self, entity: int, test: Callable[[Waiting], bool]) -> bool:
        stretch = self._commands.stretches.get(self.key) if self.key else None
        if stretch is None:
            return False
        if stretch.is_together:
            self.reach_all()
            self._turn = next((turn for one, turn in self._bulks if entity in one.entities), self._turn)
            return True
        is_own = self._now and self._now.waiting.command.entity == entity and stretch is self._stretch
        for count, waiting in enumerate(stretch.entries, 1):
            assert isinstance(waiting, Waiting)
            if test(waiting):
                for _ in range(count):
                    self._take(stretch)
                return True
            if is_own and self._is_due(waiting):  # its own change would have come first
                break
        return False

    def _is_due(self, waiting: Waiting) -> bool:
        command = waiting.command
        is_plain = not (waiting.fate or waiting.batched_in or command.id[1] or len(waiting.batch or ()) > 1)
        if not (is_plain and self._is_shown(command) and command.op in ("add", "remove")):
            return False
        return self._world.storage.has(command.entity, command.id) == (command.op == "remove")

    def reach_all(self) -> None:
        """The changes that follow come as arrays, so all commands of their callback go first."""
        if (stretch := self._commands.stretches.get(self.key) if self.key else None) and stretch.entries:
            stretch.is_together = True
            turns = []
            while stretch.entries:
                is_destroyer = getattr(stretch.entries[0], "action", None) in DESTROYING
                self._take(stretch)
                turns.append((not is_destroyer, self._turn))
            self.lead(self._bulks[0][1] if self._bulks else min(turns, key=lambda one: one[0])[1])

    def pass_marker(self, key: Key) -> None:
        if stretch := self._commands.stretches.get(key):
            self._finish(stretch)

    def finish(self) -> None:
        while keys := [key for key, queue in self._commands.queues.items() if queue.stretches]:
            self._finish(self._commands.queues[min(keys)].stretches[0])

    def _finish(self, stretch: Stretch) -> None:
        stretches = self._commands.queues[stretch.author.worker, stretch.author.round].stretches
        while stretches and (first := stretches[0]) is not stretch and stretch.entries:
            self._finish(first)
        while stretch.entries:
            self._take(stretch)
        if stretches and stretches[0] is stretch:
            stretches.popleft()
        if stretch is self._stretch:
            self._close()
            self._delete_bare(self._doomed)
            self._bulks, self._doomed, self._toggled = [], self._doomed[:0], {}
            self._is_queue_done = bool(self._interrupted) and not stretches
            self._stretch, self._now = self._interrupted.pop() if self._interrupted else (None, None)
            self.lead(self._now.step if self._now else None)

    # One turn

    def lead(self, step: Cause) -> None:
        """What happens next follows from this step."""
        self._turn = step
        self.author = self._stretch.author._replace(start=step) if self._stretch and step else None

    def _enter(self, stretch: Stretch) -> None:
        """Older releases, and all workers but the first, merge what an observer queues in the same turn."""
        author, steps = stretch.author, self._world.steps
        queue = self._commands.queues[key := (author.worker, author.round)]
        if stretch is not self._stretch:
            while queue.stretches[0] is not stretch:
                self._finish(queue.stretches[0])
            if self._stretch and self._stretch.author.round < author.round:
                self._interrupted.append((self._stretch, self._now))
                self._now = None
            self._stretch = stretch
        self._close()
        if key != self._queue or self._is_queue_done:
            is_resumed = key in self._begun and self._queue is not None and self._queue > key
            steps.add(ev.QueueStarted(queue.size, *key, resumed=is_resumed))
            self._queue, self._is_queue_done = key, False
        self._begun.add(key)

    def _take(self, stretch: Stretch) -> None:
        self._enter(stretch)
        entry = stretch.entries.popleft()
        queue = self._commands.queues[stretch.author.worker, stretch.author.round]
        if isinstance(entry, ev.BulkEnqueued):
            queue.size -= len(entry.command.entities)
            self._take_bulk(entry)
            return
        entity, turn = entry.command.entity, None
        if entry.batch is not None and queue.batches.get(entity) is entry.batch:
            del queue.batches[entity]
        if entry.action != FOLD_ONLY:
            queue.size -= 1
            turn = self._start(entry, stretch.is_together)
        elif entry.batch and self._world.is_alive(entity) and not stretch.is_together:
            turn = self._gather(entry, entry.batch)
        if not turn:
            return
        self._now = turn
        if entry.action in _TOGGLING:
            self._toggled[entity] = turn.step
        if entry.action == Action.DELETE or getattr(turn.step, "why", "") == "dies-with-target":
            turn.victims.add(entity)
            self._deleted.add(entity)
        if stretch.is_together:  # the changes are still to come
            self._doomed = np.append(self._doomed, np.fromiter(turn.victims, ev.ENTITY))
            self._now = None
        self.lead(turn.step)

    def _step(self, event: ev.Event, waiting: Waiting, cause: Cause = None) -> ev.Event:
        event.site = waiting.command.site
        return self._world.steps.add(event, cause or waiting.step)

    def _start(self, waiting: Waiting, is_together: bool) -> _Turn:
        world, command = self._world, waiting.command
        is_dead = command.entity and not (world.is_alive(command.entity) or waiting.action == Action.BULK_NEW)
        is_dead = is_dead or (is_together and command.entity in self._doomed)
        if not waiting.fate and waiting.batched_in and not is_dead:
            waiting.fate = "folded", waiting.batched_in
        if waiting.fate:
            return _Turn(waiting, self._step(ev.CommandFolded(command, *waiting.fate), waiting))
        if is_dead:
            return _Turn(waiting, self._step(ev.CommandDropped(command, "entity-dead"), waiting))
        if not is_together and waiting.batch and len(waiting.batch) > 1:
            return self._gather(waiting, waiting.batch)
        if command.op != "emit" and has_dead_target(world, waiting, self._deleted):
            is_fatal = dies_with_target(world, waiting, self._deleted)
            step = ev.CommandDropped(command, "dies-with-target" if is_fatal else "target-dead")
            return _Turn(waiting, self._step(step, waiting))
        is_idle = not is_together and self._is_idle(command)
        return _Turn(waiting, self._step(ev.CommandApplied(command, is_idle), waiting), unwritten=[waiting])

    def _is_shown(self, command: ev.Command) -> bool:
        """Whether the recording knows if the entity has the id."""
        world = self._world
        if command.id == NO_ID or not world.is_alive(command.entity) or command.entity in world.stand_ins:
            return False
        return not world.registry.kinds[command.id[0]].spec.path.startswith("flecs.")

    def _is_idle(self, command: ev.Command) -> bool:
        if not self._is_shown(command):
            return False
        has = self._world.storage.has(command.entity, command.id)
        return (
            has
            if command.op == "add" or command.written
            else not has and command.op in ("remove", "modified")
        )

    def _gather(self, first: Waiting, members: list[Waiting]) -> _Turn:
        members = until_cut(self._world, members)
        numbers = tuple(one.command.number for one in members)
        step = self._step(ev.BatchGathered(first.command.entity, first.command.number, numbers), first)
        for one in members:
            if dies_with_target(self._world, one, self._deleted):
                return _Turn(first, self._step(ev.CommandDropped(one.command, "dies-with-target"), one))
        return _Turn(first, step, members, [*members])

    def fold(self, entity: int, table: Callable[[Cause], int]) -> None:
        """The entity moves now, or has been seen to stay."""
        world, now = self._world, self._now
        if not now or now.waiting.command.entity != entity:
            return
        now.has_moved = True
        if not now.unfolded or not world.is_alive(entity):
            return
        members, now.unfolded = now.unfolded, []
        source, destination = world.storage.table_of(entity), world.storage.tables[table(now.step)]
        refused: dict[int, ev.DropReason] = {
            one.command.number: "target-dead" for one in members if has_dead_target(world, one, self._deleted)
        }
        fates = fates_of(world.storage, [one.command for one in members], source, destination, refused)
        for one, (_, fate, by) in zip(members, fates, strict=True):
            one.fate = fate, by
        now.step = self._step(ev.BatchFolded(entity, source.id, destination.id, fates), now.waiting, now.step)
        self.lead(now.step)

    def note_death(self, entity: int) -> None:
        if self._now:
            self._now.victims.add(entity)

    def settle(self, entity: int) -> None:
        """flecs writes the values of a batch right after its move."""
        world, now = self._world, self._now
        if not now or now.waiting.command.entity != entity or not world.is_alive(entity):
            return
        if now.unfolded:
            self.fold(entity, lambda _: world.storage.table_of(entity).id)
        self._write([one for one in now.unwritten if one.fate])
        now.unwritten = [one for one in now.unwritten if not one.fate]

    def _write(self, sets: list[Waiting]) -> None:
        for one in sets:
            command = one.command
            if command.values and not command.written and self._world.owns(command.entity, command.id):
                step = self._world.set_value(command.entity, command.id, command.values, "merge", one.step)
                step.site = command.site

    def _close(self) -> None:
        if now := self._now:
            self.settle(now.waiting.command.entity)
            self._write(now.unwritten)  # flecs does not announce what ensure or emplace has filled in
            if now.waiting.action == Action.DELETE:
                self._delete_bare(np.array([now.waiting.command.entity], ev.ENTITY))
            self._now = None

    def _delete_bare(self, entities: np.ndarray) -> None:
        world = self._world
        if len(entities) and len(bare := np.unique(entities[world.tables_of(entities) == ev.ROOT])):
            if len(bare) == 1:
                move_one(world, bare.item(), None, self._turn)
            else:
                move_many(world, Moves.of({None: bare}), self._turn)

    def _take_bulk(self, queued: ev.BulkEnqueued) -> None:
        command, world = queued.command, self._world
        is_dead = ~world.storage.index.are_alive(command.entities)
        if len(self._doomed):
            is_dead |= np.isin(command.entities, self._doomed)
        dead = int(is_dead.sum())
        step = ev.BulkApplied(
            command.number, command.op, command.id, len(is_dead) - dead, dead, site=command.site
        )
        self._bulks.append((command, world.steps.add(step, queued)))
        if command.op == "delete":
            self._doomed = np.concatenate([self._doomed, command.entities])
        self.lead(step)
