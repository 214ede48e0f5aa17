"""Many tables as a map: grouped by the relationships that split them, with area for rows."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from ecstep.events.ids import Id
from ecstep.narration.dialect import dialect
from ecstep.narration.wording import counted, listed

from ...viewer.moment import Moment
from ..colour import hue
from .layout import layout

WIDTH, HEIGHT, GAP = 300.0, 200.0, 3.0
MOST_TILES = 240
_LEAST_SHARE = 0.05  # of the width for a group, and of the mean area for a tile, so that all can be clicked


class Tile(NamedTuple):
    box: tuple[float, float, float, float]
    table: int  # the one that a click opens
    title: str
    marks: str


@dataclass
class Region:
    label: str
    hue: str
    tables: int
    rows: int
    per_tile: int
    tiles: list[Tile]


def _split_by(types: dict[int, tuple[Id, ...]]) -> dict[tuple[int, ...], list[int]]:
    """Tables by the relationships in whose targets they differ from otherwise equal tables."""
    families: dict[frozenset[int], list[int]] = {}
    for table, type_ in types.items():
        families.setdefault(frozenset([kind for kind, _ in type_]), []).append(table)
    groups: dict[tuple[int, ...], list[int]] = {}
    for tables in families.values():
        first = set(types[tables[0]])
        differing = {kind for table in tables for kind, _ in first.symmetric_difference(types[table])}
        groups.setdefault(tuple(sorted(differing)), []).extend(tables)
    return dict(sorted(groups.items(), key=lambda group: -len(group[1])))


def table_map(moment: Moment, current: int | None, opened: int | None) -> list[Region]:
    plan, catalog, tables = layout(moment), moment.catalog, moment.state.storage.tables
    planned = moment.remember(
        "map", plan, lambda: _split_by({id_: catalog.types[id_] for id_ in plan.most_rows})
    )
    groups = {
        kinds: held for kinds, ids in planned.items() if (held := [id_ for id_ in ids if id_ in tables])
    }
    counts = {kinds: [tables[id_].count for id_ in ids] for kinds, ids in groups.items()}
    widths = _shares(
        [sum(rows) for rows in counts.values()], len(groups) * _LEAST_SHARE, WIDTH - GAP * (len(groups) - 1)
    )
    regions, left = [], 0.0
    for (kinds, ids), width in zip(groups.items(), widths, strict=True):
        rows = counts[kinds]
        per_tile = math.ceil(len(ids) / max(4, MOST_TILES * len(ids) // len(tables)))
        parts = [slice(start, start + per_tile) for start in range(0, len(ids), per_tile)]
        boxes = _strips([sum(rows[part]) for part in parts], left, width)
        tiles = [
            _tile(moment, box, ids[part], rows[part], current, opened)
            for box, part in zip(boxes, parts, strict=True)
        ]
        label = (
            f"Split by {listed([catalog.kind(kind) for kind in kinds])}"
            if kinds
            else "Not split by a relationship"
        )
        regions.append(
            Region(
                label,
                hue(catalog.registry.kinds[kinds[-1]]) if kinds else "hue-none",
                len(ids),
                sum(rows),
                per_tile,
                tiles,
            )
        )
        left += width + GAP
    return regions


def _tile(
    moment: Moment,
    box: tuple[float, float, float, float],
    ids: list[int],
    rows: list[int],
    current: int | None,
    opened: int | None,
) -> Tile:
    others = f" and {counted(len(ids) - 1, f'more {dialect(moment.catalog).table}')}" if len(ids) > 1 else ""
    title = f"[{moment.catalog.type(ids[0])}]{others}: {counted(sum(rows), 'row')}"
    marks = (
        (["current"] if current in ids else [])
        + (["opened"] if opened in ids else [])
        + (["empty"] if not any(rows) else [])
    )
    return Tile(box, ids[0], title, " ".join(marks))


def _shares(weights: list[int], least: float, whole: float) -> list[float]:
    """Parts of a whole in proportion to the weights, but none under `least` times the mean."""
    floor = max(least * sum(weights) / max(1, len(weights)), 1e-9)
    raised = [max(weight, floor) for weight in weights]
    total = sum(raised)
    return [whole * weight / total for weight in raised]


def _strips(weights: list[int], left: float, width: float) -> list[tuple[float, float, float, float]]:
    """A treemap in reading order, so that a system's callbacks sweep across it."""
    areas = _shares(weights, 4 * _LEAST_SHARE, width * HEIGHT)
    boxes, top, start = [], 0.0, 0
    while start < len(areas):
        stop, height = start + 1, areas[start] / width
        # Until its tiles are about square, and on to the end if only a sliver would be left.
        while stop < len(areas) and (height < width / (stop - start + 1) or HEIGHT - top < 1.5 * height):
            height += areas[stop] / width
            stop += 1
        x = left
        for area in areas[start:stop]:
            boxes.append((round(x, 1), round(top, 1), round(area / height, 1), round(height, 1)))
            x += area / height
        top, start = top + height, stop
    return boxes
