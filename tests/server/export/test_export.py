import httpx
import pytest

from support.folders import TESTS
from support.server import data_in, ecstep, write_scene

pytestmark = pytest.mark.slow

SAVED = TESTS / "promises" / "format-1" / "version-1.ecstep"
TOGGLES = "def scene(world, %s):\n    world.entity('Ship')"


def export(scene, output, *options):
    return ecstep("export", scene, "-o", output, *options)


def test_set_fixes_a_setting_and_frames_sets_the_length(tmp_path):
    output = tmp_path / "out.html"
    result = export(
        "sync-points", output, "--frames", "1", "--set", "hierarchy=parent", "--set", "comet=true"
    )
    assert (result.returncode, "1 frame under 4 settings" in result.stdout) == (0, True)
    transitions = data_in(output.read_text())["transitions"]
    assert [variant["settings"] for variant in transitions["variants"]] == [
        {"commands": commands, "annotate": annotate}
        for commands in ("staged", "immediate")
        for annotate in ("false", "true")
    ]
    assert {section["frame"] for group in transitions["groups"] for section in group["sections"]} == {0, 1}
    assert list(transitions["tour"]) == [""]  # its stops are under ChildOf
    assert "are left out: 1, 2, 3, 4 and 5." in result.stderr


def test_a_stop_has_the_timeline_and_the_counts_that_it_has_live(tmp_path):
    export("sync-points", output := tmp_path / "out.html", "--frames", "1", "--set", "hierarchy=childof")
    views = data_in(output.read_text())["views"]

    def html(stop, panel):
        lines = dict(views["fragments"][one] for one in views["stops"][stop]["here"]["panels"])[panel]
        return "".join(views["lines"][line] for line in lines)

    assert ['class="mark' in html(stop, "timeline") for stop in ("1", "5")] == [False, True]
    assert "of Steer" in html("4", "figures")


def test_a_saved_recording_is_exported_without_switches(tmp_path):
    assert "1 frame under 1 setting" in export(SAVED, tmp_path / "out.html", "--frames", "1").stdout


def test_a_failing_scene_keeps_its_steps_and_not_the_authors_paths(tmp_path):
    source = "def scene(world):\n    world.entity('Ship')\n    open(__file__ + '.level')"
    result = export(
        write_scene(tmp_path, source), output := tmp_path / "out.html", "--set", "commands=staged"
    )
    assert (result.returncode, "mine.py:3: FileNotFoundError" in result.stderr) == (2, True)
    text = output.read_text() + "".join(data_in(output.read_text())["views"]["lines"])
    assert "The scene stopped here" in text and tmp_path.name not in text


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("def scene(world:", [], "mine.py:1: SyntaxError"),
        (TOGGLES % "a=True", ["--set", "b=1"], "no setting called “b”"),
        (
            TOGGLES % ", ".join(f"{name}=True" for name in "abcde"),
            [],
            "have 128 settings, and an export holds 64",
        ),
        (TOGGLES % "a=True", ["--frames", "99999999"], "more than 20,000 steps"),
    ],
)
def test_what_cannot_be_exported_is_named_and_the_old_file_stays(tmp_path, source, options, message):
    (output := tmp_path / "out.html").write_text("last week's")
    result = export(write_scene(tmp_path, source), output, *options)
    assert (result.returncode, message in result.stderr, output.read_text()) == (2, True, "last week's")


@pytest.mark.parametrize(
    ("output", "message"),
    [("mine.py", "is not overwritten"), ("gone/out.html", "no folder"), ("", "is a folder")],
)
def test_a_wrong_destination_is_refused(tmp_path, output, message):
    path = write_scene(tmp_path, TOGGLES % "a=True")
    result = export(path, tmp_path / output)
    assert (result.returncode, message in result.stderr, "Ship" in path.read_text()) == (2, True, True)


def test_the_button_names_a_bad_address_and_is_then_free_again(server):
    response = httpx.post(f"{server}/export", content="/scene/comands", trust_env=False)
    assert (response.status_code, "Did you mean commands?" in response.text) == (404, True)
    assert httpx.get(f"{server}/export/progress", trust_env=False).text == ""
