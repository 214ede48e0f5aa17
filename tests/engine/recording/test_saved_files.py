import os
import struct
import zlib
from collections import Counter
from pathlib import Path
from random import Random

import pytest
from msgspec import msgpack
from msgspec.structs import asdict, replace

from ecstep import EcsError, load
from ecstep import events as ev
from ecstep.narration import narrate
from ecstep.recording import file
from ecstep.recording.checks import Damage
from ecstep.recording.loading import open_file
from support.folders import TESTS
from support.storage import checked_recording, dump, events, live, replayed

VERSION_1 = TESTS / "promises" / "format-1" / "version-1.ecstep"


def test_what_is_saved_is_what_is_loaded(w, tmp_path):
    w.once(lambda it: w.ship.set(w.Health, hp=3), "Position")
    w.recording.save(str(tmp_path / "run.ecstep"))
    loaded = load(tmp_path / "run.ecstep")
    assert (len(loaded), dump(replayed(loaded))) == (len(w.recording), dump(live(w.world)))
    assert Path(__file__).read_text(encoding="utf-8") in [source.text for source in loaded.catalog.sources]
    assert [path.name for path in tmp_path.iterdir()] == ["run.ecstep"]


def test_a_frame_that_is_too_large_for_one_block_takes_several(w, tmp_path, monkeypatch):
    monkeypatch.setattr(file, "MOST_BLOCK_BYTES", 30_000)
    w.once(lambda it: [w.world.entity().add(w.Moving) for _ in range(300)])
    w.recording.save(path := tmp_path / "run.ecstep")
    assert dump(replayed(load(path))) == dump(live(w.world))
    w.world.spawn(10_000, w.Position)
    with pytest.raises(EcsError, match="One step of this recording is larger"):
        w.recording.save(path)


def test_a_source_file_may_come_after_the_steps_that_name_it(w, tmp_path):
    w.once(lambda it: w.ship.add(w.Moving))
    file.write(path := tmp_path / "run.ecstep", [events(w.recording), w.recording.catalog.sources])
    assert load(path).catalog.sources == w.recording.catalog.sources


def test_the_limit_on_rows_is_for_those_that_live_at_one_time(w, tmp_path, monkeypatch):
    monkeypatch.setattr("ecstep.recording.loading.MOST_ROWS", 3_000)
    for _ in range(10):
        w.world.spawn(1_000, w.Health).delete()
        w.world.progress()
    w.recording.save(path := tmp_path / "run.ecstep")
    assert len(load(path)) == len(w.recording)
    w.world.spawn(4_000, w.Health)
    w.recording.save(path)
    with pytest.raises(EcsError, match="is too large"):
        load(path)


def test_tables_past_their_limit_of_size_are_refused(w, tmp_path, monkeypatch):
    w.world.progress()
    w.world.spawn(10_000, w.Health)
    w.recording.save(path := tmp_path / "run.ecstep")
    monkeypatch.setattr("ecstep.recording.checks.MOST_TABLE_BYTES", 50_000)
    monkeypatch.setattr("ecstep.recording.checks._COUNTED_EVERY", 1_000)
    with pytest.raises(EcsError, match=r"is too large.* its tables need more"):
        load(path)


def test_a_failed_save_leaves_the_old_file(w, tmp_path, monkeypatch):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "run.ecstep").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(EcsError, match=r"Cannot save .*No space left"):
        w.recording.save(path)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"old", [path])


def test_saving_over_a_file_keeps_its_mode_and_the_link_to_it(w, tmp_path):
    (real := tmp_path / "real.ecstep").write_bytes(b"old")
    real.chmod(0o640)
    (link := tmp_path / "link.ecstep").symlink_to(real)
    w.recording.save(link)
    assert (link.is_symlink(), real.stat().st_mode & 0o777, len(load(real))) == (
        True,
        0o640,
        len(w.recording),
    )


def test_a_new_file_is_made_as_any_other_in_its_folder(w, tmp_path, monkeypatch):
    """On Windows, a file from a temporary folder would keep that folder's private rights."""
    sources, replace = [], Path.replace
    monkeypatch.setattr(Path, "replace", lambda self, to: sources.append(self) or replace(self, to))
    (usual := tmp_path / "usual").touch()
    w.recording.save(path := tmp_path / "run.ecstep")
    assert ([source.parent for source in sources], path.stat().st_mode) == ([tmp_path], usual.stat().st_mode)


def packed(data, size=None):
    body = zlib.compress(data)
    return struct.pack("<8sIQQ", file.MAGIC, 1, len(body), len(data) if size is None else size) + body


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda good: b"", "is empty"),
        (lambda good: good[:5], "is truncated inside its header"),
        (lambda good: good[:20], "is truncated inside its header"),
        (lambda good: good[:-9], "is truncated: it has"),
        (lambda good: b'{"results": []}', "is not an ecstep recording"),
        (lambda good: good[:8] + struct.pack("<I", 4) + good[12:], "is in format 4, which is newer"),
        (lambda good: good[:20] + struct.pack("<Q", 2**40) + good[28:], "is too large"),
        (lambda good: good[:99] + bytes([good[99] ^ 1]) + good[100:], "is damaged"),
        (lambda good: packed(bytes(10**6), size=10), "is damaged: its size"),
        (lambda good: packed(b"\x90"), "is damaged: its first step is not a snapshot"),
        (lambda good: packed(msgpack.encode([["Unheard", 0]])), "is damaged: its steps do not fit"),
        (lambda good: packed(msgpack.encode([["EntitiesSpawned", 0, 0, 0, 2**31]])), "is too large"),
    ],
)
def test_a_bad_file_of_format_1_is_refused_with_the_cause(tmp_path, change, message):
    (path := tmp_path / "bad.ecstep").write_bytes(change(VERSION_1.read_bytes()))
    with pytest.raises(EcsError, match=f"bad.ecstep {message}"):
        load(path)


