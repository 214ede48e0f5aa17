"""A trace on its way into a recording. One that was read before comes whole from its cached index."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Generic

import msgspec

from ... import events as ev
from ...recording.index_cache import CachedIndex
from ...recording.recording import Recording
from .endings import Ending, LastFrame
from .reader import Facts, Reader

MOST_BYTES_VERIFIED_FIRST = 64 * 2**20  # a larger trace opens without that, and shows damage where it lies


class TraceReading(Generic[Facts]):
    """Raises EcsError as a Reader does."""

    def __init__(
        self,
        path: Path,
        new_reader: Callable[[], Reader[Facts]],
        budget: int,
        index_folder: Path | None,
        options: str = "",
    ) -> None:
        """`options` spells whatever the reader is given that changes the steps."""
        self._index = CachedIndex(index_folder, path, f"trace {options}")
        self._reader = new_reader()  # only now, so that the index notices any change to what is read
        self._indexed: Facts | None = None
        self._told: Facts | None = None
        self.header = self._reader.file.header
        self.numbers: Sequence[int] | None = None  # of all its frames, once those are known
        self.warning = ""  # that it has no end mark, once that is known
        self.is_at_end = False
        self._has_grown = False
        cached = self._index.open(budget)
        if cached and not (facts := msgspec.json.decode(cached[1], type=self._reader.facts_type)).is_outdated:
            self.recording, self._indexed = cached[0], facts
            self.numbers, self.warning = self.recording.outline.frames[1:], self._indexed.warning
            self.is_at_end = True
        else:
            self.recording = Recording(budget)
            if path.stat().st_size <= MOST_BYTES_VERIFIED_FIRST:
                self.verify()

    @property
    def frame(self) -> int:
        """The last one that has been read, or 0."""
        return self.recording.outline.last_frame if self._indexed else self._reader.frame

    @property
    def offset(self) -> int:
        """How many of the file's bytes have been read."""
        return self._reader.file.bytes_read

    @property
    def ending(self) -> Ending:
        """How the file ends, once that is known."""
        known = self._indexed or self._told
        return known.ending if known else self._reader.ending

    @property
    def may_grow(self) -> bool:
        file = self._reader.file
        return not (self._indexed or file.ring) and file.ending.may_go_on

    @property
    def is_of_live_ring(self) -> bool:
        """It reads a copy of the last frames of a program that is still running."""
        return self._reader.file.is_copy

    @property
    def has_news(self) -> bool:
        """Whether the program has gone on, or has ended, since all was read."""
        return self.may_grow and self._reader.file.has_news()

    @property
    def facts(self) -> Facts:
        return self._indexed or self._told or self._reader.facts

    def verify(self) -> Sequence[int]:
        """Check the whole file, unless that is done, and return the numbers of its frames."""
        if self.numbers is None:
            self.numbers = self._reader.verify()
            self.warning = self._reader.endings.warning(self._reader.file.path.name, self.last_frame())
        return self.numbers

    def last_frame(self) -> LastFrame:
        return self._reader.last_frame_of(self._reader.file)

    def next_frame(self) -> list[ev.Event] | None:
        """The caller adds these steps to the recording, so that a thread can read them."""
        events = None if self.is_at_end else self._reader.next_frame()
        self.is_at_end = not events
        if self.is_at_end and not self._indexed:
            self.warning = self._reader.warning
        return events

    def read_elsewhere(self, facts: Facts, is_at_end: bool) -> None:
        """Learn how far a copy of this reading has come. This one then reads no further."""
        self._told, self.is_at_end = facts, is_at_end
        if is_at_end:
            self.warning = facts.warning

    def read_on(self) -> None:
        """Go on to the frames that the program has appended."""
        self._index.note_change()
        self._reader.read_on()
        self.is_at_end, self._has_grown, self.numbers = False, True, None

    def keep_index(self) -> Iterator[float]:
        """A trace without an end mark counts too, as a crash leaves one, unless it was seen to grow."""
        is_growing = self._reader.file.ending.is_live or (self._has_grown and self.may_grow)
        if self.is_at_end and not self._indexed and not is_growing:
            yield from self._index.keep(self.recording, msgspec.json.encode(self.facts))
