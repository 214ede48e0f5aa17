import struct
import zlib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ecstep import EcsError, diagnose, load
from ecstep import events as ev
from ecstep.narration import narrate
from ecstep.recording import file
from support.storage import dump, events, live, replayed

VERSION_1 = Path(__file__).parents[1] / "promises" / "format-1" / "version-1.ecstep"


def test_a_version_1_file_opens_whole():
    """This file stands for what users have saved. Never write it again."""
    recording = load(VERSION_1)
    kinds = {type(event).__name__ for event in events(recording)}
    assert (len(recording), len(kinds)) == (2504, 43)
    assert "def every_kind_of_event" in recording.catalog.sources[0].text
    assert sorted({finding.kind for finding in diagnose(recording)}) == [
        "command-lost",
        "iterated-table-changed",
        "stale-read",
    ]
    end = recording.state_at(len(recording) - 1)
    assert {recording.catalog.type(table.id): table.count for table in end.tables if table.count} == {
        "Position": 220,
        "Position, Parent, (ParentDepth, @1)": 20,
        "Position, Late": 1,
        "Position, Moving": 40,
        "Moving, Health": 3,
        "Position, Moving, Late, Health": 700,
    }
    assert (
        sum(narrate(event, recording.catalog).log.startswith("lost write") for event in events(recording))
        == 1
    )


def test_what_is_saved_is_what_is_loaded(w, tmp_path):
    w.once(lambda it: w.ship.set(w.Health, hp=3), "Position")
    w.recording.save(str(tmp_path / "run.ecstep"))
    loaded = load(tmp_path / "run.ecstep")
    assert (len(loaded), dump(replayed(loaded))) == (len(w.recording), dump(live(w.world)))
    assert Path(__file__).read_text(encoding="utf-8") in [source.text for source in loaded.catalog.sources]
    assert [path.name for path in tmp_path.iterdir()] == ["run.ecstep"]


def test_a_recording_that_has_dropped_frames_saves_the_rest(w, tmp_path):
    w.recording.budget = 60_000
    for frame in range(60):
        if frame in (3, 58):
            w.once(lambda it, tag=w.world.tag(f"Tag{frame}"): w.world.entity("New").add(tag))  # noqa: B008
        w.world.progress()
    w.recording.save(tmp_path / "run.ecstep")
    loaded = load(tmp_path / "run.ecstep")
    assert loaded.outline.sections[1].frame == w.recording.outline.sections[0].frame > 4
    assert dump(replayed(loaded)) == dump(live(w.world))


def test_a_failed_save_leaves_the_old_file(w, tmp_path, monkeypatch):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "run.ecstep").write_bytes(b"old")
    monkeypatch.setattr(file.os, "fsync", disk_full)
    with pytest.raises(EcsError, match=r"Cannot save .*No space left"):
        w.recording.save(path)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"old", [path])


def packed(data, size=None):
    body = zlib.compress(data)
    return struct.pack("<8sIQQ", file.MAGIC, 1, len(body), len(data) if size is None else size) + body


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda good: b"", "is empty"),
        (lambda good: good[:5], "is truncated inside its header"),
        (lambda good: good[:-9], "is truncated: it has"),
        (lambda good: b'{"results": []}', "is not an ecstep recording"),
        (lambda good: good[:8] + struct.pack("<I", 2) + good[12:], "is in format 2, which is newer"),
        (lambda good: good[:20] + struct.pack("<Q", 2**40) + good[28:], "is too large"),
        (lambda good: good[:99] + bytes([good[99] ^ 1]) + good[100:], "is damaged"),
        (lambda good: packed(bytes(10**6), size=10), "is damaged: its size"),
        (lambda good: packed(b"\x90"), "is damaged: its steps do not fit"),
        (lambda good: packed(file.codec.encode([ev.EntitiesSpawned(0, 0, 0, 2**31)])), "is too large"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, change, message):
    (path := tmp_path / "bad.ecstep").write_bytes(change(VERSION_1.read_bytes()))
    with pytest.raises(EcsError, match=f"bad.ecstep {message}"):
        load(path)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(EcsError, match=r"Cannot read .*gone.ecstep: No such file"):
        load(tmp_path / "gone.ecstep")


@settings(max_examples=60)
@given(st.data())
def test_a_file_with_a_step_missing_loads_or_is_refused(tmp_path_factory, data):
    steps = file.read(VERSION_1)
    del steps[data.draw(st.integers(0, 150))]
    file.write(path := tmp_path_factory.mktemp("saved") / "run.ecstep", steps)
    try:
        assert len(load(path)) == len(steps) - 1
    except EcsError as error:
        assert "is damaged" in str(error)
