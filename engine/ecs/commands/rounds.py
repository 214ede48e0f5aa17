"""Merges queues until none is left: each worker's in turn, and after each what its observers have queued."""

from ... import events as ev
from ...errors import EcsError
from ..core import Core
from ..queue import Queue
from ..stage import Stage
from . import paths

# Observers that trigger each other are stopped once they have queued this much. The limit counts work and
# not time, so that a scene gives the same steps each time. A round costs about as much as nine commands.
FREE_COMMANDS, COMMANDS_PER_ENTITY, COMMANDS_PER_ROUND = 20_000, 10, 9


def merge_all(core: Core) -> list[EcsError]:
    """Do the work of a sync point. Return the errors of refused commands and of observers."""
    total = core.stage.queue.last_number
    sync_step = core.recorder.cause if core.recorder else 0
    try:
        for stage in core.stages:
            if recorder := core.recorder:
                recorder.cause = sync_step
            if stage.queue.entries:
                total = _merge_rounds(core, stage, total)
    finally:
        errors = _finish(core)
    return errors


def merge_after_operation(core: Core) -> None:
    """Outside a merge, what observers have queued is merged as soon as their operation has ended."""
    stage, recorder = core.stage, core.recorder
    outer = (
        stage.in_system,
        (recorder.site, recorder.cause, recorder.deaths.author) if recorder else (0, 0, 0),
    )
    try:
        if stage.queue.entries:
            stage.in_system = False
            _merge_rounds(core, stage, stage.queue.last_number)
    finally:
        stage.in_system, errors = outer[0], _finish(core)
        if recorder:
            recorder.site, recorder.cause, recorder.deaths.author = outer[1]
    if errors:
        raise errors[0]


def _finish(core: Core) -> list[EcsError]:
    for stage in core.stages:
        if stage.queue.last_number:
            stage.queue.reset()
    errors, core.errors = core.errors, []
    if core.observers:
        core.observers.author = ev.NO_SYSTEM
    return errors


def _merge_rounds(core: Core, stage: Stage, last_number: int) -> int:
    """Return the number of the last command, as the numbers go on through all queues of one sync point."""
    main, own = core.stages[0], core.stages[0].queue
    queue, allowance = stage.queue, FREE_COMMANDS + COMMANDS_PER_ENTITY * (len(core.index) + last_number)
    try:
        while queue.entries:
            if (recorder := core.recorder) and (queue.round or len(core.stages) > 1):
                if queue.round:
                    recorder.cause = queue.steps[queue.entries[0].number]
                recorder.emit_at(0, ev.QueueStarted(queue.size, queue.worker, queue.round))
            # Observers run on the first worker, and must not add to the queue that is being merged.
            main.queue = following = queue.following(last_number) if core.observers else own
            core.errors += paths.merge(core, queue)
            if following is own:
                break
            queue, last_number = following, following.last_number
            allowance -= queue.size + COMMANDS_PER_ROUND
            if allowance < 0 and (cycle := _cycle(core, queue)):
                _stop(core, queue, cycle)
                break
    finally:
        main.queue = own
        stage.queue.reset()
    return last_number


def _cycle(core: Core, queue: Queue) -> list[int]:
    """Return observers of which each set off the next, and the last the first. A long chain may have none."""
    for observer in dict.fromkeys(entry.system for entry in queue.entries):
        chain: list[int] = []
        while observer in core.triggered_by and observer not in chain:
            chain.append(observer)
            observer = core.triggered_by[observer]
        if observer in chain:
            cycle = chain[chain.index(observer) :][::-1]
            first = cycle.index(min(cycle))
            return cycle[first:] + cycle[:first]
    return []


def _stop(core: Core, queue: Queue, cycle: list[int]) -> None:
    observers = [core.declared[number] for number in cycle]
    path = " → ".join(observer.name for observer in (*observers, observers[0]))
    if recorder := core.recorder:
        last = next(entry for entry in queue.entries if entry.system in cycle)
        recorder.cause = queue.steps[last.number]
        recorder.emit_at(last.site, ev.ObserverLoop(tuple(cycle), queue.round, queue.size))
    problem = (
        f"Observers go on triggering each other ({path}), so they were stopped after {queue.round:,} rounds. "
        "Let one of them change nothing once the value is right."
    )
    core.errors.append(EcsError(problem, observers[0].origin))
