"""lost-update. Each program's own result says whether it has the bug, and the finding must agree."""

from types import SimpleNamespace

import numpy as np
import pytest

from ecstep import ChildOf
from ecstep.stores import trace_reads
from support.findings import STORAGES, Game

LOST = ["warning lost-update"]
PAYERS = []


def payer(function):
    """It adds the bounties 5, 8 and 8 to a bank's 100 gold, or fails to."""
    PAYERS.append(function)
    return function


@payer
def one_copy_for_the_loop(g, bank, it):
    old = bank.get(g.Score)
    for row in range(len(it)):
        bank.set(g.Score, gold=old.gold + it[g.Bounty].gold[row])


@payer
def one_number_for_the_loop(g, bank, it):
    gold = bank.get(g.Score).gold
    for bounty in it[g.Bounty].gold:
        total = gold + bounty
        bank.set(g.Score, gold=total)


@payer
def a_variable_that_starts_anew_in_each_turn(g, bank, it):
    old = bank.get(g.Score)
    for bounty in it[g.Bounty].gold:
        total = old.gold
        total += bounty
        bank.set(g.Score, gold=total)


@payer
def two_lines(g, bank, it):
    old = bank.get(g.Score)
    bank.set(g.Score, gold=old.gold + 5)
    bank.set(g.Score, gold=old.gold + 16)


@payer
def a_second_set_that_copies_the_old_field_back(g, bank, it):
    old = bank.get(g.Score)
    bank.set(g.Score, gold=old.gold + 21, kills=old.kills)
    bank.set(g.Score, gold=old.gold, kills=old.kills + 3)


@payer
def a_fresh_get_that_is_only_tested(g, bank, it):
    old = bank.get(g.Score)
    for bounty in it[g.Bounty].gold:
        if bank.get(g.Score).gold < 1000:
            bank.set(
                g.Score,
                gold=old.gold + bounty,
            )


def pay(g, bank, before, amount):
    bank.set(g.Score, gold=before.gold + amount)


@payer
def a_copy_passed_to_a_helper(g, bank, it):
    old = bank.get(g.Score)
    for bounty in it[g.Bounty].gold:
        pay(g, bank, old, bounty)


@payer
def values_in_a_dict(g, bank, it):
    old = bank.get(g.Score)
    for bounty in it[g.Bounty].gold:
        values = {"gold": old.gold + bounty}
        bank.set(g.Score, **values)


@payer
def all_read_and_then_all_written(g, bank, it):
    payees = [bank] * len(it)
    balances = [payee.get(g.Score).gold for payee in payees]
    for payee, balance, bounty in zip(payees, balances, it[g.Bounty].gold, strict=True):
        payee.set(g.Score, gold=balance + bounty)


@payer
def column_writes_from_one_copy(g, bank, it):
    old = bank.get(g.Score)
    for bounty in it[g.Bounty].gold:
        for part in g.world.query("Score"):
            part[g.Score].gold = old.gold + bounty


@payer
def a_set_over_a_column_write(g, bank, it):
    old = bank.get(g.Score)
    for part in g.world.query("Score"):
        part[g.Score].gold += 5
    bank.set(g.Score, gold=old.gold + 16)


@payer
def a_cell_kept_from_a_query(g, bank, it):
    (gold,) = [part[g.Score].gold[0] for part in g.world.query("Score")]
    for bounty in it[g.Bounty].gold:
        bank.set(g.Score, gold=gold + bounty)


@payer
def a_cell_read_again_from_a_query(g, bank, it):
    for bounty in it[g.Bounty].gold:
        (gold,) = [part[g.Score].gold[0] for part in g.world.query("Score")]
        bank.set(g.Score, gold=gold + bounty)


@payer
def a_get_for_each_set(g, bank, it):
    for bounty in it[g.Bounty].gold:
        bank.set(g.Score, gold=bank.get(g.Score).gold + bounty)


