"""Measure how a scene's costs grow with one of its numbers, by running it at several sizes."""

import asyncio

from ...problems import Problem, quoted
from ...sources.run import RunKey, RunProvider
from ...sources.scene import Scene
from ...sources.settings import Settings
from .costs import Plots, Tally

_HIERARCHIES = {"ChildOf": "childof", "Parent": "parent"}
_MOST_KEPT = 500
_HEAD_START_SECONDS = 0.5


def sizes_up_to(largest: int) -> list[int]:
    """Four sizes at most, a factor of ten apart."""
    return sorted({max(1, largest // 10**power) for power in range(4)})


class Scaling:
    def __init__(self) -> None:
        self._tallies: dict[RunKey, Tally | None] = {}  # None for a size that the scene refuses
        self._presenters_turn = asyncio.Lock()

    async def measure_one_more(
        self, runs: RunProvider, scene: Scene, texts: dict[str, str], name: str
    ) -> tuple[Plots, int, int]:
        """The plots so far, and how many of how many runs they rest on. The page asks until they agree."""
        settings = await runs.settings(scene, texts)
        if name not in settings.sizes():
            raise Problem(f"This scene has no positive whole number called {quoted(name)} to plot by.")
        sizes = [size for size in sizes_up_to(settings.sizes()[name]) if settings.accepts(name, str(size))]
        keys = {
            label: [_key(scene, settings, {"hierarchy": hierarchy, name: str(size)}) for size in sizes]
            for label, hierarchy in _HIERARCHIES.items()
        }
        wanted = [key for pair in reversed(list(zip(*keys.values(), strict=True))) for key in pair]
        if missing := [key for key in wanted if key not in self._tallies]:
            if len(self._tallies) > _MOST_KEPT:
                self._tallies.clear()
            await self._measure(runs, missing[0])
        tallies = {label: [self._tallies.get(key) for key in column] for label, column in keys.items()}
        return Plots.of(name, sizes, tallies), sum(key in self._tallies for key in wanted), len(wanted)

    async def _measure(self, runs: RunProvider, key: RunKey) -> None:
        if not runs.serves_guests:
            async with self._presenters_turn:
                await self._measure_if_missing(runs, key)
            return
        # Followers ask for the plots that the presenter's page is measuring, so they wait for those.
        await asyncio.sleep(_HEAD_START_SECONDS)
        async with self._presenters_turn:
            pass
        await self._measure_if_missing(runs, key)

    async def _measure_if_missing(self, runs: RunProvider, key: RunKey) -> None:
        if key not in self._tallies:
            run = await runs.first_frame_of(key[0], key[2])
            if key not in self._tallies:
                self._tallies[key] = None if run.failure else Tally.of(run.recording, 1)


def _key(scene: Scene, settings: Settings, changes: dict[str, str]) -> RunKey:
    return scene, scene.version, Settings.parse(settings.own, {**settings.texts(), **changes})
