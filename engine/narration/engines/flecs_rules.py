"""The words and cures that follow from flecs's rules and its query language, which our engine shares.

The public functions word a fact but for a piece of code, which python.py and cpp.py spell.
"""

from typing import Literal, NamedTuple

from ... import events as ev
from ...events.ids import EVERY, NO_ID, Id, ids_overlap
from ...events.terms import Term
from ...query.sync_rules import queues, reads
from ...recording.catalog import Catalog
from .. import facts
from .. import wording as w
from ..dialect import ANY_ENGINE, Dialect, phrasebook, say
from ..words import Words

RULES = phrasebook()
FLECS = Dialect(
    model="flecs",
    immediate="immediate",
    staged="staged",
    sparse="DontFragment",
    order="pipeline order",
    table_bytes=2_400,  # docs/flecs.md says how that was measured
)


class Annotation(NamedTuple):
    """A term that only informs the scheduler."""

    access: Literal["in", "out"]
    id: Id


@RULES.register
def annotation(term: Annotation, names: Catalog) -> str:
    return f"[{term.access}] {names.id((term.id[0], EVERY) if term.id[1] else term.id)}()"


def sync_between(names: Catalog, writer: int, reader: int, id_: Id = NO_ID) -> str:
    """One term is enough if the reader's query reads that id already."""
    write, read = say(Annotation("out", id_), names), say(Annotation("in", id_), names)
    to_writer = f"{write} to {names.system(writer)}'s query"
    wanted = [one for term in names.systems[reader].terms if reads(term) for one in term.ids]
    if any(id_ == NO_ID or ids_overlap(id_, one) for one in wanted):
        return to_writer
    return f"{to_writer} and {read} to {names.system(reader)}'s"


def reorder(fact: facts.Reorder, names: Catalog, phase_is: str) -> str:
    system, fixed, run = names.systems[fact.moved], names.systems[fact.other], ANY_ENGINE(fact, names)
    if not fixed.phase:  # the program runs it by hand, or in a pipeline of its own
        return str(run)
    phase = "" if system.phase == fixed.phase else f"give it {phase_is}{fixed.phase}, and "
    return f"{run}: {phase}declare it {fact.where} {fixed.name}"


def shared_write(fact: facts.SharedWrite, names: Catalog, inherit: str) -> str:
    label, owner = names.id(fact.id), names.entity(fact.owner)
    if fact.is_prefab:
        return (
            f"Give each instance its own {label}: drop {inherit} from its declaration. "
            f"To change {owner} on purpose, call set() on it."
        )
    return (
        f"To change each row, give it its own {label}, and drop up from the term. To change {owner} "
        "once, use a system that matches it."
    )


def acts_after_delete(fact: facts.ActsAfterDelete, names: Catalog, is_alive: str) -> str:
    if fact.is_own_doing:
        return "If that is its last act, queue the delete after it. If not, `continue` after the delete."
    if fact.deleter == fact.actor:
        return (
            f"{is_alive} stays true until the merge. If the deleted should not act, keep them in a set, "
            "and skip the rows that are in it."
        )
    return (
        f"Add {sync_between(names, fact.deleter, fact.actor)}, if the deleted should not act. "
        "The sync point between them also merges all else that is queued by then."
    )


def command_lost(fact: facts.CommandLost, names: Catalog, is_alive: str, comment: str) -> str:
    check = f"check {is_alive} on {names.entity(fact.dead)} first"
    if fact.is_harmless:
        return f"No data is lost. If that is meant, add {comment} ecstep: ignore[command-lost] to the line."
    if fact.deleter == ev.NO_SYSTEM:
        return f"In {names.system(fact.system)}, {check}."
    if any(names.systems[one].events for one in (fact.deleter, fact.system)):
        return (
            "No sync point can part an observer's commands from the merge that wakes it. "
            f"Mark {names.entity(fact.dead)} with a tag, and delete it in a later system."
        )
    if fact.deleter == fact.system:
        return (
            f"{is_alive} stays true until the merge, so keep what this system deletes in a set, and skip it."
        )
    if fact.is_own_row:  # a term that its query has already will do to ask for the sync point
        query = names.systems[fact.system].terms
        held = (term.ids[0] for term in query if term.on_entity and term.operator == "and" and reads(term))
        terms = sync_between(names, fact.deleter, fact.system, next(held, NO_ID))
        return f"Add {terms}, so that a sync point merges the delete before {names.system(fact.system)} runs."
    terms = sync_between(names, fact.deleter, fact.system)
    return f"Add {terms}, so that the delete is merged in time, and {check}."


