import json
import os
import sys
from pathlib import Path

import pytest

from ecstep import EcsError, Exercise, World, measure_frame
from ecstep.server import cli
from ecstep.server.teaching.curriculum import EXERCISES, exercise_file
from support.exercises import SOLUTIONS, source_of, verdict_of
from support.folders import ROOT
from support.server import ecstep, lecture, open_tab, panels_in, serving, text_of, write_scene

pytestmark = pytest.mark.slow

COUNTER = """
from ecstep import Exercise

def scene(world, step=1):
    Count = world.component("Count", n=int)
    world.entity("Clock").add(Count)

    @world.system("Count")
    def Tick(it):
        it[Count].n += step
    {scene}

def check(world):
    n = world.lookup("Clock").get(world["Count"]).n
    {check}

EXERCISE = Exercise("Count to **6**.", check, frames={frames}, hints=["Secret hint"])
"""


def counter(check='assert n == 6, f"It is <{n}>."', scene="", frames=3):
    return COUNTER.format(check=check, scene=scene, frames=frames).lstrip()


SOLVED = counter().replace("step=1", "step=2")


def status(reply):
    return text_of(panels_in(reply)["exercise"])


def check(capsys, *arguments):
    code = cli.run(["check", *map(str, arguments)])
    return code, *capsys.readouterr()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"task": " "}, "task must be some text"),
        ({"check": True}, "check must be a plain function"),
        ({"check": lambda: None}, "that takes the world"),
        ({"check": lambda world: (yield)}, "check must be a plain function"),
        ({"frames": 1.5}, "frames must be a whole number from 0 to 10,000, not 1.5"),
        ({"hints": "One hint"}, "hints must be a list"),
        ({"hints": [None]}, "hints must be a list"),
    ],
)
def test_a_wrong_argument_is_named(arguments, message):
    with pytest.raises(EcsError, match=message):
        Exercise(**{"task": "Do it.", "check": lambda world: None} | arguments)


@pytest.mark.parametrize(
    ("parts", "outcome", "message"),
    [
        ({"check": "assert n == 3"}, "solved", ""),
        ({"check": "assert n == 0", "frames": 0}, "solved", ""),
        ({"check": "assert n == 6"}, "unsolved", "Line 14 does not hold: assert n == 6"),
        ({"check": "return n == 3"}, "solved", ""),
        ({"check": "return n == 6"}, "unsolved", "The check returned False."),
        ({"check": "return 'Too low'"}, "check-failed", "but this one returned 'Too low'."),
        ({"check": "1 / 0"}, "check-failed", "work.py:14: ZeroDivisionError"),
        ({"check": "raise SystemExit(0)"}, "check-failed", "sys.exit(0)"),
        ({"check": "world['Gone']"}, "check-failed", "Gone"),
        ({"check": "assert False, 'x' * 5000"}, "unsolved", "x…"),
        ({"scene": "assert False, 'Mine'"}, "scene-failed", "work.py:10: AssertionError: Mine"),
        (
            {"scene": "    assert it[Count].n[0] < 4", "check": "world.progress()"},
            "scene-failed",
            "Tick (work.py:10)",
        ),
        ({"scene": "while True: world.progress()", "check": "assert n == 3"}, "solved", ""),
        (
            {
                "scene": "for _ in range(9): world.progress(); step *= 10",
                "check": "assert (n, world.progress()) == (111, None)",
            },
            "solved",
            "",
        ),
    ],
)
def test_a_verdict_says_whose_fault_it_is(tmp_path, parts, outcome, message):
    verdict = verdict_of(counter(**parts), tmp_path)
    assert (verdict.outcome, message in verdict.message) == (outcome, True), verdict


