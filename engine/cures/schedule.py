"""The schedule of a scene's recording, the edits that it takes, and how to make one permanent."""

from .. import events as ev
from ..ecs.edits import Edit, ScheduleVerb
from ..ecs.pipeline.system import Phase
from ..narration import facts, say
from ..recording.catalog import Catalog
from ..recording.recording import Recording


def running_order(catalog: Catalog) -> dict[str, ev.SystemDeclared]:
    """Return the systems by their labels, with those that are switched off."""
    moved = {number: place for place, number in enumerate(catalog.moved_order)}

    def place(one: ev.SystemDeclared) -> tuple[int, int]:
        return Phase[one.phase].value, moved.get(one.system, len(moved) + one.system)

    systems = [(label, one) for label, one in catalog.labelled_systems().items() if one.role == "system"]
    return dict(sorted(systems, key=lambda pair: place(pair[1])))


def schedule_edit(
    recording: Recording, verb: ScheduleVerb, system: str, where: str = "", other: str = ""
) -> Edit:
    """Give the edit its frame, which is the one after which its systems have been declared."""
    catalog, labelled = recording.catalog, recording.catalog.labelled_systems()
    steps = [catalog.declared_at.get(labelled[one].system, 0) for one in (system, other) if one in labelled]
    return Edit(recording.outline.frame_at(max(steps, default=0)), verb, system, where, other)


def in_code(recording: Recording, edit: Edit, frame: int) -> str:
    """Say what change to the scene does the same as this edit does in that frame."""
    labelled = recording.catalog.labelled_systems()
    if edit.entity not in labelled or (edit.verb == "move" and edit.value not in labelled):
        return ""
    system = labelled[edit.entity]
    if edit.verb == "move":
        other = labelled[edit.value]
        phase = "in the same phase" if other.phase == "OnUpdate" else f"with phase={other.phase}"
        change = f"declare {system.name} right {edit.id} {other.name}, {phase}"
    elif edit.verb == "sync":
        if (writer := _last_active_before(recording, system, frame)) is None:
            return f"Nothing runs before {system.name}, so there is nothing to merge."
        change = f"add {say(facts.SyncBetween(writer, system.system), recording.catalog)}"
    else:
        threads = " in place of multi_threaded=True" if system.multi_threaded else ""
        change = {
            "immediate": f"give {system.name} immediate=True{threads}",
            "untimed": f"drop the interval or rate of {system.name}",
            "off": f"remove the {system.role} {system.name}",
        }[edit.verb]
    return f"In the code, {change}."


def _last_active_before(recording: Recording, system: ev.SystemDeclared, frame: int) -> int | None:
    """An inactive system's terms ask for no sync point."""
    order, frame = [one.system for one in running_order(recording.catalog).values()], max(frame, 1)
    earlier = order[: order.index(system.system)] if system.system in order else []
    openers = [section.opener for section in recording.outline.of_frames(frame, frame)]
    active = {
        one.system
        for one in openers
        if isinstance(one, ev.SystemStarted) or (isinstance(one, ev.SystemSkipped) and one.why != "inactive")
    }
    return next((one for one in reversed(earlier) if one in active), earlier[-1] if earlier else None)
