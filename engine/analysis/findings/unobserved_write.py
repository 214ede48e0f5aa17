"""unobserved-write: a column write changes a value that an OnSet observer or hook waits for."""

from functools import partial

from ... import events as ev
from ...events.ids import Id
from ...query.terms_on_ids import failing_singletons, matches, mentions
from ...storage.storage import Storage
from .advice import all_systems
from .check import Check, Words
from .frame import Act, Frame

_ColumnWrite = ev.CellWritten | ev.ColumnWritten
_OWN_VALUE = ("OnAdd", "OnSet")


class UnobservedWrite(Check):
    kind = "unobserved-write"

    def look_at(self, frame: Frame) -> None:
        waiting = [one for one in self.names.systems if "OnSet" in one.events]
        if not waiting:
            return
        last_told = {(run.id, run.entity): step for step, run in frame.observer_runs if run.why == "OnSet"}
        end = self.recording.state_at(frame.sections[-1].stop - 1).storage
        watchers: dict[tuple[Id, str], list[ev.SystemDeclared]] = {}
        for act in frame.acts:
            write, run = act.event, act.place.observer
            if not isinstance(write, _ColumnWrite) or (run and run.id == write.id and run.why in _OWN_VALUE):
                continue  # an observer may adjust the very value that it is told about
            if (key := (write.id, write.field)) not in watchers:
                watchers[key] = [
                    one for one in waiting if _waits_for(one, write.id) and self._uses(one, *key)
                ]
            declared = [one for one in watchers[key] if self.names.declared_at.get(one.system, 0) <= act.step]
            if not declared:
                continue
            untold = [
                one for one in _changed(frame, act, write) if last_told.get((write.id, one), 0) < act.step
            ]
            missed = {one.system: found for one in declared if (found := _matching(one, untold, end))}
            if missed:
                entities = list(dict.fromkeys(one for found in missed.values() for one in found))
                words = partial(self._words, act, write, entities[0], list(missed))
                self.report((act.place.author, write.id), act.step, words, (write.site,), entities)

    def _uses(self, observer: ev.SystemDeclared, id_: Id, field: str) -> bool:
        """One that names none of the fields may care about any change."""
        named = (self.sources.attributes_in_system(observer.site) or set()) & self.names.registry.fields_of(
            id_
        ).keys()
        return not named or field in named

    def _words(self, act: Act, write: _ColumnWrite, entity: int, observers: list[int]) -> Words:
        names, label = self.names, self.names.id(write.id)
        what = (
            f"{self.at(act.place.author, write.site)} changes {names.entity(entity)}'s "
            f"{names.field(write.id, write.field)} as a column. That is no event, so "
            f"{all_systems(names, observers)} {'does' if len(observers) == 1 else 'do'} not run."
        )
        if names.is_inferred:
            return what, f"After the write, call ecs_modified or modified<{label}>(), or use set."
        call = act.place.callback
        if terms := [
            one.term for one in (call.shared if call else ()) if (one.source, one.id) == (entity, write.id)
        ]:
            return (
                what,
                f"After the write, call it.src({terms[0]}).modified({label}), or use set() on that entity.",
            )
        if names.registry.kinds[write.id[0]].spec.singleton:
            return what, f"After the write, call world.singleton({label}).modified({label}), or use set()."
        return (
            what,
            f"After the write, call modified({label}) on each entity that changed, "
            "or on an it.select(...) of all of them, or use set().",
        )


def _waits_for(observer: ev.SystemDeclared, id_: Id) -> bool:
    return any(
        term.on_entity and term.access != "filter" and term.operator != "not" and mentions(term, id_)
        for term in observer.terms
    )


def _changed(frame: Frame, act: Act, write: _ColumnWrite) -> list[int]:
    if isinstance(write, ev.CellWritten):
        return [write.entity] * (not write.lost and repr(write.old) != repr(write.new))
    entities, old, new = frame.entities_written(act, write), write.old, write.new
    differs = (old != new) & ((old == old) | (new == new))  # NaN over NaN is no change
    changed: list[int] = entities[differs[: len(entities)]].tolist()
    return changed


def _matching(observer: ev.SystemDeclared, entities: list[int], storage: Storage) -> list[int]:
    """One that is deleted, or no longer matches by the end of the frame, has missed nothing."""
    if failing_singletons(observer.terms, storage):
        return []
    verdicts: dict[frozenset[Id], bool] = {}

    def holds(ids: frozenset[Id]) -> bool:
        if ids not in verdicts:
            verdicts[ids] = observer.role == "hook" or matches(storage, observer.terms, ids)
        return verdicts[ids]

    return [one for one in entities if storage.index.is_alive(one) and holds(storage.ids_of(one))]
