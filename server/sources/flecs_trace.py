"""A trace that ecstep.h wrote of a real flecs program."""

import asyncio
from contextlib import suppress
from pathlib import Path

from ecstep import EcsError
from ecstep.adapters.flecs.layouts import Layouts
from ecstep.adapters.flecs.report import Report, commonest_query, report
from ecstep.adapters.flecs.switches import AS_SAVED
from ecstep.adapters.flecs.trace.fragmentation import world_at
from ecstep.adapters.flecs.trace.program.kept import kept_beside
from ecstep.adapters.flecs.trace.reader import FlecsFacts, TraceReader, reading_of
from ecstep.adapters.traces.reading import TraceReading

from .flecs_notes import UNREADABLE_QUEUE, lost_sources, newer_sources, paragraphs
from .indexes import index_folder
from .read_as import READ_AS, types_in, unmatched
from .settings import Parameter, Settings
from .trace import Trace, TraceRun

_MOST_REPORTS = 16


class FlecsTrace(Trace[FlecsFacts]):
    engine = "flecs"
    how_to_record = "A flecs game must call ecstep_record(world) before its main loop: see `ecstep header`."
    reader = TraceReader
    parameters = (Parameter("flecs_entities", "bool", False), READ_AS)
    badge = "C"

    @classmethod
    def reads(cls, suffix: str, first_bytes: bytes) -> bool:
        """One that is empty or foreign still counts by its name, so that it is refused as a trace."""
        is_named_as_one = suffix == cls.suffix and not first_bytes.lstrip().startswith(b"{")
        return is_named_as_one or super().reads(suffix, first_bytes)

    def reading(self, settings: Settings, budget: int) -> TraceReading[FlecsFacts]:
        shows_built_in = bool(settings.by_name()["flecs_entities"])
        return reading_of(self.path, shows_built_in, budget, index_folder(), _read_as(settings))

    def remarks(self, run: TraceRun[FlecsFacts]) -> tuple[list[str], list[str]]:
        facts, catalog = run.facts, run.recording.catalog
        read_as = _read_as(run.settings) if run.is_at_end else {}
        unread = unmatched(read_as, catalog.registry) if read_as else ""
        no_queue = UNREADABLE_QUEUE if facts.is_queue_unreadable else ""
        warnings = [no_queue, unread, newer_sources(facts), lost_sources(facts)]
        return warnings, paragraphs(facts, catalog.provenance, unread)

    def run_of(self, version: int, settings: Settings, reading: TraceReading[FlecsFacts]) -> "_ReportingRun":
        return _ReportingRun(self, version, settings, reading)

    def kept_files(self) -> list[Path]:
        with suppress(EcsError):  # its page says so
            reader = TraceReader(self.path, spare_folder=index_folder())
            while reader.next_frame() and reader.program.facts.kept_in:
                pass
        return [kept_beside(self.path)]


def _read_as(settings: Settings) -> dict[str, str]:
    return types_in(str(settings.by_name()[READ_AS.name]))


class _ReportingRun(TraceRun[FlecsFacts]):
    reports_on_frames = True

    def __init__(
        self, scene: FlecsTrace, version: int, settings: Settings, reading: TraceReading[FlecsFacts]
    ) -> None:
        super().__init__(scene, version, settings, reading)
        self._layouts: tuple[int, Layouts] | None = None
        self._reports: dict[tuple[int, str], Report | str] = {}

    async def prepare_report(self, frame: int, query: str) -> None:
        async with self._lock:
            if (frame, query) in self._reports or not self.recording.outline.of_frames(frame, frame):
                return
            result: Report | str
            try:
                if not self._layouts or self._layouts[0] != frame:
                    self._layouts = frame, Layouts(world_at(self.recording, frame))
                layouts = self._layouts[1]
                result = await asyncio.to_thread(
                    report, layouts, AS_SAVED, query or commonest_query(layouts.saved)
                )
            except EcsError as error:
                result = error.problem
            if len(self._reports) >= _MOST_REPORTS:
                del self._reports[next(iter(self._reports))]
            self._reports[frame, query] = result

    def report_on(self, frame: int, query: str) -> Report | str | None:
        return self._reports.get((frame, query))