def test_measure_frame_gives_the_callbacks_of_one_frame():
    world = World()
    world.set_threads(2)
    Position = world.component("Position", x=int)
    world.observer("Position", [world.event("Unused")])(lambda it: None)
    world.spawn(3, Position)
    world.system("Position", name="Move", multi_threaded=True)(lambda it: None)
    first = measure_frame(world)
    world.system("Position", name="Draw")(lambda it: None)
    assert measure_frame(world) == [("Move", 2, 0), ("Move", 1, 1), ("Draw", 3, 0)]
    assert [(call.system, call.rows, call.thread) for call in first] == [("Move", 2, 0), ("Move", 1, 1)]


def test_each_save_brings_a_verdict_and_a_broken_save_takes_the_old_one_back(tmp_path):
    path = write_scene(tmp_path, counter())
    with serving(path) as server, open_tab(server, "/scene/mine") as tab:
        panels = panels_in(tab.opened)
        assert status(tab.opened) == "Not solved yet. It is <3>."
        assert "Count to <strong>6</strong>" in panels["notes"]
        assert "Secret" not in panels["code"] and "assert" not in panels["code"]
        for source, said in [
            (SOLVED, "Solved."),
            ("def scene(:", "Not solved: the scene stops with an error. The file cannot be loaded"),
            (counter(scene="    1 / 0"), "Not solved: the scene stops with an error. Tick (mine.py:10)"),
        ]:
            write_scene(tmp_path, source, "next").replace(path)
            assert status(tab.reply()).startswith(said)


def test_a_setting_or_an_edit_that_would_pass_is_named_and_does_not_count(tmp_path):
    with serving(write_scene(tmp_path, counter())) as server, open_tab(server, "/scene/mine?step=2") as tab:
        unsolved, rest = "Not solved yet. It is <3>.", "but only a change to the file counts."
        assert status(tab.opened) == f"{unsolved} It would pass with step=2, {rest}"
        assert status(tab.do("set", name="step", value="1")) == unsolved
        edited = tab.do("change", verb="set", entity="Clock", id="Count", value="n=3")
        assert status(edited) == f"{unsolved} It would pass with the edits in What if, {rest}"


def test_a_flip_does_not_run_a_failing_check_again(tmp_path):
    log = tmp_path / "log"
    path = write_scene(
        tmp_path, counter(check=f"with open({str(log)!r}, 'a') as file: file.write('x'); 1 / 0")
    )
    with serving(path) as server, open_tab(server, "/scene/mine") as tab:
        assert "hierarchy=parent" in tab.do("set", name="hierarchy", value="parent")["address"]
    assert log.read_text() == "x"


def test_what_a_check_does_to_its_world_is_not_shown(tmp_path):
    path = write_scene(tmp_path, counter(check='world.lookup("Clock").delete()', frames=1))
    with serving(path) as server, open_tab(server, "/scene/mine?at=3") as tab:
        assert (status(tab.opened), 'data-entity="Clock"' in tab.opened["content"]) == ("Solved.", True)


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("while True: pass", "mine.py:14: The check ran for 3 s without finishing, so it was stopped here."),
        ("import os; os._exit(0)", "process ended abruptly"),
    ],
)
def test_a_check_that_never_answers_gives_no_verdict_and_the_scene_can_be_stepped(tmp_path, body, said):
    path = write_scene(tmp_path, counter(check=body))
    with serving(path, time_limit=3) as server, open_tab(server, "/scene/mine") as tab:
        assert status(tab.opened).startswith("No verdict: the check itself did not finish.")
        assert said in status(tab.opened)
        assert tab.step("system") == "1.Tick.0"


def test_the_error_of_a_check_stays_with_the_presenter(tmp_path):
    path = write_scene(tmp_path, counter(check="open('/secret/answers')"))
    with lecture(path) as room, open_tab(room.url, "/scene/mine", room.cookie) as presenter:
        assert "/secret/answers" in status(presenter.opened)
        with open_tab(room.url) as follower, open_tab(room.url, "/scene/mine") as explorer:
            for reply in (follower.do("follow"), explorer.opened):
                assert status(reply).endswith("Only the presenter sees its details.")


