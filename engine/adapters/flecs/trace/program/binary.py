"""One program or library of a trace. It answers from what was kept, and else from its debug information."""

import os
import sys
from collections.abc import Callable
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import msgspec

from .....events.layouts import Layout
from .kept import Build, Place, reason_of, regular_file
from .source_files import read_source

if TYPE_CHECKING:
    from .elf import DebugInfo
    from .places import Places

T = TypeVar("T")
MOST_SOURCE_BYTES = 24 * 2**20  # of all files together


class Unknown(Exception):
    """The answer was not kept, and the program cannot give it."""


class _Opened(NamedTuple):
    info: "DebugInfo"
    places: "Places"
    path: Path
    built_at: int


class Binary:
    def __init__(self, build_id: str, path: str, trace: Path, kept: Build) -> None:
        self.name = PurePosixPath(path).name or "The program"
        self.kept = kept
        self.has_news = False  # that are not saved
        self.problem = ""  # why some question had no answer
        self.unread: dict[str, str] = {}  # source files, each with the reason
        self.looked_for: set[Path] = set()  # in vain. Once one of these changes, it is worth asking again.
        self._build_id, self._trace = build_id, trace
        self._paths = [Path(path), trace.parent / self.name]
        self._why_not = ""
        self._tried: set[str] = set()

    def callback_at(self, address: int) -> Place | None:
        return self._place(self.kept.callbacks, address, lambda opened: opened.places.of_callback(address))

    def call_at(self, address: int) -> Place | None:
        return self._place(self.kept.calls, address, lambda opened: opened.places.of_call(address))

    def layout_of(self, symbol: str, size: int) -> Layout | None:
        def find(opened: _Opened) -> Layout | None:
            from .types import layout_named

            return layout_named(opened.info, symbol, size)

        if (key := f"{size} {symbol}") not in self.kept.layouts:
            self.kept.layouts[key], self.has_news = self._ask(find, Layout | None), True
        return self.kept.layouts[key]

    def hold(self) -> None:
        """Read the program now, since it may be rebuilt before a later frame needs it."""
        _ = self._opened

    def _place(
        self, answers: dict[int, Place | None], address: int, find: Callable[[_Opened], Place | None]
    ) -> Place | None:
        """A path that was kept may be a stranger's, so only one from the program itself is ever opened."""
        if address in answers:
            place = answers[address]
            if not place or not place.file or self._has_read(place.file):
                return place
            if not self._opened:
                if place.file not in self.kept.sources:
                    self.unread.setdefault(place.file, "it was not kept")
                return place
        place = self._ask(find, Place | None)
        self.has_news |= address not in answers
        answers[address] = place
        if place and place.file and not self._has_read(place.file):
            self._read(place.file)
        return place

    def _has_read(self, file: str) -> bool:
        """One that was newer than the program is tried again, since a rebuild may keep the build id."""
        source = self.kept.sources.get(file)
        return file in self._tried or bool(source and not source.is_newer)

    def _ask(self, find: Callable[[_Opened], T], type_: object) -> T:
        if opened := self._opened:
            try:  # what could not be loaded again must not be kept
                return msgspec.json.decode(msgspec.json.encode(find(opened)), type=type_)  # type: ignore[no-any-return]
            except Exception as error:
                self._why_not = _damaged(error)
        self.problem = self.problem or f"{self.name} {self._why_not}."
        raise Unknown

    def _read(self, file: str) -> None:
        assert self._opened
        self._tried.add(file)
        sources, why = self.kept.sources, f"ecstep keeps {MOST_SOURCE_BYTES >> 20} MB of source at most"
        has_room = sum(len(one.text) for one in sources.values()) <= MOST_SOURCE_BYTES
        # A path is relative if the build left its folder out, as with -ffile-prefix-map.
        for path in (self._opened.path.parent / file, self._trace.parent / file) if has_room else ():
            try:
                source = read_source(path, self._opened.built_at)
            except OSError as error:
                why = reason_of(error)
                self.looked_for.add(path)
                continue
            if source.is_newer:
                self.looked_for.add(self._opened.path)
            if file not in sources or not source.is_newer:
                sources[file], self.has_news = source, True
            return
        if file not in sources:
            self.unread[file] = why

    @cached_property
    def _opened(self) -> _Opened | None:
        if not self._build_id:
            self._why_not = "has no build id. Build it with -g and -Wl,--build-id, and record again"
            return None
        for path in self._paths if sys.platform != "emscripten" else ():  # a site lacks pyelftools
            try:
                return self._open(path)
            except OSError:
                pass
            except Exception as error:  # pyelftools has no one error for damage
                self._why_not = self._why_not or _damaged(error)
            self.looked_for.add(path)
        self._why_not = self._why_not or (
            f"was not found. Put it beside the trace, or copy {self._trace.name}.source along with the trace"
        )
        return None

    def _open(self, path: Path) -> _Opened:
        with regular_file(path) as file:
            if file.read(4) != b"\x7fELF":
                raise OSError("it is no ELF file")
            from .elf import DebugInfo  # pyelftools takes a moment to import
            from .places import Places

            info = DebugInfo(file, self._build_id)
            return _Opened(info, Places(info), path, os.fstat(file.fileno()).st_mtime_ns)


def _damaged(error: Exception) -> str:
    from .elf import Unusable

    if isinstance(error, Unusable):
        return str(error)
    return f"has debug information that ecstep cannot read ({type(error).__name__}). Build it again with -g"
