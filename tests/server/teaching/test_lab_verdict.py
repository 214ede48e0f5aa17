"""What the lab concludes follows from its figures. The figures here are made up."""

import math

import pytest

from ecstep.server.teaching.lab import names, units
from ecstep.server.teaching.lab.comparison import Cost, Duel, crossover, paybacks
from ecstep.server.teaching.lab.flag_cases import flag_cases
from ecstep.server.teaching.lab.population import SHARES
from ecstep.server.teaching.lab.results import Measurement, Report
from ecstep.server.teaching.lab.verdict import crossing, crossovers, headline, outcomes


def made_up(cost):
    """`cost(task, is_presence, share)` gives both the microseconds and the bytes."""

    def measurement(task, name, share):
        value = cost(task, name in names.PRESENCE, share)
        rows = round(1000 * share) if name in names.PRESENCE else 1000
        return Measurement(task, name, share, rows, value, value, value, 5, 1000, rows, "", value, value)

    everyone = (*names.FLAGS, *names.PRESENCE, names.COMPUTED)
    return Report(1000, 1, "", [measurement(t, n, s) for t in names.TASKS for n in everyone for s in SHARES])


def steady(*presence):
    return {s: Duel(Cost(p, p, p), Cost(100, 100, 100)) for s, p in zip(SHARES, presence, strict=True)}


@pytest.mark.parametrize(
    ("presence", "winner"),
    [((4, 5, 6), "presence"), ((19, 20, 21), "flags"), ((4, 5, 9.95), "level"), ((9.5, 9.5, 9.5), "level")],
)
def test_a_win_needs_a_margin_and_quartiles_that_do_not_overlap(presence, winner):
    assert Duel(Cost(*presence), Cost(9.9, 10, 10.1)).winner == winner


def test_the_crossover_of_a_cost_that_grows_with_the_share_is_exact():
    assert crossover(steady(*(500 * share for share in SHARES))) == pytest.approx((0.2, 0.1, 0.5, "presence"))


@pytest.mark.parametrize(
    ("presence", "answer", "text"),
    [
        ((1, 10, 100, 500, 900), "about 10%", "Presence ahead at 1%, flags at 50%."),
        ((900, 200, 50, 5, 1), "about 3.2%", "Flags ahead at 1%, presence at 10%."),
        ((1, 2, 3, 4, 5), "none", "Presence ahead at every share."),
        ((200,) * 5, "none", "Flags ahead at every share."),
        ((100,) * 5, "no clear one", "Level at every share."),
        ((1, 2, 3, 4, 100), "no clear one", "Presence ahead at 0.1%, 1%, 10% and 50%; level at 90%."),
        (
            (1, 200, 1, 200, 200),
            "no clear one",
            "Presence ahead at 0.1% and 10%; flags ahead at 1%, 50% and 90%.",
        ),
    ],
)
def test_a_crossover_is_claimed_only_where_the_lead_changes_once(presence, answer, text):
    assert crossing(steady(*presence)) == (answer, text)


@pytest.mark.parametrize(
    ("presence", "winner", "pace", "standing"),
    [
        (25, "presence", "4× faster", "Presence won in this run, by 4×"),
        (400, "flags", "4× slower", "The flag beat presence in this run, by 4×"),
        (100, "level", "about as fast", "Too close to call in this run"),
    ],
)
def test_the_words_follow_the_figures(presence, winner, pace, standing):
    report = made_up(lambda task, is_presence, share: presence if is_presence else 100)
    assert [side for side, claims in outcomes(report).items() if claims] == [winner]
    assert headline(report) == (
        "With 10% hungry, presence visits 100 rows where a flag visits 1,000. "
        f"Against the fastest flag, the table drives {pace} and the id array {pace}."
    )
    universal, _, short_lived, lookup = flag_cases(report)
    assert universal.standing == short_lived.standing == lookup.standing == standing


def test_upkeep_delays_the_repayment_and_moves_the_crossover():
    def cost(task, is_presence, share):
        if not is_presence:
            return 100
        return {names.CLASSIFY: 1100, names.DRIVE: 500 * share, names.CHANGE: 130}.get(task, 1)

    report = made_up(cost)
    _, _, tenth, half, _ = paybacks(report, names.TABLE)
    assert tenth == (0.1, 1000, 50, 30, 20, 50)
    assert (half.gain, half.frames, half.frames_with_upkeep) == (-150, math.inf, math.inf)
    answers = [by_name[names.TABLE].topic for by_name in crossovers(report).values()]
    assert answers[:2] == ["about 20%", "about 13%"]


def test_units():
    texts = [*map(units.duration, (0.0523, 999.7, -1500, 2e9)), *map(units.size, (0, 125_000))]
    assert [" ".join(text.split()) for text in texts] == [
        "52.3 ns",
        "1 ms",
        "-1.5 ms",
        "2,000 s",
        "0 B",
        "125 kB",
    ]
    assert list(map(units.frames, (1200, math.inf, None))) == ["1,200", "never", "unclear"]