def test_in_a_course_the_clicker_stops_at_the_task(tmp_path, get):
    write_scene(tmp_path, counter())
    with serving(tmp_path) as server, open_tab(server, "/scene/mine") as tab:
        assert "Count to 6." in text_of(panels_in(tab.do("tour", move="toggle"))["tour"])
        assert "mine.pyExercise" in text_of(get(server).text)


def test_a_lesson_and_the_start_page_lead_to_an_exercise_which_leads_back(get):
    with serving() as server, open_tab(server, "/scene/sync-points") as tab:
        assert 'href="/scene/exercise-late-launch"' in panels_in(tab.opened)["notes"]
        start_page = get(server).text
        assert [name for name in EXERCISES if f'href="/scene/exercise-{name}"' not in start_page] == []
        opened = tab.do("open", address="/scene/exercise-late-launch?at=1.Launch.2")
    panels = panels_in(opened)
    assert status(opened) == "Not solved yet. After 3 frames Ship is at 10, not at 15."
    assert "ecstep exercise late-launch" in panels["notes"] and 'href="/scene/sync-points"' in panels["notes"]
    assert "data-is-current" in panels["code-place"]


@pytest.mark.parametrize("declaration", ["EXERCISE = 7", "class Exercise: pass\nEXERCISE = Exercise()"])
def test_a_scene_may_use_the_name_for_something_else(tmp_path, capsys, declaration):
    path = write_scene(tmp_path, f"{declaration}\ndef scene(world): pass")
    assert check(capsys, path) == (0, "0 warnings and 0 notes in 3 frames.\n", "")


def test_the_command_lists_every_exercise(capsys):
    assert cli.run(["exercise"]) == 0
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()[1:-2]] == list(EXERCISES)


def test_a_copy_is_checked_until_it_is_solved_and_never_overwritten(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert cli.run(["exercise", "one-coin", "--no-open"]) == 0
    copy = Path("one-coin.py")
    assert copy.read_bytes() == exercise_file("one-coin").read_bytes()
    code, out, _ = check(capsys, copy, "--set", "commands=immediate")
    assert (code, "the purses hold 2. It would pass with commands=immediate" in out) == (1, True)
    copy.write_text(solved := source_of("one-coin", SOLUTIONS["one-coin"][0]), encoding="utf-8")
    assert cli.run(["exercise", "One_Coin.py", "--no-open"]) == 0
    assert (copy.read_text(encoding="utf-8"), "is kept as it is" in capsys.readouterr().out) == (solved, True)
    code, out, err = check(capsys, copy, "--format", "json")
    assert (code, type(json.loads(out)), err) == (0, list, "Solved.\n")
    Path("riders.py").mkdir()
    assert cli.run(["exercise", "riders", "--no-open"]) == 2


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("one-con", "Did you mean one-coin?"),
        ("dispatch", "split-the-loop and runaway-rumour"),
        ("../x", "lists them"),
    ],
)
def test_an_unknown_exercise_gets_a_hint(capsys, name, hint):
    with pytest.raises(SystemExit, match="2"):
        cli.run(["exercise", name])
    assert hint in capsys.readouterr().err


def test_python_without_asserts_does_not_solve_an_exercise(tmp_path):
    result = ecstep("check", write_scene(tmp_path, counter()), env={**os.environ, "PYTHONOPTIMIZE": "1"})
    assert (result.returncode, result.stdout.splitlines()[-1]) == (1, "Not solved yet. It is <3>.")


