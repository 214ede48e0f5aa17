"""What a kind of file adds to a scene: how to recognise the file, and how to start a run of it."""

from abc import abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar, Protocol

from ecstep.recording.recording import Recording

from .run import Run
from .scene import Scene


class Launcher(Protocol):
    """What a scene may use to start a run."""

    @property
    def budget(self) -> int:
        """The most bytes that the recordings may hold in memory."""

    @property
    def most_on_disk(self) -> int:
        """The limit on one recording."""

    def adopted(self, recording: Recording) -> Recording:
        """Put it under those limits. From then on, no other thread may use it."""

    async def run_python(self, scene: Scene, texts: Mapping[str, str], is_checked: bool) -> Run:
        """Run the scene's file as Python code. If `is_checked`, test that a second run does the same."""


class Source(Scene):
    """Each kind of file is one subclass, listed in `kinds.SOURCES`."""

    suffix: ClassVar[str]  # by which a course's folder is searched for this kind

    @classmethod
    @abstractmethod
    def reads(cls, suffix: str, first_bytes: bytes) -> bool:
        """Whether a file with this lower-case suffix and this beginning is of this kind."""

    @classmethod
    def why_not_one(cls, path: Path) -> str:
        """Why a course leaves out this file, such as "for having no scene". A broken scene stays in."""
        return ""

    @abstractmethod
    async def start(self, launcher: Launcher, texts: Mapping[str, str], is_checked: bool) -> Run:
        """Start a run under these settings, and tell `declare` the scene's parameters."""
