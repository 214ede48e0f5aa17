"""Write a site into a folder, in place of an earlier one, and leave all other files there alone."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from ecstep.narration.wording import listed
from ecstep.recording.replacing import replace_whole

from ..problems import Problem
from .bundles import Files

LIST = ".ecstep-site"  # names the files that ecstep wrote


def _written_before(folder: Path) -> set[str]:
    if not (folder / LIST).is_file():
        return set()
    names = (folder / LIST).read_text(encoding="utf-8", errors="replace").split("\n")
    inside = (name for name in names if name and "\0" not in name)
    return {name for name in inside if (folder / name).resolve().is_relative_to(folder.resolve())}


def require_room(folder: Path, names: Collection[str]) -> None:
    if foreign := sorted(name for name in set(names) - _written_before(folder) if (folder / name).exists()):
        raise Problem(
            f"{folder} has {listed(foreign, 3)}, which ecstep did not write and will not write over. "
            "Name a new or empty folder."
        )


def _note(folder: Path, names: Collection[str]) -> None:
    replace_whole(folder / LIST, "\n".join(sorted(names)).encode())


def write_site(folder: Path, files: Files) -> None:
    """The files are written in their order, so a page can come after all that it needs."""
    require_room(folder, files)
    before = _written_before(folder)
    folder.mkdir(parents=True, exist_ok=True)
    _note(folder, before | files.keys())  # so that a build which is cut short can be repeated
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    for name in before - files.keys():
        (folder / name).unlink(missing_ok=True)
        with suppress(OSError):  # a folder that still holds something
            for parent in Path(name).parents[:-1]:
                (folder / parent).rmdir()
    _note(folder, files)
