"""Recordings that a release wrote, with the steps that it gave for them. Never write these files again."""

import struct
import zlib
from pathlib import Path

import msgspec
import pytest

from ecstep import diagnose, load
from ecstep.recording.codec import encode
from support.steps import steps_of
from support.storage import events

FOLDER = Path(__file__).parent
FILES = sorted(FOLDER.glob("format-*/*.ecstep"))


def expected_steps(path):
    return path.with_suffix(".steps").read_text(encoding="utf-8").splitlines()


@pytest.mark.slow
@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_it_gives_the_steps_that_it_gave_when_it_was_saved(path):
    recording = load(path)
    assert steps_of(recording) == expected_steps(path)
    assert all(finding.message.endswith(".") for finding in diagnose(recording))


@pytest.mark.slow
@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_it_keeps_its_steps_when_it_is_saved_again(path, tmp_path):
    (first := load(path)).save(tmp_path / "again.ecstep")
    again = load(tmp_path / "again.ecstep")
    assert encode(events(again)) == encode(events(first))
    assert again.catalog.sources == first.catalog.sources


@pytest.mark.parametrize(("folder", "kinds"), [("format-1", 50), ("format-2", 63)])
def test_together_they_hold_every_kind_of_step_of_their_format(folder, kinds):
    paths = [path for path in FILES if path.parent.name == folder]
    assert len({line.split()[1] for path in paths for line in expected_steps(path)}) == kinds


@pytest.mark.parametrize("path", sorted(FOLDER.glob("format-[23]/*.ecstep")), ids=lambda path: path.stem)
def test_no_stored_key_or_value_is_lost(path):
    """This covers what the steps do not show, such as reads, variables, output and causes."""
    stored = [event for event in stored_events(path) if event["event"] != "SourceRead"]
    loaded = msgspec.msgpack.decode(encode(events(load(path))))
    assert len(loaded) == len(stored)
    assert [old for old, new in zip(stored, loaded, strict=True) if not is_part_of(old, new)] == []


def stored_events(path):
    data, at = path.read_bytes(), 12
    while any(head := struct.unpack_from("<III", data, at)):
        body, at = data[at + 12 : at + 12 + head[0]], at + 12 + head[0]
        yield from msgspec.msgpack.decode(zlib.decompress(body) if head[1] else body)


def is_part_of(old, new):
    if isinstance(old, dict):
        if old.get("event") == "Snapshot":
            holds = new["provenance"]["holds"]
            new = new | {"has_reads": "reads" in holds, "is_inferred": "commands" not in holds}
        elif "flecs_path" in old:
            new = new | {"flecs_path": new["path"]}
        return all(key in new and is_part_of(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(is_part_of, old, new))
    return repr(old) == repr(new)  # NaN equals itself here
