"""How a viewer has its scene run again under other edits, without seeing those runs."""

from typing import Protocol

from ecstep.cures.trials import Goal, Outcome
from ecstep.ecs.edits import Edit


class Prober(Protocol):
    async def unedited(self, goal: Goal) -> Outcome | None:
        """Run the scene as it is, which later trials are compared with. None if it had to be stopped."""

    async def edited(self, goal: Goal, edit: Edit) -> Outcome | None:
        """Run it with one more edit. Call `unedited` with this goal first."""

    async def close(self) -> None: ...
