"""Highlighting for C and C++. Pygments takes seconds over a game's larger files."""

import re
from functools import lru_cache

_KEYWORDS = """
    alignas alignof auto bool break case catch char class const const_cast constexpr continue decltype default
    delete do double dynamic_cast else enum explicit extern false float for friend goto if inline int long
    mutable namespace new noexcept nullptr NULL operator private protected public reinterpret_cast return
    short signed sizeof static static_assert static_cast struct switch template this throw true try typedef
    typename union unsigned using virtual void volatile while
"""
_TOKENS = re.compile(
    r"(?P<comment>//.*|/\*(?s:.*?)(?:\*/|\Z))"
    r'|(?P<string>R"(?P<mark>\w{0,16})\((?s:.*?)(?:\)(?P=mark)"|\Z)'
    r"""|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?)"""
    r"|(?P<decorator>^[ \t]*#[ \t]*\w+)"
    r"|(?P<number>(?<!\w)\.?\d[\w.']*)"
    rf"|(?P<keyword>\b(?:{'|'.join(_KEYWORDS.split())})\b)",
    re.MULTILINE,
)
_MOST_CHARACTERS = 2_000  # of a line


@lru_cache(maxsize=64)
def c_tokens(text: str) -> list[list[tuple[str | None, str]]]:
    """Each line's parts with their classes."""
    text = "\n".join(line.expandtabs(4)[:_MOST_CHARACTERS].rstrip() for line in text.split("\n"))
    parts: list[tuple[str | None, str]] = []
    at = 0
    for match in _TOKENS.finditer(text):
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
