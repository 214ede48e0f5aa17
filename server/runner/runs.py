"""Starts runs, and keeps the ones that were used last."""

import asyncio
from collections.abc import Mapping

from ecstep import EcsError, load
from ecstep.recording.recording import DEFAULT_BUDGET, Recording

from ..problems import BrokenScene, Problem
from ..scenes.library import Notes, Scene
from ..scenes.settings import Settings
from . import protocol
from .determinism import DeterminismCheck
from .feed import Feed
from .flecs_run import PARAMETERS, FlecsRun
from .process import WorkerProcess
from .run import LiveRun, Run, RunKey

MOST_RUNS = 12
MOST_FLECS_RUNS = 4  # each holds a whole world in this process, and each query is another run
TIME_LIMIT = 10.0


class Runs:
    """The most recently used runs, and a spare worker that has already imported numpy."""

    serves_guests = False

    def __init__(
        self, time_limit: float = TIME_LIMIT, budget: int = DEFAULT_BUDGET, keep_spare: bool = True
    ) -> None:
        self.time_limit = time_limit
        self._budget = budget
        self._keep_spare = keep_spare
        self._runs: dict[RunKey, Run] = {}
        self._loaded: dict[Scene, tuple[int, protocol.Loaded]] = {}
        self._workers: list[WorkerProcess] = []
        self._spare: WorkerProcess | None = None
        self._locks: dict[Scene, asyncio.Lock] = {}
        self._retiring: set[asyncio.Task[None]] = set()

    async def warm_up(self) -> None:
        if self._spare is None and self._keep_spare:
            worker = await self._start_worker()
            if self._spare:  # another caller was quicker
                await worker.close()
            else:
                self._spare = worker

    async def _start_worker(self) -> WorkerProcess:
        worker = await WorkerProcess.start(is_humble=self.serves_guests)
        self._workers = [other for other in self._workers if other.is_running] + [worker]
        return worker

    async def open(self, scene: Scene, texts: Mapping[str, str], frame: int) -> Run:
        """A run that holds this frame, or can still reach it."""
        async with self._locks.setdefault(scene, asyncio.Lock()):
            settings = self._known_settings(scene, texts)
            run = self._runs.get((scene, scene.version, settings)) if settings else None
            if run is None or (run.recording.first_step and frame < run.first_frame):
                run = await self.start(scene, texts, is_checked=not scene.is_lesson)
                if run.key in self._runs:
                    self._retire(run.key)
                self._runs[run.key] = run
                if len(self._runs) > MOST_RUNS:
                    self._retire(next(iter(self._runs)))
                for key in [key for key in self._runs if key[0].is_flecs][:-MOST_FLECS_RUNS]:
                    self._retire(key)
            self.touch(run)
            return run

    def held(self, key: RunKey) -> Run | None:
        return self._runs.get(key)

    async def advance(self, run: Run, frame: int, keep_from: int) -> None:
        await run.advance(frame, keep_from)

    async def give_way(self) -> None:
        """Called between the parts of long work, so that other viewers are served meanwhile."""
        await asyncio.sleep(0)

    async def first_frame_of(self, scene: Scene, settings: Settings) -> Run:
        """A run that is over by then, for measuring."""
        run = await self.start(scene, settings.texts())
        try:
            while not run.has_run(1):
                await run.advance(1, keep_from=1)
        finally:
            await run.retire()
        return run

    async def settings(self, scene: Scene, texts: Mapping[str, str]) -> Settings:
        return self._known_settings(scene, texts) or (await self.open(scene, texts, 0)).settings

    def _known_settings(self, scene: Scene, texts: Mapping[str, str]) -> Settings | None:
        version, loaded = self._loaded.get(scene, (None, None))
        return Settings.parse(loaded.parameters, texts) if loaded and version == scene.version else None

    async def start(self, scene: Scene, texts: Mapping[str, str], is_checked: bool = False) -> Run:
        """A run of the caller's own, which the caller must retire."""
        if scene.is_saved:
            return await self._open_saved(scene, texts)
        version = scene.version
        if scene.is_flecs:
            self._loaded[scene] = version, protocol.Loaded(PARAMETERS, "")
            return FlecsRun((scene, version, Settings.parse(PARAMETERS, texts)), self._budget)
        worker, loaded = await self._load(scene, silent=self.serves_guests)
        self._loaded[scene] = version, loaded
        try:
            settings = Settings.parse(loaded.parameters, texts)

            async def rerun(careful_from: int | None) -> Feed:
                again, _ = await self._load(scene, silent=True)
                return Feed(again, protocol.Start(settings.by_name(), careful_from), self.time_limit)

            check = DeterminismCheck(await rerun(None)) if is_checked else None
        except BaseException:
            await worker.close()
            raise
        feed = Feed(worker, protocol.Start(settings.by_name()), self.time_limit)
        notes = Notes.of(loaded.docstring, scene.name, loaded.tour)
        return LiveRun((scene, version, settings), notes, Recording(self._budget), feed, rerun, check)

    async def _load(self, scene: Scene, silent: bool) -> tuple[WorkerProcess, protocol.Loaded]:
        worker, self._spare = self._spare, None
        if worker is None or not worker.is_running:
            worker = await self._start_worker()
        try:
            worker.send(protocol.Load(str(scene.path), self.time_limit, silent))
            await self.warm_up()
            loaded = await worker.receive(self.time_limit)
            if not isinstance(loaded, protocol.Loaded):
                raise BrokenScene(loaded.message if isinstance(loaded, protocol.Stopped) else "")
        except BaseException:
            await worker.close()
            raise
        return worker, loaded

    async def _open_saved(self, scene: Scene, texts: Mapping[str, str]) -> Run:
        version, settings = scene.version, Settings.parse((), texts)
        if settings != Settings.parse((), {}):
            raise Problem(
                f"{scene.path.name} is a saved recording, so it cannot be run under other settings."
            )
        try:
            recording = await asyncio.to_thread(load, scene.path)
        except EcsError as error:
            raise BrokenScene(error.problem) from None
        self._loaded[scene] = version, protocol.Loaded((), "")
        notes = Notes.of(f"{scene.path.name}\n\nA saved recording. It can be stepped, but not run again.", "")
        return Run((scene, version, settings), notes, recording)

    def touch(self, run: Run) -> None:
        if self._runs.get(run.key) is run:
            self._runs[run.key] = self._runs.pop(run.key)

    def _retire(self, key: RunKey) -> None:
        task = asyncio.create_task(self._runs.pop(key).retire())
        self._retiring.add(task)
        task.add_done_callback(self._retiring.discard)

    async def close(self) -> None:
        await asyncio.gather(*(worker.close() for worker in self._workers))
        await asyncio.gather(*self._retiring)
