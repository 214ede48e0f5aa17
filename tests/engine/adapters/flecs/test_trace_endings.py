"""A trace says truly why it ends, shows the frame that crashed, and keeps its last frames on request."""

import random

import pytest

from ecstep import EcsError, diagnose, load
from ecstep import events as ev
from ecstep.adapters.flecs.trace.reader import TraceReader
from ecstep.recording.locks import hold
from support.storage import checked_recording
from support.traces import (
    HEAD_SIZE,
    HEADER_SIZE,
    block,
    blocks_in,
    captions,
    frame_ends,
    open_head,
    read_trace,
    recorded,
    split_records,
    steps_of,
    trace,
)

CRASHED = trace("mishap_system").read_bytes()
OPEN_AT = HEADER_SIZE + sum(HEAD_SIZE + len(body) for body in blocks_in(CRASHED))
WHOLE, UNFINISHED = CRASHED[:OPEN_AT], CRASHED[OPEN_AT + HEAD_SIZE :]
RING = trace("mishap_last").read_bytes()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "game.trace"


def last_of(recording):
    return recording.event(len(recording) - 1)


def ages(recording, step):
    storage, catalog = recording.state_at(step).storage, recording.catalog
    age = (catalog.registry.by_name["Age"].index, 0)
    wolves = [one for one in storage.index.living().tolist() if age in storage.ids_of(one)]
    return {catalog.entity(one): value_of(*storage.read(one, age).values()) for one in wolves}


def value_of(value):
    return int.from_bytes(value, "little") if isinstance(value, bytes) else value


def printed(name, frame):
    lines = map(str.split, trace(name).with_suffix(".txt").read_text().splitlines())
    return {wolf: int(age) for number, wolf, age in lines if int(number) == frame}


@pytest.mark.parametrize(
    ("name", "section", "caption", "cause"),
    [
        ("system", "Howl", "in frame 3, while Howl was running", "SIGSEGV"),
        ("observer", "Grow~sync", "in frame 3, in the merge after Grow, in the observer Mourn", "SIGABRT"),
        ("loop", "after", "after frame 2, outside any system", "SIGABRT"),
    ],
)
def test_the_last_step_is_the_crash_and_says_what_was_running(name, section, caption, cause, tmp_path):
    recording = recorded(f"mishap_{name}")
    first, second, *_ = last_of(recording).message.splitlines()
    assert first == f"The program crashed {caption}." and cause in second
    assert recording.outline.section_at(len(recording) - 1).key == section
    assert "Wolf3" in ages(recording, len(recording) - 1)  # born just before frame 3
    recording.save(tmp_path / "saved.ecstep")
    with pytest.warns(match="cut short"):
        load(tmp_path / "saved.ecstep")


def test_a_merge_that_crashed_claims_no_count_of_its_effects():
    assert captions(recorded("mishap_observer"), ev.SyncPoint)[-1].endswith("the program ends inside it.")


def test_what_happened_in_the_frame_before_the_crash_is_shown():
    recording = recorded("mishap_system")
    assert ages(recording, len(recording) - 1) == {"Wolf1": 3, "Wolf2": 2, "Wolf3": 1}


@pytest.mark.parametrize(
    ("note", "detail", "warning", "last_words"),
    [
        (0, 0, "no program is writing it", "ended in frame 3, where Howl was the last system to start"),
        (2, 0, "no program is writing it", "ended in frame 3"),
        (3, 3, "ends with a crash: an arithmetic error", "crashed in frame 3"),
        (4, 0, "the program exited", "called exit() in frame 3, while Howl was running"),
        (5, 0, "has reached the limit of 8 GB", ""),
        (6, 0, "the disk was full", ""),
        (7, 0, "ecstep.h gave up", ""),
    ],
)
def test_each_ending_has_words_of_its_own(path, note, detail, warning, last_words):
    path.write_bytes(WHOLE + open_head(note, detail) + UNFINISHED)
    recording = read_trace(path)
    assert warning in recording.warning
    assert recording.warning.endswith("in frame 3." if last_words else "after frame 2.")
    if last_words:
        assert last_words in last_of(recording).message
    else:
        assert last_of(recording) == ev.FrameEnded(2) and "crash" not in recording.warning


