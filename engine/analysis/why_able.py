"""Why a system is or is not able to get an entity, where its access is known and its loop is not seen."""

from collections.abc import Iterator

from .. import events as ev
from ..events.ids import NO_ID, Id
from ..narration import access_facts, facts, say, wording
from ..narration.dialect import dialect
from ..query.terms_on_ids import matches, mentions
from ..recording.order import must_precede
from ..recording.recording import Recording
from . import history
from .abilities import (
    SystemRun,
    absent_resource,
    can_write,
    has_whole_world,
    last_start,
    queries_of,
    query_name,
    query_obstacles,
    resource_of,
    run_near,
    runs_in,
    state_behind,
    why_no_run,
    why_run_is_skipped,
)
from .facts import ids_after
from .reasons import NO_REASON, Reason, command_for, may_decide, sync_place

_MOST_COMMANDS = 3


def why_able(recording: Recording, step: int, system: ev.SystemDeclared, entity: int) -> list[Reason]:
    """The verdict is about the system's run that is nearest to the step, within its frame.

    Without an entity, it is only about whether the system runs.
    """
    outline = recording.outline
    following = outline.neighbour(step, "frame", True) if outline.section_at(step).kind == "setup" else None
    question = _Question(recording, step, system, entity, outline.frame_at(following or step))
    return [*(question.reasons() if entity else question.of_running())]


