"""Object lists, presence arrays, and the reads and lines that a recording shows of them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ecstep import EcsError, World, diagnose, load, record
from ecstep import events as ev
from ecstep.analysis.traffic import ALL, Traffic, shared_lines
from ecstep.narration import narrate
from ecstep.stores import ObjectList, PresenceArray, trace_reads
from support.storage import assert_consistent, dump, events, live, replayed


def traffic(recording, system):
    return Traffic(recording, next(one for one in recording.outline.sections() if one.key == system))


OPERATIONS = st.sampled_from(["add", "remove", "delete", "write", "record"])


@given(st.lists(st.tuples(OPERATIONS, st.integers(0, 7), st.integers(-9, 9)), max_size=60))
def test_both_stores_behave_as_a_list_with_swap_remove_and_replay_rebuilds_them(operations):
    world = World()
    recordings = [record(world)]
    objects, present = ObjectList(world, "Body", flag=bool, mass=int), PresenceArray(world, "Present")
    entities, order, masses, dead = [world.entity() for _ in range(8)], [], {}, []
    for operation, number, mass in operations:
        entity = entities[number]
        if operation == "add":
            objects.add(entity, mass=mass)
            present.add(entity)
            order += [entity] if entity not in order else []
            masses[entity] = mass
        elif operation == "write" and entity in order:
            objects[entity].mass = masses[entity] = mass
        elif operation == "record":
            recordings.append(record(world))
        elif operation != "write":
            if operation == "delete":
                entity.delete()
                dead.append(entity)
                entities[number] = world.entity()
            else:
                objects.remove(entity)
                present.remove(entity)
            if entity in order:
                order[order.index(entity)] = order[-1]
                order.pop()
    assert list(present) == [one.entity for one in objects] == order
    assert [one.mass for one in objects] == objects.columns.mass.tolist() == [masses[one] for one in order]
    assert [one in present for one in entities + dead] == [one in order for one in entities + dead]
    assert_consistent(live(world))
    for recording in recordings:
        assert dump(replayed(recording)) == dump(live(world))
        assert_consistent(replayed(recording))
        assert all(narrate(event, recording.catalog).caption for event in events(recording))


def test_an_object_keeps_its_fields_side_by_side():
    world = World()
    herd = ObjectList(world, "Creature", x=float, hungry=bool, energy=np.int32)
    herd.add(world.spawn(40), energy=np.arange(40))
    columns = herd.columns
    assert columns.energy.strides == columns.x.strides == (16,)
    assert columns.energy.ctypes.data - columns.x.ctypes.data == 12
    columns.energy *= 2
    assert [one.energy for one in herd] == list(range(0, 80, 2))


@pytest.mark.parametrize(("count", "parts"), [(0, 3), (2, 3), (10, 3), (12, 4)])
def test_slices_are_equal_and_share_no_row(count, parts):
    world = World()
    Health, listed = world.component("Health", hp=int), PresenceArray(world, "Listed")
    listed.add(world.spawn(20, Health)[::-1][:count])
    (it,) = world.query("Health")
    slices = [list(listed.rows(it, part, of=parts)) for part in range(parts)]
    assert [row for rows in slices for row in rows] == list(range(19, 19 - count, -1))
    assert max(map(len, slices)) - min(map(len, slices)) <= 1
    assert np.flatnonzero(listed.mask(it)).tolist() == list(range(20 - count, 20))


def test_rows_and_mask_cover_only_the_table_of_the_callback():
    world = World()
    Health, Boss, listed = (
        world.component("Health", hp=int),
        world.tag("Boss"),
        PresenceArray(world, "Listed"),
    )
    listed.add(world.spawn(3, Health)[2])
    listed.add(world.spawn(200, Health, Boss)[0])
    found = [(list(listed.rows(it)), int(listed.mask(it).sum())) for it in world.query("Health")]
    assert found == [([2], 1), ([0], 1)]
    assert sum(len(it) for it in world.query("Health, Listed")) == 2


def removing_while_walking(commands):
    world = World(commands)
    recording, listed, met = record(world), PresenceArray(world, "Listed"), []
    for name in "ABC":
        listed.add(world.entity(name))

    @world.system("")
    def Drop(it):
        for entity in listed:
            met.append(entity.name)
            listed.remove(entity)

    world.progress()
    return "".join(met), diagnose(recording)


def test_removing_while_walking_skips_a_member_unless_it_is_staged():
    assert removing_while_walking("staged") == ("ABC", [])
    met, (finding,) = removing_while_walking("immediate")
    assert (met, finding.kind) == ("AB", "iterated-table-changed")
    assert "Skipped: C." in finding.message


def test_a_change_after_a_walk_was_left_early_is_no_finding():
    world = World("immediate")
    recording, listed = record(world), PresenceArray(world, "Listed")
    listed.add(world.spawn(3))

    @world.system("")
    def First(it):
        listed.remove(next(iter(listed)))

    world.progress()
    assert (len(listed), diagnose(recording)) == (2, [])


def test_asking_for_a_member_that_is_still_queued_is_a_stale_read():
    world = World()
    recording, listed, ship, answers = record(world), PresenceArray(world, "Listed"), world.entity(), []
    world.system("", name="Enlist")(lambda it: listed.add(ship))
    world.system("", name="Ask")(lambda it: answers.append(ship in listed))
    world.progress()
    world.progress()
    assert answers == [False, True]
    assert [finding.kind for finding in diagnose(recording)] == ["stale-read"]


@pytest.mark.parametrize(
    ("read", "rows"),
    [
        (lambda x: x[3], [3]),
        (lambda x: x[8:][-1], [19]),
        (lambda x: x[[9, 0, 9]], [0, 9]),
        (lambda x: x[:16:8] + 1, [0, 8]),
        (lambda x: x[:3].sum(), [0, 1, 2]),
        (lambda x: np.mean(x[:2]), [0, 1]),
        (lambda x: np.count_nonzero(x[:2]), [0, 1]),
        (lambda x: x[:2].tolist(), [0, 1]),
        (lambda x: sum(x[:2]), [0, 1]),
        (lambda x: x[:2].copy() * 2, [0, 1]),
        (lambda x: (len(x), x[2:5], np.zeros_like(x)), []),
    ],
)
def test_each_way_to_read_a_column_is_one_step_with_its_bytes_and_lines(read, rows):
    world = World()
    recording, Position = record(world), world.component("Position", x=float)
    trace_reads(world)
    world.spawn(20, Position)
    world.system("[in] Position", name="Look")(lambda it: read(it[Position].x))
    world.progress()
    reads = events(recording, ev.ValueRead | ev.ColumnRead)
    assert [one.rows.tolist() if isinstance(one, ev.ColumnRead) else [one.row] for one in reads] == (
        [rows] if rows else []
    )
    tally = traffic(recording, "Look").tally(ALL)
    assert (tally.visited, tally.nbytes, tally.lines) == (
        len(rows),
        8 * len(rows),
        len({row // 8 for row in rows}),
    )


def test_reads_are_no_steps_unless_they_are_asked_for():
    world = World()
    recording, Position = record(world), world.component("Position", x=float)
    ship = world.entity().set(Position, x=1)
    world.system("Position")(lambda it: (it[Position].x[0], it[Position].x.sum(), ship.get(Position)))
    world.progress()
    assert not events(recording, ev.ValueRead | ev.ColumnRead)
    trace_reads(world)
    world.progress()
    assert len(events(recording, ev.ValueRead)) == 3


def test_systems_share_lines_falsely_only_if_they_share_no_data(tmp_path):
    world = World()
    recording, herd = record(world), ObjectList(world, "Creature", a=int, b=int)
    herd.add(world.spawn(10))
    world.system("", name="WriteA")(lambda it: herd.columns.a.fill(1))
    world.system("", name="ReadB")(lambda it: herd.columns.b[:5].sum())
    world.system("", name="ReadA")(lambda it: herd.columns.a.sum())
    world.progress()
    recording.save(tmp_path / "run.ecstep")
    write_a, read_b, read_a = (
        traffic(load(tmp_path / "run.ecstep"), one) for one in ("WriteA", "ReadB", "ReadA")
    )
    assert [lines.tolist() for lines in shared_lines(read_b, ALL, write_a).values()] == [[0, 1]]
    assert shared_lines(read_a, ALL, write_a) is None
    assert shared_lines(read_a, ALL, read_b) is None


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda world, herd, listed: ObjectList(world, "Empty"), "need a field"),
        (lambda world, herd, listed: PresenceArray("Hungry", world), "Expected the World"),
        (lambda world, herd, listed: PresenceArray(world, "Listed"), "already declared"),
        (lambda world, herd, listed: listed.add("Ship"), "Expected an entity"),
        (lambda world, herd, listed: listed.add(World().entity()), "another world"),
        (lambda world, herd, listed: listed.rows(None), "Expected the `it`"),
        (lambda world, herd, listed: listed.rows(None, 3, of=3), "no part 3 of 3"),
        (lambda world, herd, listed: herd[world.entity("Ghost")], "Ghost has no object in Creature"),
        (lambda world, herd, listed: next(iter(herd)).enrgy, "no field 'enrgy'"),
        (lambda world, herd, listed: setattr(next(iter(herd)), "energy", 0.5), "0.5 does not fit"),
    ],
)
def test_misuse_names_its_cause(misuse, message):
    world = World()
    herd, listed = ObjectList(world, "Creature", energy=int), PresenceArray(world, "Listed")
    herd.add(world.entity())
    with pytest.raises(EcsError, match=message):
        misuse(world, herd, listed)
