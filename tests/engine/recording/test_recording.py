import linecache

import numpy as np
import pytest

from ecstep import World, record
from ecstep import events as ev
from ecstep.events import split_site
from ecstep.narration import narrate
from support.storage import dump, events, live, replayed


def code_of(event):
    return linecache.getline(__file__, split_site(event.site)[1]).strip()


def test_events_carry_the_line_that_caused_them(w):
    def body(it):
        for row, entity in enumerate(it):
            it[w.Position].x[row] = 7
            entity.add(w.Moving)
            entity.has(w.Moving)

    w.once(body, "Position")
    lines = {type(event): code_of(event) for event in events(w.recording)}
    assert lines[ev.RowReached] == "for row, entity in enumerate(it):"
    assert lines[ev.CellWritten] == "it[w.Position].x[row] = 7"
    assert lines[ev.Enqueued] == lines[ev.TableCreated] == lines[ev.RowMoved] == "entity.add(w.Moving)"
    assert lines[ev.Missed] == "entity.has(w.Moving)"
    assert events(w.recording, ev.Missed)[0].queued
    assert [(event.old, event.new) for event in events(w.recording, ev.CellWritten)] == [(1, 7), (3, 7)]


def test_a_new_table_names_the_queries_that_it_notified(w):
    w.world.system("Position", name="All")(lambda it: None)
    w.world.system("Moving", name="Movers")(lambda it: None)
    w.world.system("Health", name="Doctors")(lambda it: None)
    w.ship.add(w.Moving)
    created = events(w.recording, ev.TableCreated)[-1]
    assert (created.notified, created.woke) == (("All", "Movers"), ("Movers",))


WRITES = {
    "in place": lambda p: p.x.__iadd__(1),
    "assignment": lambda p: setattr(p, "x", p.y * 2),
    "mask": lambda p: p.x.__setitem__(p.y > 2, 0),
    "reversed slice": lambda p: p.x[::-1][:1].__imul__(5),
    "out": lambda p: np.add(p.x, p.y, out=p.x),
    "clip": lambda p: np.clip(p.x, 0, 2, out=p.x),
    "at": lambda p: np.add.at(p.x, [0, 0], 1),
    "copyto": lambda p: np.copyto(p.x, 8),
    "reshaped": lambda p: p.x.reshape(1, 2).__setitem__((0, 1), 6),
    "plain array": lambda p: np.asarray(p.x).__setitem__(1, np.nan),
    "flat": lambda p: p.x.flat.__setitem__(0, -0.0),
    "sort": lambda p: p.x[::-1].sort(),
}


@pytest.mark.parametrize("commands", ["staged", "immediate"])
@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
def test_every_way_to_write_a_column_is_recorded(make, commands, write):
    plain, w = make(recorded=False, commands=commands), make(commands=commands)
    for one in (plain, w):
        one.once(lambda it, one=one: (write(it[one.Position]), one.ship.add(one.Moving)), "Position, !Moving")
    assert events(w.recording, ev.CellWritten | ev.ColumnWritten)
    assert dump(replayed(w.recording)) == dump(live(w.world)) == dump(live(plain.world))


def test_arithmetic_on_a_traced_column_gives_plain_arrays_and_no_events(w):
    results = []

    def body(it):
        x = it[w.Position].x
        results.extend([x + 1, x[x > 1], np.sqrt(x)])
        duplicate = x.copy()
        duplicate[0] = sum(x) + x.mean()

    w.once(body, "Position")
    assert {type(result) for result in results} == {np.ndarray}
    assert not events(w.recording, ev.CellWritten | ev.ColumnWritten | ev.RowReached)


def test_writes_through_a_query_and_through_a_kept_view_are_recorded(w):
    (kept,) = [it[w.Position] for it in w.world.query("Position")]
    for it in w.world.query("Position"):
        np.asarray(it[w.Position].y)[0] = 50
    kept.x[1] = 60
    w.ship.add(w.Moving)
    assert [event.new for event in events(w.recording, ev.CellWritten)] == [50, 60]
    assert dump(replayed(w.recording)) == dump(live(w.world))


def test_a_recording_of_a_world_in_use_starts_from_a_snapshot(make):
    w = make(recorded=False, hierarchy="parent", dont_fragment=["Likes", "Health"])
    w.ship.child_of(w.probe).add(w.Likes, w.probe).set(w.Health, hp=4)
    w.world.entity().delete()
    w.once(lambda it: w.world.entity().add(w.Position), "Position")
    recording = record(w.world)
    assert (len(recording), dump(replayed(recording))) == (1, dump(live(w.world)))
    w.world.progress()
    w.probe.delete()
    assert dump(replayed(recording)) == dump(live(w.world))
    assert narrate(recording.event(2), recording.catalog).log == "Once starts"


def test_the_state_at_a_step_holds_the_queue(w):
    w.once(lambda it: w.ship.add(w.Moving).set(w.Health, hp=1))
    waiting = [len(w.recording.state_at(step).waiting) for step in reversed(range(len(w.recording)))]
    assert list(dict.fromkeys(reversed(waiting))) == [0, 1, 2]
    assert waiting[0] == 0


def test_a_bulk_operation_is_one_step_however_large():
    def steps(count):
        world = World()
        recording = record(world)
        Position, Far = world.component("Position", x=float), world.tag("Far")
        world.spawn(count, Position).set(Position, x=np.arange(count))
        world.system("Position, !Far")(lambda it: it.select(it[Position].x % 2 == 0).add(Far))
        world.progress()
        return len(recording)

    assert steps(100) == steps(50_000)
