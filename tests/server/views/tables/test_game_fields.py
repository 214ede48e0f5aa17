"""How the page shows a game's wide, nested and unknown values."""

import re
from html import unescape
from urllib.parse import quote

import pytest

from support.server import open_tab, panels_in, serving, text_of
from support.traces import trace

ADA = "show-tool=entity&inspect-entity=Ada"


@pytest.fixture(scope="module")
def server():
    with serving(trace("workshop")) as address:
        yield address


def page(server, query):
    with open_tab(server, f"/scene/workshop?{query}") as tab:
        return unescape("".join(panels_in(tab.opened).values()))


def test_a_card_shows_the_element_or_far_field_that_is_written(server):
    assert re.search(
        r'changed" data-field="Shelf.bins\[17\]".*?<span>\[17\]=4<', page(server, "at=2.Stock.2")
    )
    assert 'data-field="Dials.d69"' in page(server, "at=2.Turn.2")
    assert 'data-field="Dials.d69"' not in page(server, "at=2.Turn.1")


def test_the_inspector_keeps_nesting_and_shows_possible_padding_only_when_it_changes(server):
    shown = text_of(page(server, f"at=1.Tick.0&{ADA}"))
    for values in (
        "at.x 2 at.y 2 at_x 2",
        "tool Lathe mood Busy skills Saw|Weld",
        "m[12] 0 0 0 1",
        'maker "Ada"',
    ):
        assert values in shown
    assert "bins [0, 0, 0, 0, … 996 more]" in shown and "Some bytes have no field names" in shown
    assert 'data-field="Lamp.bytes_at_5"' not in page(server, f"at=1.Tick.0&{ADA}")
    assert 'data-field="Lamp.bytes_at_5"' in page(server, f"at=1.Tick.3&{ADA}")


def test_history_follows_one_element_and_plots_an_enum_by_name(server):
    history = "show-tool=history&inspect-entity=Ada&inspect-field="
    assert "Shelf.bins[17] 4 → 6" in text_of(page(server, f"at=3.Oil&{history}Shelf.bins[17]")).replace(
        " .", "."
    )
    assert (
        "data-goto"
        not in page(server, f"at=3.Oil&{history}Shelf.bins[18]").partition('id="happenings"')[2][:80]
    )
    assert '"4": "Busy"' in page(server, f"at=3.Oil&{history}Task.mood")


def test_unknown_bytes_are_read_as_the_address_says(server):
    assert '<option value="Clock:float32">as float32' in page(server, ADA)
    stop = quote('[["value","Heat.bytes[0] > 24"]]')
    with open_tab(server, f"/scene/workshop?read_as=Heat:float32&break-on={stop}") as tab:
        reply = tab.do("continue", forward=True)
    assert "read_as=Heat%3Afloat32" in reply["address"] and reply["address"].endswith("at=2.Warm.2")
    assert "bytes[0] goes from 22.5 to 25" in text_of("".join(panels_in(reply).values()))


def test_a_wrong_way_to_read_bytes_is_named(server):
    assert "read_as has no effect on “Place”" in page(server, "read_as=Place:int32&show-tool=notes")
    with open_tab(server, "/scene/workshop?read_as=Heat:float") as tab:
        assert "as in Health:float32" in str(tab.opened)
