"""command-overridden: a command is undone by another, or batching changes the outcome."""

from collections.abc import Iterator
from functools import partial

from ... import events as ev
from ...events.ids import Id, ids_overlap
from ...narration import facts, wording
from ...query.terms_on_ids import mentions
from ...storage.graph import TableGraph
from ...storage.operations import Operations
from ...storage.storage import Storage
from ..facts import added_id
from .check import Check, Words
from .frame import Frame
from .merges import MergeRecord
from .outdated_sets import OutdatedSets
from .queued_changes import changes_state

MOST_TO_RERUN = 5_000


class CommandOverridden(Check):
    kind = "command-overridden"
    needs = ("commands",)

    def look_at(self, frame: Frame) -> None:
        for merge in frame.merges:
            self._frame, self._merge = frame, merge
            explained = set()
            for entity, commands in merge.by_entity.items():
                for earlier, later in _conflicts(merge.rows, commands) if len(commands) > 1 else ():
                    explained.add(entity)
                    self._take(earlier, later)
            during = range(merge.sync.first, merge.sync.stop)
            has_observers = any(step in during for step, _ in frame.observer_runs)
            # The rerun has no observers, and none of a real program's hooks and traits.
            if self.names.holds("operations") and not has_observers:
                self._compare_with_queue_order(explained)

    def _take(self, earlier: ev.Command, later: ev.Command) -> None:
        merge, step = self._merge, self._merge.queued_at[later.number]
        if (step, later.site) in self._frame.derived(OutdatedSets).explained or (
            earlier.written and self._has_served(earlier, later)
        ):
            return
        if earlier.system == later.system and self._is_running_total(earlier, later):
            return
        cause = earlier.system, later.system, earlier.id[0], later.op in ("add", "set")
        words = partial(self._conflict_words, merge, earlier, later)
        self.report(cause, step, words, (earlier.site, later.site), merge.stands_for(later.entity))

    def _is_running_total(self, earlier: ev.Command, later: ev.Command) -> bool:
        flows = [flow for name in later.values or () if (flow := self.sources.flow(later.site, name))]
        if not any(flow.running_in for flow in flows):
            return False
        first, second = (
            self._frame.queued_by[self._merge.queued_at[one.number]].place for one in (earlier, later)
        )
        return first.callback is second.callback or any(flow.runs_across_calls for flow in flows)

    def _has_served(self, written: ev.Command, remove: ev.Command) -> bool:
        """A value that was written at once is lost only if it was meant to stay, and nobody saw it."""
        names, merge, entity = self.names, self._merge, written.entity
        first, last = merge.queued_at[written.number], merge.queued_at[remove.number]
        if self._frame.last_get.get((entity, written.id), 0) >= first:
            return True
        needed = [
            term for term in names.systems[written.system].terms if term.on_entity and term.operator == "and"
        ]
        if any(
            mentions(term, written.id) for term in needed
        ):  # it keeps up what is there, and renews nothing
            ids = merge.rows.ids_of(entity)
            if not changes_state(names, merge.rows, written.system, ids, merge.by_entity[entity]):
                return True
        for section in merge.earlier:
            system = names.systems[section.system]
            has_columns = any(term.on_entity and mentions(term, written.id) for term in system.terms)
            if section.first > first and has_columns and isinstance(section.opener, ev.SystemStarted):
                named = self.sources.attributes_in_system(system.site)
                if named is None or named & (written.values or {}).keys() or section.first > last:
                    return True
        return False

    def _describe(self, command: ev.Command) -> str:
        names = self.names
        values = f" ({wording.values(names, command.id, command.values)})" if command.values else ""
        return f"“{wording.action(names, command)}”{values} from {self.at(command.system, command.site)}"

    def _conflict_words(self, merge: MergeRecord, earlier: ev.Command, later: ev.Command) -> Words:
        names, is_removed = self.names, later.op in ("remove", "clear")
        what = (
            f"On {names.entity(earlier.entity)}, {self._describe(earlier)} is "
            f"{'undone' if is_removed else 'overwritten'} by {self._describe(later)} in the same merge."
        )
        if earlier.system == later.system:
            return (
                what,
                "Only the last value counts. Work out one value for each entity first, and queue that alone.",
            )
        waiting = self._systems_waiting(merge, earlier, later) if is_removed else []
        if is_removed and not waiting:
            return (
                what,
                f"If it should stay, {self.say(facts.Reorder(later.system, 'before', earlier.system))}.",
            )
        id_ = added_id(earlier, names.registry)
        return what, self.say(facts.CommandOverridden(earlier.system, later.system, id_, waiting))

    def _systems_waiting(self, merge: MergeRecord, earlier: ev.Command, later: ev.Command) -> list[int]:
        """Return those between the two commands whose query the first would satisfy."""
        names, ids = self.names, merge.rows.ids_of(earlier.entity)
        steps = range(merge.queued_at[earlier.number], merge.queued_at[later.number])
        return [
            section.system
            for section in merge.earlier
            if section.first in steps
            for command, _ in merge.queued.awaited(
                names.systems[section.system].terms,
                ids,
                merge.waiting_for(earlier.entity, section.first),
            )
            if command is earlier
        ]

    def _compare_with_queue_order(self, explained: set[int]) -> None:
        """Apply the same queue to a copy of the storage without batching, and look for another outcome."""
        merge = self._merge
        batches = {entity: commands for entity, commands in merge.by_entity.items() if len(commands) > 1}
        only_adds = all(command.op in ("add", "set") for command in merge.commands)
        if not batches or only_adds or len(merge.commands) > MOST_TO_RERUN:
            return
        operations = Operations(TableGraph(self.recording.state_at(merge.sync.first).storage.copy()))
        for command in merge.commands:
            if operations.storage.index.is_alive(command.entity):
                values = None if command.written else command.values
                why = (
                    None if command.op == "remove" else operations.refusal(command.entity, command.id, values)
                )
                if why == "dies-with-target":
                    operations.delete(command.entity)
                elif not why:
                    operations.apply(command.op, command.entity, command.id, values, "merge")
        batched = self.recording.state_at(merge.sync.stop - 1).storage
        for entity, commands in batches.items():
            outcomes = [self._outcome(storage, entity) for storage in (batched, operations.storage)]
            if entity not in explained and outcomes[0] != outcomes[1]:
                sites = tuple(dict.fromkeys(command.site for command in commands))
                words = partial(self._batching_words, commands, *outcomes)
                self.report(sites, merge.sync.first, words, sites, merge.stands_for(entity))

    def _outcome(self, storage: Storage, entity: int) -> str:
        if not storage.index.is_alive(entity):
            return "deleted"
        parts = []
        for id_ in sorted(id_ for id_ in storage.ids_of(entity) if id_[0] != storage.registry.depth):
            kind = storage.registry.kinds[id_[0]]
            fields = storage.read(entity, id_) if kind.fields and not kind.spec.built_in else {}
            values = ", ".join(f"{name}={value!r}" for name, value in fields.items())
            parts.append(self.names.id(id_) + (f"({values})" if values else ""))
        return f"with {', '.join(parts) or 'nothing'}"

    def _batching_words(self, commands: list[ev.Command], batched: str, in_order: str) -> Words:
        what = (
            f"The commands for {self.names.entity(commands[0].entity)} are folded at the first of them, "
            f"which leaves it {batched}. In queue order it would end {in_order}. "
            f"They are {wording.listed([self._describe(command) for command in commands])}."
        )
        return what, "Do not rely on their order: drop one of them, or put a sync point between them."


