"""write-overwritten: all that one system does to a field is replaced by another before anyone reads it."""

from functools import partial
from itertools import chain
from typing import NamedTuple, TypeAlias

import numpy as np

from ... import events as ev
from ...events.fields import Array, Field, Value
from ...events.ids import Id
from ...narration import facts, wording
from ...query.terms_on_ids import mentions, required_kinds
from ...recording.recording import Recording
from .check import Check, Words
from .field_access import access_of, reads_after
from .field_writes import FieldWrites, writes_to
from .finding import Severity
from .frame import Act, Frame, Write
from .reading import Readers, as_array
from .row_tests import are_owners
from .source.sources import Sources

_Key: TypeAlias = tuple[int, Id, str]  # a system or an observer, and a field that it writes


class _Replaced(NamedTuple):
    """The last values that one author leaves, each with the write that follows it."""

    writes: FieldWrites
    last: Array  # positions in `writes`
    following: Array

    @property
    def entities(self) -> Array:
        entities: Array = self.writes.entities[self.last]
        return entities

    def steps(self, positions: Array) -> Array:
        steps: Array = np.array([act.step for act in self.writes.acts])[self.writes.made_by[positions]]
        return steps

    def replacers(self) -> list[Act]:
        return [self.writes.acts[at] for at in np.unique(self.writes.made_by[self.following]).tolist()]


