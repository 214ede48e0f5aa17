"""Every byte that a game changes is a step, under the name that its struct gives it."""

import re
import struct

import pytest

from ecstep import EcsError, diagnose, load
from ecstep import events as ev
from ecstep.adapters.flecs.trace.reader import TraceReader
from ecstep.analysis.conditions import parse_condition
from ecstep.analysis.directory import Directory
from ecstep.analysis.value_stops import value_stops
from ecstep.narration import narrate
from support.traces import TRACES, captions, frame_ends, read_trace, recorded, steps_of, write_values
from support.traces import layout as part

FLOAT, STRING, ARRAY, STRUCT = 3, 6, 8, 9


@pytest.fixture(scope="module")
def workshop():
    return recorded("workshop")


def writes_in(recording, frame):
    ends = frame_ends(recording)
    writes = steps_of(recording, ev.CellWritten, ev.ColumnWritten, ev.ValueSet)
    mine = [event for step, event in writes if ends.get(frame - 1, 0) < step < ends[frame]]
    return [narrate(event, recording.catalog).caption for event in mine]


def stops(recording, text):
    condition = parse_condition(text, recording.catalog, Directory(recording).find)
    found = value_stops(recording, range(len(recording)), condition)
    return [(recording.outline.frame_at(one.step), recording.catalog.entity(one.entity)) for one in found]


def test_each_write_is_a_step_with_its_name_and_value(workshop):
    assert writes_in(workshop, 1) == [
        "Ada's Place.at.x goes from 1 to 2.",
        "Ada's Place.at_x goes from 3 to 2.",
        "Ada's Task.tool goes from none to Lathe.",
        "Ada's Task.mood goes from Calm to Busy.",
        "Ada's Task.skills goes from 0 to Saw|Weld.",
        "Ada's Clock.bytes_at_4 goes from 00000000 to 0000003f.",
        "Ada's Lamp.bytes_at_5 goes from 000000 to 010000.",
        "Ada's Shelf.bins[17] goes from 0 to 2.",
        "Ada's Shelf.pegs[5].y goes from 0 to 1.",
        "Ada's Pose.m goes from [12]=0 [13]=0 to [12]=1 [13]=2.",
        "Ada's Dials.d69 goes from 0 to 1.",
        "Lathe's Heat.bytes goes from 0000a041 to 0000b441.",
        'Ada\'s Sign.text goes from "open" to "back at "two"".',
        'Ada\'s Sign.code goes from "a1" to "a2".',
        "Ada's Diary.bytes goes from +32=00000000 to +32=01000000.",
    ]


def test_a_row_that_only_moves_writes_nothing_though_its_string_points_elsewhere(workshop):
    assert steps_of(workshop, ev.RowSwapped) and not steps_of(workshop, ev.Unexplained)
    of_diaries = [one for frame in (2, 3) for one in writes_in(workshop, frame) if "Diary" in one]
    assert of_diaries == [
        "Ada's Diary.bytes goes from +32=01000000 to +32=02000000.",
        "Ada's Diary.bytes goes from +32=02000000 to +32=03000000.",
    ]


def test_a_change_past_the_shown_part_of_a_text_is_a_step(workshop):
    (caption,) = [one for one in writes_in(workshop, 3) if "Sign.text" in one]
    assert caption.endswith('z…", with other bytes after that.')


def test_elements_of_arrays_hold_what_the_program_printed(workshop):
    printed = re.findall(r"# (\d)(.*)", (TRACES / "workshop.txt").read_text())
    assert len(printed) == 3
    for frame, values in printed:
        for one in values.split():
            assert stops(workshop, one.replace("=", " == ")) == [(int(frame), "Ada")]


@pytest.mark.parametrize(
    ("condition", "frames"),
    [
        ("Place.at.x > 3", [3]),
        ("Place.at_x < 2", [2]),
        ("Pose.m[ 13 ] >= 4 for Ada", [2]),
        ("Task.mood == Busy", [1, 3]),
        ("Task.mood == Mood::busy", [1, 3]),
        ("Task.mood < Calm", [2]),
        ("Task.skills == Weld | Saw", [1]),
        ("Task.tool == Lathe", [1]),
        ("Sign.code == a3", [2]),
        ('Sign.text == "back at "two"" for Ada', [1]),
        ("Sign.text == 'wait for me'", []),
    ],
)
def test_a_condition_names_nested_fields_elements_constants_and_texts(workshop, condition, frames):
    assert stops(workshop, condition) == [(frame, "Ada") for frame in frames]


