"""Why a system does or does not get an entity."""

from collections.abc import Collection

from .. import events as ev
from ..narration import facts, say, wording
from ..narration.dialect import dialect
from ..query.terms_on_ids import matches as query_matches
from ..recording.catalog import Catalog
from ..recording.recording import Recording
from ..recording.sections import Section
from ..storage.storage import Storage
from . import history
from .abilities import query_obstacles
from .facts import ids_after
from .obstacles import where_terms_lie, why_skipped, why_sources_fail, why_terms_fail
from .reasons import NO_REASON, Reason, command_for, may_decide, sync_place
from .row_replay import PLACES_ROWS
from .turns import Turn, turn_of, why_cut_short, why_not_called
from .why_able import why_able

_MOST_COMMANDS = 5


def why_entity(recording: Recording, step: int, system: ev.SystemDeclared, entity: int) -> list[Reason]:
    """The verdict is what the system's turn in this frame shows. Its terms only give the reason."""
    if recording.catalog.holds("access"):
        return why_able(recording, step, system, entity)
    question = _Question(recording, step, system, entity)
    turn = turn_of(recording, step, system, entity)
    if turn and turn.given_at is not None:
        return question.given(turn, turn.given_at)
    if not (system.beyond or any(term.on_entity for term in system.terms)):
        return [Reason(f"{system.name}'s query asks for no entity, so it gets none.")]
    if turn and (absence := why_not_called(recording, turn, system)):
        return question.not_called(absence)
    if system.beyond and not (turn and turn.is_seen):
        return question.unknown(turn)
    return question.not_given(turn) if turn else question.as_it_stands(question.obstacles_at(step))


class _Question:
    def __init__(self, recording: Recording, step: int, system: ev.SystemDeclared, entity: int) -> None:
        self.recording, self.step, self.system, self.entity = recording, step, system, entity
        self.names = recording.catalog
        self.name = self.names.entity(entity)
        self.yes, self.no = f"{system.name} gets {self.name}", f"{system.name} does not get {self.name}"

    def obstacles_at(self, step: int) -> list[str]:
        return obstacles_to(self.names, self.recording.state_at(step).storage, self.system, self.entity)

    def given(self, turn: Turn, callback: int) -> list[Reason]:
        verdict = f"{self.yes} in frame {turn.start.frame:,}"
        if self.system.beyond:
            return [Reason(f"{verdict}. {no_reason_for(self.system)}", callback)]
        if then := self.obstacles_at(callback):
            return [Reason(f"{verdict}. {NO_REASON}: by its own rules, {then[0]}.", callback)]
        if now := self.obstacles_at(self.step):
            reasons = [Reason(f"{verdict}: at its turn, every term holds.", callback), *self._now(now, turn)]
        else:
            reasons = self.as_it_stands(now)
        return reasons + self._caveat(turn)

    def not_called(self, absence: str) -> list[Reason]:
        reasons = [Reason(f"{self.no}: {absence}.")]
        if self.system.beyond:
            return reasons
        besides = [Reason(f"Besides, {obstacle}.") for obstacle in self.obstacles_at(self.step)]
        return reasons + (besides or [Reason(f"Every term of its query holds for {self.name}.")])

    def not_given(self, turn: Turn) -> list[Reason]:
        verdict, section = f"{self.no} in frame {turn.start.frame:,}", turn.section
        at = section.first if section else None
        if self.system.beyond:
            return [Reason(f"{verdict}. {no_reason_for(self.system)}", at), *self._unrecorded()]
        now = self.obstacles_at(self.step)
        # An immediate system, or a new Parent, can change the answer while the turn lasts.
        then = (self.obstacles_at(section.first) or self.obstacles_at(section.stop - 1)) if section else now
        if not then:
            if cause := why_cut_short(self.recording, turn) or self._moved_past(turn):
                return [Reason(f"{verdict}: {cause}.", at)]
            return [Reason(f"{verdict}. {NO_REASON}: by its own rules, every term holds.", at)]
        if then == now:
            return self.as_it_stands(now) + self._caveat(turn)
        reasons = [Reason(f"{verdict}: at its turn, {obstacle}.", at) for obstacle in then]
        return reasons + self._now(now, turn) + self._caveat(turn)

    def unknown(self, turn: Turn | None) -> list[Reason]:
        """Only the system's writes are left as evidence, and it may write an entity that it does not get."""
        system = self.system.name
        reasons = [
            Reason(
                f"ecstep cannot say whether {self.yes}: the recording does not show its loop, "
                f"and its query uses {self.system.beyond}."
            )
        ]
        if turn and turn.section:
            write = self._first_touch(turn.section, (ev.CellWritten, ev.ColumnWritten))
            changes = f"none of {self.name}'s values" if write is None else f"a value of {self.name}"
            reasons.append(Reason(f"In frame {turn.start.frame:,}, {system} changes {changes}.", write))
        return reasons + self._unrecorded()

    def as_it_stands(self, obstacles: list[str]) -> list[Reason]:
        """This is for a step at which the query says what it does at the system's turn."""
        if obstacles:
            return [*(Reason(f"{self.no}: {obstacle}.") for obstacle in obstacles), *self._merge(False)]
        storage, every = self.recording.state_at(self.step).storage, wording.period(self.system)
        ids = storage.ids_of(self.entity)
        notes = where_terms_lie(self.names, storage, self.system.terms, ids, self.entity)
        if every:
            notes.append(f"But {self.system.name} has a timer, and runs only {every}.")
        return [Reason(f"{self.yes}: every term holds."), *map(Reason, notes), *self._merge(True)]

    def _now(self, obstacles: list[str], turn: Turn) -> list[Reason]:
        if obstacles:
            reasons = [Reason(f"At this step, {obstacle}.") for obstacle in obstacles]
        elif turn.section and turn.section.stop <= self.step:
            reasons = [Reason(f"Every term holds now, but {self.system.name} has already had its turn.")]
        else:
            reasons = [Reason("At this step, every term holds.")]
        return reasons + self._merge(not obstacles)

    def _merge(self, matches: bool) -> list[Reason]:
        if not self.recording.state_at(self.step).storage.index.is_alive(self.entity):
            return []
        return _after_the_merge(self.recording, self.step, self.system, self.entity, matches)

    def _caveat(self, turn: Turn) -> list[Reason]:
        text = f"The recording does not show {self.system.name}'s own loop, so this follows from its query."
        return [] if turn.is_seen else [Reason(text)]

    def _unrecorded(self) -> list[Reason]:
        storage = self.recording.state_at(self.step).storage
        ids = storage.ids_of(self.entity) if storage.index.is_alive(self.entity) else frozenset()
        values = {
            one: storage.read(self.entity, one) if storage.registry.fields_of(one) else {} for one in ids
        }
        gaps = say(facts.Unrecorded(self.system.system, self.entity, values), self.names)
        return [*map(Reason, gaps.splitlines())]

    def _moved_past(self, turn: Turn) -> str:
        if turn.section and self.system.immediate and self._first_touch(turn.section, PLACES_ROWS):
            mode = dialect(self.names).immediate
            return f"it is {mode}, and during its turn {self.name} moves to where no callback comes"
        return ""

    def _first_touch(self, section: Section, kinds: Collection[type]) -> int | None:
        wanted = history.EntitySet(frozenset({self.entity}))
        found = history.mentions(self.recording, wanted, section.first, section.stop)
        return next((one.step for one in found if type(self.recording.event(one.step)) in kinds), None)


