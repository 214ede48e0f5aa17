"""The reader of the traces that bevy_ecstep writes."""

from pathlib import Path

from ..traces.file import trace_format
from ..traces.reader import Reader, TraceFacts
from .decoding import frame_number, records_in
from .endings import ENDINGS
from .frames import Frames


class BevyFacts(TraceFacts, frozen=True):
    notes: list[str]


class BevyReader(Reader[BevyFacts]):
    format = trace_format(
        b"\x89ECSBVY\n",
        1,
        "Bevy trace format",
        "Upgrade ecstep, or record with the crate that `ecstep bevy-plugin` writes.",
    )
    endings = ENDINGS
    facts_type = BevyFacts
    frame_number = staticmethod(frame_number)

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._records_in = records_in
        self._frames: Frames = Frames()

    @property
    def facts(self) -> BevyFacts:
        return BevyFacts(*self._file_facts, list(self._frames.notes))
