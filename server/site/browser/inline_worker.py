"""A worker that is no process: it runs the scene in this interpreter, whenever it is asked for a reply.

It can pause only between its own calls of `progress`. So a scene that has a loop of its own runs some way
past the frame that is wanted, and is then abandoned. To get further it is run again from the start.
"""

import asyncio
import os
import signal
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

from ecstep import events as ev

from ...runner import protocol
from ...runner.determinism import bare
from ...runner.execution import SLICE_BYTES, SLICE_SECONDS, Execution
from ...runner.limits import Limits
from ...sources.failures import at_current_line
from ...sources.files import Stamp
from .page import Page
from .surroundings import Surroundings

_FRAMES_AHEAD = 16
_MOMENT_SECONDS = 0.02  # that a trial of a cure runs at a time
# Between those. A key press takes many turns of the loop, and must not wait for a moment in each of them.
_PAUSE_SECONDS = 0.005
# In time limits: how long the page is kept waiting for a frame that such a loop has not reached.
_PATIENCE = 2
_NOT_REPEATABLE = (
    "This scene calls progress() in a loop of its own, which a browser cannot pause. It was run again to "
    "get further, and gave different events. Seed its random numbers, or leave the loop to ecstep."
)


class _Leave(BaseException):
    """Leaves the scene, past any `except Exception`."""


class _Attempt(Execution):
    """One execution from the start. `digests` tell the frames that an earlier one has sent already."""

    running: "_Attempt | None" = None

    def __init__(
        self, load: protocol.Load, page: Page, seed: bytes, replies: deque[protocol.Reply], digests: list[int]
    ) -> None:
        super().__init__(load)
        self.watchdog = Limits(load.time_limit, load.memory_limit)
        self.is_over = self.is_abandoned = self.has_begun = False
        self._load, self._page, self._replies, self._digests = load, page, replies, digests
        self._surroundings = Surroundings(self.path.parent, seed)
        self._frame = self._digest = self._wanted = 0  # the frame is 0 during the set-up
        self._is_in_scene = self._is_listening = False

    def run(self, work: Callable[[], object]) -> None:
        self._since = self._caught_up_at = self._arrived_at = self._told_at = time.monotonic()
        self._most_memory = max(self._load.memory_limit, self._page.memory_in_use())
        with self._surroundings.entered(), self._watched(), suppress(_Leave):
            if not self._is_listening:
                self._is_listening = True
                self.capture.output.listen()
            try:
                work()
            except BaseException as error:
                if not self.is_over:
                    self.end_with(error)

    @contextmanager
    def _watched(self) -> Iterator[None]:
        self.watchdog.reset()
        self._page.tell({"running": self.path.name})
        tracer = sys.gettrace()
        if self._page.wants_lines:
            sys.settrace(self.on_line)
        _Attempt.running = self
        try:
            yield
        finally:
            _Attempt.running = None
            sys.settrace(tracer)
            self._page.tell({"running": None})

    def tell_line(self, place: str) -> None:
        self._page.tell({"line": place})

    def on_tick(self) -> None:
        if self.is_over:
            if at_current_line("")[1]:  # the scene has caught the exception that was to end it
                raise _Leave
            return
        self.watchdog.is_too_large = self._page.memory_in_use() > self._most_memory
        if reason := self.watchdog.reason():
            self.halt(reason)

    def send(self, reply: protocol.Reply) -> None:
        is_repeat = self._frame < len(self._digests) and not isinstance(reply, protocol.Stopped)
        if isinstance(reply, protocol.Stopped):
            self._page.tell({"stopped": reply.message})  # in case the scene never lets go
        elif not self.is_over:
            self._page.tell({"running": self.path.name})  # a sign of life, which renews the page's patience
        if not (self.is_over or is_repeat):
            self._replies.append(reply)

    def take(self, event: ev.Event) -> None:
        if not self.is_over:
            super().take(event)
        elif type(event) is ev.FrameStarted:
            raise _Leave

    def flush(self, ends_frame: int = -1) -> None:
        if self._is_in_scene:
            with self.watchdog.paused():
                self._digest = hash((self._digest, bare(self.pending)))
        super().flush(ends_frame)

    def leave(self) -> NoReturn:
        self.is_over = True
        raise _Leave

    def begin(self, start: protocol.Start, wanted: int) -> None:
        self.has_begun, self._wanted = True, wanted
        build = self.make_world(start)
        if start.is_trial:
            self.run_trial(build)
            self.leave()
        self.record()
        self._is_in_scene = True
        build()
        self._is_in_scene = False
        if self._frame < len(self._digests):
            self.end(_NOT_REPEATABLE, None)
        self._pause()

    def run_frame(self) -> None:
        self.world.progress()
        self._pause()

    def _pause(self) -> None:
        if self.failure:
            self.halt(self.failure)
        self.finish_frame(self._frame)
        self.send(protocol.Paused(self._frame))

    def before_frame(self, frame: int) -> None:
        if self._is_in_scene:
            self._pause()
            self._keep_up_with_loop()
        self._frame, self._digest = frame, 0

    def _deadline(self) -> float:
        """The next attempt repeats all this one's work, so the longer that is, the further it goes on."""
        repeating = self._caught_up_at - self._since
        if self._frame < self._wanted:
            return self._caught_up_at + repeating + _PATIENCE * self._load.time_limit
        return self._arrived_at + SLICE_SECONDS + max(repeating, (self._arrived_at - self._since) / 4)

    def _keep_up_with_loop(self) -> None:
        now = time.monotonic()
        if self._frame <= max(self._wanted, len(self._digests) - 1):
            self._arrived_at = now
        if self._frame < len(self._digests):
            if self._digest != self._digests[self._frame]:
                self.end(_NOT_REPEATABLE, None)
            self._caught_up_at, self.bytes_in_slice = now, 0
        else:
            self._digests.append(self._digest)
            is_late = now > self._deadline()
            is_far = self._frame >= 2 * self._wanted + _FRAMES_AHEAD
            # Without the frames that were asked for, the next attempt would follow at once.
            if is_far or self.bytes_in_slice > 4 * SLICE_BYTES or (is_late and self._frame >= _FRAMES_AHEAD):
                self.is_abandoned = True
                self.leave()
        if now - self._told_at > SLICE_SECONDS:
            self._told_at = now
            doing = "Checking that the scene repeats" if self._load.silent else "Running the scene's own loop"
            self._page.tell_progress(f"{doing}: frame {self._frame:,}")
        self.watchdog.reset()


