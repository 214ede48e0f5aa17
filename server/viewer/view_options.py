"""What a viewer has chosen to look at. Unlike a setting, it does not change the run."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, Literal, TypeAlias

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
    "show-engine": ["true"],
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
# The keys that hold a list in JSON, each with its type and what that is called.
_LISTS: dict[str, tuple[Any, str]] = {
    "break-on": (Annotated[list[tuple[BreakOn, str]], Meta(max_length=20)], "at most 20 breakpoints"),
    "mute-systems": (list[str], "names in JSON"),
    **dict.fromkeys(_PIN_OPTIONS.values(), (list[Annotated[str, Meta(min_length=1)]], "texts in JSON")),
}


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
        if name in _LISTS:
            changed._list(name)
        try:
            identities_in(changed[MEANT])
        except ValueError as error:
            raise Problem(f"{MEANT} cannot be read: {error}.") from None
        for what, option in _PIN_OPTIONS.items():
            if option == name and len(changed.pins(what)) > MOST_PINS:
                raise Problem(f"{name} can hold at most {MOST_PINS} pins. Unpin another {what} first.")
        return changed

    def only(self, *names: str) -> "ViewOptions":
        return self.without(*self.texts.keys() - names)

    def without(self, *names: str) -> "ViewOptions":
        return ViewOptions({key: value for key, value in self.texts.items() if key not in names})

    def _list(self, name: str) -> list[Any]:
        kind, wanted = _LISTS[name]
        try:
            return list(msgspec.json.decode(self[name] or "[]", type=kind))
        except (msgspec.DecodeError, UnicodeError) as error:
            raise Problem(f"{name} must be a list of {wanted}: {error}.") from None

    def _with_items(self, name: str, items: Sequence[object], is_set: bool) -> "ViewOptions":
        new = [one for one in dict.fromkeys([*self._list(name), *items]) if is_set or one not in items]
        return self.with_text(name, msgspec.json.encode(new).decode() if new else "")

    def pins(self, what: Pinned) -> list[str]:
        return self._list(_PIN_OPTIONS[what])

    def with_pin(self, what: Pinned, pin: str, is_set: bool) -> "ViewOptions":
        return self._with_items(_PIN_OPTIONS[what], [pin], is_set)

    @cached_property
    def muted(self) -> list[str]:
        return self._list("mute-systems")

    def with_muted(self, names: list[str], is_set: bool) -> "ViewOptions":
        return self._with_items("mute-systems", names, is_set)

    def breakpoints(self) -> list[tuple[BreakOn, str]]:
        return self._list("break-on")

    def with_breakpoint(self, on: BreakOn, name: str, is_set: bool) -> "ViewOptions":
        return self._with_items("break-on", [(on, name.strip())], is_set and bool(name.strip()))
