"""The words and cures for a Python scene on our own engine."""

from dataclasses import replace

from ... import events as ev
from ...recording.catalog import Catalog
from .. import facts
from ..dialect import ANY_ENGINE, DIALECTS, phrasebook
from . import flecs_rules as rules

PYTHON = phrasebook()
DIALECTS["ecstep"] = replace(
    rules.FLECS, books=(PYTHON, rules.RULES), program="the scene", unplaced="an edit", guards_shared=True
)


@PYTHON.register
def _(fact: facts.Reorder, names: Catalog) -> str:
    return rules.reorder(fact, names, "phase=")


@PYTHON.register
def _(fact: facts.SharedWrite, names: Catalog) -> str:
    cure = rules.shared_write(fact, names, 'on_instantiate="inherit"')
    if fact.is_prefab:
        return cure
    return f"{cure} If the rows are meant to add to it, put `# ecstep: ignore[shared-write]` on that line."


@PYTHON.register
def _(fact: facts.Fragmentation, names: Catalog) -> str:
    return rules.fragmentation(fact, names, "Entity")


@PYTHON.register
def _(fact: facts.Lookup, names: Catalog) -> str | None:
    return "world.query()" if fact.verb == "query" else None


@PYTHON.register
def _(fact: facts.Announce, names: Catalog) -> str:
    label = names.id(fact.id)
    if fact.term is not None:
        return f"call it.src({fact.term}).modified({label}), or use set() on that entity"
    if names.spec(fact.id).singleton:
        return f"call world.singleton({label}).modified({label}), or use set()"
    return (
        f"call modified({label}) on each entity that changed, "
        "or on an it.select(...) of all of them, or use set()"
    )


@PYTHON.register
def _(fact: facts.NotANumber, names: Catalog) -> str:
    if fact.is_spelled_out:
        return "The line asks for that value. If it is meant, add # ecstep: ignore[not-a-number]."
    guard = "Leave those rows out with a mask, or bound the value, as in np.maximum(distance, 1e-9)."
    return f"{ANY_ENGINE(fact, names)} {guard}"


@PYTHON.register
def _(fact: facts.ActsAfterDelete, names: Catalog) -> str:
    return rules.acts_after_delete(fact, names, "is_alive()")


@PYTHON.register
def _(fact: facts.CommandLost, names: Catalog) -> str:
    return rules.command_lost(fact, names, "is_alive()", "#")


@PYTHON.register
def _(fact: facts.OutdatedCopy, names: Catalog) -> str:
    if fact.is_write_queued:
        return "Add the changes up in a variable, or in a dict by entity, and set the total."
    return (
        "What was read is a copy, so read it again before each set. Or add the changes up, and set the total."
    )


@PYTHON.register
def _(fact: facts.MissedSet, names: Catalog) -> str:
    if fact.writer != fact.system:
        terms = rules.sync_between(names, fact.writer, fact.system, fact.id)
        return f"Add {terms}, so that a sync point merges the first value in time."
    total = (
        "the changes up in a dict by entity that lasts for all of the system's callbacks, and set the total."
    )
    if not fact.has_workers:
        return (
            f"Give the entity its {names.id(fact.id)} beforehand, and reset it instead of removing it: "
            f"set() then writes at once, and get() sees that. Or add {total}"
        )
    if names.systems[fact.system].multi_threaded:
        return f"Drop multi_threaded=True from {names.system(fact.system)}. Then add {total}"
    return f"Add {total}"


@PYTHON.register
def _(fact: facts.DataRace, names: Catalog) -> str:
    drop = f"Drop multi_threaded=True from {names.system(fact.system)}"
    if fact.is_reader:
        return f"{drop}, so that a sync point parts them."
    return (
        f"{drop}. Or let its workers write only their own rows, "
        "and only a component that no other worker reads."
    )


@PYTHON.register
def _(fact: facts.RowsChanged, names: Catalog) -> str:
    if fact.under == "view":
        return "Write before the rows change, or take the view again afterwards, or use set()."
    if fact.under == "query loop":
        return (
            "Take the entities first, with list(it) or it.select(), "
            "and read or write no column after changing them."
        )
    if fact.system == ev.NO_SYSTEM:
        return "Walk a copy, made with list()."
    return f"Run {names.system(fact.system)} staged, with neither immediate=True nor the Immediate switch."


@PYTHON.register
def _(fact: facts.UnsetRead, names: Catalog) -> str:
    observer = names.systems[fact.observer]
    if observer.role == "hook":
        return "Read it in the on_set hook instead, which runs for each set()."
    if "Monitor" in observer.events:
        return "Read it in an observer of its own, with events=[OnSet]."
    if "OnSet" in observer.events:
        return "Read it only when it.event is OnSet."
    return "Wait for OnSet instead of OnAdd, and give the component its value with set()."


@PYTHON.register
def _(fact: facts.DeclaredLate, names: Catalog) -> str:
    if fact.catches_up:
        return "It catches up when it is, because of yield_existing=True."
    return "With yield_existing=True it would catch up."
