"""A query that is written as a type, such as `Query<(&A, &mut B), Without<C>>`, in the usual terms."""

import re
from collections.abc import Container

from ..errors import EcsError

_WRAPPED = re.compile(r"(\w+)\s*<(.*)>", re.DOTALL)
_REFERENCE = re.compile(r"&\s*(?:mut\s+)?(.+)", re.DOTALL)
_LISTS = ("Query", "Single", "Populated")
_OPERATORS = {"With": "", "Ref": "", "Mut": "", "Res": "", "ResMut": ""}
_OPERATORS |= {"Without": "!", "Option": "?", "Has": "?", "Allow": "?"}
_MOST_DEPTH = 8


def as_terms(text: str, kinds: Container[str], depth: int = 0) -> str:
    """What it does not know stays as it is, and so do the names of `kinds`."""
    parts = (_term(one.strip(), kinds, depth + 1) for one in _listed(text))
    return ", ".join(filter(None, parts)) if depth < _MOST_DEPTH else text


def _term(text: str, kinds: Container[str], depth: int) -> str:
    if text in kinds:
        return text
    if text == "Entity":
        return ""
    if reference := _REFERENCE.fullmatch(text):
        return reference[1]
    if re.fullmatch(r"\(.*(&|\w<).*\)", text, re.DOTALL):  # and not a pair
        return as_terms(text[1:-1], kinds, depth)
    word, inner = wrapped.groups() if (wrapped := _WRAPPED.fullmatch(text)) else ("", "")
    if not word and text.startswith(tuple(f"{one}<" for one in (*_LISTS, *_OPERATORS, "Or"))):
        raise EcsError(f"“{text}” does not end with the > that closes its first <.")
    if word in ("Changed", "Added", "Spawned"):
        raise EcsError(
            f"{text} depends on when a system last ran, so it cannot be asked here. "
            f"Write With<{inner}>, or set a breakpoint on the component."
        )
    if word == "Or":
        choices = [_term(one.strip(), kinds, depth + 1) for one in _listed(inner.strip(" ()"))]
        if not all(one in kinds for one in choices if "," in one or one.startswith(("!", "?"))):
            raise EcsError("Each part of an Or must be one With<…> here.")
        return " || ".join(filter(None, choices))
    if word in _LISTS or word in _OPERATORS:
        return _OPERATORS.get(word, "") + as_terms(inner, kinds, depth)
    return text


def _listed(text: str) -> list[str]:
    """Divide it at the commas outside brackets and texts. The < of a comparison follows no plain name."""
    parts, start, brackets = [], 0, list[str]()
    for mark in re.finditer(r'"[^"]*"|(?<![.\w])\w+<(?=[(&]|[^\W\d])|[(),>]', text):
        if mark[0] == "," and not brackets:
            parts.append(text[start : mark.start()])
            start = mark.end()
        elif mark[0][-1] in "(<":
            brackets.append(")" if mark[0] == "(" else ">")
        elif [mark[0]] == brackets[-1:]:
            brackets.pop()
    return [*parts, text[start:]]
