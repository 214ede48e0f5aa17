"""A trace that is cut, foreign, damaged or too large opens as far as it is sound, or is refused clearly."""

import random
import struct

import pytest

from ecstep import EcsError, diagnose
from ecstep.adapters.flecs.trace.reader import TraceReader
from ecstep.adapters.inferred import steps
from ecstep.narration import narrate
from ecstep.recording.file import MOST_BYTES
from support.storage import checked_recording
from support.traces import (
    HEAD_SIZE,
    HEADER_SIZE,
    block,
    blocks_in,
    frame_ends,
    read_trace,
    record,
    split_records,
    text,
    trace,
)

SOUND = trace("missing_sync").read_bytes()
HEADER, BODIES = SOUND[:HEADER_SIZE], blocks_in(SOUND)
FIRST_END = HEADER_SIZE + HEAD_SIZE + len(BODIES[0])
ROUNDS = 40  # for each trace


@pytest.fixture
def opened(tmp_path):
    def open_(data):
        (tmp_path / "game.trace").write_bytes(data)
        return read_trace(tmp_path / "game.trace")

    return open_


def flipped(at):
    return SOUND[:at] + bytes([SOUND[at] ^ 1]) + SOUND[at + 1 :]


def with_second_frame(*records):
    return SOUND[:FIRST_END] + block(b"".join(records))


BAD = {
    "is empty": b"",
    "is not a trace from one of ecstep's recorders": b"\x89PNG\r\n\x1a\n" + bytes(99),
    "truncated inside its header": SOUND[:11],
    "truncated before the end of its first frame": SOUND[:5_000],
    "holds no frame yet": HEADER,
    "ran no system while it was recording": HEADER + block(b""),
    "format 3, which is newer": SOUND[:8] + struct.pack("<I", 3) + SOUND[12:],
    "no trace format 0": SOUND[:8] + bytes(4) + SOUND[12:],
    "does not match its checksum": flipped(FIRST_END + HEAD_SIZE + 3),
    "no block starts at byte": flipped(FIRST_END + 1),
    "goes on after its end mark": SOUND + b"x",
    "too large: a frame holds 128 MB": HEADER + struct.pack("<IIQ", 2**30, 2**30 ^ 0xEC57E9B1, 0),
    "after frame 1, frame 1 cannot follow": with_second_frame(record(7), record(8, "IIId", 1, 1, 1, 1)),
    "cannot have 65 workers": with_second_frame(record(7), record(8, "IIId", 2, 65, 1, 1)),
    "unknown tag 99": with_second_frame(record(99)),
    "no whole frame": with_second_frame(record(7)),
    "wrong length": with_second_frame(
        record(3, "I", 0), record(5, "II", sum(one[0] == 3 for one in split_records(BODIES[0])), 2**31),
        record(7), record(8, "IIId", 2, 1, 1, 1),
    ),
}  # fmt: skip


@pytest.mark.parametrize("message", BAD)
def test_a_bad_trace_is_refused_with_its_cause(opened, message):
    with pytest.raises(EcsError, match=rf"game\.trace .*{message}"):
        opened(BAD[message])


def test_an_oversized_file_is_refused_without_being_read(tmp_path):
    with (tmp_path / "game.trace").open("wb") as file:
        file.write(SOUND)
        file.truncate(MOST_BYTES + 1)
    with pytest.raises(EcsError, match="too large: a trace holds 8 GB at most"):
        TraceReader(tmp_path / "game.trace")


def test_a_frame_with_too_many_steps_is_refused(monkeypatch):
    monkeypatch.setattr(steps, "MOST_STEPS", 100)
    with pytest.raises(EcsError, match="too large: after frame 2, a frame may have 100 steps"):
        read_trace(trace("swarm"))


def test_a_crash_at_any_byte_leaves_the_whole_frames(opened):
    second_end = FIRST_END + HEAD_SIZE + len(BODIES[1])
    for size in [*range(FIRST_END, FIRST_END + 20, 3), second_end - 1, second_end]:
        recording = opened(SOUND[:size])
        last = 2 if size == second_end else 1
        assert list(frame_ends(recording)) == [1, 2][:last]
        assert recording.warning.endswith(f"It ends after frame {last}.")


