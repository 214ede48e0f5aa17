"""The two tables that the page and the terminal both show, as rows of text."""

from ecstep.trace.wording import counted

from .comparison import paybacks
from .results import Report
from .units import duration, percent, size

MEASUREMENT_HEADS = (
    "Task",
    "Representation",
    "Hungry",
    "Creatures",
    "Rows visited",
    "Median",
    "Middle half",
    "Bytes",
)
PAYBACK_HEADS = ("Hungry", "Extra to build", "Gain a frame", "Repaid in", "Upkeep a frame", "With upkeep")


def measurement_rows(report: Report) -> list[tuple[str, ...]]:
    return [
        (
            m.task,
            m.representation,
            percent(m.share),
            f"{m.creatures:,}",
            f"{m.rows_visited:,}",
            duration(m.median_us),
            f"{duration(m.q1_us)} to {duration(m.q3_us)}",
            "" if m.bytes is None else size(m.bytes),
        )
        for m in report.measurements
    ]


def _frames(count: int | None) -> str:
    return "never" if count is None else counted(count, "frame")


def payback_rows(report: Report, representation: str) -> list[tuple[str, ...]]:
    return [
        (
            percent(p.share),
            duration(p.build),
            duration(p.gain),
            _frames(p.frames),
            duration(p.upkeep),
            _frames(p.frames_with_upkeep),
        )
        for p in paybacks(report, representation)
    ]
