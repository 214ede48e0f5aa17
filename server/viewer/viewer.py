"""One browser tab: the run that it shows, and the step that it is at."""

import time
from typing import Literal, TypeAlias
from urllib.parse import urlencode

from ecstep.recording.outline import Anchor

from ..problems import BrokenScene, quoted
from ..scenes.library import Library
from ..scenes.run import Run, RunProvider
from ..scenes.scene import Scene
from ..scenes.settings import Settings, as_text
from ..scenes.tour_steps import TourStep
from .address import START, Address
from .frame_window import FrameWindow
from .moment import Moment
from .view_options import TOOLS, ViewOptions

Unit: TypeAlias = Literal["event", "system", "sync", "frame"]

PATIENCE = 3  # how many of a frame's time limits a viewer waits for a far frame


class Viewer:
    run: Run
    step: int
    anchor: Anchor

    def __init__(self, library: Library, runs: RunProvider) -> None:
        self.library = library
        self.runs = runs
        self.options = ViewOptions()
        self._awaited: tuple[Run, int] | None = None
        self.notice = ""
        self._before_flip: tuple[Settings, Anchor] | None = None
        self.overrun = 0  # steps that a compared run has taken past the end of this one's system

    @property
    def is_open(self) -> bool:
        return hasattr(self, "run")

    @property
    def address(self) -> Address:
        return Address(
            self.run.scene.name,
            self.run.settings.texts(),
            self.anchor._replace(offset=self.anchor.offset + self.overrun),
            self.options,
        )

    @property
    def is_at_failure(self) -> bool:
        return self.run.failure is not None and self.step == len(self.run.recording) - 1

    def moment(self, is_public: bool = False) -> Moment:
        return Moment(self.run, self.step, is_public, self.runs.serves_guests)

    @property
    def tour_step(self) -> TourStep | None:
        """Where the tour is, if it is on."""
        return next(
            (
                tour_step
                for tour_step in self.run.notes.tour_steps
                if tour_step.name == self.options["tour-stop"]
            ),
            None,
        )

    @property
    def tools(self) -> dict[str, str]:
        """The names and labels of the tabs that this scene can offer."""
        scene = self.run.scene
        absent = {
            "report": not scene.has_report,
            "notes": scene.has_report,
            "what-if": "edits" not in scene.switches,
            "compare": not scene.can_run_again,
        }
        return {name: label for name, label in TOOLS.items() if not absent.get(name)}

    @property
    def tool(self) -> str:
        """The open tab, which is the first unless the viewer has chosen another."""
        chosen, tools = self.options["show-tool"], self.tools
        return chosen if chosen in tools else next(iter(tools))

    @property
    def edit_frame(self) -> int:
        """An edit goes before a frame that has only just begun, and otherwise after it."""
        return self.anchor.frame - (self.anchor.key == "start")

    @property
    def progress(self) -> str:
        """What a viewer who is kept waiting is waiting for."""
        if self._awaited is None:
            return "Loading the scene"
        run, frame = self._awaited
        what = f"frame {run.frames_done + 1:,} of {frame:,}" if run.frames_done >= 0 else "the set-up"
        return run.activity or f"Running {what}: {len(run.recording):,} steps so far"

    async def open(self, address: Address) -> None:
        await self.show(self.library.find(address.scene), address.settings, address.at)
        self.options = address.options
        if self.options["compare"] and self.anchor[:2] == address.at[:2]:
            self.overrun = address.at.offset - self.anchor.offset

    async def restart(self) -> None:
        await self.show(self.run.scene, self.run.settings.texts(), START)

    async def change(self, name: str, text: str) -> None:
        """Stay at the same frame and system. Flipping back at once returns to the very same step."""
        if ViewOptions.has(name):
            await self.recover()
            self.options = self.options.with_text(name, text)
            return
        settings, anchor = self._before_flip or (self.run.settings, self.anchor)
        texts = {**self.run.settings.texts(), name: text}
        target = anchor
        if texts["commands"] != settings.texts()["commands"] and anchor.key.endswith("~sync"):
            target = Anchor(
                anchor.frame, anchor.key.removesuffix("~sync"), 0
            )  # the work moves into the system
        left_behind = as_text(self.run.settings.by_name().get(name))
        await self.show(self.run.scene, texts, target)
        if self.options["compare"] == urlencode({name: text}):  # the two sides change places
            self.options = self.options.with_text("compare", urlencode({name: left_behind}))
        self._before_flip = settings, anchor
        self.options = self.options.without(
            "open-table", "open-row"
        )  # another run numbers its tables otherwise

    async def reload(self) -> None:
        """After the scene was saved: the same place, and those settings that it still has."""
        scene, texts = self.run.scene, self.run.settings.texts()
        settings, anchor = self._before_flip or (self.run.settings, self.anchor)
        known = (await self.runs.settings(scene, {})).by_name()
        await self.show(scene, {name: text for name, text in texts.items() if name in known}, anchor)
        if self.is_at_failure:  # once that is mended, the viewer wants to be where they were
            self._before_flip = settings, anchor

    async def go_to(self, step: int) -> None:
        await self.recover()
        recording = self.run.recording
        step = min(max(step, recording.first_step), len(recording) - 1)
        anchor = recording.outline.anchor_of(step)
        if self.run.has_run(FrameWindow.around(anchor.frame).last):
            self._settle(self.run, step)
        else:
            await self.show_again(anchor)

    async def move(self, unit: Unit, forward: bool) -> None:
        await self.recover()
        step = self._neighbour(unit, forward)
        if step is None and forward and not self.run.is_over:
            # A frame always has a start and a sync point, so it serves even a scene without systems.
            await self.show_again(Anchor(self.anchor.frame + 1, "start", 0))
            if unit in ("system", "sync"):
                await self.go_to(self._neighbour(unit, forward) or self.step)
        elif step is not None:
            await self.go_to(step)
        else:
            await self.go_to(len(self.run.recording) if forward else 0)
            if not forward and self.run.recording.first_step:
                self.notice = (
                    f"Frames before {self.run.first_frame:,} are no longer held. Restart runs them again."
                )

    def _neighbour(self, unit: Unit, forward: bool) -> int | None:
        recording = self.run.recording
        if unit != "event":
            return recording.outline.neighbour(self.step, unit, forward)
        step = self.step + (1 if forward else -1)
        return step if recording.first_step <= step < len(recording) else None

    async def recover(self) -> None:
        """Another viewer may have run so far ahead that this step was dropped."""
        if self.step < self.run.recording.first_step:
            await self.show_again(self.anchor)

    async def show_again(self, anchor: Anchor) -> None:
        run = self.run
        is_usable = not run.retired and anchor.frame >= run.first_frame
        await self.show(run.scene, run.settings.texts(), anchor, run if is_usable else None)

    async def show(
        self, scene: Scene, settings: dict[str, str], anchor: Anchor, run: Run | None = None
    ) -> None:
        """Nothing changes unless this succeeds."""
        frame_window = FrameWindow.around(anchor.frame)
        deadline = time.monotonic() + PATIENCE * self.runs.time_limit
        self._awaited = None
        run = run or await self.runs.open(scene, settings, anchor.frame)
        while not run.has_run(frame_window.last):
            if run.retired:
                run = await self.runs.open(scene, settings, anchor.frame)
            elif time.monotonic() > deadline and run.frames_done > 0:
                self.notice = f"Frame {anchor.frame:,} is too far to reach at once."
                anchor = Anchor(run.frames_done, "start", 0)
                break
            self._awaited = run, frame_window.last
            await self.runs.advance(run, frame_window.last, keep_from=frame_window.first)
        if not len(run.recording):
            raise BrokenScene(run.failure)
        self.notice = self.notice or run.unknown_sparse_id()
        self._settle(run, self._find(run, anchor))

    def _find(self, run: Run, anchor: Anchor) -> int:
        outline = run.recording.outline
        step = outline.step_of(anchor)
        if step is not None:
            return step
        if sections := outline.of_frames(anchor.frame, anchor.frame):
            if anchor.key == "after" or (run.failure and sections[-1] is outline.sections[-1]):
                return sections[-1].stop - 1
            self.notice = (
                f"Frame {anchor.frame:,} has no system called {quoted(anchor.key)}. This is its start."
            )
            return sections[0].first
        return run.recording.first_step if anchor.frame < run.first_frame else len(run.recording) - 1

    def _settle(self, run: Run, step: int) -> None:
        self.run, self.step, self._before_flip, self.overrun = run, step, None, 0
        self.options = self.options.without("open-row")
        self.anchor = run.recording.outline.anchor_of(step)
        self.runs.touch(run)
