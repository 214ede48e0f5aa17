"""Long traces and recordings: reading in the background, the cached index, and running out of room."""

import asyncio
import json
import os

import pytest

from ecstep import EcsError, World, load, record
from ecstep.adapters.flecs.trace.reader import TraceReader
from ecstep.adapters.traces import reading
from ecstep.adapters.traces.reader import Reader
from ecstep.recording import disk, index_cache, loading
from ecstep.server import cli
from ecstep.server.cli import check, trace
from ecstep.server.cli.own_files import open_library
from ecstep.server.runner.runs import Runs
from ecstep.server.sources import saved_recording
from ecstep.server.sources import trace as trace_source
from ecstep.server.teaching.library import Library
from ecstep.server.viewer.address import START
from ecstep.server.viewer.viewer import Viewer
from support.server import decoded, open_tab, panels_in, serving, text_of, wait_until, write_scene
from support.traces import HEAD_SIZE, write_flock

MB = 2**20
MOVING = """
    def scene(world, speed=1):
        Position = world.component("Position", x=float)
        world.spawn(10_000, Position)

        @world.system("Position")
        def Move(it):
            it[Position].x += speed
"""


@pytest.fixture(autouse=True)
def indexes(tmp_path, monkeypatch):
    monkeypatch.setenv("ECSTEP_INDEXES", str(tmp_path / "indexes"))
    monkeypatch.setattr(index_cache, "LEAST_BYTES", 0)
    monkeypatch.setattr(trace_source, "_SECONDS_AT_START", -1)
    return lambda: list(tmp_path.glob("indexes/*.index"))


@pytest.fixture
def flock(tmp_path):
    return write_flock(tmp_path / "flock.trace", 5_000, 60)


@pytest.fixture
def saved(tmp_path):
    recording = record(world := World())
    position = world.component("Position", x=float)
    world.spawn(10_000, position)

    @world.system("Position")
    def Move(it):
        it[position].x += 1

    for _ in range(60):
        world.progress()
    recording.save(tmp_path / "run.ecstep")
    return tmp_path / "run.ecstep"


def forbid_reading(monkeypatch):
    monkeypatch.delattr(Reader, "next_frame")
    monkeypatch.delattr(loading.Loader, "add")


@pytest.mark.parametrize(("verified", "progress"), [(2**30, "frame 2 of 60"), (0, "%)")])
def test_a_trace_is_shown_at_once_and_read_to_its_end(flock, indexes, monkeypatch, verified, progress):
    monkeypatch.setattr(reading, "MOST_BYTES_VERIFIED_FIRST", verified)
    with serving(flock, budget=MB) as server, open_tab(server, "/scene/flock") as tab:
        strip = panels_in(tab.opened)["strip"]
        assert "Reading frame 2 " in strip and progress in strip
        while "data-reading" in strip:
            strip = panels_in(decoded(tab.websocket.recv(timeout=60))).get("strip", strip)
        assert "ends with frame 60." in strip
        wait_until(indexes)
    forbid_reading(monkeypatch)
    with serving(flock) as server, open_tab(server, "/scene/flock?at=58") as tab:
        assert tab.opened["address"].endswith("at=58.start.0")
        assert "It ran on flecs 4.1.6" in text_of(tab.opened["content"])


def test_nothing_is_read_while_a_viewer_steps(flock, monkeypatch):
    monkeypatch.setattr("ecstep.server.runner.runs._QUIET_SECONDS", 60)

    async def step():
        viewer = Viewer(library := Library(flock), Runs(budget=MB, keep_spare=False))
        await viewer.show(library.own[0], {}, START)
        for _ in range(3):
            await asyncio.sleep(0.05)
            await viewer.move("event", forward=True)
        return viewer.run.frames_done

    assert asyncio.run(step()) == 2


@pytest.mark.parametrize("kind", ["flock", "saved"])
def test_the_commands_give_the_same_from_the_index(kind, request, tmp_path, monkeypatch, capsys):
    path, page = str(request.getfixturevalue(kind)), tmp_path / "page.html"
    one_setting = ["--set", "flecs_entities=false"] if kind == "flock" else []
    commands = [
        ["trace", path, "--first-frame", "59"],
        ["check", path],
        *([["inspect", path, "--frame", "30"]] if kind == "flock" else []),
        [
            "export",
            path,
            "--first-frame",
            "60",
            "-o",
            str(page),
            *one_setting,
        ],
    ]

    def output(command):
        assert cli.run(command) == 0
        return capsys.readouterr().out, page.read_bytes() if command[0] == "export" else b""

    with monkeypatch.context() as patch:
        patch.setattr(index_cache, "LEAST_BYTES", 2**40)
        without = [*map(output, commands)]
    output(["trace", path, "--first-frame", "60"])
    forbid_reading(monkeypatch)
    assert [*map(output, commands)] == without


def test_a_trace_that_was_read_in_part_or_has_changed_is_read_again(flock, indexes, capsys):
    assert cli.run(["trace", str(flock), "--frames", "5"]) == 0 and not indexes()
    for frames in 60, 70:
        assert cli.run(["check", str(write_flock(flock, 5_000, frames))]) == 0
        assert f"in {frames} frames" in capsys.readouterr().out
        assert cli.run(["trace", str(flock), "--first-frame", str(frames)]) == 0 and len(indexes()) == 1


