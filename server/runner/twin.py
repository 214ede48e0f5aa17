"""Run a scene a second time beside the first, to see whether it does the same."""

from collections import deque

from ecstep import events as ev
from ecstep.trace import codec

from .feed import Feed


class Twin:
    """Both workers cut their events into chunks alike, so equal runs give equal bytes."""

    def __init__(self, feed: Feed) -> None:
        self.feed = feed
        self._expected: deque[tuple[int, bytes]] = deque()
        self._seen: deque[bytes] = deque()

    def expect(self, first_step: int, chunk: bytes) -> None:
        self._expected.append((first_step, chunk))

    async def first_differing_step(self, frames_done: int) -> int | None:
        while self.feed.frames_done < frames_done and not self.feed.stopped:
            self._seen += [chunk async for chunk in self.feed.chunks(frames_done)]
        while self._expected and self._seen:
            (step, ours), theirs = self._expected.popleft(), self._seen.popleft()
            if ours != theirs:
                return step + _equal_steps(ours, theirs)
        return None


def _equal_steps(*chunks: bytes) -> int:
    ours, theirs = (
        [codec.encode([e]) for e in codec.decode(c) if not isinstance(e, ev.SourceRead)] for c in chunks
    )
    pairs = enumerate(zip(ours, theirs, strict=False))
    return next((position for position, (a, b) in pairs if a != b), min(len(ours), len(theirs)))
