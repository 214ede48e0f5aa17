"""A component keeps one colour everywhere: in cards, commands, captions and code."""

import re
from collections.abc import Callable
from typing import NamedTuple

from markupsafe import Markup, escape

from ecstep.events.ids import Id, Kind
from ecstep.events.registry import Registry
from ecstep.recording.catalog import Catalog

from ..viewer.moment import Moment
from .things import things_at

HUES = 8


def hue(kind: Kind) -> str:
    if kind.spec.built_in in ("Prefab", "Disabled"):
        return "hue-none"
    return "hue-tree" if kind.spec.built_in else f"hue-{kind.ordinal % HUES}"


class Chip(NamedTuple):
    label: str
    hue: str
    role: str
    title: str = ""  # what the label is short for

    @classmethod
    def of(cls, catalog: Catalog, id_: Id) -> "Chip":
        kind = catalog.registry.kinds[id_[0]]
        return cls(catalog.id(id_), hue(kind), kind.spec.role)


def chips_of(moment: Moment, type_: tuple[Id, ...]) -> list[Chip]:
    """The ids that most tables share fold into one last chip."""
    catalog, things = moment.catalog, things_at(moment)
    telling = things.telling_ids(type_)
    whole = [Chip.of(catalog, id_) for id_ in telling]
    chips = [
        one._replace(label=things.short_id(id_), title=one.label)
        for id_, one in zip(telling, whole, strict=True)
    ]
    rest = [catalog.id(id_) for id_ in type_ if id_ not in telling] if len(telling) < len(type_) else []
    return [*chips, Chip(f"+{len(rest)}", "hue-none", "tag", ", ".join(rest))] if rest else chips


class Tinter:
    """Escapes text, and colours the names of components, tags and relationships in it."""

    def __init__(self, registry: Registry) -> None:
        self._hues = {kind.name: hue(kind) for kind in registry.kinds}
        names = "|".join(map(re.escape, sorted(self._hues, key=len, reverse=True))) or "(?!)"
        self._names = re.compile(rf"(?<!\w)({names})(?!\w)")

    def __call__(self, text: str) -> Markup:
        parts = self._names.split(text)
        return Markup(
            "".join(
                f'<span class="tint {self._hues[part]}">{escape(part)}</span>'
                if position % 2
                else escape(part)
                for position, part in enumerate(parts)
            )
        )


def naming_tinter(moment: Moment) -> Callable[[str], Markup]:
    """For sentences, in which an entity without a name also gets its prefab."""
    tint, things = tinter_of(moment), things_at(moment)
    return lambda text: tint(things.named_in(text))


def tinter_of(moment: Moment) -> Tinter:
    registry = moment.catalog.registry
    return moment.remember("tint", len(registry.kinds), lambda: Tinter(registry))
