"""Start recording a world."""

from ..errors import EcsError
from ..events import Provenance
from ..recording.recording import Recording
from ..recording.snapshot import snapshot_of
from .capture import Capture
from .recorder import Recorder
from .recorder.emitter import Sink
from .world import World

_PROVENANCE = Provenance("ecstep", ("commands", "lines", "reads", "visits", "row-order"))


def attach(world: World, sink: Sink) -> Recorder:
    """Send the world as it is now to `sink`, and from then on every event."""
    world._require_between_frames("Start recording")
    core, pipeline = world._core, world._pipeline
    recorder = core.recorder or Recorder()
    core.report_to(recorder)
    recorder.watches.close()
    recorder.subscribe(sink)
    systems = tuple(system.declaration(recorder) for system in pipeline.declared)
    sink(
        snapshot_of(
            core.storage,
            pipeline.frame,
            len(core.registry.kinds),
            systems,
            core.names.of,
            _PROVENANCE,
            len(core.stages),
        )
    )
    return recorder


def record(world: World) -> Recording:
    """Start recording a world. The recording grows as the world runs."""
    if not isinstance(world, World):
        raise EcsError(f"record() takes a World, not {world!r}.")
    recording = Recording()
    is_first = world._core.recorder is None
    recorder = attach(world, recording.append)
    recorder.after_frame.append(recording.trim)
    if is_first:
        Capture().attach(recorder)
    return recording