@payer
def a_copy_that_is_renewed(g, bank, it):
    old = bank.get(g.Score)
    for bounty in it[g.Bounty].gold:
        bank.set(g.Score, gold=old.gold + bounty)
        old = bank.get(g.Score)


@payer
def one_set_of_the_sum(g, bank, it):
    bank.set(g.Score, gold=bank.get(g.Score).gold + it[g.Bounty].gold.sum())


@payer
def a_running_total(g, bank, it):
    total = bank.get(g.Score).gold
    for bounty in it[g.Bounty].gold:
        total += bounty
        bank.set(g.Score, gold=total)


@payer
def a_running_total_of_the_changes(g, bank, it):
    old, earned = bank.get(g.Score), 0
    for bounty in it[g.Bounty].gold:
        earned = earned + bounty
        bank.set(g.Score, gold=old.gold + earned)


@payer
def a_running_total_in_an_object(g, bank, it):
    purse = SimpleNamespace(total=bank.get(g.Score).gold)
    for bounty in it[g.Bounty].gold:
        purse.total += bounty
        bank.set(g.Score, gold=purse.total)


@payer
def a_growing_list(g, bank, it):
    old, paid = bank.get(g.Score), []
    for bounty in it[g.Bounty].gold:
        paid.append(bounty)
        bank.set(g.Score, gold=old.gold + sum(paid))


def store(g, bank, amount):
    bank.set(g.Score, gold=amount)


@payer
def a_running_total_passed_to_a_helper(g, bank, it):
    total = bank.get(g.Score).gold
    for bounty in it[g.Bounty].gold:
        total += bounty
        store(g, bank, total)


@payer
def a_second_value_built_on_the_first(g, bank, it):
    first = bank.get(g.Score).gold + 5
    bank.set(g.Score, gold=first)
    second = first + 16
    bank.set(g.Score, gold=second)


@payer
def one_variable_raised_between_two_sets(g, bank, it):
    gold = bank.get(g.Score).gold + 5
    bank.set(g.Score, gold=gold)
    gold += 16
    bank.set(g.Score, gold=gold)


@payer
def a_clamp(g, bank, it):
    old = bank.get(g.Score)
    bank.set(g.Score, gold=old.gold + 500)
    if old.gold + 500 > 121:
        bank.set(g.Score, gold=121)


@payer
def a_move_that_is_taken_back(g, bank, it):
    bank.set(g.Score, gold=121)
    old = bank.get(g.Score)
    bank.set(g.Score, gold=old.gold - 500)
    bank.set(g.Score, gold=old.gold)


@payer
def two_fields_from_one_copy(g, bank, it):
    old = bank.get(g.Score)
    bank.set(g.Score, gold=old.gold + 21)
    bank.set(g.Score, kills=old.kills + 3)


@payer
def another_field_is_read(g, bank, it):
    old = bank.get(g.Score)
    for gold in (105, 113, 121):
        bank.set(g.Score, gold=old.kills + gold)


@payer
def column_updates_after_a_get(g, bank, it):
    old = bank.get(g.Score)
    for bounty in it[g.Bounty].gold:
        for part in g.world.query("Score"):
            part[g.Score].gold += bounty * old.gold // 100


def bank_and_bounties(**switches):
    g = Game(**switches)
    g.world.spawn(3, g.Bounty).set(g.Bounty, gold=[5, 8, 8])
    return g, g.entity("Bank").set(g.Score, gold=100)


@pytest.mark.slow
@pytest.mark.parametrize("switches", [*STORAGES[::2], {"commands": "immediate"}], ids=str)
@pytest.mark.parametrize("body", PAYERS)
def test_it_is_found_exactly_where_gold_is_lost(body, switches):
    g, bank = bank_and_bounties(**switches)
    g.system("[in] Bounty", name="Reap")(lambda it: body(g, bank, it))
    assert g.play() == (LOST if bank.get(g.Score).gold != 121 else [])


