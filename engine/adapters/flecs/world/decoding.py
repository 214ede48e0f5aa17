"""From a file's bytes to JSON values, or to a message that says why it has none."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from ..notes import BadWorld, Progress

MOST_BYTES = 256 * 2**20
MOST_DEPTH = 100

_SAVE_AGAIN = "Save it again, and close the file before the program ends."
_PIECE = 2**20
_OBJECTS_PER_REPORT = 20_000
_NO_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_ESCAPE = re.compile(r"\\(?:ud[89ab]..\\ud[c-f]..|(ud[89a-f]..)|.)", re.IGNORECASE)
_UNFINISHED = re.compile(r'(?:\\?u?[\w.+-]*|"(?:[^"\\]|\\.)*\\?)')  # a token that the end has cut


def read_json(path: Path, progress: Progress) -> Any:
    text = _as_text(_read(path)).rstrip("\0\x1a \t\r\n")  # C strings and DOS files end in these
    if not text:
        raise BadWorld("is empty. ecs_world_to_json returns NULL if a value cannot be written: see its log.")
    _refuse_depth(text)
    if _SURROGATE.search(text):  # half a surrogate pair could never be printed
        text = _ESCAPE.sub(lambda escape: "\N{REPLACEMENT CHARACTER}" if escape[1] else escape[0], text)
    return _parse(text, progress)


def start_as_text(head: bytes) -> str:
    """For telling what kind of file this is. The head may end inside a character."""
    return head.decode(json.detect_encoding(head), "replace")


def _read(path: Path) -> bytes:
    try:
        data = b""
        if (size := path.stat().st_size) <= MOST_BYTES:
            data = path.read_bytes()
    except OSError as error:
        raise BadWorld(f"cannot be read: {error.strerror}.") from None
    if size > MOST_BYTES:
        raise BadWorld(
            f"is too large: it has {-(-size // 2**20):,} MB, and the limit is {MOST_BYTES >> 20} MB. "
            "Save a smaller part of the game, such as one level."
        )
    return data


def _as_text(data: bytes) -> str:
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        if error.reason in ("unexpected end of data", "truncated data"):
            raise BadWorld(f"is cut off inside a character. {_SAVE_AGAIN}") from None
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BadWorld(
            f"is not JSON in UTF-8 or UTF-16: line {line:,} has the byte 0x{error.object[error.start]:02X}, "
            "which belongs to another encoding or to no text. Save it as UTF-8."
        ) from None


def _refuse_depth(text: str) -> None:
    """Before parsing, which would otherwise recurse as deep as the file asks."""
    plain = text.encode().replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(plain.translate(None, _NO_STRUCTURE), np.uint8)
    quotes = depth = 0
    for start in range(0, len(marks), _PIECE):
        piece = marks[start : start + _PIECE]
        is_quote = piece == ord('"')
        brackets = piece[~is_quote & ((quotes + np.cumsum(is_quote)) % 2 == 0)]
        steps = np.where((brackets == ord("[")) | (brackets == ord("{")), 1, -1)
        if depth + np.cumsum(steps).max(initial=0) > MOST_DEPTH:
            raise BadWorld(f"is nested too deep: more than {MOST_DEPTH} levels, which no flecs world needs.")
        quotes, depth = quotes + int(is_quote.sum()), depth + int(steps.sum())


def _parse(text: str, progress: Progress) -> Any:
    expected, done = text.count("{"), 0

    def as_dict(members: list[tuple[str, Any]]) -> dict[str, Any]:
        nonlocal done
        if not done % _OBJECTS_PER_REPORT:
            progress(f"Reading the file: {100 * done // expected}%")
        done += 1
        result = dict(members)
        return result if len(result) == len(members) else _with_repeated_keys(members)

    try:
        return json.loads(text, object_pairs_hook=as_dict, strict=False)  # older flecs leaves tabs in names
    except json.JSONDecodeError as error:
        raise BadWorld(_diagnosis(error)) from None
    except (ValueError, RecursionError):
        raise BadWorld("holds a number or a nesting too long to read, so it is no flecs world.") from None


def _with_repeated_keys(members: list[tuple[str, Any]]) -> dict[str, Any]:
    """flecs may write a DontFragment relationship once for each of its targets."""
    grouped: dict[str, list[Any]] = {}
    for key, value in members:
        grouped.setdefault(key, []).append(value)
    return {
        key: [one for value in values for one in (value if isinstance(value, list) else [value])]
        if len(values) > 1
        else values[0]
        for key, values in grouped.items()
    }


def _diagnosis(error: json.JSONDecodeError) -> str:
    text, place = error.doc, f"line {error.lineno:,}, column {error.colno:,}"
    if text.lstrip()[0] not in "{[":
        return f"is not JSON: it starts with {text.lstrip()[:24]!r}, where a saved world starts with '{{'."
    if error.msg == "Extra data":
        return f"has more text after its JSON ends, at {place}. Save one world, and nothing else, in a file."
    if error.msg.startswith("Unterminated") or _UNFINISHED.fullmatch(text, error.pos):
        return f"is cut off: the JSON is unfinished after {len(text):,} characters. {_SAVE_AGAIN}"
    near = text[max(0, error.pos - 24) : error.pos + 12]
    problem = error.msg[0].lower() + error.msg[1:].removesuffix(" at")
    hint = " Before 4.1.6, flecs does not escape a quote or backslash in a name." if '"name"' in near else ""
    return f"is not valid JSON: {problem} at {place}, near {near!r}.{hint}"