def test_a_reader_goes_on_when_the_file_has_grown_but_not_when_it_is_another_run(tmp_path):
    path = tmp_path / "game.trace"
    path.write_bytes(SOUND[: FIRST_END + 30])
    reader = TraceReader(path)
    assert reader.next_frame() and not reader.next_frame()
    path.write_bytes(trace("annotated_sync").read_bytes())
    assert not reader.next_frame()
    path.write_bytes(SOUND)
    assert reader.next_frame() and reader.next_frame() and not reader.next_frame()
    assert (reader.frame, reader.warning) == (3, "")


def _mutated(bodies, rng):
    """The checksums are made anew, so that the damage reaches the records' meaning."""
    frames = [split_records(body) for body in bodies]
    for _ in range(rng.choice([1, 1, 2, 4])):
        records = rng.choice(frames)
        # The first block is mostly flecs's own tables, which are hidden.
        at = rng.randrange(len(records) if rng.random() < 0.5 else min(len(records), 90)) * -1 - 1
        one, how = bytearray(records[at]), rng.random()
        if how < 0.15:
            del records[at]
        elif how < 0.35:
            records.insert(at, rng.choice(rng.choice(frames)))
        elif len(one) > 5:
            place = (
                rng.randrange(5, len(one)) if how < 0.6 else 5 + rng.randrange(0, min(len(one) - 5, 40), 4)
            )
            one[place] = rng.choice(
                [0, 1, 2, 255, one[place] + 1 & 255, one[place] - 1 & 255, rng.randrange(256)]
            )
            records[at] = bytes(one)
    return b"".join(block(b"".join(records)) for records in frames)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["colony", "colony_threads", "orchard", "swarm", "timers", "workshop", "arena", "arena_threads"]
)
def test_a_mutated_trace_is_refused_or_gives_a_sound_recording(opened, name):
    data, rng, outcomes = trace(name).read_bytes(), random.Random(name), set()
    for _ in range(ROUNDS):
        try:
            recording = opened(data[:HEADER_SIZE] + _mutated(blocks_in(data)[:4], rng))
        except EcsError as error:
            outcomes.add("refused")
            assert error.problem.startswith("game.trace is damaged: ")
            continue
        outcomes.add("opened")
        events = recording.events(0, len(recording))
        checked_recording(events)
        assert all(narrate(event, recording.catalog).caption for event in events)
        diagnose(recording)
    assert outcomes == {"refused", "opened"}


def with_huge_values(*changes):
    """The prefab 900 has a value of a megabyte, and table 1 is for its instances."""
    set_up = [
        record(2, "IIQQI", 0, 4, 20, 0, 2**20, rest=text("Huge")),
        record(40, "III", 0, 2**20, 0),
        record(2, "IIQQI", 1, 1, 21, 900, 0, rest=text("flecs.core.IsA")),
        record(3, "II", 0, 0),
        record(3, "III", 0, 0, 1),
        record(5, "II", 0, 1),
        record(6, "IIIQ", 0, 0, 0, 900),
        record(6, "III", 0, 1, 0, rest=bytes(2**20)),
    ]
    frames = [
        [*before, record(7), record(8, "IIId", frame, 1, frame > 1, 1)]
        for frame, before in enumerate([set_up, changes], 1)
    ]
    return HEADER + b"".join(block(b"".join(one)) for one in [*frames, []])


@pytest.mark.parametrize(
    ("count", "message"), [(100_000, "its tables need more than 2 GB"), (300, "copy 256 MB from prefabs")]
)
def test_a_few_bytes_cannot_ask_for_many_huge_values(opened, count, message):
    entities = struct.pack(f"<{count}Q", *range(1_000, 1_000 + count))
    with pytest.raises(EcsError, match=f"too large: .*{message}"):
        opened(with_huge_values(record(14, "II", 1, 0, rest=entities)))
