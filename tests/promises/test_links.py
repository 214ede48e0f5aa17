"""Links that the first release gave out. links.json has what each one opened there: only add to it."""

import json
import re
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest

from support.server import open_tab, panels_in, serving, text_of

FOLDER = Path(__file__).parent
LINKS = json.loads((FOLDER / "links.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def server():
    with serving(FOLDER / "public_names.py", FOLDER / "format-1" / "version-1.ecstep") as address:
        yield address


def view_of(reply):
    """The address that the view settles on, its step, its rows and its queued commands."""
    html, address = "".join(panels_in(reply).values()), urlsplit(reply["address"])
    return {
        "scene": address.path,
        "settings": dict(parse_qsl(address.query)),
        "step": int(re.search(r'data-step="(\d+)"', html)[1]),
        "entities": re.findall(r'data-entity="([^"]*)"', panels_in(reply)["stage"]),
        "commands": len(re.findall(r"data-command=", panels_in(reply)["queue"])),
    }


@pytest.mark.parametrize("link", LINKS)
def test_a_link_opens_the_view_that_it_opened_before(server, get, link):
    assert get(server + link).status_code == 200
    with open_tab(server, link) as tab:
        assert not tab.opened.get("error") and not text_of(tab.opened["notice"])
        assert view_of(tab.opened) == LINKS[link]


@pytest.mark.parametrize("route", ["/", "/lab", "/lab/status", "/export/progress", "/static/main.js"])
def test_the_other_routes_answer(server, get, route):
    assert get(server + route).status_code == 200
