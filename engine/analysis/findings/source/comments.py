"""The comment `# ecstep: ignore[KIND]`, which starts with `//` in C and C++."""

import io
import re
import tokenize
from contextlib import suppress
from functools import lru_cache

_IGNORE = re.compile(r"#\s*ecstep:\s*ignore\[([^\]]*)\]")
_IGNORE_IN_C = re.compile(r"/[/*]\s*ecstep:\s*ignore\[([^\]\n]*)\]")


@lru_cache(maxsize=64)
def ignored_kinds(text: str) -> dict[int, list[str]]:
    """Return the kinds that comments name, by the line of the comment."""
    return {line: kinds for line, kinds, _ in _comments(text)}


@lru_cache(maxsize=64)
def silenced(text: str) -> set[tuple[int, str]]:
    """Return each line with each kind that is ignored on it. A statement's lines share their comments."""
    return {(line, kind) for _, kinds, lines in _comments(text) for line in lines for kind in kinds}


def _comments(text: str) -> list[tuple[int, list[str], range]]:
    found = [
        (line, [kind.strip() for kind in kinds.split(",")], range(line, line + 1))
        for line, code in enumerate(text.split("\n") if _IGNORE_IN_C.search(text) else (), 1)
        for kinds in _IGNORE_IN_C.findall(code)
    ]
    waiting, first = [], 0
    if not _IGNORE.search(text):
        return found
    with suppress(tokenize.TokenError, SyntaxError):  # another program's recording need not hold Python
        for token in tokenize.generate_tokens(io.StringIO(text).readline):
            line = token.start[0]
            if token.type == tokenize.COMMENT:
                named = [kind.strip() for kinds in _IGNORE.findall(token.string) for kind in kinds.split(",")]
                if named and first:
                    waiting.append((line, named))
            elif token.type == tokenize.NEWLINE:
                found += [(at, kinds, range(first, line + 1)) for at, kinds in waiting]
                waiting, first = [], 0
            elif token.type not in (tokenize.NL, tokenize.INDENT, tokenize.DEDENT):
                first = first or line
    return found
