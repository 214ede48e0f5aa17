"""lost-update is a warning only where the source shows the loss, and silent only where it shows none."""

from textwrap import indent

import pytest

from support.findings import labels, played

SCENE = """
import itertools, math, random
import numpy as np
Purse = world.component("Purse", gold=int, kills=int)
Bounty = world.component("Bounty", gold=int)
Tally = world.component("Tally", sum=int)
player = world.entity("Player").set(Purse, gold=100)
clerk = world.entity("Clerk").add(Tally)
world.spawn(3, Bounty).set(Bounty, gold=[5, 8, 8])
RATE, PRICES, rng, earned_so_far = 1, {5: 5, 8: 8}, random.Random(1), 0

class Ledger:
    total = 0
    def book(self, amount):
        self.total += amount
        return self.total

def reward(creep):
    return creep.get(Bounty).gold * RATE

def reward_in(it, row):
    return int(it[Bounty].gold[row])

def earn(amount):
    global earned_so_far
    earned_so_far += amount
    return earned_so_far

def totals(amounts):
    total = 0
    for amount in amounts:
        total += amount
        yield total

def pay(amount):
    player.set(Purse, gold=amount)

@world.system("[in] Bounty")
def Reap(it):
    old, gold = player.get(Purse), it[Bounty].gold
"""
ROWS = "for row, creep in enumerate(it):\n    "


def sets(value):
    return f"player.set(Purse, gold={value})"


