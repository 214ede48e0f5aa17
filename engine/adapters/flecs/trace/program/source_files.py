"""The text of the files that debug information lists."""

import os
import re
from itertools import islice
from pathlib import Path

from ....traces.languages import is_c
from .kept import SourceFile, regular_file

MOST_BYTES = 2 * 2**20
MOST_LINES_OF_FUNCTION = 2_000
_TOKENS = re.compile(
    r"""//.*|/\*(?s:.*?)(?:\*/|\Z)|"(?:\\.|[^"\\\n])*"?|(?<!\w)'(?:\\.|[^'\\\n])*'?|[{};\n]"""
)


def read_source(path: Path, built_at: int) -> SourceFile:
    """Raises OSError."""
    # A stranger's program could list any file, such as a key, and a room would show it.
    if "\0" in str(path) or not is_c((real := Path(os.path.realpath(path))).name):
        raise OSError("it is not named like a file of C or C++")
    with regular_file(real) as file:
        data, is_newer = file.read(MOST_BYTES + 1), os.fstat(file.fileno()).st_mtime_ns > built_at
    if len(data) > MOST_BYTES:
        raise OSError(f"it is larger than {MOST_BYTES >> 20} MB")
    return SourceFile(re.sub(r"\r\n?", "\n", data.decode("utf-8-sig", "replace")), is_newer)


def last_line_of(lines: list[str], first: int) -> int:
    """Debug information does not say where a function ends, so this follows its braces."""
    line, depth, has_body = first, 0, False
    for match in _TOKENS.finditer("\n".join(islice(lines, first - 1, first + MOST_LINES_OF_FUNCTION)) + "\n"):
        token = match[0]
        if token == "\n" and has_body and depth <= 0:
            return line
        has_body = has_body or token in "{;"
        depth += {"{": 1, "}": -1}.get(token, 0)
        line += token.count("\n")
    return first
