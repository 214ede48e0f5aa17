"""Recordings that a release wrote, with the steps that it gave for them. Never write these files again."""

from pathlib import Path

import pytest

from ecstep import diagnose, load
from ecstep.recording.codec import encode
from support.steps import steps_of
from support.storage import events

FILES = sorted(Path(__file__).parent.glob("format-*/*.ecstep"))


def expected_steps(path):
    return path.with_suffix(".steps").read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_it_gives_the_steps_that_it_gave_when_it_was_saved(path):
    recording = load(path)
    assert steps_of(recording) == expected_steps(path)
    assert all(finding.message.endswith(".") for finding in diagnose(recording))


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_it_keeps_its_steps_when_it_is_saved_again(path, tmp_path):
    (first := load(path)).save(tmp_path / "again.ecstep")
    again = load(tmp_path / "again.ecstep")
    assert encode(events(again)) == encode(events(first))
    assert again.catalog.sources == first.catalog.sources


def test_together_they_hold_all_50_kinds_of_step_of_format_1():
    paths = [path for path in FILES if path.parent.name == "format-1"]
    assert len({line.split()[1] for path in paths for line in expected_steps(path)}) == 50
