"""Write a site into a folder, in place of an earlier one, and leave all other files there alone."""

import re
import shutil
import struct
import time
import zlib
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from secrets import token_hex

from ecstep.narration.wording import listed
from ecstep.recording.replacing import replace_whole

from ..problems import Problem
from .bundles import Files, unpacked
from .course_files import is_private

LIST = ".ecstep-site"  # names the files that ecstep wrote, and says since when any has been out of use
# Hosts let browsers keep a page for ten minutes, but a site is uploaded some time after it is built.
KEPT_SECONDS = 24 * 3600
_VERSIONED = re.compile(r"(assets|runtime)-[^/]*")
_LINE = re.compile(r"([^\0]+?)(?:\t([0-9]{1,12}))?")


def _written_before(folder: Path) -> dict[str, int | None]:
    if not (folder / LIST).is_file():
        return {}
    lines = (folder / LIST).read_text(encoding="utf-8", errors="replace").split("\n")
    return {
        match[1]: int(match[2]) if match[2] else None
        for match in map(_LINE.fullmatch, lines)
        if match and (folder / match[1]).resolve().is_relative_to(folder.resolve())
    }


def require_room(folder: Path, names: Collection[str]) -> None:
    unknown = set(names) - _written_before(folder).keys()
    if foreign := sorted(name for name in unknown if (folder / name).exists()):
        raise Problem(
            f"{folder} has {listed(foreign, 3)}, which ecstep did not write and will not write over. "
            "Name a new or empty folder."
        )


def _note(folder: Path, names: Mapping[str, int | None]) -> None:
    lines = (f"{name}\t{since}" if since else name for name, since in sorted(names.items()))
    replace_whole(folder / LIST, "\n".join(lines).encode())


def _remove(folder: Path, names: Iterable[str]) -> None:
    for name in names:
        with suppress(FileNotFoundError, NotADirectoryError):
            (folder / name).unlink()
        with suppress(OSError):  # a folder that still holds something
            for parent in Path(name).parents[:-1]:
                (folder / parent).rmdir()


def _holds_private_files(assets: Path) -> bool:
    with suppress(OSError, EOFError, ValueError, struct.error, zlib.error):
        names = unpacked((assets / "app.bin").read_bytes())
        return any(is_private(Path(name)) for name in names if name.startswith("course/"))
    return False


def _still_needed(folder: Path, unused: Mapping[str, int | None]) -> dict[str, int]:
    """The files that an earlier version's pages load, since browsers may still hold those pages."""
    now = int(time.time())
    versions = {name: match[0] for name in unused if (match := _VERSIONED.match(name))}
    harmless = {one for one in set(versions.values()) if not _holds_private_files(folder / one)}
    since = {name: unused[name] or now for name, version in versions.items() if version in harmless}
    return {name: then for name, then in since.items() if now - then < KEPT_SECONDS}


def _put_in_place(folder: Path, files: Files) -> None:
    """All of them or none. Pages come last, so that each has what it needs even if the process is killed."""
    staging = folder / f".ecstep-{token_hex(8)}"
    names, placed = sorted(files, key=lambda name: not _VERSIONED.match(name)), []
    try:
        staging.mkdir()
        for number, name in enumerate(names):
            (staging / f"new-{number}").write_bytes(files[name])
            if (folder / name).is_file():
                shutil.copy2(folder / name, staging / f"old-{number}")
        for number, name in enumerate(names):
            placed.append((name, staging / f"old-{number}"))
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / f"new-{number}").replace(folder / name)
    except BaseException:
        for name, old in reversed(placed):
            with suppress(OSError):  # the last one may be where nothing can be written
                if old.exists():
                    old.replace(folder / name)
                else:
                    _remove(folder, [name])
        raise
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def write_site(folder: Path, files: Files) -> list[str]:
    """Return remarks for the user."""
    require_room(folder, files)
    before, new = _written_before(folder), dict.fromkeys(files)
    unused = {name: since for name, since in before.items() if name not in files}
    kept = _still_needed(folder, unused)
    folder.mkdir(parents=True, exist_ok=True)
    _note(folder, new | before)  # so that a build which is killed can be repeated
    try:
        _put_in_place(folder, files)
    except BaseException:
        _note(folder, before)
        raise
    _remove(folder, unused.keys() - kept.keys())
    _note(folder, {**new, **kept})
    if not (versions := sorted({name.partition("/")[0] for name in kept if (folder / name).exists()})):
        return []
    return [
        f"note: kept for the earlier pages that browsers may still hold: {listed(versions, 3)}. "
        "A build after a day removes them. To withdraw a scene or a file at once, delete them now."
    ]
