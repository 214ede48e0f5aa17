"""The text of a Python file, decoded as Python itself would."""

from importlib.util import decode_source
from pathlib import Path

from ..problems import BrokenScene


def source_of(path: Path) -> str:
    try:
        source = decode_source(path.read_bytes())
    except OSError as error:
        raise BrokenScene(f"Cannot read {path.name}: {error.strerror}.") from None
    except (SyntaxError, UnicodeDecodeError):
        raise BrokenScene(
            f"{path.name} is not UTF-8 text, so Python cannot read it. Save it as UTF-8."
        ) from None
    if "\0" in source:
        raise BrokenScene(f"{path.name} holds a NUL byte, so Python cannot read it. Save it as UTF-8 text.")
    return source
