"""shared-write: a system writes a value that several rows share through a prefab or a parent."""

from collections import Counter
from functools import partial

from ... import events as ev
from ...events.ids import Id
from ...events.terms import Term
from ...narration import facts, wording
from ...narration.dialect import dialect
from ...storage.inheritance import owner_of
from .check import Check, Words
from .frame import Act, Frame


class SharedWrite(Check):
    kind = "shared-write"
    needs = ("visits",)

    def look_at(self, frame: Frame) -> None:
        writable = ("out", "inout") if dialect(self.names).guards_shared else ("out", "inout", "default")
        for first, handed_out in frame.shared_fields.items():
            terms: dict[tuple[int, int, Id], Term] = {}  # by callback, source and id
            rows = Counter[tuple[int, Id]]()
            for act, term in handed_out:
                call, read = act.place.callback, act.event
                assert call and isinstance(read, ev.Read)
                key = act.step, read.entity, read.id
                if not term.source and term.access in writable and key not in terms:
                    terms[key] = term
                    rows[read.entity, read.id] += call.count
            for act in frame.acts_of[first] if terms else ():
                write = act.event
                if not isinstance(write, ev.CellWritten) or repr(write.old) == repr(write.new):
                    continue
                if term_ := terms.get((act.place.callback_step, write.entity, write.id)):
                    sharers = rows[write.entity, write.id]
                    if sharers < 2 and term_.up == "IsA":  # other instances see the change too
                        sharers = self._heirs(frame, act, write)
                    if sharers > 1:
                        words = partial(self._words, act, write, term_, sharers)
                        sites = write.site, self.names.systems[act.place.system].site
                        self.report((act.place.system, write.id), act.step, words, sites, (write.entity,))

    def _heirs(self, frame: Frame, act: Act, write: ev.CellWritten) -> int:
        storage = frame.storage_at(act)
        return sum(
            table.count
            for table in storage.tables.values()
            if table.has_base and table.count and not storage.is_prefab(first := table.entity_cells[0])
            if first != write.entity and owner_of(storage, first, write.id) == write.entity
        )

    def _words(self, act: Act, write: ev.CellWritten, term: Term, sharers: int) -> Words:
        names = self.names
        old, new = wording.field_change(names, write.id, write.field, write.old, write.new)
        owner = names.entity(write.entity)
        what = (
            f"{self.at(act.place.system, write.site)} changes {names.field(write.id, write.field)} "
            f"from {old} to {new}, but that value is {owner}'s, and {sharers:,} entities share it. "
            "It changes for them all."
        )
        return what, self.say(facts.SharedWrite(write.id, write.entity, term.up == "IsA"))
