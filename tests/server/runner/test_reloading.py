"""Saving any file that a scene has imported reloads it, so that all settings run the same code."""

import os
import time

import pytest

from support.server import lecture, open_tab, panels_in, serving, write_scene

pytestmark = pytest.mark.slow

SCENE = """
    {}
    def scene(world):
        world.entity(NAME).add(world.tag("Seen"))
"""
BY_PATH = (
    "import importlib.util as u, pathlib; "
    "spec = u.spec_from_file_location('x', pathlib.Path(__file__).parent / 'odd-name.py'); "
    "module = u.module_from_spec(spec); spec.loader.exec_module(module); NAME = module.NAME"
)


def save(path, name):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"NAME = {name!r}\n")


def shows(reply, name):
    return f'data-entity="{name}"' in reply["content"]


@pytest.mark.parametrize(
    ("statement", "helper", "others"),
    [
        ("from pkg.sub.deep import NAME", "pkg/sub/deep.py", ["pkg/__init__.py", "pkg/sub/__init__.py"]),
        ("from plain.folder import NAME", "plain/folder.py", []),
        ("from zebra import NAME", "zebra.py", [f"file{number}.py" for number in range(600)]),
        (BY_PATH, "odd-name.py", []),
    ],
    ids=["deep package", "no __init__", "600 files", "by path"],
)
def test_saving_an_imported_file_reloads_every_setting(tmp_path, statement, helper, others):
    for name in (helper, *others):
        save(tmp_path / name, "Old")
    scene = write_scene(tmp_path, SCENE.format(statement))
    with serving(scene) as server, open_tab(server, "/scene/mine") as tab:
        assert shows(tab.opened, "Old")
        assert "error" not in tab.do("set", name="commands", value="immediate")
        save(tmp_path / helper, "Newer")
        assert shows(tab.reply(), "Newer")
        with open_tab(server, "/scene/mine?commands=staged") as second:
            assert shows(second.opened, "Newer")


def test_a_file_that_a_system_imports_late_is_watched_and_an_unused_one_is_not(tmp_path):
    source = """
        def scene(world):
            Seen = world.tag("Seen")
            world.entity("First").add(Seen)
            @world.system("Seen")
            def Late(it):
                from late import NAME
                world.entity(NAME).add(Seen)
    """
    save(tmp_path / "late.py", "Old")
    with serving(write_scene(tmp_path, source)) as server, open_tab(server, "/scene/mine?at=2") as tab:
        save(tmp_path / "unused.py", "Anything")
        with pytest.raises(TimeoutError):
            tab.websocket.recv(timeout=1)
        save(tmp_path / "late.py", "Newer")
        assert shows(tab.reply(), "Newer")


def test_writing_a_missing_helper_and_mending_a_broken_one_reload(tmp_path):
    scene = write_scene(tmp_path, SCENE.format("NAME = 'Old'"))
    with serving(scene) as server, open_tab(server, "/scene/mine") as tab:
        write_scene(tmp_path, SCENE.format("from parts.helper import NAME"))
        assert "No module named 'parts'" in tab.reply()["error"]
        (tmp_path / "parts").mkdir()
        assert "No module named 'parts.helper'" in tab.reply()["error"]
        (tmp_path / "parts" / "helper.py").write_text("NAME = (")
        assert "helper.py:1: SyntaxError" in tab.reply()["error"]
        save(tmp_path / "parts" / "helper.py", "Newer")
        assert shows(tab.reply(), "Newer")


def test_settings_that_no_longer_fit_are_dropped_and_named(tmp_path):
    source = "from typing import Literal\ndef scene(world, {}, kept=1):\n    world.entity('Ship')\n"
    scene = write_scene(tmp_path, source.format("ships=1, side: Literal['a', 'b'] = 'a'"))
    with serving(scene) as server, open_tab(server, "/scene/mine?ships=2&side=b&kept=3&at=2") as tab:
        write_scene(tmp_path, source.format("boats=1, side: Literal['a', 'c'] = 'a'"))
        reply = tab.reply()
        assert reply["address"].endswith("childof&kept=3&at=2.start.0")
        assert reply["notice"] == "The scene no longer takes ships=2 and side=b."


def test_a_guest_who_connects_while_the_scene_is_broken_goes_on_once_it_is_mended(tmp_path):
    with (
        lecture(write_scene(tmp_path, "def scene(")) as room,
        open_tab(room.url, "/scene/mine?at=2") as guest,
    ):
        assert "Only the presenter sees" in guest.opened["error"]
        assert "Only the presenter sees" in guest.do("restart")["error"]
        write_scene(tmp_path, SCENE.format("NAME = 'Ship'"))
        assert guest.step("frame") == "3.start.0"


def test_a_later_error_is_shown_at_once_but_not_to_guests(tmp_path):
    scene = write_scene(tmp_path, "def scene(world):\n    world.progress()\n    raise KeyError('secret')\n")
    with lecture(scene) as room, open_tab(room.url, "/scene/mine", room.cookie) as presenter:
        assert presenter.opened["address"].endswith("1.start.0")
        assert "mine.py:3: KeyError" in panels_in(presenter.opened)["stage"]
        with open_tab(room.url, "/scene/mine") as guest:
            assert "KeyError" not in panels_in(guest.opened)["stage"]


def test_under_polling_a_second_save_within_the_same_second_reloads(tmp_path, monkeypatch):
    monkeypatch.setenv("WATCHFILES_FORCE_POLLING", "1")
    scene, second = write_scene(tmp_path, SCENE.format("NAME = 'Old'")), 1_700_000_000
    with serving(scene) as server, open_tab(server, "/scene/mine") as tab:
        for tenths, name in enumerate(("One", "Two", "Six")):
            saved = write_scene(tmp_path, SCENE.format(f"NAME = {name!r}"), "saved")
            os.utime(saved, (second, second + tenths / 10))
            saved.replace(scene)
            assert shows(tab.reply(), name)
            time.sleep(0.4)  # the watcher looks once more whenever it starts afresh