def test_the_advice_for_a_stale_copy_is_what_the_sound_payers_do():
    g, bank = bank_and_bounties()
    trace_reads(g.world)
    g.system("[in] Bounty", name="Reap")(lambda it: one_copy_for_the_loop(g, bank, it))
    assert g.play() == LOST
    assert "sets Bank's Score.gold to 108, using a get() at" in g.findings[0].what
    assert "read it again before each set. Or add the changes up" in g.findings[0].cure
    for cured in (a_get_for_each_set, one_set_of_the_sum):
        g, bank = bank_and_bounties()
        g.system("[in] Bounty")(lambda it, g=g, bank=bank, cured=cured: cured(g, bank, it))
        assert (g.play(), bank.get(g.Score).gold) == ([], 121)


@pytest.mark.parametrize("keeps_up", [False, True])
def test_a_high_score(keeps_up):
    g, bank = bank_and_bounties()

    def stale(it):
        old = bank.get(g.Score)
        for kills in (9, 4):
            if kills > old.kills:
                bank.set(g.Score, kills=kills)

    def sound(it):
        best = bank.get(g.Score).kills
        for kills in (2, 9, 4):
            if kills > best:
                best = kills
                bank.set(g.Score, kills=kills)

    g.system("")(sound if keeps_up else stale)
    assert (g.play(), bank.get(g.Score).kills) == (([], 9) if keeps_up else (LOST, 4))


def kept_cell(g, it):
    for row, entity in enumerate(it):
        gold = it[g.Score].gold[row]
        entity.set(g.Score, gold=gold + 5)
        entity.set(g.Score, gold=gold + 16)


def cell_read_twice(g, it):
    for row, entity in enumerate(it):
        gold = it[g.Score].gold[row]
        entity.set(g.Score, gold=gold + 5)
        gold = it[g.Score].gold[row]
        entity.set(g.Score, gold=gold + 16)


def live_column(g, it):
    gold = it[g.Score].gold
    for row, entity in enumerate(it):
        entity.set(g.Score, gold=gold[row] + 5)
        entity.set(g.Score, gold=gold[row] + 16)


@pytest.mark.parametrize("body", [kept_cell, cell_read_twice, live_column])
def test_a_value_from_the_systems_own_column(body):
    g, bank = bank_and_bounties()
    g.system("Score")(lambda it: body(g, it))
    assert g.play() == (LOST if bank.get(g.Score).gold != 121 else [])


def test_a_queued_total_that_each_callback_starts_anew_is_not_taken_for_a_running_one():
    g, bank = bank_and_bounties()
    g.entity().set(g.Bounty, gold=1).add(g.Marked)

    @g.system("Bounty")
    def Reap(it):
        total = 0
        for bounty in it[g.Bounty].gold:
            total += bounty
            bank.set(g.Damage, points=total)

    assert (g.play(), g.findings[0].count, bank.get(g.Damage).points) == (
        ["warning command-overridden"],
        1,
        1,
    )


def test_a_counter_whose_two_values_are_equal():
    g, bank = bank_and_bounties()

    @g.system("Bounty")
    def Count(it):
        old = bank.get(g.Score)
        for _ in it:
            bank.set(g.Score, kills=old.kills + 1, gold=old.gold + 1)

    assert (g.play(), g.findings[0].count) == (LOST, 2)


@pytest.mark.parametrize("size", [3, 500])
def test_two_selections_from_one_reading(size):
    g = Game()
    g.world.spawn(size, g.Health).set(g.Health, hp=50)

    @g.system("Health")
    def Hurt(it):
        everyone = it.select(np.ones(len(it), bool))
        hp = np.array([entity.get(g.Health).hp for entity in everyone])
        everyone.set(g.Health, hp=hp - 1)
        everyone.set(g.Health, hp=hp - 2)

    assert (g.play(), g.findings[0].count) == (LOST, size)


