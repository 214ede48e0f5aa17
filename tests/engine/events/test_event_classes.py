"""A new class of event that lacks something must fail at import, and the error must name what."""

import re
import runpy
from types import SimpleNamespace

import pytest
from msgspec import defstruct

from ecstep import events as ev
from ecstep.events.base import Entities, Entity, TableNumber

ONE, MANY = [("entity", Entity)], [("entities", Entities)]


@pytest.fixture
def new_event():
    known = len(ev.ALL_EVENTS)
    yield lambda fields, **members: defstruct("Novel", fields, bases=(ev.Event,), namespace=members)
    del ev.ALL_EVENTS[known:]


def about(effect, tone="storage", breaks=None):
    return ev.About(effect, tone, breaks)


def imported_again(module):
    return SimpleNamespace(**runpy.run_module(f"ecstep.{module}"))


def import_fails(module, lacking):
    with pytest.raises(TypeError, match=re.escape(f"The event Novel lacks {lacking}")):
        imported_again(module)


# runpy warns that the module is imported already. It runs a copy, and leaves that one alone.
pytestmark = pytest.mark.filterwarnings("ignore:.*found in sys.modules:RuntimeWarning")


@pytest.mark.parametrize(
    ("fields", "members", "lacking"),
    [
        (ONE, {}, "`about = About(effect, tone, breaks)`"),
        (ONE, {"about": about("moves")}, "a known `effect`: 'moves'"),
        (ONE, {"about": about("looks", tone="red")}, "a known `tone`: 'red'"),
        (ONE, {"about": about("looks", breaks="moves")}, "a known `breaks`: 'moves'"),
        (MANY, {"about": about("looks")}, "`work`"),
        ([("command", ev.BulkCommand)], {"about": about("tells")}, "`work`"),
        ([("child", Entity)], {"about": about("places rows")}, "`subjects`"),
        ([("entities", int)], {"about": about("tells")}, "`subjects`, since"),
        ([("source", TableNumber)], {"about": about("changes tables")}, "`touched`"),
        (ONE, {"about": about("changes ids")}, "`touched`, which names the ids"),
        (ONE, {"about": about("writes")}, "its place in the union Write"),
    ],
)
def test_an_incomplete_class_fails_at_import(new_event, fields, members, lacking):
    new_event(fields, **members)
    import_fails("events.__init__", lacking)


@pytest.mark.parametrize(
    ("effect", "module", "lacking"),
    [
        ("looks", "narration.__init__", "its words in narration/"),
        ("places rows", "recording.replay", "a handler in recording/replay.py"),
        ("places rows", "recording.checks", "a check in recording/checks.py"),
        ("declares", "recording.catalog", "a handler in recording/catalog.py"),
    ],
)
def test_a_missing_handler_fails_at_import(new_event, effect, module, lacking):
    new_event(ONE, about=about(effect))
    imported_again("events.__init__")
    import_fails(module, lacking)


def test_a_class_that_says_what_it_does_is_in_the_lists_without_being_named(new_event):
    kind = new_event([*MANY, ("table", TableNumber)], about=about("places rows", breaks="swap"), work=7)
    event = kind([5, 6], 3)
    assert kind in imported_again("analysis.row_replay").PLACES_ROWS
    assert kind in imported_again("recording.event_costs")._HOLDS_ARRAYS
    assert event.touched(None) == ev.Touched([5, 6], stores=(3,))
    assert event.breaks_on("swap") and not event.breaks_on("move")