def fragmentation(fact: facts.Fragmentation, names: Catalog, entity_type: str) -> str:
    spec = names.registry.kinds[fact.relationship].spec
    if spec.fields and not spec.exclusive:  # such pairs cannot be DontFragment
        return (
            f"If an entity needs one {spec.name} at a time, "
            f"keep the target in a field of the type {entity_type}."
        )
    cure = (
        "Under Parent"
        if fact.relationship == names.registry.child_of
        else f"With {spec.name} as DontFragment"
    )
    about = "" if fact.is_exact else "about "
    cure += f" it would take {about}{w.counted(fact.cured, 'callback')} instead of {fact.callbacks:,}."
    if fact.asking:
        cure += f" But {w.all_systems(names, fact.asking)} would then have to check {spec.name} row by row."
    return cure


@RULES.register
def _(term: Term, names: Catalog) -> str:
    kind = names.registry.kinds[term.ids[0][0]]
    if term.source:
        where = "" if term.source == kind.spec.singleton else names.entity(term.source)
    elif term.up == "ChildOf":
        where = ("self|" if term.own else "") + ("cascade" if term.cascade else "up")
    else:
        where = "up IsA" if not term.own else ("self" if kind.is_inherited and not term.up else "")
    negation = "!" if term.operator == "not" else ""
    return negation + " || ".join(map(names.id, term.ids)) + (where and f"({where})")


@RULES.register
def _(fact: facts.StaleRead, names: Catalog) -> str:
    writer = names.system(fact.writer)
    edits: dict[str, list[str]] = {writer: []}  # the terms to add to each system's query
    for wait in fact.waits:
        write, read = say(Annotation("out", wait.id), names), say(Annotation("in", wait.id), names)
        if fact.situation == "own":
            return (
                f"A system never sees what it queues. Keep that in a variable, or add {write} to "
                f"{writer}'s query, and look in a later system that has {read}."
            )
        edits[writer].append(write)
        if wait.is_lookup:
            edits.setdefault(names.system(wait.reader), []).append(read)
    add = w.all_of(
        f"{w.all_of(terms)} to {system}'s{'' if at else ' query'}"
        for at, (system, terms) in enumerate(edits.items())
    ) + _drop_filters(names, fact.waits)
    readers = w.all_systems(names, (wait.reader for wait in fact.waits))
    cure = {
        "old": f"Add {add}.",
        "new": f"If new entities should be handled in their first frame, add {add}.",
        "state": (
            f"A change of state is often meant to wait a frame. If not, add {add}, but then "
            f"{names.entity(fact.entity)} gets a turn in both {writer} and {readers} in one frame."
        ),
    }[fact.situation]
    if fact.bystanders:
        cure += f" The new sync point also merges the commands of {w.all_systems(names, fact.bystanders)}."
    return cure


def _drop_filters(names: Catalog, waits: list[facts.Wait]) -> str:
    filters = [f"{names.system(one.reader)}'s" for one in waits if one.is_filter and not one.is_lookup]
    return f", and drop [filter] from {w.all_of(filters)}" if filters else ""


@RULES.register
def _(fact: facts.SyncBetween, names: Catalog) -> str:
    return sync_between(names, fact.writer, fact.reader)


@RULES.register
def _(fact: facts.SyncSurprise, names: Catalog) -> str:
    write, also = say(Annotation("out", fact.wait.id), names), _drop_filters(names, [fact.wait])
    return f"To see them at once, add {write} to {names.system(fact.writer)}'s query{also}."


@RULES.register
def _(fact: facts.LateParent, names: Catalog) -> str:
    why = "Tables are visited in the order of their creation, not from parent to child. "
    if fact.is_from_term and not any(term.cascade for term in names.systems[fact.system].terms):
        cure = "Write cascade in place of up, so that the tables are visited by depth."
        return why + cure if fact.is_for_own_rows else cure
    if fact.is_for_own_rows and not fact.is_from_term:
        return (
            f"{why}Put the term [in] ?{names.id(fact.id)}(cascade) in the query, which visits parents first, "
            "and read the parent's value with it.field()."
        )
    return (
        "Start at the roots, and walk down with children(): "
        "set each entity's value before you go on to its children."
    )


