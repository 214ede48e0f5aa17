"""What a page can ask for over its socket, and what each request does."""

from typing import Annotated, TypeAlias

import msgspec
from msgspec import Meta, Struct

from ecstep.ecs.edits import Edit, Text, Verb

from ..problems import Problem
from . import breakpoints, frames, tour, what_if
from .address import Address
from .compare import SideBySide
from .playing import play
from .view_options import BreakOn, Pinned
from .viewer import Unit

MOST_ACTIONS = 100


class _Action(Struct, tag_field="do", tag=str.lower):
    pass


class Open(_Action):
    address: str
    resumes: bool = False  # the page showed this view before it lost its connection


class Step(_Action, omit_defaults=True):  # an export matches the fields that it stores
    unit: Unit
    forward: bool
    playing: bool = False  # it is one of many, which stop at a breakpoint


class Pause(_Action):
    """Ends playing by frame, as any other action would."""


class Click(_Action):
    """A clicker's key. It takes a step of the tour if one is on, and otherwise steps by one event."""

    forward: bool


class Tour(_Action):
    move: tour.TourMove


class Lesson(_Action):
    forward: bool


class Goto(_Action):
    step: int


class Jump(_Action):
    frame: int | str  # a field sends what was typed


class Restart(_Action):
    pass


class Set(_Action):
    name: str
    value: str


class Break(_Action):
    on: BreakOn
    name: str
    remove: bool = False


class Pin(_Action):
    what: Pinned
    name: str
    remove: bool = False


class Continue(_Action):
    forward: bool


class Change(_Action):
    verb: Verb
    entity: Text = ""
    id: Text = ""
    value: Text = ""


class Undo(_Action):
    position: int


class Follow(_Action):
    """Sent alone by a guest, and answered when the presenter's view has changed."""


Action: TypeAlias = (
    Open
    | Step
    | Pause
    | Click
    | Tour
    | Lesson
    | Goto
    | Jump
    | Restart
    | Set
    | Break
    | Pin
    | Continue
    | Change
    | Undo
    | Follow
)


class Request(Struct):
    actions: Annotated[list[Action], Meta(max_length=MOST_ACTIONS)]


def decode(data: str | bytes) -> list[Action]:
    try:
        return msgspec.json.decode(data, type=Request).actions
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise Problem(f"The server could not read that message: {str(error)[:200]}.") from None


async def perform(side_by_side: SideBySide, action: Action) -> None:
    viewer = side_by_side.viewer
    viewer.is_playing = False
    is_in_view = viewer.is_open and not isinstance(action, Open)
    if is_in_view:
        viewer.note_entities()
    match action:
        case Follow():
            raise Problem("There is no presenter to follow. `ecstep --share` opens a room.")
        case Open(resumes=True):
            await viewer.resume(Address.parse(action.address))
        case Open():
            await tour.open_address(viewer, Address.parse(action.address))
        case _ if not viewer.is_open:
            raise Problem("No scene is open on this connection. Reload the page.")
        case Step(playing=True, forward=True):
            await play(side_by_side, action.unit)
        case Step():
            await side_by_side.move(action.unit, action.forward)
        case Click() if viewer.tour_step:
            await tour.move(viewer, "next" if action.forward else "previous")
        case Click():
            await side_by_side.move("event", action.forward)
        case Tour():
            await tour.move(viewer, action.move)
        case Lesson():
            await tour.change_lesson(viewer, action.forward)
        case Goto():
            await viewer.go_to(action.step)
        case Jump():
            await frames.go_to_frame(viewer, action.frame)
        case Restart():
            await viewer.restart()
        case Break():
            breakpoints.set_breakpoint(viewer, action.on, action.name, is_set=not action.remove)
        case Pin():
            viewer.options = viewer.options.with_pin(action.what, action.name, is_set=not action.remove)
        case Continue():
            await breakpoints.continue_to_breakpoint(viewer, action.forward)
        case Change():
            typed = (text.strip() for text in (action.entity, action.id, action.value))
            await what_if.add_edit(viewer, Edit(viewer.edit_frame, action.verb, *typed))
        case Undo():
            await what_if.undo_edit(viewer, action.position)
        case Set():
            await viewer.change(action.name, action.value)
    if is_in_view:
        viewer.note_entities()
    await side_by_side.follow()
