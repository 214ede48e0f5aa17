"""All that the world view draws for one state of the storage. Most steps leave it as it is."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from typing import NamedTuple, TypeVar

import numpy as np
from markupsafe import Markup

from ecstep.events.fields import Array
from ecstep.storage.index import SLOT, SLOT_BITS

from ...viewer.moment import Moment
from ..things import things_at
from . import packing
from .colouring import Colouring, Legend, colouring_of
from .fields import Axes, fields_of
from .lines import Lines, Link, lines_of
from .marks import Area, Marks, marks_of
from .rows import all_rows
from .trails import PICTURE, Reach, Sample, Trails, reach_of_timeline, trails_of

_LONGEST_NAME = 40

Columns = dict[str, Markup]
T = TypeVar("T")


class Choices(NamedTuple):
    axes: Axes
    colour: str
    trail_frames: int
    links: tuple[Link, ...]
    selected: int
    is_zoomed: bool
    is_playing: bool  # then only first steps of frames are shown, so the rest of the timeline is not measured


@dataclass(eq=False)
class Picture:
    marks: Marks
    lines: list[Lines]
    trails: Trails
    legend: Legend
    area: Area | None
    # By panel. A panel is sent only if it has changed, so a write to x sends nothing but x.
    data: dict[str, Columns]


def picture_of(moment: Moment, choices: Choices) -> Picture:
    # States share each table and sparse set until one of them writes to it, so these compare by identity.
    storage = moment.state.storage
    stores = [*storage.tables.values(), *storage.sparse.values()]
    version = choices, moment.section.frame, moment.span, stores
    return moment.remember(PICTURE, version, lambda: _compose(moment, choices))


def _compose(moment: Moment, choices: Choices) -> Picture:
    axes, selected = choices.axes, choices.selected
    colouring = colouring_of(moment, fields_of(moment), choices.colour)
    marks = marks_of(all_rows(moment, moment.state.storage), axes, selected)
    keys = colouring.keys(marks.rows)
    now = Sample(marks.entities, marks.x, marks.y, keys)
    if len(marks.unset):
        now = now.only(~np.isin(now.entities, marks.unset))
    trails = trails_of(moment, axes.without_stand_in, colouring, now, marks, choices.trail_frames, selected)
    area, span = _reach(moment, choices, colouring, marks, keys, trails)
    lines = lines_of(marks, list(choices.links), selected)

    def reused(name: str, values: Array, pack: Callable[[Array], T]) -> T:
        return moment.remember(
            ("world column", name), (values.tobytes(), choices.is_zoomed), lambda: pack(values)
        )

    coordinates = partial(packing.coordinates, is_zoomed=choices.is_zoomed)
    styles, legend = moment.remember(
        "world styles",
        (choices.colour, span, keys.tobytes()),
        lambda: (packing.counts(colouring.styles(keys, span)), colouring.legend(keys, span)),
    )
    data = {
        "world-x": {"x": reused("x", marks.x, coordinates)},
        "world-y": {"y": reused("y", marks.y, coordinates)},
        "world-ids": reused("ids", np.append(marks.entities, _tables(marks)), lambda _: _ids(moment, marks)),
        "world-styles": {"styles": styles},
        "world-paths": {
            "trailX": coordinates(trails.x),
            "trailY": coordinates(trails.y),
            "trailStyles": packing.counts(colouring.styles(trails.keys, span)),
            "lineEnds": packing.counts(_line_ends(lines)),
        },
    }
    return Picture(marks, lines, trails, legend, area, data)


def _reach(
    moment: Moment, choices: Choices, colouring: Colouring, marks: Marks, keys: Array, trails: Trails
) -> Reach:
    """The area leaves this very step out if it can, or a position that lasts one step would move it."""
    now = Reach(marks.area, colouring.span(keys))
    past_x, past_y = trails.x[:-1], trails.y[:-1]
    is_known = ~np.isnan(past_x)
    behind = now if marks.is_crowded else Reach(Area.around(past_x[is_known], past_y[is_known]), None)
    timeline = (
        now
        if choices.is_playing
        else reach_of_timeline(moment, choices.axes.without_stand_in, colouring, marks.is_crowded)
    )
    return Reach(Reach.of_all([behind, timeline]).area or now.area, Reach.of_all([timeline, now]).span)


def _tables(marks: Marks) -> Array:
    """Its table says what an entity without a name is called. A crowd has no names."""
    return np.zeros(0, np.uint64) if marks.is_crowded else marks.rows.by_table(attrgetter("id"), np.uint64)


def _ids(moment: Moment, marks: Marks) -> Columns:
    entities, names, things = marks.entities, moment.catalog.names, things_at(moment)
    generations, tables = entities >> SLOT_BITS, _tables(marks).tolist()
    called = {table: things.of_table(table) for table in set(tables)}
    named = [
        names.get(entity, called[table])[:_LONGEST_NAME]
        for entity, table in zip(entities[: len(tables)].tolist(), tables, strict=True)
    ]
    return {
        "slots": packing.counts(entities & SLOT),
        "generations": packing.counts(generations if generations.any() else generations[:0]),
        "names": packing.texts(named if any(named) else []),
    }


def _line_ends(lines: list[Lines]) -> Array:
    """For each line: its link's place in the list, and the places of its two marks."""
    parts = [
        np.column_stack([np.full(len(one.sources), kind), one.sources, one.targets])
        for kind, one in enumerate(lines)
    ]
    return np.concatenate([np.zeros((0, 3), np.intp), *parts])
