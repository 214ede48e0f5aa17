"""Why a sync point is or is not there."""

from .. import events as ev
from ..events.ids import ids_overlap
from ..narration import narrate, wording
from ..query.sync_rules import queues, reads
from ..recording.recording import Recording
from .facts import annotation_for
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
    since: list[ev.SystemDeclared] = []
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
        since.append(names.systems[other.opener.system])
    if not since:
        return [
            Reason(f"There is no sync point before {system.name}: it comes first, so nothing is queued yet.")
        ]
    announced = [names.id(term.ids[0]) for writer in since for term in writer.terms if queues(term)]
    because = "no system since the last merge announces its commands with a term such as [out] A()"
    if announced:
        because = (
            f"it does not read {wording.listed(announced)}, or the system that announces that is inactive"
        )
    reasons = [Reason(f"There is no sync point before {system.name}: {because}.")]
    wanted = [id_ for term in system.terms if reads(term) for id_ in term.ids]
    waiting = recording.state_at(section.first).waiting
    for writer, id_ in dict.fromkeys(
        (entry.system, entry.id) for entry in waiting if entry.op not in ev.ANNOUNCEMENTS
    ):
        if any(ids_overlap(id_, one) for one in wanted) and len(reasons) < 4:
            reasons.append(
                Reason(
                    f"Yet {names.system(writer)} has queued changes to {names.id(id_)}, "
                    f"which {system.name} reads. "
                    f"Add {annotation_for(names, id_)} to {names.system(writer)}'s query to get one."
                )
            )
    return reasons
