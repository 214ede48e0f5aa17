"""Run one scene and cut its events into replies. This runs the user's code, and knows no process."""

import inspect
import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from types import FrameType
from typing import Any, NoReturn, cast

from ecstep import EcsError, World
from ecstep import events as ev
from ecstep.callsite import is_users
from ecstep.cures.trials import Trials
from ecstep.ecs.capture import Capture
from ecstep.ecs.editor import Editor
from ecstep.ecs.record import attach
from ecstep.ecs.recorder import Recorder
from ecstep.recording import codec
from ecstep.recording.event_costs import bare_bytes_of

from ..problems import BrokenScene
from ..sources.failures import Place, at_current_line, describe
from ..sources.settings import parse_edits
from ..sources.time_step import TIME_STEP, seconds_in
from ..teaching.judging import assignment_of, judge
from ..teaching.tours import tour_of
from . import protocol
from .limits import Limits
from .loading import exercise_in, load_scene, loaded_exercise, parameters_of

# Events are sent once there are this many, or they are this large.
CHUNK_EVENTS, CHUNK_BYTES = 2_000, 4 * 2**20
WEIGHED_AT_ONCE = 8  # events; weighing each by itself would slow every scene down
MOST_EVENTS_IN_A_FRAME = 1_500_000
# The worker pauses at the next frame after this much time or data, so that the server can look up.
SLICE_SECONDS, SLICE_BYTES = 0.2, 16 * 2**20
_WORLD_SWITCHES = ("commands", "hierarchy", "dont_fragment", "edits")


