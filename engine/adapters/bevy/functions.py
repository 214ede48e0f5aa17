"""Find the functions in a file of Rust. Bevy knows a system's path, and not its lines."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

_TOKEN = re.compile(
    r"""//[^\n]* | /\* | \b[bc]?r(?P<hashes>\#*)" | "(?:\\.|[^"\\])*+"? | '(?:\\.[^'\n]{0,9}|[^'\\])'
    | \b(?P<item>fn|mod)\s+(?:r\#)?(?P<name>\w+) | \bimpl\b | [{}\[\]();]""",
    re.VERBOSE | re.DOTALL,
)
_COMMENT_EDGE = re.compile(r"/\*|\*/")
_ARGUMENTS = re.compile(r"<[^<>]*>")
_MOST_DEPTH = 20  # of generic arguments, and of items inside each other


class Function(NamedTuple):
    path: tuple[str, ...]  # within its file
    first_line: int
    last_line: int


class _Item(NamedTuple):
    keyword: str
    name: str
    line: int


def functions_in(text: str) -> Iterator[Function]:
    blocks: list[_Item | None] = []  # one for each open bracket
    names: list[str] = []
    item, depth, after, line, counted = None, 0, 0, 1, 0  # the item that waits for its block
    for token in _tokens(text):
        line, counted = line + text.count("\n", counted, token.start()), token.start()
        if token["item"] or (token[0] == "impl" and not item):
            item, depth, after = _Item(token["item"] or "impl", token["name"], line), len(blocks), token.end()
        elif token[0] in ("{", "[", "("):
            blocks.append(item if token[0] == "{" and depth == len(blocks) else None)
            if blocks[-1] and item:
                names.append(item.name or _implemented(text[after : token.start()]))
                item = None
        elif token[0] in ("}", "]", ")") and blocks and (closed := blocks.pop()):
            if closed.keyword == "fn" and len(names) <= _MOST_DEPTH:
                yield Function(tuple(names), closed.line, line)
            names.pop()
        if item and (len(blocks) < depth or (token[0] == ";" and len(blocks) == depth)):
            item = None


def _tokens(text: str) -> Iterator[re.Match[str]]:
    at = 0
    while token := _TOKEN.search(text, at):
        at = token.end()
        if token["hashes"] is not None:
            at = text.find('"' + token["hashes"], at) + 1 or len(text)
        elif token[0] == "/*":
            depth = 1
            while depth and (edge := _COMMENT_EDGE.search(text, at)):
                at, depth = edge.end(), depth + (1 if edge[0] == "/*" else -1)
        else:
            yield token


def without_arguments(path: str) -> str:
    for _ in range(_MOST_DEPTH):
        path = _ARGUMENTS.sub("", path)
    return path


def _implemented(header: str) -> str:
    """Return the type that an `impl` is for."""
    words = re.findall(r"\w+", without_arguments(header).partition(" where ")[0])
    return words[-1] if words else ""


def may_be_module(module: list[str], file: str, has_main: bool) -> bool:
    """Say whether this file can hold the module, whose path starts with its crate."""
    parts = list(PurePosixPath(file).with_suffix("").parts) if file.endswith(".rs") else [""]
    if len(module) < 2:
        folder = parts[-3].replace("-", "_") if parts[-2:] == ["src", "lib"] and parts[2:] else ""
        return bool(module) and (has_main or (parts[-1] == "lib" and folder in ("", module[0])))
    parts = parts[:-1] if parts[-1] == "mod" else parts
    return parts[1 - len(module) :] == module[1:]
