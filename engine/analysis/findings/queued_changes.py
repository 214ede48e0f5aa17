"""What an entity's queued commands mean for the systems that look for it."""

from collections.abc import Hashable
from itertools import chain

from ... import events as ev
from ...events.ids import Id
from ...events.registry import Registry
from ...events.terms import Term
from ...query.terms_on_ids import failing_terms, find, matches, mentions
from ...recording.catalog import Catalog
from ...storage.inheritance import bases
from ...storage.storage import Storage
from ..facts import added_id, ids_after


def gives(command: ev.Command, term: Term, registry: Registry) -> Id | None:
    """Return the id by which the command would satisfy the term, if it would."""
    if command.op not in ("add", "set"):
        return None
    if mentions(term, command.id):
        return command.id
    id_ = added_id(command, registry)
    return id_ if id_ != command.id and mentions(term, id_) else None


class Queued:
    """What commands would make of the rows of one moment. Each system asks the same, so it remembers."""

    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._ids_after: dict[Hashable, tuple[frozenset[Id] | None, list[ev.Command]]] = {}
        self._kinds: dict[frozenset[Id], set[int]] = {}

    def ids_after(self, ids: frozenset[Id], commands: list[ev.Command]) -> frozenset[Id] | None:
        key = ids, tuple(map(id, commands))
        if (known := self._ids_after.get(key)) is None:  # it holds on to them, so no other gets their id
            known = self._ids_after[key] = ids_after(self._storage, ids, commands), commands
        return known[0]

    def _may_match(self, terms: tuple[Term, ...], ids: frozenset[Id]) -> bool:
        """Most queries need a kind that neither the ids nor their bases have, which is quick to see."""
        if (kinds := self._kinds.get(ids)) is None:
            inherited = map(self._storage.ids_of, bases(self._storage, ids))
            kinds = self._kinds[ids] = {kind for kind, _ in chain(ids, *inherited)}
            kinds.add(self._storage.registry.child_of)  # which a Parent stands for
        for term in terms:
            is_needed = term.operator == "and" and term.on_entity and term.up != "ChildOf"
            if is_needed and len(term.ids) == 1 and term.ids[0][0] not in kinds:
                return False
        return True

    def brings(self, command: ev.Command, term: Term) -> Id | None:
        """Do the same as `gives`, but also for a command that links the entity to a prefab or a parent."""
        registry = self._storage.registry
        if id_ := term.own and gives(command, term, registry):
            return id_
        links = registry.is_a, registry.child_of
        if command.op in ("add", "set") and added_id(command, registry)[0] in links:
            found = find(self._storage, term, self.ids_after(frozenset(), [command]) or frozenset())
            return found and found.id
        return None

    def awaited(
        self, terms: tuple[Term, ...], ids: frozenset[Id], waiting: list[ev.Command]
    ) -> list[tuple[ev.Command, Term]]:
        """If a query misses the entity only because adds are still queued, return those with their terms."""
        storage = self._storage
        then = self.ids_after(ids, waiting) if waiting else None
        if then is None or not self._may_match(terms, then) or not matches(storage, terms, then):
            return []
        lacking = [term for term in failing_terms(storage, terms, ids) if term.operator == "and"]
        return [(command, term) for command in waiting for term in lacking if self.brings(command, term)]


def changes_state(
    names: Catalog, storage: Storage, system: int, ids: frozenset[Id], commands: list[ev.Command]
) -> bool:
    """Say whether the system takes away an id that its own query needs, as a state machine does."""
    then = ids_after(storage, ids, [one for one in commands if one.system == system])
    needed = [term for term in names.systems[system].terms if term.on_entity and term.operator == "and"]
    return then is not None and any(mentions(term, id_) for id_ in ids - then for term in needed)
