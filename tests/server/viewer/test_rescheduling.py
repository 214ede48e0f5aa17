import json
from urllib.parse import parse_qs, urlsplit

from support.folders import ROOT
from support.server import lecture, open_tab, panels_in, serving, text_of

POTIONS = ROOT / "docs" / "potions.py"


def edits_after(tab, verb, system, **more):
    address = tab.do("reschedule", verb=verb, system=system, **more)["address"]
    return json.loads(parse_qs(urlsplit(address).query).get("edits", ["[]"])[0])


def test_moves_of_one_system_make_one_edit_and_a_second_press_takes_an_edit_back():
    with serving(POTIONS) as server, open_tab(server, "/scene/potions?show-tool=order&at=1.Cap.0") as tab:
        assert edits_after(tab, "move", "Poison", where="before") == []  # it is the first already
        assert edits_after(tab, "move", "Poison", where="after") == [[0, "move", "Poison", "after", "Cap"]]
        moved = edits_after(tab, "move", "Poison", where="after")
        assert moved == [[0, "move", "Poison", "after", "Drink"]]
        reply = tab.do("reschedule", verb="off", system="Cap")
        assert not reply["notice"]
        assert "In the code, remove the system Cap." in text_of(panels_in(reply)["tool"])
        assert edits_after(tab, "off", "Cap") == moved
        assert "Did you mean Cap?" in tab.do("reschedule", verb="off", system="Capp")["error"]


def test_a_guest_cannot_start_a_search():
    with lecture(POTIONS) as room, open_tab(room.url, "/scene/potions?at=1", room.cookie):
        with open_tab(room.url, "/scene/potions?at=1") as guest:
            reply = guest.do("seek", step="20", entity="Knight", what="Health.hp", expected="100")
        assert reply["error"] == "Only the presenter can search for a cure."
