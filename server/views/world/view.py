"""The world view at one step: whether it is shown, what the viewer has chosen, and what stands out in it."""

from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from ecstep import events as ev
from ecstep.events.fields import Array

from ...problems import quoted
from ...viewer.engine_parts import engine_parts
from ...viewer.moment import Moment
from ...viewer.search import Search
from ...viewer.view_options import ViewOptions
from ...viewer.viewer import Viewer
from ..tables.focus import focus_of
from . import packing, words
from .colouring import colouring_of, usual_colour
from .fields import Axes, Fields, fields_of
from .lines import is_chosen, links_of
from .marks import Marks
from .menu import Menu, menu_of
from .picture import Choices, Picture, picture_of
from .places import is_local, usual_axes
from .trails import DEFAULT_FRAMES


class Switch(NamedTuple):
    """The button that shows or hides the view. `value` is what it sets show-world to."""

    is_shown: bool
    value: str


@dataclass
class WorldView:
    choices: Choices
    picture: Picture
    x: str
    y: str
    colour: str
    menu: Menu
    options: ViewOptions
    frame_seconds: float
    selected: int  # these three are places among the marks or the trails, or -1
    current: int
    selected_trail: int
    selected_name: str
    active: Markup
    lost: str  # on positions that are NaN or infinite
    notes: list[str]  # on what else is not drawn
    description: str

    @property
    def has_one_scale(self) -> bool:
        """A place must keep its shape. Any other two fields each fill their axis."""
        x, y = self.choices.axes[:2]
        return x.id == y.id and x != y

    @property
    def axes_in_short(self) -> str:
        axes, owner = self.choices.axes, self.owner
        if axes.translation:
            text = f"{owner}'s translation, {axes.translation.plane}"
        elif not self.has_one_scale:
            text = f"{self.x} and {self.y}"
        else:
            path = axes.x.name.rpartition(".")[0]
            names = axes.x.name, axes.y.name.removeprefix(f"{path}.")
            text = owner if names == ("x", "y") else f"{owner}.{' and '.join(names)}"
        return f"{text}, added up from parents" if axes.adds_up else text

    @property
    def owner(self) -> str:
        return self.x.removesuffix(f".{self.choices.axes.x.name}")


def world_switch(viewer: Viewer, moment: Moment) -> Switch | None:
    """None where there is nothing to draw, and in a lesson that is not about the picture."""
    run, chosen = viewer.run, viewer.options["show-world"]
    is_taught = any(one.stop.look == "world" for one in run.notes.tour_steps)
    if run.scene.is_lesson and not (is_taught or chosen):
        return None
    fields = fields_of(moment)
    if len(fields.numbers) < 2:
        return None
    has_room = not (run.scene.has_report or viewer.options["compare"])
    is_chosen_for = bool(viewer.options["world-x"] or viewer.options["world-y"])
    has_place = bool(fields.positions or usual_axes(moment, fields))
    if has_place and (parts := engine_parts(moment.catalog)).exist:
        # A window's cursor or a lone camera is no picture of a game.
        axes, types = usual_axes(moment, fields), moment.catalog.types.items()
        has_place = any(axes and axes.x.id in type_ and parts.ids_that_matter(type_) for _, type_ in types)
    helps = is_taught or (not run.scene.is_lesson and (has_place or is_chosen_for))
    by_default = helps and has_room
    is_shown = chosen == "true" if chosen else by_default
    return Switch(is_shown, "" if is_shown != by_default else str(not is_shown).lower())


def _chosen_axes(moment: Moment, fields: Fields, options: ViewOptions) -> Axes:
    axes = usual_axes(moment, fields)
    usual = axes[:2] if axes else islice(fields.numbers.values(), 2)
    x, y = map(fields.numbers.get, (options["world-x"], options["world-y"]), usual)
    assert x and y
    if not axes or (x, y) != axes[:2]:
        positions = (one for one in fields.positions if {x, y} <= {*one.fields})
        axes = Axes(x, y, any(is_local(moment, fields, one) for one in positions))
    chosen = options["world-positions"]
    return axes._replace(adds_up=chosen == "added") if chosen else axes


def world_view(viewer: Viewer, moment: Moment) -> WorldView:
    options, fields, catalog = viewer.options, fields_of(moment), moment.catalog
    axes = _chosen_axes(moment, fields, options)
    links = links_of(catalog.registry, fields)
    selected = Search(moment, options["inspect-entity"], "inspected").single
    choices = Choices(
        axes,
        colouring_of(moment, fields, options["world-colour"] or usual_colour(moment, fields, axes)).choice,
        int(options["world-trails"] or DEFAULT_FRAMES),
        tuple(link for link in links if is_chosen(link, options["world-lines"])),
        selected,
        bool(options["world-area"]),
        viewer.is_playing,
    )
    picture = picture_of(moment, choices)
    marks, x, y = picture.marks, catalog.label(axes.x), catalog.label(axes.y)
    active = _callback_rows(moment, marks)
    used = {"world-x": x, "world-y": y, "world-colour": choices.colour}
    unknown = [options[name] for name, text in used.items() if options[name] not in ("", text)]
    trail = np.flatnonzero(picture.trails.entities == selected)
    return WorldView(
        choices=choices,
        picture=picture,
        x=x,
        y=y,
        colour=choices.colour,
        menu=menu_of(fields, links, choices, [x, y]),
        options=options,
        frame_seconds=_frame_seconds(moment),
        selected=marks.position_of(selected),
        current=_current(moment, marks, active),
        selected_trail=int(trail[0]) if len(trail) else -1,
        selected_name=catalog.entity(selected) if selected else "",
        active=packing.flags(active),
        lost=words.lost(moment, marks),
        notes=[
            *(f"No entity has had {quoted(text)} so far." for text in unknown),
            *words.placed_otherwise(moment, marks, axes),
            *words.left_out(picture, choices),
        ],
        description=words.description(moment, marks, words.axes(x, y, axes), int(active.sum()), selected),
    )


def _frame_seconds(moment: Moment) -> float:
    openers = (section.opener for section in moment.sections if section.frame >= moment.section.frame)
    return next((opener.dt for opener in openers if isinstance(opener, ev.FrameStarted)), 1.0)


def _callback_rows(moment: Moment, marks: Marks) -> Array:
    callback, rows = moment.state.callback, marks.rows
    if callback is None:
        return np.zeros(0, bool)
    is_in_table = rows.by_table(lambda table: table.id == callback.table)
    active: Array = (
        is_in_table & (rows.rows >= callback.start) & (rows.rows < callback.start + callback.count)
    )
    return active


def _current(moment: Moment, marks: Marks, active: Array) -> int:
    """The mark of the entity that this step is about, or else of the row that the system has reached."""
    focus, cursor = focus_of(moment.event, moment.state), moment.state.cursor
    if entity := focus.entity or getattr(moment.event, "entity", 0):
        return marks.position_of(entity)
    if cursor is None or not len(active):
        return -1
    reached = np.flatnonzero(active & (marks.rows.rows == cursor))
    return int(reached[0]) if len(reached) else -1
