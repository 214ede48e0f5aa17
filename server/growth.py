"""Measure how a scene's costs grow with one of its numbers, by running it at several sizes."""

from .problems import Problem, quoted
from .runner.run import RunKey
from .runner.runs import Runs
from .scenes import Scene
from .settings import Settings
from .views.costs import Plots, Tally

_HIERARCHIES = {"ChildOf": "childof", "Parent": "parent"}
_MOST_KEPT = 500


def sizes_up_to(largest: int) -> list[int]:
    """Four sizes at most, a factor of ten apart."""
    return sorted({max(1, largest // 10**power) for power in range(4)})


class Growth:
    def __init__(self, runs: Runs) -> None:
        self._runs = runs
        self._tallies: dict[RunKey, Tally | None] = {}  # None for a size that the scene refuses

    async def measure_one_more(
        self, scene: Scene, texts: dict[str, str], name: str
    ) -> tuple[Plots, int, int]:
        """The plots so far, and how many of how many runs they rest on. The page asks until they agree."""
        settings = await self._runs.settings(scene, texts)
        if name not in settings.sizes():
            raise Problem(f"This scene has no positive whole number called {quoted(name)} to plot by.")
        sizes = sizes_up_to(settings.sizes()[name])
        keys = {
            label: [_key(scene, settings, {"hierarchy": hierarchy, name: str(size)}) for size in sizes]
            for label, hierarchy in _HIERARCHIES.items()
        }
        wanted = [key for pair in reversed(list(zip(*keys.values(), strict=True))) for key in pair]
        if missing := [key for key in wanted if key not in self._tallies]:
            if len(self._tallies) > _MOST_KEPT:
                self._tallies.clear()
            self._tallies[missing[0]] = await self._measure(scene, missing[0][2])
        tallies = {label: [self._tallies.get(key) for key in column] for label, column in keys.items()}
        return Plots.of(name, sizes, tallies), sum(key in self._tallies for key in wanted), len(wanted)

    async def _measure(self, scene: Scene, settings: Settings) -> Tally | None:
        run = await self._runs.start(scene, settings.texts())
        try:
            while not run.has_run(1):
                await run.advance(1, keep_from=1)
            return None if run.failure else Tally.of(run.recording, 1)
        finally:
            await run.retire()


def _key(scene: Scene, settings: Settings, changes: dict[str, str]) -> RunKey:
    return scene, scene.version, Settings.parse(settings.own, {**settings.texts(), **changes})
