"""Links that the releases gave out. The JSON files have what each one opened there: only add to them."""

import json
import re
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest

from support.server import open_tab, panels_in, serving, text_of

FOLDER = Path(__file__).parent
LINKS = json.loads((FOLDER / "links.json").read_text(encoding="utf-8"))
LINKS_BY_FILE = json.loads((FOLDER / "links-2.json").read_text(encoding="utf-8"))
ADDRESS_KEYS = """
    commands hierarchy dont_fragment time-step edits compare at find-entity open-table open-row plot-by
    show-tool inspect-entity inspect-field why-system ask-query pin-entities pin-tables fold-tables show-world
    world-x world-y world-y-axis world-colour world-trails world-lines world-area show-locals show-strip
    show-idle-writes show-causes tour-stop break-on flecs_entities
"""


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


@pytest.mark.slow
@pytest.mark.parametrize("link", LINKS)
def test_a_link_opens_the_view_that_it_opened_before(server, get, link):
    assert get(server + link).status_code == 200
    with open_tab(server, link) as tab:
        assert not tab.opened.get("error") and not text_of(tab.opened["notice"])
        assert view_of(tab.opened) == LINKS[link]


@pytest.mark.slow
@pytest.mark.parametrize("file", LINKS_BY_FILE, ids=lambda file: file or "lessons")
def test_the_links_into_a_file_open_what_they_opened_before(file):
    with serving(*([FOLDER / file] if file else [])) as server:
        for link, expected in LINKS_BY_FILE[file].items():
            with open_tab(server, link) as tab:
                assert not tab.opened.get("error") and not text_of(tab.opened["notice"]), link
                view, html = view_of(tab.opened), " ".join(panels_in(tab.opened).values())
            view["at"] = view["settings"]["at"]
            view["shows"] = [one for one in expected.get("shows", ()) if one in html or one in text_of(html)]
            assert {key: view[key] for key in expected} == expected, link


def test_together_they_use_every_key_of_an_address():
    links = [*LINKS, *(link for links in LINKS_BY_FILE.values() for link in links)]
    assert (
        set(ADDRESS_KEYS.split()) - {key for link in links for key, _ in parse_qsl(urlsplit(link).query)}
        == set()
    )


@pytest.mark.parametrize("route", ["/", "/lab", "/lab/status", "/export/progress", "/static/main.js"])
def test_the_other_routes_answer(server, get, route):
    assert get(server + route).status_code == 200
