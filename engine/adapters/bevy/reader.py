"""The reader of the traces that bevy_ecstep writes."""

from pathlib import Path

from ... import events as ev
from ...recording.recording import Recording
from ..traces.endings import Ending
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
        self._frames = Frames()

    def _pass_over(self, block: bytes) -> None:
        self._frames.pass_over(records_in(block))

    def _steps_of(self, block: bytes, ending: Ending | None = None) -> list[ev.Event]:
        return self._frames.steps_of(records_in(block), ending)

    @property
    def frame(self) -> int:
        return self._frames.frame

    @property
    def facts(self) -> BevyFacts:
        return BevyFacts(*self._file_facts, list(self._frames.notes))


def read_trace(path: Path) -> Recording:
    return BevyReader(path).read_all()