def test_handed_in_work_is_checked_against_the_original(tmp_path, capsys):
    original = write_scene(tmp_path, counter(), "original")
    (work := tmp_path / "work").mkdir()
    write_scene(work, SOLVED.partition("def check")[0], "ann")
    cheat = write_scene(work, counter(check="pass"), "bob")
    write_scene(work, "def scene(:", "cat")
    code, out, _ = check(capsys, work, "--exercise", original, "--format", "json")
    results = [(one["file"], one["result"]) for one in json.loads(out)]
    assert (code, results) == (2, [("ann.py", "solved"), ("bob.py", "unsolved"), ("cat.py", "error")])
    for handed_in in (cheat, work):
        code, out, err = check(capsys, handed_in, "--exercise", work / "ann.py")
        assert (code, out, err.count("ann.py has no EXERCISE")) == (2, "", 1)


def test_no_handed_in_file_is_passed_over_in_silence(tmp_path, capsys):
    original = write_scene(tmp_path, f"import steps\n{counter()}", "original")
    write_scene(tmp_path, "STEP = 2", "steps")
    (work := tmp_path / "work").mkdir()
    (work / "fay").mkdir()
    (work / "gus.py.txt").write_text(SOLVED)
    write_scene(work, "import steps\n" + counter().replace("step=1", "step=steps.STEP"), "ann")
    write_scene(work, "def Scene(world): pass", "bob")
    write_scene(work, "", "dan")
    write_scene(work, SOLVED, "_eve")
    expected = [("_eve.py", "solved"), ("ann.py", "solved"), ("bob.py", "error"), ("dan.py", "error")]
    for _ in ("with the original's helper", "with a copy of it"):
        code, out, err = check(capsys, work, "--exercise", original, "--format", "json")
        assert (code, [(one["file"], one["result"]) for one in json.loads(out)]) == (2, expected)
        assert "bob.py has no function called scene" in out
        assert "marked, and not fay/ and gus.py.txt." in err
        write_scene(work, "STEP = 2", "steps")
    assert "taken for helpers, and not marked: steps.py." in err


@pytest.mark.skipif(sys.platform != "linux", reason="needs such a file")
def test_work_whose_name_is_not_utf_8_gets_an_error_of_its_own(tmp_path, capsys):
    write_scene(tmp_path, exercise_file("archers").read_text(encoding="utf-8"), os.fsdecode(b"m\xfcller"))
    code, out, _ = check(capsys, tmp_path, "--exercise", "archers")
    assert code == 2 and "m?ller.py is not valid UTF-8" in out


def test_a_verdict_has_only_the_first_line_of_an_error(tmp_path, capsys):
    path = write_scene(tmp_path, counter().replace('system("Count")', 'system("Cuont")'))
    with serving(path) as server, open_tab(server, "/scene/mine") as tab:
        assert status(tab.opened).endswith("Did you mean Count?")
    assert "Did you mean Count?\n\n0 of 1" in check(capsys, tmp_path)[1]


def test_a_folder_gets_one_line_for_each_scene(tmp_path, capsys):
    write_scene(tmp_path, "def scene(world): pass", "2-fine")
    write_scene(tmp_path, source_of("lost-cure").partition("def check")[0], "10-stale")
    expected = "2-fine.py    ok\n10-stale.py  warning   iterated-table-changed.\n\n1 of 2 files passed.\n"
    assert check(capsys, tmp_path) == (1, expected, "")


def test_the_documented_example_is_solved_as_its_last_hint_says_and_every_exercise_is_listed(tmp_path):
    page = (ROOT / "docs" / "teaching.md").read_text(encoding="utf-8")
    example = page.partition("### Write an exercise")[2].partition("```python\n")[2].partition("```")[0]
    assert verdict_of(example, tmp_path).message == "After 3 frames Knight has 17 hp, not 10."
    solution = example.replace("health.hp += 4", "health.hp = numpy.minimum(health.hp + 4, health.most)")
    assert verdict_of(solution, tmp_path).outcome == "solved"
    rows = {line.split("`")[1]: line for line in page.splitlines() if line.startswith("| `")}
    assert [name for name, lesson in EXERCISES.items() if f"`{name}`" not in rows[lesson]] == []