class Execution(ABC):
    watchdog: Limits

    def __init__(self, load: protocol.Load) -> None:
        self.path, self._folder, self._original = Path(load.path), load.folder, load.original
        self.most_frame_bytes = load.most_frame_bytes
        self.pending: list[ev.Event] = []
        self.pending_bytes = 0
        self.events_in_frame = self.bytes_in_frame = self.bytes_in_slice = 0
        self.failure = ""
        self.chunk_events = CHUNK_EVENTS
        self.recorder: Recorder | None = None
        self.capture = Capture()
        self._trials = Trials()
        self._modules_before = set(sys.modules)

    @abstractmethod
    def send(self, reply: protocol.Reply) -> None: ...

    @abstractmethod
    def tell_line(self, place: str) -> None: ...

    @abstractmethod
    def before_frame(self, frame: int) -> None:
        """Called as each frame starts, even in a scene that runs its own loop."""

    @abstractmethod
    def leave(self) -> NoReturn:
        """Run no more of the scene."""

    def load(self) -> protocol.Loaded:
        sys.path.insert(0, self._folder or str(self.path.parent))  # helpers in files beside it
        # The original comes first, so that it never overwrites what the work has left in a helper.
        original = exercise_in(Path(self._original[0]), self._original[1]) if self._original else None
        self.scene, declared = load_scene(self.path, self._folder)
        self.exercise = original or loaded_exercise()
        parameters = parameters_of(self.scene)
        tour = tour_of(declared, parameters)
        docstring = inspect.getdoc(self.scene) or ""
        return protocol.Loaded(parameters, docstring, tour, assignment_of(self.exercise))

    def make_world(self, start: protocol.Start | protocol.Probe) -> Callable[[], object]:
        """Return what calls the scene's function on the new world."""
        settings = dict(start.settings)
        commands, hierarchy, dont_fragment, edits = (str(settings.pop(name)) for name in _WORLD_SWITCHES)
        time_step = seconds_in(str(settings.pop(TIME_STEP, "")))
        self.edits = parse_edits(edits)
        sparse = filter(None, dont_fragment.split(","))
        self.world = World(cast(Any, commands), cast(Any, hierarchy), sparse, time_step)
        return partial(self.scene, self.world, **settings)

    def probe(self, probe: protocol.Probe) -> Iterator[None]:
        """Yield between frames. The user's modules are loaded anew, so that trials stay apart."""
        for name in sys.modules.keys() - self._modules_before:
            if (file := getattr(sys.modules[name], "__file__", None)) and is_users(file):
                del sys.modules[name]
        self.scene, _ = load_scene(self.path, self._folder)
        build = self.make_world(probe)
        outcome = yield from self._trials.run(self.world, build, self.edits, probe.goal)
        with self.watchdog.paused():
            self.send(protocol.Probed(outcome))

    def run_trial(self, build: Callable[[], object]) -> None:
        """Check the exercise. Its frames get the time limit once, and so does its check."""
        if not (exercise := self.exercise):
            raise BrokenScene("The file has no EXERCISE = Exercise(...).")

        def before_check() -> None:
            with self.watchdog.paused():
                self.send(protocol.Paused(exercise.frames))
            if self._original:
                os.chdir(self._original[1])
            self.watchdog.reset("The check", "finishing")

        self.watchdog.reset("The scene", f"finishing frame {exercise.frames:,}")
        verdict = judge(exercise, self.world, build, self.edits, before_check)
        self.watchdog.stop()
        self.send(protocol.Judged(verdict))

    def record(self) -> None:
        self.recorder = attach(self.world, self.take)
        self.capture.attach(self.recorder, listens=False)
        self._editor = Editor(self.world, self.edits)

    def on_line(self, frame: FrameType, event: str, _: object) -> Any:
        """For sys.settrace, in a run that is expected to hang or die."""
        file = Path(filename := frame.f_code.co_filename)
        is_beside = file.is_relative_to(self.path.parent) and "site-packages" not in file.parts
        if not (file == self.path or (is_beside and is_users(filename))):
            return None
        if event == "line":
            self.tell_line(f"{file.name}:{frame.f_lineno}")
        return self.on_line

    def take(self, event: ev.Event) -> None:
        if self.failure:
            if type(event) is ev.FrameStarted:
                self.halt(self.failure)  # the scene has caught the error, and would run on unseen
            return
        if type(event) is ev.FrameStarted:
            self.before_frame(event.frame)
        self.pending.append(event)
        if type(event) is ev.Failed:
            self.failure = event.message  # the error is the last step
        count = len(self.pending)
        if count % WEIGHED_AT_ONCE == 0:
            self.pending_bytes += bare_bytes_of(self.pending[-WEIGHED_AT_ONCE:])
        if count >= self.chunk_events or self.pending_bytes >= CHUNK_BYTES:
            self.flush()
            self.check_frame_size()

    def check_frame_size(self) -> None:
        if self.events_in_frame > MOST_EVENTS_IN_A_FRAME:
            self.halt(
                f"The scene took more than {MOST_EVENTS_IN_A_FRAME:,} steps in one frame, so it was "
                "stopped here. If it is no endless loop, use spawn() and select(), which take one step."
            )
        if self.bytes_in_frame > self.most_frame_bytes:
            self.halt(
                f"The scene recorded more than {self.most_frame_bytes // 2**20:,} MB in one frame, so it was "
                "stopped here. If it is no endless loop, give it fewer entities."
            )

    def finish_frame(self, frame: int) -> None:
        """Make the edits that follow this frame, and send the rest of its events."""
        try:
            self._editor.edit_after(frame)
        except EcsError as error:  # an observer's, which the scene's own loop must not catch
            self.end_with(error)
        self.flush(ends_frame=frame)
        self.events_in_frame = self.bytes_in_frame = 0

    def flush(self, ends_frame: int = -1) -> None:
        with self.watchdog.paused():
            events, self.pending, self.pending_bytes = self.pending, [], 0
            encoded = codec.encode(events)
            self.events_in_frame += len(events)
            self.bytes_in_frame += len(encoded)
            self.bytes_in_slice += len(encoded)
            self.send(protocol.Events(encoded, ends_frame))

    def halt(self, reason: str) -> NoReturn:
        """Stop at the user's current line. An exception would not do, since the scene might catch it."""
        self.end(*at_current_line(reason))

    def end_with(self, error: BaseException) -> NoReturn:
        self.watchdog.stop()
        if self.recorder and isinstance(error, EcsError) and error.step:
            self.recorder.cause = error.step
        self.end(*describe(error))

    def end(self, message: str, place: Place | None) -> NoReturn:
        self.watchdog.stop()
        if self.recorder:
            if not self.failure:  # else the frame has said it
                self.events_in_frame = self.bytes_in_frame = 0
                site = self.recorder.site_of(*place) if place else 0
                self.recorder.step += 1
                cause = self.recorder.step - self.recorder.cause if self.recorder.cause else 0
                self.pending.append(ev.Failed(message, site=site, cause=cause))
                self.capture.annotate(self.pending[-1])
            self.flush()
        self.send(protocol.Stopped(self.failure or message))
        self.leave()
