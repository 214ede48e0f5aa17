"""Starts runs, and keeps the ones that were used last."""

import asyncio
import time
from collections.abc import Mapping
from functools import partial

from ecstep.recording.file import MOST_BYTES
from ecstep.recording.memory import DEFAULT_BUDGET, Memory
from ecstep.recording.recording import Recording

from ..problems import BrokenScene
from ..sources.notes import Notes
from ..sources.run import Run, RunKey
from ..sources.scene import Scene
from ..sources.settings import Settings
from ..sources.source import Source
from ..sources.time_step import TIME_STEP
from . import protocol
from .determinism import DeterminismCheck
from .examiner import examine
from .feed import Feed
from .live_run import LiveRun
from .probing import WorkerProber
from .process import WorkerProcess

MOST_RUNS = 12
TIME_LIMIT = 10.0
MEMORY_LIMIT = 2 * 2**30  # of one worker
MOST_FRAME_BYTES = DEFAULT_BUDGET
_REST_SECONDS = 0.001  # enough turns of the loop for a key press to be read
_QUIET_SECONDS = 0.06  # after a step. This is longer than the pauses of a held key.


class Runs:
    """The presenter's RunProvider and Launcher. It keeps a spare worker, which has already imported numpy."""

    serves_guests = False

    def __init__(
        self,
        time_limit: float = TIME_LIMIT,
        budget: int = DEFAULT_BUDGET,
        keep_spare: bool = True,
        time_step: str = "",
        is_silent: bool = False,
        most_on_disk: int = MOST_BYTES,
    ) -> None:
        """All runs share the `budget`, which is for memory."""
        self._is_silent = is_silent  # what the scenes print is only recorded
        self.time_step = time_step  # from --time-step, for the runs whose settings have none
        self.time_limit = time_limit
        self.memory_limit = MEMORY_LIMIT
        self.budget, self.most_on_disk = budget, most_on_disk
        self._memory = Memory(budget)
        self._working_ahead: dict[Run, asyncio.Task[None]] = {}
        self._busy_until = 0.0
        self._keep_spare = keep_spare
        self._runs: dict[RunKey, Run] = {}
        self._workers: list[protocol.WorkerLink] = []
        self._spare: protocol.WorkerLink | None = None
        self._locks: dict[Scene, asyncio.Lock] = {}
        self._retiring: set[asyncio.Task[None]] = set()

    async def warm_up(self) -> None:
        if self._spare is None and self._keep_spare:
            worker = await self._start_worker()
            if self._spare:  # another caller was quicker
                await worker.close()
            else:
                self._spare = worker

    async def new_worker(self) -> protocol.WorkerLink:
        return await WorkerProcess.start(low_priority=self.serves_guests)

    async def _start_worker(self) -> protocol.WorkerLink:
        return self._keep(await self.new_worker())

    def _keep(self, worker: protocol.WorkerLink) -> protocol.WorkerLink:
        self._workers = [other for other in self._workers if other.is_running] + [worker]
        return worker

    async def open(self, scene: Scene, texts: Mapping[str, str], frame: int) -> Run:
        async with self._locks.setdefault(scene, asyncio.Lock()):
            settings = scene.known_settings(texts)
            run = self._runs.get((scene, scene.version, settings)) if settings else None
            if run is None or run.was_killed:
                run = await self.start(scene, texts, is_checked=self.needs_second_run(scene))
                if run.key in self._runs:
                    self._retire(run.key)
                self._runs[run.key] = run
                if len(self._runs) > MOST_RUNS:
                    self._retire(next(iter(self._runs)))
                for key in [key for key in self._runs if key[0] is scene][: -(scene.most_runs or MOST_RUNS)]:
                    self._retire(key)
                while self._on_disk_besides(run) > self.most_on_disk:
                    self._retire(next(iter(self._runs)))
            self._runs[run.key] = self._runs.pop(run.key)
            return run

    def _on_disk_besides(self, newest: Run) -> int:
        """The older runs share one run's limit on disk."""
        return sum(run.recording.pages.written_bytes for run in self._runs.values() if run is not newest)

    def adopted(self, recording: Recording) -> Recording:
        recording.live_in(self._memory)
        recording.pages.most_on_disk = self.most_on_disk
        return recording

    def needs_second_run(self, scene: Scene) -> bool:
        """To see whether it does the same again. The tests have seen to that for the lessons."""
        return not scene.is_lesson

    def held(self, key: RunKey) -> Run | None:
        return self._runs.get(key)

    async def advance(self, run: Run, frame: int) -> None:
        await run.advance(frame)

    async def give_way(self) -> None:
        await asyncio.sleep(0)

    async def first_frame_of(self, scene: Scene, settings: Settings) -> Run:
        run = await self.start(scene, settings.texts())
        try:
            while not run.has_run(1):
                await run.advance(1)
        finally:
            await run.retire()
        return run

    async def settings(self, scene: Scene, texts: Mapping[str, str]) -> Settings:
        return scene.known_settings(texts) or (await self.open(scene, texts, 0)).settings

    async def start(self, scene: Scene, texts: Mapping[str, str], is_checked: bool = False) -> Run:
        """Start a run that is not shared. The caller must retire it."""
        assert isinstance(scene, Source)  # every scene is one, and only this method needs to know
        run = await scene.start(self, texts, is_checked)
        run.time_step = str(run.settings.with_time_step(self.time_step).get(TIME_STEP, ""))
        return run

    async def run_python(self, scene: Scene, texts: Mapping[str, str], is_checked: bool) -> Run:
        version = scene.version
        worker, loaded = await self._load(scene, silent=self.serves_guests)
        scene.declare(version, loaded.parameters)
        try:
            settings = Settings.parse(loaded.parameters, texts)
            values = settings.with_time_step(self.time_step)

            async def rerun(careful_from: int | None) -> Feed:
                again, _ = await self._load(scene, silent=True, first=worker)
                return Feed(again, protocol.Start(values, careful_from), self.time_limit)

            check = DeterminismCheck(await rerun(None)) if is_checked else None
        except BaseException:
            await worker.close()
            raise
        feed = Feed(worker, protocol.Start(values), self.time_limit)
        notes = Notes.of(loaded.docstring, scene.name, loaded.tour)
        run = LiveRun((scene, version, settings), notes, self.adopted(Recording()), feed, rerun, check)
        load = partial(self._load, scene, silent=True)
        run.new_prober = partial(WorkerProber, load, values, self.time_limit, self._rest)
        if loaded.assignment:
            run.start_examining(examine(run.key, loaded.assignment, values, load, self.time_limit))
        return run

    async def _take_worker(self, first: protocol.WorkerLink | None) -> protocol.WorkerLink:
        if isinstance(first, WorkerProcess) and first.is_forked:
            return self._keep(await WorkerProcess.start(self.serves_guests, is_second=True))
        spare, self._spare = self._spare, None
        return spare if spare and spare.is_running else await self._start_worker()

    def _request_to_load(self, scene: Scene, silent: bool) -> protocol.Load:
        for path in map(str, filter(None, (scene.path, scene.folder, *(scene.original or ())))):
            if (shown := path.encode(errors="replace").decode()) != path:
                raise BrokenScene(f"The path {shown} is not valid UTF-8. Rename the part that has the ?.")
        folder = str(scene.folder or "")
        original = (str(scene.original.file), str(scene.original.folder)) if scene.original else None
        silent = silent or self._is_silent
        return protocol.Load(
            str(scene.path), self.time_limit, self.memory_limit, MOST_FRAME_BYTES, silent, folder, original
        )

    async def _load(
        self, scene: Scene, silent: bool, first: protocol.WorkerLink | None = None
    ) -> tuple[protocol.WorkerLink, protocol.Loaded]:
        """`first` is the worker whose run this one will repeat."""
        worker = await self._take_worker(first)
        try:
            worker.on_import = scene.files.add
            worker.send(self._request_to_load(scene, silent))
            await self.warm_up()
            loaded = await worker.receive(self.time_limit)
            if not isinstance(loaded, protocol.Loaded):
                raise BrokenScene(loaded.message if isinstance(loaded, protocol.Stopped) else "")
        except BaseException:
            await worker.close()
            raise
        return worker, loaded

    def touch(self, run: Run) -> None:
        self._busy_until = time.monotonic() + _QUIET_SECONDS
        if self._runs.get(run.key) is run:
            self._runs[run.key] = self._runs.pop(run.key)
            self.work_ahead(run)

    def work_ahead(self, run: Run) -> None:
        """Let a run read the rest of its file and write its index, whenever no viewer is stepping."""
        if not run.scene.can_run_further and run not in self._working_ahead and self.held(run.key) is run:
            self._working_ahead[run] = task = asyncio.create_task(self._work_ahead(run))
            task.add_done_callback(lambda _: self._working_ahead.pop(run))

    async def _rest(self) -> None:
        await asyncio.sleep(max(self._busy_until - time.monotonic(), 0))

    async def _work_ahead(self, run: Run) -> None:
        while True:
            await asyncio.sleep(max(self._busy_until - time.monotonic(), _REST_SECONDS))
            if time.monotonic() >= self._busy_until and not await run.work_ahead():
                return

    def _retire(self, key: RunKey) -> None:
        run = self._runs.pop(key)
        if run in self._working_ahead:
            self._working_ahead[run].cancel()
        task = asyncio.create_task(run.retire())
        self._retiring.add(task)
        task.add_done_callback(self._retiring.discard)

    async def close(self) -> None:
        for run, task in self._working_ahead.items():
            task.cancel()
            run.indexing = iter(())  # which removes an index that is half written
        await asyncio.gather(*(worker.close() for worker in self._workers))
        await asyncio.gather(*self._retiring)