@pytest.mark.parametrize(
    ("condition", "problem"),
    [
        ("Shelf.bins[1000] > 1", "Shelf has no field “bins[1000]”. It has Shelf.bins[0] to [999] and"),
        ("Shelf.pegs > 1", "holds several values. Name one, such as Shelf.pegs[0].x."),
        ("Place.at > 1", "names no single field. It has Place.at.x and Place.at.y."),
        ("Task.mood == Bussy", "Task.mood cannot be “Bussy”. Did you mean"),
        ("Sign.text > a", "holds text, which can only be compared with == or !="),
        ("Heat.bytes > 1", "holds raw bytes"),
    ],
)
def test_a_wrong_condition_says_what_there_is(workshop, condition, problem):
    with pytest.raises(EcsError, match=re.escape(problem)):
        stops(workshop, condition)


def test_a_saved_recording_keeps_the_layouts(workshop, tmp_path):
    workshop.save(tmp_path / "saved.ecstep")
    assert writes_in(load(tmp_path / "saved.ecstep"), 1) == writes_in(workshop, 1)


def test_a_value_of_more_than_a_megabyte_shows_changes_at_both_ends(tmp_path):
    kept, values = 2**20, [bytearray(2**20 + 8) for _ in range(3)]
    values[1][70_000] = values[2][70_000] = 7
    values[2][kept] = 1  # the digest of the rest
    path = write_values(tmp_path / "big.trace", part(ARRAY, 2 * kept) + part(1, 1, 0, 0), values, 2 * kept)
    read_trace(path).save(tmp_path / "big.ecstep")
    assert captions(load(tmp_path / "big.ecstep"), ev.CellWritten) == [
        "#1000's Thing.value[70000] goes from 0 to 7.",
        "#1000's Thing.digest_of_rest goes from 00000000 00000000 to 01000000 00000000.",
    ]


def test_a_nan_inside_a_matrix_is_found(tmp_path):
    values = [struct.pack("<16f", *[1] * 16), struct.pack("<16f", *[1] * 12, float("nan"), 1, 1, 1)]
    path = write_values(tmp_path / "nan.trace", part(ARRAY, 16) + part(FLOAT, 4, 0, 0), values)
    (finding,) = diagnose(read_trace(path))
    assert "changes #1000's Thing.value[12] from 1 to NaN" in finding.message


@pytest.mark.parametrize(
    ("layout", "caption"),
    [
        (part(ARRAY, 2**31) + part(FLOAT, 4, 0, 0), "Thing.value[0] goes from 0 to 2."),
        (part(ARRAY, 9) + part(STRUCT, 0, 0), "Thing.bytes goes from 00000000 to 00000040."),
        (part(STRING, 4), "Thing.bytes goes from 00000000 to 00000040."),
    ],
)
def test_a_layout_that_claims_too_much_loses_no_byte(tmp_path, layout, caption):
    path = write_values(tmp_path / "odd.trace", layout, [bytes(4), struct.pack("<f", 2)])
    assert captions(read_trace(path), ev.CellWritten) == [f"#1000's {caption}"]


@pytest.mark.parametrize(
    ("layout", "problem"),
    [
        (part(ARRAY, 2) * 5_000, "nested too deeply"),
        (part(FLOAT, 3, 0, 0), "no known type"),
        (part(9), "short"),
    ],
    ids=["deep", "unknown", "cut"],
)
def test_a_damaged_layout_is_refused(tmp_path, layout, problem):
    with pytest.raises(EcsError, match=problem):
        read_trace(write_values(tmp_path / "bad.trace", layout, [bytes(4)] * 2))


def test_format_1_says_which_types_it_has_not_recorded_whole(tmp_path):
    reader = TraceReader(write_values(tmp_path / "old.trace", None, [bytes(8), bytes(7) + b"\1"]))
    assert not [event for event in reader.next_frame() if isinstance(event, ev.CellWritten)]
    assert reader.facts.left_out == ["Thing"]
