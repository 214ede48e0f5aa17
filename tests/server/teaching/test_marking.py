"""No handed-in file reaches another's mark, the check or the lecturer's files."""

import json
from argparse import Namespace

import pytest

from ecstep.server import cli
from ecstep.server.cli.check_course import Result, check_course
from ecstep.server.teaching import marking
from support.server import write_files

pytestmark = pytest.mark.slow

HOMEWORK = """\
import colorsys
from pathlib import Path

import rules
from ecstep import Exercise

HERE = Path(__file__).parent

def scene(world):
    Health = world.component("Health", hp=int)
    hp = rules.GAIN + int((HERE / "data/start.txt").read_text()) + int(Path("bonus.txt").read_text())
    # yours
    world.entity("Knight").set(Health, hp=hp)

def check(world):
    hp = world.lookup("Knight").get(world["Health"]).hp
    assert hp == rules.MOST == int((HERE / "most.txt").read_text()) == int(Path("most.txt").read_text()), hp

EXERCISE = Exercise("Cap it.", check)
"""
ORIGINAL = {
    "hw.py": HOMEWORK,
    "rules.py": "GAIN, MOST = 4, 10",
    "data/start.txt": "12",
    "bonus.txt": "1",
    "most.txt": "10",
}


def work(line):
    return HOMEWORK.replace("# yours", line)


def marks(capsys, *arguments):
    cli.run(["check", *map(str, arguments), "--format", "json"])
    return {one["file"]: (one["result"], one["message"]) for one in json.loads(capsys.readouterr().out)}


def test_each_file_is_marked_with_the_lecturers_helpers_and_data(tmp_path, capsys, monkeypatch):
    write_files(tmp_path / "week3", ORIGINAL)
    handed_in = {
        "abe.py": work("hp = 10; (HERE / 'rules.py').write_text('GAIN, MOST = 4, 17'); raise SystemExit"),
        "amy.py": work("Path('most.txt').write_text('17')"),
        "ann.py": work("hp -= 7"),
        "bob.py": HOMEWORK,
        "cat.py": "from ann import scene",
        "colorsys.py": "raise ValueError('mine')",
        "hw.py": "",
        "rules.py": "GAIN, MOST = 4, 17",
        "data/start.txt": "5",
        "bonus.txt": "-6",
        "most.txt": "17",
    }
    monkeypatch.chdir(write_files(tmp_path / "handed-in", handed_in))
    results = marks(capsys, ".", "--exercise", "../week3/hw.py")
    assert results.pop("abe.py")[0] == "error"
    assert results == {
        "amy.py": ("unsolved", "17"),
        "ann.py": ("solved", ""),
        "bob.py": ("unsolved", "17"),
        "cat.py": ("error", "cat.py:1: ModuleNotFoundError: No module named 'ann'"),
        "colorsys.py": ("error", "colorsys.py:1: ValueError: mine"),
        "hw.py": ("error", "hw.py has no function called scene. Define one: def scene(world): ..."),
    }
    assert cli.run(["check", "bob.py", "--exercise", "../week3/hw.py"]) == 1
    assert {name: (tmp_path / "week3" / name).read_text() for name in ORIGINAL} == ORIGINAL


def test_work_beside_the_original_is_kept_apart_and_what_is_not_copied_is_found(
    tmp_path, capsys, monkeypatch
):
    monkeypatch.setattr(marking, "MOST_BYTES_COPIED", 0)
    solved = work("hp -= int((HERE / '../common/excess.txt').read_text())")
    files = {"ann.py": solved, "cat.py": "from ann import scene", "../common/excess.txt": "7"}
    folder = write_files(tmp_path / "week3", ORIGINAL | files)
    results = marks(capsys, folder, "--exercise", folder / "hw.py")
    assert {file: result for file, (result, _) in results.items()} == {"ann.py": "solved", "cat.py": "error"}


@pytest.mark.parametrize("has_original", [True, False])
def test_every_file_of_a_large_class_is_counted(tmp_path, capsys, has_original):
    original = write_files(tmp_path / "week3", ORIGINAL) / "hw.py"
    folder = write_files(tmp_path / "all", {f"{number}.py": "scene = 0" for number in range(2_010)})
    options = Namespace(exercise=original if has_original else None, time_limit=60, format="text")
    assert check_course(folder, options, lambda one: Result(int(one.scene.name == "2009"), "")) == 1
    assert capsys.readouterr().out.endswith("\n2,009 of 2,010 files passed.\n")
