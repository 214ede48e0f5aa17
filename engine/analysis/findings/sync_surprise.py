"""sync-surprise: a merge wakes a system, which then sees a change in the same frame only by luck."""

from functools import partial
from itertools import islice

from ... import events as ev
from ...events.ids import NO_ID, Id
from ...events.terms import Term
from ...narration import facts, wording
from ...query.sync_rules import queues, reads
from ...query.terms_on_ids import mentions
from .check import Check, Words
from .frame import Frame
from .merges import MergeRecord


class SyncSurprise(Check):
    kind = "sync-surprise"
    needs = ()
    trusts_callbacks = True

    def look_at(self, frame: Frame) -> None:
        for merge in frame.merges:
            if any(isinstance(section.opener, ev.SystemStarted) for section in merge.later):
                self._check(frame, merge)

    def _check(self, frame: Frame, merge: MergeRecord) -> None:
        names, events = self.names, self.recording.events(merge.sync.first, merge.sync.stop)
        created = [event for event in events if isinstance(event, ev.TableCreated) and event.woke]
        earlier = [names.systems[section.system] for section in merge.earlier]
        announced = [term.ids[0] for system in earlier for term in system.terms if queues(term)]
        for section in merge.later:
            # One whose place is after this sync point will go on seeing the changes in time.
            if not (isinstance(section.opener, ev.SystemStarted) and section.opener.woken):
                continue
            system = names.systems[section.opener.system]
            table = next((event for event in created if system.name in event.woke), None)
            wanted = [term for term in system.terms if reads(term)]
            if table and not any(id_ == NO_ID or mentions(term, id_) for id_ in announced for term in wanted):
                step, cause = self._cause(frame, merge, system, table)
                given = [(term, id_) for term in system.terms if (id_ := merge.queued.brings(cause, term))]
                words = partial(self._words, system, table, step, cause, given)
                sites, topic = (system.site, cause.site), ("misses rows", system.system)
                self.report(system.system, section.first, words, sites, (), "note", topic)

    def _cause(
        self, frame: Frame, merge: MergeRecord, system: ev.SystemDeclared, table: ev.TableCreated
    ) -> tuple[int, ev.Command]:
        """Prefer a command that gives what the system asks for, then the line that made the table."""
        commands = [(merge.queued_at[one.number], one) for one in merge.commands]
        for step, entry in frame.queued_by_observers(merge.sync).items():
            commands += [(step, one) for one in islice(ev.unpack(entry), 1)]
        return max(
            commands,
            key=lambda one: (
                any(merge.queued.brings(one[1], term) for term in system.terms),
                one[1].site == table.site,
            ),
        )

    def _system_behind(self, queued_at: int, command: ev.Command) -> int:
        """An observer's query makes no sync point, so go back to the system that set it off."""
        return next((one for one in self.commands_behind(queued_at) if not one.round), command).system

    def _words(
        self,
        system: ev.SystemDeclared,
        table: ev.TableCreated,
        step: int,
        cause: ev.Command,
        terms: list[tuple[Term, Id]],
    ) -> Words:
        names = self.names
        what = (
            f"{self.at(system.system, system.site)} runs in this frame only by luck: "
            f"it was inactive until the merge of “{wording.action(names, cause)}” for "
            f"{names.entity(cause.entity)}, "
            f"from {self.at(cause.system, cause.site)}, created {wording.store(names, table.table)}. "
            "From now on it will see such changes a frame late."
        )
        id_, is_filter = (terms[0][1], terms[0][0].access == "filter") if terms else (NO_ID, False)
        wait = facts.Wait(system.system, id_, False, is_filter)
        return what, self.say(facts.SyncSurprise(self._system_behind(step, cause), wait))
