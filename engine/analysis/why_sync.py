"""Why a sync point is or is not there."""

from .. import events as ev
from ..events.ids import ids_overlap
from ..narration import facts, narrate, say, wording
from ..query.sync_rules import reads
from ..recording.recording import Recording
from .why import Reason


def why_sync(recording: Recording, step: int) -> list[Reason]:
    """About the sync point that this step is in, or the gap before the system that it is in."""
    names, outline = recording.catalog, recording.outline
    section = outline.section_at(step)
    opener = section.opener
    if isinstance(opener, ev.SyncPoint):
        return [Reason(narrate(opener, names).caption)]
    if not isinstance(opener, ev.SystemStarted | ev.SystemSkipped):
        return []
    system = names.systems[opener.system]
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
        if not isinstance(other.opener, ev.SystemStarted | ev.SystemSkipped):
            break
        since.append(other.opener.system)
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
