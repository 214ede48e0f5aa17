"""acts-after-delete and command-lost."""

import numpy as np
import pytest

from ecstep import ChildOf
from ecstep import events as ev
from ecstep.narration import narrate, wording
from support.findings import STORAGES, Game
from support.storage import events

ACTS = ["note acts-after-delete"]


@pytest.mark.parametrize("pairs", [1, 1_100])
@pytest.mark.parametrize("cured", [False, True])
def test_a_duellist_who_is_shot_shoots_back_unless_the_deleted_are_skipped(cured, pairs):
    g, shot = Game(), set()
    crowd = list(g.world.spawn(2 * pairs, g.Health))
    foe = {entity: crowd[at ^ 1] for at, entity in enumerate(crowd)}

    @g.system("Health")
    def Shoot(it):
        for entity in it:
            if not (cured and entity in shot):
                shot.add(foe[entity])
                foe[entity].delete()

    assert (g.play(), sum(entity.is_alive() for entity in crowd)) == (([], pairs) if cured else (ACTS, 0))
    assert cured or (g.findings[0].count == pairs and "keep them in a set" in g.findings[0].cure)


def by_loop(g, it):
    for _ in it:
        g.bank.set(g.Score, kills=g.bank.get(g.Score).kills + 1)


def by_index(g, it):
    for row in range(len(it)):
        g.bank.set(g.Score, kills=g.bank.get(g.Score).kills + 1 + it[g.Health].hp[row])


def by_callback(g, it):
    it.target(ChildOf).set(g.Score, kills=g.bank.get(g.Score).kills + len(it))


@pytest.mark.parametrize("switches", STORAGES, ids=str)
@pytest.mark.parametrize("size", [1, 40])
@pytest.mark.parametrize("attack", [by_loop, by_index, by_callback])
@pytest.mark.parametrize("cured", [False, True])
def test_another_systems_delete_and_the_annotations_that_cure_it(cured, attack, size, switches):
    g = Game(**switches)
    g.bank = g.entity("Bank").add(g.Score)
    crowd = g.world.spawn(size, g.Health).child_of(g.bank)
    g.system("[out] *()" if cured else "", name="Reap")(lambda it: crowd.delete())
    g.system("Health, (ChildOf, *)" + (", [in] *()" if cured else ""), name="Attack")(
        lambda it: attack(g, it)
    )
    assert (g.play(), g.bank.get(g.Score).kills) == (([], 0) if cured else (ACTS, size))
    assert cured or g.findings[0].cure.startswith("Add [out] *() to Reap's query, if")


def last_act(g, it):
    for entity in it:
        g.bank.add(g.Marked)
        entity.delete()


def debris(g, it):
    for entity in it:
        entity.delete()
        g.entity().add(g.Position)


def tally_after_the_loop(g, it):
    for entity in it:
        entity.delete()
    g.bank.set(g.Score, kills=len(it))


def tally_after_a_selection(g, it):
    it.select(np.ones(len(it), bool)).delete()
    g.bank.set(g.Score, kills=len(it))


def a_survivor_who_scans_the_others(g, it):
    for row, _ in enumerate(it):
        for other in range(len(it)):
            if row == 0 and it[g.Health].hp[other] == other - 1:
                it.entity(other).delete()
                g.bank.set(g.Score, kills=1)


@pytest.mark.parametrize(
    "body", [last_act, debris, tally_after_the_loop, tally_after_a_selection, a_survivor_who_scans_the_others]
)
def test_these_do_not_act_after_a_delete(body):
    g = Game()
    g.bank = g.entity("Bank").add(g.Score)
    g.world.spawn(3, g.Health)
    g.system("Health")(lambda it: body(g, it))
    assert g.play() == []


@pytest.mark.slow
@pytest.mark.parametrize("size", [1, 40, 2_100])
@pytest.mark.parametrize("in_bulk", [False, True])
@pytest.mark.parametrize(
    ("change", "severity", "words"),
    [
        (lambda g, them: them.add(g.Marked), "note", "is dropped"),
        (lambda g, them: them.set(g.Health, hp=1), "note", "was written at once"),
        (lambda g, them: them.set(g.Shield, power=1), "warning", "is dropped"),
    ],
)
def test_a_command_for_a_dying_row_is_a_warning_only_if_data_is_lost(change, severity, words, in_bulk, size):
    g = Game()
    g.world.spawn(size, g.Health)

    def each(it):
        return [it.select(np.ones(len(it), bool))] if in_bulk else it

    g.system("Health", name="Reap")(lambda it: [them.delete() for them in each(it)])
    g.system("Health", name="Change")(lambda it: [change(g, them) for them in each(it)])
    assert (g.play(), g.findings[0].count) == ([f"{severity} command-lost"], size)
    assert f", {words}" in g.findings[0].what and ": Reap (test_deletes.py:" in g.findings[0].what


def test_a_set_that_was_written_in_place_is_not_called_dropped_in_captions_or_the_queue():
    g = Game()
    ship = g.entity("Ship").add(g.Health)
    g.system("")(lambda it: (ship.delete(), ship.set(g.Health, hp=1)))
    g.play()
    (event,) = [one for one in events(g.recording) if isinstance(one, ev.CommandDropped)]
    words = narrate(event, g.recording.catalog)
    assert "wrote its value at once" in words.caption
    assert "drop" not in words.log + words.caption + wording.outcome(event.why, 2, event.command.written)


def test_a_tag_for_another_entity_is_a_warning():
    g = Game()
    _, victim = g.world.spawn(2, g.Health)
    g.system("", name="Reap")(lambda it: victim.delete())
    g.system("Health", name="Mark")(lambda it: [victim.add(g.Marked) for entity in it if entity != victim])
    assert g.play() == ["warning command-lost"]


@pytest.mark.parametrize("switches", STORAGES, ids=str)
@pytest.mark.parametrize("cure", [None, "sync", "set"])
def test_all_that_one_delete_loses_is_one_finding_and_its_cures_save_the_loot(cure, switches):
    g, deleted = Game(**switches), set()
    heirs = [g.entity("Ann"), g.entity("Bob")]
    loot = g.entity("Loot")

    @g.system("[out] *()" if cure == "sync" else "")
    def Reap(it):
        if cure != "set":
            heirs[0].delete()

    @g.system("[in] *()" if cure == "sync" else "")
    def Give(it):
        if cure == "set":
            deleted.add(heirs[0])
            heirs[0].delete()
        heir = next(one for one in heirs if one.is_alive() and one not in deleted)
        heir.set(g.Score, gold=5)
        loot.child_of(heir)
        loot.set(g.Bounty, gold=5)

    assert (g.play(), loot.is_alive()) == (([], True) if cure else (["warning command-lost"], False))
    assert cure or ("The same goes for" in g.findings[0].what and g.findings[0].affected == "Ann and Loot")
