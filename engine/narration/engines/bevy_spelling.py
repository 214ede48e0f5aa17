"""A system as its game's source spells it. Bevy's names for pipes, closures and generics are not Rust."""

import re

from ...events import SystemDeclared
from ...recording.catalog import Catalog
from .. import wording as w

_CLOSURE = "::{{closure}}"
_MOST_PIPED = 32


def spelled(system: SystemDeclared, names: Catalog) -> str:
    """What to look for where the system is added."""
    first, *rest = _functions(system.name)
    if not rest and first.endswith(_CLOSURE):
        return _closure(system, names)
    head, *piped = ["|..| .." if one.endswith(_CLOSURE) else _with_turbofish(one) for one in (first, *rest)]
    head = f"({head})" if first.endswith(_CLOSURE) else head
    return head + "".join(f".pipe({one})" for one in piped)


def as_set(system: SystemDeclared, names: Catalog) -> str:
    """Return what .after() takes to mean it, or "". A pipe is in the set of each of its functions.

    Bevy refuses to order against a function that a schedule has twice, and a closure has no name.
    """
    used = [part for one in names.systems if one.phase == system.phase for part in _functions(one.name)]
    usable = (one for one in _functions(system.name) if "{" not in one and used.count(one) == 1)
    return _with_turbofish(next(usable, ""))


def _closure(system: SystemDeclared, names: Catalog) -> str:
    """Those of one function differ in their schedule, or in what they take."""
    function = system.name.partition(_CLOSURE)[0]
    path = function if "::" in function or not system.module else f"{system.module}::{function}"
    twins = [one for one in names.systems if one.name == system.name and one is not system]
    if not twins:
        return f"the closure in {path}"
    takes = [system.query, *(names.id(term.ids[0]) for term in system.resources)]
    if any(takes) and any(one.phase == system.phase for one in twins):
        return f"the closure in {path} that takes {w.all_of(filter(None, takes))}"
    return f"the closure in {path} for {system.phase}"


def _outside_brackets(name: str, mark: str) -> list[int]:
    places, depth = [], 0
    for found in re.finditer(r"->|[<>()\[\],]", name):
        if found[0] == mark and not depth:
            places.append(found.start())
        depth += (found[0] in "<([") - (found[0] in ">)]")
    return places


def _functions(name: str) -> list[str]:
    """Those of a pipe in order, or else the one."""
    done, left = list[str](), [name]
    while left:
        inner = (part := left.pop()).removeprefix("Pipe(")[:-1]
        may_split = part.startswith("Pipe(") and len(done) + len(left) < _MOST_PIPED
        if may_split and (commas := _outside_brackets(inner, ",")):
            left += inner[commas[0] + 1 :].lstrip(), inner[: commas[0]]
        else:
            done.append(part)
    return done


def _with_turbofish(name: str) -> str:
    for at in reversed(_outside_brackets(name, "<")):
        name = f"{name[:at]}::{name[at:]}" if at else name
    return re.sub(r"[\w:]*(::\{\{closure\}\})+", "_", name)
