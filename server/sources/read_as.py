"""The setting that says which numbers the unknown bytes of a game's types are read as."""

import re
from collections.abc import Mapping

from ..problems import Problem, quoted
from .settings import Parameter

READ_AS = Parameter("read_as", "text", "")
TYPES = ("float32", "float64", "int32", "uint32", "int64", "int16", "uint8", "entity")
_ONE = re.compile(r"\s*(.+?)\s*:\s*([a-z]+[0-9]*)\s*(?:,|$)")


def types_in(text: str) -> dict[str, str]:
    """From `Health:float32,Grid:uint8`. The name of a C++ type may hold colons and commas."""
    found, at = {}, 0
    while at < len(text):
        if not (one := _ONE.match(text, at)) or one[2] not in TYPES:
            raise Problem(
                f"read_as must list components and types, as in Health:float32, not {quoted(text)}. "
                f"The types are {', '.join(TYPES)}."
            )
        found[one[1]], at = one[2], one.end()
    return found


def spelled(types: Mapping[str, str]) -> str:
    return ",".join(f"{name}:{type_}" for name, type_ in sorted(types.items()) if type_)
