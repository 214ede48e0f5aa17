"""Start recording a world."""

import warnings

from ..errors import EcsError
from ..events import Provenance
from ..recording.recording import Recording
from ..recording.snapshot import snapshot_of
from .capture import Capture
from .recorder import Recorder
from .recorder.emitter import Sink
from .world import World

_PROVENANCE = Provenance("ecstep", ("commands", "operations", "lines", "reads", "visits", "row-order"))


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

    def make_room() -> None:
        if not recording.warning and (why := recording.make_room()):
            recorder.unsubscribe(recording.append)
            last = recording.outline.last_frame
            recording.warning = f"The recording has stopped after frame {last:,}, because {why}."
            warnings.warn(recording.warning, stacklevel=4)  # at the program's call of progress()

    recorder.after_frame.append(make_room)
    if is_first:
        Capture().attach(recorder)
    return recording
