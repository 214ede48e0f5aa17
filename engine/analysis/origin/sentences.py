"""The words for how a thing is, and for a step that touches it."""

from ... import events as ev
from ...events.ids import NO_ID
from ...narration import access_facts, say, wording
from ...narration.dialect import dialect
from ...recording.catalog import Catalog
from ...recording.recording import Recording
from .authors import queued_in, toucher
from .messages import described
from .question import Act, Entry, Question, Role, frame_name
from .touches import Touch


def state_of(recording: Recording, asked: Question) -> str:
    """Say how it is, without a full stop."""
    names, storage = recording.catalog, recording.rows_at(asked.step)
    name, is_alive = names.entity(asked.entity), storage.index.is_alive(asked.entity)
    if asked.resource(names) and not (asked.field and asked.owner(storage)):
        return f"The resource {names.id(asked.id)} {'exists' if asked.owner(storage) else 'does not exist'}"
    if asked.id == NO_ID or not is_alive:
        return f"{name} is {'alive' if is_alive else 'not alive'}"
    if not asked.owner(storage):
        return f"{name} lacks {names.id(asked.id)}"
    if not asked.field or (value := asked.value(recording)) is None:
        return f"{name} has {names.id(asked.id)}"
    if asked.is_count(names):
        return f"{asked.label(names)} has been marked as changed in {wording.counted(int(value), 'turn')}"
    return f"{asked.label(names)} is {asked.shown(names, value)}"


def subject(names: Catalog, act: Act) -> str:
    """Return who it is, for the start of a sentence. A system's name keeps its spelling."""
    if act.doubt == "unseen":
        return "Code that was not recorded"
    who = wording.at(names, act.system, act.sites[0] if act.sites else 0)
    if act.system == ev.NO_SYSTEM:
        return who[0].upper() + who[1:]
    if act.doubt == "effect":
        return f"A command of {who}"
    return f"Probably {who}" if act.doubt else who


def told(recording: Recording, asked: Question, touch: Touch, role: Role) -> tuple[Entry, Act]:
    """The entry leads to what its code has read."""
    act = toucher(recording, asked, touch)._replace(field=asked.field, id=asked.id)
    when = f"{'later ' if role == 'late' else ''}in {frame_name(recording, touch.step)}"
    is_elsewhere = act.doubt == "effect" and _is_elsewhere(recording.catalog, act)
    observer = _observer(recording, act) if is_elsewhere else ""
    text = f"{observer or subject(recording.catalog, act)} {_deed(recording, asked, touch)} {when}"
    if touch.what == "lost write":
        text += ", but in memory that no longer holds it"
    elif touch.what == "birth":
        text += f", and nothing has given it {recording.catalog.id(asked.id)} since"
    elif role == "again":
        text += ", which changes nothing"
    elif role == "made" and is_elsewhere and not observer:
        text += ". That line may be in an observer or a hook that the command has run"
    leads, about = () if act.run is None else (act,), asked._replace(step=touch.step)
    return Entry(role, f"{text}.", touch.step, act.systems, leads, about, touch.new), act


def _observer(recording: Recording, act: Act) -> str:
    """Return the subject of a sentence, if the line is in an observer that the same system has triggered."""
    names, section = recording.catalog, recording.outline.section_at(act.step)
    queued = queued_in(recording, range(section.first, section.stop))
    commands = [one for one in queued if isinstance(one, ev.Command)]
    who = say(access_facts.RunByCommand(act.sites[0], commands), names)
    cause = f"triggered by a command of {names.system(act.system)}"
    return who and f"{who} ({wording.place(names, act.sites[0])}), {cause},"


def _is_elsewhere(names: Catalog, act: Act) -> bool:
    system, site = names.systems[act.system], act.sites[0]
    lines = system.last_line - ev.split_site(system.site)[1]
    return bool(site and system.site) and not system.site <= site <= system.site + lines


def _deed(recording: Recording, asked: Question, touch: Touch) -> str:
    names, event = recording.catalog, recording.event(touch.step)
    name = names.entity(asked.entity)
    written = recording.event(min(touch.step + 1, len(recording) - 1))
    if touch.what == "write" and isinstance(written, ev.MessagesWritten) and written.id == asked.id:
        return f"writes {described(names, written)}" if written.count else f"changes {asked.label(names)}"
    if touch.what == "write" and asked.is_count(names):
        return f"{'sets' if isinstance(event, ev.ValueSet) else 'changes'} {asked.label(names)}"
    if touch.new is not None and touch.old is not None:
        old, new = wording.field_change(names, asked.id, asked.field, touch.old, touch.new)
        is_new = names.holds("access") and not asked.holds(
            recording.rows_at(recording.outline.section_at(touch.step).first)
        )
        if touch.is_change and not is_new and (touch.old or not isinstance(event, ev.ValueSet)):
            return f"changes {asked.label(names)} from {old} to {new}"
        return f"sets {asked.label(names)} to {new}"
    if touch.what != "birth" and (resource := asked.resource(names)):
        return f"{dialect(names).verb('add') if touch.what == 'gain' else 'remove'}s {resource}"
    if asked.entity in event.deleted:
        return f"{dialect(names).verb('delete')}s {name}"
    if touch.what == "birth" or asked.id == NO_ID:
        return f"{dialect(names).verb('create')}s {name}"
    id_ = names.id(asked.id)
    if touch.what != "gain":
        return f"removes {id_} from {name}"
    verb = dialect(names).verb("add")
    return f"{verb}s {id_} {'to' if verb == 'add' else 'into'} {name}"
