"""The checks that each class of event is complete, which run at import, and the sets that are derived."""

from collections.abc import Callable, Iterable
from inspect import get_annotations
from typing import Any, get_args

import numpy as np
from msgspec import Struct

from .about import TOUCH_NOTHING, About, Break, Effect, Tone
from .base import ALL_EVENTS, Event
from .values import Write


def with_effect(*effects: Effect) -> frozenset[type[Event]]:
    return frozenset(kind for kind in ALL_EVENTS if kind.about.effect in effects)


def defining(*names: str) -> frozenset[type[Event]]:
    """Return the classes that have their own version of any of these members of Event."""
    return frozenset(kind for kind in ALL_EVENTS if any(_defines(kind, name) for name in names))


def _defines(kind: type[Event], name: str) -> bool:
    return getattr(kind, name) is not getattr(Event, name)


def holds_arrays(hint: Any) -> bool:
    if isinstance(hint, type) and issubclass(hint, Struct):
        own = (get_annotations(base) for base in hint.__mro__ if base not in Event.__mro__)
        return any(holds_arrays(inner) for hints in own for inner in hints.values())
    return hint is np.ndarray or any(map(holds_arrays, get_args(hint)))


def require_complete(kind: type[Event]) -> None:
    def require(holds: object, lacking: str) -> None:
        if not holds:
            raise TypeError(f"The event {kind.__name__} lacks {lacking}.")

    require(isinstance(getattr(kind, "about", None), About), "`about = About(effect, tone, breaks)`")
    choices = get_args(Effect), get_args(Tone), (*get_args(Break), None)
    for name, value, known in zip(About._fields, kind.about, choices, strict=True):
        require(value in known, f"a known `{name}`: {value!r} is not listed in events/about.py")
    effect, fields = kind.about.effect, set(kind.__struct_fields__)
    require(_defines(kind, "work") or not holds_arrays(kind), "`work`, which one that holds arrays needs")
    is_a_count = "entities" in fields and not holds_arrays(kind)
    require(_defines(kind, "subjects") or not is_a_count, "`subjects`, since its `entities` is no array")
    has_subjects = _defines(kind, "subjects") or fields & {"entity", "entities"}
    has_touched, subjects = _defines(kind, "touched"), "`subjects`, or a field called entity or entities"
    if effect == "changes tables":
        require(has_touched or "table" in fields, "`touched`, or a field called table")
    elif effect == "changes ids":
        require(has_subjects, subjects)
        require(has_touched or "id" in fields, "`touched`, which names the ids that change")
    elif effect not in TOUCH_NOTHING:
        require(has_subjects or has_touched, subjects)
    require(effect != "writes" or issubclass(kind, Write), "its place in the union Write")


def handlers(function: Any, needed: Iterable[type[Event]], lacking: str) -> dict[type, Callable[..., None]]:
    """Return each class's handler in a singledispatch function. A dict takes a fifth of that one's time."""
    found = {kind: function.dispatch(kind) for kind in ALL_EVENTS}
    if missing := sorted(kind.__name__ for kind in needed if found[kind] is function.dispatch(Event)):
        raise TypeError(f"The event {' and '.join(missing)} lacks {lacking}.")
    return found
