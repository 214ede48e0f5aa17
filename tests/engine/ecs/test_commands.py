import pytest

from ecstep import Wildcard
from ecstep import events as ev
from support.storage import events


def moves(w):
    return w.recording.state_at(len(w.recording) - 1).moves


def test_a_set_waits_when_a_remove_of_it_is_queued(w):
    seen = []

    def body(it):
        w.ship.remove(w.Position).set(w.Position, x=9)
        seen.append(w.ship.get(w.Position).x)

    w.once(body)
    assert seen == [1]
    assert (w.ship.get(w.Position).x, w.ship.get(w.Position).y) == (9, 0)


def test_a_set_waits_when_a_clear_is_queued(w):
    seen = []
    w.once(lambda it: seen.append(w.ship.clear().set(w.Position, x=9).get(w.Position).x))
    assert seen == [1]
    assert w.ship.get(w.Position).x == 9


def test_remove_then_add_really_removes_and_comes_back_zeroed(w):
    w.once(lambda it: w.ship.remove(w.Position).add(w.Position))
    assert (w.ship.get(w.Position).x, moves(w)) == (0, 2)
    assert w.world.tables()[0].entities == [w.probe, w.ship]


def test_the_second_batch_runs_at_its_own_place_in_the_queue(w):
    def body(it):
        w.ship.remove(w.Position)
        w.world.entity("Comet").add(w.Position)
        w.ship.add(w.Position)

    w.once(body)
    assert [entity.name for entity in w.world.tables()[0].entities] == ["Probe", "Comet", "Ship"]


def test_an_exclusive_pair_that_is_replaced_and_restored_splits_the_batch(w):
    red, blue = w.world.entity("Red"), w.world.entity("Blue")
    w.ship.add(w.Faction, red)
    w.once(lambda it: w.ship.add(w.Faction, blue).add(w.Faction, red))
    assert (w.ship.targets(w.Faction), moves(w)) == ([red], 2)


def test_add_then_remove_moves_nothing_but_creates_the_table(w):
    w.once(lambda it: w.ship.add(w.Moving).remove(w.Moving))
    assert moves(w) == 0
    assert [table.type for table in w.world.tables()] == [("Position",), ("Position", "Moving")]
    assert events(w.recording, ev.BatchFolded)[0].fates == ((1, "cancelled", 2), (2, "folded", 1))


def test_the_later_of_two_queued_values_wins(w):
    w.once(lambda it: w.ship.set(w.Health, hp=1).set(w.Health, hp=2))
    assert w.ship.get(w.Health).hp == 2
    assert events(w.recording, ev.BatchFolded)[0].fates[0] == (1, "overwritten", 2)


@pytest.mark.parametrize("commands", ["staged", "immediate"])
def test_an_operation_on_a_dead_handle_is_dropped_with_an_event(make, commands):
    w = make(commands=commands)
    w.ship.delete()
    w.once(lambda it: w.ship.add(w.Moving))
    assert [event.why for event in events(w.recording, ev.CommandDropped)] == ["entity-dead"]


def test_a_recycled_id_does_not_revive_the_old_handle(w):
    w.ship.delete()
    comet = w.world.entity("Comet")
    assert comet._id & 0xFFFFFFFF == w.ship._id
    assert (w.ship.is_alive(), comet.is_alive(), w.ship.name) == (False, True, "Ship")
    assert comet != w.ship


def test_remove_with_a_wildcard_takes_every_pair(w):
    w.ship.add(w.Likes, w.probe).add(w.Likes, w.ship).remove(w.Likes, Wildcard)
    assert not w.ship.has(w.Likes, Wildcard)


def test_merge_count_rises_around_an_immediate_system(w):
    seen = []
    for immediate in (False, True, False):
        w.world.system("Position", immediate=immediate)(lambda it: seen.append(w.world.merge_count))
    w.world.progress()
    assert [*seen, w.world.merge_count] == [0, 1, 2, 3]


def test_the_dont_fragment_switch_stores_named_ids_sparsely(make):
    w = make(dont_fragment=["Faction", "Health"])
    w.ship.add(w.Faction, w.probe).set(w.Health, hp=3)
    assert [table.type for table in w.world.tables()] == [("Position",)]
    assert (w.ship.targets(w.Faction), w.ship.get(w.Health).hp) == ([w.probe], 3)


def test_a_spawn_in_a_staged_system_is_alive_at_once_and_filled_at_the_merge(w):
    seen = []

    def body(it):
        seen.append(w.world.spawn(100, w.Health).set(w.Health, hp=range(100)))
        seen.append((seen[0][7].is_alive(), seen[0][7].has(w.Health)))

    w.once(body)
    assert seen[1] == (True, False)
    assert [entity.get(w.Health).hp for entity in seen[0]] == list(range(100))


def test_a_queued_selection_keeps_the_values_it_was_given(w):
    w.world.spawn(50, w.Position)

    def body(it):
        position = it[w.Position]
        position.x = 5
        it.select(position.x > 0).set(w.Health, hp=position.x)
        position.x = 6

    w.once(body, "Position, !Health")
    assert w.ship.get(w.Health).hp == 5


def test_a_selection_that_repeats_an_entity_acts_like_the_loop(w):
    spawned = w.world.spawn(40, w.Position)
    spawned[[*range(40), 0]].set(w.Health, hp=range(41))
    assert (spawned[0].get(w.Health).hp, len(w.world.tables()[-1])) == (40, 40)


@pytest.mark.parametrize("one_is_cancelled", [False, True])
def test_a_long_queue_is_merged_in_one_pass_even_if_a_command_is_undone(w, one_is_cancelled):
    w.world.spawn(1_500, w.Position)

    def body(it):
        for row, entity in enumerate(it):
            entity.add(w.Moving).set(w.Health, hp=row)
        if one_is_cancelled:
            w.ship.remove(w.Moving)

    w.once(body, "Position")
    assert (w.probe.get(w.Health).hp, w.ship.has(w.Moving), moves(w)) == (1, not one_is_cancelled, 1_502)
    assert (len(events(w.recording, ev.QueueSwept)), events(w.recording, ev.BatchFolded)) == (1, [])
