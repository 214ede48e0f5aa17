"""`ecstep diff` names the first difference, and passes only for frames that it has seen."""

import shlex

import pytest

from ecstep import World, record
from ecstep.server import cli
from support.traces import layout, trace, write_flock, write_values

UNKNOWN = 7  # the kind of a layout
SCENE = """
def scene(world):
    Position = world.component("Position", x=float)
    world.entity("Ship").set(Position, x=0)
    world.system("Position", name="Move")(lambda it: it[Position].x.__iadd__({step}))
"""


@pytest.fixture
def diff(capsys):
    def diff(*arguments):
        code, printed = cli.run(["diff", *map(str, arguments)]), capsys.readouterr()
        return code, printed.out + printed.err

    return diff


def saved(path, order="AB", frames=3, last_x=0):
    world = World()
    recording = record(world)
    position = world.component("Position", x=float)
    ship = world.entity("Ship").set(position, x=0)
    for name in order:
        world.system("[in] Position", name=name)(lambda it: None)
    for _ in range(frames):
        world.progress()
    ship.set(position, x=last_x)
    recording.save(path)
    return path


def test_a_missing_sync_point_is_named_and_explain_goes_on_from_there(diff, capsys):
    code, text = diff(trace("missing_sync"), trace("annotated_sync"))
    assert code == 1
    assert "After the merge before Fire in frame 1 on the right, South has Target only on the right." in text
    assert cli.run(shlex.split(text.splitlines()[-1])[1:]) == 0
    assert "Target" in capsys.readouterr().out


def test_a_game_whose_numbers_have_shifted_is_the_same_game(diff):
    code, text = diff(trace("arena"), trace("arena_4_1_1"))
    assert code == 0
    assert "No difference from the set-up to the end of frame 3." in text
    assert "pairs the two numbers differ" in text


@pytest.mark.parametrize(
    ("order", "words"),
    [
        ("BA", "In frame 1, A comes before B on the left, and after it on the right."),
        ("ACB", "In frame 1, only the right run has the system C."),
        ("B", "In frame 1, only the left run has the system A."),
    ],
)
def test_another_order_is_a_difference_though_no_value_differs(diff, tmp_path, order, words):
    code, text = diff(saved(tmp_path / "a.ecstep"), saved(tmp_path / "b.ecstep", order))
    assert code == 1
    assert f"First difference. {words}" in text


def test_frames_that_one_side_lacks_do_not_pass(diff, tmp_path):
    long, short = saved(tmp_path / "a.ecstep", frames=5), saved(tmp_path / "b.ecstep")
    for files in ((long, short), (short, long)):
        code, text = diff(*files)
        assert code == 2
        assert "It leaves out frames 4 to 5 of a.ecstep." in text
    assert diff(long, short, "--frames", 3)[0] == 0
    assert diff(short, short, "--frames", 4)[0] == 2


def test_changes_after_the_last_frame_count_only_if_both_runs_end_there(diff, tmp_path):
    changed = saved(tmp_path / "changed.ecstep", last_x=1)
    code, text = diff(changed, saved(tmp_path / "same.ecstep"))
    assert code == 1
    assert "After the changes that follow frame 3, Ship's Position.x is 1 on the left" in text
    assert diff(changed, saved(tmp_path / "longer.ecstep", frames=5))[0] == 2


def test_frames_that_a_program_left_out_are_no_difference(diff):
    code, text = diff(trace("colony"), trace("colony_paused"))
    assert code == 2
    assert "It leaves out frames 3 to 4 of colony.trace." in text


def test_traces_that_start_at_other_frames_are_compared_where_they_meet(diff, tmp_path):
    early, late, apart = (
        write_flock(tmp_path / f"{first}.trace", 2, 4, first_frame=first) for first in (1, 3, 9)
    )
    code, text = diff(early, late)
    assert code == 1
    assert "After frame 2, #1000's Position.x is 2 on the left, and 0 on the right." in text
    assert diff(early, apart) == (2, "ecstep: The two runs have no frame in common.\n")


@pytest.mark.parametrize(
    ("ours", "theirs", "code"),
    [(0x55F4_49AB_0430, 0x55B1_CF37_3430, 0), (0x55F4_49AB_0430, 0, 1), (7 << 32, 8 << 32, 1)],
)
def test_an_address_is_no_difference_but_other_unknown_bytes_are(diff, tmp_path, ours, theirs, code):
    files = (
        write_values(tmp_path / f"{name}.trace", layout(UNKNOWN, 8), [bytes(8), word.to_bytes(8, "little")])
        for name, word in (("a", ours), ("b", theirs))
    )
    found, text = diff(*files)
    assert found == code
    assert ("What looks like an address or padding was not compared, in Thing." in text) == (not code)


@pytest.mark.slow
def test_scenes_are_run_and_a_failure_never_passes(diff, tmp_path):
    for name, step in (("one", "1"), ("two", "2"), ("failing", "1 / 0")):
        (tmp_path / f"{name}.py").write_text(SCENE.format(step=step), encoding="utf-8")
    one, two, failing = (tmp_path / f"{name}.py" for name in ("one", "two", "failing"))
    code, text = diff(one, two)
    assert code == 1
    assert "After Move in frame 1, Ship's Position.x is 1 on the left, and 2 on the right." in text
    code, text = diff(one, failing)
    assert code == 1
    assert "The right run stops with an error in frame 1." in text
    assert diff(failing, failing)[0] == 2


def test_a_file_that_is_no_run_is_refused(diff, tmp_path):
    (bad := tmp_path / "bad.trace").write_bytes(b"not a trace at all, but long enough")
    code, text = diff(trace("arena"), bad)
    assert code == 2
    assert "bad.trace" in text
