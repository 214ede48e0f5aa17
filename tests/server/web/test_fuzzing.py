"""Whatever text comes in, the answer is a result or a message."""

import json
from urllib.parse import quote, urlencode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ecstep import EcsError, World
from ecstep.server.problems import Problem
from ecstep.server.room import limits
from ecstep.server.sources.settings import Parameter, Settings
from ecstep.server.viewer.address import Address
from ecstep.server.viewer.view_options import _FORMS
from support.server import lecture, open_tab

pytestmark = pytest.mark.slow

ODD_TEXT = st.text(max_size=12) | st.sampled_from(
    ["", "\0", "²", "٣", "9" * 5000, "-1", "1e999", "nan", "<b>", "[" * 3000]
)
TOKENS = [
    "Position",
    "Moving",
    "Faction",
    "Red",
    "ChildOf",
    "Parent",
    "Red.Kid",
    "#1",
    "#99v2",
    "*",
    "_",
    "$x",
]
TOKENS += [
    "(",
    ")",
    "()",
    ",",
    ", ",
    "!",
    "?",
    "||",
    "|",
    "[in]",
    "[out]",
    "[none]",
    "[",
    "]",
    " ",
    ".",
    "::",
    "\\",
    '"',
]
QUERIES = st.lists(st.sampled_from(TOKENS) | ODD_TEXT, max_size=10).map("".join)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | ODD_TEXT,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(ODD_TEXT, inner, max_size=3),
    max_leaves=8,
)
PLACES = st.tuples(
    st.sampled_from("0123"),
    st.sampled_from(["Move", "start", "after", "Move~sync"]) | ODD_TEXT,
    ODD_TEXT | st.just("2"),
)
NAMES = st.sampled_from([*_FORMS, "at", "commands", "hierarchy", "edits"]) | ODD_TEXT
VALUES = (
    ODD_TEXT
    | QUERIES
    | JSON.map(json.dumps)
    | PLACES.map(".".join)
    | st.sampled_from(
        ["immediate", "parent", "query", "why", "history", "2", "2-ask", "1:5", "commands=immediate", "#2"]
    )
)
ADDRESSES = st.dictionaries(NAMES, VALUES, max_size=3).map(
    lambda query: f"/scene/commands?{urlencode(query)}"
)


@settings(max_examples=600)
@given(QUERIES)
def test_a_query_matches_or_is_refused(text):
    world = World()
    position, faction = world.component("Position", x=int), world.relationship("Faction")
    world.entity("Kid").add(position).add(world.tag("Moving")).child_of(red := world.entity("Red")).add(
        faction, red
    )
    try:
        rows = sum(len(it) for it in world.query(text))
    except EcsError as error:
        assert error.problem
    else:
        assert rows <= 4


@settings(max_examples=600)
@given(ADDRESSES | ODD_TEXT.map("/scene/".__add__) | ODD_TEXT)
def test_an_address_is_refused_or_survives_being_written_and_read_again(url):
    own = Parameter("n", "int", 1), Parameter("share", "float", 0.5)
    try:
        address = Address.parse(url)
        chosen = Settings.parse(own, address.settings)
    except Problem as problem:
        assert str(problem)
    else:
        assert Address.parse(str(address)) == address
        assert Settings.parse(own, chosen.texts()) == chosen


@settings(max_examples=120)
@given(
    url=ADDRESSES.filter(lambda url: len(url) < 8000)
    | ODD_TEXT.map(lambda name: f"/scene/{quote(name[:99])}")
)
def test_a_page_is_a_view_or_names_the_fault(server, get, url):
    response = get(server + url, follow_redirects=True)
    assert response.status_code in (200, 400, 404)
    assert ('id="debugger"' if response.status_code == 200 else 'role="alert"') in response.text


def action(do, **fields):
    return st.fixed_dictionaries({"do": st.just(do), **fields})


ACTIONS = st.one_of(
    action("open", address=ADDRESSES),
    action("set", name=NAMES, value=VALUES),
    action("step", unit=st.sampled_from(["event", "system", "sync", "lesson"]), forward=st.booleans()),
    action("goto", step=st.integers(-5, 60) | JSON),
    action("undo", position=st.integers()),
    action("tour", move=st.sampled_from(["toggle", "here", "on"])),
    action("break", on=st.sampled_from(["entity", "event", "system", "component"]), name=VALUES),
    action(
        "change", verb=st.sampled_from(["set", "explode"]), entity=st.just("Ship") | JSON, id=JSON, value=JSON
    ),
    st.dictionaries(st.just("do") | ODD_TEXT, JSON, max_size=2),
)
MESSAGES = st.one_of(
    st.lists(ACTIONS, min_size=1, max_size=3).map(lambda actions: json.dumps({"actions": actions})),
    JSON.map(json.dumps),
    st.binary(max_size=20),
)


@pytest.mark.parametrize("is_presenter", [True, False], ids=["presenter", "guest"])
def test_a_socket_answers_every_message_and_stays_usable(is_presenter, monkeypatch):
    monkeypatch.setattr(limits, "ACTIONS_A_SECOND", 10**9)
    with (
        lecture() as room,
        open_tab(room.url, "/scene/commands", room.cookie if is_presenter else None) as tab,
    ):

        @settings(max_examples=400)
        @given(MESSAGES)
        def check(message):
            reply = tab.raw(message)
            assert reply.get("error") or Address.parse(reply["address"]).scene == "commands"

        check()
        assert tab.do("open", address="/scene/commands?at=1.Move.1")["address"].endswith("at=1.Move.1")
