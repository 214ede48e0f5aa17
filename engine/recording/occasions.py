"""Find the change that a step is a part or a consequence of.

A queued change has its command as its cause. One that is made at once has no step of its own, and the step
that names it may come last: children are deleted before their parent, and OnRemove runs before the removal.
"""

from collections.abc import Callable

from .. import events as ev
from ..events.ids import Id
from .recording import Recording

_REACH = 50_000  # steps
_PROGRAM = ev.SystemStarted | ev.CallbackStarted | ev.RowReached  # as causes, they name no change
_DETACHES = ev.SparseRemoved | ev.ChildUnlinked
_DYING = _DETACHES | ev.EntityDeleted | ev.EntitiesDeleted
_Test = Callable[[ev.Event], bool]


def led_by(recording: Recording, step: int) -> int | None:
    """Return the step that led to this one. Unlike its recorded cause, that may be a later step."""
    cause = recording.cause_of(step)
    if cause is None or isinstance(recording.event(cause), _PROGRAM):
        return _occasion(recording, step, cause) or cause
    return cause


def _occasion(recording: Recording, step: int, cause: int | None) -> int | None:
    event, catalog = recording.event(step), recording.catalog
    section, registry = recording.outline.section_at(step), catalog.registry

    def first(test: _Test, steps: range, passes: _Test) -> int | None:
        """Only steps with the same cause count, which leaves out those of observers, and rules out a ring."""
        for other in steps[:_REACH]:
            if recording.cause_of(other) == cause:
                found = recording.event(other)
                if test(found) and (found.site == event.site or isinstance(event, ev.ObserverStarted)):
                    return other
                if not (passes(found) or isinstance(found, ev.ObserverStarted)):
                    break
        return None

    def is_on_its_line(other: ev.Event) -> bool:
        return other.site == event.site

    def later(test: _Test, passes: _Test = is_on_its_line) -> int | None:
        return first(test, range(step + 1, section.stop), passes)

    def earlier(test: _Test) -> int | None:
        return first(test, range(step - 1, section.first - 1, -1), is_on_its_line)

    def own_deletion(entity: int) -> int | None:
        return later(lambda other: entity in other.deleted, lambda other: isinstance(other, _DETACHES))

    def changed(move: ev.RowMoved) -> set[Id]:
        return set(catalog.types[move.source]) ^ set(catalog.types[move.table])

    def brings_base(other: ev.Event) -> bool:
        if isinstance(other, ev.RowMoved):
            return any(kind == registry.is_a for kind, _ in changed(other))
        return isinstance(other, ev.RowsMoved | ev.EntitiesSpawned)

    def reparents(other: ev.Event) -> bool:
        if isinstance(other, ev.RowMoved):
            return any(kind in (registry.child_of, registry.parent) for kind, _ in changed(other))
        return isinstance(other, ev.ValueSet) and other.id[0] == registry.parent

    match event:
        case (
            ev.EntityDeleted(cascade_from=target)
            | ev.EntitiesDeleted(cascade_from=target)
            | ev.RowsMoved(deleted_target=target)
        ) if target:
            return later(lambda other: target in other.deleted)
        case ev.EntityDeleted() if not catalog.holds("operations"):  # only the deaths are seen
            parent = dict(catalog.types[event.table]).get(registry.child_of, 0)
            if (
                isinstance(before := recording.event(step - 1), ev.ChildUnlinked)
                and before.child == event.entity
            ):
                parent = before.parent
            return later(lambda other: parent in other.deleted, lambda other: isinstance(other, _DYING))
        case ev.TableDeleted(target=target):
            return later(lambda other: target in other.deleted) or earlier(
                lambda other: target in other.deleted
            )
        case ev.ObserverStarted(why="OnRemove"):
            return later(lambda other: _takes_from(other, event.entity, event.id), lambda _: True)
        case ev.TableCreated(table=table) | ev.TableGrown(table=table):
            return later(lambda other: _fills(other, table))
        case ev.SparseRemoved():
            return own_deletion(event.entity) or later(lambda other: event.id[1] in other.deleted)
        case ev.ChildUnlinked():
            return own_deletion(event.child) or earlier(reparents)
        case ev.ChildLinked():
            return earlier(reparents)
        case ev.EntityCreated() if event.original:
            return earlier(brings_base)
        case ev.ValueSet() if event.base:
            return earlier(lambda other: _gives_to(other, event.entity))
        case ev.ColumnWritten() if event.base:
            return earlier(lambda other: _fills(other, event.store))
        case ev.RowMoved() if all(kind == registry.depth for kind, _ in changed(event)):
            return earlier(reparents)
        case ev.RowMoved(source=ev.ROOT):
            return earlier(
                lambda other: (
                    isinstance(other, ev.EntityCreated)
                    and other.entity == event.entity
                    and other.original > 0
                )
            )
    return None


def _takes_from(event: ev.Event, entity: int, id_: Id) -> bool:
    if isinstance(event, ev.RowsMoved | ev.EntitiesDeleted):
        return entity in event.entities
    if isinstance(event, ev.ChildLinked):
        return event.child == entity
    if isinstance(event, ev.SparseRemoved | ev.SparseInserted):  # a new pair may replace the old
        return event.entity == entity and event.id[0] == id_[0]
    return isinstance(event, ev.RowMoved | ev.EntityDeleted) and event.entity == entity


def _gives_to(event: ev.Event, entity: int) -> bool:
    return isinstance(event, ev.RowMoved | ev.SparseInserted) and event.entity == entity


def _fills(event: ev.Event, table: int) -> bool:
    if isinstance(event, ev.RowsMoved):
        return table in event.tables
    return isinstance(event, ev.RowMoved | ev.EntitiesSpawned) and event.table == table
