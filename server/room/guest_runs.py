"""The runs of guests who explore: the presenter's where there is one, else small ones that they share."""

import asyncio
import os
from collections import deque
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress

from ..problems import BrokenScene, Problem, Refused
from ..runner.runs import Runs
from ..sources.run import Run, RunKey, TooLarge
from ..sources.scene import Scene
from ..sources.settings import Settings, as_text, edits_in
from . import limits
from .guest_scheduler import GuestScheduler

_LESSONS_AT_ONCE = min(os.cpu_count() or 1, 4)  # other scenes may have side effects, and run one at a time
_SWITCHES: tuple[Mapping[str, str], ...] = (
    {},
    {"commands": "immediate"},
    {"hierarchy": "parent"},
    {"commands": "immediate", "hierarchy": "parent"},
)
_TOO_LARGE = "This run is too large to explore on the presenter's machine."
_TOO_FAR = f"Guests can explore frames up to {limits.MOST_FRAMES}, and those that the presenter has run."


def is_small(run: Run) -> bool:
    return run.recording.nbytes <= limits.MOST_RUN_BYTES


def check_settings(settings: Settings) -> None:
    if len(edits_in(settings)) > limits.MOST_EDITS:
        raise Refused(f"A guest's run may have {limits.MOST_EDITS} edits. Undo one first.")
    for parameter in settings.own:
        default, value = parameter.default, settings.by_name()[parameter.name]
        if isinstance(default, int | float) and isinstance(value, int | float) and not parameter.choices:
            most = max(limits.NUMBER_FACTOR * abs(default), limits.SMALL_NUMBER)
            if abs(value) > most:
                raise Refused(f"For a guest, {parameter.name} goes up to {as_text(most)}.")


