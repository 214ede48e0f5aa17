"""Tell whether a file's writer still runs. The system takes a lock back however its holder ends."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import IO

if sys.platform in ("win32", "emscripten"):

    def hold(file: IO[bytes]) -> None:
        """Here it is enough that the file is open for writing."""

    def is_held(path: Path) -> bool:
        """Windows renames no file that a program has open."""
        try:
            path.rename(path)
        except OSError as error:
            return getattr(error, "winerror", 0) == 32
        return False

else:
    import fcntl

    def hold(file: IO[bytes]) -> None:
        fcntl.flock(file, fcntl.LOCK_EX)

    def is_held(path: Path) -> bool:
        with suppress(OSError), path.open("rb") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False
