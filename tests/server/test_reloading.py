"""Saving any file that a scene has imported reloads it, so that all settings run the same code."""

import pytest

from support.server import open_tab, serving, write_scene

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
