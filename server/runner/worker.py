"""The worker process: runs one scene, and streams its events to the server frame by frame."""

import inspect
import os
import sys
import time
import traceback
from functools import partial
from pathlib import Path
from types import FrameType
from typing import Any, BinaryIO, NoReturn

from ecstep import World
from ecstep import events as ev
from ecstep.callsite import is_users
from ecstep.ecs.capture import Capture
from ecstep.ecs.edits import apply_edit
from ecstep.ecs.record import attach
from ecstep.ecs.recorder import Recorder
from ecstep.recording import codec
from ecstep.recording.event_costs import bare_bytes_of

from ..scenes.files import stamp_of
from ..scenes.settings import parse_edits
from ..scenes.time_step import TIME_STEP, seconds_in
from . import protocol
from .failures import Place, at_current_line, describe
from .imports import report_imports
from .judging import assignment_of
from .loading import load_scene, loaded_exercise, parameters_of, tour_of
from .trial import run_trial
from .watchdog import Watchdog

# Events are sent once there are this many, or they are this large.
CHUNK_EVENTS, CHUNK_BYTES = 2_000, 4 * 2**20
WEIGHED_AT_ONCE = 8  # events; weighing each by itself would slow every scene down
MOST_EVENTS_IN_A_FRAME = 1_500_000
# The worker pauses at the next frame after this much time or data, so that the server can look up.
SLICE_SECONDS, SLICE_BYTES = 0.2, 16 * 2**20
_WORLD_SWITCHES = ("commands", "hierarchy", "dont_fragment", "edits")


class Worker:
    def __init__(self, requests: BinaryIO, replies: BinaryIO) -> None:
        self.requests = requests
        self.replies = replies
        self.pending: list[ev.Event] = []
        self.pending_bytes = 0
        self.events_in_frame = self.bytes_in_frame = self.bytes_in_slice = 0
        self.wanted_frame = 0
        self.slice_end = 0.0
        self.failure = ""
        self.chunk_events = CHUNK_EVENTS
        self.recorder: Recorder | None = None
        load = self.receive()
        self.path = Path(load.path)
        self.most_frame_bytes = load.most_frame_bytes
        if load.silent:
            silence()
        self.capture = Capture()
        self.capture.output.listen()
        self.watchdog = Watchdog(load.time_limit, load.memory_limit, self.halt)
        self.process_id = os.getpid()
        report_imports(self.on_import)

    def on_import(self, path: Path) -> None:
        if os.getpid() == self.process_id:  # a process that the scene forked must not write to the pipe
            with self.watchdog.paused():
                self.send(protocol.Imported(os.fsencode(path), stamp_of(path)))

    def receive(self) -> Any:
        header = self.requests.read(protocol.LENGTH.size)
        if not header:
            os._exit(0)  # the server is gone
        return protocol.decode_request(self.requests.read(*protocol.LENGTH.unpack(header)))

    def send(self, reply: protocol.Reply) -> None:
        try:
            self.replies.write(protocol.pack(reply))
            self.replies.flush()
        except OSError:
            os._exit(0)

    def run(self) -> None:
        try:
            self.run_scene()
        except BaseException as error:
            self.watchdog.stop()
            self.end(*describe(error))

    def run_scene(self) -> None:
        scene, declared = load_scene(self.path)
        parameters = parameters_of(scene)
        loaded = protocol.Loaded(parameters, inspect.getdoc(scene) or "", tour_of(declared, parameters))
        loaded.assignment = assignment_of(loaded_exercise())
        with self.watchdog.paused():
            self.send(loaded)
            start = self.receive()
            self.wait_for_advance()
        settings, self.careful_from = start.settings, start.careful_from
        commands, hierarchy, dont_fragment, edits = map(settings.pop, _WORLD_SWITCHES)
        time_step = seconds_in(settings.pop(TIME_STEP, ""))
        self.edits = parse_edits(edits)
        self.world = world = World(commands, hierarchy, filter(None, dont_fragment.split(",")), time_step)
        if start.is_trial:
            build = partial(scene, world, **settings)
            run_trial(world, build, self.edits, self.watchdog, self.send, start.exercise_file)
            self.receive()  # until the server ends this process
        self.recorder = attach(world, self.take)
        self.capture.attach(self.recorder, listens=False)
        self.take_care(0)
        scene(world, **settings)
        while True:
            world.progress()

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

    def before_frame(self, frame: int) -> None:
        """Pausing here, not after progress(), also holds a scene that runs its own loop."""
        for edit in self.edits:
            if edit.frame == frame - 1:
                apply_edit(self.world, edit)
        self.flush()
        self.events_in_frame = self.bytes_in_frame = 0
        with self.watchdog.paused():
            is_slice_over = time.monotonic() > self.slice_end or self.bytes_in_slice > SLICE_BYTES
            if frame > self.wanted_frame or is_slice_over:
                self.send(protocol.Paused(frame - 1))
                self.wait_for_advance()
        self.watchdog.reset()
        self.take_care(frame)

    def take_care(self, frame: int) -> None:
        """In a run that is expected to die, lose no event and report each of the user's lines."""
        if frame == self.careful_from:
            self.chunk_events = 1
            for running, _ in traceback.walk_stack(None):
                running.f_trace = self.on_line
            sys.settrace(self.on_line)

    def on_line(self, frame: FrameType, event: str, _: object) -> Any:
        file = Path(frame.f_code.co_filename)
        if (
            not file.is_relative_to(self.path.parent)
            or not is_users(str(file))
            or "site-packages" in file.parts
        ):
            return None
        if event == "line":
            with self.watchdog.paused():
                self.send(protocol.Line(f"{file.name}:{frame.f_lineno}"))
        return self.on_line

    def wait_for_advance(self) -> None:
        self.wanted_frame = self.receive().frame
        self.slice_end, self.bytes_in_slice = time.monotonic() + SLICE_SECONDS, 0

    def flush(self) -> None:
        with self.watchdog.paused():
            events, self.pending, self.pending_bytes = self.pending, [], 0
            encoded = codec.encode(events)
            self.events_in_frame += len(events)
            self.bytes_in_frame += len(encoded)
            self.bytes_in_slice += len(encoded)
            self.send(protocol.Events(encoded))

    def halt(self, reason: str) -> NoReturn:
        """Stop at the user's current line. An exception would not do, since the scene might catch it."""
        self.end(*at_current_line(reason))

    def end(self, message: str, place: Place | None) -> NoReturn:
        self.watchdog.stop()
        if self.recorder:
            if not self.failure:  # else the frame has said it
                self.events_in_frame = self.bytes_in_frame = 0
                site = self.recorder.site_of(*place) if place else 0
                self.pending.append(ev.Failed(message, site=site))
                self.recorder.step += 1
                self.capture.annotate(self.pending[-1])
            self.flush()
        self.send(protocol.Stopped(self.failure or message))
        self.requests.read()  # the server ends this process, and asyncio complains if it has ended already
        os._exit(0)


def silence() -> None:
    """Drop all that this process prints."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for descriptor in (1, 2):
        os.dup2(nowhere, descriptor)
    # A Windows console stream fails once its descriptor is no console, so the streams are replaced too.
    stream = os.fdopen(nowhere, "w", encoding="utf-8", errors="backslashreplace")
    for name in ("stdout", "stderr", "__stdout__", "__stderr__"):
        setattr(sys, name, stream)


def main() -> None:
    # The pipes are for the protocol alone: what a scene prints goes to the terminal.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    sys.dont_write_bytecode = True  # a helper saved twice in one second must not be read from a cache
    Worker(requests, replies).run()


if __name__ == "__main__":
    main()
