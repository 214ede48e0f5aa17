"""What Origin is asked about, and the entries that it answers with."""

import re
from typing import Literal, NamedTuple, TypeAlias

from ... import events as ev
from ...errors import EcsError
from ...events.fields import Field, Value
from ...events.ids import EVERY, NO_ID, IdPattern, Kind
from ...narration import wording
from ...recording.catalog import Catalog
from ...recording.recording import Recording
from ...storage.inheritance import owner_of
from ...storage.storage import Storage
from ..abilities import absent_resource, resource_of
from ..field_names import Find, entities_called, kinds_by_spelling, named_field, whole_value
from ..reach import near_start

_PAIR = re.compile(r"\(([^,]*),(.*)\)", re.DOTALL)


class Question(NamedTuple):
    """How has this come to be as it is just after the step?"""

    step: int
    entity: int
    id: IdPattern = NO_ID  # none, for whether the entity is alive
    field: str = ""  # none, for whether it has the id

    def column(self, names: Catalog) -> Field:
        found = names.registry.kinds[self.id[0]].find(self.field, self.id[1])
        assert found
        return found

    def holds(self, storage: Storage) -> bool:
        """Say whether the entity is alive, and owns the id."""
        return storage.index.is_alive(self.entity) and (self.id == NO_ID or storage.has(self.entity, self.id))

    def owner(self, storage: Storage) -> int:
        """Return the entity, or the base from which it inherits the id, or 0."""
        return owner_of(storage, self.entity, self.id) if storage.index.is_alive(self.entity) else 0

    def value(self, recording: Recording) -> Value | None:
        storage, column = recording.state_at(self.step).storage, self.column(recording.catalog)
        owner = self.owner(storage)
        return column.pick(storage.read(owner, self.id)[column.whole.name]) if owner else None

    def what(self, names: Catalog) -> str:
        """Return the text that `question_about` takes."""
        return (
            "" if self.id == NO_ID else names.field(self.id, self.field) if self.field else names.id(self.id)
        )

    def label(self, names: Catalog) -> str:
        name = names.entity(self.entity)
        if self.id == NO_ID:
            return name
        kind, what = names.registry.kinds[self.id[0]], self.what(names)
        if self.is_count(names):
            what = f"{kind.name} (its unreadable part)" if len(kind.fields) > 1 else kind.name
        elif self.field in ("value", "variant") and names.holds("access") and whole_value(kind, ""):
            what = kind.name
        return (
            what if kind.spec.singleton == self.entity else wording.owned(names, self.entity, self.id, what)
        )

    def resource(self, names: Catalog) -> str:
        """Return "the resource Score" if it is about one, and the entity that is there to hold it."""
        is_own = wording.is_resource(names, self.id) and names.names.get(self.entity) == names.id(self.id)
        return f"the resource {names.id(self.id)}" if is_own else ""

    def is_count(self, names: Catalog) -> bool:
        """Say whether the field only counts the changes of a value that is not recorded."""
        return bool(self.field) and self.field == names.spec(self.id).counter

    def shown(self, names: Catalog, value: Value) -> str:
        return wording.field_value(names, self.id, self.field, value)


# An "effect" is that of the system's commands, or of the observers and hooks that these have run.
Doubt: TypeAlias = Literal["", "inferred", "effect", "unseen"]


class Act(NamedTuple):
    """A piece of a program's code that has changed something, or that could have."""

    system: int  # or NO_SYSTEM
    sites: tuple[int, ...]  # of the lines that make the change
    step: int  # at which the code ran. A command lands later.
    run: int | None = None  # the step that starts its callback, or else its system or observer
    entity: int = 0  # that it changes
    doubt: Doubt = ""  # of who it was
    field: str = ""  # that it writes
    id: IdPattern = NO_ID  # that it changes

    @property
    def systems(self) -> tuple[int, ...]:
        return () if self.system == ev.NO_SYSTEM else (self.system,)


