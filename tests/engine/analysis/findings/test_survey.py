"""The findings of a growing recording are those of the whole."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

from ecstep import EcsError, World, diagnose, record
from ecstep.analysis.findings import Examination, findings_in
from ecstep.analysis.findings.affected import Affected
from ecstep.analysis.findings.survey import Survey, in_order
from ecstep.events import ENTITY
from ecstep.recording.memory import Memory
from support.lessons import module_of
from support.server import write_scene
from support.siege import SIEGE


def found(survey, stop):
    return [replace(one.finding, steps=list(one.finding.steps)) for one in in_order(survey.findings(stop))]


@pytest.fixture
def siege(tmp_path):
    path, names = write_scene(tmp_path, SIEGE), {}
    exec(compile(path.read_text(), path, "exec"), names)
    world = World()
    recording = record(world)
    names["scene"](world)
    return world, recording


@pytest.mark.parametrize("lesson", ["sync-points", "batching", "hierarchy", "observer-traps", "threads"])
def test_a_lesson_has_the_findings_that_diagnose_gives(lesson):
    world = World()
    recording = record(world)
    survey = Survey(recording)
    with suppress(EcsError):
        module_of(lesson).scene(world)
        for _ in range(4):
            survey.run_to(len(recording))
            world.progress()
    survey.run_to(len(recording))
    assert found(survey, len(recording)) == diagnose(recording)


def test_it_knows_what_any_earlier_frame_had_shown(siege):
    world, recording = siege
    survey = Survey(recording)
    for _ in range(70):
        world.progress()
        survey.run_to(len(recording))
    for frame, count in [(23, 0), (24, 1), (63, 2), (70, 3)]:
        so_far = found(survey, recording.outline.steps_of(0, frame).stop)
        assert so_far == findings_in(recording, recording.outline.of_frames(0, frame))
        assert sum(one.count for one in so_far if one.kind == "lost-update") == count


def test_a_finding_stays_one_while_its_frames_go_to_disk(siege):
    world, recording = siege
    recording.live_in(Memory(1))
    survey = Survey(recording)
    for _ in range(30):
        world.progress()
    survey.run_to(len(recording))
    first = found(survey, len(recording))[0]
    for _ in range(40):
        world.progress()
    survey.go_on()  # it is in the middle of frame 31
    recording.prepare()
    assert sum(bool(page.contents) for page in recording.pages.all) < 5
    survey.run_to(len(recording))
    lost = in_order(survey.findings(len(recording)))[0]
    assert replace(lost.finding, steps=[]) == replace(first, count=3, steps=[])
    assert [recording.outline.frame_at(step) for step in lost.finding.steps] == [24, 44, 64]
    assert (lost.first_frame, lost.last_frame, survey.stop) == (24, 64, len(recording))


def test_a_long_run_keeps_few_steps_of_a_finding_and_counts_all(siege):
    world, recording = siege
    for _ in range(70):
        world.progress()
    examination = Examination(recording)
    for frame in examination.frames(recording.outline.sections()):
        examination.look_at(frame, most_steps=2)
    lost = examination.findings()[0]
    assert ([*map(recording.outline.frame_at, lost.steps)], lost.count) == ([24, 44], 3)


def test_affected_entities_are_counted_once_however_they_come():
    affected, expected, rng = Affected(), {}, np.random.default_rng(1)
    for turn in range(200):
        entities = rng.integers(1, 500, rng.integers(turn // 4 + 2)).astype(ENTITY)
        affected.add(entities if turn % 2 else entities.tolist())
        expected |= dict.fromkeys(entities.tolist())
        if turn % 3:
            assert len(affected) == len(expected)
    assert list(affected.first) == list(expected)[:8]