@pytest.fixture
def three_frames(w, tmp_path):
    w.world.system("Position")(lambda it: w.world.entity().add(w.Moving))
    for _ in range(3):
        w.world.progress()
    w.recording.save(path := tmp_path / "run.ecstep")
    return path


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda good: good[:40], "is truncated before its first step"),
        (
            lambda good: good[:99] + bytes([good[99] ^ 1]) + good[100:],
            "is damaged: the block at byte 12 does",
        ),
        (lambda good: good[:16] + struct.pack("<I", 2**31) + good[20:], "is too large"),
        (lambda good: good[:16] + struct.pack("<I", 9) + good[20:], "is damaged: its size"),
        (lambda good: good + good, "is damaged: it goes on after its end mark"),
    ],
)
def test_a_bad_file_of_format_2_is_refused_with_the_cause(three_frames, change, message):
    three_frames.write_bytes(change(three_frames.read_bytes()))
    with pytest.raises(EcsError, match=f"run.ecstep {message}"):
        load(three_frames)


def test_a_file_that_is_cut_anywhere_opens_up_to_its_last_whole_frame_and_says_so(w, three_frames):
    whole, frames = three_frames.read_bytes(), []
    first_block = 24 + struct.unpack_from("<I", whole, 12)[0]
    for size in range(first_block, len(whole), 7):
        three_frames.write_bytes(whole[:size])
        with pytest.warns(UserWarning, match="run.ecstep was cut short") as caught:
            cut = load(three_frames)
        frames.append(frame := cut.outline.last_frame)
        assert str(caught[0].message) == cut.warning
        assert f"after frame {frame}," in cut.warning if frame else "no whole frame" in cut.warning
        assert len(cut) == w.recording.outline.of_frames(frame, frame)[-1].stop
    assert frames == sorted(frames) and set(frames) == {0, 1, 2, 3}
    cut.save(three_frames)
    assert open_file(three_frames).warning == cut.warning


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(EcsError, match=r"Cannot read .*gone.ecstep: No such file"):
        load(tmp_path / "gone.ecstep")


@pytest.fixture
def steps(w):
    def body(it):
        for entity in it:
            entity.add(w.Moving).set(w.Health, hp=1)

    w.world.entity("Moon").set(w.Position, x=5)
    w.once(body, "Position")
    w.ship.delete()
    w.world.progress()
    w.probe.clear()
    w.world.lookup("Moon").clear()
    return [*w.recording.catalog.sources, *events(w.recording)]


NEEDED = (
    ev.Snapshot | ev.SystemDeclared | ev.EntityCreated | ev.TableCreated | ev.RowSwapped | ev.FrameStarted
)
NEEDED |= ev.Enqueued | ev.SystemStarted | ev.EntityDeleted | ev.SourceRead
ONLY_TELL = ev.RowReached | ev.BatchGathered | ev.BatchFolded | ev.CommandFolded | ev.CallbackStarted


def test_a_file_that_lacks_a_step_which_others_need_is_refused_at_a_named_step(steps, tmp_path):
    last_move = max(at for at, event in enumerate(steps) if isinstance(event, ev.RowMoved))
    needed = [
        at for at, event in enumerate(steps) if isinstance(event, NEEDED | ev.RowMoved) and at != last_move
    ]
    needed.remove(
        next(at for at in needed if getattr(steps[at], "in_batch", False))
    )  # no row ever gets there
    assert len(needed) > 30
    for at in needed:
        file.write(path := tmp_path / "run.ecstep", [steps[:at] + steps[at + 1 :]])
        with pytest.raises(EcsError, match=r"is damaged: (at step \d+ \(\w+\), |its first step is not)"):
            load(path)


def test_a_file_that_lacks_a_step_which_only_tells_opens_with_the_same_world(w, steps, tmp_path):
    telling = [at for at, event in enumerate(steps) if isinstance(event, ONLY_TELL)]
    assert len(telling) > 10
    for at in telling:
        file.write(path := tmp_path / "run.ecstep", [steps[:at] + steps[at + 1 :]])
        assert dump(replayed(load(path))) == dump(live(w.world))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["stores-and-reads", "recycled-ids"])
def test_a_file_with_one_wrong_number_is_refused_or_can_be_told_and_asked(name):
    """Any other exception would be a traceback in the debugger."""
    (saved,) = file.Reader(VERSION_1.with_stem(name))
    random, outcomes = Random(1), Counter()
    for _ in range(150):
        at = random.randrange(len(saved))
        numbers = [name for name, value in asdict(saved[at]).items() if type(value) is int]
        wrong = replace(saved[at], **{random.choice(numbers): random.choice([0, 1, 2, 7, 999])})
        try:
            recording = checked_recording([*saved[:at], wrong, *saved[at + 1 :]])
        except Damage:
            outcomes["refused"] += 1
            continue
        outcomes["opened"] += 1
        for step, event in enumerate(events(recording)):
            assert narrate(event, recording.catalog).log
            recording.touched(step), recording.cause_of(step)
    assert min(outcomes["refused"], outcomes["opened"]) > 10