@RULES.register
def _(fact: facts.EmptyTables, names: Catalog) -> str:
    sparse = [names.kind(kind) for kind in fact.kinds if kind != names.registry.child_of]
    cure = f"With {w.all_of(sparse)} as DontFragment"
    if names.registry.child_of not in fact.kinds:
        return f"{cure}, about {fact.left:,} would be left."
    # Parent brings tables of its own, on the way to each depth, so no number is promised.
    cure = f"{cure} and under Parent" if sparse else "Under Parent"
    return f"{cure}, there would be fewer, since children of one depth share their tables."


@RULES.register
def _(fact: facts.CommandOverridden, names: Catalog) -> str:
    if fact.waiting:
        return (
            f"Add {say(Annotation('out', fact.id), names)} to {names.system(fact.earlier)}'s query, "
            f"so that it reaches {w.all_systems(names, fact.waiting)} before it is removed."
        )
    terms = sync_between(names, fact.earlier, fact.later, fact.id)
    return (
        f"Only the last counts, so let one system decide. Or add {terms}, "
        f"and have {names.system(fact.later)} look at what is there first."
    )


@RULES.register
def _(fact: facts.ObserverLoop, names: Catalog) -> str:
    if not fact.has_set:
        return "Each of these fires the next. Give one of them a condition under which it is left out."
    return (
        "Every set fires, even if the value is unchanged. In one of them, compare with the present value "
        "first, and change nothing if it is right already."
    )


@RULES.register
def _(fact: facts.NoSync, names: Catalog) -> str:
    terms = (term for writer in fact.since for term in names.systems[writer].terms)
    if announced := [names.id(term.ids[0]) for term in terms if queues(term)]:
        return f"it does not read {w.listed(announced)}, or the system that announces that is inactive"
    return "no system since the last merge announces its commands with a term such as [out] A()"


@RULES.register
def _(fact: facts.SyncWanted, names: Catalog) -> str:
    return f"Add {say(Annotation('out', fact.id), names)} to {names.system(fact.writer)}'s query to get one."


@RULES.register
def _(fact: facts.RunsOnce, names: Catalog) -> str:
    is_once = fact.phase == "OnStart"
    return "its phase is OnStart, so it runs only once, as the first frame starts" if is_once else ""


@RULES.register
def _(fact: facts.Skipped, names: Catalog) -> str:
    return f"unless a term such as ?{fact.tag} names that tag"


@RULES.register
def _(fact: facts.NotPassedOn, names: Catalog) -> str:
    base, kind = names.entity(fact.prefab), names.registry.kinds[fact.id[0]]
    if kind.is_inherited:
        return f"It inherits it from {base}, but (self) asks for its own"
    if kind.index in names.registry.uninherited:
        return f"Its prefab {base} has it, but {kind.name} is never passed on"
    return f"Its prefab {base} has it, but {kind.name} is copied only at the moment of is_a()"


@RULES.register
def _(fact: facts.NoEvent, names: Catalog) -> str:
    return f"Only set() and modified() run {names.system(fact.observer)}."


@RULES.register
def _(fact: facts.OnlyCondition, names: Catalog) -> str:
    return f"[filter] {names.id(fact.id)} is a condition, and never wakes it"


@RULES.register
def _(fact: facts.Rule, names: Catalog) -> str:
    apart = ", each on its own" if names.holds("commands") else ""
    return {
        "queue order": f"The merge takes the queues in worker order{apart}.",
        "zeros": "A new component starts as zeros, and even a set writes its value only afterwards.",
        "batched value": "A set on its own adds first, and then it finds zeros.",
        "cancelling": "A batch fires only for the difference that it makes.",
        "threaded set": f"With {fact.workers} workers, every staged set waits for the merge.",
        "singleton term": "a singleton never wakes an observer that has other terms",
    }[fact.about]


@RULES.register
def _(event: ev.Announced, names: Catalog) -> Words | None:
    value = f"{names.entity(event.entity)}'s {names.id(event.id)}"
    caption = f"modified() announces that {value} has changed, as a set would."
    return Words(f"modified: {value}", caption) if event.why == "OnSet" else None
