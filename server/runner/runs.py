"""A run is a scene under one setting. All viewers of it share its worker and its recording."""

import asyncio
from collections.abc import Mapping
from typing import Any, TypeAlias

from ecstep import events as ev
from ecstep.trace import codec
from ecstep.trace.recording import DEFAULT_BUDGET, Recording

from ..problems import BrokenScene
from ..scenes import Notes, Scene
from ..settings import Settings
from . import protocol
from .process import WorkerProcess

MOST_RUNS = 12
TIME_LIMIT = 10.0

RunKey: TypeAlias = tuple[Scene, int, Settings]


class Run:
    def __init__(
        self, key: RunKey, notes: Notes, worker: WorkerProcess, time_limit: float, budget: int
    ) -> None:
        self.key = key
        self.scene, _, self.settings = key
        self.notes = notes
        self.recording = Recording(budget)
        self.frames_done = -1  # 0 once the set-up is over
        self.failure: str | None = None
        self.retired = False
        self.memo: dict[Any, Any] = {}  # for views, whose results hold as long as the recording does
        self._worker = worker
        self._time_limit = time_limit
        self._lock = asyncio.Lock()
        worker.send(protocol.Start(self.settings.by_name()))

    @property
    def first_frame(self) -> int:
        """The earliest frame that is still held."""
        return self.recording.outline.sections[0].frame

    def has_run(self, frame: int) -> bool:
        return self.frames_done >= frame or self.failure is not None

    async def advance(self, frame: int, keep_from: int) -> None:
        """Run toward a frame for a moment, so that the caller can report progress or give up."""
        # Shielded, because a caller that gives up must not leave half a message in the pipe.
        await asyncio.shield(self._advance(frame, keep_from))

    async def _advance(self, frame: int, keep_from: int) -> None:
        async with self._lock:
            if self.has_run(frame) or self.retired:
                return
            self._worker.send(protocol.Advance(frame))
            while isinstance(reply := await self._worker.receive(self._time_limit), protocol.Events):
                self.recording.extend(codec.decode(reply.encoded))
                self.recording.prepare()
                self.recording.trim(keep_from)
                await asyncio.sleep(0)  # a full pipe would never yield to the other viewers
            if isinstance(reply, protocol.Paused):
                self.frames_done = reply.frame
            elif isinstance(reply, protocol.Stopped):
                self._fail(reply.message)
                await self._worker.close()

    def _fail(self, message: str) -> None:
        self.failure = message
        steps = len(self.recording)
        if steps and not isinstance(self.recording.event(steps - 1), ev.Failed | ev.FrameEnded):
            self.recording.extend([ev.Failed(0, message)])

    async def retire(self) -> None:
        """End the worker. The recording stays readable, and a viewer who needs more opens a new run."""
        async with self._lock:
            self.retired = True
            await self._worker.close()


class Runs:
    """The most recently used runs, and a spare worker that has already imported numpy."""

    def __init__(self, time_limit: float = TIME_LIMIT, budget: int = DEFAULT_BUDGET) -> None:
        self.time_limit = time_limit
        self._budget = budget
        self._runs: dict[RunKey, Run] = {}
        self._loaded: dict[Scene, tuple[int, protocol.Loaded]] = {}
        self._workers: list[WorkerProcess] = []
        self._spare: WorkerProcess | None = None
        self._locks: dict[Scene, asyncio.Lock] = {}
        self._retiring: set[asyncio.Task[None]] = set()

    async def warm_up(self) -> None:
        if self._spare is None:
            worker = await self._start_worker()
            if self._spare:  # another caller was quicker
                await worker.close()
            else:
                self._spare = worker

    async def _start_worker(self) -> WorkerProcess:
        worker = await WorkerProcess.start()
        self._workers = [other for other in self._workers if other.is_running] + [worker]
        return worker

    async def open(self, scene: Scene, texts: Mapping[str, str], frame: int) -> Run:
        """A run that holds this frame, or can still reach it."""
        async with self._locks.setdefault(scene, asyncio.Lock()):
            settings = self._known_settings(scene, texts)
            run = self._runs.get((scene, scene.version, settings)) if settings else None
            if run is None or (run.recording.first_step and frame < run.first_frame):
                run = await self.start(scene, texts)
                if run.key in self._runs:
                    self._retire(run.key)
                self._runs[run.key] = run
                if len(self._runs) > MOST_RUNS:
                    self._retire(next(iter(self._runs)))
            self.touch(run)
            return run

    async def settings(self, scene: Scene, texts: Mapping[str, str]) -> Settings:
        return self._known_settings(scene, texts) or (await self.open(scene, texts, 0)).settings

    def _known_settings(self, scene: Scene, texts: Mapping[str, str]) -> Settings | None:
        version, loaded = self._loaded.get(scene, (None, None))
        return Settings.parse(loaded.parameters, texts) if loaded and version == scene.version else None

    async def start(self, scene: Scene, texts: Mapping[str, str]) -> Run:
        """A run of the caller's own, which the caller must retire."""
        version = scene.version
        worker, self._spare = self._spare, None
        if worker is None or not worker.is_running:
            worker = await self._start_worker()
        try:
            worker.send(protocol.Load(str(scene.path), self.time_limit))
            loaded = await worker.receive(self.time_limit)
            if not isinstance(loaded, protocol.Loaded):
                raise BrokenScene(loaded.message if isinstance(loaded, protocol.Stopped) else "")
            self._loaded[scene] = version, loaded
            key = scene, version, Settings.parse(loaded.parameters, texts)
        except BaseException:
            await worker.close()
            raise
        finally:
            await self.warm_up()
        return Run(key, Notes.of(loaded.docstring, scene.name), worker, self.time_limit, self._budget)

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
