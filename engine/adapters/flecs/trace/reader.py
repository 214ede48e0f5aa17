"""The reader of the traces that ecstep.h writes."""

from collections.abc import Mapping
from pathlib import Path

from ...traces.file import trace_format
from ...traces.reader import Reader, TraceFacts
from ...traces.reading import TraceReading
from .endings import ENDINGS
from .frames import Frames
from .program.program import Program, ProgramFacts
from .records import Decoder, frame_number


class FlecsFacts(TraceFacts, frozen=True):
    folded: int  # how many entities hold nothing of the game's by now, and are left to `shows_built_in`
    left_out: list[str]
    without_reflection: list[str]
    program: ProgramFacts
    is_queue_unreadable: bool  # the header's check of flecs's private structs has failed

    @property
    def is_outdated(self) -> bool:
        return self.program.is_outdated


class TraceReader(Reader[FlecsFacts]):
    format = trace_format(
        b"\x89ECSTRC\n",
        2,
        "trace format",
        "Upgrade ecstep, or record with the header that `ecstep header` prints.",
    )
    endings = ENDINGS
    facts_type = FlecsFacts
    frame_number = staticmethod(frame_number)

    def __init__(
        self,
        path: Path,
        shows_built_in: bool = False,
        spare_folder: Path | None = None,
        read_as: Mapping[str, str] | None = None,
    ) -> None:
        """`read_as` gives a type of number for the unknown bytes of a component, by its name or path."""
        super().__init__(path)
        self._records_in = Decoder().records_in
        self.program = Program(path, spare_folder)
        self._frames: Frames = Frames(shows_built_in, self.program)
        self._frames.world.ids.layouts.read_as = dict(read_as or {})

    @property
    def facts(self) -> FlecsFacts:
        frames, ids = self._frames, self._frames.world.ids
        return FlecsFacts(
            *self._file_facts,
            frames.folded,
            ids.left_out,
            ids.without_reflection,
            self.program.facts,
            frames.is_queue_unreadable,
        )


def reading_of(
    path: Path,
    shows_built_in: bool,
    budget: int,
    index_folder: Path | None,
    read_as: dict[str, str] | None = None,
) -> TraceReading[FlecsFacts]:
    return TraceReading(
        path,
        lambda: TraceReader(path, shows_built_in, index_folder, read_as),
        budget,
        index_folder,
        f"{shows_built_in} {read_as or {}}",
    )
