"""Run a course's scene under its settings, to see which files it uses and how far it gets."""

import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from math import prod
from os.path import normpath
from pathlib import Path

from msgspec.structs import replace

from ..problems import Problem
from ..runner import protocol
from ..runner.runs import Runs
from ..sources.kinds import PythonScene
from ..sources.run import Run
from ..sources.scene import DEFAULT_FRAMES, Scene
from ..sources.settings import Parameter, Settings, Value, as_text
from .browser.rehearsal import Feat, has_verdict, run_to

MOST_RUNS = 300  # of one scene
MOST_COMBINED = 64  # settings; of more, only one parameter at a time is changed
# A run goes through its tour's frames, and then on until it meets one of these.
MOST_FRAMES, MOST_STEPS, MOST_SECONDS = 300, 5_000, 2


@dataclass
class Usage:
    files: set[Path] = field(default_factory=set)
    feats: list[Feat] = field(default_factory=list)
    failure: str = ""  # of its set-up or a frame, under the default settings
    is_cut_short: bool = False


class _ReportingRuns(Runs):
    def _request_to_load(self, scene: Scene, silent: bool) -> protocol.Load:
        return replace(super()._request_to_load(scene, silent), reports_reads=bool(scene.folder))


def _values(parameter: Parameter, near: Value) -> tuple[Value, ...]:
    """A whole number may number files, as in f"level{n}.csv"."""
    if parameter.kind == "int" and isinstance(near, int):
        if parameter.most - parameter.least < MOST_COMBINED:
            numbers = range(int(parameter.least), int(parameter.most) + 1)
        else:
            numbers = range(near - 2, near + 3)
        return tuple(number for number in numbers if parameter.least <= number <= parameter.most)
    return (False, True) if parameter.kind == "bool" else parameter.choices


def _changed(settings: Settings, values: dict[str, Value]) -> Settings:
    return Settings(settings.parameters, tuple((settings.by_name() | values).values()))


def _neighbours(settings: Settings, parameters: tuple[Parameter, ...]) -> Iterator[Settings]:
    for parameter in parameters:
        for value in _values(parameter, settings.by_name()[parameter.name]):
            yield _changed(settings, {parameter.name: value})


def _on_offer(first: Run) -> Iterator[Settings]:
    settings = first.settings
    yield from (Settings.parse(settings.own, step.settings) for step in first.notes.tour_steps)
    yield from _neighbours(settings, settings.parameters)
    choices = {one.name: _values(one, None) for one in settings.own if one.kind in ("bool", "choice")}
    if prod(map(len, choices.values())) <= MOST_COMBINED:
        for values in product(*choices.values()):
            yield _changed(settings, dict(zip(choices, values, strict=True)))


def _texts(settings: Settings) -> dict[str, str]:
    pairs = zip(settings.parameters, settings.values, strict=True)
    return {parameter.name: as_text(value) for parameter, value in pairs if value != parameter.default}


def _files_of(scene: Scene) -> set[Path]:
    """Without `..`, which would make a file outside the course look like one within it."""
    return {Path(normpath(path)) for path in scene.files.paths if path.is_file()}


async def _play(runs: Runs, scene: Scene, texts: dict[str, str]) -> Run | None:
    """None if the scene cannot be loaded."""
    try:
        run = await runs.start(scene, texts)
    except Problem:
        return None
    await run_to(run, max([DEFAULT_FRAMES, *(step.stop.frame for step in run.notes.tour_steps)]))
    end = time.monotonic() + MOST_SECONDS
    while not run.has_run(MOST_FRAMES) and len(run.recording) < MOST_STEPS and time.monotonic() < end:
        await run.advance(min(2 * run.frames_done, MOST_FRAMES))
    await run.retire()
    return run


def _success(run: Run | None) -> tuple[bool, int, bool]:
    """Better runs sort later."""
    if run is None:
        return False, -2, False
    return not run.failure, run.frames_done if run.failure else 0, has_verdict(run)


async def usage_of(scene: Scene, folder: Path, time_limit: float) -> Usage:
    """A setting under which it uses a new file leads to the settings next to that one."""
    runs, usage = _ReportingRuns(time_limit, keep_spare=False, is_silent=True), Usage()
    as_on_site, as_served = (PythonScene(scene.name, scene.path) for _ in range(2))
    as_on_site.folder = folder

    async def play(texts: dict[str, str]) -> Run | None:
        run = await _play(runs, as_on_site, texts)
        if run is None or run.failure or (run.standing and not has_verdict(run)):
            run = max(
                run, await _play(runs, as_served, texts), key=_success
            )  # it may need the current folder
        if run and run.frames_done >= 0:
            usage.feats.append(Feat(scene.name, texts, run.frames_done, has_verdict(run)))
        usage.files = _files_of(as_on_site)
        return run

    try:
        if (first := await play({})) is None:
            return usage
        usage.failure = first.failure or ""
        pending, tried = deque(_on_offer(first)), {first.settings}
        while pending and not usage.is_cut_short:
            if (settings := pending.popleft()) not in tried:
                tried.add(settings)
                before = usage.files
                await play(_texts(settings))
                if usage.files - before:
                    pending += _neighbours(settings, settings.own)
                usage.is_cut_short = len(tried) >= MOST_RUNS
        return usage
    finally:
        await runs.close()
