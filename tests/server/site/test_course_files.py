"""Which files of a course are published, and which scenes stop the build."""

import asyncio
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from ecstep.server.problems import Problem
from ecstep.server.runner.runs import Runs
from ecstep.server.site import usage
from ecstep.server.site.browser.rehearsal import why_not_repeated
from ecstep.server.site.bundles import unpacked
from ecstep.server.site.course_files import course_files
from ecstep.server.site.rehearsing import failures_on_site
from ecstep.server.teaching.library import Library
from support.server import write_files

LEVELS = """\
import sys
from pathlib import Path
from typing import Literal

HERE = Path(__file__).parent
sys.path.append(str(HERE / ".." / "common"))
import far

def scene(world, level: int = 1, land: Literal["ice", "sand"] = "ice", is_hard: bool = False):
    from kit import gear
    (HERE / "levels" / f"{level}.csv").read_text()
    if land == "sand" and is_hard:
        open("storm" + ".txt").read()
    if level == "never":
        import answers, scipy, solutions.hw
        open("grades.csv")
    Path("log.txt").write_text("mine")
    Path("log.txt").read_text()
    for frame in range(20):
        world.progress()
    import late
"""
EXERCISE = """\
from ecstep import Exercise

def scene(world): pass

def expected():
    return open("expected.txt").read()

def check(world):
    assert world.lookup("Ship"), "No ship."
    assert expected()

EXERCISE = Exercise("Add a ship.", check)
"""
WITH_FALLBACK = """\
def scene(world):
    try:
        open(__file__.removesuffix("a.py") + ".env").read()
        import solutions.hw
        raise ValueError("the answer")
    except (ImportError, OSError):
        pass
"""


@pytest.fixture(autouse=True)
def few_frames(monkeypatch):
    monkeypatch.setattr(usage, "MOST_FRAMES", 24)
    monkeypatch.setattr(usage, "MOST_SECONDS", 60)


def run(coroutine):
    """In a thread, since a browser test may have left an event loop in this one."""
    with ThreadPoolExecutor() as thread:
        return thread.submit(asyncio.run, coroutine).result()


def files_of(folder):
    return run(course_files(Library(folder).course, 60, lambda _: None))


def test_a_scene_brings_what_it_uses_under_its_settings_and_nothing_else(tmp_path):
    used = ["expected.txt", "kit/__init__.py", "kit/cogs.py", "kit/gear.py", "late.py", "storm.txt"]
    used += [f"levels/{level}.csv" for level in range(1, 6)]
    unused = ["answers.py", "grades.csv", "kit/unused.py", "solutions/hw.py", "../common/far.py"]
    texts = {"a.py": LEVELS, "b.py": EXERCISE, "kit/gear.py": "from . import cogs"}
    files = files_of(write_files(tmp_path / "course", dict.fromkeys(used + unused, "") | texts))
    assert sorted(files.contents) == sorted(["a.py", "b.py", *used])
    assert "warning: a.py imports scipy, which a site does not have." in files.remarks
    assert files.remarks[-2] == f"note: also published, as a scene uses them: {', '.join(sorted(used))}."
    assert "so not published: answers.py, grades.csv, log.txt. " in files.remarks[-1]


def test_private_files_are_neither_published_nor_seen_by_a_preview(tmp_path):
    texts = {"a.py": WITH_FALLBACK, "solutions/hw.py": "", ".env": ""}
    files = files_of(write_files(tmp_path, texts))
    assert list(files.contents) == ["a.py"]
    assert "warning: a.py must do without what is never published: .env, solutions/hw.py." in files.remarks
    assert files.remarks[-1].endswith("ValueError: the answer")

    async def failure():
        runs = Runs(keep_spare=False)
        try:
            return await why_not_repeated(runs, *files.scene_files, usage.Feat("a", {}, 1, False))
        finally:
            await runs.close()

    with files.alone():
        assert run(failure()) == ""


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
def test_a_link_does_not_lead_out_of_solutions(tmp_path):
    scene = "def scene(world): open('key.txt').read()"
    write_files(tmp_path, {"a.py": scene, "Solutions/key.txt": "", "Solutions/hw.py": scene})
    (tmp_path / "key.txt").symlink_to("Solutions/key.txt")
    assert list(files_of(tmp_path).contents) == ["a.py"]
    (tmp_path / "hw.py").symlink_to("Solutions/hw.py")
    with pytest.raises(Problem, match=r"links to files that are never published: hw\.py"):
        files_of(tmp_path)


def test_a_scene_that_would_fail_only_on_the_site_stops_the_build(site, tmp_path):
    bodies = {
        "data": "[open(file).read() for file in Path(__file__).parent.glob('levels/*')][0]",
        "broken": "1 / 0",
        "outside": f"open({__file__!r})",
        "package": "flag and __import__('pytest')",
        "solution": "import solutions.hw",
        "thread": "import threading; threading.Thread(target=int).start()",
    }
    top = "from pathlib import Path\ndef scene(world, flag=False):\n    "
    texts = {f"{name}.py": top + body for name, body in bodies.items()}
    texts["check.py"] = EXERCISE.replace("def check(world):", "def check(world):\n    import pytest")
    others = dict.fromkeys(["levels/first.csv", "solutions/hw.py", "expected.txt"], "")
    files = files_of(write_files(tmp_path / "course", texts | others))
    engine = {}
    for bundle in (*site.folder.glob("runtime-*"), *site.folder.glob("assets-*/app.bin")):
        engine |= {name: one for name, one in unpacked(bundle.read_bytes()).items() if name[:7] != "course/"}
    course = {f"course/{name}": content for name, content in files.contents.items()}
    with pytest.raises(Problem, match="would fail on the site") as refusal:
        files.require_none(failures_on_site(engine | course, files.feats, 60))
    assert [line.strip().split(": ")[0:3:2] for line in str(refusal.value).splitlines()[1:-1]] == [
        ["check.py", "ModuleNotFoundError"],
        ["outside.py", "FileNotFoundError"],
        ["package.py with flag=true", "ModuleNotFoundError"],
        ["solution.py", "ModuleNotFoundError"],
        ["It uses what is never published"],
        ["thread.py", "RuntimeError"],
    ]
