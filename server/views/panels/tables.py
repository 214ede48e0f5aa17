"""The tables with their heading, pins and costs, and those of a compared run."""

from typing import NamedTuple
from zlib import crc32

from markupsafe import Markup

from ..tables.costs import Plots, by_frame, growth_url
from ..tables.folding import is_foldable
from ..tables.layout import layout
from ..tables.pins import PinnedEntity, pinned_lines
from ..tables.stage import Stage
from ..tools.watch_list import WatchLine, watch_lines
from ..world.view import Switch
from . import queue
from .panel import SAME, Part
from .screen import Screen

part = Part("tables")


class Heading(NamedTuple):
    setting: str | None  # if the run is compared with another
    offers_folding: bool
    is_folded: bool
    world_switch: Switch | None


@part.panel("heading", in_question=SAME)
def _heading(screen: Screen) -> Heading:
    setting = screen.compared.labels[0] if screen.compared else None
    offers_folding = bool(screen.options["fold-tables"]) or is_foldable(screen.moment)
    return Heading(setting, offers_folding, bool(screen.stage.folded), screen.world_switch)


class Pins(NamedTuple):
    watches: list[WatchLine]
    entities: list[PinnedEntity]
    stage: Stage


@part.panel("pins", in_question=SAME)
def _pins(screen: Screen) -> Pins | None:
    watches = [] if screen.exported else watch_lines(screen.viewer, screen.moment)
    pins = Pins(watches, pinned_lines(screen.moment, screen.options), screen.stage)
    return pins if watches or pins.entities or pins.stage.pinned or pins.stage.absent_pins else None


@part.panel("stage", in_question=SAME)
def _stage(screen: Screen) -> Stage:
    return screen.stage


class Other(NamedTuple):
    setting: str
    stage: Markup
    queue: Markup


@part.panel("other", in_question=SAME)
def _other(screen: Screen) -> Other | None:
    if not (screen.other and screen.compared):
        return None
    stage, commands = part.panels["stage"], queue.part.panels["queue"]
    return Other(screen.compared.labels[1], stage.render(screen.other), commands.render(screen.other))


class Costs(NamedTuple):
    axes: list[str]
    axis: str
    plots: Plots | None
    url: str = ""  # that brings the plots, if they take further runs

    @property
    def key(self) -> int:
        return crc32(self.url.encode())


@part.panel("costs", in_question=SAME)
def _costs(screen: Screen) -> Costs | None:
    moment, run, chosen = screen.moment, screen.moment.run, screen.options["plot-by"]
    lacks_room = screen.stage.folded or screen.world
    is_pointless = run.scene.has_report or moment.catalog.holds("access")  # where no callback was seen
    if screen.other or is_pointless or (lacks_room and not chosen):
        return None
    axes = ["frame", *run.settings.sizes()]
    # Plotting by a number runs the scene again and again, which a user's scene does only when asked.
    default = axes[-1] if run.scene.is_lesson else "frame"
    if default == "frame" and not layout(moment).is_large:
        return None
    axis = chosen if chosen in axes else default
    if axis not in axes[1:]:
        return Costs(axes, axis, by_frame(moment))
    if screen.exported:
        return Costs(axes, axis, screen.exported.plots)
    return Costs(axes, axis, None, growth_url(run.scene, run.settings.texts(), axis))
