"""Tell which of the user's files a scene imports or reads, for reloading it and for publishing it."""

import os
import site
import sys
import sysconfig
from collections.abc import Callable, Sequence
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import Any

_INSTALLED = [
    Path(folder)
    for folder in (
        sysconfig.get_path("stdlib"),
        sysconfig.get_path("platstdlib"),
        *site.getsitepackages(),
        site.getusersitepackages(),
    )
]


def report_imports(report: Callable[[Path], None]) -> None:
    """From now on, call `report` once for each file, before it is read. Installed packages are left out."""
    reported: set[Path] = set()

    def note(path: Path) -> None:
        if path not in reported and not any(map(path.is_relative_to, _INSTALLED)):
            reported.add(path)
            report(path.absolute())

    # Every way to import a source file ends here, even a failing one or one that bypasses sys.modules.
    original = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
        if fullname.partition(".")[0] != "ecstep":
            note(Path(loader.path))
        return original(loader, fullname)

    class LastFinder:
        """Python asks it only for a missing module, which the user may be about to write."""

        def find_spec(self, name: str, folders: Sequence[str] | None, target: object = None) -> None:
            stem = name.rpartition(".")[2]
            for folder in sys.path if folders is None else folders:
                if isinstance(folder, str) and Path(folder).is_dir():
                    note(Path(folder, f"{stem}.py"))
                    note(Path(folder, stem))

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]
    sys.meta_path.append(LastFinder())


def report_reads(folder: Path, report: Callable[[Path], None]) -> None:
    """From now on, call `report` once for each file in this folder that is opened for what it holds."""
    seen: set[Path] = set()

    def on_event(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in ("open", "sqlite3.connect") or not isinstance(
            arguments[0], str | bytes | os.PathLike
        ):
            return
        path = Path(os.path.normpath(Path(os.fsdecode(arguments[0])).absolute()))
        if path in seen or not path.is_relative_to(folder) or any(map(path.is_relative_to, _INSTALLED)):
            return
        flags = arguments[2] if event == "open" else os.O_RDONLY
        if flags & os.O_TRUNC:  # what is read there later is the scene's own output
            seen.add(path)
        elif not flags & os.O_WRONLY:
            seen.add(path)
            report(path)

    sys.addaudithook(on_event)
