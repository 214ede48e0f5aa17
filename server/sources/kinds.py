"""The kinds of file that give recordings. To add a kind, write a subclass of Source and list it here."""

from contextlib import suppress
from pathlib import Path

from .bevy_trace import BevyTrace
from .flecs_trace import FlecsTrace
from .flecs_world import FlecsWorld
from .python_scene import PythonScene
from .saved_recording import SavedRecording
from .source import Source

__all__ = ["SOURCES", "PythonScene", "scene_in"]

# FlecsTrace also takes a file that is only named as a trace, so the other engines come before it.
SOURCES: list[type[Source]] = [PythonScene, SavedRecording, BevyTrace, FlecsTrace, FlecsWorld]


def scene_in(path: Path, name: str) -> Source:
    """A file of no known kind is taken for a recording, whose reader says what is wrong with it."""
    first_bytes = b""
    with suppress(OSError), path.open("rb") as file:
        first_bytes = file.read(64)
    kind = next((kind for kind in SOURCES if kind.reads(path.suffix.lower(), first_bytes)), SavedRecording)
    return kind(name, path)
