"""Words for declarations, frames, systems and their rows."""

from itertools import takewhile

from .. import events as ev
from ..events import ROOT
from ..events.ids import NO_ID
from ..recording.catalog import Catalog
from . import wording as w
from .dialect import dialect
from .words import Words, usual


@usual.register
def _(event: ev.Snapshot, names: Catalog) -> Words:
    count = sum(len(table.entities) for table in event.tables)
    world = f"a world of {w.counted(count, 'entity', 'entities')}" if count else "an empty world"
    return Words("start", f"The recording starts with {world}.")


@usual.register
def _(event: ev.KindDeclared, names: Catalog) -> Words:
    spec, own = event.spec, dialect(names)
    if spec.store:
        about = {
            "objects": "each object holds its fields side by side",
            "presence": "it lists the ids of its members, and maps each id to its slot",
        }[spec.store]
        return Words(
            f"declare {spec.name}", f"The {w.STORE_NAMES[spec.store]} {spec.name} is declared: {about}."
        )
    if spec.singleton:
        about = (
            f"it is a {own.singleton}, so one entity of its own name holds it, and all rows share that value"
        )
    elif spec.dont_fragment:
        about = f"it is {own.sparse}, so it lives in a sparse set outside the tables"
    elif spec.on_instantiate == "inherit":
        about = "it is inherited, so the instances of a prefab share the prefab's, and get no copy"
    elif spec.on_instantiate == "dont_inherit":
        about = "a prefab does not pass it on to its instances"
    elif spec.role == "relationship":
        about = "each of its pairs with a target counts as an id of its own"
        if spec.fields:
            about += ", with columns of its own"
    elif spec.size and not spec.fields:
        about = f"its fields are not known, so each value is shown as {w.counted(spec.size, 'byte')}"
    elif spec.fields:
        about = f"{own.a_table} that has it gets a column for {w.listed([name for name, _ in spec.fields])}"
    else:
        about = "it holds no data, but it is part of an entity's type"
    return Words(f"declare {spec.name}", f"The {spec.role} {spec.name} is declared: {about}.")


@usual.register
def _(event: ev.SystemDeclared, names: Catalog) -> Words:
    if event.role != "system":
        waits = f"it waits for {w.listed(event.events)} on {event.query or 'its terms'}"
        return Words(f"declare {event.name}", f"The {event.role} {event.name} is declared: {waits}.")
    timer = f", and will run {every}" if (every := w.period(event)) else ""
    mode, phase = dialect(names).mode(event), dialect(names).phase
    place = f"joins the {event.phase} {phase}" if event.phase else f"is declared without a {phase}"
    return Words(f"declare {event.name}", f"The {mode} system {event.name} {place}{timer}.")


@usual.register
def _(event: ev.ThreadsSet, names: Catalog) -> Words:
    threads = w.counted(event.threads, "worker")
    return Words(threads, f"The world now has {threads}, and each has a command queue of its own.")


@usual.register
def _(event: ev.FrameStarted, names: Catalog) -> Words:
    return Words(
        f"frame {event.frame}", f"Frame {event.frame} begins: the systems will run in {dialect(names).order}."
    )


@usual.register
def _(event: ev.FrameEnded, names: Catalog) -> Words:
    return Words(f"frame {event.frame} ends", f"Frame {event.frame} is over, and the command queue is empty.")


@usual.register
def _(event: ev.SystemStarted, names: Catalog) -> Words:
    system, own = names.systems[event.system], dialect(names)
    mode = (
        f"{own.immediate}, so it changes {own.table}s on the spot"
        if system.immediate
        else f"{own.staged}, so its commands will wait"
    )
    if event.workers > 1:
        mode = f"multi-threaded, so {event.workers} workers share each table"
    if event.resumed:
        return Words(
            f"{system.name} goes on", f"{system.name} goes on after the {own.phase} that it has run."
        )
    if event.error:
        return Words(f"{system.name} fails", f"{system.name} starts, and will fail: {event.error}")
    if event.woken:
        return Words(
            f"{system.name} starts",
            f"{system.name} runs in this frame after all: the merge has activated it.",
        )
    filled = f", {event.filled:,} with rows" if event.filled != event.tables else ""
    tables = w.counted(event.tables, own.table)
    matches = f"its query matches {tables}{filled}, and " if event.tables else ""
    due = "" if event.dt is None else f", since its timer is due after {w.number(event.dt, 4)} s"
    return Words(f"{system.name} starts", f"{system.name} starts{due}: {matches}it is {mode}.")


