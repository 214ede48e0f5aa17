"""A query whose terms may also be conditions or fields, such as `Turret, Health.hp < 5, Position.x`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from ..errors import EcsError
from ..events.ids import ANY
from ..events.registry import Registry
from ..events.terms import Term
from ..query.parser import parse
from ..query.spelling import or_composed
from ..query.type_spelling import as_terms
from ..recording.catalog import Catalog
from ..storage.names import Names
from .conditions import Condition, parse_condition
from .field_names import Find, NamedField, named_field

# A quoted text ends where its term does, so it may hold commas and quotes.
_MARKS = r"""\\.|(?<==)\s*(?:["“].*?["”]|['‘].*?['’])(?=\s*(?:,|for\s|$))|[(),<>=≤≥≠]"""  # noqa: RUF001
_TYPED = re.compile(r"(?<!&)&(?!&)|\b(Query|Single|With|Without|Res|ResMut|Changed|Added|Has|Allow)<")


class ValueQuery(NamedTuple):
    terms: tuple[Term, ...]  # those that a system's query could have
    conditions: tuple[Condition, ...] = ()
    fields: tuple[NamedField, ...] = ()  # those of the conditions, and those that stand alone


def term_for(named: NamedField, registry: Registry) -> Term:
    """Return the term that asks for the id which holds this field."""
    kind = registry.kinds[named.kind]
    targets = sorted(named.targets or [ANY]) if kind.is_relationship else [0]
    return Term(tuple((kind.index, target) for target in targets), up="IsA" if kind.is_inherited else "")


def parse_value_query(text: str, catalog: Catalog, names: Names, find: Find) -> ValueQuery:
    return or_composed(lambda spelling: _parse(spelling, catalog, names, find), text)


def _parse(text: str, catalog: Catalog, names: Names, find: Find) -> ValueQuery:
    registry, conditions, fields = catalog.registry, [], []
    with suppress(EcsError):  # a name in another engine may look like anything
        return ValueQuery(parse(text, registry, names))
    if registry.imported and _TYPED.search(text):
        text = as_terms(text, registry.imported)
        if not text:
            raise EcsError("Name at least one component, as in Query<(Entity, &Transform)>.")
    # What is taken out leaves blanks, so that an error in the rest points at the right place.
    rest, has_terms = "", False
    for part, compares in _parts(text, registry):
        term = part.removeprefix(",").strip()
        if compares and not term.startswith(("$", "<", ">")):
            conditions.append(parse_condition(term, catalog, find))
            fields.append(conditions[-1].field)
        elif _is_field(term, registry):
            fields.append(named_field(term, catalog, find))
        else:
            rest, has_terms = rest + (part if has_terms or not term else re.sub("^,", " ", part)), True
            continue
        rest += " " * len(part)
    try:
        return ValueQuery(parse(rest, registry, names), tuple(conditions), tuple(dict.fromkeys(fields)))
    except EcsError as error:
        blanked, whole = ("\n    " + re.sub(r"\s", " ", one) for one in (rest, text))
        raise EcsError(error.problem.replace(blanked, whole, 1)) from None


def _parts(text: str, registry: Registry) -> Iterator[tuple[str, bool]]:
    """Yield each term with the comma before it, and whether it holds a comparison."""
    templates = sorted((name for name in registry.imported if "<" in name), key=len, reverse=True)
    spellings = [one for name in templates for one in (name, name.replace(".", "::")) if one in text]
    start, depth, compares = 0, 0, False
    for mark in re.finditer("|".join([*map(re.escape, spellings), _MARKS]), text, re.DOTALL):
        if mark[0] in "()":
            depth += 1 if mark[0] == "(" else -1
        elif depth <= 0 and mark[0] == ",":
            yield text[start : mark.start()], compares
            start, compares = mark.start(), False
        elif depth <= 0 and len(mark[0]) == 1:
            compares = True
    yield text[start:], compares


def _is_field(term: str, registry: Registry) -> bool:
    path = term.replace("::", ".")
    if path in registry.imported or term in registry.by_name:
        return False
    owners = (path[: dot.start()] for dot in re.finditer(r"\.", path))
    kinds = (registry.by_name.get(one) or next(iter(registry.imported.get(one, ())), None) for one in owners)
    return any(kind and kind.fields for kind in kinds) or bool(re.match(r"\(.*\)\s*\.", term))
