import ast

import pytest

import ecstep
from ecstep import World, diagnose, record
from ecstep.server.teaching.curriculum import EXERCISES, LESSON_ORDER, exercise_file
from support.exercises import ATTEMPTS, SOLUTIONS, source_of, verdict_of, without_each_system

each_exercise = pytest.mark.parametrize("name", EXERCISES)


def test_every_lesson_has_an_exercise_and_every_file_is_listed():
    assert tuple(dict.fromkeys(EXERCISES.values())) == LESSON_ORDER
    assert sum(lesson in ("presence", "dispatch") for lesson in EXERCISES.values()) == 3
    assert set(exercise_file("any").parent.glob("[a-z]*.py")) == set(map(exercise_file, EXERCISES))


@each_exercise
def test_it_fails_as_handed_out(name, tmp_path):
    verdict = verdict_of(source_of(name), tmp_path)
    assert verdict.outcome == "unsolved", verdict.message
    assert verdict.message.endswith(".") and "np." not in verdict.message


@each_exercise
def test_it_passes_with_each_solution(name, tmp_path):
    for solution in SOLUTIONS[name]:
        verdict = verdict_of(source_of(name, solution), tmp_path)
        assert verdict.outcome == "solved", verdict.message


@each_exercise
def test_the_solution_that_the_hints_lead_to_has_no_warning(name, tmp_path):
    path, names = tmp_path / "work.py", {}
    path.write_text(source_of(name, SOLUTIONS[name][0]), encoding="utf-8")
    exec(compile(path.read_bytes(), path, "exec"), names)
    recording = record(world := World())
    names["scene"](world)
    for _ in range(3):
        world.progress()
    assert [finding.message for finding in diagnose(recording) if finding.severity == "warning"] == []


@each_exercise
def test_hiding_the_symptom_does_not_pass(name, tmp_path):
    for attempt, answer in ATTEMPTS[name]:
        verdict = verdict_of(source_of(name, attempt), tmp_path)
        assert (verdict.outcome, answer in verdict.message) == ("unsolved", True), verdict.message


@each_exercise
def test_deleting_a_system_does_not_pass(name, tmp_path):
    verdicts = {
        system: verdict_of(source, tmp_path) for system, source in without_each_system(source_of(name))
    }
    assert {verdict.outcome for verdict in verdicts.values()} == {"unsolved"}, verdicts


@each_exercise
def test_a_copy_needs_only_public_names_and_has_three_hints(name):
    source, names = source_of(name), {}
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and node.module != "ecstep.stores":
            assert node.module == "ecstep" and {one.name for one in node.names} <= set(ecstep.__all__)
        assert not (isinstance(node, ast.Attribute) and node.attr.startswith("_"))
    exec(source, names)
    assert len(names["EXERCISE"].hints) == 3
