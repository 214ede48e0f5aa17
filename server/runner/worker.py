"""The worker process: runs one scene, and streams its events to the server frame by frame."""

import inspect
import os
import sys
import time
import traceback
from pathlib import Path
from types import FrameType
from typing import Any, BinaryIO

from ecstep import EcsError, World
from ecstep import events as ev
from ecstep.callsite import is_users, user_lines
from ecstep.ecs.edits import apply_edit
from ecstep.ecs.record import attach
from ecstep.ecs.recorder import Recorder
from ecstep.recording import codec

from ..problems import Problem
from ..scenes.files import stamp_of
from ..scenes.settings import SWITCHES, parse_edits
from . import protocol
from .imports import report_imports
from .loading import load_scene, parameters_of, tour_of
from .watchdog import Watchdog

CHUNK_EVENTS = 2_000
MOST_EVENTS_IN_A_FRAME = 1_500_000
SLICE_SECONDS = 0.2


class Halt(BaseException):
    """Not an Exception, so that a scene's own `except Exception` lets it through."""


class Worker:
    def __init__(self, requests: BinaryIO, replies: BinaryIO) -> None:
        self.requests = requests
        self.replies = replies
        self.pending: list[ev.Event] = []
        self.sent_in_frame = 0
        self.wanted_frame = 0
        self.slice_end = 0.0
        self.halted = False
        self.failure = ""
        self.chunk_events = CHUNK_EVENTS
        self.recorder: Recorder | None = None
        load = self.receive()
        self.path = Path(load.path)
        if load.silent:
            for descriptor in (1, 2):
                os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
        reason = f"The scene ran for {load.time_limit:g} s without finishing a frame, so it was stopped here."
        self.watchdog = Watchdog(load.time_limit, lambda: self.halt(reason))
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
            self.report(error)

    def run_scene(self) -> None:
        scene, declared = load_scene(self.path)
        parameters = parameters_of(scene)
        loaded = protocol.Loaded(parameters, inspect.getdoc(scene) or "", tour_of(declared, parameters))
        with self.watchdog.paused():
            self.send(loaded)
            start = self.receive()
            self.wait_for_advance()
        settings, self.careful_from = start.settings, start.careful_from
        commands, hierarchy, dont_fragment, edits = (settings.pop(switch.name) for switch in SWITCHES)
        self.edits = parse_edits(edits)
        self.world = world = World(commands, hierarchy, filter(None, dont_fragment.split(",")))
        self.recorder = attach(world, self.take)
        self.take_care(0)
        scene(world, **settings)
        while True:
            world.progress()

    def take(self, event: ev.Event) -> None:
        if self.halted:
            if self.failure and type(event) is ev.FrameStarted:
                raise Halt(self.failure)  # the scene has caught the error, and would run on unseen
            return
        if type(event) is ev.FrameStarted:
            self.before_frame(event.frame)
        self.pending.append(event)
        if type(event) is ev.Failed:
            self.halted, self.failure = True, event.message  # the error is the last step
        if len(self.pending) >= self.chunk_events:
            self.flush()
            if self.sent_in_frame > MOST_EVENTS_IN_A_FRAME:
                self.halt(
                    f"The scene took more than {MOST_EVENTS_IN_A_FRAME:,} steps in one frame, so it was "
                    "stopped here. If it is no endless loop, use spawn() and select(), which take one step."
                )

    def before_frame(self, frame: int) -> None:
        """Pausing here, not after progress(), also holds a scene that runs its own loop."""
        for edit in self.edits:
            if edit.frame == frame - 1:
                apply_edit(self.world, edit)
        self.flush()
        self.sent_in_frame = 0
        with self.watchdog.paused():
            if frame > self.wanted_frame or time.monotonic() > self.slice_end:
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
        self.slice_end = time.monotonic() + SLICE_SECONDS

    def flush(self) -> None:
        with self.watchdog.paused():
            events, self.pending = self.pending, []
            self.sent_in_frame += len(events)
            self.send(protocol.Events(codec.encode(events)))

    def halt(self, reason: str) -> None:
        self.halted = True  # the engine may be anywhere, so what it says while unwinding is not to be trusted
        raise Halt(reason)

    def report(self, error: BaseException) -> None:
        message, place = describe(error)
        if self.recorder:
            if not self.failure:  # else the frame has said it
                self.halted, self.sent_in_frame = False, 0
                self.take(ev.Failed(message, site=self.recorder.site_of(*place) if place else 0))
            self.flush()
        self.send(protocol.Stopped(self.failure or message))


def describe(error: BaseException) -> tuple[str, tuple[str, int] | None]:
    """A message that starts with the user's file and line, and that place."""
    place = next((one for one in user_lines(error) if Path(one[0]).parent != Path(__file__).parent), None)
    if isinstance(error, EcsError):
        return (str(error), error.origin[1:]) if place or error.origin.system else (error.problem, None)
    if isinstance(error, Problem):
        return str(error), None
    what = f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError):
        what = f"{type(error).__name__}: {error.msg}"
        place = (error.filename, error.lineno) if error.filename and error.lineno else place
    elif isinstance(error, SystemExit):
        what = f"The scene called sys.exit({'' if error.code is None else repr(error.code)})."
    elif isinstance(error, Halt):
        what = str(error)
    what = what.encode(errors="replace").decode()
    return (f"{Path(place[0]).name}:{place[1]}: {what}" if place else what), place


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