class GuestRuns(Runs):
    """Its own runs are made to their last frame at once, and keep no worker."""

    serves_guests = True

    def __init__(
        self,
        presenters: Runs,
        scheduler: GuestScheduler,
        on_made_ahead: Callable[[Scene], Awaitable[None]] | None = None,
    ) -> None:
        super().__init__(min(limits.FRAME_SECONDS, presenters.time_limit), keep_spare=False)
        self.time_step = presenters.time_step
        self._presenters = presenters
        self._scheduler = scheduler
        self._on_made_ahead = on_made_ahead  # for each lesson, once it has its default run
        self._made: dict[RunKey, asyncio.Task[Run | Problem]] = {}
        self._making = asyncio.Lock()
        self._making_lessons = asyncio.Semaphore(_LESSONS_AT_ONCE)
        self._default_runs: dict[tuple[Scene, int], asyncio.Task[Run | Problem]] = {}  # of the lessons
        self._kept: set[RunKey] = set()  # made ahead, and never pushed out
        self._wanted: deque[tuple[Scene, Mapping[str, str]]] = deque()
        self._makers: list[asyncio.Task[None]] = []
        self._first_load = asyncio.Lock()
        self._broken: dict[Scene, int] = {}

    def make_ahead(self, lessons: Sequence[Scene]) -> None:
        """Start making the runs that a class is likely to open, the likeliest first."""
        self._wanted.extend((lesson, texts) for texts in _SWITCHES for lesson in lessons)
        self._makers = [asyncio.create_task(self._make_wanted()) for _ in range(_LESSONS_AT_ONCE)]

    @property
    def is_making_ahead(self) -> bool:
        return not all(maker.done() for maker in self._makers)

    async def _make_wanted(self) -> None:
        """It asks for one run at a time, so a guest who wants another waits for that one at most."""
        while self._wanted:
            lesson, texts = self._wanted.popleft()
            with suppress(Problem):
                key = lesson, lesson.version, await self.settings(lesson, texts)
                self._kept.add(key)
                if key not in self._made:
                    self._made[key] = asyncio.create_task(self._make(lesson, key[2].texts()))
                made = await asyncio.shield(self._made[key])
                if isinstance(made, Run) and not texts:
                    self._wanted.extend(
                        (lesson, one.settings) for one in made.notes.tour_steps if one.settings
                    )
                if isinstance(made, Problem) or made.failure:  # perhaps only because the machine was busy
                    self._forget(key)
                elif self._on_made_ahead and not texts:
                    await self._on_made_ahead(lesson)

    async def open(self, scene: Scene, texts: Mapping[str, str], frame: int) -> Run:
        key = scene, scene.version, await self.settings(scene, texts)
        shared = self._presenters.held(key)
        if shared and shared.was_killed:
            shared = None
        if shared and is_small(shared):
            if key not in self._kept:
                self._forget(key)
            if shared.has_run(frame) or frame <= limits.MOST_FRAMES:
                return shared
        elif shared and not frame <= limits.MOST_FRAMES < shared.frames_done:  # a shorter run would not do
            raise Refused(_TOO_LARGE)
        if frame > limits.MOST_FRAMES:
            raise Refused(_TOO_FAR)
        if key not in self._made:
            self._admit(key)
        task = self._made[key] = self._made.pop(key)  # now the most recently used
        made = await asyncio.shield(task)
        if isinstance(made, Problem):
            raise type(made)(str(made))
        if made.was_killed:
            self._forget(key)
        return made

    async def settings(self, scene: Scene, texts: Mapping[str, str]) -> Settings:
        if known := scene.known_settings(texts):
            return known
        if scene.is_lesson:
            await self._load_lesson(scene)
            if known := scene.known_settings(texts):
                return known
        async with self._first_load:
            if not scene.known_settings({}) and self._broken.get(scene) != scene.version:
                _check_file(scene)
                try:
                    async with self._making:
                        await (await self.start(scene, {})).retire()
                except BrokenScene:
                    self._broken[scene] = scene.version
        if known := scene.known_settings(texts):
            return known
        raise BrokenScene()

    async def _load_lesson(self, lesson: Scene) -> None:
        """A lesson has no side effects, so the load that tells its parameters goes on as its default run."""
        version = lesson.version
        if (lesson, version) not in self._default_runs:
            self._default_runs[lesson, version] = asyncio.create_task(self._make(lesson, {}))
        task = self._default_runs[lesson, version]
        if isinstance(made := await asyncio.shield(task), Run):
            self._made.setdefault(made.key, task)

    async def advance(self, run: Run, frame: int) -> None:
        """Only ever the presenter's run, which a guest must not make large."""
        if frame > limits.MOST_FRAMES:
            raise Refused(_TOO_FAR)
        if not is_small(run):
            raise Refused(_TOO_LARGE)
        await run.advance(frame)

    async def give_way(self) -> None:
        await self._scheduler.turn()

    async def first_frame_of(self, scene: Scene, settings: Settings) -> Run:
        return await self.open(scene, settings.texts(), 1)

    def _forget(self, key: RunKey) -> None:
        if key in self._made and self._made[key].done():
            del self._made[key]
            self._kept.discard(key)

    def _admit(self, key: RunKey) -> None:
        _check_file(key[0])
        check_settings(key[2])
        asked_for = [other for other in self._made if other not in self._kept]
        done = [other for other in asked_for if self._made[other].done()]
        if len(asked_for) - len(done) >= limits.MOST_WAITING_RUNS:
            raise Refused("The presenter's machine is busy with other guests' runs. Try again in a moment.")
        if len(asked_for) >= limits.MOST_RUNS:
            self._forget(done[0])
        self._made[key] = asyncio.create_task(self._make(key[0], key[2].texts()))

    async def _make(self, scene: Scene, texts: Mapping[str, str]) -> Run | Problem:
        """A refusal is kept like a run, so that asking again costs nothing."""
        async with self._making_lessons if scene.is_lesson else self._making:
            try:
                run = await self.start(scene, texts)
            except Problem as problem:
                return problem.with_traceback(None)
            run.most_bytes = limits.MOST_RUN_BYTES
            try:
                while not run.has_run(limits.MOST_FRAMES):
                    await self.give_way()
                    await run.advance(run.frames_done + 1)
            except TooLarge:
                return Refused(_TOO_LARGE)
            finally:
                await run.retire()
        return run if is_small(run) else Refused(_TOO_LARGE)

    async def close(self) -> None:
        tasks = [*self._makers, *self._default_runs.values(), *self._made.values()]
        for task in tasks:
            task.cancel()
        await super().close()
        await asyncio.gather(*tasks, return_exceptions=True)


def _check_file(scene: Scene) -> None:
    # The server itself reads any other file, so a large one would cost every viewer.
    if not scene.runs_as_code and scene.size > limits.MOST_FILE_BYTES:
        raise Refused(_TOO_LARGE)
