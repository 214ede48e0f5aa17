"""stale-read: a system looks for what is still queued. sync-surprise: a merge lets it see that by luck."""

from functools import partial

from ... import events as ev
from ...ecs.pipeline.schedule import queues, reads
from ...events.ids import NO_ID, ids_overlap
from ...narration import wording
from ...recording.catalog import Catalog
from ...recording.outline import Section
from ...recording.recording import Recording
from ...recording.touched import entities_of
from ..facts import added_id, annotation_for, failing_terms, ids_after, ids_of, mentions
from .finding import Findings
from .merges import MergeRecord


def _system_of(section: Section) -> int:
    opener = section.opener
    return opener.system if isinstance(opener, ev.SystemStarted | ev.SystemSkipped) else ev.NO_SYSTEM


def missed_entities(recording: Recording, merge: MergeRecord, findings: Findings) -> None:
    names, storage = recording.catalog, merge.before.storage
    runs_later = {_system_of(section) for section in merge.later}
    readers = [section for section in merge.earlier[1:] if _system_of(section) not in runs_later]
    for entity, commands in merge.by_entity.items() if readers else ():
        ids = ids_of(storage, entity)
        for reader in readers:
            system = names.systems[_system_of(reader)]
            waiting = [command for command in commands if merge.queued_at[command.number] < reader.first]
            lacking = (
                [term for term in failing_terms(system.terms, ids) if term.operator == "and"]
                if waiting
                else []
            )
            if (
                not lacking
                or (then := ids_after(ids, waiting, names.registry)) is None
                or failing_terms(system.terms, then)
            ):
                continue
            cause = next(
                c
                for c in waiting
                if c.op in ("add", "set")
                and any(mentions(lacking[0], one) for one in (added_id(c, names.registry), c.id))
            )
            words = partial(_missed_entity, names, system, cause, lacking[0].access == "filter")
            findings.add(
                "stale-read",
                (system.system, cause.system, cause.site),
                reader.first,
                words,
                merge.weights.get(entity, 1),
            )


def _missed_entity(
    names: Catalog, reader: ev.SystemDeclared, cause: ev.Command, is_filter: bool
) -> tuple[str, str]:
    what = (
        f"{wording.at(names, reader.system, reader.site)} misses {names.exactly(cause.entity)} "
        "in this frame, because "
        f"“{wording.action(names, cause)}” from {wording.at(names, cause.system, cause.site)} "
        "is still in the queue."
    )
    return what, _annotate(names, cause, reader, is_filter)


def _annotate(names: Catalog, cause: ev.Command, reader: ev.SystemDeclared, is_filter: bool) -> str:
    also = f", and drop [filter] from {reader.name}'s" if is_filter else ""
    annotation = annotation_for(names, added_id(cause, names.registry))
    return f"Add {annotation} to {names.system(cause.system)}'s query{also}."


def missed_lookups(recording: Recording, merge: MergeRecord, findings: Findings) -> None:
    for section in merge.earlier:
        for step, event in enumerate(recording.events(section.first, section.stop), section.first):
            if isinstance(event, ev.Missed) and event.queued:
                words = partial(_missed_lookup, recording, step, event, _system_of(section))
                findings.add("stale-read", (_system_of(section), event.site), step, words)


def _missed_lookup(recording: Recording, step: int, event: ev.Missed, reader: int) -> tuple[str, str]:
    names = recording.catalog
    ids = (event.id, (names.registry.parent, 0)) if event.id[0] == names.registry.child_of else (event.id,)
    cause = next(
        command
        for command in recording.state_at(step).waiting
        if command.op in ("add", "set")
        and any(ids_overlap(command.id, id_) for id_ in ids)
        and event.entity in entities_of(command)
    )
    what = (
        f"{event.verb}() in {wording.at(names, reader, event.site)} finds no {names.id(event.id)} on "
        f"{names.exactly(event.entity)}, because “{wording.action(names, cause)}” from "
        f"{wording.at(names, cause.system, cause.site)} is still in the queue."
    )
    write = annotation_for(names, event.id)
    read = write.replace("[out]", "[in]")
    if cause.system == reader:
        return (
            what,
            "Keep the value in a variable, "
            f"or add {write} here and read it in a later system that has {read}.",
        )
    return (
        what,
        f"Add {write} to {names.system(cause.system)}'s query, and {read} to {names.system(reader)}'s.",
    )


def surprises(recording: Recording, merge: MergeRecord, findings: Findings) -> None:
    names = recording.catalog
    created = [
        e
        for e in recording.events(merge.sync.first, merge.sync.stop)
        if isinstance(e, ev.TableCreated) and e.woke
    ]
    announced = [
        term.ids[0]
        for section in merge.earlier
        for term in names.systems[_system_of(section)].terms
        if queues(term)
    ]
    for section in merge.later:
        if not isinstance(section.opener, ev.SystemStarted):
            continue
        system = names.systems[section.opener.system]
        table = next((event for event in created if system.name in event.woke), None)
        wanted = [term for term in system.terms if reads(term)]
        if table and not any(id_ == NO_ID or mentions(term, id_) for id_ in announced for term in wanted):
            findings.add(
                "sync-surprise", system.system, section.first, partial(_surprise, names, merge, system, table)
            )


def _surprise(
    names: Catalog, merge: MergeRecord, system: ev.SystemDeclared, table: ev.TableCreated
) -> tuple[str, str]:
    adds = [c for commands in merge.by_entity.values() for c in commands if c.op in ("add", "set")]
    wanted = (c for c in adds if any(mentions(term, added_id(c, names.registry)) for term in system.terms))
    cause = next(wanted, next(iter(merge.by_entity.values()))[0])
    what = (
        f"{wording.at(names, system.system, system.site)} runs in this frame only by luck: "
        "it was inactive until the merge of "
        f"“{wording.action(names, cause)}” for {names.exactly(cause.entity)}, from "
        f"{wording.at(names, cause.system, cause.site)}, created {wording.store(names, table.table)}. "
        "From now on it will see such changes a frame late."
    )
    is_filter = any(
        term.access == "filter" and mentions(term, added_id(cause, names.registry)) for term in system.terms
    )
    return what, _annotate(names, cause, system, is_filter)
