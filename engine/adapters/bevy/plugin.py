"""The crate bevy_ecstep as users get it. Each file starts with a mark, and only such files are replaced."""

import os
from pathlib import Path

from ...errors import EcsError

_CRATE = Path(__file__).with_name("crate")
_MANIFEST = Path("Cargo.toml")
_MARK = b"`ecstep bevy-plugin` wrote this file, and replaces it when it is run again."


def write_crate(folder: Path) -> None:
    """Raises OSError, or else EcsError before anything has been written."""
    files = {name: _marked(name) for name in [_MANIFEST, *_sources_in(_CRATE)]}
    _refuse_to_disturb(folder, list(files))
    for name, content in files.items():
        path = folder / name
        if not path.exists() or path.read_bytes() != content:  # or cargo would build it again
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    for name in _sources_in(folder):
        if name not in files and _is_marked(folder / name):
            (folder / name).unlink()


def _sources_in(crate: Path) -> list[Path]:
    return sorted(path.relative_to(crate) for path in crate.glob("src/**/*.rs"))


def _marked(name: Path) -> bytes:
    return b"%s %s\n%s" % (b"#" if name == _MANIFEST else b"//", _MARK, (_CRATE / name).read_bytes())


def _is_marked(path: Path) -> bool:
    return path.is_file() and _MARK in path.read_bytes().partition(b"\n")[0]


def _refuse_to_disturb(folder: Path, names: list[Path]) -> None:
    if folder.exists() and not folder.is_dir():
        raise EcsError(f"{folder} is a file. Name a folder for the crate.")
    is_in_use = folder.exists() and any(not one.name.startswith(".") for one in folder.iterdir())
    if is_in_use and not _is_marked(folder / _MANIFEST):
        raise EcsError(
            f"the folder {folder} holds other files, so nothing was written. "
            f"Give the crate a folder of its own, such as {folder / 'bevy_ecstep'}"
        )
    for path in (folder / name for name in names):
        if os.path.lexists(path) and not _is_marked(path):
            raise EcsError(f"{path} is not from ecstep, so nothing was written. Move that file away first.")
