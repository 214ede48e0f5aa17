"""The worker process: runs one scene, and streams its events to the server frame by frame."""

import os
import sys
import time
import traceback
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

from ..sources.files import stamp_of
from . import protocol
from .execution import SLICE_BYTES, SLICE_SECONDS, Execution
from .imports import report_imports, report_reads
from .watchdog import Watchdog


class Worker(Execution):
    def __init__(self, requests: BinaryIO, replies: BinaryIO) -> None:
        self.requests = requests
        self.replies = replies
        self.wanted_frame = 0
        self.slice_end = 0.0
        load = self.receive()
        super().__init__(load)
        if load.silent:
            silence()
        self.capture.output.listen()
        self.watchdog = Watchdog(load.time_limit, load.memory_limit, self.halt)
        self.process_id = os.getpid()
        report_imports(self.on_import)
        if load.reports_reads:
            report_reads(Path(load.folder), self.on_import)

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
            self.end_with(error)

    def run_scene(self) -> None:
        loaded = self.load()
        with self.watchdog.paused():
            self.send(loaded)
            start = self.receive()
        while isinstance(start, protocol.Probe):
            self.watchdog.reset(seconds=start.seconds)
            for _ in self.probe(start):
                pass
            with self.watchdog.paused():
                start = self.receive()
        with self.watchdog.paused():
            self.wait_for_advance()
        self.careful_from = start.careful_from
        build = self.make_world(start)
        if start.is_trial:
            self.run_trial(build)
            self.receive()  # until the server ends this process
        self.record()
        self.take_care(0)
        build()
        while True:
            self.world.progress()

    def before_frame(self, frame: int) -> None:
        """Pausing here, not after progress(), also holds a scene that runs its own loop."""
        self.finish_frame(frame - 1)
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

    def tell_line(self, place: str) -> None:
        with self.watchdog.paused():
            self.send(protocol.Line(place))

    def wait_for_advance(self) -> None:
        self.wanted_frame = self.receive().frame
        self.slice_end, self.bytes_in_slice = time.monotonic() + SLICE_SECONDS, 0

    def leave(self) -> NoReturn:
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
