"""A run is a scene under one setting. All viewers of it share its worker and its recording."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, TypeAlias

from ecstep import events as ev
from ecstep.narration import narrate, wording
from ecstep.recording import codec
from ecstep.recording.recording import Recording

from ..scenes.library import Notes, Scene
from ..scenes.settings import Settings
from .determinism import DeterminismCheck
from .feed import Feed

RunKey: TypeAlias = tuple[Scene, int, Settings]
# Starts the same run once more, silently. From the given frame on, if any, it reports every line.
Rerun: TypeAlias = Callable[[int | None], Awaitable[Feed]]

_CRASH_SEARCH_SECONDS = 20


class TooLarge(Exception):
    """A run has outgrown its `most_bytes`."""


class Run:
    """By itself, a recording that is complete, such as a saved one."""

    def __init__(self, key: RunKey, notes: Notes, recording: Recording) -> None:
        self.key = key
        self.scene, self.version, self.settings = key
        self.notes = notes
        self.recording = recording
        self.failure: str | None = None
        self.instability: str | None = None
        self.retired = False
        self.activity = ""  # what it is busy with, if its steps do not tell
        self.most_bytes: int | None = None
        self.memo: dict[Any, Any] = {}  # for views, whose results hold as long as the recording does

    @property
    def first_frame(self) -> int:
        """The earliest frame that is still held."""
        return self.recording.outline.sections[0].frame

    @property
    def frames_done(self) -> int:
        return self.recording.outline.sections[-1].frame

    @property
    def is_over(self) -> bool:
        return True

    def has_run(self, frame: int) -> bool:
        return self.is_over or self.frames_done >= frame

    async def advance(self, frame: int, keep_from: int) -> None:
        """Run toward a frame for a moment, so that the caller can report progress or give up."""

    async def retire(self) -> None:
        """End the worker. The recording stays readable, and a viewer who needs more opens a new run."""


class GrowingRun(Run, ABC):
    """One whose frames are run as viewers reach them."""

    def __init__(self, key: RunKey, notes: Notes, recording: Recording) -> None:
        super().__init__(key, notes, recording)
        self._frames_done = -1
        self._lock = asyncio.Lock()

    @property
    def frames_done(self) -> int:
        return self._frames_done

    @property
    def is_over(self) -> bool:
        return self.failure is not None

    async def advance(self, frame: int, keep_from: int) -> None:
        # Shielded: a caller that gives up must not leave half a message in a pipe, or lose a thread's result.
        await asyncio.shield(self._advance(frame, keep_from))

    @abstractmethod
    async def _advance(self, frame: int, keep_from: int) -> None: ...


class LiveRun(GrowingRun):
    def __init__(
        self,
        key: RunKey,
        notes: Notes,
        recording: Recording,
        feed: Feed,
        rerun: Rerun,
        check: DeterminismCheck | None,
    ) -> None:
        super().__init__(key, notes, recording)
        self._feed = feed
        self._rerun = rerun
        self._check = check
        self._received = 0

    async def _advance(self, frame: int, keep_from: int) -> None:
        async with self._lock:
            if self.has_run(frame) or self.retired:
                return
            if self._check:
                self._check.feed.ask_for(frame)
            async for chunk in self._feed.chunks(frame):
                if self.most_bytes and self.recording.nbytes + len(chunk) > self.most_bytes:
                    raise TooLarge
                if self._check:
                    self._check.expect(len(self.recording), chunk)
                self._take(codec.decode(chunk))
                self.recording.trim(keep_from)
                await asyncio.sleep(0)  # a full pipe would never yield to the other viewers
            if stopped := self._feed.stopped:
                await self._end_check()
                self._fail(
                    await self._explain_crash(stopped.message) if stopped.is_abrupt else stopped.message
                )
            elif (
                self._check
                and (step := await self._check.first_differing_step(self.recording, self._feed.frames_done))
                is not None
            ):
                self.instability = self._describe_instability(step)
                await self._end_check()
            self._frames_done = self._feed.frames_done

    def _take(self, events: list[ev.Event]) -> None:
        self._received += len(events)
        self.recording.extend(events)
        self.recording.prepare()

    def _describe_instability(self, step: int) -> str:
        recording = self.recording
        step = min(max(step, recording.first_step), len(recording) - 1)
        event, frame = recording.event(step), recording.outline.section_at(step).frame
        place = f" ({wording.place(recording.catalog, event.site)})" if event.site else ""
        return (
            "This scene gives different events when it is run again, "
            f"first in {f'frame {frame:,}' if frame else 'the set-up'} "
            f"at “{narrate(event, recording.catalog).log}”{place}. So a switch, a comparison, "
            "an edit or a link shows "
            "another history. Seed its random numbers, and do not read the clock."
        )

    async def _explain_crash(self, message: str) -> str:
        """A dead worker cannot say where it was, and takes its last events along. So run that frame again."""
        feed = await self._rerun(self.recording.outline.sections[-1].frame if len(self.recording) else 0)
        last_frame, events = self.recording.outline.sections[-1].frame + 1 if len(self.recording) else 1, []
        seen = 0
        with suppress(TimeoutError):
            async with asyncio.timeout(_CRASH_SEARCH_SECONDS):
                while not feed.stopped and feed.frames_done < last_frame:
                    async for chunk in feed.chunks(last_frame):
                        decoded = codec.decode(chunk)
                        events += decoded[max(0, self._received - seen) :]
                        seen += len(decoded)
        await feed.close()
        if not (feed.stopped and feed.stopped.is_abrupt and feed.last_line) or self.instability:
            return message
        self._take(events)
        return f"{feed.last_line}: {message}"

    def _fail(self, message: str) -> None:
        self.failure = message
        steps = len(self.recording)
        if steps and not isinstance(self.recording.event(steps - 1), ev.Failed):
            self.recording.extend([ev.Failed(0, message)])

    async def _end_check(self) -> None:
        check, self._check = self._check, None
        if check:
            await check.feed.close()

    async def retire(self) -> None:
        async with self._lock:
            self.retired = True
            await self._end_check()
            await self._feed.close()
