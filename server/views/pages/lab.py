"""The lab's page, and the part of it that a finished run replaces."""

from ...teaching.lab import figures, tables, verdict
from ...teaching.lab.bench import Bench
from ...teaching.lab.flag_cases import flag_cases
from ...teaching.lab.population import MOST_CREATURES, SHARES, TURNOVER, USUAL_SHARE
from ...teaching.lab.units import percent
from ..render import render


def results_fragment(bench: Bench) -> str:
    if not (report := bench.report):
        return render("pages/lab/empty")
    return render(
        "pages/lab/results",
        report=report,
        shares=list(map(percent, SHARES)),
        usual_share=percent(USUAL_SHARE),
        turnover=percent(TURNOVER),
        headline=verdict.headline(report),
        caveats=verdict.caveats(report),
        headings=verdict.HEADINGS,
        outcomes=verdict.outcomes(report),
        crossovers=verdict.crossovers(report),
        plots=figures.plots(report),
        charts=figures.charts(report),
        payback_heads=tables.PAYBACK_HEADS,
        paybacks={name: tables.payback_rows(report, name) for name in verdict.CONTENDERS},
        cases=flag_cases(report),
        measurement_heads=tables.MEASUREMENT_HEADS,
        measurement_rows=tables.measurement_rows(report),
    )


def lab_page(bench: Bench) -> str:
    return render(
        "pages/lab/page",
        status=bench.status,
        report_id=bench.report_id,
        most=MOST_CREATURES,
        results=results_fragment(bench),
    )
