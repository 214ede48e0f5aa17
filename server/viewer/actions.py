"""What a page can ask for over its socket, and what each request does."""

from functools import cache, reduce
from operator import or_
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from ecstep.ecs.edits import Edit, ScheduleVerb, Text, Verb

from ..problems import Problem
from . import breakpoints, cures, frames, live, origin, slow_frames, tour, what_if
from .address import Address
from .compare import SideBySide
from .playing import play
from .view_options import BreakOn, Pinned
from .viewer import Unit

MOST_ACTIONS = 100
Digits = Annotated[str, Meta(pattern=r"^[0-9]{1,18}$")]


class Action(Struct, tag_field="do", tag=str.lower):
    """A page sends a subclass in this module as its fields, with its name in lower case under `do`."""

    async def act(self, tab: SideBySide) -> None:
        raise NotImplementedError


class Open(Action):
    address: str
    resumes: bool = False  # the page showed this view before it lost its connection

    async def act(self, tab: SideBySide) -> None:
        address = Address.parse(self.address)
        await (tab.viewer.resume(address) if self.resumes else tour.open_address(tab.viewer, address))


class Step(Action, omit_defaults=True):  # an export matches the fields that it stores
    unit: Unit
    forward: bool
    playing: bool = False  # it is one of many, which stop at a breakpoint

    async def act(self, tab: SideBySide) -> None:
        await (play(tab, self.unit) if self.playing and self.forward else tab.move(self.unit, self.forward))


class Pause(Action):
    async def act(self, tab: SideBySide) -> None:
        """Ends playing by frame, as any other action would."""


class Click(Action):
    """A clicker's key. It takes a step of the tour if one is on, and otherwise steps by one event."""

    forward: bool

    async def act(self, tab: SideBySide) -> None:
        if tab.viewer.tour_step:
            await tour.move(tab.viewer, "next" if self.forward else "previous")
        else:
            await tab.move("event", self.forward)


class Tour(Action):
    move: tour.TourMove

    async def act(self, tab: SideBySide) -> None:
        await tour.move(tab.viewer, self.move)


class Lesson(Action):
    forward: bool

    async def act(self, tab: SideBySide) -> None:
        await tour.change_lesson(tab.viewer, self.forward)


class Goto(Action):
    step: int

    async def act(self, tab: SideBySide) -> None:
        await tab.viewer.go_to(self.step)


class Jump(Action):
    frame: int | str  # a field sends what was typed

    async def act(self, tab: SideBySide) -> None:
        await frames.go_to_frame(tab.viewer, self.frame)


class Restart(Action):
    async def act(self, tab: SideBySide) -> None:
        await tab.viewer.restart()


class Set(Action):
    name: str
    value: str

    async def act(self, tab: SideBySide) -> None:
        await tab.viewer.change(self.name, self.value)


class Break(Action):
    on: BreakOn
    name: str
    remove: bool = False

    async def act(self, tab: SideBySide) -> None:
        breakpoints.set_breakpoint(tab.viewer, self.on, self.name, is_set=not self.remove)


class Pin(Action):
    what: Pinned
    name: str
    remove: bool = False

    async def act(self, tab: SideBySide) -> None:
        tab.viewer.options = tab.viewer.options.with_pin(self.what, self.name, is_set=not self.remove)


class Mute(Action):
    names: list[str]
    remove: bool = False

    async def act(self, tab: SideBySide) -> None:
        tab.viewer.options = tab.viewer.options.with_muted(self.names, is_set=not self.remove)


class Slow(Action):
    frame: int

    async def act(self, tab: SideBySide) -> None:
        await slow_frames.go_to_slow_part(tab.viewer, self.frame)


class Download(Action):
    """Asks for the query's matches as a file."""

    async def act(self, tab: SideBySide) -> None:
        tab.viewer.wants_matches = True


class Unfold(Action):
    entry: str

    async def act(self, tab: SideBySide) -> None:
        origin.unfold(tab.viewer, self.entry)