@usual.register
def _(event: ev.SystemSkipped, names: Catalog) -> Words:
    name, own = names.system(event.system), dialect(names)
    if event.why == "inactive":
        return Words(
            f"{name} is inactive", f"{name} is skipped: it is inactive until {own.a_table} matches its query."
        )
    system = names.systems[event.system]
    if why := {
        "condition": f"its condition {event.reason} is false" if event.reason else "a condition is false",
        "parameter": f"a parameter cannot be had. {event.reason.removesuffix('.')}",
        "phase": f"the {system.phase} {own.phase} has no run in this frame",
    }.get(event.why):
        return Words(f"{name} is skipped", f"{name} is skipped: {why}.")
    if event.why == "timer":
        if event.waited is None:
            return Words(f"{name} waits", f"{name} waits for its timer, which is not running.")
        if not w.period(system):
            return Words(f"{name} waits", f"{name} waits for its timer, which is not due in this frame.")
        waited = (
            f"{w.number(event.waited, 4)} s" if system.interval else w.counted(int(event.waited), "frame")
        )
        return Words(
            f"{name} waits",
            f"{name} waits for its timer: it runs {w.period(system)}, and has waited {waited}.",
        )
    if event.why == "singleton":
        fixed = [term for term in system.terms if term.source and term.operator != "optional"]
        if others := [term for term in fixed if term.source != names.spec(term.ids[0]).singleton]:
            terms = w.listed([f"{names.id(term.ids[0])}({names.entity(term.source)})" for term in others])
            singletons = ", or on a singleton," if len(others) < len(fixed) else ""
            return Words(
                f"{name} is not called", f"{name} is not called: its term on {terms}{singletons} fails."
            )
        wanted = [names.id(term.ids[0]) for term in fixed]
        return Words(
            f"{name} is not called",
            f"{name} is not called: a term on a singleton fails. It has one for {w.listed(wanted)}.",
        )
    tables = f"the {w.counted(event.tables, own.table)}"
    why = (
        f"it finds no rows in {tables} that its query matches"
        if event.tables
        else f"no {own.table} matches its query"
    )
    return Words(f"{name} is not called", f"{name} is not called: {why}.")


@usual.register
def _(event: ev.CallbackStarted, names: Catalog) -> Words:
    name, rows = names.system(event.system), w.counted(event.count, "row")
    if not event.count:
        return Words(f"{name} called", f"{name} is called once, with no rows: its query asks for no entity.")
    table = "the entities in no table" if event.table == ROOT else w.store(names, event.table)
    last = event.start + event.count - 1
    span = f"row {last}" if event.count == 1 else f"rows {event.start} to {last}"
    if names.systems[event.system].multi_threaded:
        return Words(
            f"{name} on worker {event.stage}: {rows}",
            f"Worker {event.stage} runs {name} on its share of {table}: {span}.",
        )
    found = [one for one in event.shared if names.systems[event.system].terms[one.term].on_entity]
    if found or event.depth is not None:
        where = f"the whole table {table}" if not event.checked else f"{span} of {table}"
        depth = "" if event.depth is None else f", at depth {event.depth}"
        shared = w.listed([f"{names.entity(one.source)}'s {names.id(one.id)}" for one in found])
        caption = f"{name} is called for {where}{depth}{shared and f', and is also given {shared}'}."
    elif event.checked:
        ids = w.listed([names.id(id_) for id_ in event.checked])
        why = f"the type cannot tell who has {ids}, so each entity is checked"
        caption = f"{name} is called for {span} of {table}: {why}."
    else:
        pairs = f", matching {w.listed([names.id(id_) for id_ in event.pairs])}" if event.pairs else ""
        caption = f"{name} is called for the whole table {table}, with {rows}{pairs}."
    return Words(f"{name} called with {rows}", caption)


