import os
import shutil
import sys
import time

import pytest

from ecstep import World, record
from ecstep.server.cli.own_files import open_library
from ecstep.server.teaching import course
from ecstep.server.teaching.library import LESSON_ORDER, Library
from support.flecs import harbour, write_world
from support.server import lecture, open_tab, panels_in, serving, text_of, write_scene

SCENE = '''
from ecstep import Stop

def scene(world):
    """{title}"""
    world.entity("Ship").add(world.tag("Moving"))

TOUR = [Stop("{title} begins."), Stop("{title} ends.", event="end")]
'''
PLAIN = "def scene(world): pass"
CRASHING = "import secret_helper\ndef scene(world): pass"


def add(folder, name, title=None):
    return write_scene(folder, SCENE.format(title=title or name), name)


def save_recording(path):
    world = World()
    recording = record(world)
    world.entity("Ship")
    world.progress()
    recording.save(path)


def names(library):
    return [scene.name for scene in library.own]


def where(reply):
    path, _, query = reply["address"].removeprefix("/scene/").partition("?")
    return path, query.partition("tour-stop=")[2].partition("&")[0]


def test_a_folder_is_in_the_order_of_its_numbers_whatever_the_case(tmp_path):
    order = ["1-a", "2-b", "010-c", "10-d", "apple", "Banana", "week2", "week2-more", "Week10"]
    for name in reversed(order):
        add(tmp_path, name)
    assert names(Library(tmp_path)) == order


def test_several_files_and_folders_keep_the_order_given_and_each_file_comes_once(tmp_path):
    (week := tmp_path / "week").mkdir()
    b, a, first, _ = add(tmp_path, "b"), add(tmp_path, "a"), add(week, "1"), add(week, "2")
    assert names(Library(b, week, a, first, b)) == ["b", "1", "2", "a"]


