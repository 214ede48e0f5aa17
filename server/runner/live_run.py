"""A run of a Python scene, whose events come from a worker process."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeAlias

from ecstep import events as ev
from ecstep.narration import narrate, wording
from ecstep.recording import codec
from ecstep.recording.recording import Recording

from ..problems import BrokenScene
from ..sources.notes import Notes
from ..sources.run import GrowingRun, RunKey, TooLarge, out_of_room
from ..sources.verdict import Standing
from .determinism import DeterminismCheck
from .feed import Feed

# Starts the same run once more, silently. From the given frame on, if any, it reports every line.
Rerun: TypeAlias = Callable[[int | None], Awaitable[Feed]]

# A worker limits the events that it sends. But small events can build a large world, of which the recording
# keeps copies to step through.
MOST_HELD_FOR_A_FRAME = 768 * 2**20
_CRASH_SEARCH_SECONDS = 20
_LOOK_SECONDS = 0.05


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
        self._held_for_frame = 0
        self._declared_notes = notes
        self._examining: asyncio.Task[Standing] | None = None

    def start_examining(self, examination: Coroutine[Any, Any, Standing]) -> None:
        """An exercise is checked while its first frames run, and those are shown with the verdict."""
        self._examining = asyncio.create_task(examination)

    def has_run(self, frame: int) -> bool:
        return self._examining is None and super().has_run(frame)

    async def advance(self, frame: int) -> None:
        """The worker may be on its way to a later frame, and stuck beyond this one."""
        work = asyncio.create_task(super().advance(frame))
        try:
            while not (await asyncio.wait([work], timeout=_LOOK_SECONDS))[0]:
                if self.has_run(frame):
                    return
            work.result()
        finally:
            work.cancel()

    async def _advance(self, frame: int) -> None:
        await self._run_toward(frame)
        if examining := self._examining:
            self.activity = "Checking the exercise"
            await asyncio.wait([examining])
            self.activity, self._examining = "", None
            if not examining.cancelled():
                self.standing = examining.result()
                self.notes = self.scene.with_stop(self._declared_notes, self.standing.assignment.task)

    async def _run_toward(self, frame: int) -> None:
        async with self._lock:
            if super().has_run(frame) or self.retired:
                return
            if self._check:
                self._check.feed.ask_for(frame)
            async for chunk in self._feed.chunks(frame):
                if self.most_bytes and self.recording.nbytes + len(chunk) > self.most_bytes:
                    raise TooLarge
                if self._check:
                    self._check.expect(len(self.recording), chunk)
                self._take(codec.decode(chunk))
                if self._held_for_frame > MOST_HELD_FOR_A_FRAME and not self._has_failed_step():
                    await self._stop_for_size()
                    return
                if why := self.recording.make_room():
                    await self._stop(out_of_room(why))
                    return
                # The last frame counts only once the second run has been compared.
                self._frames_done = min(self._feed.frames_sent, frame - 1)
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
            self._frames_done = self._feed.frames_sent

    def _take(self, events: list[ev.Event]) -> None:
        self._received += len(events)
        if any(type(event) is ev.FrameStarted for event in events[:1]):  # a frame starts a chunk
            self._held_for_frame = 0
        before = self.recording.nbytes
        self._append(self.recording, events)
        self._held_for_frame += self.recording.nbytes - before

    async def _stop(self, message: str, site: int = 0) -> None:
        await self._end_check()
        await self._feed.close()
        self._fail(message, site)

    async def _stop_for_size(self) -> None:
        recording = self.recording
        steps = reversed(range(len(recording)))
        site = next(filter(None, (recording.event(step).site for step in steps)), 0)
        place = f"{wording.place(recording.catalog, site)}: " if site else ""
        await self._stop(
            f"{place}One frame of the scene took more than {MOST_HELD_FOR_A_FRAME // 2**20:,} MB to hold, so "
            "it was stopped here. If it is no endless loop, give it fewer entities.",
            site,
        )

    def _has_failed_step(self) -> bool:
        return isinstance(self.recording.event(len(self.recording) - 1), ev.Failed)

    def _describe_instability(self, step: int) -> str:
        recording = self.recording
        step = min(step, len(recording) - 1)
        event, frame = recording.event(step), recording.outline.frame_at(step)
        place = f" ({wording.place(recording.catalog, event.site)})" if event.site else ""
        return (
            "This scene gives different events when it is run again, "
            f"first in {f'frame {frame:,}' if frame else 'the set-up'} "
            f"at “{narrate(event, recording.catalog).log}”{place}. So a switch, a comparison, "
            "an edit or a link shows another history. Seed its random numbers, and do not read the clock."
        )

    async def _explain_crash(self, message: str) -> str:
        """A dead worker cannot say where it was, and takes its last events along. So run that frame again."""
        frame = self.recording.outline.last_frame if len(self.recording) else 0
        try:
            feed = await self._rerun(frame)
        except BrokenScene:  # its file has changed since, or that worker was killed too
            return self._note_killed(message)
        last_frame, events, seen = frame + 1, [], 0
        with suppress(TimeoutError):
            async with asyncio.timeout(_CRASH_SEARCH_SECONDS):
                while not feed.stopped and feed.frames_done < last_frame:
                    async for chunk in feed.chunks(last_frame):
                        decoded = codec.decode(chunk)
                        events += decoded[max(0, self._received - seen) :]
                        seen += len(decoded)
        await feed.close()
        if not (feed.stopped and feed.stopped.is_abrupt):
            return self._note_killed(message)
        if not feed.last_line or self.instability:
            is_lost = self._feed.frames_sent == frame
            return f"{message} That was in frame {frame + 1:,}, whose steps are lost." if is_lost else message
        self._take(events)
        return f"{feed.last_line}: {message}"

    def _note_killed(self, message: str) -> str:
        self.was_killed = True
        return f"{message} Restart runs the scene again."

    def _fail(self, message: str, site: int = 0) -> None:
        self.failure = message
        if len(self.recording) and not self._has_failed_step():
            self.recording.extend([ev.Failed(message, site=site)])

    async def _end_check(self) -> None:
        check, self._check = self._check, None
        if check:
            await check.feed.close()

    async def retire(self) -> None:
        async with self._lock:
            self.retired = True
            if self._examining:
                self._examining.cancel()
                await asyncio.wait([self._examining])
            await self._end_check()
            await self._feed.close()