def _conflicts(storage: Storage, commands: list[ev.Command]) -> Iterator[tuple[ev.Command, ev.Command]]:
    """Yield each of one entity's commands that a later one undoes or overwrites, with that one."""
    pending: dict[Id, list[ev.Command]] = {}  # adds and sets that would make a difference
    undone: dict[Id, tuple[ev.Command, ev.Command]] = {}
    for command in commands:
        if command.op == "delete":
            return
        if command.op in ("remove", "clear"):
            for id_ in [id_ for id_ in pending if command.op == "clear" or ids_overlap(id_, command.id)]:
                if others := [earlier for earlier in pending.pop(id_) if earlier.system != command.system]:
                    undone[id_] = others[-1], command
        elif command.written:
            if command.id[0] != storage.registry.parent:
                pending.setdefault(command.id, []).append(command)
        elif command.values or not storage.has(command.entity, command.id):
            if storage.registry.kinds[command.id[0]].spec.exclusive:  # its target is its one value
                for rival in [id_ for id_ in pending if id_[0] == command.id[0] and id_ != command.id]:
                    if (other := pending.pop(rival)[0]).system != command.system:
                        yield other, command
            earlier = pending.setdefault(command.id, [])
            yield from [(other, command) for other in earlier[-3:] if _values_differ(other, command)][-1:]
            earlier.append(command)
    yield from undone.values()


def _values_differ(a: ev.Command, b: ev.Command) -> bool:
    first, second = a.values or {}, b.values or {}
    return any(repr(first[name]) != repr(second[name]) for name in first.keys() & second.keys())  # NaN too
