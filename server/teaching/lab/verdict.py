"""Say where presence wins, where flags win, and where that changes. Every claim is this run's."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from ecstep.narration.wording import counted, listed

from . import names
from .comparison import LEAST_MARGIN, Cost, Duel, Side, crossover, sweep
from .population import SHARES, USUAL_SHARE, hungry_count
from .results import Measurement, Report
from .units import duration, factor, percent, size

CONTENDERS = {names.TABLE: "the table", names.IDS: "the id array"}
WORKLOADS = {
    "Driving": (names.DRIVE,),
    "Driving, with changes": (names.DRIVE, names.CHANGE),
    "Driving, with a rescan": (names.DRIVE, names.RESCAN),
}
HEADINGS: dict[Side, str] = {
    "presence": "Where presence wins",
    "flags": "Where flags win",
    "level": "Too close to call",
}
FEW_CREATURES = 10_000


class Claim(NamedTuple):
    topic: str
    text: str


def _shares(shares: list[float]) -> str:
    if len(shares) == len(SHARES):
        return "at every share"
    return f"at {listed(list(map(percent, shares)), len(SHARES))}"


def _margins(duels: list[Duel]) -> str:
    least, most = (factor(pick(duel.margin for duel in duels)) for pick in (min, max))
    return least if least == most else f"{least} to {most}"


def _swept(report: Report, tasks: tuple[str, ...], side: Side) -> str:
    parts = []
    for representation, noun in CONTENDERS.items():
        won = {
            share: duel for share, duel in sweep(report, tasks, representation).items() if duel.winner == side
        }
        if won:
            margins = "" if side == "level" else f" ({_margins(list(won.values()))})"
            parts.append(f"{'over ' if side == 'flags' else ''}{noun} {_shares(list(won))}{margins}")
    return "; ".join(parts)


def _weight(count: int | None) -> Cost:
    return Cost(*[count or 0] * 3)


# The topic, its task, what is compared, and how that is written.
_SINGLE: list[tuple[str, str, Callable[[Measurement], Cost], Callable[[float], str]]] = [
    ("Classifying", names.CLASSIFY, Cost.of, duration),
    ("Counting", names.COUNT, Cost.of, duration),
    ("Asking about one", names.MEMBERSHIP, Cost.of, duration),
    ("Memory for one state", names.MEMORY_ONE, lambda m: _weight(m.state_bytes), size),
    ("Memory for eight", names.MEMORY_EIGHT, lambda m: _weight(m.state_bytes), size),
    ("Saved plain", names.SAVE_PLAIN, lambda m: _weight(m.bytes), size),
    ("Saved compressed", names.SAVE_COMPRESSED, lambda m: _weight(m.bytes), size),
]


def _best_of_each_side(report: Report) -> Iterator[tuple[Side, Claim]]:
    for topic, task, cost, unit in _SINGLE:
        presence, flags = (
            min((cost(m).median, cost(m), m.representation) for m in report.comparable(task, side))
            for side in (names.PRESENCE, names.FLAGS)
        )
        first, second = (f"{unit(median)} ({name})" for median, _, name in sorted((presence, flags)))
        duel = Duel(presence[1], flags[1], 1 if unit is size else LEAST_MARGIN)  # bytes are exact
        yield duel.winner, Claim(topic, f"{first} against {second}.")


def outcomes(report: Report) -> dict[Side, list[Claim]]:
    claims = {
        side: [
            Claim(topic, f"{text}.")
            for topic, tasks in WORKLOADS.items()
            if (text := _swept(report, tasks, side))
        ]
        for side in HEADINGS
    }
    for side, claim in _best_of_each_side(report):
        claims[side].append(claim)
    return claims


def crossing(duels: dict[float, Duel]) -> Claim:
    """A short answer, and what it rests on."""
    if found := crossover(duels):
        first, then = ("Presence", "flags") if found.winner_below == "presence" else ("Flags", "presence")
        return Claim(
            f"about {percent(found.share)}",
            f"{first} ahead at {percent(found.below)}, {then} at {percent(found.above)}.",
        )
    won = {side: [share for share, duel in duels.items() if duel.winner == side] for side in HEADINGS}
    parts = [
        f"{side}{' ahead' if side != 'level' else ''} {_shares(shares)}"
        for side, shares in won.items()
        if shares
    ]
    is_one_sided = len(parts) == 1 and not won["level"]
    return Claim("none" if is_one_sided else "no clear one", f"{'; '.join(parts).capitalize()}.")


def crossovers(report: Report) -> dict[str, dict[str, Claim]]:
    """By workload, then by representation."""
    return {
        topic: {name: crossing(sweep(report, tasks, name)) for name in CONTENDERS}
        for topic, tasks in WORKLOADS.items()
    }


def pace(duel: Duel) -> str:
    """Of the first side, against the second."""
    words = {"presence": f"{factor(duel.margin)} faster", "flags": f"{factor(duel.margin)} slower"}
    return words.get(duel.winner, "about as fast")


def headline(report: Report) -> str:
    presence, flag = (
        report.get(names.DRIVE, name).rows_visited for name in (names.TABLE, names.COLUMN_FASTEST)
    )
    table, ids = (pace(sweep(report, (names.DRIVE,), name)[USUAL_SHARE]) for name in CONTENDERS)
    return (
        f"With {percent(USUAL_SHARE)} hungry, presence visits {counted(presence, 'row')} where a flag visits "
        f"{flag:,}. Against the fastest flag, the table drives {table} and the id array {ids}."
    )


def caveats(report: Report) -> list[str]:
    fewer = {m.representation: m.creatures for m in report.measurements if m.creatures < report.creatures}
    notes = [
        f"The {name} were measured on {count:,} creatures, not {report.creatures:,}, to spare memory. "
        "Their figures are not scaled up: they stand in the full table, and are left out of the plots "
        "and comparisons."
        for name, count in fewer.items()
    ]
    if report.creatures < FEW_CREATURES:
        notes.append("With so few creatures, the times are mostly the fixed cost of a call, not of its rows.")
    if empty := [share for share in SHARES if not hungry_count(report.creatures, share)]:
        notes.append(f"Nobody is hungry {_shares(empty)}, since shares are rounded to whole creatures.")
    return notes
