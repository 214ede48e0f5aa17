"""What the systems of this frame have visited, and the 64-byte lines that the latest one has touched."""

from dataclasses import dataclass, field

import numpy as np

from ecstep.analysis.traffic import (
    ALL,
    IDS,
    LINE,
    MAP,
    OBJECTS,
    Lane,
    Lines,
    Tally,
    Traffic,
    lanes,
    shared_lines,
)
from ecstep.events.fields import Array
from ecstep.recording.sections import Section
from ecstep.storage.row_store import Store

from ...viewer.moment import Moment
from ..colour import hue
from .layout import layout

MOST_BOXES = 16  # a longer array is one bar
BAR_PARTS = 96
MOST_STRIPS = 12
MOST_SYSTEMS = 8


@dataclass
class Line:
    """`spans` are the bytes in use: start, length, and whether they are written."""

    spans: list[tuple[int, int, bool]] = field(default_factory=list)
    is_shared: bool = False


@dataclass
class Strip:
    label: str
    hue: str
    lines: int
    touched: int
    boxes: list[Line]
    bar: list[int]  # the touched parts of an array that is too long for boxes


@dataclass
class Sharing:
    other: str
    lines: int


@dataclass
class Memory:
    systems: list[tuple[str, Tally | None]]  # None while it is still to come
    current: str
    strips: list[Strip]
    hidden_strips: int
    sharing: Sharing | None


def traffic_of(moment: Moment, section: Section) -> Traffic:
    known: dict[tuple[int, int], Traffic] = moment.remember("traffic", moment.frame_window, dict)
    key = section.first, section.stop
    if key not in known:
        known[key] = Traffic(moment.recording, section)
    return known[key]


def running_traffic(moment: Moment) -> Traffic | None:
    is_shown = layout(moment).traces_reads and moment.section.kind == "system"
    return traffic_of(moment, moment.section) if is_shown else None


def tallies(moment: Moment) -> list[Tally]:
    """Of every system in the frames on the timeline."""
    return [traffic_of(moment, one).tally(ALL) for one in moment.sections if one.kind == "system"]


def memory(moment: Moment) -> Memory | None:
    if not layout(moment).traces_reads:
        return None
    step, frame = moment.step, max(moment.section.frame, 1)
    sections = [one for one in moment.sections if one.frame == frame and one.kind == "system"]
    begun = [one for one in sections if one.first <= step]
    first = max(0, min(len(begun) - MOST_SYSTEMS // 2, len(sections) - MOST_SYSTEMS))
    systems = [
        (_name(moment, one), traffic_of(moment, one).tally(step) if one.first <= step else None)
        for one in sections[first : first + MOST_SYSTEMS]
    ]
    traffic = running_traffic(moment)
    sharing, shared = _sharing(moment, traffic, begun[-MOST_SYSTEMS:-1]) if traffic else (None, {})
    strips = _strips(moment, traffic, shared)
    if len(strips) > MOST_STRIPS:
        strips.sort(key=lambda strip: not strip.touched)
    current = _name(moment, moment.section) if traffic else ""
    return Memory(systems, current, strips[:MOST_STRIPS], max(0, len(strips) - MOST_STRIPS), sharing)


def _sharing(moment: Moment, traffic: Traffic, earlier: list[Section]) -> tuple[Sharing | None, Lines]:
    """Of the earlier systems that could run beside this one, the one that shares the most lines with it."""
    found: list[tuple[Sharing, Lines]] = []
    for section in reversed(earlier):
        lines = shared_lines(traffic, moment.step, traffic_of(moment, section))
        if lines is not None and not any(
            moment.catalog.systems[one.system].immediate for one in (section, moment.section)
        ):
            found.append((Sharing(_name(moment, section), sum(map(len, lines.values()))), lines))
    return max(found, key=lambda pair: pair[0].lines) if found else (None, {})


def _name(moment: Moment, section: Section) -> str:
    return moment.catalog.systems[section.system].name


def _strips(moment: Moment, traffic: Traffic | None, shared: Lines) -> list[Strip]:
    state, step = moment.state, moment.step
    used = [traffic.elements(step, written) if traffic else {} for written in (False, True)]
    touched = traffic.lines(step) if traffic else {}
    with_columns = [table for table in state.tables if table.count and table.fields]
    strips = []
    for store in (*with_columns[: 4 * MOST_STRIPS], *state.storage.sparse.values()):
        for array, lane in {lane[:2]: lane for lane in lanes(store, moment.catalog).values()}.items():
            lines = touched.get(array, np.zeros(0, np.int64))
            elements = state.storage.index.size if lane.array == MAP else store.count
            count = max(-(-elements * lane.stride // LINE), int(lines.max(initial=-1)) + 1)
            strip = Strip(
                _label(moment, store, lane, len(with_columns) > 1),
                hue(moment.catalog.registry.kinds[lane.kind]),
                count,
                len(lines),
                [],
                [],
            )
            if count > MOST_BOXES:
                strip.bar = np.unique(lines * BAR_PARTS // count).tolist()
            else:
                strip.boxes = _boxes(count, array, used, shared.get(array, ()))
            if count:
                strips.append(strip)
    return strips


def _boxes(
    count: int, array: tuple[int, str], used: list[dict[Lane, Array]], shared: Array | tuple[()]
) -> list[Line]:
    boxes = [Line(is_shared=number in shared) for number in range(count)]
    for is_written, elements in zip((False, True), used, strict=True):
        for lane, positions in elements.items():
            if lane[:2] == array:
                for start in (lane.offset + positions * lane.stride).tolist():
                    boxes[start // LINE].spans.append((start % LINE, lane.size, is_written))
    return boxes


def _label(moment: Moment, store: Store, lane: Lane, names_table: bool) -> str:
    kind = moment.catalog.kind(lane.kind)
    if lane.array in (IDS, MAP, OBJECTS):
        return f"{kind} {lane.array}"
    name = lane.array.rpartition(".")[2]  # its colour tells the component
    others = [moment.catalog.id(id_) for id_ in moment.catalog.types.get(store.id, ()) if id_[0] != lane.kind]
    return f"{name}, {', '.join(others)}" if names_table and others else name