PLAIN_LOSSES = [
    "total = old.gold\n" + ROWS + "total = old.gold + gold[row]\n    " + sets("total"),
    ROWS + sets("old.gold + gold[row]"),
    ROWS + sets("old.gold + int(gold[row]) * RATE"),
    ROWS + sets("old.gold + creep.get(Bounty).gold"),
    ROWS + sets("old.gold + it.entity(row).get(Bounty).gold"),
    ROWS + sets("old.gold + reward(creep)"),
    ROWS + sets("old.gold + reward_in(it, row)"),
    ROWS + sets("min(999, old.gold + PRICES[gold[row]])"),
    ROWS + sets("old.gold + PRICES.get(gold[row], 0)"),
    ROWS + sets("old.gold + rng.randint(5, 8)"),
    ROWS + sets("old.gold + (5 if row == 0 else 8)"),
    ROWS + sets("old.gold + math.ceil(gold[row] * it.dt)"),
    ROWS + "pay(old.gold + gold[row])",
    ROWS
    + "amount = gold[row]\n    if creep.has(Tally):\n        amount *= 2\n    "
    + sets("old.gold + amount"),
    ROWS + sets("old.gold + creep.get(Bounty).gold") + "\n    creep.set(Bounty, gold=0)",
    "for creep, amount in zip(it, gold):\n    " + sets("old.gold + amount"),
    "for row, amount in enumerate(gold.tolist()):\n    " + sets("old.gold + amount"),
    "for row in range(len(it)):\n    " + sets("old.gold + gold[row]"),
    "row = 0\nwhile row < len(it):\n    " + sets("old.gold + gold[row]") + "\n    row += 1",
    "for amount in [reward(creep) for creep in it]:\n    " + sets("old.gold + amount"),
    "for amount in gold:\n    print(amount)\nfor amount in gold:\n    " + sets("old.gold + amount"),
    "seen = 0\n"
    + ROWS
    + "seen += 1\n    player.set(Purse, kills=old.kills + seen, gold=old.gold + gold[row])",
    "copies = {}\n" + ROWS + "copies.setdefault(0, old)\n    " + sets("old.gold + gold[row]"),
    f"if gold[0]:\n    {sets('old.gold + gold[0]')}\nif gold[1]:\n    {sets('old.gold + gold[1]')}",
]
DOUBTFUL_LOSSES = [
    "bonus = 0\n" + ROWS + "bonus += gold[row] // 4\n    " + sets("old.gold + gold[row] + bonus"),
    "bonus = 0\n" + ROWS + "bonus += gold[row] // 4\n    " + sets("old.gold + 5 + bonus"),
    ROWS + sets("getattr(old, 'gold') + gold[row]"),
    "combo = 0\n" + ROWS + "combo += 1\n    " + sets("old.gold + combo * gold[row]"),
    "combo = 0\n" + ROWS + "combo += 1\n    " + sets("old.gold + gold[row] + combo"),
    "combo = 0\n" + ROWS + "combo += 1\n    " + sets("old.gold + 5 * combo"),
    "factor = 1\n" + ROWS + "factor *= 2\n    " + sets("old.gold + factor"),
    "price = 3\n" + ROWS + "price += 1\n    " + sets("old.gold - price"),
    "streak = 0\n" + ROWS + "streak += gold[row]\n    " + sets("old.gold + gold[row] + streak // 10"),
    "seen = []\n" + ROWS + "seen.append(creep)\n    " + sets("old.gold + gold[row] * len(seen)"),
    "base = old.gold\n" + ROWS + "base += 1\n    " + sets("base + gold[row]"),
    "amounts = iter(gold)\n" + ROWS + sets("old.gold + next(amounts)"),
    "copies = {}\n" + ROWS + "copies.setdefault(0, old)\n    " + sets("copies[0].gold + gold[row]"),
    ROWS + sets("old.gold + gold[row : row + 1].sum()"),
    ROWS + sets("old.gold + (row + 1) * gold[row]"),
]
DOUBTFUL_SUMS = [
    "sums = gold.copy()\nnp.cumsum(gold, out=sums)\n" + ROWS + sets("old.gold + sums[row]"),
    "sums = [5, 13, 21]\n" + ROWS + sets("old.gold + sums[row]"),
    "is_first = True\n" + ROWS + sets("old.gold + (5 if is_first else 21)") + "\n    is_first = False",
    "def up_to(at):\n    return gold[at] + (up_to(at - 1) if at else 0)\n"
    + ROWS
    + sets("old.gold + up_to(row)"),
    ROWS + sets("old.gold + gold[: row + 1].sum()"),
    ROWS + sets("old.gold + sum(gold[at] for at in range(row + 1))"),
    ROWS + sets("old.gold + np.cumsum(gold)[row]"),
    ROWS + sets("old.gold + gold.sum()"),
    ROWS + sets("old.gold + 7 * (row + 1)"),
    ROWS + sets("old.gold + earn(gold[row])"),
    ROWS + "total = old.gold\n    for at in range(row + 1):\n        total += gold[at]\n    " + sets("total"),
    ROWS
    + "clerk.set(Tally, sum=clerk.get(Tally).sum + gold[row])\n    "
    + sets("old.gold + clerk.get(Tally).sum"),
    "for count, creep in enumerate(it, 1):\n    " + sets("old.gold + 7 * count"),
    "for count in range(1, 4):\n    " + sets("old.gold + 7 * count"),
    "for total in itertools.accumulate(gold):\n    " + sets("old.gold + total"),
    "for total in totals(gold):\n    " + sets("old.gold + total"),
    "sums = gold.cumsum()\n" + ROWS + sets("old.gold + sums[row]"),
    "sums = itertools.accumulate(gold)\n" + ROWS + sets("old.gold + next(sums)"),
    "sums = [0]\nfor one in gold:\n    sums.append(sums[-1] + one)\n"
    + ROWS
    + sets("old.gold + sums[row + 1]"),
    "count = 0\n" + ROWS + "count += 1\n    " + sets("old.gold + 7 * count"),
    "ledger = Ledger()\n" + ROWS + sets("old.gold + ledger.book(gold[row])"),
    "ledger = Ledger()\n" + ROWS + "ledger.book(gold[row])\n    " + sets("old.gold + ledger.total"),
    "last = 0\n" + ROWS + "now = last + gold[row]\n    " + sets("old.gold + now") + "\n    last = now",
    "for bid in (50, 21, 3):\n    " + sets("old.gold + bid") + "\n    if bid < 30:\n        break",
    f"a, b = 5, 16\n{sets('old.gold + a')}\n{sets('old.gold + b + a')}",
    f"{sets('old.gold + 500')}\nif player.get(Purse).gold > 200:\n    {sets('old.gold + 21')}",
]
PLAIN_SUMS = [
    "earned = 0\n" + ROWS + "earned += gold[row]\n    " + sets("min(999, old.gold + earned)"),
    "total = old.gold\n" + ROWS + "total += gold[row]\n    " + sets("min(total, 999)"),
    "total = old.gold\n" + ROWS + "total += reward(creep)\n    pay(total)",
    "total = old.gold\n" + ROWS + "new = total + gold[row]\n    " + sets("new") + "\n    total = new",
    "total = old.gold\n" + ROWS + "total += 7\n    " + sets("total"),
    "earned = 0\n" + ROWS + "earned += gold[row]\n    " + sets("old.gold + int(earned)"),
    "earned = 0\n" + ROWS + "earned += creep.get(Bounty).gold\n    " + sets("old.gold + earned"),
    "earned = 0\n" + ROWS + sets("old.gold + earned + gold[row]") + "\n    earned += gold[row]",
    "paid = {}\n" + ROWS + "paid[0] = paid.get(0, 0) + gold[row]\n    " + sets("old.gold + paid[0]"),
    ROWS + sets("player.get(Purse).gold + gold[row] * (row >= 0)"),
]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "is_lost", "found"),
    [
        *((body, True, ["warning lost-update"]) for body in PLAIN_LOSSES),
        *((body, True, ["note lost-update"]) for body in DOUBTFUL_LOSSES),
        *((body, False, ["note lost-update"]) for body in DOUBTFUL_SUMS),
        *((body, False, []) for body in PLAIN_SUMS),
    ],
)
def test_the_severity_says_what_the_source_shows(body, is_lost, found, tmp_path):
    scene, findings = played(tmp_path, SCENE + indent(body, "    "))
    assert (scene.player.get(scene.Purse).gold != 121, labels(findings)) == (is_lost, found)


def test_a_note_does_not_claim_the_loss(tmp_path):
    _, (finding,) = played(tmp_path, SCENE + indent(DOUBTFUL_SUMS[0], "    "))
    assert "That write is lost unless the new value includes it." in finding.what


@pytest.mark.parametrize(
    ("value", "total", "severity"),
    [
        ("gold[row]", 8, "warning"),
        ("gold[: row + 1].sum()", 21, "note"),
        ("(row + 1) * gold[row]", 24, "note"),
    ],
)
def test_the_same_holds_for_a_get_that_misses_a_queued_value(value, total, severity, tmp_path):
    body = f"{ROWS}had = player.get(Tally)\n    player.set(Tally, sum=(had.sum if had else 0) + {value})"
    scene, findings = played(tmp_path, SCENE + indent(body, "    "))
    assert (scene.player.get(scene.Tally).sum, labels(findings)) == (total, [f"{severity} lost-update"])