@pytest.mark.parametrize("note", [0, 4])
def test_a_program_that_is_killed_or_exits_between_frames_has_no_failed_step(path, note):
    path.write_bytes(WHOLE + open_head(note))
    assert last_of(read_trace(path)) == ev.FrameEnded(2)


def test_a_crash_while_nothing_was_recorded_is_not_put_next_to_the_last_frame(path):
    path.write_bytes(WHOLE + open_head(3, 256 | 1))
    assert "some time after frame 2, when it was no longer" in last_of(read_trace(path)).message


def test_a_crash_before_any_frame_is_named(path):
    path.write_bytes(CRASHED[:HEADER_SIZE] + open_head(3, 2))
    with pytest.raises(EcsError, match=r"holds no frame\. It ends with a crash: an abort"):
        read_trace(path)


def test_a_frame_that_a_running_program_is_in_is_read_once_that_is_gone(path):
    with path.open("wb", buffering=0) as file:
        hold(file)
        file.write(WHOLE + open_head() + UNFINISHED)
        reader = TraceReader(path)
        assert reader.next_frame() and reader.next_frame() and not reader.next_frame()
        assert "the program is running" in reader.warning and not reader.file.has_news()
    assert reader.file.has_news() and isinstance(reader.next_frame()[-1], ev.Failed)
    assert not reader.next_frame()


def test_exactly_the_last_frames_are_shown_as_the_program_printed_them():
    recording = recorded("mishap_last")
    assert list(recording.outline.frames[1:]) == [14, 15, 16, 17, 18]
    assert "crashed in frame 18, while Howl" in last_of(recording).message
    for frame, step in frame_ends(recording).items():  # the lane changes after frame 15
        assert ages(recording, step) == printed("mishap_last", frame)
    assert not steps_of(recording, ev.Unexplained, ev.RowsReordered)
    checked_recording(recording.events(0, len(recording)))
    types = [*map(frozenset, recording.catalog.types.values())]
    assert len(set(types)) == len(types)


def test_the_last_frames_of_a_running_program_are_read_from_a_copy(path):
    with path.open("wb", buffering=0) as file:
        hold(file)
        file.write(RING)
        reader = TraceReader(path)
        file.truncate(0)
        assert len(list(iter(reader.next_frame, None))) == reader.kept == 5


def _mutated(data, start, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 2, 8])):
        data[rng.randrange(start, len(data))] = rng.choice([0, 1, 2, 255, rng.randrange(256)])
    return bytes(data)


@pytest.mark.slow
def test_a_mutated_ending_or_ring_is_refused_or_gives_a_sound_recording(path):
    """An unfinished frame has no checksum, so any damage reaches its meaning."""
    rng, outcomes, records = random.Random(1), set(), split_records(UNFINISHED)
    cases = [WHOLE + open_head(3, 1) + b"".join(records[:count]) for count in range(0, len(records), 3)]
    cases += [_mutated(CRASHED, OPEN_AT, rng) for _ in range(40)]
    cases += [_mutated(RING[:56], HEADER_SIZE, rng) + RING[56:] for _ in range(10)]
    cases += [RING[: rng.randrange(len(RING))] for _ in range(5)]
    cases += [WHOLE + block(b"".join(records))]
    for data in cases:
        path.write_bytes(data)
        try:
            recording = read_trace(path)
        except EcsError as error:
            outcomes.add("refused")
            assert error.problem.startswith("game.trace ")
            continue
        outcomes.add("opened")
        checked_recording(recording.events(0, len(recording)))
        diagnose(recording)
    assert outcomes == {"refused", "opened"}
