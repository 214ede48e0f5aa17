"""The rows of a frame as the viewer has chosen to see them: filtered, grouped and sorted."""

from collections import defaultdict
from collections.abc import Callable
from itertools import groupby
from typing import NamedTuple

from ecstep.errors import suggestion

from ...problems import quoted
from ...viewer.moment import Moment
from ...viewer.view_options import ViewOptions
from .component import Access, accesses
from .rows import Row, frame_rows

MOST_LISTED = 1_000
_FIGURES: dict[str, Callable[[Row], float | None]] = {
    "rows": lambda row: row.rows,
    "commands": lambda row: row.commands,
    "time": lambda row: row.seconds,
}


class Line(NamedTuple):
    row: Row
    access: Access | None
    is_folded: bool = False  # as the engine's own


class Group(NamedTuple):
    name: str
    lines: list[Line]  # also those that are folded away
    within: tuple[str, ...] = ()

    @property
    def shown(self) -> list[Line]:
        return [line for line in self.lines if not line.is_folded]

    @property
    def folded(self) -> list[str]:
        return [line.row.name for line in self.lines if line.is_folded and line.row.kind == "system"]

    @property
    def systems(self) -> list[str]:
        return [line.row.name for line in self.shown if line.row.kind == "system"]

    @property
    def seconds(self) -> float | None:
        known = [line.row.seconds for line in self.lines if line.row.seconds is not None]
        return sum(known) if known else None


class Listing(NamedTuple):
    groups: list[Group]
    columns: list[str]  # the figures that the recording holds
    measure: str  # the figure that the bars show
    most: float  # of that figure
    remarks: list[str]

    def share(self, row: Row) -> int:
        return round(100 * (_FIGURES[self.measure](row) or 0) / self.most) if self.most else 0


def listing(moment: Moment, options: ViewOptions) -> Listing:
    rows, catalog, sort = frame_rows(moment), moment.catalog, options["schedule-sort"]
    needs = {"commands": catalog.holds("commands"), "time": catalog.holds("timings")}
    columns = [name for name in _FIGURES if needs.get(name, True)]
    measure = sort if sort in columns else "time" if needs["time"] else "rows"
    lines = _chosen(moment, rows, options)
    if sort == "name":
        lines.sort(key=lambda line: line.row.name.casefold())
    elif sort:
        lines.sort(key=lambda line: (_FIGURES[sort](line.row) is None, -(_FIGURES[sort](line.row) or 0)))
    groups = _grouped(lines[:MOST_LISTED], "" if sort else options["schedule-group"] or "phase")
    remarks = _remarks(moment, options, len(lines), len(rows))
    lacking = [name for name, is_held in needs.items() if not is_held]
    if lacking and not catalog.holds("access"):  # where each sync point lists what they did
        remarks.append(f"This recording does not hold the {' or the '.join(lacking)} of a system.")
    scaled = [line.row for line in lines if not line.is_folded] if moment.folds_engine else rows
    most = max((_FIGURES[measure](row) or 0 for row in scaled), default=0)
    return Listing(_without_engines(groups), columns, measure, most, remarks)


def _chosen(moment: Moment, rows: list[Row], options: ViewOptions) -> list[Line]:
    """A search is a question, so it also finds the engine's own."""
    words, hides_idle = options["schedule-filter"].casefold().split(), options["schedule-hide"]
    if component := options["schedule-component"]:
        lines = [Line(*pair) for pair in zip(rows, accesses(moment, rows, component), strict=True) if pair[1]]
    else:
        lines = [Line(row, None, not words and _is_folded(moment, row)) for row in rows]

    def is_shown(row: Row) -> bool:
        text = f"{row.name} {row.phase} {row.module} {row.about}".casefold()
        return all(word in text for word in words) and not (hides_idle and row.state == "idle")

    return [line for line in lines if is_shown(line.row)]


def _is_folded(moment: Moment, row: Row) -> bool:
    if row.section:
        return row.section.first in moment.engine_sections and row.section is not moment.unfolded
    return moment.folds_engine and bool(row.system and row.system.of_engine)


def _without_engines(groups: list[Group]) -> list[Group]:
    """Neighbours with nothing to show become one group."""
    kept: list[Group] = []
    for is_shown, stretch in groupby(groups, lambda group: bool(group.shown)):
        alike = list(stretch)
        kept += alike if is_shown else [Group("", [line for group in alike for line in group.lines])]
    return kept


def _grouped(lines: list[Line], by: str) -> list[Group]:
    """A phase is a stretch of the frame, while the systems of a module may lie anywhere in it."""
    if by != "module":
        stretches = groupby(lines, lambda line: (line.row.phase, line.row.within) if by else ("", ()))
        return [Group(name, list(stretch), within) for (name, within), stretch in stretches]
    modules = defaultdict[str, list[Line]](list)
    for line in lines:
        modules[(line.row.module or "No module") if line.row.system else "Outside the systems"].append(line)
    return [Group(*pair) for pair in modules.items()]


def _remarks(moment: Moment, options: ViewOptions, chosen: int, total: int) -> list[str]:
    component, catalog, remarks = options["schedule-component"], moment.catalog, []
    if component and component not in catalog.registry.by_name:
        return [
            f"No component is called {quoted(component)}.{suggestion(component, catalog.registry.by_name)}"
        ]
    if total and not chosen:
        remarks.append("Nothing in this frame fits these choices.")
    elif chosen > MOST_LISTED:
        remarks.append(f"These are the first {MOST_LISTED:,} of {chosen:,} rows. Filter to see the others.")
    if component and not catalog.holds("reads"):
        remarks.append("A read that no query declares was not recorded.")
    return remarks


def summary(moment: Moment) -> tuple[int, int]:
    """Count the systems, and those of them that are idle."""
    systems = [
        (row.system.system, row)
        for row in frame_rows(moment)
        if row.system and row.kind == "system" and not (moment.folds_engine and row.system.of_engine)
    ]
    count, busy = len(dict(systems)), {number for number, row in systems if row.state != "idle"}
    return count, 0 if moment.section.kind == "setup" else count - len(busy)