class Cite(Action):
    step: int

    async def act(self, tab: SideBySide) -> None:
        await origin.go_to_cited(tab.viewer, self.step)


class Visit(Action):
    """Go to a difference that Compare names, and select what it is about."""

    step: int
    entity: str
    what: str
    asks_origin: bool = False

    async def act(self, tab: SideBySide) -> None:
        viewer = tab.viewer
        await viewer.go_to(self.step)
        await viewer.change("inspect-entity", self.entity)
        await viewer.change("inspect-field", "")
        await viewer.change("origin-of", self.what)
        if self.asks_origin:
            await viewer.change("show-tool", "origin")


class Further(Action):
    async def act(self, tab: SideBySide) -> None:
        await tab.run_further()


class Continue(Action):
    forward: bool

    async def act(self, tab: SideBySide) -> None:
        await breakpoints.continue_to_breakpoint(tab.viewer, self.forward)


class Game(Action):
    order: live.Order

    async def act(self, tab: SideBySide) -> None:
        await live.command(tab.viewer, self.order)


class Change(Action):
    verb: Verb
    entity: Text = ""
    id: Text = ""
    value: Text = ""

    async def act(self, tab: SideBySide) -> None:
        typed = (text.strip() for text in (self.entity, self.id, self.value))
        await what_if.add_edit(tab.viewer, Edit(tab.viewer.edit_frame, self.verb, *typed))


class Reschedule(Action):
    verb: ScheduleVerb
    system: Text
    where: Text = ""
    other: Text = ""  # without it, a move passes one system

    async def act(self, tab: SideBySide) -> None:
        await what_if.reschedule(tab.viewer, self.verb, self.system, self.where, self.other)


class Seek(Action):
    """Start the search for a cure."""

    step: Digits
    entity: Text
    what: str
    expected: Text

    async def act(self, tab: SideBySide) -> None:
        cures.start_search(tab.viewer, int(self.step), self.entity, self.what, self.expected)


class Abandon(Action):
    async def act(self, tab: SideBySide) -> None:
        cures.cancel_search(tab.viewer)


class Adopt(Action):
    edits: str
    frame: Annotated[int, Meta(ge=0, le=10**9)]

    async def act(self, tab: SideBySide) -> None:
        await cures.open_cure(tab.viewer, self.edits, self.frame)


class Undo(Action):
    position: int

    async def act(self, tab: SideBySide) -> None:
        await what_if.undo_edit(tab.viewer, self.position)


class Follow(Action):
    """Sent alone by a guest, and answered when the presenter's view has changed."""

    async def act(self, tab: SideBySide) -> None:
        raise Problem("There is no presenter to follow. `ecstep --share` opens a room.")


@cache  # on first use, so that an action may stand anywhere in this module
def _decoder() -> msgspec.json.Decoder[Any]:
    any_action = reduce(or_, Action.__subclasses__())
    batch = Annotated[list[any_action], Meta(max_length=MOST_ACTIONS)]  # type: ignore[valid-type]
    return msgspec.json.Decoder(msgspec.defstruct("Request", [("actions", batch)]))


def decode(data: str | bytes) -> list[Action]:
    try:
        return list(_decoder().decode(data).actions)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise Problem(f"The server could not read that message: {str(error)[:200]}.") from None


async def perform(side_by_side: SideBySide, action: Action) -> None:
    viewer = side_by_side.viewer
    viewer.is_playing = False
    if not viewer.is_open and not isinstance(action, Open | Follow):
        raise Problem("No scene is open on this connection. Reload the page.")
    is_in_view = viewer.is_open and not isinstance(action, Open)
    if is_in_view:
        viewer.note_entities()
    await action.act(side_by_side)
    if isinstance(action, Open | Set):
        await origin.run_to_question(viewer)
    if is_in_view:
        viewer.note_entities()
    await side_by_side.follow()
