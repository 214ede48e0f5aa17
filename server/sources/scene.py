"""A file that gives recordings, as its runs and their viewers know it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import ClassVar, NamedTuple
from urllib.parse import quote

from ecstep import Stop
from ecstep.recording.outline import Anchor

from .files import SceneFiles, stamp_of
from .game import Game
from .notes import Notes
from .settings import SWITCHES, Parameter, Settings
from .tour_steps import steps_of_tour
from .verdict import KeptVerdict

DEFAULT_FRAMES = 3
ALL_FRAMES = 2**62


class Original(NamedTuple):
    """The file whose exercise handed-in work is checked against."""

    file: Path
    folder: Path  # the check runs as if that file lay here


class Scene(ABC):
    """It says what it can do, whatever its kind. Each kind is a subclass of `Source`, which starts runs."""

    badge: ClassVar[str]  # marks its tile on the index page
    switches: ClassVar[tuple[str, ...]] = tuple(switch.name for switch in SWITCHES)  # those with an effect
    subject: ClassVar[str] = "scene"  # as in "The scene stopped here"
    can_run_further: ClassVar[bool] = True  # if not, a run has all its frames from the start
    names_source_lines: ClassVar[bool] = True
    has_report: ClassVar[bool] = False  # on fragmentation, shown in place of the notes
    runs_as_code: ClassVar[bool] = False  # in a worker; so it can be edited, and may use other files
    most_runs: ClassVar[int | None] = None  # a limit of its own on the runs that are kept at once

    def __init__(self, name: str, path: Path, is_lesson: bool = False) -> None:
        self.name = name
        self.path = path.resolve()
        self.is_lesson = is_lesson
        self.is_in_course = False
        self.folder: Path | None = None  # if set, it runs as if its file lay there, and starts there
        self.original: Original | None = None
        self.last_verdict: KeptVerdict | None = None  # of an exercise
        self.activity = ""  # how far a run has come that is slow to start
        self.game: Game | None = None  # that `ecstep run` has started, and that writes its file
        self.files = SceneFiles(self.path)
        self._parameters: tuple[int, tuple[Parameter, ...]] | None = None
        self._problem: tuple[int, str] | None = None

    @abstractmethod
    def notes(self) -> Notes:
        """Its title and notes, as far as they are known without running it."""

    def read_ahead(self, progress: Callable[[str], None]) -> list[str]:
        """Return warnings about the file, or raise EcsError if it cannot be read. This runs no user code."""
        return []

    @property
    def problem(self) -> str:
        """Why it cannot be opened, as far as that is known without another try."""
        return self._problem[1] if self._problem and self._problem[0] == self.version else ""

    @property
    def looks_like_exercise(self) -> bool:
        """Only a label depends on this. Whether it is one is known once it has been loaded."""
        return False

    @property
    def is_solved(self) -> bool:
        """Whether the check has passed on the file as it is saved now."""
        kept = self.last_verdict
        return kept is not None and kept.version == self.version and kept.verdict.outcome == "solved"

    @property
    def opening(self) -> Anchor | None:
        """Where a link that names no step opens, if not at the start."""
        return None

    def note_problem(self, version: int, problem: str) -> None:
        self._problem = version, problem

    def with_stop(self, notes: Notes, words: str = "", frame: int = 1) -> Notes:
        """In a course, a scene without a tour gets one stop, so that a clicker comes to it and goes on."""
        if notes.tour_steps or not self.is_in_course:
            return notes
        stop = Stop(words or f"**{notes.title}.** {notes.summary}", frame=frame)
        return replace(notes, tour_steps=steps_of_tour([stop]))

    @property
    def url(self) -> str:
        return f"/scene/{quote(self.name, safe='')}"

    @property
    def can_run_again(self) -> bool:
        """Whether it can be run under other settings."""
        return bool(self.switches)

    def kept_files(self) -> list[Path]:
        """Bring up to date what is kept beside its file, and belongs with any copy of it."""
        return []

    @property
    def report_replaces_code(self) -> bool:
        return self.has_report and not self.names_source_lines

    @property
    def default_frames(self) -> int:
        """How many frames a command takes unless it is told."""
        return DEFAULT_FRAMES if self.can_run_further else ALL_FRAMES

    @property
    def version(self) -> int:
        """It changes when the file is saved, or any file that the scene has imported."""
        return self.files.version()

    @property
    def size(self) -> int:
        return (stamp_of(self.path) or (0, 0))[1]

    def declare(self, version: int, parameters: tuple[Parameter, ...]) -> None:
        self._parameters, self._problem = (version, parameters), None

    def known_settings(self, texts: Mapping[str, str]) -> Settings | None:
        """Parse settings, or return None if this version has not declared its parameters yet."""
        if self._parameters and self._parameters[0] == self.version:
            return Settings.parse(self._parameters[1], texts)
        return None
