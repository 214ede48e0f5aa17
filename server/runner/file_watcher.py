"""Wake whoever shows a scene when one of its files is saved, and keep a course up with its folders."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from pathlib import Path

from watchfiles import awatch

from ..sources.files import stamp_of
from ..teaching.course import may_be_scene
from ..teaching.library import Library

_LOOK_FOR_IMPORTS_MS = 250


class FileWatcher:
    """It only says when to look. `Scene.version` says whether anything has changed."""

    def __init__(self, library: Library) -> None:
        self.changes = 0  # rises whenever a file may have changed
        self._library = library
        self._course_folders = [one.resolve() for one in library.course.folders] if library.course else []
        self._stop = asyncio.Event()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        task = asyncio.create_task(self._run())
        try:
            yield
        finally:
            self._stop.set()
            await task

    def _files(self) -> list[Path]:
        return [path for scene in self._library.own for path in scene.files.paths]

    async def _run(self) -> None:
        must_poll = None
        while (self._library.own or self._course_folders) and not self._stop.is_set():
            try:
                with suppress(FileNotFoundError):  # a folder was removed just now
                    await self._watch_until_change(must_poll)
            except (OSError, RuntimeError):  # the system has run out of watches
                must_poll = True

    async def _watch_until_change(self, must_poll: bool | None) -> None:
        """Editors save by replacing a file, so its folder is watched. That may be replaced too."""
        files = self._files()
        paths = {*files, *(file.resolve() for file in files), *self._course_folders}
        folders = {next(filter(Path.is_dir, path.parents)) for path in paths}
        folders.update(filter(Path.is_dir, self._course_folders))
        names = {str(one) for path in paths for one in (path, *path.parents)}
        batches = awatch(
            *folders,
            watch_filter=None,
            recursive=False,
            debounce=_LOOK_FOR_IMPORTS_MS,
            rust_timeout=_LOOK_FOR_IMPORTS_MS,
            yield_on_timeout=True,
            stop_event=self._stop,
            force_polling=must_poll,
            ignore_permission_denied=True,
        )
        is_first, stamps = True, list(map(stamp_of, files))
        async with aclosing(batches):
            async for batch in batches:
                has_changed = any(name in names or self._may_join_course(Path(name)) for _, name in batch)
                # Polling compares whole seconds, and some network drives report nothing at all.
                has_changed = has_changed or stamps != list(map(stamp_of, files))
                if has_changed or is_first:  # a file may have been saved before the watch began
                    self._library.refresh()
                    self.changes += 1
                is_first = False
                if has_changed or len(self._files()) != len(files):
                    return

    def _may_join_course(self, path: Path) -> bool:
        return path.parent in self._course_folders and may_be_scene(path.name)
