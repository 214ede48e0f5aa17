"""The world view, and the hidden panels that hold its columns."""

from functools import partial

from ..world.picture import Columns
from ..world.view import WorldView
from .panel import SAME, Part
from .screen import Screen

part = Part("world")


@part.panel("world", in_question=SAME, in_play=True)
def _world(screen: Screen) -> WorldView | None:
    return screen.world


def _columns(name: str, screen: Screen) -> Columns | None:
    return screen.world.picture.data[name] if screen.world else None


for name in ("world-x", "world-y", "world-ids", "world-styles", "world-paths"):
    part.panel(name, in_question=SAME, in_play=True, template="columns")(partial(_columns, name))
