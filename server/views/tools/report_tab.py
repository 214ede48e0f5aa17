"""The fragmentation report as plain data for its tab."""

from dataclasses import dataclass
from typing import NamedTuple

from ecstep.adapters.flecs.ranking import Splitter
from ecstep.adapters.flecs.report import Outcome, Report

from ..colour import hue
from . import report as words


class OutcomeRow(NamedTuple):
    outcome: Outcome
    calls: tuple[str, str]
    changes: dict[str, str]  # the settings that apply it
    is_best: bool


class SplitterRow(NamedTuple):
    splitter: Splitter
    name: str
    targets: str
    hue: str


class ProbeRow(NamedTuple):
    query: str
    before: tuple[str, str]
    after: tuple[str, str]
    is_dearer: bool


@dataclass
class ReportTab:
    query: str
    warnings: list[str]
    extent: str
    switched: str
    verdict: str
    tables: int
    outcomes: list[OutcomeRow]  # the world as it is, and then each cure
    remarks: list[str]
    splitters: list[SplitterRow]
    probes: list[ProbeRow]
    prices: list[str]
    omissions: list[tuple[str, str]]


def report_tab(report: Report) -> ReportTab:
    best = words.best_cure(report)
    return ReportTab(
        query=report.query,
        warnings=list(report.warnings),
        extent=words.extent(report),
        switched=words.switched(report),
        verdict=words.verdict(report),
        tables=report.now.tables,
        outcomes=[
            OutcomeRow(one, words.calls(one.cost), words.changes(report.now, one), one is best)
            for one in (report.now, *report.cures)
        ],
        remarks=words.remarks(report),
        splitters=[
            SplitterRow(
                one,
                words.splitter_name(one),
                words.targets(one),
                hue(one.kind) if one.targets else "hue-none",
            )
            for one in report.splitters
        ],
        probes=[
            ProbeRow(query, words.calls(before), words.calls(after), after.callbacks > before.callbacks)
            for cure in report.cures
            for query, before, after in cure.probes
        ],
        prices=words.prices(report),
        omissions=words.omissions(report),
    )
