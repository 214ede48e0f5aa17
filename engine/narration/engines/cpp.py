"""The words and cures for a C or C++ program on flecs itself."""

import re
from dataclasses import replace

from ... import events as ev
from ...recording.catalog import Catalog
from .. import facts, observers
from .. import wording as w
from ..dialect import DIALECTS, phrasebook
from ..words import UNEXPLAINED, Words
from . import flecs_rules as rules

CPP = phrasebook()
DIALECTS["flecs"] = replace(rules.FLECS, books=(CPP, rules.RULES), engine="flecs")
_IS_ALIVE = "ecs_is_alive or is_alive()"

_TOGGLE = "toggle|"  # starts the name of the id that flecs adds when a component is first toggled
_NO_TOGGLE_STATE = "has been toggled. This trace does not hold whether it is on or off"  # in format 1


@CPP.register
def _(term: rules.Annotation, names: Catalog) -> str | None:
    if term.id[1] or term.id[0] < 0:
        return None
    method = "write" if term.access == "out" else "read"
    return f"{rules.annotation(term, names)} (in C++, .{method}<{names.id(term.id)}>())"


@CPP.register
def _(fact: facts.Reorder, names: Catalog) -> str:
    return rules.reorder(fact, names, "the phase ")


@CPP.register
def _(fact: facts.SharedWrite, names: Catalog) -> str:
    return rules.shared_write(fact, names, "(OnInstantiate, Inherit)")


@CPP.register
def _(fact: facts.Fragmentation, names: Catalog) -> str:
    return rules.fragmentation(fact, names, "ecs_entity_t")


@CPP.register
def _(fact: facts.ActsAfterDelete, names: Catalog) -> str:
    return rules.acts_after_delete(fact, names, _IS_ALIVE)


@CPP.register
def _(fact: facts.CommandLost, names: Catalog) -> str:
    return rules.command_lost(fact, names, _IS_ALIVE, "//")


@CPP.register
def _(fact: facts.Announce, names: Catalog) -> str:
    return f"call ecs_modified or modified<{names.id(fact.id)}>(), or use set"


@CPP.register
def _(fact: facts.Limits, names: Catalog) -> str:
    return (
        "and unobserved-write only for observers whose query is known. "
        "A parent's value is checked only where the visit was seen"
    )


@CPP.register
def _(fact: facts.Unrecorded, names: Catalog) -> str:
    words, lines = re.findall(r"\w+", names.systems[fact.system].query), []
    for id_, values in fact.values.items():
        if (label := names.id(id_)).startswith(_TOGGLE) and (one := label.removeprefix(_TOGGLE)) in words:
            state = f"is toggled {'on' if all(values.values()) else 'off'}" if values else _NO_TOGGLE_STATE
            lines.append(f"{names.entity(fact.entity)}'s {one} {state}.")
    return "\n".join(sorted(lines))


@CPP.register
def _(event: ev.RowsReordered, names: Catalog) -> Words:
    table = w.store(names, event.table)
    return Words(
        f"rows of {table} {UNEXPLAINED}",
        f"The order of the rows in {table} {UNEXPLAINED}. A query with order_by sorts a table like that.",
    )


@CPP.register
def _(event: ev.ObserverStarted, names: Catalog) -> Words | None:
    observer = names.systems[event.system]
    if event.why != "OnAdd" or observer.events != ("OnSet",):
        return None
    return Words(
        f"{observer.name} on OnAdd: {names.entity(event.entity)}",
        f"The observer {observer.name} waits for OnSet, but flecs also runs it on the OnAdd of a tag or of "
        f"a prefab's value: {observers.what_happens(event, names)}.",
    )


@CPP.register
def _(event: ev.SystemStarted, names: Catalog) -> Words | None:
    system = names.systems[event.system]
    if not system.immediate or names.holds("operations"):
        return None
    return Words(
        f"{system.name} starts",
        f"{system.name} starts: it is immediate, so what it queues is merged as soon as it returns.",
    )
