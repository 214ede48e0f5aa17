"""The files of a course's folder that a scene's code imports or names, whether or not that code runs."""

import ast
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from .packages import WHEELS

_AVAILABLE = {"ecstep", *sys.stdlib_module_names, *(wheel.name.removesuffix("-py") for wheel in WHEELS)}
_LONGEST_NAME = 200


class Named(NamedTuple):
    files: set[Path]
    missing: list[tuple[Path, str]]  # a file, and a package that it imports and a site lacks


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


def _check_in(file: Path) -> Iterator[ast.AST]:
    """The value of EXERCISE, and the definitions at the top of the file that it leads to."""
    definitions: dict[str, ast.AST] = {}
    for statement in getattr(next(_nodes(file), None), "body", []):
        if isinstance(statement, ast.FunctionDef | ast.ClassDef) and statement.name != "scene":
            definitions[statement.name] = statement
        elif isinstance(statement, ast.Assign | ast.AnnAssign):
            names = (one for one in ast.walk(statement) if isinstance(one, ast.Name))
            definitions |= {name.id: statement for name in names if isinstance(name.ctx, ast.Store)}
    pending = ["EXERCISE"]
    while pending:
        if definition := definitions.pop(pending.pop(), None):
            yield from (nodes := list(ast.walk(definition)))
            pending += [node.id for node in nodes if isinstance(node, ast.Name)]


def _named(nodes: Iterator[ast.AST], file: Path, folder: Path) -> Named:
    pending, named = [(file, nodes)], Named(set(), [])
    while pending:
        file, nodes = pending.pop()
        for node in nodes:
            if data := _data_file(node, folder):
                named.files.add(data)
            for start, parts in _imports(node, file, folder):
                modules = [one for one in _modules(start, parts) if one.is_relative_to(folder)]
                if not modules and start == folder and parts[0] not in _AVAILABLE:
                    named.missing.append((file, parts[0]))
                pending += [(one, _nodes(one)) for one in modules if one not in named.files]
                named.files.update(modules)
    return named


def named_by(scene_file: Path, folder: Path) -> Named:
    return _named(_nodes(scene_file), scene_file, folder)


def named_by_check(scene_file: Path, folder: Path) -> set[Path]:
    return _named(_check_in(scene_file), scene_file, folder).files
