"""The runs of a site, whose workers all live in this interpreter."""

from collections.abc import Collection, Mapping

from ...problems import BrokenScene
from ...runner.runs import Runs
from ...sources.run import Run
from ...sources.scene import Scene
from .inline_worker import InlineWorker
from .library import SiteLibrary
from .page import Page

# A 32-bit interpreter has 4 GB at most for all its runs, and a phone allows far less.
_BUDGET = 96 * 2**20
_MEMORY_LIMIT = 2**30
MOST_ON_DISK = 512 * 2**20  # a temporary file is in memory too, though compressed


class InlineRuns(Runs):
    def __init__(
        self, library: SiteLibrary, page: Page, time_limit: float, absent: Collection[str] = ()
    ) -> None:
        """`absent` names the scenes whose large files the page downloads only when they are opened."""
        super().__init__(time_limit, _BUDGET, keep_spare=False, most_on_disk=MOST_ON_DISK)
        self.memory_limit = _MEMORY_LIMIT
        self._library, self._page, self._absent = library, page, set(absent)

    async def new_worker(self) -> InlineWorker:
        return InlineWorker(self._page)

    async def start(self, scene: Scene, texts: Mapping[str, str], is_checked: bool = False) -> Run:
        if scene.name in self._absent:
            if (content := await self._page.file_of(scene.name)) is None:
                raise BrokenScene(f"{scene.path.name} could not be downloaded. Are you offline?")
            self._absent.discard(scene.name)
            self._library.write(scene.path, content)
        return await super().start(scene, texts, is_checked)

    def needs_second_run(self, scene: Scene) -> bool:
        return super().needs_second_run(scene) or self._library.original_of(scene) is not None

    async def run_python(self, scene: Scene, texts: Mapping[str, str], is_checked: bool) -> Run:
        if refusal := self._library.refusals.get(scene):
            raise BrokenScene(refusal)
        return await super().run_python(scene, texts, is_checked)
