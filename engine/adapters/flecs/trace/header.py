"""ecstep.h as users get it: one file, put together from the parts in recorder/."""

import re
from importlib.resources import files

_PART = re.compile(r'^#include "\./(.+)"\n', re.MULTILINE)


def header_text(part: str = "ecstep.h") -> str:
    text = files(__package__).joinpath("recorder", part).read_text(encoding="ascii")
    return _PART.sub(lambda include: header_text(include[1]) + "\n", text)