def _for_a_moment(work: Iterator[None]) -> None:
    end = time.monotonic() + _MOMENT_SECONDS
    for _ in work:
        if time.monotonic() > end:
            return


def _on_tick(*_: object) -> None:
    if _Attempt.running:
        _Attempt.running.on_tick()


def listen_for_ticks() -> None:
    """static/site/python.js raises SIGINT twenty times a second while a scene runs."""
    signal.signal(signal.SIGINT, _on_tick)


class InlineWorker:
    def __init__(self, page: Page) -> None:
        self.on_import: Callable[[Path, Stamp], None] = lambda _path, _stamp: None
        self._page = page
        self._seed = os.urandom(16)
        self._replies: deque[protocol.Reply] = deque()
        self._digests: list[int] = []
        self._attempt: _Attempt | None = None
        self._is_closed = False
        self._wanted = self._furthest_wanted = 0
        self._slice_end = 0.0
        self._probing: Iterator[None] | None = None

    @property
    def is_running(self) -> bool:
        return not self._is_closed

    def send(self, request: protocol.Request) -> None:
        if isinstance(request, protocol.Load):
            self._load = request
        elif isinstance(request, protocol.Start):
            self._start = request
        elif isinstance(request, protocol.Probe):
            assert self._attempt
            self._probing, self._probe_end = self._attempt.probe(request), time.monotonic() + request.seconds
        else:
            self._wanted, self._slice_end = request.frame, 0.0
            self._furthest_wanted = max(self._furthest_wanted, request.frame)

    async def receive(self, time_limit: float) -> protocol.Reply:
        self._slice_end = self._slice_end or time.monotonic() + SLICE_SECONDS
        while not self._is_closed:
            if not self._replies:
                if self._probing:
                    await asyncio.sleep(_PAUSE_SECONDS)
                if not self._is_closed:
                    self._run_further()
                continue
            reply = self._replies.popleft()
            if not isinstance(reply, protocol.Paused) or reply.frame >= self._wanted:
                return reply
            if not self._replies and time.monotonic() > self._slice_end:  # what has run is handed over first
                await asyncio.sleep(0)
                return reply
        return protocol.Stopped("ecstep has stopped the scene.")

    def _run_further(self) -> None:
        attempt = self._attempt
        if attempt is None or attempt.is_abandoned:
            self._attempt = new = _Attempt(self._load, self._page, self._seed, self._replies, self._digests)
            new.run(lambda: new.send(new.load()))
        elif attempt.is_over:
            self._is_closed = True
        elif probing := self._probing:
            attempt.run(lambda: _for_a_moment(probing))
            self._is_closed = not self._replies and time.monotonic() > self._probe_end
        elif not attempt.has_begun:
            attempt.run(lambda: attempt.begin(self._start, self._furthest_wanted))
        else:
            attempt.run(attempt.run_frame)

    async def close(self) -> None:
        self._is_closed, self._attempt, self._probing = True, None, None
        self._replies.clear()
