"""A run of a world that flecs saved. It holds no user code, so a thread does the work, and no worker."""

import asyncio
import threading

from ecstep import EcsError, World
from ecstep import events as ev
from ecstep.ecs.edits import apply_edit
from ecstep.ecs.recorder import Tracer
from ecstep.flecs.building import build
from ecstep.flecs.gc_pause import collector_paused
from ecstep.flecs.notes import Progress
from ecstep.flecs.reading import read_world
from ecstep.flecs.report import Report, commonest_query, report
from ecstep.flecs.survey import Survey
from ecstep.flecs.switches import Switches
from ecstep.recording.recording import Recording
from ecstep.recording.snapshot import attach

from ..scenes.library import Scene
from ..scenes.settings import Parameter, Settings, edits_in
from .run import GrowingRun, RunKey

PARAMETERS = (Parameter("query", "text", ""),)
MOST_MEASURED_AT_ONCE = 10_000  # entities. A larger world is shown first, and its report follows.

_surveys: dict[Scene, tuple[int, Survey]] = {}
_reading, _measuring = threading.Lock(), threading.Lock()  # the runs of a file share its survey


def survey_of(scene: Scene, progress: Progress) -> Survey:
    """A file is read once for each time that it is saved."""
    with _reading:
        version = scene.version
        if scene not in _surveys or _surveys[scene][0] != version:
            _surveys.clear()
            _surveys[scene] = version, Survey(read_world(scene.path, progress))
        return _surveys[scene][1]


def switches_of(survey: Survey, settings: Settings) -> Switches:
    values = settings.by_name()
    names = filter(None, str(values["dont_fragment"]).split(","))
    return Switches.named(survey.saved, "parent" if values["hierarchy"] == "parent" else "childof", names)


class _Sourceless(Tracer):
    """No line of the user's makes anything happen here."""

    def locate(self, engine_frames: int = 1) -> int:
        return 0

    def site_of(self, filename: str, line: int) -> int:
        return 0


class FlecsRun(GrowingRun):
    """Its one system has the user's query and does nothing, so that a frame shows the query's callbacks."""

    survey: Survey  # once it is set up

    def __init__(self, key: RunKey, budget: int) -> None:
        super().__init__(key, key[0].notes(), Recording(budget))
        self.query_problem = ""
        self._world: World | None = None
        self._report: Report | None = None
        self._measuring: asyncio.Task[None] | None = None
        self._events: list[ev.Event] = []

    async def _advance(self, frame: int, keep_from: int) -> None:
        async with self._lock:
            if self.has_run(frame) or self.retired:
                return
            try:
                if self._world is None:
                    self._world, self.recording = await asyncio.to_thread(self._set_up)
                    self.activity = ""
                else:
                    await asyncio.to_thread(self._run_frame, self._world)
                    self._hand_over(self.recording)
                    self.recording.trim(keep_from)
                self._frames_done += 1
            except EcsError as error:
                self.failure = error.problem

    def _set_up(self) -> tuple[World, Recording]:
        self.survey = survey_of(self.scene, self._tell)
        saved = self.survey.saved
        self._switches = switches_of(self.survey, self.settings)
        self._query = str(self.settings.by_name()["query"]) or commonest_query(saved)
        with collector_paused():
            world = build(saved, self._switches, self._tell)
            try:
                world.system(self._query, name="Query")(lambda _: None)
            except EcsError as error:  # the rest of the report does not depend on the query
                self.query_problem, self._query = error.problem, ""
            self._tell("Recording the world")
            world._stage.storage.tracer = _Sourceless(traces_reads=False)
            attach(world, self._events.append)
            self._edit(world, 0)
            recording = Recording(self.recording.budget)  # a new one, which no viewer reads meanwhile
            self._hand_over(recording)
        if saved.entity_count <= MOST_MEASURED_AT_ONCE:
            self._measure()
        return world, recording

    def report(self) -> Report | None:
        """None while that of a large world is being made, which the first call starts."""
        if not self._report and not self._measuring:
            self.activity = "Building the world under each cure"
            self._measuring = asyncio.create_task(asyncio.to_thread(self._measure))
        return self._report

    async def finish_report(self) -> None:
        if not self.report() and self._measuring:
            await self._measuring

    def _measure(self) -> None:
        with _measuring, collector_paused():
            self._report = report(self.survey, self._switches, self._query, self._tell)
        self.activity = ""

    def _tell(self, activity: str) -> None:
        self.activity = activity

    def _run_frame(self, world: World) -> None:
        world.progress()
        self._edit(world, self._frames_done + 1)

    def _edit(self, world: World, frame: int) -> None:
        for edit in edits_in(self.settings):
            if edit.frame == frame:
                apply_edit(world, edit)

    def _hand_over(self, recording: Recording) -> None:
        recording.extend(self._events)
        recording.prepare()
        self._events.clear()

    async def retire(self) -> None:
        async with self._lock:
            self.retired, self._world = True, None
