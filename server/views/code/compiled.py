"""Highlighting for C, C++ and Rust. Pygments takes seconds over a game's larger files."""

import re
from functools import lru_cache

from ecstep.adapters.traces.languages import is_c, is_rust

_C_KEYWORDS = """
    alignas alignof auto bool break case catch char class const const_cast constexpr continue decltype default
    delete do double dynamic_cast else enum explicit extern false float for friend goto if inline int long
    mutable namespace new noexcept nullptr NULL operator private protected public reinterpret_cast return
    short signed sizeof static static_assert static_cast struct switch template this throw true try typedef
    typename union unsigned using virtual void volatile while
"""
_C_TOKENS = re.compile(
    r"(?P<comment>//.*|/\*(?s:.*?)(?:\*/|\Z))"
    r'|(?P<string>R"(?P<mark>\w{0,16})\((?s:.*?)(?:\)(?P=mark)"|\Z)'
    r"""|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?)"""
    r"|(?P<decorator>^[ \t]*#[ \t]*\w+)"
    r"|(?P<number>(?<!\w)\.?\d[\w.']*)"
    rf"|(?P<keyword>\b(?:{'|'.join(_C_KEYWORDS.split())})\b)",
    re.MULTILINE,
)
_RUST_KEYWORDS = """
    as async await break const continue crate dyn else enum extern false fn for if impl in let loop match mod
    move mut pub ref return self Self static struct super trait true type unsafe use where while
"""
_RUST_TOKENS = re.compile(
    r"(?P<comment>//.*|/\*(?s:.*?)(?:\*/|\Z))"
    r'|(?P<string>\b[bc]?r(?P<mark>#{0,16})"(?s:.*?)(?:"(?P=mark)|\Z)'
    r"""|"(?:\\(?s:.)|[^"\\])*+"?|'(?:\\.[^'\n]{0,9}|[^'\\\n])')"""
    r"|(?P<decorator>#!?\[[^\]\n]*+\]?|\b\w++!(?=[(\[{]))"
    r"|(?P<function>(?<=\bfn )\w+)"
    r"|(?P<number>(?<!\w)(?<!\w\.)\d\w*(?:\.(?![.a-z])\w*)?)"
    rf"|(?P<keyword>\b(?:{'|'.join(_RUST_KEYWORDS.split())})\b)"
)
_MOST_CHARACTERS = 2_000  # of a line


def is_compiled(name: str) -> bool:
    """Such a file is that of a real game, whose variables are not recorded."""
    return is_c(name) or is_rust(name)


@lru_cache(maxsize=64)
def compiled_tokens(file: str, text: str) -> list[list[tuple[str | None, str]]]:
    """Each line's parts with their classes."""
    text = "\n".join(line.expandtabs(4)[:_MOST_CHARACTERS].rstrip() for line in text.split("\n"))
    parts: list[tuple[str | None, str]] = []
    at = 0
    for match in (_RUST_TOKENS if is_rust(file) else _C_TOKENS).finditer(text):
        parts += [(None, text[at : match.start()]), (match.lastgroup, match[0])]
        at = match.end()
    return by_line([*parts, (None, text[at:])])


def by_line(parts: list[tuple[str | None, str]]) -> list[list[tuple[str | None, str]]]:
    lines: list[list[tuple[str | None, str]]] = [[]]
    for name, value in parts:
        for position, part in enumerate(value.split("\n")):
            if position:
                lines.append([])
            if part:
                lines[-1].append((name, part))
    return lines
