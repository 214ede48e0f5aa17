"""A view as an address: /scene/NAME?commands=staged&hierarchy=childof&at=FRAME.SYSTEM.OFFSET."""

import re
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, quote, unquote, urlencode

from ecstep.events.ids import Kind
from ecstep.recording.outline import Anchor

from ..problems import Problem, quoted
from .view_options import ViewOptions

START = Anchor(1, "start", 0)
END_OFFSET = 10**9  # lies past the end of any part, and so means its last step
_AT = re.compile(r"([0-9]{1,12})(?:\.(.+?)(?:\.([0-9]{1,12}))?)?", re.DOTALL)


@dataclass(frozen=True)
class Address:
    scene: str
    settings: dict[str, str]
    at: Anchor = START
    options: ViewOptions = field(default_factory=ViewOptions)
    is_at_stop: bool = False  # it names a stop of the tour, and no step
    is_bare: bool = field(default=False, compare=False)  # it names no step or choice, so the viewer chooses

    @classmethod
    def parse(cls, url: str) -> "Address":
        path, _, query = url.partition("#")[0].partition("?")
        if not path.startswith("/scene/"):
            raise Problem(f"{quoted(url)} is not the address of a view, which starts with /scene/.")
        return cls.of(unquote(path.removeprefix("/scene/")), query)

    @classmethod
    def of(cls, scene: str, query: str) -> "Address":
        settings = dict(parse_qsl(query, keep_blank_values=True))
        is_at_stop = bool(settings.get("tour-stop", "").strip()) and "at" not in settings
        anchor, options = parse_anchor(settings.pop("at", "1")), ViewOptions()
        for name in list(filter(ViewOptions.has, settings)):
            options = options.with_text(name, settings.pop(name))
        return cls(scene, settings, anchor, options, is_at_stop, not query)

    def __str__(self) -> str:
        place = {} if self.is_at_stop else {"at": ".".join(map(str, self.at))}
        query = urlencode({**self.settings, **self.options.texts, **place}, safe=",")
        return f"/scene/{quote(self.scene, safe='')}?{query}"


def sparse_set_name(kind: Kind) -> str:
    """What stands for a sparse set in `open-row`, where a table has its number."""
    name = kind.spec.path or kind.name
    return f"({name}, *)" if kind.is_relationship else name


def start_of(frame: int) -> Anchor:
    return Anchor(frame, "start" if frame else "setup", 0)


def end_of(frame: int) -> Anchor:
    """It lies after whatever is done between this frame and the next."""
    return Anchor(frame, "after" if frame else "setup", END_OFFSET)


def parse_anchor(text: str) -> Anchor:
    match = _AT.fullmatch(text)
    if not match:
        raise Problem(f"at must be a frame, a system and an offset, such as 1.Move.0, not {quoted(text)}.")
    return Anchor(int(match[1]), match[2], int(match[3] or 0)) if match[2] else start_of(int(match[1]))