@usual.register
def _(event: ev.RowReached, names: Catalog) -> Words:
    entity = names.entity(event.entity)
    if event.again:
        return Words(
            f"row {event.row}: {entity} again",
            f"The loop meets {entity} a second time: it moved to a table that had not been visited yet.",
        )
    return Words(f"row {event.row}: {entity}", f"The system reaches row {event.row}, which holds {entity}.")


@usual.register
def _(event: ev.StaleRowReached, names: Catalog) -> Words:
    entity = names.entity(event.entity)
    change = "moved to new arrays" if event.reallocated else f"shrunk to {w.counted(event.count, 'row')}"
    return Words(
        f"stale row {event.row}: {entity}",
        f"The system reads stale row {event.row}, a leftover copy of {entity}: "
        f"the table has {change} since the callback began.",
    )


@usual.register
def _(event: ev.QueryDisturbed, names: Catalog) -> Words:
    table = w.store(names, event.table)
    return Words(
        "query loop disturbed",
        f"The loop goes on over {table}, although its rows have changed since it began.",
    )


def sync_reason(event: ev.SyncPoint, names: Catalog) -> str:
    if event.why == "annotation":
        what = "anything" if event.id in (None, NO_ID) else names.id(event.id or NO_ID)
        writer, reader = names.system(event.writer), names.system(event.reader)
        is_fixed = any(term.source and event.id in term.ids for term in names.systems[event.writer].terms)
        writes = f"may write {what} on another entity" if is_fixed else f"says it queues {what}"
        why = f"because {writer} {writes} and {reader} reads it"
    elif event.why == "threads":
        both = (event.writer, event.reader)
        shared, single = sorted(both, key=lambda system: not names.systems[system].multi_threaded)
        why = f"because {names.system(shared)} is multi-threaded and {names.system(single)} is not"
    elif event.why == "before-immediate":
        why = f"before the {dialect(names).immediate} system {names.system(event.reader)}"
    elif event.why == "after-immediate":
        why = f"after the {dialect(names).immediate} system {names.system(event.writer)}"
    elif event.why == "edit":
        why = f"that a what-if edit has put before {names.system(event.reader)}"
    elif event.why == "ordering":
        writer, reader = names.system(event.writer), names.system(event.reader)
        why = f"because {reader} runs after {writer}, which has commands"
    elif event.why == "requested":
        why = "that the program has asked for"
    elif event.why == "phase-end":
        why = f"at the end of the {dialect(names).phase}"
    elif event.why == "unrecorded":
        why = "for a reason that was not recorded"
    else:
        why = "after the error" if event.why == "error" else "after the last active system"
    return why


@usual.register
def _(event: ev.SyncPoint, names: Catalog) -> Words:
    if event.is_unfinished:
        return Words(
            "sync point: unfinished", "Sync point: the merge begins, and the program ends inside it."
        )
    merged = (
        f"{w.counted(event.commands, 'command')} will be merged" if event.commands else "the queue is empty"
    )
    why = sync_reason(event, names)
    return Words(f"sync point: {w.counted(event.commands, 'command')}", f"Sync point {why}: {merged}.")


@usual.register
def _(event: ev.Failed, names: Catalog) -> Words:
    return Words("error", event.message.partition("\n")[0])


@usual.register
def _(event: ev.Edited, names: Catalog) -> Words:
    return Words(f"what if: {event.edit}", f"What if: {event.edit}. The run branches here.")


@usual.register
def _(event: ev.SystemMoved, names: Catalog) -> Words:
    name, earlier = names.system(event.system), list(takewhile(event.system.__ne__, event.order))
    place = f"after {names.system(earlier[-1])}" if earlier else "first"
    return Words(f"move {name}", f"{name} now runs {place}, in the {event.phase} phase.")


@usual.register
def _(event: ev.EditRefused, names: Catalog) -> Words:
    return Words("edit refused", f"The edit “{event.edit}” is left out. {event.problem}")


@usual.register
def _(event: ev.PhaseOrdered, names: Catalog) -> Words:
    systems, phase = w.counted(len(event.order), "system"), dialect(names).phase
    return Words(f"order {event.phase}", f"The {event.phase} {phase} is put in order: it has {systems}.")
