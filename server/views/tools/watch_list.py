"""The watch list: each value at this step, with a small plot of the run."""

import math
from typing import NamedTuple

from ecstep.analysis.value_changes import values_of
from ecstep.narration import wording
from ecstep.narration.value_text import value_text

from ...viewer.horizon import drawn_until, horizon, share_read
from ...viewer.moment import Moment
from ...viewer.value_history import ValueHistory, time_of, value_history
from ...viewer.viewer import Viewer
from ...viewer.watches import WATCHED, Watch, watches
from ..colour import hue
from ..things import things_at
from .field_plot import FieldPlot, field_plot

_COLUMNS = 40
_SIZE = 1000  # the plot's width and height in its own units


class Sparkline(NamedTuple):
    path: str
    now: int
    summary: str


class WatchLine(NamedTuple):
    watch: Watch
    hue: str = ""
    text: str = ""  # empty while the entity lacks the field
    is_alive: bool = False
    has_changed: bool = False  # at this very step
    plot: Sparkline | None = None
    share: float = 1  # of the run that has been searched


def watch_lines(viewer: Viewer, moment: Moment) -> list[WatchLine]:
    found = watches(moment, viewer.options)
    return [_line(viewer, moment, one, position) for position, one in enumerate(found)]


def _line(viewer: Viewer, moment: Moment, watch: Watch, position: int) -> WatchLine:
    if not (named := watch.named):
        return WatchLine(watch)
    storage, field = moment.state.storage, named.field
    value = next(iter(values_of(storage, watch.entity, named).values()), None)
    text = "" if value is None else value_text(moment.catalog, field, value)
    if field.holds_entity and isinstance(value, int) and value > 0:
        text = things_at(moment).label(value)
    line = WatchLine(
        watch, hue(storage.registry.kinds[named.kind]), text, storage.index.is_alive(watch.entity)
    )
    if field.native is bytes:
        return line
    values = value_history(moment, watch.entity, named, horizon(viewer, moment), (WATCHED, watch.pin))
    return line._replace(
        has_changed=values.at(moment.step) is not None,
        plot=_sparkline(viewer, moment, watch, values, position),
        share=values.share * share_read(viewer),
    )


def _sparkline(
    viewer: Viewer, moment: Moment, watch: Watch, values: ValueHistory, position: int
) -> Sparkline | None:
    if not len(values.turns) and values.stop <= moment.step:
        return None  # what it was so far is not known
    recording, stop = moment.recording, min(drawn_until(viewer, moment), values.stop)
    drawn, end = values.before(stop), time_of(recording, horizon(viewer, moment) - 1)
    first = min(max(recording.outline.frame_at(0), viewer.run.first_frame), time_of(recording, moment.step))

    def across(time: float) -> int:
        return round(_SIZE * max(time - first, 0) / (end - first or 1))

    plot = moment.remember(
        ("watch plot", position),
        (watch, drawn, values.start),
        lambda: field_plot([values.start, *values.outline(drawn, _COLUMNS)]),
    )
    if not plot:
        return None
    steps, is_down = [], False
    for time, height in zip(*plot.points, strict=True):
        if height is not None:
            x, y = across(time), _height(plot, height)
            steps.append(f"H{x}V{y}" if is_down else f"M{x} {y}h0")
        is_down = height is not None
    if is_down:
        steps.append(f"H{across(time_of(recording, stop - 1))}")
    low, high = wording.change(plot.low, plot.high)
    summary = f"Always {low}" if plot.low == plot.high else f"From {low} to {high}"
    is_number = watch.named and not (watch.named.field.holds_entity or watch.named.field.constants)
    now = across(time_of(recording, moment.step))
    return Sparkline("".join(steps), now, summary if is_number else "Each step in the line is a change")


def _height(plot: FieldPlot, value: float) -> int:
    share = (plot.high - value) / (plot.high - plot.low) if plot.high > plot.low else 0.5
    return round(_SIZE * min(max(share, 0), 1)) if math.isfinite(share) else 0
