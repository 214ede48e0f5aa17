"""dead-reference: a field still holds an entity that has died, and a system keeps looking it up."""

from functools import partial
from typing import NamedTuple

from ... import events as ev
from ...events.fields import Field
from ...narration import facts, wording
from ...recording.recording import Recording
from .check import Check, Words
from .frame import Act, Frame
from .source.sources import Sources

_FRAMES = 3


class _Holder(NamedTuple):
    entity: int
    field: Field


class DeadReference(Check):
    kind = "dead-reference"
    needs = ("operations",)

    def __init__(self, recording: Recording, sources: Sources) -> None:
        super().__init__(recording, sources)
        self._frames_in_a_row: dict[int, int] = {}  # for each dead entity that the last frame looked up

    def look_at(self, frame: Frame) -> None:
        lookups: dict[int, Act] = {}
        for act in frame.acts if any(kind.holds_entities for kind in self.names.registry.kinds) else ():
            if act.place.author != ev.NO_SYSTEM and (dead := _dead_looked_up(frame, act)):
                lookups.setdefault(dead, act)
        self._frames_in_a_row = {dead: self._frames_in_a_row.get(dead, 0) + 1 for dead in lookups}
        for dead, act in lookups.items():
            if self._frames_in_a_row[dead] >= _FRAMES and (holders := self._holders(act, dead)):
                holder = max(holders, key=lambda one: frame.is_own_row(act, one.entity))
                entities = [one.entity for one in holders if one.field is holder.field]
                cause, words = (
                    (holder.field.id[0], holder.field.name),
                    partial(self._words, act, dead, holder),
                )
                self.report(cause, act.step, words, (act.event.site,), entities, "note")

    def _holders(self, act: Act, dead: int) -> list[_Holder]:
        storage = self.recording.state_at(act.step).storage
        return [
            _Holder(entity, field)
            for store in (*storage.tables.values(), *storage.sparse.values())
            for field in (store.columns if store.count else ())
            if field.holds_entity
            for entity in store.entities[: store.count][store.values_of(field) == dead].tolist()
        ]

    def _words(self, act: Act, dead: int, holder: _Holder) -> Words:
        names, death = self.names, getattr(act.event, "death", None)
        name, label = names.entity(dead), names.label(holder.field)
        is_known = death and death.is_known
        fate = (
            f"{wording.at(names, death.system, death.site)} has deleted" if death and is_known else "is dead"
        )
        what = (
            f"{names.entity(holder.entity)}'s {label} still holds {name}, which {fate}. "
            f"{self.at(act.place.author, act.event.site)} looks it up for the third frame in a row, "
            "and finds nothing."
        )
        return what, (
            f"A field keeps its value when that entity dies. Ask {self.say(facts.Lookup('is_alive'))} where "
            f"{label} is tested, and then clear it or choose another. Or use a relationship, whose pair goes "
            "with its target."
        )


def _dead_looked_up(frame: Frame, act: Act) -> int:
    match act.event:
        case ev.Missed(death=ev.Death(), entity=entity):
            return entity
        case ev.Read(verb="targets" | "parent" | "children", entity=entity):
            return 0 if frame.is_new(entity) or frame.storage_at(act).index.is_alive(entity) else entity
    return 0