class WriteOverwritten(Check):
    kind = "write-overwritten"
    needs = ("visits",)
    trusts_callbacks = True

    def __init__(self, recording: Recording, sources: Sources) -> None:
        super().__init__(recording, sources)
        self._readers = Readers(self.names, sources)
        self._useful: set[_Key] = set()  # some value of theirs has been read, or has outlasted its frame
        self._reported: dict[tuple[int, Id], str] = {}  # the field that stands for all of its id

    def look_at(self, frame: Frame) -> None:
        self._frame, useful, open_ = frame, self._useful, dict[_Key, None]()
        runs = [frame.acts_of[one.first] for one in frame.sections if one.kind in ("system", "sync")]
        for act in chain.from_iterable(runs):
            event = act.event
            if type(event) is ev.ColumnWritten or type(event) is ev.CellWritten:
                if (key := (act.place.author, event.id, event.field)) not in useful:
                    open_[key] = None
            elif type(event) is ev.ValueSet and (author := act.place.author) != ev.NO_SYSTEM:
                open_ |= {key: None for name in event.new if (key := (author, event.id, name)) not in useful}
        by_id: dict[Id, list[Act]] = {}
        for act in chain.from_iterable(runs) if open_ else ():
            if isinstance(act.event, Write):
                by_id.setdefault(act.event.id, []).append(act)
        for key in open_:
            field = self.names.registry.fields_of(key[1])[key[2]]
            replaced = None if key[0] == ev.NO_SYSTEM else self._replaced(key[0], by_id[key[1]], field)
            if replaced is None or self._is_used(key, replaced):
                useful.add(key)
                if self._reported.get(key[:2]) == key[2]:
                    del self._reported[key[:2]]
                    self.withdraw(key)
            else:
                self._take(key, replaced)

    def _replaced(self, author: int, acts: list[Act], field: Field) -> _Replaced | None:
        """Return None if one of its values outlasts the frame. Of a field of bytes, a part may."""
        if field.native is bytes or all(act.place.author == author for act in acts):
            return None
        writes = writes_to(self._frame, acts, field)
        authors = np.array([act.place.author for act in writes.acts], int)[writes.made_by]
        order = np.lexsort((writes.made_by, writes.entities))
        entities, is_own = writes.entities[order], authors[order] == author
        has_next = np.append(entities[1:] == entities[:-1], False)
        if not is_own.any() or (is_own & ~has_next).any():
            return None
        ends = np.flatnonzero(is_own[:-1] & ~is_own[1:])
        return _Replaced(writes, order[ends], order[ends + 1])

    def _is_used(self, key: _Key, replaced: _Replaced) -> bool:
        author, id_, name = key
        own = [act for act in replaced.writes.acts if act.place.author == author]
        if reads_after(self.names, self.sources, author, id_, name, max(act.event.site for act in own)):
            return True
        replacers = replaced.replacers()
        if not self.names.holds("operations") and not self._are_given_all(own, replacers):
            return True
        return (
            any(self._may_build_on(act, id_, name) for act in replacers)
            or self._only_clears(key, replaced)
            or self._is_read(id_, name, replaced)
        )

    def _are_given_all(self, own: list[Act], replacers: list[Act]) -> bool:
        """A trace has no write that changes nothing, so a default for the other rows would not show."""
        given, replaced = (
            np.concatenate(
                [*map(self._frame.given, {a.place.section.first: a.place.section for a in acts}.values())]
            )
            for acts in (own, replacers)
        )
        return bool(np.isin(given, replaced).all())

    def _may_build_on(self, write: Act, id_: Id, name: str) -> bool:
        if (author := write.place.author) == ev.NO_SYSTEM:  # a merge, and the value was made before it
            return True
        terms = [term for term in self.names.systems[author].terms if mentions(term, id_)]
        if not self.names.holds("reads"):
            terms = [term for term in terms if term.access == "out"]
        # Without a term, only a set() shows all that it is made of. A column may be a view that was kept.
        is_set = isinstance(write.event, ev.ValueSet) and self.names.holds("reads")
        has_column = any(term.on_entity or term.source for term in terms)
        return bool(self._readers.terms(author, id_, name)) or not (has_column or is_set)

    def _only_clears(self, key: _Key, replaced: _Replaced) -> bool:
        """It writes zeros for all whom the others may come to, as `grounded = False` before a test does."""
        author, id_, name = key
        systems = self.names.systems
        if (
            replaced.writes.new[replaced.last].any()
            or name in access_of(self.names, self.sources, systems[author], id_).reads
        ):
            return False
        needed = required_kinds(systems[author].terms) - {id_[0]}
        return all(needed <= required_kinds(systems[act.place.author].terms) for act in replaced.replacers())

    def _is_read(self, id_: Id, name: str, replaced: _Replaced) -> bool:
        frame, entities = self._frame, replaced.entities  # these rise
        starts, stops = replaced.steps(replaced.last), replaced.steps(replaced.following)
        first, last = int(starts.min()), int(stops.max())
        readings = [
            (one.act.step, one.entities)
            for section in frame.sections
            if section.stop > first and section.first < last
            for one in self._readers.readings(frame, section, id_, name)
        ]
        for step, run in frame.observer_runs:
            if terms := self._readers.terms(run.system, id_, name):
                is_own = not any(term.source or term.up for term in terms)
                readings.append((step, (run.entity,) if is_own else None))
        for step, read in readings:
            if first <= step < last:
                at = slice(None) if read is None else _places(entities, as_array(read))
                if ((starts[at] <= step) & (step < stops[at])).any():
                    return True
        return False

    def _take(self, key: _Key, replaced: _Replaced) -> None:
        writes, last, following = replaced
        old, new = writes.old[last], writes.new[last]
        is_lost = (old != new) & (new != writes.new[following]) & (new == new)
        is_lost &= ~self._are_first_values(key[1], replaced.entities, old)
        if not is_lost.any() or self._reported.setdefault(key[:2], key[2]) != key[2]:
            return
        at, after = last[is_lost][0], following[is_lost][0]
        lost, by = writes.act(at), writes.act(after)
        values = writes.old.item(at), writes.new.item(at), writes.new.item(after)
        unseen = self._unseen_readers(lost, by)
        words = partial(self._words, key, lost, by, writes.entities.item(at), values, unseen)
        sites = lost.event.site, by.event.site, self.names.systems[key[0]].site
        severity: Severity = "note" if unseen else "warning"
        topic = "reads early", *key[:2]  # it may have built on the value that is about to be replaced
        self.report(key, lost.step, words, sites, replaced.entities[is_lost], severity, topic)

    def _are_first_values(self, id_: Id, entities: Array, old: Array) -> Array:
        """The value that a new component starts with is no change."""
        is_first: Array = old == 0
        if is_first.any():
            at_start = self._frame.rows_before(self._frame.sections[0])
            is_first[is_first] = ~are_owners(at_start, entities[is_first], id_)
        return is_first

    def _unseen_readers(self, lost: Act, by: Act) -> bool:
        """Say whether a system runs in between whose lookups are not recorded."""
        return not self.names.holds("reads") and any(
            lost.step < one.first < by.place.section.first and isinstance(one.opener, ev.SystemStarted)
            for one in self._frame.sections
        )

    def _words(
        self, key: _Key, lost: Act, by: Act, entity: int, values: tuple[Value, Value, Value], unseen: bool
    ) -> Words:
        names, (author, id_, name), other = self.names, key, by.place.author
        old, new = wording.field_change(names, id_, name, *values[:2])
        final = wording.field_change(names, id_, name, *values[1:])[1]
        unread = (
            "Nothing reads it in between"
            if names.holds("reads")
            else "No query reads it in between" + (", though a lookup may" if unseen else "")
        )
        what = (
            f"{self.at(author, lost.event.site)} changes {names.entity(entity)}'s {names.field(id_, name)} "
            f"from {old} to {new}, and later in the frame {self.at(other, by.event.site)} replaces that with "
            f"{final}. {unread}. The same happens to every change that {names.system(author)} makes to it."
        )
        both = f"let {names.system(other)} build on the value that it finds"
        if lost.place.observer or by.place.observer:
            return what, f"If both should count, {both}, or keep the change in a component of its own."
        return (
            what,
            f"If the change should stay, {self.say(facts.Reorder(author, 'after', other))}. Or {both}.",
        )


def _places(rising: Array, wanted: Array) -> Array:
    """Return every position of the wanted entities. One that is replaced twice has two."""
    starts, stops = rising.searchsorted(wanted), rising.searchsorted(wanted, "right")
    counts = stops - starts
    places: Array = np.repeat(stops - counts.cumsum(), counts) + np.arange(counts.sum())
    return places
