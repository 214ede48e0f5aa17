"""Names in queries on a world from flecs, where a name may hold spaces, templates or anything else."""

import re
import unicodedata
from collections.abc import Callable
from typing import TypeVar

from ..errors import EcsError

T = TypeVar("T")

_TEMPLATE = r"<(?:[^<>]|<(?:[^<>]|<[^<>]*>)*>)*>"
_PART = rf"\\.|{_TEMPLATE}|\|(?!\|)|[^\s,()\[\]|\\]"
# A name runs up to the next delimiter. It cannot start as an operator or a variable does, or be a lone _.
LOOSE_NAME = re.compile(rf"(?![!?*$@{{}}|=~/]|_(?!\w))(?:{_PART})(?:\s*+(?:{_PART}))*+")


def or_composed(read: Callable[[str], T], text: str) -> T:
    """Some keyboards type an accent apart from its letter. Such a text also means the usual spelling."""
    try:
        return read(text)
    except EcsError:
        if unicodedata.is_normalized("NFC", text):
            raise
        return read(unicodedata.normalize("NFC", text))


def unescaped(name: str) -> str:
    return re.sub(r"\\(.)", r"\1", name)


def spellings(text: str) -> list[str]:
    """As typed, and as a path in the manner of C++."""
    name = unescaped(text)
    return list(dict.fromkeys([name, name.replace("::", ".")]))


def unscoped(path: str) -> str:
    """flecs's own ids need no path."""
    return path.removeprefix("flecs.core.")


def escaped(name: str) -> str:
    """So that a query reads it as one name."""
    return (
        name
        if LOOSE_NAME.fullmatch(name) and "\\" not in name
        else re.sub(r"^\W|^_|[^\w .]", r"\\\g<0>", name)
    )
