"""Get the pinned packages through the user's own npm and pip, check their hashes, and keep them."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeAlias

from platformdirs import user_cache_path

from ecstep.narration.wording import listed
from ecstep.recording.replacing import replace_whole

from ..problems import Problem
from .packages import PAGE_MODULES, PYODIDE, PYTHON_VERSION, WHEELS, NpmPackage, Wheel

Package: TypeAlias = NpmPackage | Wheel
ALL_PACKAGES: tuple[Package, ...] = (PYODIDE, *PAGE_MODULES, *WHEELS)
_TOOL_SECONDS = 600
_LAST_LINES = 4


def cache_folder() -> Path:
    return Path(os.environ.get("ECSTEP_CACHE") or user_cache_path("ecstep"))


def _cached(package: Package) -> bytes | None:
    """A damaged file counts as missing."""
    file = cache_folder() / package.sha256
    content = file.read_bytes() if file.is_file() else b""
    return content if sha256(content).hexdigest() == package.sha256 else None


def _names(packages: Sequence[Package]) -> str:
    return listed([package.requirement for package in packages], 4)


def _download(tool: str, command: list[str], packages: Sequence[Package]) -> None:
    with TemporaryDirectory() as folder:
        try:
            done = subprocess.run(
                [*command, *(package.requirement for package in packages)],
                cwd=folder,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=_TOOL_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            reason = getattr(error, "strerror", f"it took more than {_TOOL_SECONDS} s")
            raise Problem(f"{tool} could not download {_names(packages)}: {reason}.") from None
        contents = {sha256(data := file.read_bytes()).hexdigest(): data for file in Path(folder).glob("*.*")}
    for package in packages:
        if package.sha256 in contents:
            replace_whole(cache_folder() / package.sha256, contents[package.sha256])
    if lacking := [package for package in packages if package.sha256 not in contents]:
        if done.returncode:
            said = "".join(f"\n  {line}" for line in done.stderr.strip().splitlines()[-_LAST_LINES:])
            raise Problem(f"{tool} could not download {_names(lacking)}. It said:{said}")
        raise Problem(
            f"What {tool} downloaded for {_names(lacking)} does not have the SHA-256 hash that ecstep "
            f"expects, so it was not used. Check which registry {tool} is set to ask."
        )


def _get_from_npm(packages: Sequence[Package]) -> None:
    if not (npm := shutil.which("npm")):
        raise Problem(
            f"A site needs {_names(packages)} from npm, but npm is not on PATH. It comes with Node.js."
        )
    _download("npm", [npm, "pack", "--ignore-scripts", "--loglevel=error"], packages)


def _get_from_pip(packages: Sequence[Wheel], platform: str) -> None:
    pip = [sys.executable, "-m", "pip"] if find_spec("pip") else [shutil.which("pip") or ""]
    if not pip[0]:
        raise Problem(
            f"A site needs {_names(packages)} from pip, but this Python has no pip. "
            "`python -m ensurepip` installs it."
        )
    options = ["--no-deps", "--only-binary=:all:", "--no-input", "--disable-pip-version-check"]
    target = ["--platform", platform, "--python-version", PYTHON_VERSION, "--implementation", "cp"]
    _download("pip", [*pip, "download", *options, *target], packages)


def download_all(tell: Callable[[str], None]) -> dict[Package, bytes]:
    """With a full cache, this needs neither the tools nor a network."""
    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
        missing = [package for package in ALL_PACKAGES if _cached(package) is None]
        if from_npm := [package for package in missing if isinstance(package, NpmPackage)]:
            tell(f"Asking npm for {_names(from_npm)}")
            _get_from_npm(from_npm)
        wheels = [package for package in missing if isinstance(package, Wheel)]
        for platform in dict.fromkeys(wheel.platform for wheel in wheels):
            tell(f"Asking pip for {_names(some := [one for one in wheels if one.platform == platform])}")
            _get_from_pip(some, platform)
        return {package: (cache_folder() / package.sha256).read_bytes() for package in ALL_PACKAGES}
    except OSError as error:
        raise Problem(
            f"Cannot use the cache in {cache_folder()}: {error.strerror}. ECSTEP_CACHE can name another."
        ) from None
