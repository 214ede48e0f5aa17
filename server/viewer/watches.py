"""The values that a viewer watches. Each is a pin that names a field and an entity: `Health.hp for #12`."""

from typing import NamedTuple

from ecstep import EcsError
from ecstep.analysis.field_names import NamedField, named_field

from .lookup import Lookup
from .moment import Moment
from .search import Search
from .view_options import ViewOptions

WATCHED = "watched"  # with the pin, this is the question of its trail


class Watch(NamedTuple):
    pin: str
    label: str
    entity: int = 0
    named: NamedField | None = None
    problem: str = ""


def watches(moment: Moment, options: ViewOptions) -> list[Watch]:
    return [_watch(moment, pin, position) for position, pin in enumerate(options.pins("value"))]


def _watch(moment: Moment, pin: str, position: int) -> Watch:
    label, _, who = pin.rpartition(" for ")
    if not label:
        return Watch(pin, pin, problem="Give a field and an entity, as in Health.hp for #12.")
    registry, search = moment.catalog.registry, Search(moment, who, f"watch {position}")
    try:
        named = moment.remember(
            ("watched field", position),
            (label, len(registry.kinds), len(moment.catalog.names)),
            lambda: named_field(label, moment.catalog, Lookup(moment).find),
        )
    except EcsError as error:
        return Watch(pin, pin, problem=error.problem)
    kind = registry.kinds[named.kind]
    if kind.is_relationship and not kind.sparse and len(named.targets or ()) != 1:
        return Watch(pin, pin, problem="That may mean several pairs. Give one target.")
    if not search.single:
        several = f"{len(search.entities):,} entities are called that. Give a number."
        return Watch(pin, pin, problem=several if search.entities else "No entity is called that so far.")
    return Watch(pin, label, search.single, named)
