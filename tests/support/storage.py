"""Storage as plain data, to compare a world with its replay or with another world."""

from ecstep.ecs.record import attach
from ecstep.events import ROOT
from ecstep.recording.loading import Loader
from ecstep.recording.recording import Recording


def record_steps(world):
    """Like `record`, but without variables. Those of a test's own harness take eight times as long."""
    recording = Recording()
    attach(world, recording.append)
    return recording


def checked_recording(events):
    loader = Loader(Recording(), lambda: events)
    loader.add(events)
    return loader.finish()


def live(world):
    return world._core.storage


def replayed(recording):
    return recording.state_at(len(recording) - 1).storage


def events(recording, kind=object):
    return [event for event in recording.events(0, len(recording)) if isinstance(event, kind)]


def _rows(store):
    columns = [(field.id, field.name, store.values_of(field).tobytes()) for field in store.fields]
    return store.entities[: store.count].tolist(), columns


def _outside_tables(storage):
    return {
        "sparse": {kind: (_rows(sparse), dict(sparse.targets)) for kind, sparse in storage.sparse.items()},
        "children": {parent: list(children) for parent, children in storage.children.items()},
        "alive": sorted(storage.index.living().tolist()),
    }


def dump(storage):
    """Everything: table order, row order, capacities, values and the entity index."""
    # A Selection skips the table between Parent and its depth, where a loop allocates the first two rows.
    tables = [(t.id, t.type, max(t.capacity, 2), _rows(t)) for t in storage.tables.values()]
    return {"tables": tables, **_outside_tables(storage)}


def dump_by_entity(storage):
    """Goes through the index, so it is also right in the middle of a move."""
    places = {}
    for entity in storage.index.living().tolist():
        table, row = storage.table_of(entity), storage.row_of(entity)
        if table.id != ROOT:
            places[entity] = table.id, row, [table.cells[field][row] for field in table.fields]
    return {"tables": list(storage.tables), "places": places, **_outside_tables(storage)}


def assert_consistent(storage):
    index, registry = storage.index, storage.registry
    assert sum(table.count for table in storage.tables.values()) == len(index)
    listed = {}
    for table in storage.tables.values():
        assert all(index.is_alive(target) for kind, target in table.type if target and kind != registry.depth)
        for row, entity in enumerate(table.entities[: table.count].tolist()):
            assert index.is_alive(entity)
            assert (storage.table_of(entity).id, storage.row_of(entity)) == (table.id, row)
            if table.has_parent:
                assert table.targets(registry.depth)
                listed.setdefault(table.cells[registry.parent_value][row], set()).add(entity)
    assert listed == {parent: set(children) for parent, children in storage.children.items()}
    assert all(map(index.is_alive, listed))
    for sparse in storage.sparse.values():
        assert sparse.rows == {e: row for row, e in enumerate(sparse.entities[: sparse.count].tolist())}
        assert all(map(index.is_alive, sparse.rows))
        assert all(index.is_alive(target) for targets in sparse.targets.values() for target in targets)
