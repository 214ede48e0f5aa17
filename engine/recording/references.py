"""Checks that the numbers in an event refer to something. The aliases of events/base.py say to what."""

from collections.abc import Callable
from functools import cache
from types import UnionType
from typing import Annotated, Any, TypeAlias, Union, get_args, get_origin, get_type_hints

from msgspec import Struct

from .. import events as ev
from ..events.fields import Array
from ..events.ids import ANY, NO_ID, Id
from .catalog import Catalog

# Each test returns what is wrong, or nothing.
_Test: TypeAlias = Callable[[Any, Catalog], str | None]


def bad_reference(value: Struct, catalog: Catalog) -> str | None:
    for name, test in _tests_of(type(value)):
        if problem := test(getattr(value, name), catalog):
            return problem
    if isinstance(value, ev.CallbackStarted):
        terms = catalog.systems[value.system].terms
        return next(
            (f"its system has no term {one.term}" for one in value.shared if one.term >= len(terms)), None
        )
    return None


@cache
def _tests_of(struct: type) -> list[tuple[str, _Test]]:
    hints = get_type_hints(struct, include_extras=True)
    return [(name, test) for name, hint in hints.items() if (test := _test_for(hint))]


def _test_for(hint: Any) -> _Test | None:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _TESTS[arguments[1]] if isinstance(arguments[1], str) else None
    if isinstance(hint, type) and issubclass(hint, Struct):
        return bad_reference
    inner = _test_for(arguments[0]) if origin in (tuple, Union, UnionType) else None
    if inner is None:
        return None
    if origin is tuple:
        return lambda items, catalog: next(filter(None, (inner(item, catalog) for item in items)), None)
    return lambda value, catalog: None if value is None else inner(value, catalog)


def _entities(array: Array, _: Catalog) -> str | None:
    return None if array.dtype == ev.ENTITY and array.ndim == 1 else "entities must be an array of <u8"


def _table(number: int, catalog: Catalog) -> str | None:
    return None if number in catalog.types else f"table {number} is never created"


def _store(number: int, catalog: Catalog) -> str | None:
    if number >= 0:
        return _table(number, catalog)
    kinds = catalog.registry.kinds
    return None if -number < len(kinds) and kinds[-number].sparse else f"kind {-number} is not DontFragment"


def _system(number: int, catalog: Catalog) -> str | None:
    return None if 0 <= number < len(catalog.systems) else f"system {number} is never declared"


def _site(site: int, catalog: Catalog) -> str | None:
    file = ev.split_site(site)[0]
    return None if not site or 0 <= file < len(catalog.sources) else f"source file {file} is never read"


def _pattern(id_: Id, catalog: Catalog) -> str | None:
    if id_ == NO_ID:
        return None
    if not 0 <= id_[0] < len(catalog.registry.kinds):
        return f"kind {id_[0]} is never declared"
    return f"{id_[1]} is no target" if id_[1] < ANY else None


def _id(id_: Id, catalog: Catalog) -> str | None:
    if problem := _pattern(id_, catalog):
        return problem
    if id_ == NO_ID or id_[1] < 0:
        return "a wildcard stands where one id is needed"
    kind = catalog.registry.kinds[id_[0]]
    if kind.is_relationship == bool(id_[1]):
        return None
    return f"the {kind.spec.role} {kind.name} {'takes no' if id_[1] else 'needs a'} target"


_TESTS: dict[str, _Test] = {
    "entities": _entities,
    "table": _table,
    "store": _store,
    "system": _system,
    "system or none": lambda number, catalog: None if number == ev.NO_SYSTEM else _system(number, catalog),
    "site": _site,
    "id": _id,
    "pattern": _pattern,
}
