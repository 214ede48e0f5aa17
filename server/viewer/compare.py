"""Compare: a second viewer that follows the first through another setting of the same scene."""

from urllib.parse import parse_qsl

from ..problems import Problem
from .passing_over import pass_over
from .same_entities import renumbered, settings_to_carry, with_identities
from .viewer import Unit, Viewer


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
            if not changes:
                raise Problem("compare must give settings, such as commands=immediate.")
            await other.show(viewer.run.scene, settings_to_carry(viewer.run) | changes, viewer.address.at)
            if "dont_fragment" in changes and (typo := other.run.unknown_sparse_id()):
                raise Problem(typo)
        except Problem:
            self.other, viewer.options = None, viewer.options.without("compare")
            raise
        other.options, _ = renumbered(other.run, with_identities(viewer.run, viewer.options))
        self.other = other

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
