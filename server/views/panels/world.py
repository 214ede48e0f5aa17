"""The world view, and the hidden panels that hold its columns."""

from functools import partial

import numpy as np

from ..tools.matches import Matches
from ..world import packing
from ..world.picture import Columns
from ..world.view import WorldView
from .panel import SAME, Part
from .screen import Screen

part = Part("world")


@part.panel("world", in_question=SAME, in_play=True)
def _world(screen: Screen) -> WorldView | None:
    return screen.world


@part.panel("world-matches", in_question=SAME, in_play=True, template="columns")
def _matches(screen: Screen) -> Columns | None:
    if not screen.world:
        return None
    found, marks = screen.matches, screen.world.picture.marks.entities
    lit = np.isin(marks, found.rows.entities) if isinstance(found, Matches) else np.zeros(0, bool)
    return {"matched": packing.flags(lit)}


def _columns(name: str, screen: Screen) -> Columns | None:
    return screen.world.picture.data[name] if screen.world else None


for name in ("world-x", "world-y", "world-ids", "world-styles", "world-paths"):
    part.panel(name, in_question=SAME, in_play=True, template="columns")(partial(_columns, name))