def no_reason_for(system: ev.SystemDeclared) -> str:
    return f"{NO_REASON}, because it cannot evaluate a query that uses {system.beyond}."


def gets(names: Catalog, storage: Storage, system: ev.SystemDeclared, entity: int) -> bool:
    """Say whether the system's query matches the entity, or one of them if it has several."""
    if names.holds("access"):
        asking = (terms for terms in system.queries if any(term.on_entity for term in terms))
        return any(not query_obstacles(names, storage, terms, entity).terms for terms in asking)
    return any(term.on_entity for term in system.terms) and not obstacles_to(names, storage, system, entity)


def obstacles_to(names: Catalog, storage: Storage, system: ev.SystemDeclared, entity: int) -> list[str]:
    """Return what keeps the system's query from matching the entity."""
    if not storage.index.is_alive(entity):
        return [f"{names.entity(entity)} is not alive"]
    ids = storage.ids_of(entity)
    if skipped := why_skipped(names, system.terms, ids, entity):
        return [skipped]
    failing = why_terms_fail(names, storage, system.terms, ids, entity)
    failing += why_sources_fail(names, storage, system.terms)
    return failing or ([] if ids else [f"it has no ids, so it is in {wording.store(names, ev.ROOT)}"])


def _after_the_merge(
    recording: Recording, step: int, system: ev.SystemDeclared, entity: int, matches: bool
) -> list[Reason]:
    names, state, outline = recording.catalog, recording.state_at(step), recording.outline
    if not state.waiting and not state.sync:
        return []
    name = names.entity(entity)
    landing = outline.section_at(step).first if state.sync else outline.neighbour(step, "sync", True)
    pending = [command for entry in state.waiting if (command := command_for(entry, entity))]
    if state.sync:  # a batch applies commands before their turn
        ids = state.storage.ids_of(entity)
        pending = [] if ids_after(state.storage, ids, pending) == ids else pending
    deciding = [command for command in pending if may_decide(command, system.terms, names.registry)]
    lands = "lands in this merge" if state.sync else f"lands {sync_place(recording, landing)}"
    reasons = [
        Reason(
            f"“{wording.action(names, command)}” from {wording.at(names, command.system, command.site)} "
            f"is in the queue, and {lands}.",
            None if state.sync else landing,
        )
        for command in deciding[:_MOST_COMMANDS]
    ]
    if len(deciding) > _MOST_COMMANDS:
        reasons.append(Reason(f"The queue holds {len(deciding) - _MOST_COMMANDS:,} more of that sort."))
    if landing is None:
        return reasons
    end = outline.section_at(landing).stop - 1
    will_match = not obstacles_to(names, recording.state_at(end).storage, system, entity)
    if will_match != matches:
        merge = "this merge" if state.sync else "that merge" if reasons else "the next merge"
        will = "get" if will_match else "no longer get"
        reasons.append(Reason(f"After {merge}, {system.name} will {will} {name}.", None if reasons else end))
    elif deciding and not matches:
        promised = ids_after(state.storage, state.storage.ids_of(entity), pending)
        if promised is not None and query_matches(state.storage, system.terms, promised, entity):
            reasons.append(
                Reason(f"But a later command undoes it, so even then {system.name} will not get {name}.")
            )
    return reasons
