"""What a viewer has chosen to look at. Unlike a setting, it does not change the run."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Literal, TypeAlias

import msgspec
from msgspec import Meta

from ecstep.narration.wording import either
from ecstep.recording.identity import identities_in

from ..problems import Problem, quoted
from .world_options import WORLD_FORMS

BreakOn: TypeAlias = Literal["system", "entity", "component", "event", "finding", "worker", "value"]
TOOL_NAMES: list[str] = []  # each `@tool` in server/views/panels/ enters its own
Pinned: TypeAlias = Literal["entity", "table", "value"]
MOST_PINS = 8
MEANT = "meant-entities"
_PIN_OPTIONS: dict[Pinned, str] = {"entity": "pin-entities", "table": "pin-tables", "value": "pin-values"}
MOST_OPEN_ENTRIES = 40
_PATH = r"[0-9]{1,2}(\.[0-9]{1,2}){0,39}"
_TEXT = ("any text of up to 500 characters", r".{1,500}")
# Each key of an address, with its choices, or with what it must be and the pattern that checks that.
# `compare` is reserved, and a name with a hyphen can never be a scene's own parameter.
_FORMS: dict[str, Sequence[str]] = {
    "compare": _TEXT,
    "difference-number": ("a difference's number, from 1", r"[1-9][0-9]{0,3}"),
    "show-tool": TOOL_NAMES,
    "show-causes": ["true"],
    "show-locals": ["true", "false"],
    "find-entity": _TEXT,
    "open-table": ("a table's number", r"[0-9]{1,12}"),
    "open-row": ("a table's number or a sparse set's name, and a row, such as 3:10", r".{1,500}:[0-9]{1,12}"),
    "fold-tables": ["true", "false"],
    "pin-entities": ("a list of up to 2,000 characters", r".{1,2000}"),
    "pin-tables": ("a list of up to 4,000 characters", r".{1,4000}"),
    "pin-values": ("a list of up to 4,000 characters", r".{1,4000}"),
    **WORLD_FORMS,
    "plot-by": _TEXT,
    "inspect-entity": _TEXT,
    "inspect-field": _TEXT,
    MEANT: ("the text that ecstep wrote there", r".{1,8000}"),
    "show-idle-writes": ["true"],
    "show-strip": ["true"],
    "show-schedule": ["true", "false"],
    "schedule-filter": _TEXT,
    "schedule-component": _TEXT,
    "schedule-hide": ["idle"],
    "schedule-group": ["phase", "module"],
    "schedule-sort": ["name", "rows", "commands", "time"],
    "skip-systems": ["idle", "unchanging"],
    "mute-systems": ("a list of up to 6,000 characters", r".{1,6000}"),
    "origin-of": _TEXT,
    "origin-at": ("a frame, a system and an offset, such as 1.Move.0", r"[0-9]{1,12}(\..{1,500})?"),
    "origin-open": ("a list of entries, such as 1,1.0", rf"{_PATH}(,{_PATH}){{0,{MOST_OPEN_ENTRIES - 1}}}"),
    "why-system": _TEXT,
    "ask-query": _TEXT,
    "sort-query": _TEXT,
    "query-page": ("a page's number, from 1", r"[1-9][0-9]{0,8}"),
    "tour-stop": ("a stop's number, such as 2 or 2-ask", r"[0-9]{1,4}(-ask)?"),
    "break-on": ("a list of breakpoints", r".{1,4000}"),
}
_Breakpoints = Annotated[list[tuple[BreakOn, str]], Meta(max_length=20)]


@dataclass(frozen=True)
class ViewOptions:
    texts: dict[str, str] = field(default_factory=dict)

    @staticmethod
    def has(name: str) -> bool:
        return name in _FORMS

    def __getitem__(self, name: str) -> str:
        return self.texts.get(name, "")

    def with_text(self, name: str, text: str) -> "ViewOptions":
        text, form = text.strip(), _FORMS[name]
        wanted, pattern = (either(form), "|".join(form)) if isinstance(form, list) else form
        if text and not re.fullmatch(pattern, text, re.DOTALL):
            raise Problem(f"{name} must be {wanted}, not {quoted(text)}.")
        changed = ViewOptions({key: value for key, value in {**self.texts, name: text}.items() if value})
        changed.breakpoints()
        _ = changed.muted
        try:
            identities_in(changed[MEANT])
        except ValueError as error:
            raise Problem(f"{MEANT} cannot be read: {error}.") from None
        for what in _PIN_OPTIONS:
            changed.pins(what)
        return changed

    def only(self, *names: str) -> "ViewOptions":
        return self.without(*self.texts.keys() - names)

    def without(self, *names: str) -> "ViewOptions":
        return ViewOptions({key: value for key, value in self.texts.items() if key not in names})

    def pins(self, what: Pinned) -> list[str]:
        name = _PIN_OPTIONS[what]
        try:
            pins = msgspec.json.decode(self[name] or "[]", type=list[Annotated[str, Meta(min_length=1)]])
        except (msgspec.DecodeError, UnicodeError) as error:
            raise Problem(f"{name} must be a list of texts in JSON: {error}.") from None
        if len(pins) > MOST_PINS:
            raise Problem(f"{name} can hold at most {MOST_PINS} pins. Unpin another {what} first.")
        return pins

    def with_pin(self, what: Pinned, pin: str, is_set: bool) -> "ViewOptions":
        new = [other for other in self.pins(what) if other != pin] + ([pin] if is_set else [])
        return self.with_text(_PIN_OPTIONS[what], msgspec.json.encode(new).decode() if new else "")

    @cached_property
    def muted(self) -> list[str]:
        try:
            return msgspec.json.decode(self["mute-systems"] or "[]", type=list[str])
        except (msgspec.DecodeError, UnicodeError) as error:
            raise Problem(f"mute-systems must be a list of names in JSON: {error}.") from None

    def with_muted(self, names: list[str], is_set: bool) -> "ViewOptions":
        new = [name for name in dict.fromkeys([*self.muted, *names]) if is_set or name not in names]
        return self.with_text("mute-systems", msgspec.json.encode(new).decode() if new else "")

    def breakpoints(self) -> list[tuple[BreakOn, str]]:
        try:
            return msgspec.json.decode(self["break-on"] or "[]", type=_Breakpoints)
        except (msgspec.DecodeError, UnicodeError) as error:
            raise Problem(f"break-on must be a list of at most 20 breakpoints: {error}.") from None

    def with_breakpoint(self, on: BreakOn, name: str, is_set: bool) -> "ViewOptions":
        old, one = self.breakpoints(), (on, name.strip())
        new = (
            list(dict.fromkeys([*old, one]))
            if is_set and one[1]
            else [other for other in old if other != one]
        )
        return self.with_text("break-on", msgspec.json.encode(new).decode() if new else "")
