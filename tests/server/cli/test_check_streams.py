"""A check that needs the whole run gets it, though frames are looked at as they come."""

import pytest

from ecstep import World, record
from ecstep.analysis.findings.survey import Survey
from ecstep.recording.recording import Recording
from ecstep.server import cli
from ecstep.server.runner.live_run import LiveRun
from support.server import write_scene

TAGS_IN_TURN = """
def scene(world, again_in: int = 0):
    tags, ship = [world.tag(f"Tag{n}") for n in range(40)], world.entity("Ship")

    def try_all():
        for tag in tags:
            ship.add(tag)
            ship.remove(tag)

    try_all()
    for frame in range(1, 13):
        world.progress()
        if frame == again_in:
            try_all()
"""


@pytest.mark.parametrize(("again_in", "frame"), [(0, 0), (10, 10)])
def test_tables_that_are_used_again_later_do_not_stay_empty(tmp_path, capsys, monkeypatch, again_in, frame):
    advance = LiveRun.advance
    monkeypatch.setattr(LiveRun, "advance", lambda run, last: advance(run, min(last, run.frames_done + 1)))
    scene = write_scene(tmp_path, TAGS_IN_TURN)
    assert cli.run(["check", str(scene), "--frames", "12", "--set", f"again_in={again_in}"]) == 0
    assert f"note: empty-tables, frame {frame}," in capsys.readouterr().out


def test_a_survey_in_a_hurry_leaves_that_reading_for_later():
    world, names = World(), {}
    original = record(world)
    exec(TAGS_IN_TURN, names)
    names["scene"](world)
    recording = Recording(budget=1)
    recording.extend(original.excerpt(0, len(original)))
    survey = Survey(recording)
    survey.run_to(len(recording), most_pages_ahead=2)
    assert survey.stop == 0
    survey.run_to(len(recording))
    assert [kind for kind, _ in survey.findings(len(recording))] == ["empty-tables"]