def test_a_folder_gives_only_its_scenes(tmp_path):
    add(tmp_path, "scene")
    write_scene(tmp_path, "from scene import scene", "imported")
    write_scene(tmp_path, "from functools import partial\nscene = partial(print)", "made")
    write_scene(tmp_path, "def scene(world:", "unfinished")
    (tmp_path / "wide.PY").write_text(PLAIN, encoding="utf-16")
    save_recording(tmp_path / "saved.ecstep")
    write_world(tmp_path, harbour())
    for name in (".hidden", "_draft", "#scene", "~$scene", "._scene"):
        add(tmp_path, name)
    for name in ("scene.py~", "scene.py.bak", "scene.py.orig", "#scene.py#", "README.md", "world.json.bak"):
        (tmp_path / name).write_text(PLAIN)
    write_scene(tmp_path, '"""\ndef scene(world): ...\n"""\ndef build(scene): pass', "helpers")
    write_scene(tmp_path, "def help(:", "broken_helper")
    (tmp_path / "levels.json").write_text('{"levels": [1, 2]}')
    (tmp_path / "solutions.py").mkdir()
    add(tmp_path / "solutions.py", "answer")
    library = Library(tmp_path)
    assert names(library) == ["imported", "made", "saved", "scene", "unfinished", "wide", "world"]
    assert [file.name for file in library.course.left_out] == [
        "broken_helper.py",
        "helpers.py",
        "levels.json",
    ]
    assert [scene.name for scene in library.own if scene.problem] == ["unfinished", "wide"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs such files")
def test_what_no_page_could_serve_is_left_out_and_named(tmp_path, capsys):
    add(tmp_path, "good")
    add(tmp_path, os.fsdecode(b"caf\xe9"), "Cafe")
    os.mkfifo(tmp_path / "pipe.py")
    (tmp_path / "link.py").symlink_to("nowhere")
    assert names(open_library([tmp_path])) == ["good"]
    assert "for being a broken link or no ordinary file: link.py and pipe.py." in capsys.readouterr().err


def test_no_two_scenes_share_a_name_and_the_lessons_keep_theirs(tmp_path):
    folders = [tmp_path / path for path in ("a", "b", "x/b", "y/b")]
    for folder in folders:
        folder.mkdir(parents=True)
        add(folder, "tables")
    add(folders[0], "ships")
    save_recording(folders[0] / "ships.ecstep")
    library = Library(*folders)
    assert names(library) == ["ships.ecstep", "ships", "tables.py", "b-tables", "tables.py-2", "tables.py-3"]
    assert [library.find(name) for name in names(library)] == library.own
    assert library.find("tables").is_lesson


@pytest.mark.parametrize("name", LESSON_ORDER)
def test_a_single_file_has_its_stem_and_a_lesson_of_that_name_gives_way(tmp_path, name):
    library = Library(add(tmp_path, name))
    assert library.first_url == f"/scene/{name}" and library.find(f"built-in-{name}").is_lesson
    assert [
        library.find(scene.name) for scene in library.own + library.lessons
    ] == library.own + library.lessons


def test_odd_characters_in_a_name_reach_their_scene_and_stay_text(tmp_path, get):
    odd = ["50% #1", "a&b=c+d", "übung 三", "it's (1)"]
    for name in odd:
        add(tmp_path, name, "<b>Bold</b>")
    with serving(tmp_path) as server, open_tab(server) as tab:
        page = get(server).text
        assert "<b>Bold" not in page
        for scene in Library(tmp_path).own:
            assert f'href="{scene.url}"' in page
            assert tab.do("open", address=scene.url)["address"].startswith(f"{scene.url}?")
        assert get(f"{server}/scene/50%25%20%231").status_code == 200


def test_the_clicker_goes_through_the_course_both_ways_and_past_a_broken_file(tmp_path):
    add(tmp_path, "1-first")
    write_scene(tmp_path, CRASHING, "2-broken")
    save_recording(tmp_path / "3-saved.ecstep")
    write_world(tmp_path, harbour()).rename(tmp_path / "4-world.json")
    write_scene(tmp_path, PLAIN, "5-plain")
    add(tmp_path, "10-last")
    stops = [("1-first", "2"), ("3-saved", "1"), ("4-world", "1"), ("5-plain", "1"), ("10-last", "1")]
    with serving(tmp_path) as server, open_tab(server, "/scene/1-first?tour-stop=1") as tab:
        replies = [tab.do("click", forward=True) for _ in range(7)]
        assert [where(reply) for reply in replies] == [*stops, ("10-last", "2"), ("10-last", "2")]
        skipped = (
            "2-broken.py was skipped. 2-broken.py:1: ModuleNotFoundError: No module named 'secret_helper'"
        )
        assert [reply["notice"] for reply in replies] == [
            "",
            skipped,
            "",
            "",
            "",
            "",
            "This is the last scene of the course.",
        ]
        assert [where(tab.do("click", forward=False)) for _ in stops] == stops[::-1]


def test_only_the_presenter_reads_what_is_wrong_with_a_file(tmp_path, get):
    add(tmp_path, "1-first")
    write_scene(tmp_path, CRASHING, "2-broken")
    write_scene(tmp_path, "x = 1\ndef scene(world:", "3-unfinished")
    with lecture(tmp_path) as room, open_tab(room.url, "/scene/1-first") as guest:
        notice = guest.do("lesson", forward=True)["notice"]
        assert "2-broken.py was skipped" in notice
        assert "secret_helper" not in notice
        public, own = get(room.url).text, get(room.url, headers={"Cookie": room.cookie}).text
    for detail in ("secret_helper", "3-unfinished.py:2: SyntaxError"):
        assert (detail in own, detail in public) == (True, False)
    assert public.count("Only the presenter sees why") == 2


def test_files_come_and_go_while_the_course_is_served(tmp_path, get):
    add(tmp_path, "1")
    shown = add(tmp_path, "2")
    with serving(tmp_path) as server, open_tab(server, "/scene/2") as tab:
        shown.unlink()
        assert "Cannot read 2.py" in tab.reply()["error"]
        add(tmp_path, "3")
        deadline = time.monotonic() + 60  # no page is loaded, so only the watcher can find the file
        while where(tab.do("lesson", forward=True))[0] != "3":
            assert time.monotonic() < deadline
            time.sleep(0.05)
        assert where(tab.do("lesson", forward=False))[0] == "1"
        add(tmp_path, "1", "Saved again")
        assert "Saved again" in text_of(panels_in(tab.reply())["title"])
        assert 'href="/scene/2"' not in get(server).text
        shutil.rmtree(tmp_path)
        assert "Cannot read the folder" in get(server).text


def test_a_scene_that_is_half_written_stays_in_its_place(tmp_path):
    path = add(tmp_path, "1")
    library = Library(tmp_path)
    path.write_text("")
    library.refresh()
    assert [scene.problem for scene in library.own] == ["1.py has no function called scene."]


def test_a_very_large_folder_is_cut_at_the_limit(tmp_path, capsys):
    for number in range(1, course.MOST_SCENES + 50):
        write_scene(tmp_path, PLAIN, str(number))
    assert names(open_library([tmp_path])) == [str(number) for number in range(1, 201)]
    assert "holds 200 scenes, so 201.py and those after it are left out" in capsys.readouterr().err


def test_a_folder_full_of_data_is_looked_at_only_up_to_the_limit(tmp_path):
    add(tmp_path, "a")
    add(tmp_path, "z")
    for number in range(1, course.MOST_FILES + 1):
        (tmp_path / f"level{number}.json").write_text("{}")
    library = Library(tmp_path)
    assert names(library) == ["a"]
    assert "so level1000.json and those after it are left out" in library.course.warnings[0]


def test_the_terminal_names_broken_files_and_refuses_only_a_folder_without_scenes(tmp_path, capsys):
    write_scene(tmp_path, "", "helpers")
    with pytest.raises(SystemExit, match="2"):
        open_library([tmp_path])
    assert "is a folder that holds no scene" in capsys.readouterr().err
    add(tmp_path, "good")
    (tmp_path / "cut.json").write_text('{"results": [{"na')
    (tmp_path / "empty.ecstep").touch()
    assert [bool(scene.problem) for scene in open_library([tmp_path]).own] == [True, True, False]
    said = capsys.readouterr().err
    assert "for having no function called scene: helpers.py" in said
    assert "cut.json is cut off" in said
    assert "empty.ecstep" in said


def test_the_start_page_has_the_course_above_the_lessons_under_its_readmes_title(tmp_path, get):
    add(tmp_path, "1", "Ships")
    readme = "# Engines *101*\n\n> Draft\n\nWeek one:\ntables.\n\nThe exam's answer is 42."
    (tmp_path / "Readme.md").write_text(readme, encoding="utf-8-sig", newline="\r\n")
    with serving(tmp_path) as server:
        text = text_of(get(server).text)
    assert "Engines 101 Week one: tables." in text
    assert text.index("Ships") < text.index("First steps")
    assert "42" not in text


def test_a_readmes_badges_are_no_summary(tmp_path, get):
    add(tmp_path, "1", "Ships")
    (tmp_path / "README.md").write_text("# Engines\n\n[![CI](ci.svg)](ci) ![b](b.svg)\n\nWeek one.")
    with serving(tmp_path) as server:
        assert "Engines Week one." in text_of(get(server).text)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_readme_that_is_not_utf_8_is_named_and_not_shown(tmp_path, get, encoding):
    add(tmp_path, "1", "Ships")
    (tmp_path / "README.md").write_text("# Müller's engines", encoding=encoding)
    with serving(tmp_path) as server:
        text = text_of(get(server).text)
    assert "README.md is not UTF-8 text" in text and "This course" in text and "\ufffd" not in text
