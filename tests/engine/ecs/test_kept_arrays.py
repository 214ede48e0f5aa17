"""A write through an array that the program has kept from an earlier callback is a step like any other."""

import numpy as np
import pytest

from ecstep import OnAdd, World, load, record
from ecstep import events as ev
from ecstep.ecs.commands import paths
from ecstep.ecs.handles.iterator import Iter
from ecstep.recording.codec import encode
from support import conformance
from support.folders import CASES
from support.storage import dump, events, live, record_steps, replayed

KEEPERS = {
    "asarray": np.asarray,
    "a slice of it": lambda column: np.asarray(column)[:1],
    "asarray of a slice": lambda column: np.asarray(column[:1]),
    "a memoryview": memoryview,
    "frombuffer": lambda column: np.frombuffer(column, float),
}


def keeping(w, keep=np.asarray):
    kept = []
    w.world.system("Position", name="Keep")(lambda it: kept or kept.append(keep(it[w.Position].x)))
    return kept


def writes(w):
    """Each write's system or None, its line, and its values."""
    found = []
    for step, event in enumerate(events(w.recording)):
        if isinstance(event, ev.CellWritten):
            cause = w.recording.cause_of(step)
            author = cause and w.recording.catalog.system(w.recording.event(cause).system)
            found.append((author, ev.split_site(event.site)[1], event.old, event.new, event.lost))
    return found


@pytest.mark.parametrize("keep", KEEPERS.values(), ids=KEEPERS)
def test_the_write_belongs_to_the_system_that_made_it(w, keep):
    kept = keeping(w, keep)

    def Late(it):
        kept[0][0] += 100

    w.world.system("")(Late)
    w.world.system("Position", name="Show")(len)
    w.world.progress()
    w.world.progress()
    line = Late.__code__.co_firstlineno
    assert writes(w) == [("Late", line, 1, 101, None), ("Late", line, 101, 201, None)]
    assert dump(replayed(w.recording)) == dump(live(w.world))


def test_an_observer_and_the_main_loop_may_write_too(w):
    kept = [np.asarray(it[w.Position].x) for it in w.world.query("Position")]
    w.world.observer("Moving", [OnAdd], name="Nudge")(lambda it: kept[0].__setitem__(0, 7))
    kept[0][0] = 5
    w.world.entity().add(w.Moving)
    kept[0][0] = 9
    w.world.progress()
    assert [write[2:4] for write in writes(w)] == [(1, 5), (5, 7), (7, 9)]
    assert writes(w)[1][0] == "Nudge" and not writes(w)[2][0]


def test_a_write_after_the_table_has_grown_or_gone_is_lost(w, tmp_path):
    mother = w.world.entity()
    w.world.entity().set(w.Position, x=8).child_of(mother)
    kept = [np.asarray(it[w.Position].x) for it in w.world.query("Position")]
    w.world.spawn(50, w.Position)
    mother.delete()
    w.once(lambda it: [column.__setitem__(0, 100) for column in kept])
    assert [write[-1] for write in writes(w)] == ["reallocated", "stale"]
    w.recording.save(tmp_path / "run.ecstep")
    assert dump(replayed(load(tmp_path / "run.ecstep"))) == dump(live(w.world))


def test_only_arrays_that_are_held_stay_watched_and_each_column_once(w):
    kept, watches = [], w.world._core.recorder.watches
    w.world.system("Position")(lambda it: kept.append(np.asarray(it[w.Position].x)))
    for _ in range(5):
        w.world.progress()
    assert [watch.field.name for held in watches.by_store.values() for watch in held] == ["x"]
    del kept[1:]
    watches.close()
    assert watches.by_store
    kept.clear()
    watches.close()
    assert not watches.by_store


@pytest.mark.slow
@pytest.mark.parametrize("is_vectorised", [False, True])
@pytest.mark.parametrize(
    "suite", ["bulk", "commands", "immediate", "observers", "prefabs", "sparse", "parent"]
)
def test_keeping_every_array_invents_no_write(suite, is_vectorised, monkeypatch):
    def steps(case):
        recording = record_steps(world := World())
        conformance.play(case, world)
        return encode(events(recording, ev.CellWritten | ev.ColumnWritten))

    if is_vectorised:
        for name, value in (("LOOP_LIMIT", 0), ("LONG_QUEUE", 1), ("SHORTEST_STRETCH", 1)):
            monkeypatch.setattr(paths, name, value)
    cases = conformance.load(CASES / f"{suite}.jsonl.gz")[:8]
    expected, kept = [steps(case) for case in cases], []

    def keep_all(it):
        for at, term in enumerate(it._terms):
            if term.access not in ("none", "filter") and (columns := it.field(at)):
                kept.extend(map(np.asarray, columns._views.values()))

    monkeypatch.setattr(Iter, "_let_go", keep_all)
    assert [steps(case) for case in cases] == expected
    assert kept


def test_a_large_column_that_changed_between_two_frames_has_its_true_old_values(w):
    crowd = w.world.spawn(5_000, w.Position)

    @w.world.system("Position")
    def Move(it):
        it[w.Position].x += 1

    w.world.progress()
    w.world.progress()
    crowd[4_999].set(w.Position, x=50)
    w.world.progress()
    moves = [event for event in events(w.recording) if isinstance(event, ev.ColumnWritten)]
    assert [(one.old[-1], one.new[-1]) for one in moves] == [(0, 1), (1, 2), (50, 51)]
    assert moves[1].old is moves[0].new


def test_a_recording_that_starts_late_sees_the_writes_of_callbacks_that_have_run_before():
    world = World()
    Position = world.component("Position", x=float)
    world.entity().add(Position)

    @world.system("Position")
    def Move(it):
        it[Position].x += 1

    world.progress()
    recording = record(world)
    world.progress()
    world.progress()
    assert [event.new for event in events(recording) if isinstance(event, ev.CellWritten)] == [2, 3]
