"""The setting that says which numbers the unknown bytes of a game's types are read as."""

import re
from collections.abc import Mapping

from ecstep.adapters.flecs.vocabulary import last_name
from ecstep.events.ids import RAW_FIELD, Kind
from ecstep.events.registry import Registry
from ecstep.narration.wording import listed

from ..problems import Problem, quoted
from .settings import Parameter

READ_AS = Parameter("read_as", "text", "")
TYPES = ("float32", "float64", "int32", "uint32", "int64", "int16", "uint8", "entity")
_ONE = re.compile(rf"\s*(.+?)\s*:\s*({'|'.join(TYPES)})\s*(?:,|$)")


def types_in(text: str) -> dict[str, str]:
    """From `Health:float32,Grid:uint8`. The name of a C++ type may hold colons and commas."""
    found, at = {}, 0
    while at < len(text):
        if not (one := _ONE.match(text, at)):
            raise Problem(
                f"read_as must list components and types, as in Health:float32, not {quoted(text)}. "
                f"The types are {', '.join(TYPES)}."
            )
        found[one[1]], at = one[2], one.end()
    return found


def unmatched(types: Mapping[str, str], registry: Registry) -> str:
    """Return a warning if the setting names something that has no unknown bytes."""
    known = {name for kind in registry.kinds if unknown_bytes(kind) for name in spellings(kind)}
    names = listed([quoted(name) for name in types if name not in known])
    return f"read_as has no effect on {names}: no component of that name has unknown bytes." if names else ""


def unknown_bytes(kind: Kind) -> int:
    """Return the length of its longest stretch of bytes without a name."""
    unnamed = [one for one in kind.fields.values() if re.fullmatch(rf"{RAW_FIELD}(_at_[0-9]+)?", one.name)]
    return max(
        (one.dtype.itemsize for one in unnamed if one.native is bytes and not one.may_be_padding), default=0
    )


def spellings(kind: Kind) -> tuple[str, ...]:
    """A pair that is a kind of its own goes by its relationship."""
    path = kind.spec.path.removeprefix("(").partition(",")[0] if kind.name.startswith("(") else kind.spec.path
    return last_name(path) or path, path, path.replace(".", "::")


def spelled(types: Mapping[str, str]) -> str:
    return ",".join(f"{name}:{type_}" for name, type_ in sorted(types.items()) if type_)
