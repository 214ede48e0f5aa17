"""A world that flecs saved as JSON. It holds no user code, so a thread does the work, and no worker."""

import asyncio
import threading
from collections.abc import Mapping
from pathlib import Path

from ecstep import EcsError, World
from ecstep import events as ev
from ecstep.adapters.flecs.building import build
from ecstep.adapters.flecs.layouts import Layouts
from ecstep.adapters.flecs.notes import Progress
from ecstep.adapters.flecs.report import commonest_query, report
from ecstep.adapters.flecs.switches import Switches
from ecstep.adapters.flecs.world.decoding import start_as_text
from ecstep.adapters.flecs.world.gc_pause import collector_paused
from ecstep.adapters.flecs.world.reading import read_world
from ecstep.ecs.editor import Editor
from ecstep.ecs.record import attach
from ecstep.ecs.recorder import Recorder
from ecstep.recording.recording import Recording

from .files import Stamp, stamp_of
from .notes import Notes
from .run import GrowingRun, Run, out_of_room
from .settings import Parameter, Settings, edits_in
from .source import Launcher, Source

PARAMETERS = (Parameter("query", "text", ""),)
MOST_MEASURED_AT_ONCE = 10_000  # entities. A larger world is shown first, and its report follows.
_HEAD_BYTES = 2**16

_reading, _measuring = threading.Lock(), threading.Lock()  # the runs of a file share its layouts


class FlecsWorld(Source):
    suffix = ".json"
    badge = "{ }"
    switches = ("hierarchy", "dont_fragment", "edits")
    names_source_lines = False
    has_report = True
    most_runs = 4  # each holds a whole world in this process, and each query is another run

    _layouts: tuple[Stamp, Layouts] | None = None

    @classmethod
    def reads(cls, suffix: str, first_bytes: bytes) -> bool:
        """What curl or a redirect wrote may have any name, so the first bytes count too."""
        return suffix == cls.suffix or start_as_text(first_bytes).lstrip().startswith("{")

    @classmethod
    def why_not_one(cls, path: Path) -> str:
        """A scene's data may be JSON too. Only the start is read, since a world may be very large."""
        with path.open("rb") as file:
            text = start_as_text(file.read(_HEAD_BYTES))
        return "" if '"results"' in text else 'for lacking the "results" of a flecs world'

    def notes(self) -> Notes:
        return Notes(self.path.name, "A world saved by flecs: see what fragments its tables.", "")

    def read_ahead(self, progress: Progress) -> list[str]:
        return list(self.layouts(progress).saved.warnings)

    async def start(self, launcher: Launcher, texts: Mapping[str, str], is_checked: bool) -> Run:
        version = self.version
        self.declare(version, PARAMETERS)
        return FlecsRun(self, version, Settings.parse(PARAMETERS, texts), launcher)

    def layouts(self, progress: Progress) -> Layouts:
        """The file is read once for each time that it is saved."""
        with _reading:
            stamp = stamp_of(self.path)
            if self._layouts is None or self._layouts[0] != stamp:
                self._layouts = None  # frees the old world before the new one is read
                self._layouts = stamp, Layouts(read_world(self.path, progress))
            return self._layouts[1]


def switches_of(layouts: Layouts, settings: Settings) -> Switches:
    values = settings.by_name()
    names = filter(None, str(values["dont_fragment"]).split(","))
    return Switches.named(layouts.saved, "parent" if values["hierarchy"] == "parent" else "childof", names)


class _Sourceless(Recorder):
    """No line of the user's makes anything happen here."""

    def locate(self, engine_frames: int = 1) -> int:
        return 0

    def site_of(self, filename: str, line: int) -> int:
        return 0


class FlecsRun(GrowingRun):
    """Its one system has the user's query and does nothing, so that a frame shows the query's callbacks."""

    def __init__(self, scene: FlecsWorld, version: int, settings: Settings, launcher: Launcher) -> None:
        super().__init__(
            (scene, version, settings), scene.with_stop(scene.notes()), Recording(launcher.budget)
        )
        self._launcher = launcher
        self._source = scene
        self._world: World | None = None
        self._measuring: asyncio.Task[None] | None = None
        self._events: list[ev.Event] = []

    async def _advance(self, frame: int) -> None:
        async with self._lock:
            if self.has_run(frame) or self.retired:
                return
            try:
                if self._world is None:
                    self._world, recording = await asyncio.to_thread(self._set_up)
                    self.recording, self.activity = self._launcher.adopted(recording), ""
                else:
                    await asyncio.to_thread(self._run_frame, self._world)
                    self._hand_over(self.recording)
                self._frames_done += 1
                if why := self.recording.make_room():
                    self.failure = out_of_room(why)
            except EcsError as error:
                self.failure = error.problem
                if self._world is None:
                    self.scene.note_problem(self.version, error.problem)

    def _set_up(self) -> tuple[World, Recording]:
        self._layouts = self._source.layouts(self._tell)
        saved = self._layouts.saved
        self.warnings = saved.warnings
        if saved.uses_parent:
            self.childof_label = "As saved"
        self._switches = switches_of(self._layouts, self.settings)
        self._query = str(self.settings.by_name()["query"]) or commonest_query(saved)
        with collector_paused():
            world = build(saved, self._switches, self._tell)
            try:
                world.system(self._query, name="Query")(lambda _: None)
            except EcsError as error:  # the rest of the report does not depend on the query
                self.query_problem, self._query = error.problem, ""
            self._tell("Recording the world")
            world._core.report_to(_Sourceless())
            attach(world, self._events.append)
            self._editor = Editor(world, edits_in(self.settings))
            self._editor.edit_after(0)
            recording = Recording(self.recording.budget)  # a new one, which no viewer reads meanwhile
            self._hand_over(recording)
        if saved.entity_count <= MOST_MEASURED_AT_ONCE:
            self._measure()
        return world, recording

    def start_report(self) -> None:
        if not (self.report or self._measuring) and self.frames_done >= 0:
            self.activity = "Building the world under each cure"
            self._measuring = asyncio.create_task(asyncio.to_thread(self._measure))

    async def finish_report(self) -> None:
        self.start_report()
        if self._measuring:
            await self._measuring

    def _measure(self) -> None:
        with _measuring, collector_paused():
            self.report = report(self._layouts, self._switches, self._query, self._tell)
        self.activity = ""

    def _tell(self, activity: str) -> None:
        self.activity = activity

    def _run_frame(self, world: World) -> None:
        world.progress()
        self._editor.edit_after(self._frames_done + 1)

    def _hand_over(self, recording: Recording) -> None:
        self._append(recording, self._events)
        self._events.clear()

    async def retire(self) -> None:
        async with self._lock:
            self.retired, self._world = True, None
