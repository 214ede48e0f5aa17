"""One browser tab: the run that it shows, and the step that it is at."""

import time
from typing import Literal, TypeAlias
from urllib.parse import urlencode

from ecstep import events as ev
from ecstep.narration.wording import listed
from ecstep.recording.outline import Anchor

from ..problems import BrokenScene, Problem, Refused, quoted
from ..sources.run import Run, RunProvider
from ..sources.scene import Scene
from ..sources.settings import Settings, as_text
from ..sources.tour_steps import TourStep
from ..teaching.library import Library
from .address import END_OFFSET, START, Address
from .engine_parts import folds_engine
from .frame_window import FrameWindow
from .hold import Hold
from .missing_frames import why_not_at
from .moment import Moment
from .old_links import migrated, migrated_options
from .same_entities import renumbered, settings_to_carry, with_identities
from .saving import Saved, unless_saved
from .view_options import ViewOptions
from .waiting import Wait

Unit: TypeAlias = Literal["event", "system", "sync", "frame"]

_FRAME_END = "~end"  # an anchor's key for the step at which a frame is over
GUESTS_PATIENCE = 3  # how many of a frame's time limits a guest waits for a far frame
# Another question to Origin starts with a closed tree, at the step in view.
# Another comparison starts with its first difference, and another query with its first page.
_OUTDATED_BY = {
    "inspect-entity": ("origin-at", "origin-open"),
    "inspect-field": ("origin-of", "origin-at", "origin-open"),
    "origin-of": ("origin-at", "origin-open"),
    "origin-at": ("origin-open",),
    "compare": ("difference-number",),
    "ask-query": ("query-page",),
    "sort-query": ("query-page",),
}


