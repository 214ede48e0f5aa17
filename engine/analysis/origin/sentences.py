"""The words for how a thing is, and for a step that touches it."""

from ... import events as ev
from ...events.ids import NO_ID
from ...narration import wording
from ...narration.dialect import dialect
from ...recording.catalog import Catalog
from ...recording.recording import Recording
from .authors import toucher
from .question import Act, Entry, Question, Role, frame_name
from .touches import Touch


def state_of(recording: Recording, asked: Question) -> str:
    """Say how it is, without a full stop."""
    names, storage = recording.catalog, recording.rows_at(asked.step)
    name, is_alive = names.entity(asked.entity), storage.index.is_alive(asked.entity)
    if asked.id == NO_ID or not is_alive:
        return f"{name} is {'alive' if is_alive else 'not alive'}"
    if not asked.owner(storage):
        return f"{name} lacks {names.id(asked.id)}"
    if not asked.field or (value := asked.value(recording)) is None:
        return f"{name} has {names.id(asked.id)}"
    return f"{asked.label(names)} is {asked.shown(names, value)}"


def subject(names: Catalog, act: Act) -> str:
    """Return who it is, for the start of a sentence. A system's name keeps its spelling."""
    if act.doubt == "unseen":
        return "Code that was not recorded"
    who = wording.at(names, act.system, act.sites[0] if act.sites else 0)
    if act.system == ev.NO_SYSTEM:
        return who[0].upper() + who[1:]
    return f"Probably {who}" if act.doubt else who


def told(recording: Recording, asked: Question, touch: Touch, role: Role) -> tuple[Entry, Act]:
    """The entry leads to what its code has read."""
    act = toucher(recording, asked, touch)._replace(field=asked.field)
    when = f"{'later ' if role == 'late' else ''}in {frame_name(recording, touch.step)}"
    text = f"{subject(recording.catalog, act)} {_deed(recording, asked, touch)} {when}"
    if touch.what == "lost write":
        text += ", but in memory that no longer holds it"
    elif touch.what == "birth":
        text += f", and nothing has given it {recording.catalog.id(asked.id)} since"
    elif role == "again":
        text += ", which changes nothing"
    leads, about = () if act.run is None else (act,), asked._replace(step=touch.step)
    return Entry(role, f"{text}.", touch.step, act.systems, leads, about, touch.new), act


def _deed(recording: Recording, asked: Question, touch: Touch) -> str:
    names, event = recording.catalog, recording.event(touch.step)
    name = names.entity(asked.entity)
    if touch.new is not None and touch.old is not None:
        old, new = wording.field_change(names, asked.id, asked.field, touch.old, touch.new)
        if touch.is_change and (touch.old or not isinstance(event, ev.ValueSet)):
            return f"changes {asked.label(names)} from {old} to {new}"
        return f"sets {asked.label(names)} to {new}"
    if asked.entity in event.deleted:
        return f"{dialect(names).verb('delete')}s {name}"
    if touch.what == "birth" or asked.id == NO_ID:
        return f"creates {name}"
    id_ = names.id(asked.id)
    return f"adds {id_} to {name}" if touch.what == "gain" else f"removes {id_} from {name}"
