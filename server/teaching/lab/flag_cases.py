"""Four cases in which a flag is said to be right, each put to this run's figures."""

from typing import NamedTuple

from ecstep.narration.wording import counted

from . import names
from .comparison import Cost, Duel, cost, paybacks
from .population import SHARES, USUAL_SHARE
from .results import Report
from .units import duration, factor, frames, percent, size
from .verdict import CONTENDERS, pace


class Case(NamedTuple):
    title: str
    reason: str
    evidence: str
    duel: Duel
    champion: str = "The flag"

    @property
    def standing(self) -> str:
        if self.duel.winner == "level":
            return "Too close to call in this run"
        lead = f"{self.champion} beat presence" if self.duel.winner == "flags" else "Presence won"
        return f"{lead} in this run, by {factor(self.duel.margin)}"


def _contest(report: Report, tasks: tuple[str, ...], share: float) -> tuple[Duel, str]:
    """The fastest flag against the better of the two kinds of presence."""
    flag, table, ids = (cost(report, tasks, name, share) for name in (names.COLUMN_FASTEST, *CONTENDERS))
    times = (
        f"{duration(flag.median)} with the flag, {duration(table.median)} with the table "
        f"and {duration(ids.median)} with ids"
    )
    return Duel(min(table, ids, key=lambda rival: rival.median), flag), times


def _nearly_universal(report: Report) -> Case:
    duel, times = _contest(report, (names.DRIVE, names.CHANGE), SHARES[-1])
    return Case(
        "A nearly universal state",
        "When almost everyone has it, there are few visits to save, and every change still moves a row.",
        f"At {percent(SHARES[-1])} hungry, a frame of driving and changes took {times}.",
        duel,
    )


def _cheap_predicate(report: Report) -> Case:
    duel, times = _contest(report, (names.DRIVE, names.RESCAN), USUAL_SHARE)
    computed = Cost.of(report.get(names.DRIVE, names.COMPUTED))
    stored = size(report.get(names.MEMORY_ONE, names.COLUMN).state_bytes or 0)
    return Case(
        "A predicate cheaper to compute than to store",
        "If hunger is one comparison on a value that keeps changing, a stored answer only goes stale.",
        f"Rescanning and driving took {times}. Testing energy while driving took "
        f"{duration(computed.median)}. Against the stored flag that is "
        f"{pace(Duel(computed, duel.flags))}, and saves {stored}.",
        duel._replace(flags=computed),
        "Computing",
    )


def _short_lived(report: Report) -> Case:
    duel, times = _contest(report, (names.CLASSIFY, names.DRIVE), USUAL_SHARE)
    repaid = frames(paybacks(report, names.TABLE)[SHARES.index(USUAL_SHARE)].frames)
    return Case(
        "Short-lived data",
        "A state that is used once and thrown away is gone before its table has paid for itself.",
        f"Classifying and driving once took {times}. Frames to repay the table's move: {repaid}.",
        duel,
    )


def _lookup(report: Report) -> Case:
    flag, scan, mapped = (
        report.get(names.MEMBERSHIP, name) for name in (names.COLUMN_FASTEST, names.IDS_ALONE, names.IDS)
    )
    map_bytes = size(report.get(names.MEMORY_ONE, names.IDS).state_bytes or 0)
    return Case(
        "Asking about one creature, with no index",
        "A flag answers from the creature's own row. A bare list of ids has to be searched.",
        f"One question took {duration(flag.median_us)} with the flag and {duration(scan.median_us)} "
        f"searching {counted(scan.rows_visited, 'id')}. With the map it took {duration(mapped.median_us)}, "
        f"but ids and map hold {map_bytes}.",
        Duel(Cost.of(scan), Cost.of(flag)),
    )


def flag_cases(report: Report) -> list[Case]:
    return [case(report) for case in (_nearly_universal, _cheap_predicate, _short_lived, _lookup)]
