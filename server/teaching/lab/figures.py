"""A report as the data of plots and bar charts."""

import math
from typing import NamedTuple

from . import names
from .comparison import Cost, cost
from .population import SHARES, TURNOVER
from .results import Report
from .units import duration, percent, size

# A representation keeps one look everywhere: figures.css gives it a colour, and lab-plots.js a marker.
LOOKS = {
    names.OBJECTS: "objects",
    names.COLUMN: "column",
    names.COLUMN_FASTEST: "fastest",
    names.COLUMN_PACKED: "fastest",
    names.COMPUTED: "computed",
    names.IDS: "ids",
    names.IDS_ALONE: "ids",
    names.IDS_AS_GAPS: "ids",
    names.TABLE: "table",
}


class Line(NamedTuple):
    name: str
    look: str
    costs: list[Cost]
    labels: list[str]


class Plot(NamedTuple):
    title: str
    note: str
    unit: str
    lines: list[Line]

    @property
    def data(self) -> dict[str, object]:
        lines = [{"look": line.look, "points": line.costs} for line in self.lines]
        return {"unit": self.unit, "shares": SHARES, "lines": lines}


def plots(report: Report) -> list[Plot]:
    drawn = [m.representation for m in report.comparable(names.DRIVE, (*names.FLAGS, *names.PRESENCE))]
    fastest_only = [name for name in drawn if name != names.COLUMN]

    def times(name: str, *tasks: str) -> Line:
        costs = [cost(report, tasks, name, share) for share in SHARES]
        return Line(name, LOOKS[name], costs, [duration(one.median) for one in costs])

    def rows(side: str, name: str) -> Line:
        counts = [report.get(names.DRIVE, name, share).rows_visited for share in SHARES]
        return Line(side, LOOKS[name], [Cost(n, n, n) for n in counts], [f"{n:,}" for n in counts])

    return [
        Plot(
            "Driving: time",
            "One step for each hungry creature.",
            "time",
            [times(name, names.DRIVE) for name in drawn],
        ),
        Plot(
            "Driving: rows visited",
            "Every flag is read, set or not. Presence visits only the hungry.",
            "rows",
            [rows("flags", names.COLUMN_FASTEST), rows("presence", names.TABLE)],
        ),
        Plot(
            "Driving, with changes",
            f"Each frame {percent(TURNOVER)} of the hungry are replaced, by code that knows who.",
            "time",
            [times(name, names.DRIVE, names.CHANGE) for name in fastest_only],
        ),
        Plot(
            "Driving, with a rescan",
            "The same turnover, found by testing everyone's energy each frame.",
            "time",
            [
                *(times(name, names.DRIVE, names.RESCAN) for name in fastest_only),
                times(names.COMPUTED, names.DRIVE),
            ],
        ),
    ]


class Bar(NamedTuple):
    """Places are percentages of the track."""

    name: str
    look: str
    label: str
    end: float
    spread: tuple[float, float] | None = None


class Chart(NamedTuple):
    title: str
    note: str
    bars: list[Bar]
    ticks: dict[float, str]  # of a log scale; a linear one has none


def _times(report: Report, task: str, title: str, note: str) -> Chart:
    found = report.comparable(task)
    first = math.floor(math.log10(min(m.q1_us for m in found)))
    last = math.floor(math.log10(max(m.q3_us for m in found))) + 1

    def place(time: float) -> float:
        return round(100 * (math.log10(time) - first) / (last - first), 2)

    bars = [
        Bar(
            m.representation,
            LOOKS[m.representation],
            duration(m.median_us),
            place(m.median_us),
            (place(m.q1_us), place(m.q3_us)),
        )
        for m in found
    ]
    ticks = {place(10.0**power): duration(10.0**power) for power in range(first, last + 1)}
    return Chart(title, note, bars, ticks)


def _bytes(report: Report, task: str, title: str, note: str) -> Chart:
    counts = {
        m.representation: (m.bytes or 0) if m.state_bytes is None else m.state_bytes
        for m in report.comparable(task)
    }
    most = max(1, *counts.values())
    return Chart(
        title,
        note,
        [Bar(name, LOOKS[name], size(n), round(100 * n / most, 2)) for name, n in counts.items()],
        {},
    )


def charts(report: Report) -> list[Chart]:
    return [
        _times(report, names.COUNT, "Count the hungry", "Presence knows its own length."),
        _times(report, names.MEMBERSHIP, "Is this one hungry?", "One question, asked from Python."),
        _bytes(
            report,
            names.MEMORY_ONE,
            "Memory that one state adds",
            "A tag has no bytes, but the table that the hungry left keeps their room.",
        ),
        _bytes(
            report,
            names.MEMORY_EIGHT,
            "Memory that eight states add",
            "Each id array needs its own map. Eight tags make up to 256 tables.",
        ),
        _bytes(report, names.SAVE_PLAIN, "Saved, plain", "Only who is hungry. The map can be built again."),
        _bytes(report, names.SAVE_COMPRESSED, "Saved, compressed", "The same bytes through zlib."),
    ]
