"""Words for observers and hooks."""

from .. import events as ev
from ..recording.catalog import Catalog
from . import wording as w
from .words import Words, usual


def what_happens(event: ev.ObserverStarted, names: Catalog) -> str:
    """A negated term reverses its events, so removing its id is an OnAdd."""
    observer, entity, id_ = names.systems[event.system], names.entity(event.entity), names.id(event.id)
    is_negated = any(term.operator == "not" and event.id[0] == term.ids[0][0] for term in observer.terms)
    if event.why == "OnSet":
        return f"{entity}'s {id_} has been set"
    if event.why not in ("OnAdd", "OnRemove"):
        return f"{event.why} is emitted for {entity}'s {id_}"
    is_gain = (event.why == "OnAdd") != is_negated
    change = f"{entity} has gained {id_}" if is_gain else f"{entity} is about to lose {id_}"
    if "Monitor" in observer.events or is_negated:
        return f"{change}, so it {'starts' if event.why == 'OnAdd' else 'stops'} matching the query"
    return change


@usual.register
def _(event: ev.ObserverStarted, names: Catalog) -> Words:
    observer, entity = names.systems[event.system], names.entity(event.entity)
    why = "" if observer.role == "hook" else f" on {event.why}"
    return Words(
        f"{observer.name}{why}: {entity}",
        f"The {observer.role} {observer.name} runs{why}: {what_happens(event, names)}.",
    )


@usual.register
def _(event: ev.Announced, names: Catalog) -> Words:
    value = f"{names.entity(event.entity)}'s {names.id(event.id)}"
    if event.why == "OnSet":
        return Words(f"modified: {value}", f"It is announced that {value} has changed.")
    return Words(f"emit {event.why}: {value}", f"The event {event.why} is emitted for {value}.")


@usual.register
def _(event: ev.UnsetRead, names: Catalog) -> Words:
    value = f"{names.entity(event.entity)}'s {names.id(event.id)}"
    return Words(
        f"early read: {value}", f"{value} is read during its OnAdd, when its value may not be there yet."
    )


@usual.register
def _(event: ev.ObserverLoop, names: Catalog) -> Words:
    path = " → ".join(map(names.system, (*event.cycle, event.cycle[0])))
    return Words(
        f"loop: {path}",
        f"{path} never ends, so the merge stops after "
        f"{w.counted(event.rounds, 'round')} and drops {w.counted(event.dropped, 'command')}.",
    )
