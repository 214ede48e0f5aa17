"""The page, as the engine sees it from inside its web worker."""

import asyncio
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Page:
    """With its defaults it stands for no page at all, as while a site is built."""

    tell: Callable[[dict[str, Any]], None] = lambda _: None  # arrives even while Python is busy
    memory_in_use: Callable[[], int] = lambda: 0
    wants_lines: bool = False  # to find the line on which a scene hung an earlier engine
    _files: dict[str, asyncio.Future[bytes | None]] = field(default_factory=dict)

    def tell_progress(self, words: str) -> None:
        """For work during which the connection cannot report by itself."""
        self.tell({"reply": json.dumps({"progress": words})})

    async def file_of(self, scene: str) -> bytes | None:
        """None if the page cannot get it."""
        if scene not in self._files:
            self._files[scene] = asyncio.get_running_loop().create_future()
            self.tell({"needs": scene})
        return await self._files[scene]

    def give_file(self, scene: str, content: bytes | None) -> None:
        self._files.pop(scene).set_result(content)
