"""Have an exercise checked in a worker of its own, so that the check cannot disturb the run that is shown."""

from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import TypeAlias

from ..problems import BrokenScene
from ..sources.run import RunKey
from ..sources.settings import Settings, Value, as_text
from ..sources.verdict import Assignment, KeptVerdict, Standing, Verdict
from . import protocol

Load: TypeAlias = Callable[[], Awaitable[tuple[protocol.WorkerLink, protocol.Loaded]]]


async def examine(
    key: RunKey, assignment: Assignment, values: Mapping[str, Value], load: Load, time_limit: float
) -> Standing:
    """`values` are the settings of the run that is shown."""
    scene, version, settings = key
    trial = partial(_trial, load, time_limit)
    defaults = Settings.parse(settings.own, {}).by_name()
    kept = scene.last_verdict
    # An error may be due to a guest's shorter time limit.
    if kept and kept.version == version and (not kept.verdict.is_error or kept.time_limit >= time_limit):
        verdict = kept.verdict
    else:
        verdict = await trial(defaults)
        scene.last_verdict = KeptVerdict(verdict, version, time_limit)
    changed = tuple(_spelled(name, value) for name, value in values.items() if value != defaults.get(name))
    if changed and verdict.outcome == "unsolved":
        flipped = await trial(values)
        return Standing(assignment, verdict, changed if flipped.outcome == "solved" else ())
    return Standing(assignment, verdict)


def _spelled(name: str, value: Value) -> str:
    return "the edits in What if" if name == "edits" else f"{name}={as_text(value)}"


async def _trial(load: Load, time_limit: float, values: Mapping[str, Value]) -> Verdict:
    try:
        worker, _ = await load()
    except BrokenScene as problem:
        return Verdict("scene-failed", str(problem))
    try:
        worker.send(protocol.Start(dict(values), is_trial=True))
        worker.send(protocol.Advance(0))
        reply = await worker.receive(time_limit)
        if has_reached_check := isinstance(reply, protocol.Paused):
            reply = await worker.receive(time_limit)
    finally:
        await worker.close()
    if isinstance(reply, protocol.Judged):
        return reply.verdict
    assert isinstance(reply, protocol.Stopped)
    return Verdict("check-failed" if has_reached_check else "scene-failed", reply.message)