def hits(how, shots=2, targets=1, **switches):
    """Bullets in separate tables do 5 points each to each target."""
    g, totals = Game(**switches), {}
    crowd = g.world.spawn(targets, g.Health)
    for _ in range(shots):
        g.entity().child_of(g.entity()).add(g.Marked)
    if how == "beforehand":
        crowd.add(g.Damage)

    def by_get(target):
        old = target.get(g.Damage)
        target.set(g.Damage, points=5 + (old.points if old else 0))

    def by_has(target):
        if target.has(g.Damage):
            target.set(g.Damage, points=target.get(g.Damage).points + 5)
        else:
            target.set(g.Damage, points=5)

    def by_dict(target):
        totals[target] = totals.get(target, 0) + 5
        target.set(g.Damage, points=totals[target])

    hit = {"has": by_has, "dict": by_dict}.get(how, by_get)
    g.system("Marked, (ChildOf, *)", name="Hit")(
        lambda it: it.target(ChildOf) and [hit(one) for one in crowd]
    )
    return g, g.play(), crowd[0].get(g.Damage).points


@pytest.mark.parametrize("switches", STORAGES, ids=str)
@pytest.mark.parametrize("how", ["get", "has"])
def test_a_lookup_that_misses_a_queued_value_is_one_finding(how, switches):
    g, found, points = hits(how, **switches)
    assert (found, points) == (LOST, 5)
    assert f"after its {how}() at" in g.findings[0].what
    assert "its Damage beforehand" in g.findings[0].cure and "in a dict by entity" in g.findings[0].cure


@pytest.mark.parametrize("cure", ["beforehand", "dict"])
def test_both_cures_for_a_missed_value_work(cure):
    assert hits(cure)[1:] == ([], 10)


def test_an_immediate_system_misses_nothing():
    assert hits("get", commands="immediate")[1:] == ([], 10)


def test_it_holds_in_a_long_queue():
    g, found, _ = hits("get", targets=1_500)
    assert (found, g.findings[0].count) == (LOST, 1_500)
    assert g.findings[0].affected.endswith("and 1,492 more")


@pytest.mark.parametrize("size", [1, 100])
@pytest.mark.parametrize("cured", [False, True])
def test_another_systems_queued_value_and_the_annotations_that_cure_it(cured, size):
    g = Game()
    crowd = g.world.spawn(size, g.Health)
    g.system("[out] Damage()" if cured else "", name="Burn")(lambda it: crowd.set(g.Damage, points=3))

    @g.system("[in] Damage()" if cured else "")
    def Shoot(it):
        old = crowd[-1].get(g.Damage)
        crowd[-1].set(g.Damage, points=5 + (old.points if old else 0))

    assert (g.play(), crowd[-1].get(g.Damage).points) == (([], 8) if cured else (LOST, 5))
    assert cured or "[out] Damage() to Burn's query and [in] Damage() to Shoot's" in g.findings[0].cure


def test_a_get_that_finds_the_old_value_while_a_new_one_is_queued():
    g, bank = bank_and_bounties()

    @g.system("")
    def Reset(it):
        bank.remove(g.Score).set(g.Score, gold=1)
        bank.set(g.Score, gold=bank.get(g.Score).gold + 1)

    assert g.play() == LOST


def test_two_systems_that_each_read_and_set_are_sound():
    g, bank = bank_and_bounties()
    for name in ("Tax", "Wage"):
        g.system("", name=name)(lambda it: bank.set(g.Score, gold=bank.get(g.Score).gold + 1))
    assert (g.play(3), bank.get(g.Score).gold) == ([], 106)


def test_without_source_text_two_sets_after_one_get_are_a_note():
    g, bank = bank_and_bounties()
    body = "lambda it: [bank.set(g.Score, gold=old.gold + n) for old in [bank.get(g.Score)] for n in (1, 2)]"
    g.system("")(eval(body, {"g": g, "bank": bank}))
    assert g.play() == ["note lost-update"]