class Viewer:
    run: Run
    step: int
    anchor: Anchor

    def __init__(self, library: Library, runs: RunProvider, leader: "Viewer | None" = None) -> None:
        """In a comparison, the second side has the first as its `leader`."""
        self.library = library
        self.runs = runs
        self.options = ViewOptions()
        self.is_playing = False  # by frame, in the world view
        self.searches_when_idle = False  # once its tab has a view, in which a key may be pressed
        self.has_hit_breakpoint = False  # while playing, in the actions of this request
        self.wait: Wait = leader.wait if leader else Wait()
        self._has_leader = leader is not None
        self.notice = ""
        self.wants_matches = False  # as a file, with the next reply
        self.hold: Hold | None = None  # only a guest has one
        self._before_flip: tuple[Settings, Anchor] | None = None
        self.missed_place: Anchor | None = None  # where it was before its file was written anew
        self.live_place: Anchor | None = None  # where a running game has last taken it
        self.overrun = 0  # steps that a compared run has taken past the end of this one's system

    @property
    def is_open(self) -> bool:
        return hasattr(self, "run")

    @property
    def address(self) -> Address:
        return Address(
            self.run.scene.name,
            self.run.settings.texts(),
            self.missed_place or self.anchor._replace(offset=self.anchor.offset + self.overrun),
            self.options,
        )

    @property
    def place(self) -> Anchor:
        """Where this step is in another run. The end of a frame or of a part is its end there too."""
        if self.missed_place:
            return self.missed_place
        recording = self.run.recording
        if self.is_at_failure:
            return self.anchor
        if isinstance(recording.event(self.step), ev.FrameEnded):
            return Anchor(self.anchor.frame, _FRAME_END, 0)
        is_last = self.step == recording.outline.section_at(self.step).stop - 1
        return self.anchor._replace(offset=END_OFFSET) if is_last and self.anchor.offset else self.anchor

    @property
    def is_at_failure(self) -> bool:
        return self.run.failure is not None and self.step == len(self.run.recording) - 1

    def moment(self, is_public: bool = False) -> Moment:
        moment = Moment(self.run, self.step, is_public, self.runs.serves_guests)
        moment.searches_when_idle = self.searches_when_idle
        moment.folds_engine = folds_engine(moment.catalog, self.options)
        return moment

    @property
    def tour_step(self) -> TourStep | None:
        """Where the tour is, if it is on."""
        name = self.options["tour-stop"]
        return next((one for one in self.run.notes.tour_steps if one.name == name), None)

    @property
    def looks_at_report(self) -> bool:
        """A scene that has a report shows it in place of its notes."""
        chosen = self.options["show-tool"]
        return chosen == "report" or (self.run.scene.has_report and chosen in ("", "notes"))

    @property
    def edit_frame(self) -> int:
        """An edit goes before a frame that has only just begun, and otherwise after it."""
        return self.anchor.frame - (self.anchor.key == "start")

    def find_entities(self) -> None:
        """Give the selection, the pins and the breakpoints the numbers of their entities in this run."""
        self.options, news = renumbered(self.run, self.options)
        self.notice = f"{self.notice} {news}".strip()

    def note_entities(self) -> None:
        """Note which entities those are, so that another run can be searched for them."""
        self.find_entities()
        self.options = with_identities(self.run, self.options)

    async def open(self, address: Address) -> None:
        address = migrated(address, self.library)
        await self.show(self.library.find(address.scene), address.settings, address.at)
        self._take_options(address)

    def _take_options(self, address: Address) -> None:
        self.options = migrated_options(address.options, self.run.recording.catalog.registry)
        if self.options["compare"] and self.anchor[:2] == address.at[:2]:
            self.overrun = address.at.offset - self.anchor.offset

    async def restart(self) -> None:
        await self.show(self.run.scene, self.run.settings.texts(), START)

    async def change(self, name: str, text: str) -> None:
        """Stay at the same frame and system. Flipping back at once returns to the very same step."""
        if ViewOptions.has(name):
            self.options = self.options.with_text(name, text).without(*_OUTDATED_BY.get(name, ()))
            if name == "find-entity" and self.options[name]:  # show what is found, until the next click
                self.options = self.options.without("open-table", "open-row")
            return
        settings, anchor = self._before_flip or (self.run.settings, self.place)
        texts = {**settings_to_carry(self.run), name: text}
        target = anchor
        is_inside_merge = anchor.key.endswith("~sync") and anchor.offset != END_OFFSET
        if is_inside_merge and texts["commands"] != settings.texts()["commands"]:
            # The merge's work moves into the system before it.
            target = Anchor(anchor.frame, anchor.key.removesuffix("~sync"), 0)
        left_behind = as_text(self.run.settings.by_name().get(name))
        await self.show(self.run.scene, texts, target)
        if self.options["compare"] == urlencode({name: text}):  # the two sides change places
            self.options = self.options.with_text("compare", urlencode({name: left_behind}))
        self._before_flip = settings, anchor
        # Another run numbers its tables otherwise.
        self.options = self.options.without("open-table", "open-row")

    async def reload(self) -> None:
        """After the scene was saved: show the same place, under those settings that still fit."""
        _, anchor = self._before_flip or (self.run.settings, self.place)
        self.is_playing = False  # so that the code and the tables are sent too
        self.note_entities()
        await self._show_changed(self.run.scene, settings_to_carry(self.run), anchor)

    async def resume(self, address: Address) -> None:
        """Open a view that a tab showed before it lost its connection. The scene may have changed since."""
        address = migrated(address, self.library)
        await self._show_changed(self.library.find(address.scene), address.settings, address.at)
        self._take_options(address)

    async def _show_changed(self, scene: Scene, texts: dict[str, str], anchor: Anchor) -> None:
        with self.wait.for_frame(scene, anchor.frame):
            defaults = await self.runs.settings(scene, {})
        kept = {name: text for name, text in texts.items() if defaults.accepts(name, text)}
        await self.show(scene, kept, anchor)
        if dropped := [f"{name}={text}" for name, text in texts.items() if name not in kept]:
            self.notice = self.notice or f"The scene no longer takes {listed(dropped)}."
        if self.is_at_failure:  # once that is mended, the viewer wants to be where they were
            self._before_flip = self.run.settings, anchor
        self._wait_if_missed(anchor)

    async def return_to_missed_place(self) -> None:
        """A game that is run again writes its frames one by one, so the place may have come by now."""
        if anchor := self.missed_place:
            await self.show_again(anchor)
            self._wait_if_missed(anchor)

    def _wait_if_missed(self, anchor: Anchor) -> None:
        if self.anchor.frame != anchor.frame and not self.run.scene.can_run_further and anchor.frame:
            self.missed_place = anchor
            self.notice = (
                f"The new run has no frame {anchor.frame:,} so far. The page returns there when it has."
            )

    async def go_to(self, step: int) -> None:
        recording = self.run.recording
        step = min(max(step, 0), len(recording) - 1)
        anchor = recording.outline.anchor_of(step)
        if self.run.has_run(FrameWindow.around(anchor.frame).last):
            self._settle(self.run, step)
        else:
            await self.show_again(anchor)

    async def move(self, unit: Unit, forward: bool) -> None:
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

    def _neighbour(self, unit: Unit, forward: bool) -> int | None:
        recording = self.run.recording
        if unit != "event":
            return recording.outline.neighbour(self.step, unit, forward)
        step = self.step + (1 if forward else -1)
        return step if 0 <= step < len(recording) else None

    async def show_again(self, anchor: Anchor) -> None:
        run = self.run
        await self.show(run.scene, run.settings.texts(), anchor, None if run.retired else run)

    async def show(
        self, scene: Scene, settings: dict[str, str], anchor: Anchor, run: Run | None = None
    ) -> None:
        """Nothing changes unless this succeeds."""
        if not (run and run.has_run(FrameWindow.around(anchor.frame).last)):
            run, anchor = await self._reach_in_latest(scene, settings, anchor, run)
        if not len(run.recording):
            raise BrokenScene(run.failure)
        self.notice = self.notice or run.unknown_sparse_id()
        if not (self.is_open and run is self.run):
            self.notice = self.notice or run.unused_time_step(max(anchor.frame, 1))
            if any(edit.problem for edit in run.edits()):
                self.notice = self.notice or "An edit can no longer be made. The What if tab says why."
        self._settle(run, self._find(run, anchor))

    async def _reach_in_latest(
        self, scene: Scene, settings: dict[str, str], anchor: Anchor, given: Run | None
    ) -> tuple[Run, Anchor]:
        """A save ends the wait for the old code, unless the new code cannot take its place."""
        if self.runs.serves_guests:  # their runs are short, and a save must not make them start another
            return await self._reach(scene, settings, anchor, given)
        run, version = given, given.version if given else scene.version
        while True:
            try:
                return await unless_saved(scene, version, self._reach(scene, settings, anchor, run))
            except Saved:
                run, version = None, scene.version
            except Problem:
                if run is given:
                    raise
                run = given

    async def _reach(
        self, scene: Scene, settings: dict[str, str], anchor: Anchor, run: Run | None
    ) -> tuple[Run, Anchor]:
        last, since = FrameWindow.around(anchor.frame).last, time.monotonic()
        with self.wait.for_frame(scene, anchor.frame):
            run = run or await self.runs.open(scene, settings, anchor.frame)
            while not run.has_run(last):
                if run.retired:
                    run = await self.runs.open(scene, settings, anchor.frame)
                self.wait.run = run
                if self.wait.is_given_up and run.frames_done > 0:
                    return run, self._give_up(run, anchor)
                if (
                    self.runs.serves_guests
                    and time.monotonic() - since > GUESTS_PATIENCE * self.runs.time_limit
                ):
                    raise Refused(f"Frame {anchor.frame:,} takes longer to reach than a guest may wait.")
                await self.runs.advance(run, last)
        return run, anchor

    def _give_up(self, run: Run, anchor: Anchor) -> Anchor:
        """A viewer stays where it is. One that has no view yet gets the furthest frame."""
        words = f"You stopped waiting for frame {anchor.frame:,}."
        if self.is_open or self._has_leader:
            raise Problem(words)
        frame = min(run.frames_done - run.frames_done % 2 or 1, anchor.frame)  # its timeline has run
        self.notice = f"{words} This is frame {frame:,}."
        return Anchor(frame, "start", 0)

    def _find(self, run: Run, anchor: Anchor) -> int:
        outline = run.recording.outline
        step = outline.step_of(anchor)
        if step is not None:
            return step
        if sections := outline.of_frames(anchor.frame, anchor.frame):
            if anchor.key == _FRAME_END:
                return next(one for one in reversed(sections) if one.kind != "between").stop - 1
            if anchor.key == "after" or (run.failure and anchor.frame == outline.last_frame):
                return sections[-1].stop - 1
            if anchor.key != START.key:  # a set-up has none
                self.notice = (
                    f"Frame {anchor.frame:,} has no system called {quoted(anchor.key)}. This is its start."
                )
            return sections[0].first
        if anchor.frame > START.frame:  # any run has a start, whatever the number of its first frame
            self.notice = f"{why_not_at(run, anchor.frame)} {self.notice}".strip()
        return min(outline.steps_of(anchor.frame, outline.last_frame).start, len(run.recording) - 1)

    def _settle(self, run: Run, step: int) -> None:
        self.run, self.step, self._before_flip, self.overrun = run, step, None, 0
        self.missed_place = None
        self.options = self.options.without("open-row")
        self.anchor = run.recording.outline.anchor_of(step)
        self.runs.touch(run)
