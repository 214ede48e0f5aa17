"""What a viewer who is kept waiting is waiting for. They may give that up."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ..sources.run import Run
from ..sources.scene import Scene

_NEAR = 2  # frames, which a step needs for its timeline


@dataclass
class SearchWait:
    progress: str = "Searching"
    is_given_up: bool = False


class Wait:
    def __init__(self) -> None:
        self.run: Run | None = None  # once it has started
        self.is_given_up = False
        self._scene: Scene | None = None
        self._frame = 0
        self.search: SearchWait | None = None

    @contextmanager
    def for_frame(self, scene: Scene, frame: int) -> Iterator[None]:
        self._scene, self._frame = scene, frame
        try:
            yield
        finally:
            self._scene, self.run, self.is_given_up = None, None, False

    @contextmanager
    def for_search(self) -> Iterator[SearchWait]:
        """It may wait for frames in its turn."""
        self.search = SearchWait()
        try:
            yield self.search
        finally:
            self.search = None

    def give_up(self) -> None:
        """This has no effect if the frame has come meanwhile."""
        if self.search:
            self.search.is_given_up = True
        else:
            self.is_given_up = self.is_far

    @property
    def is_far(self) -> bool:
        is_far = self._scene and self.run and self._frame > max(self.run.frames_done, 0) + _NEAR
        return bool(self.search or is_far)

    @property
    def progress(self) -> str:
        if self.search:
            return self.search.progress
        if not (run := self.run):
            return (self._scene.activity or "Loading the scene") if self._scene else "Working"
        if run.activity:
            return run.activity
        if run.reading:
            return f"Reading frame {run.frames_done:,} on the way to {self._frame:,}"
        ahead = run.frames_done + 1
        what = f"frame {ahead:,} of {max(self._frame, ahead):,}" if ahead else "the set-up"
        return f"Running {what}: {len(run.recording):,} steps so far"
