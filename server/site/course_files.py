"""Which files of a course's folder are published: its scenes, and what those import or name."""

import ast
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..scenes.scene import Scene
from ..scenes.sources import PythonScene
from .packages import WHEELS

_AVAILABLE = {"ecstep", *sys.stdlib_module_names, *(wheel.name.removesuffix("-py") for wheel in WHEELS)}
_LONGEST_NAME = 200


class Needs(NamedTuple):
    files: list[Path]  # beside the scenes themselves
    warnings: list[str]


def _nodes(file: Path) -> Iterator[ast.AST]:
    with suppress(OSError, SyntaxError, ValueError, RecursionError, MemoryError):  # its page says so
        yield from ast.walk(ast.parse(file.read_bytes()))


def _imports(node: ast.AST, file: Path, folder: Path) -> Iterator[tuple[Path, list[str]]]:
    """Each as the folder in which it is looked for, and the parts of its name."""
    if isinstance(node, ast.Import):
        yield from ((folder, one.name.split(".")) for one in node.names)
    elif isinstance(node, ast.ImportFrom):
        start = file.parents[min(node.level, len(file.parents)) - 1] if node.level else folder
        module = node.module.split(".") if node.module else []
        yield from ((start, [*module, one.name]) for one in node.names)


def _modules(start: Path, parts: list[str]) -> list[Path]:
    packages = [start.joinpath(*parts[: n + 1]) for n in range(len(parts))]
    files = (file for one in packages for file in (one / "__init__.py", one.with_name(f"{one.name}.py")))
    return [file for file in files if file.is_file()]


def _data_file(node: ast.AST, folder: Path) -> Path | None:
    """A string that is the whole name of a file in the folder, such as "levels/first.csv"."""
    if not (isinstance(node, ast.Constant) and isinstance(node.value, str)):
        return None
    path = Path(node.value[:_LONGEST_NAME])
    if path.anchor or path.suffix == ".py" or any(part.startswith(".") for part in path.parts):
        return None
    with suppress(OSError):
        return folder / path if (folder / path).is_file() else None
    return None


def needs_of(scenes: list[Scene], folder: Path, own_files: list[Path]) -> Needs:
    """`own_files` are the scenes' places in the folder. No file is run to find the rest."""
    pending = [file for scene, file in zip(scenes, own_files, strict=True) if isinstance(scene, PythonScene)]
    found, warnings = dict.fromkeys(own_files), []
    while pending:
        file = pending.pop()
        for node in _nodes(file):
            if data := _data_file(node, folder):
                found[data] = None
            for start, parts in _imports(node, file, folder):
                modules = [one for one in _modules(start, parts) if one.is_relative_to(folder)]
                if not modules and start == folder and parts[0] not in _AVAILABLE:
                    warnings.append(f"warning: {file.name} imports {parts[0]}, which a site does not have.")
                pending += [one for one in modules if one not in found]
                found |= dict.fromkeys(modules)
    return Needs(sorted(found.keys() - own_files), list(dict.fromkeys(warnings)))