class _Question:
    def __init__(
        self, recording: Recording, step: int, system: ev.SystemDeclared, entity: int, frame: int
    ) -> None:
        self.recording, self.step, self.system, self.entity = recording, step, system, entity
        self.names, self.frame = recording.catalog, frame
        self.name, self.queries = self.names.entity(entity), queries_of(system)
        self.runs = runs_in(recording, frame, system.system)

    def reasons(self) -> Iterator[Reason]:
        if not self.runs:
            yield from self._without_run(None)
            return
        run = run_near(self.runs, self.step)
        if run.skip:
            yield from self._without_run(run)
        else:
            yield from self._of_run(run)
        is_able = self._is_able(run)
        if others := [one for one in self.runs if self._is_able(one) != is_able]:
            numbers = wording.listed([f"{self.runs.index(one) + 1:,}" for one in others])
            runs, verdict = "runs" if others[1:] else "run", "is not" if is_able else "is"
            yield Reason(f"In {runs} {numbers} of that frame, it {verdict} able to.", others[0].first)

    def of_running(self) -> Iterator[Reason]:
        name, when = self.system.name, f"in {wording.frame_name(self.frame)}"
        if started := [one for one in self.runs if not one.skip]:
            times = f" {len(started):,} times" if started[1:] else ""
            yield Reason(f"{name} runs{times} {when}.", run_near(started, self.step).first)
        else:
            yield from self._absence(f"{name} does not run {when}", self.runs[-1] if self.runs else None)

    def _verdict(self, is_able: bool, run: SystemRun | None) -> str:
        which = (
            f", in run {self.runs.index(run) + 1:,} of {len(self.runs):,}" if run and self.runs[1:] else ""
        )
        able = "able" if is_able else "not able"
        return f"{self.system.name} is {able} to get {self.name} in {wording.frame_name(self.frame)}{which}"

    def _is_able(self, run: SystemRun) -> bool:
        if run.skip:
            return False
        if has_whole_world(self.system):
            ends = (at for steps in run.steps() for at in (steps[0], steps[-1]))
            return any(self.recording.rows_at(at).index.is_alive(self.entity) for at in ends)
        return bool(self._as_resource(run) or run.queries_with(self.recording, self.entity))

    def _as_resource(self, run: SystemRun) -> Id | None:
        held = resource_of(self.recording.rows_at(run.first), self.entity)
        return held if held and any(mentions(term, held) for term in self.system.resources) else None

    # It does not run

    def _absence(self, verdict: str, run: SystemRun | None) -> Iterator[Reason]:
        recording, at = self.recording, run.first if run else self.step
        skip = run.skip if run else None
        why = why_run_is_skipped(self.names, skip) if skip else why_no_run(recording, self.frame, self.system)
        yield Reason(f"{verdict}: {why}.", run.first if run else None)
        if skip and (state := state_behind(recording, skip, at)):
            yield Reason(state)
        if (not skip or skip.why == "phase") and (
            rule := say(access_facts.PhaseRule(self.system.phase), self.names)
        ):
            yield Reason(rule)
        start = run.first if run else recording.outline.steps_of(self.frame, self.frame).start
        if last := last_start(recording, start, self.system.system):
            yield Reason(f"It last ran in {wording.frame_name(last.frame)}.", last.first)

    def _without_run(self, run: SystemRun | None) -> Iterator[Reason]:
        yield from self._absence(self._verdict(False, run), run)
        at = run.first if run else self.step
        for query in range(len(self.queries)):
            if not self._is_beyond(query):
                obstacles = self._obstacles(query, at)
                verdict = (
                    f"would not match {self.name}: {obstacles}" if obstacles else f"would match {self.name}"
                )
                yield Reason(f"{self._label(query)} {verdict}.")
        if filters := say(access_facts.ChangeFilters(self.system.system), self.names):
            yield Reason(f"The recording cannot show {filters}.")
        if run:
            yield from self._waiting(run, {})

    # It runs

    def _of_run(self, run: SystemRun) -> Iterator[Reason]:
        system, storage = self.system, self.recording.rows_at(run.first)
        is_able, found = self._is_able(run), run.queries_with(self.recording, self.entity)
        verdict, resource = self._verdict(is_able, run), resource_of(storage, self.entity)
        if has_whole_world(system):
            why = "it has access to the whole world" if is_able else f"{self.name} is not alive"
            yield Reason(f"{verdict}: {why}.", run.first)
        elif held := self._as_resource(run):
            use = "read and write" if can_write(system.resources, held) else "read"
            yield Reason(f"{verdict}: it asks for that resource, and can {use} it.", run.first)
        elif not found and absent_resource(self.names, storage, self.entity):
            yield Reason(f"{verdict}: that resource does not exist then.", run.first)
        elif resource and not found:
            yield Reason(f"{verdict}: it does not ask for that resource.", run.first)
        elif not self.queries:
            yield Reason(f"{verdict}: it has no query.", run.first)
        else:
            yield Reason(f"{verdict}.", min(found.values(), default=run.first))
            yield from (self._of_query(query, run, query in found) for query in range(len(self.queries)))
            yield from self._waiting(run, found)
        deeds = [*self._deeds(run)]
        yield from deeds
        if is_able and not deeds:
            changes = f"It changes nothing of {self.name}"
            if found:
                filters = say(access_facts.UnseenFilters(system.system), self.names)
                changes += f", and may have passed over it: the recording cannot show {filters}"
            yield Reason(f"{changes}.")
        elif found and (filters := say(access_facts.ChangeFilters(system.system), self.names)):
            yield Reason(f"The recording cannot show {filters}.")
        if not (resource or has_whole_world(system)):
            yield from self._since(run, found)

    def _label(self, query: int) -> str:
        return f"Its {query_name(self.names, self.system, query)}"

    def _is_beyond(self, query: int) -> bool:
        return bool(self.system.beyond) and not any(term.on_entity for term in self.queries[query])

    def _obstacles(self, query: int, step: int) -> str:
        return query_obstacles(
            self.names, self.recording.rows_at(step), self.queries[query], self.entity
        ).text

    def _of_query(self, query: int, run: SystemRun, is_found: bool) -> Reason:
        label, obstacles = self._label(query), self._obstacles(query, run.first)
        verdict = f"{label} {'matches' if is_found else 'does not match'} {self.name}"
        if self._is_beyond(query):
            why = "" if is_found else f". ecstep cannot say which part fails, as it uses {self.system.beyond}"
            return Reason(f"{verdict}{why}.")
        if is_found:
            return Reason(f"{verdict}{f'. {NO_REASON}: by its own rules, {obstacles}' if obstacles else ''}.")
        if obstacles:
            return Reason(f"{verdict}: {obstacles}.")
        if not self.recording.rows_at(run.first).ids_of(self.entity):
            return Reason(f"{verdict}: it has no components.")
        return Reason(f"{verdict}. {NO_REASON}: by its own rules, every term holds.")

    def _waiting(self, run: SystemRun, found: dict[int, int]) -> Iterator[Reason]:
        """Tell of the commands that would have changed what a query matches, had they landed."""
        recording, names, entity = self.recording, self.names, self.entity
        state = recording.state_at(run.first)
        pending = [command for entry in state.waiting if (command := command_for(entry, entity))]
        if not pending or not state.storage.index.is_alive(entity):
            return
        ids = state.storage.ids_of(entity)
        promised = ids_after(state.storage, ids, pending)

        def takes(query: int, held: frozenset[Id] | None) -> bool:
            return bool(held) and matches(state.storage, self.queries[query], held or ids, entity)

        queries = (one for one in range(len(self.queries)) if not self._is_beyond(one))
        changed = next((one for one in queries if takes(one, ids) != takes(one, promised)), None)
        if changed is None:
            return
        deciding = [
            one for one in pending if may_decide(one, self.queries[changed], names.registry)
        ] or pending
        landing, first = recording.outline.neighbour(run.first, "sync", True), deciding[0]
        actions = wording.listed([f"“{wording.action(names, one)}”" for one in deciding], _MOST_COMMANDS)
        yield Reason(
            f"At its turn, {actions} from {wording.at(names, first.system, first.site)} "
            f"{'are' if deciding[1:] else 'is'} still waiting to land {sync_place(recording, landing)}. "
            f"After that, its {query_name(names, self.system, changed)} "
            f"{'matches' if takes(changed, promised) else 'no longer matches'} {self.name}.",
            landing,
        )
        if why := why_not_landed(recording, first.system, self.system):
            yield Reason(why)

    def _since(self, run: SystemRun, found: dict[int, int]) -> Iterator[Reason]:
        if self.step in next(run.steps()):
            return
        if found and not self.recording.rows_at(self.step).index.is_alive(self.entity):
            yield Reason(f"At this step, {self.name} is not alive.")
            return
        for query in range(len(self.queries)):
            obstacles = self._obstacles(query, self.step)
            if not self._is_beyond(query) and bool(obstacles) == (query in found):
                label = f"At this step, its {query_name(self.names, self.system, query)}"
                if obstacles:
                    yield Reason(f"{label} does not match {self.name}: {obstacles}.")
                elif self._obstacles(query, run.first):
                    late = ", but it has already had its turn" if run is self.runs[-1] else ""
                    yield Reason(f"{label} matches {self.name}{late if run.first < self.step else ''}.")

    def _deeds(self, run: SystemRun) -> Iterator[Reason]:
        """What it does to the entity is all that shows that it has used it."""
        recording, names = self.recording, self.names
        wanted = history.EntitySet(frozenset({self.entity}))
        steps = [one for at in run.steps() for one in history.mentions(recording, wanted, at.start, at.stop)]
        events = [(one.step, recording.event(one.step)) for one in steps if one.is_history]
        if writes := [(step, event) for step, event in events if isinstance(event, ev.Write)]:
            (step, first), ids = writes[0], wording.all_of(names.id(event.id) for _, event in writes)
            whose = "" if ids == self.name else f"{self.name}'s "
            yield Reason(f"It changes {whose}{ids}{self._place(first.site)}.", step)
        commands = [
            (step, command)
            for step, event in events
            if isinstance(event, ev.Enqueued | ev.BulkEnqueued)
            if (command := command_for(event.command, self.entity))
        ]
        commands.sort(key=lambda one: one[1].id != NO_ID and names.spec(one[1].id).of_engine)
        if born := next(((step, event) for step, event in events if self.entity in event.created), None):
            yield Reason(
                f"It {dialect(names).verb('create')}s {self.name}{self._place(born[1].site)}.", born[0]
            )
        elif commands and (held := resource_of(recording.rows_at(commands[0][0]), self.entity)):
            step, command = commands[0]
            yield Reason(
                f"Its commands lead to a change of {names.id(held)}{self._place(command.site)}.", step
            )
        elif commands:
            actions = [f"“{wording.action(names, one)}”" for _, one in commands]
            step, first_command = commands[0]
            text = f"Its commands lead to {wording.listed(actions, _MOST_COMMANDS)} for {self.name}"
            yield Reason(f"{text}{self._place(first_command.site)}.", step)
        elif events and not writes:
            step, event = events[0]
            verb = "delete" if self.entity in event.deleted else "change"
            yield Reason(f"It {dialect(names).verb(verb)}s {self.name}.", step)

    def _place(self, site: int) -> str:
        return f" ({wording.place(self.names, site)})" if site else ""


def why_not_landed(recording: Recording, writer: int, reader: ev.SystemDeclared) -> str:
    """Say why no sync point stands between a system whose commands are waiting and a later one."""
    names = recording.catalog
    if writer in (ev.NO_SYSTEM, reader.system) or names.systems[writer].phase != reader.phase:
        return ""
    pair = f"{reader.name} after {names.system(writer)}"
    if must_precede(names, writer, reader.system):
        how = say(access_facts.OrderWithoutSync(), names)
        return f"The program orders {pair}, but asks for no sync point between them{how and f', {how}'}."
    cure = say(facts.Reorder(reader.system, "after", writer), names)
    return f"Nothing orders {pair}, so no sync point stands between them. To get one, {cure}."
