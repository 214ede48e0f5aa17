"""unobserved-write: a column write changes a value that an OnSet observer or hook waits for."""

from functools import partial

from ... import events as ev
from ...events.ids import Id
from ...narration import facts, wording
from ...query.terms_on_ids import failing_singletons, matches, mentions
from ...storage.storage import Storage
from .check import Check, Words
from .field_access import Access, access_of
from .frame import Act, ColumnWrite, Frame

_OWN_VALUE = ("OnAdd", "OnSet")


class UnobservedWrite(Check):
    kind = "unobserved-write"
    needs = ()
    trusts_callbacks = True

    def look_at(self, frame: Frame) -> None:
        start = frame.sections[0].opener
        disabled = start.disabled if isinstance(start, ev.FrameStarted) else ()
        waiting = [one for one in self.names.systems if "OnSet" in one.events and one.system not in disabled]
        if not waiting:
            return
        last_told = {(run.id, run.entity): step for step, run in frame.observer_runs if run.why == "OnSet"}
        watchers: dict[tuple[Id, str], list[ev.SystemDeclared]] = {}
        for act in frame.acts:
            write, run = act.event, act.place.observer
            if not isinstance(write, ColumnWrite) or (run and run.id == write.id and run.why in _OWN_VALUE):
                continue  # an observer may adjust the very value that it is told about
            if (key := (write.id, write.field)) not in watchers:
                watchers[key] = [
                    one for one in waiting if _waits_for(one, write.id) and self._may_care(one, *key)
                ]
            declared = [one for one in watchers[key] if self.names.declared_at.get(one.system, 0) <= act.step]
            if not declared:
                continue
            untold = [
                one for one in _changed(frame, act, write) if last_told.get((write.id, one), 0) < act.step
            ]
            end = frame.rows_at_end
            missed = {one.system: found for one in declared if (found := _matching(one, untold, end))}
            if missed:
                self._report(act, write, missed)

    def _access(self, observer: ev.SystemDeclared, id_: Id) -> Access:
        return access_of(self.names, self.sources, observer, id_)

    def _may_care(self, observer: ev.SystemDeclared, id_: Id, field: str) -> bool:
        """One that reads none of the fields may care about any change."""
        access = self._access(observer, id_)
        return access.may_read(field) or not access.reads

    def _report(self, act: Act, write: ColumnWrite, missed: dict[int, list[int]]) -> None:
        systems = self.names.systems
        readers = [one for one in missed if write.field in self._access(systems[one], write.id).reads]
        observers = readers or list(missed)
        entities = list(dict.fromkeys(entity for one in observers for entity in missed[one]))
        words = partial(self._words, act, write, entities[0], observers, bool(readers))
        cause = act.place.author, write.id
        self.report(cause, act.step, words, (write.site,), entities, "warning" if readers else "note")

    def _words(self, act: Act, write: ColumnWrite, entity: int, observers: list[int], is_read: bool) -> Words:
        names, field, who = (
            self.names,
            self.names.field(write.id, write.field),
            wording.all_systems(self.names, observers),
        )
        it, s = ("it", "s") if len(observers) == 1 else ("they", "")
        what = (
            f"{self.at(act.place.author, write.site)} changes {names.entity(entity)}'s {field} as a column. "
            f"That is no event, so {who} {'does' if s else 'do'} not run."
        )
        shared = act.place.callback.shared if act.place.callback else ()
        term = next((one.term for one in shared if (one.source, one.id) == (entity, write.id)), None)
        cure = self.say(facts.Announce(write.id, term))
        if is_read:
            return what, f"After the write, {cure}."
        return f"{what} ecstep cannot see that {it} read{s} this field.", (
            f"If {it} need{s} only other fields, nothing is wrong, and announcing the write would repeat "
            f"{'its' if s else 'their'} work each time. If {it} need{s} {field}, then after the write {cure}."
        )


def _waits_for(observer: ev.SystemDeclared, id_: Id) -> bool:
    return any(
        term.on_entity and term.access != "filter" and term.operator != "not" and mentions(term, id_)
        for term in observer.terms
    )


def _changed(frame: Frame, act: Act, write: ColumnWrite) -> list[int]:
    if isinstance(write, ev.CellWritten):
        return [] if write.lost or repr(write.old) == repr(write.new) else [write.entity]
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
