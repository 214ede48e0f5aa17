"""The language of a real game's source file, by its name."""

import re
from pathlib import PurePath

_C_SUFFIX = re.compile(r"\.([ch]([ch]|pp?|xx|\+\+)?|cppm|ixx|inl|[it]pp)", re.IGNORECASE)


def is_c(name: str) -> bool:
    """C++ counts too."""
    return bool(_C_SUFFIX.fullmatch(PurePath(name).suffix))


def is_rust(name: str) -> bool:
    return name.endswith(".rs")