Role: TypeAlias = Literal[
    "made",  # the step made it so
    "again",  # it wrote the value that was there already
    "input",
    "condition",  # an id for which the system got the entity
    "earlier",  # what it was before
    "overwritten",
    "late",
    "lost",  # a write or a command that had no effect
    "missed",  # a system or an observer that could have changed it
    "further",  # it leads to the frames that were not searched
    "note",
]


class Entry(NamedTuple):
    role: Role
    text: str
    step: int | None = None
    systems: tuple[int, ...] = ()  # that the text names
    leads: tuple[Question | Act, ...] = ()  # whose answers stand under it
    about: Question | None = None  # what the step has touched or read
    value: Value | None = None  # which that then has
    distance: float = 1  # how far it leads from the question. The summary takes the nearest entries.


def frame_name(recording: Recording, step: int) -> str:
    return wording.frame_name(recording.outline.frame_at(step))


def frame_steps(recording: Recording, step: int) -> range:
    frame = recording.outline.frame_at(step)
    return recording.outline.steps_of(frame, frame)


def question_of_resource(recording: Recording, step: int, holder: int, kind: Kind) -> Question:
    """It is about the field that stands for the whole, or else about the first that has changed last."""
    whole = whole_value(kind, "")
    return Question(step, holder, kind.id, whole.name if whole else _last_changed(recording, step, kind))


def _last_changed(recording: Recording, step: int, kind: Kind) -> str:
    field, cause = next(iter(kind.fields), ""), None
    steps = range(near_start(recording, step), step + 1)
    for at, write in recording.scan(steps, {ev.CellWritten, ev.ValueSet}, False):
        if isinstance(write, ev.ValueSet) and write.id == kind.id and cause is None:
            return next((name for name, new in write.new.items() if new != write.old[name]), field)
        if isinstance(write, ev.CellWritten) and write.id == kind.id and cause in (None, at - write.cause):
            field, cause = write.field, at - write.cause
        elif cause is not None:
            break
    return field


def question_about(recording: Recording, step: int, entity: int, what: str, find: Find) -> Question:
    """`what` is a field such as Position.x, an id such as Moving or (Eats, Apple), or empty."""
    names, storage, what = recording.catalog, recording.state_at(step).storage, what.strip()
    if resource := resource_of(storage, entity):
        if what in ("", names.id(resource)):
            return question_of_resource(recording, step, entity, names.registry.kinds[resource[0]])
        if own := names.registry.kinds[resource[0]].find(what):
            return Question(step, entity, resource, own.name)
    elif (absent := absent_resource(names, storage, entity)) and (
        what in ("", absent.name) or absent.find(what)
    ):
        return Question(step, entity, absent.id)
    if not what:
        return Question(step, entity)
    kinds, pair, field = kinds_by_spelling(names), _PAIR.fullmatch(what), ""
    if pair or what in kinds or "." not in what:
        name, target = (pair[1].strip(), pair[2].strip()) if pair else (what, "*")
        if name not in kinds:
            sorts = names.registry.sorts("component, tag or relationship")
            raise EcsError(f"“{name}” is no {sorts}.{names.registry.suggestion(name, kinds)}")
        kind = kinds[name]
        if pair and not kind.is_relationship:
            raise EcsError(f"{kind.name} is no relationship, so it has no target.")
        targets = None if target == "*" else entities_called(target, names, find)
    else:
        named = named_field(what, names, find)
        kind, targets, field = names.registry.kinds[named.kind], named.targets, named.field.name
    if not kind.is_relationship:
        return Question(step, entity, kind.id, field)
    held = storage.targets(entity, kind.index) if storage.index.is_alive(entity) else []
    meant = [one for one in held if targets is None or one in targets] or sorted(targets or [EVERY])
    return Question(step, entity, (kind.index, meant[-1]), field if meant[-1] > 0 else "")
