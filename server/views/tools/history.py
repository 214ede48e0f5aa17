"""The History tab: an entity's entries over the whole run, and a plot of the chosen field."""

from collections.abc import Sequence
from typing import NamedTuple

from ecstep import EcsError
from ecstep.analysis.field_names import NamedField, named_field
from ecstep.events.enums import constant_text
from ecstep.events.layouts import Members, Repeated
from ecstep.narration import wording

from ...viewer.frames import shows_strip
from ...viewer.horizon import drawn_until, horizon, share_read
from ...viewer.lookup import Lookup
from ...viewer.moment import Moment
from ...viewer.value_history import ValueHistory, time_of, value_history
from ...viewer.viewer import Viewer
from .field_plot import FieldPlot, field_plot
from .history_rows import Row, entity_history
from .subject import Subject, subject


class FieldView(NamedTuple):
    last_change: int | None  # before the current step
    next_change: int | None
    plot: FieldPlot | None
    now: float  # these three are times in frames
    until: float  # where the line ends
    end: int  # where the axis ends
    summary: str
    names: dict[int, str]  # of the values of an enum
    is_array: bool  # or a part of one, so that the viewer may want to type another index


class HistoryTab(NamedTuple):
    subject: Subject
    rows: Sequence[Row | str] = ()
    fields: Sequence[str] = ()
    folded: int = 0
    field_view: FieldView | None = None
    share: float = 1  # of the run that has been searched


def history_tab(viewer: Viewer, moment: Moment) -> HistoryTab:
    about, label = subject(moment, viewer.options["inspect-entity"]), viewer.options["inspect-field"]
    if not about.entity:
        return HistoryTab(about)
    try:
        named = named_field(label, moment.catalog, Lookup(moment).find) if label else None
    except EcsError as error:
        return HistoryTab(about, [error.problem])
    kind = named and moment.catalog.registry.kinds[named.kind]
    if named and kind and kind.is_relationship and not kind.sparse and len(named.targets or ()) != 1:
        problem = f"“{label}” may mean several pairs. Give one target, by its name or number."
        return HistoryTab(about, [problem])
    stop = horizon(viewer, moment)
    values = named and value_history(moment, about.entity, named, stop)
    shows_all = bool(viewer.options["show-idle-writes"])
    history = entity_history(moment, about.entity, stop, named, values, shows_all)
    field_view = _field_view(viewer, moment, named, values) if named and values else None
    return HistoryTab(
        about, history.rows, history.fields, history.folded, field_view, history.share * share_read(viewer)
    )


def _field_view(viewer: Viewer, moment: Moment, named: NamedField, values: ValueHistory) -> FieldView:
    recording, stop = moment.recording, drawn_until(viewer, moment)
    before, after, drawn = map(values.before, (moment.step, moment.step + 1, stop))
    last = values.turn(drawn - 1) if drawn else values.start
    plot, summary = None, ""
    if shows_strip(viewer) and not named.field.holds_entity:
        version = viewer.options["inspect-entity"], named, values.start.step, last.step, drawn
        plot = moment.remember(
            "field plot", version, lambda: field_plot([values.start, *values.outline(drawn)])
        )
    field, names = named.field, {}
    if plot and field.constants:
        heights = sorted({int(height) for height in plot.points[1] if height is not None})
        names = {height: constant_text(field.constants, height) for height in heights}
        summary = f"It is {wording.either([*names.values()])}."
    elif plot:
        low, high = wording.change(plot.low, plot.high)
        summary = f"It is always {low}." if plot.low == plot.high else f"It lies between {low} and {high}."
    is_gone = drawn and last.new is None  # so a short life fills the plot
    until = last.time if is_gone else time_of(recording, min(stop, values.stop) - 1)
    return FieldView(
        values.turn(before - 1).step if before else None,
        values.turn(after).step if after < len(values.turns) else None,
        plot,
        round(time_of(recording, moment.step), 3),
        round(until, 3),
        int(until) + 1,
        summary,
        names,
        isinstance(field.whole.layout, Repeated | Members),
    )
