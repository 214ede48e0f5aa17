"""The migration of stored links. tests/promises/test_links.py opens the links that releases gave out."""

from urllib.parse import parse_qs, urlsplit

import pytest

from ecstep.server.teaching.library import Library
from ecstep.server.viewer.address import Address
from ecstep.server.viewer.old_links import migrated
from support.server import open_tab, serving, write_scene

SPARSE = """
def scene(world):
    world.tag("Plain")
    world.component("Fuel", litres=int, dont_fragment=True)
    world.relationship("Likes", dont_fragment=True)
"""


def today(link, library):
    return str(migrated(Address.parse(link), library)).removesuffix("at=1.start.0").rstrip("?&")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("dispatch=tables", "dispatch=arrays"),
        ("dispatch=+Tables&defer=true", "dispatch=arrays&defer=true"),
        ("dispatch=branches&compare=dispatch%3Dtables", "dispatch=branches&compare=dispatch%3Darrays"),
        ("dispatch=branches&find-entity=tables", "dispatch=branches&find-entity=tables"),
    ],
)
def test_a_renamed_choice_gets_its_new_name(old, new):
    assert today(f"/scene/dispatch?{old}", Library()) == f"/scene/dispatch?{new}"


def test_only_the_lesson_has_that_choice_renamed(tmp_path):
    library = Library(write_scene(tmp_path, SPARSE, "dispatch"))
    assert today("/scene/dispatch.py?dispatch=tables", library) == "/scene/dispatch?dispatch=tables"
    assert today("/scene/built-in-dispatch?dispatch=tables", library).endswith("-dispatch?dispatch=arrays")


def test_a_file_of_a_course_keeps_its_whole_name(tmp_path):
    write_scene(tmp_path, SPARSE, "tables")
    assert today("/scene/tables.py", Library(tmp_path)) == "/scene/tables.py"


def test_an_old_link_to_a_single_file_settles_on_todays_address(tmp_path, get):
    with serving(write_scene(tmp_path, SPARSE, "tables")) as server:
        assert get(f"{server}/scene/tables.py").status_code == 200
        for old, new in [("-4:30", ["Fuel:30"]), ("-5:2", ["(Likes, *):2"]), ("-3:1", None), ("-99:1", None)]:
            with open_tab(server, f"/scene/tables.py?open-row={old}") as tab:
                address = urlsplit(tab.opened["address"])
            assert (address.path, parse_qs(address.query).get("open-row")) == ("/scene/tables", new)


def test_an_old_link_to_a_broken_file_opens_once_that_is_mended(tmp_path):
    file = write_scene(tmp_path, "def scene(", "tables")
    with serving(file) as server, open_tab(server, "/scene/tables.py") as tab:
        assert "SyntaxError" in tab.opened["error"]
        file.write_text(SPARSE)
        assert tab.reply()["address"].startswith("/scene/tables?")
