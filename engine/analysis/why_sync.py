"""Why a sync point is or is not there."""

from .. import events as ev
from ..events.ids import ids_overlap
from ..narration import access_facts, facts, narrate, say, wording
from ..query.sync_rules import reads
from ..recording.recording import Recording
from ..recording.sections import Section
from .reasons import Reason, sync_place
from .why_able import why_not_landed

_MOST_WRITERS = 3


def why_sync(recording: Recording, step: int) -> list[Reason]:
    """About the sync point that this step is in, or the gap before the system that it is in."""
    names, outline = recording.catalog, recording.outline
    section = outline.section_at(step)
    opener = section.opener
    if isinstance(opener, ev.SyncPoint):
        return [Reason(narrate(opener, names).caption)]
    if section.kind != "system":
        return []
    system = names.systems[section.system]
    if names.holds("ordering"):
        return [] if getattr(opener, "resumed", False) else _by_ordering(recording, section, system)
    since: list[int] = []
    for other in reversed(
        [one for one in outline.of_frames(section.frame, section.frame) if one.first < section.first]
    ):
        if isinstance(other.opener, ev.SyncPoint) and not since:
            return [
                Reason(
                    f"There is a sync point before {system.name}. {narrate(other.opener, names).caption}",
                    other.first,
                )
            ]
        if other.kind != "system":
            break
        since.append(other.system)
    if not since:
        return [
            Reason(f"There is no sync point before {system.name}: it comes first, so nothing is queued yet.")
        ]
    because = say(facts.NoSync(since), names)
    reasons = [Reason(f"There is no sync point before {system.name}{because and f': {because}'}.")]
    wanted = [id_ for term in system.terms if reads(term) for id_ in term.ids]
    waiting = recording.state_at(section.first).waiting
    for writer, id_ in dict.fromkeys(
        (entry.system, entry.id) for entry in waiting if entry.op not in ev.ANNOUNCEMENTS
    ):
        if any(ids_overlap(id_, one) for one in wanted) and len(reasons) < 4:
            yet = f"Yet {names.system(writer)} has queued changes to {names.id(id_)}"
            cure = say(facts.SyncWanted(writer, id_), names)
            reasons.append(Reason(wording.sentences(f"{yet}, which {system.name} reads.", cure)))
    return reasons


def _by_ordering(recording: Recording, section: Section, system: ev.SystemDeclared) -> list[Reason]:
    """A recording may leave out a sync point of the engine's at which nothing lands."""
    names, before = recording.catalog, recording.outline.section_at(section.first - 1)
    if isinstance(before.opener, ev.SyncPoint):
        caption = narrate(before.opener, names).caption
        return [Reason(f"There is a sync point before {system.name}. {caption}", before.first)]
    ordering = names.orderings.get(system.phase)
    earlier = [first for first, second in (ordering.edges if ordering else ()) if second == system.system]
    writers = [*dict.fromkeys(entry.system for entry in recording.state_at(section.first).waiting)]
    if not earlier:
        why = f"it is ordered after no other system of {system.phase}"
    elif set(earlier).isdisjoint(writers):
        whose = "theirs" if earlier[1:] else "that system"
        ranked = sorted(dict.fromkeys(earlier), key=lambda one: names.systems[one].of_engine)
        those = wording.listed([names.system(one) for one in ranked])
        why = f"it is ordered after {those}, but no command of {whose} is waiting"
    else:
        why = ""
    reasons = [Reason(f"No commands land just before {system.name}{why and f': {why}'}.")]
    landing = recording.outline.neighbour(section.first, "sync", True)
    for writer in sorted(writers, key=lambda one: names.systems[one].of_engine)[:_MOST_WRITERS]:
        waits = f"The commands of {names.system(writer)} wait, and land {sync_place(recording, landing)}."
        reasons.append(Reason(wording.sentences(waits, why_not_landed(recording, writer, system)), landing))
    rule = say(access_facts.SyncRule(), names)
    return [*reasons, Reason(rule)] if rule else reasons
