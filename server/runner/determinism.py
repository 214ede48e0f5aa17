"""Run a scene a second time beside the first, to see whether it does the same."""

from collections import deque
from contextlib import aclosing

from msgspec.structs import replace

from ecstep import events as ev
from ecstep.recording import codec
from ecstep.recording.recording import Recording

from .feed import Feed


class DeterminismCheck:
    """Both workers cut their events into chunks alike, so equal runs give equal bytes."""

    def __init__(self, feed: Feed) -> None:
        self.feed = feed
        self._expected: deque[tuple[int, int]] = deque()  # first step and hash: a chunk can be megabytes

    def expect(self, first_step: int, chunk: bytes) -> None:
        self._expected.append((first_step, hash(chunk)))

    async def first_differing_step(self, recording: Recording, frames_done: int) -> int | None:
        """After a difference, the second run is of no more use and must be closed."""
        while self._expected and self.feed.frames_done < frames_done and not self.feed.stopped:
            async with aclosing(self.feed.chunks(frames_done)) as chunks:
                async for chunk in chunks:
                    first, expected = self._expected.popleft()
                    stop = self._expected[0][0] if self._expected else len(recording)
                    if hash(chunk) != expected:
                        step = _first_difference(recording, range(first, stop), chunk)
                        if step is not None:
                            return step
                    if not self._expected:
                        break  # what the second run has made beyond the first waits in its pipe
        return None


def _first_difference(recording: Recording, steps: range, chunk: bytes) -> int | None:
    """Variables and output do not count. They may hold the time or an address, and change nothing."""
    theirs = [event for event in codec.decode(chunk) if not isinstance(event, ev.SourceRead)]
    for step, event in zip(steps, theirs, strict=False):
        if bare([recording.event(step)]) != bare([event]):
            return step
    return None if len(steps) == len(theirs) else steps.start + min(len(steps), len(theirs))


def bare(events: list[ev.Event]) -> bytes:
    return codec.encode([replace(event, locals=(), output=()) for event in events])
