"""Keep apart the runs that share one interpreter, in what a process would keep apart."""

import io
import os
import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple


class _Discarding(io.RawIOBase):
    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        return len(data)


def _nowhere() -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BufferedWriter(_Discarding()), "utf-8", "backslashreplace")


class _State(NamedTuple):
    streams: tuple[Any, Any, Any]
    path: list[str]
    folder: str
    recursion_limit: int
    random: Any
    numpy_random: Any  # None until something has imported numpy.random

    @classmethod
    def now(cls) -> "_State":
        numpy_random = sys.modules.get("numpy.random")
        return cls(
            (sys.stdin, sys.stdout, sys.stderr),
            sys.path,
            str(Path.cwd()),
            sys.getrecursionlimit(),
            random.getstate(),
            numpy_random and numpy_random.get_state(),
        )

    def restore(self) -> None:
        sys.stdin, sys.stdout, sys.stderr = self.streams
        sys.path = self.path
        os.chdir(self.folder)
        sys.setrecursionlimit(self.recursion_limit)
        random.setstate(self.random)
        if numpy_random := sys.modules.get("numpy.random"):
            numpy_random.set_state(self.numpy_random) if self.numpy_random else numpy_random.seed()


class Surroundings:
    """A run's own modules, random numbers, streams and search path. What it prints is only recorded."""

    def __init__(self, folder: Path, seed: bytes) -> None:
        self._folder = folder
        self._modules: dict[str, ModuleType] = {}
        streams = io.StringIO(), _nowhere(), _nowhere()
        numbers = random.Random(seed).getstate()
        self._state = _State(streams, list(sys.path), str(folder), sys.getrecursionlimit(), numbers, None)

    @contextmanager
    def entered(self) -> Iterator[None]:
        outside, others = _State.now(), set(sys.modules)
        sys.modules.update(self._modules)
        self._state.restore()
        try:
            yield
        finally:
            self._state = _State.now()
            outside.restore()
            own = [name for name in sys.modules.keys() - others if self._is_own(name)]
            self._modules = {name: sys.modules.pop(name) for name in own}

    def _is_own(self, name: str) -> bool:
        if name == "__scene__" or name in self._modules:
            return True
        top = self._folder / name.partition(".")[0]
        return top.is_dir() or top.with_suffix(".py").is_file()
