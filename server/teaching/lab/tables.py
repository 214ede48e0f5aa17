"""The two tables that the page and the terminal both show, as rows of text."""

from .comparison import paybacks
from .results import Report
from .units import duration, frames, percent, size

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
PAYBACK_HEADS = (
    "Hungry",
    "Extra to build",
    "Gain a frame",
    "Frames to repay",
    "Upkeep a frame",
    "Frames, with upkeep",
)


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


def payback_rows(report: Report, representation: str) -> list[tuple[str, ...]]:
    return [
        (
            percent(p.share),
            duration(p.build),
            duration(p.gain),
            frames(p.frames),
            duration(p.upkeep),
            frames(p.frames_with_upkeep),
        )
        for p in paybacks(report, representation)
    ]
