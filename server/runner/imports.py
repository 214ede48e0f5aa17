"""Tell which of the user's files a scene imports, so that saving any of them reloads the scene."""

import site
import sys
import sysconfig
from collections.abc import Callable, Sequence
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType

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
