"""The words and figures of a step: its caption, the log that leads to it, and the live counts."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from ecstep import events as ev
from ecstep.narration import narrate
from ecstep.recording.outline import OPENS_SECTION

from ..problems import PRIVATE_FAILURE
from ..viewer.moment import Moment
from ..viewer.search import Search

LOG_LINES = 30
_TONES: list[tuple[str, tuple[type, ...]]] = [
    ("danger", (ev.Failed, ev.EditRefused, ev.StaleRowReached, ev.QueryDisturbed, ev.CommandDropped)),
    ("sync", (ev.SyncPoint, ev.BatchGathered, ev.BatchFolded, ev.CommandApplied, ev.CommandFolded)),
    ("sync", (ev.BulkApplied, ev.BulkUnpacked, ev.QueueSwept)),
    ("queue", (ev.Enqueued, ev.BulkEnqueued)),
    ("write", (ev.CellWritten, ev.ColumnWritten, ev.ValueSet)),
    ("system", (ev.SystemStarted, ev.SystemSkipped, ev.CallbackStarted, ev.RowReached, ev.Missed)),
    (
        "system",
        (ev.WalkStarted, ev.SlotVisited, ev.ValueRead, ev.ColumnRead, ev.MemberTested, ev.MembersTested),
    ),
    ("frame", (ev.Snapshot, ev.FrameStarted, ev.FrameEnded)),
    ("queue", (ev.Edited,)),
    ("declare", (ev.KindDeclared, ev.SystemDeclared)),
]


class Entry(NamedTuple):
    step: int
    log: str
    caption: str
    tone: str
    is_heading: bool


class Figure(NamedTuple):
    key: str
    value: str
    label: str
    meaning: str


def _tone(event: ev.Event) -> str:
    is_lost = (isinstance(event, ev.CellWritten) and event.lost) or (
        isinstance(event, ev.ColumnWritten) and (event.stale or event.reallocated)
    )
    if is_lost or any(getattr(event, sign, False) for sign in ("again", "appended", "walked")):
        return "danger"
    return next((tone for tone, kinds in _TONES if isinstance(event, kinds)), "storage")


def entry(moment: Moment, step: int) -> Entry:
    event = moment.recording.event(step)
    if isinstance(event, ev.Failed) and moment.hides_failure:
        event = ev.Failed(PRIVATE_FAILURE, site=event.site)
    return Entry(step, *narrate(event, moment.catalog), _tone(event), type(event) in OPENS_SECTION)


def log(moment: Moment, search: Search) -> list[Entry]:
    """It ends at the current step, so that a class can predict the next."""
    steps: Sequence[int] = range(moment.recording.first_step, moment.step)
    if search.entities:
        steps = search.steps()[: bisect_left(search.steps(), moment.step)]
    return [entry(moment, step) for step in (*steps[-LOG_LINES:], moment.step)]


def ratio(rows: int, callbacks: int) -> str:
    return f"{rows / callbacks:,.1f}".removesuffix(".0") if callbacks else "0"


def byte_size(count: int) -> str:
    if count < 10_000:
        return f"{count:,}"
    return f"{count / 1e3:.0f} k" if count < 999_500 else f"{count / 1e6:.1f} M"


def figures(moment: Moment) -> list[Figure]:
    state = moment.state
    tables = state.tables
    empty = sum(not table.count for table in tables)
    rows = ratio(state.rows_visited, state.callbacks)
    return [
        Figure("tables", f"{len(tables):,}", "tables", "Tables that exist now, empty ones included"),
        Figure("empty", f"{empty:,}", "empty", "Tables with no rows"),
        Figure("callbacks", f"{state.callbacks:,}", "callbacks", "System callbacks so far in this frame"),
        Figure("rows", rows, "rows/callback", "Mean rows for each callback so far in this frame"),
        Figure("moves", f"{state.moves:,}", "moves", "Moves between tables since this frame began"),
        Figure(
            "bytes", byte_size(state.nbytes), "bytes", "Allocated for tables, sparse sets and children lists"
        ),
    ]
