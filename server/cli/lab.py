"""`ecstep lab`: measure, and print the figures and what they show."""

import argparse
import textwrap
from collections.abc import Iterable, Iterator

import msgspec

from ecstep.narration.wording import counted

from ..problems import Problem
from ..teaching.lab import tables, verdict
from ..teaching.lab.flag_cases import flag_cases
from ..teaching.lab.population import DEFAULT_CREATURES, MOST_CREATURES, parse_creatures
from ..teaching.lab.results import Report
from ..teaching.lab.suite import LabFailure, run_suite
from .arguments import add_format
from .commands import CANNOT_RUN
from .console import aligned, complain, progress_line

WIDTH = 100


def _creatures(text: str) -> int:
    try:
        return parse_creatures(text)
    except Problem as problem:
        raise argparse.ArgumentTypeError(str(problem)) from None


def _section(heading: str, items: Iterable[str]) -> list[str]:
    lines = [textwrap.fill(item, WIDTH, initial_indent="- ", subsequent_indent="  ") for item in items]
    return ["", heading, *lines] if lines else []


def _lines(report: Report) -> Iterator[str]:
    yield f"{counted(report.creatures, 'creature')}, measured in {report.seconds:.0f} s on {report.machine}\n"
    yield from aligned([tables.MEASUREMENT_HEADS, *tables.measurement_rows(report)], words=2)
    for name in verdict.CONTENDERS:
        yield f"\nFrames to repay: {name}, against the fastest flag"
        yield from aligned([tables.PAYBACK_HEADS, *tables.payback_rows(report, name)])
    yield from _section("In short", [verdict.headline(report), *verdict.caveats(report)])
    for side, claims in verdict.outcomes(report).items():
        yield from _section(verdict.HEADINGS[side], (f"{topic}: {text}" for topic, text in claims))
    yield from _section(
        "The crossover, interpolated between the shares that were measured",
        (
            f"{workload}, {name}: {answer}. {text}"
            for workload, by_name in verdict.crossovers(report).items()
            for name, (answer, text) in by_name.items()
        ),
    )
    yield from _section(
        "When a flag is right",
        (f"{case.title}. {case.standing}. {case.evidence}" for case in flag_cases(report)),
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--creatures",
        type=_creatures,
        default=DEFAULT_CREATURES,
        metavar="N",
        help=f"at most {MOST_CREATURES:,}; default: {DEFAULT_CREATURES:,}",
    )
    add_format(parser)


def run(options: argparse.Namespace) -> int:
    try:
        with progress_line() as progress:
            report = run_suite(
                options.creatures, lambda done, steps, what: progress(f"Step {done + 1} of {steps}: {what}")
            )
    except LabFailure as failure:
        complain(str(failure))
        return CANNOT_RUN
    if options.format == "json":
        print(msgspec.json.format(msgspec.json.encode(report.measurements)).decode())
        for caveat in verdict.caveats(report):
            complain(caveat)
    else:
        print("\n".join(_lines(report)).replace("\N{NO-BREAK SPACE}", " "))
    return 0
