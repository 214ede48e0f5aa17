"""A Bevy trace that is damaged gets an error that names the cause, and never another exception."""

import os
import random

import pytest

from ecstep.adapters.bevy.reader import BevyReader
from ecstep.adapters.traces import file
from ecstep.errors import EcsError
from ecstep.recording import codec
from support.bevy_files import HEADER, raw_record, read_trace, walking, write
from support.storage import checked_recording
from support.traces import open_head, read_all, split_records

ROUNDS = int(os.environ.get("ECSTEP_FUZZ_ROUNDS", 200))
FIRST, *LATER = walking()
NESTED = b"\x83\xa6layout\xa8Repeated\xa5count\x01\xa7element" * 5_000
BAD = {
    "the unknown tag 99": FIRST + raw_record(99, b"\x90"),
    "does not end in its block": FIRST + raw_record(14, bytes(64))[:9],
    "the tag 0": FIRST + bytes(16),
    "of the kind Started cannot be read .*`int`": FIRST + raw_record(14, b"\x91\xa1x"),
    "of the kind Entered cannot be read": FIRST + raw_record(11, b"\x91\xa1\xff"),
    "of the kind Kind cannot be read": FIRST + raw_record(1, b"\x97\x63\xa1x\xc2\xc2\x01" + NESTED),
    "a frame has the number -1": raw_record(10, b"\x92\xff\xc2"),
    "holds no whole frame": raw_record(12, b"\x90"),
}


@pytest.mark.parametrize("cause", BAD)
def test_damage_is_refused_with_its_cause(cause, tmp_path):
    with pytest.raises(EcsError, match=rf"game\.trace is damaged: .*{cause}"):
        (reader := BevyReader(write(tmp_path / "game.trace", [BAD[cause]]))).verify()
        read_all(reader)


def test_a_newer_format_names_the_command_that_writes_the_crate(tmp_path):
    (path := tmp_path / "game.trace").write_bytes(HEADER[:8] + b"\2" + HEADER[9:])
    with pytest.raises(EcsError, match=r"Bevy trace format 2, which is newer .* `ecstep bevy-plugin`"):
        read_trace(path)


def test_a_trace_that_is_cut_keeps_its_whole_frames(tmp_path):
    path = write(tmp_path / "game.trace", [FIRST, *LATER])
    path.write_bytes(path.read_bytes()[:-40])
    recording = read_trace(path)
    assert recording.outline.last_frame == 2 and "is cut short" in recording.warning


def test_a_panic_counts_only_once_the_game_is_gone_since_it_may_be_caught(tmp_path, monkeypatch):
    reader = BevyReader(write(tmp_path / "game.trace", [FIRST], open_head(3, 7)))
    with monkeypatch.context() as patch:
        patch.setattr(file, "is_held", lambda path: True)
        assert reader.next_frame() and not reader.next_frame() and "is running" in reader.warning
    assert "It was a panic." in reader.next_frame()[-1].message


@pytest.mark.slow
def test_random_damage_behind_the_checksum_is_refused_or_gives_a_sound_recording(tmp_path):
    rng, outcomes = random.Random(26), set()
    for _ in range(ROUNDS):
        frames = [split_records(body) for body in (FIRST, *LATER)]
        for _ in range(rng.choice([1, 1, 3])):
            _damage(rng.choice(frames), rng)
        *whole, last = map(b"".join, frames)
        ending = rng.choice([None, open_head(3, 7) + last[: rng.randrange(len(last))]])
        try:
            steps = steps_in(write(tmp_path / "game.trace", whole if ending else [*whole, last], ending))
        except EcsError as error:
            assert error.problem.startswith(("game.trace is damaged: ", "game.trace is too large: "))
            outcomes.add("refused")
        else:
            checked_recording(codec.decode(codec.encode(steps)))
            outcomes.add("read")
    assert outcomes == {"refused", "read"}


def steps_in(path):
    return [step for frame in iter(BevyReader(path).next_frame, None) for step in frame]


def _damage(records, rng):
    at = rng.choice([at for at, one in enumerate(records) if one[0] != 4 or rng.random() < 0.1])  # few places
    tag, fields = records[at][0], records[at][5:]
    spot = rng.randrange(len(fields))
    value = rng.choice([bytes([rng.randrange(32)]), rng.randbytes(1), b"\xff", b"\xcf" + b"\xff" * 8])
    changed = raw_record(tag, fields[:spot] + value + fields[spot + 1 :])
    records[at : at + 1] = rng.choice(
        [[changed], [changed], [changed], [], [rng.choice(records), records[at]]]
    )