def test_check_writes_no_index(flock, indexes):
    assert cli.run(["check", str(flock)]) == 0 and not indexes()


def test_a_trace_without_an_end_mark_gets_an_index_and_still_grows(flock, tmp_path, indexes):
    longer = write_flock(tmp_path / "longer", 5_000, 62).read_bytes()
    os.truncate(flock, size := flock.stat().st_size - HEAD_SIZE)
    assert cli.run(["trace", str(flock), "--first-frame", "60"]) == 0 and indexes()
    with serving(flock) as server, open_tab(server, "/scene/flock?at=59") as tab:
        assert "has no end mark" in text_of(tab.opened["content"])
        with flock.open("ab") as file:
            file.write(longer[size:])
        while 'max="62"' not in (reply := tab.reply()).get("content", ""):
            pass
        assert reply["address"] == tab.opened["address"]


@pytest.mark.parametrize(
    ("kind", "owner", "name"), [("flock", TraceReader, "verify"), ("saved", saved_recording, "open_file")]
)
def test_a_file_is_read_once_at_the_start(kind, owner, name, request, monkeypatch):
    calls, real = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *arguments: calls.append(1) or real(*arguments))
    (scene,) = open_library([request.getfixturevalue(kind)]).own
    assert asyncio.run(Runs(keep_spare=False).open(scene, {}, 1)).frames_done > 1 and len(calls) == 1


def test_the_page_hears_how_far_a_saved_recording_is_read(saved, monkeypatch):
    heard, real = [], loading.Loader.finish
    monkeypatch.setattr(loading.Loader, "finish", lambda loader: wait_until(lambda: heard) or real(loader))
    with serving(saved) as server, open_tab(server) as tab:
        tab.websocket.send(json.dumps({"actions": [{"do": "open", "address": "/scene/run?at=60"}]}))
        while not decoded(tab.websocket.recv(timeout=60))["progress"].startswith("Reading run.ecstep: "):
            pass
        heard.append(True)
        assert tab.reply()["address"].endswith("at=60.start.0")


@pytest.fixture
def full_disk(monkeypatch):
    def put(self, data, real=disk.Disk.put):
        if self._end > 2_000:
            raise OSError(28, "No space left on device")
        return real(self, data)

    monkeypatch.setattr(disk.Disk, "put", put)


@pytest.fixture
def scene(tmp_path):
    return write_scene(tmp_path, MOVING)


@pytest.fixture
def world(tmp_path):
    results = [{"name": f"e{n}", "id": 500 + n, "tags": [f"Tag{n}", "Unit"]} for n in range(40)]
    (tmp_path / "world.json").write_text(json.dumps({"results": results}))
    return tmp_path / "world.json"


@pytest.mark.parametrize("kind", ["scene", "world", "flock", "saved"])
@pytest.mark.parametrize("why", ["No space left on device", "the limit of"])
def test_without_room_a_run_says_so_and_keeps_its_frames(kind, why, request):
    path = request.getfixturevalue(kind)
    if "space" in why:
        request.getfixturevalue("full_disk")
    limits = {"budget": MB // 4, "most_on_disk": MB if "limit" in why else 2**30}
    with serving(path, **limits) as server, open_tab(server, f"/scene/{path.stem}?at=5000") as tab:
        assert "before frame 5,000." in tab.opened["notice"]
        said = text_of(panels_in(tab.opened)["stage"])
        assert why in said and "Every step so far is kept." in said
        assert tab.do("jump", frame=1)["address"].endswith("at=1.start.0")


@pytest.mark.parametrize("kind", ["scene", "flock", "saved"])
def test_on_a_full_disk_the_commands_fail_after_what_they_saw(kind, request, monkeypatch, capsys):
    path = str(request.getfixturevalue(kind))
    request.getfixturevalue("full_disk")
    monkeypatch.setattr(trace, "BUDGET", MB // 4)
    monkeypatch.setattr(check, "DEFAULT_BUDGET", MB // 4)
    for command in "check", "trace":
        assert cli.run([command, path, "--frames", "60"]) == 2
        printed = capsys.readouterr()
        assert "No space left on device" in printed.err
    assert "Frame 2 " in printed.out


def test_on_a_full_disk_load_gives_no_part_for_the_whole(saved, full_disk, monkeypatch):
    monkeypatch.setattr(loading, "Recording", lambda real=loading.Recording: real(MB // 4))
    with pytest.raises(EcsError, match="No space left on device"):
        load(saved)


def test_long_runs_share_one_budget_and_a_short_one_stays_whole(scene):
    async def open_all():
        viewer = Viewer(library := Library(scene), runs := Runs(budget=8 * MB, keep_spare=False))
        recordings = []
        try:
            for speed, frame in (1, 1), (2, 100), (3, 100), (4, 100):
                await viewer.show(library.own[0], {"speed": str(speed)}, START._replace(frame=frame))
                recordings.append(viewer.run.recording)
        finally:
            await runs.close()
        return recordings

    short, *long = recordings = asyncio.run(open_all())
    assert not short.pages.written_bytes
    for speed, recording in enumerate(long, 2):
        for frame in 59, 2:
            state = recording.state_at(recording.outline.steps_of(frame, frame).stop - 1)
            assert {*(column[0] for table in state.tables for column in table.columns.values())} == {
                speed * frame
            }
            assert recording.nbytes > recording.budget > 1.5 * sum(one.held_bytes for one in recordings)
