"""The three costs of fragmentation, counted in recordings and arranged for plotting."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple
from urllib.parse import urlencode

from ecstep import events as ev
from ecstep.narration.dialect import dialect
from ecstep.recording.recording import Recording

from ...sources.scene import Scene
from ...viewer.moment import Moment
from ..queue.step_log import byte_size, ratio

MOST_SYSTEMS = 2
MOST_FRAMES = 10


@dataclass(frozen=True)
class Tally:
    """One frame's callbacks, and the tables, notifications and bytes at its end."""

    callbacks: Counter[str]
    rows: Counter[str]
    tables_created: int
    queries_notified: int
    nbytes: int
    with_tables: int  # and what the real engine allocates for each table
    model: str  # that engine, if its size is known

    @classmethod
    def of(cls, recording: Recording, frame: int) -> "Tally":
        sections = recording.outline.of_frames(frame, frame)
        callbacks, rows = Counter[str](), Counter[str]()
        for event in recording.events(sections[0].first, sections[-1].stop):
            if type(event) is ev.CallbackStarted:
                name = recording.catalog.system(event.system)
                callbacks[name] += 1
                rows[name] += event.count
        state = recording.state_at(sections[-1].stop - 1)
        own = dialect(recording.catalog)
        return cls(
            callbacks,
            rows,
            state.tables_created,
            state.queries_notified,
            state.nbytes,
            state.nbytes + own.table_bytes * len(state.tables),
            own.model if own.table_bytes else "",
        )


class Series(NamedTuple):
    variant: int  # sets the colour and the shape of the points
    is_dashed: bool
    values: list[int | None]


@dataclass
class Plot:
    title: str
    series: list[Series]
    readout: list[tuple[str, list[str]]]  # what, and its last value for each variant
    is_log: bool = True


@dataclass
class Plots:
    axis: str
    x: list[int]
    variants: list[str]
    plots: list[Plot]

    @classmethod
    def of(cls, axis: str, x: list[int], tallies: dict[str, list[Tally | None]]) -> "Plots":
        """`tallies` has, for each variant, a tally for each x, or None where it is not measured yet."""
        columns = list(tallies.values())
        last = [column[-1] for column in columns]
        names = dict.fromkeys(
            name for column in columns for tally in column if tally for name in tally.callbacks
        )
        calls = sum((tally.callbacks for column in columns for tally in column if tally), Counter[str]())
        systems = [name for name in names if name in dict(calls.most_common(MOST_SYSTEMS))]

        def lines(value: Callable[[Tally], int], is_dashed: bool = False) -> list[Series]:
            return [
                Series(variant, is_dashed, [(tally and value(tally)) or None for tally in column])
                for variant, column in enumerate(columns)
            ]

        def read(what: str, text: Callable[[Tally], str]) -> tuple[str, list[str]]:
            return what, [text(tally) if tally else "none" for tally in last]

        callbacks = Plot("Callbacks × rows each", [], [])
        for position, name in enumerate(systems):
            callbacks.series += lines(partial(_callbacks, name), position > 0)
            callbacks.readout.append(read(name, partial(_callbacks_text, name)))
        tables = Plot(
            "Tables created",
            lines(lambda tally: tally.tables_created) + lines(lambda tally: tally.queries_notified, True),
            [
                read("tables", lambda t: f"{t.tables_created:,}"),
                read("queries notified", lambda t: f"{t.queries_notified:,}"),
            ],
        )
        rows = read("rows", lambda t: byte_size(t.nbytes))
        memory = Plot("Bytes", lines(lambda tally: tally.nbytes), [rows], is_log=False)
        if model := next((tally.model for column in columns for tally in column if tally), ""):
            memory.series += lines(lambda tally: tally.with_tables, True)
            memory.readout.append(read(f"+ {model}'s tables", lambda t: byte_size(t.with_tables)))
        return cls(axis, x, list(tallies), [callbacks, tables, memory])


def _callbacks(system: str, tally: Tally) -> int:
    return tally.callbacks[system]


def _callbacks_text(system: str, tally: Tally) -> str:
    return f"{tally.callbacks[system]:,} × {ratio(tally.rows[system], tally.callbacks[system])}"


def growth_url(scene: Scene, settings: dict[str, str], name: str) -> str:
    """The same under either hierarchy, since the plots show both."""
    query = urlencode({**settings, "hierarchy": "childof", "plot-by": name})
    return f"/fragments/growth/{scene.url.removeprefix('/scene/')}?{query}"


def by_frame(moment: Moment) -> Plots:
    """The frames on the timeline and a few before them."""
    last = moment.sections[-1].frame
    frames = list(range(max(moment.run.first_frame, min(1, last), last + 1 - MOST_FRAMES), last + 1))
    known: dict[int, Tally] = moment.memo.get("tallies", {})
    known = moment.memo["tallies"] = {f: known.get(f) or Tally.of(moment.recording, f) for f in frames}
    return Plots.of("frame", frames, {"this run": list(known.values())})
