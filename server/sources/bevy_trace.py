"""A trace that bevy_ecstep wrote of a real Bevy program."""

from ecstep.adapters.bevy.reader import BevyFacts, BevyReader
from ecstep.adapters.traces.reading import TraceReading

from .indexes import index_folder
from .settings import Settings
from .trace import Trace, TraceRun
from .trace_notes import escaped, on_findings

_INFERRED = """\
**What is inferred.** The queue lists the *effects* that each system's commands were seen to have, together
with what observers and hooks did meanwhile. A command without effect is missing. The rows of a query are
those that its system was able to get, since `Changed`, `Added` and early returns cannot be seen.
Bevy keeps one line for a component, so each write shows the last line at which its system changed that."""


class BevyTrace(Trace[BevyFacts]):
    engine = "Bevy"
    reader = BevyReader
    how_to_record = "A Bevy game must add EcstepPlugin to its App: see `ecstep bevy-plugin`."
    builder, project_file = "cargo", "Cargo.toml"
    badge = "Rs"

    def reading(self, settings: Settings, budget: int) -> TraceReading[BevyFacts]:
        return TraceReading(self.path, lambda: BevyReader(self.path), budget, index_folder())

    def remarks(self, run: TraceRun[BevyFacts]) -> tuple[list[str], list[str]]:
        return [], [*map(escaped, run.facts.notes), _INFERRED, on_findings(run.recording.catalog.provenance)]
