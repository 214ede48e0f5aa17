"""Compare: a second viewer that follows the first through another setting, or through another file."""

from urllib.parse import parse_qsl

from ecstep.recording.outline import Anchor

from ..problems import Problem, quoted
from ..sources.scene import Scene
from .first_difference import with_partner
from .passing_over import pass_over
from .same_entities import renumbered, settings_to_carry, with_identities
from .viewer import Unit, Viewer

WITH_FILE = "with-file"  # among the settings of `compare`. No scene's own parameter has a hyphen.
FURTHER_FRAMES = 100


def files_to_compare(viewer: Viewer) -> list[Scene]:
    """The other recordings and traces that the server has open."""
    return [one for one in viewer.library.own if not one.can_run_again and one is not viewer.run.scene]


def _other_side(viewer: Viewer, changes: dict[str, str]) -> tuple[Scene, dict[str, str]]:
    scene, settings = viewer.run.scene, settings_to_carry(viewer.run)
    if not changes:
        raise Problem("compare must give settings, such as commands=immediate.")
    if WITH_FILE not in changes:
        return scene, settings | changes
    name = changes[WITH_FILE]
    if not (file := next((one for one in files_to_compare(viewer) if one.name == name), None)):
        raise Problem(
            f"No other recording or trace called {quoted(name)} is open. "
            "Name both files when you start, as in ecstep old.trace new.trace."
        )
    return file, settings if type(file) is type(scene) else {}


class SideBySide:
    def __init__(self, viewer: Viewer) -> None:
        self.viewer = viewer
        self.other: Viewer | None = None

    @property
    def sides(self) -> list[Viewer]:
        return [self.viewer, self.other] if self.other else [self.viewer]

    async def follow(self) -> None:
        """Bring the other side to the viewer's frame, system and offset. Call it after every action."""
        viewer = self.viewer
        if viewer.is_open:
            viewer.find_entities()
        if viewer.is_open and viewer.looks_at_report:
            viewer.run.start_report()
            await viewer.run.prepare_report(viewer.anchor.frame, viewer.options["ask-query"])
        if not viewer.is_open or not viewer.options["compare"]:
            self.other = None
            return
        changes = dict(parse_qsl(viewer.options["compare"], keep_blank_values=True))
        other = self.other or Viewer(viewer.library, viewer.runs, leader=viewer)
        try:
            await other.show(*_other_side(viewer, changes), viewer.address.at)
            if "dont_fragment" in changes and (typo := other.run.unknown_sparse_id()):
                raise Problem(typo)
        except Problem:
            self.other, viewer.options = None, viewer.options.without("compare")
            raise
        if other.run.scene is viewer.run.scene:
            other.options, _ = renumbered(other.run, with_identities(viewer.run, viewer.options))
        else:
            other.options = with_partner(viewer, other.run)
        self.other = other

    async def run_further(self) -> None:
        """Both sides run more frames for the search, and stay at their steps."""
        ahead = Anchor(self.viewer.run.frames_done + FURTHER_FRAMES, "start", 0)
        for side in self.sides:
            await Viewer(side.library, side.runs, leader=self.viewer).show(
                side.run.scene, side.run.settings.texts(), ahead, None if side.run.retired else side.run
            )

    async def move(self, unit: Unit, forward: bool) -> None:
        origin = self.viewer.run.recording.outline.section_at(self.viewer.step)
        await self._move_once(unit, forward)
        await pass_over(self.viewer, origin, unit, forward)

    async def _move_once(self, unit: Unit, forward: bool) -> None:
        """By event, a system is over only when both sides have come to its end."""
        viewer = self.viewer
        if unit != "event" or not self.other:
            await viewer.move(unit, forward)
        elif forward and self._steps_left(viewer) == 0 and self._steps_left(self.other) > 0:
            viewer.overrun += 1
        elif not forward and viewer.overrun:
            viewer.overrun -= 1
        else:
            await viewer.move(unit, forward)
            if not forward and self._steps_left(viewer) == 0:
                await self.follow()
                viewer.overrun = self._steps_left(self.other)

    def _steps_left(self, side: Viewer) -> int:
        if side.anchor[:2] != self.viewer.anchor[:2]:
            return 0
        return side.run.recording.outline.section_at(side.step).stop - 1 - side.step
