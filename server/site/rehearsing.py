"""Try a course's scenes in the very files that a browser will get."""

import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import msgspec

from .browser.rehearsal import Feat
from .bundles import Files, folder_for_node

_SECONDS_TO_START = 120
_BROUGHT_DOWN = "It hangs the engine, or brings it down."


def _wait_while_it_reports(process: subprocess.Popen[bytes], results: Path, patience: float) -> None:
    size = -1
    while process.poll() is None and size < (size := results.stat().st_size):
        with suppress(subprocess.TimeoutExpired):
            process.wait(patience)
    process.kill()


def failures_on_site(files: Files, feats: list[Feat], time_limit: float) -> list[str] | None:
    """Why each feat fails there, up to one that ends the engine. None if Node.js cannot run its Python."""
    if not (node := shutil.which("node")):
        return None
    with folder_for_node(files, "rehearse.mjs") as folder:
        (folder / "feats.json").write_bytes(msgspec.json.encode(feats))
        (results := folder / "results").touch()
        command, nowhere = [node, "rehearse.mjs", str(time_limit)], subprocess.DEVNULL
        with subprocess.Popen(command, cwd=folder, stdin=nowhere, stdout=nowhere, stderr=nowhere) as process:
            _wait_while_it_reports(process, results, _SECONDS_TO_START + 10 * time_limit)
        lines = [msgspec.json.decode(line, type=str) for line in results.read_bytes().splitlines()]
    return [*lines[2:], _BROUGHT_DOWN][: len(feats)] if lines else None
