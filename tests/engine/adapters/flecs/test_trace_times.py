"""A trace holds the time of each system and merge, and has a step for a system that waits for its timer."""

import math
import re

import pytest

from ecstep import events as ev
from ecstep.analysis.comparison import DifferenceSearch
from ecstep.narration.wording import duration, timed
from ecstep.recording.index_file import open_index, write_index
from support.traces import captions, read_trace, recorded, steps_of, trace, write_flock


@pytest.fixture(scope="module")
def timers():
    return recorded("timers")


def openers(recording, frame):
    return {one.key: one.opener for one in recording.outline.of_frames(frame, frame)}


def test_the_systems_that_start_are_those_that_the_program_saw_run(timers):
    ran = [
        f"# {timers.outline.frame_at(step)} {timers.catalog.system(event.system)}"
        for step, event in steps_of(timers, ev.SystemStarted)
    ]
    assert ran == re.findall("#.*", trace("timers").with_suffix(".txt").read_text())


def test_a_system_that_waits_has_a_step_in_its_place_and_keeps_its_sync_point(timers):
    order = ["start", "Second", "Think", "Mark", "Mark~sync", "Third", "Stopped", "Last", "Last~sync"]
    assert [list(openers(timers, frame)) for frame in (2, 3, 4)] == [order] * 3
    assert timers.catalog.system(openers(timers, 2)["Mark~sync"].reader) == "Third"
    assert captions(timers, ev.SystemSkipped)[3:6] == [
        "Second waits for its timer: it runs every 1 s, and has waited 0.5 s.",
        "Third waits for its timer: it runs every 3 frames, and has waited 2 frames.",
        "Stopped waits for its timer, which is not running.",
    ]


def test_time_is_put_down_to_the_system_or_merge_that_slept(timers):
    first, second = openers(timers, 1), openers(timers, 2)
    assert timers.catalog.holds("timings")
    assert first["Think"].seconds >= 0.02 > first["Mark"].seconds
    assert first["Mark~sync"].seconds >= 0.03 > second["Mark~sync"].seconds
    assert first["start"].seconds >= first["Think"].seconds + first["Mark~sync"].seconds
    for opener in (first["Think"], first["Mark~sync"]):
        assert timed("It starts.", opener) == f"It starts. It takes {duration(opener.seconds)}."


def test_the_outline_has_the_time_of_every_frame_also_from_an_index(timers, tmp_path):
    with (tmp_path / "index").open("wb") as file:
        list(write_index(timers, file))
    set_up, *frames = open_index(tmp_path / "index", timers.budget)[0].outline.seconds
    assert math.isnan(set_up)
    assert frames == [event.seconds for _, event in steps_of(timers, ev.FrameStarted)]


def test_times_are_no_difference(timers):
    slower, search = recorded("timers"), DifferenceSearch()
    for _, event in steps_of(slower, ev.FrameStarted, ev.SystemStarted, ev.SyncPoint):
        event.seconds += 1
    search.advance(timers, slower, 4)
    assert (search.next_frame, search.in_world, search.in_callbacks) == (5, None, None)


def test_a_trace_without_times_claims_none(tmp_path):
    recording = read_trace(write_flock(tmp_path / "old.trace", 2, 2))
    assert not recording.catalog.holds("timings")
    assert timed("It starts.", openers(recording, 1)["Move"]) == "It starts."


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(0, "less than 1 µs"), (1.234e-5, "12.3 µs"), (0.0009999, "1 ms"), (0.25, "250 ms"), (1234, "1230 s")],
)
def test_a_duration_has_three_digits(seconds, text):
    assert duration(seconds) == text
