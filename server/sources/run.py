"""A run is a scene under one setting. All viewers of it share its recording."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias

from ecstep import events as ev
from ecstep.adapters.flecs.report import Report
from ecstep.recording.recording import Recording

from ..problems import quoted
from .notes import Notes
from .prober import Prober
from .scene import ALL_FRAMES, Scene
from .settings import Settings, edits_in
from .time_step import TIME_STEP, seconds_in, spelled
from .verdict import Standing

RunKey: TypeAlias = tuple[Scene, int, Settings]
Writer: TypeAlias = Literal["running", "waiting", "gone"]


class TooLarge(Exception):
    """A run has outgrown its `most_bytes`."""


def out_of_room(why: str) -> str:
    return f"The run stops here, because {why}. Every step so far is kept."


class TriedEdit(NamedTuple):
    words: str  # with the numbers that its entities have in this run
    problem: str | None  # "" if it was made, the reason if it could not be, and None if it lies ahead


class Elsewhere(Protocol):
    """Another process, which goes through the items that it was given."""

    def take(self) -> Any: ...
    def close(self) -> None: ...


Fork: TypeAlias = Callable[[Iterator[Any]], Elsewhere]


class Run:
    """This base class holds a recording that is complete, such as a saved one."""

    # A scene that has a report fills in these three.
    report: Report | None = None  # None until it is ready
    query_problem = ""  # why the report's query was refused
    warnings: Sequence[str] = ()  # about the scene's file

    lays_states = True  # as its frames come, so that any step is quick to reach
    reports_on_frames = False  # `prepare_report` makes the fragmentation report of any frame
    childof_label = "ChildOf"  # what the hierarchy switch calls its first position

    def __init__(self, key: RunKey, notes: Notes, recording: Recording) -> None:
        self.key = key
        self.scene, self.version, self.settings = key
        self.notes = notes
        self.recording = recording
        self.failure: str | None = None
        self.instability: str | None = None
        self.time_step = ""  # the one that an address or --time-step asked for, if any
        self.standing: Standing | None = None  # if the scene is an exercise
        self.new_prober: Callable[[], Prober] | None = None  # if edits of its schedule can be tried
        self.retired = False
        self.was_killed = (
            False  # its failure was not the scene's doing, so the next to open it gets a new run
        )
        self.tried_edits: list[TriedEdit] = []  # in the order of their frames
        self.activity = ""  # what it is busy with, if its steps do not tell
        self.indexing: Iterator[float] = iter(())  # writes its file's index, a piece at a time
        self.most_bytes: int | None = None
        self.memo: dict[Any, Any] = {}  # for views, whose results hold as long as the recording does

    @property
    def first_frame(self) -> int:
        """That of its set-up."""
        return self.recording.outline.first_frame

    @property
    def frames_done(self) -> int:
        return self.recording.outline.last_frame

    @property
    def is_over(self) -> bool:
        return True

    @property
    def last_frame_ahead(self) -> int | None:
        """The last frame of its file, if that is known and is still to be read."""
        return None

    @property
    def reading(self) -> str:
        """How far it has come, while it has frames of its file still to read."""
        return ""

    @property
    def may_hold_error(self) -> bool:
        """Whether a step may be an error message, which guests must not see."""
        return True

    def frames_from(self, first: int, count: int) -> Sequence[int]:
        """The numbers of up to `count` frames that it has or will come to, none of them before `first`."""
        outline = self.recording.outline
        return outline.numbers_of(max(first, outline.first_frame + 1), outline.last_frame)[:count]

    def end_at(self, frame: int) -> None:
        """Learn that nobody will ask for a later frame, which matters to a run that reads ahead."""

    @contextmanager
    def on_another_core(self, fork: Fork) -> Iterator[None]:
        """Make the frames up to `end_at` there, if that helps. This is the last use of `advance`."""
        yield

    def unknown_sparse_id(self) -> str:
        """Name a typo in dont_fragment. The engine cannot, since a name may be declared later."""
        registry = self.recording.catalog.registry
        declared = {kind.name for kind in registry.own} | registry.imported.keys()
        for name in str(self.settings.by_name()["dont_fragment"]).split(","):
            if name and not {name, name.replace("::", ".")} & declared and not self.failure:
                return f"This scene declares no {quoted(name)} for dont_fragment to apply to."
        return ""

    def unused_time_step(self, frame: int = 1) -> str:
        """Say so if this frame did not take the time step that was asked for."""
        if not self.time_step:
            return ""
        if TIME_STEP not in self.scene.switches:
            return f"{self.scene.path.name} is no Python scene, so the time step has no effect."
        dt = self.dt_of(frame)
        if dt is None or dt == seconds_in(self.time_step):
            return ""
        return (
            f"The time step of {self.time_step} has no effect, as the scene calls progress({spelled(dt)}). "
            "Set world.time_step in the scene, and call progress() with no argument."
        )

    def dt_of(self, frame: int) -> float | None:
        """The seconds that this frame stands for, or None if there is no such frame."""
        openers = (section.opener for section in self.recording.outline.of_frames(frame, frame))
        return next((one.dt for one in openers if isinstance(one, ev.FrameStarted)), None)

    def edits(self) -> list[TriedEdit]:
        edits = edits_in(self.settings)
        order = sorted(range(len(edits)), key=lambda position: edits[position].frame)
        tried = dict(zip(order, self.tried_edits, strict=False))
        untried = "The scene stops before this edit." if self.is_over else None
        return [tried.get(position, TriedEdit(str(edit), untried)) for position, edit in enumerate(edits)]

    def start_report(self) -> None:
        """Start making the report in the background, if the scene has one and it is not made yet."""

    async def finish_report(self) -> None:
        """Make the report, if the scene has one, and wait for it."""

    async def prepare_report(self, frame: int, query: str) -> None:
        """Make the report on the world as this frame leaves it, if the run `reports_on_frames`."""

    def report_on(self, frame: int, query: str) -> Report | str | None:
        """Return what `prepare_report` has made, or why it could not."""
        return None

    @property
    def writer(self) -> Writer:
        """What the program that writes its file was doing when all of that had last been read."""
        return "gone"

    @property
    def follows_writer(self) -> bool:
        """If not, later frames come only with another version of the scene."""
        return True

    async def catch_up(self, frame: int = ALL_FRAMES) -> bool:
        """Take in the frames that were appended to the scene's file. Say whether the run follows it."""
        return False

    def has_run(self, frame: int) -> bool:
        return self.is_over or self.frames_done >= frame

    async def advance(self, frame: int) -> None:
        """Run toward a frame for a moment, so that the caller can report progress or give up."""

    async def work_ahead(self) -> bool:
        """Do a moment of the work that nobody waits for. Say whether there may be more."""
        return next(self.indexing, None) is not None

    async def retire(self) -> None:
        """End the worker. The recording stays readable, and a viewer who needs more opens a new run."""


