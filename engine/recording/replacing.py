"""Replace a file so that a failed write loses nothing."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path
from secrets import token_hex


def replace_whole(path: Path, data: bytes | Iterable[bytes], mode: int = 0o666) -> None:
    """Whoever reads the path gets the old file or the whole new one. A link and a file's mode are kept.

    `mode` is that of a new file, from its first byte on.
    """
    parts, path = [data] if isinstance(data, bytes) else data, Path(os.path.realpath(path))
    if path.exists() and not path.is_file():  # a pipe or a device is written to, not replaced
        with path.open("wb") as file:
            file.writelines(parts)
        return
    # Not from tempfile, whose files and folders are for their owner alone, on Windows even after a move.
    partial = path.with_name(f".ecstep-{token_hex(8)}")
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if path.exists():
                shutil.copymode(path, partial)
            file.writelines(parts)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
