"""Panels rendered ahead, for an export or a site's preview. static/shell/prerendered.js reads them."""

from collections.abc import Mapping
from typing import Any, TypeAlias, get_args

from ..viewer import actions
from ..viewer.tour import TourMove
from ..viewer.viewer import Unit

# The actions whose results are worked out ahead.
CLICKS: list[actions.Action] = [actions.Click(forward) for forward in (True, False)]
MOVES: list[actions.Action] = [
    *(actions.Step(unit, forward) for unit in get_args(Unit) for forward in (True, False)),
    *CLICKS,
    actions.Restart(),
]
TOUR_MOVES: list[actions.Action] = [actions.Tour(move) for move in get_args(TourMove)]

Layer: TypeAlias = list[int]  # the fragments of some panels. A later layer replaces those of the same panels.


class Prerenderer:
    """A step changes few lines of a panel, so each line is stored once.

    A fragment is one rendered panel: its name, and the numbers of its lines. It is stored once too.
    """

    def __init__(self) -> None:
        self.lines: dict[str, int] = {}
        self._fragments: dict[tuple[str, tuple[int, ...]], int] = {}

    def keep(self, panels: Mapping[str, str]) -> Layer:
        return [self._fragment(name, str(html)) for name, html in panels.items()]

    def _fragment(self, name: str, html: str) -> int:
        lines = tuple(self.lines.setdefault(line, len(self.lines)) for line in html.split("\n"))
        return self._fragments.setdefault((name, lines), len(self._fragments))

    def stored(self) -> dict[str, Any]:
        return {"fragments": list(self._fragments), "lines": list(self.lines)}