class GrowingRun(Run, ABC):
    """A run whose frames are run as viewers reach them."""

    def __init__(self, key: RunKey, notes: Notes, recording: Recording) -> None:
        super().__init__(key, notes, recording)
        self._frames_done = -1
        self._lock = asyncio.Lock()

    @property
    def frames_done(self) -> int:
        return self._frames_done

    @property
    def is_over(self) -> bool:
        return self.failure is not None

    @property
    def may_hold_error(self) -> bool:
        return self.failure is not None or bool(self.standing and self.standing.verdict.is_error)

    def frames_from(self, first: int, count: int) -> Sequence[int]:
        return range(max(first, 1), max(first, 1) + count)

    async def advance(self, frame: int) -> None:
        # Shielded: a caller that gives up must not leave half a message in a pipe, or lose a thread's result.
        await asyncio.shield(self._advance(frame))

    def _append(self, recording: Recording, events: list[ev.Event]) -> None:
        if self.settings.by_name()["edits"]:  # noted now, which saves a search of the run
            for event in events:
                if type(event) is ev.Edited:
                    self.tried_edits.append(TriedEdit(event.edit, ""))
                elif type(event) is ev.EditRefused:
                    self.tried_edits[-1] = TriedEdit(event.edit, event.problem)
        recording.extend(events)
        if self.lays_states:
            recording.prepare()

    @abstractmethod
    async def _advance(self, frame: int) -> None: ...


class RunProvider(Protocol):
    """Where a viewer gets its runs. It does not say how they are made, so a viewer needs no processes."""

    @property
    def time_limit(self) -> float:
        """The seconds that one frame may take."""

    @property
    def serves_guests(self) -> bool: ...

    async def open(self, scene: Scene, texts: Mapping[str, str], frame: int) -> Run:
        """Return a run in which to go to this frame."""

    async def settings(self, scene: Scene, texts: Mapping[str, str]) -> Settings:
        """Parse settings, loading the scene first if its parameters are not known."""

    async def advance(self, run: Run, frame: int) -> None: ...

    async def first_frame_of(self, scene: Scene, settings: Settings) -> Run:
        """Return a run for measuring, which need not run past frame 1."""

    async def give_way(self) -> None:
        """Let other viewers be served between the parts of long work."""

    def touch(self, run: Run) -> None:
        """Note that the run is in use, so that it is among the last to be retired, and may work ahead."""
