"""What an entity's queued commands mean for the systems that look for it."""

from collections.abc import Hashable

from ... import events as ev
from ...events.ids import Id
from ...events.registry import Registry
from ...events.terms import Term
from ...query.terms_on_ids import failing_terms, find, matches, mentions
from ...recording.catalog import Catalog
from ...storage.storage import Storage
from ..facts import added_id, ids_after


def gives(command: ev.Command, term: Term, registry: Registry) -> Id | None:
    """Return the id by which the command would satisfy the term, if it would."""
    ids = (command.id, added_id(command, registry)) if command.op in ("add", "set") else ()
    return next((id_ for id_ in ids if mentions(term, id_)), None)


class Queued:
    """What commands would make of the rows of one moment. Each system asks the same, so it remembers."""

    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._ids_after: dict[Hashable, frozenset[Id] | None] = {}

    def ids_after(self, ids: frozenset[Id], commands: list[ev.Command]) -> frozenset[Id] | None:
        registry = self._storage.registry
        key = ids, *[(one.op, one.id, added_id(one, registry)) for one in commands]
        if key not in self._ids_after:
            self._ids_after[key] = ids_after(self._storage, ids, commands)
        return self._ids_after[key]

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
        if not waiting or (then := self.ids_after(ids, waiting)) is None or not matches(storage, terms, then):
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
