"""A recording that is far over its budget gives the steps and states of one that is all in memory."""

import os
import random
import stat
import tempfile

import pytest

from ecstep import World, diagnose, load, record
from ecstep import events as ev
from ecstep.recording import index_cache
from ecstep.recording.codec import encode
from ecstep.recording.disk import Disk
from ecstep.recording.index_cache import CachedIndex
from ecstep.recording.loading import open_file
from ecstep.recording.memory import Memory
from ecstep.recording.recording import Recording
from ecstep.recording.state import State
from support.folders import TESTS
from support.storage import dump, events, live, replayed

STORED = sorted(TESTS.glob("promises/format-*/*.ecstep"))


def facts_of(state):
    plain = {name: value for name, value in vars(state).items() if isinstance(value, int) and name[0] != "_"}
    del plain["uncounted_bytes"]  # only the checks of a file count those, so a replay need not
    return dump(state.storage), plain, encode([ev.Enqueued(one) for one in state.waiting])


def assert_alike(paged, whole):
    assert len(paged) == len(whole) and encode(events(paged)) == encode(events(whole))
    for step in random.Random(0).choices(range(len(whole)), k=25):
        assert paged.outline.anchor_of(step) == whole.outline.anchor_of(step)
        assert facts_of(paged.state_at(step)) == facts_of(whole.state_at(step)), step


def moving(w, frames, count=20_000):
    w.world.spawn(count, w.Position)

    @w.world.system("Position")
    def Move(it):
        it[w.Position].x += 1

    for _ in range(frames):
        w.world.progress()
        yield


def busy_run(frames=30):
    """Every kind of storage changes in every frame."""
    recording = record(world := World(hierarchy="parent"))
    Size, Rare = world.component("Size", n=int), world.component("Rare", dont_fragment=True, n=int)
    Likes, dice, crowd = world.relationship("Likes"), random.Random(1), [world.entity("First")]

    @world.system("")
    def Churn(it):
        for _ in range(5):
            new = world.entity(dice.choice([None, "Named"])).set(Size, n=dice.randrange(9))
            crowd.append(new.add(Likes, dice.choice(crowd)).child_of(dice.choice(crowd[:3])))
            dice.choice(crowd).set(Rare, n=len(crowd))
        crowd.pop(dice.randrange(3, len(crowd))).delete()

    for frame in range(frames):
        world.progress()
        if frame == 10:
            crowd[0].add(world.tag("Late", dont_fragment=True))
    return recording


@pytest.fixture
def states_on_every_page(monkeypatch):
    monkeypatch.setattr(State, "footprint", lambda *_, **__: 1)


@pytest.mark.slow
@pytest.mark.usefixtures("states_on_every_page")
@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_a_stored_recording_is_the_same_with_a_page_for_each_frame(path, monkeypatch):
    monkeypatch.setattr("ecstep.recording.pages._ALWAYS_HELD", 1)
    paged, whole = open_file(path, into=Recording(1)), open_file(path)
    assert_alike(paged, whole)
    assert diagnose(paged) == diagnose(whole)


@pytest.mark.slow
@pytest.mark.parametrize("has_many_states", [False, True])
def test_a_busy_run_is_the_same_from_disk(has_many_states, request):
    if has_many_states:
        request.getfixturevalue("states_on_every_page")
    whole, paged = busy_run(), Recording(budget=1)
    paged.extend([*whole.catalog.sources, *events(whole)])
    paged.prepare()
    with_states = sum(bool(page.state_on_disk) for page in paged.pages.all)
    assert with_states > 20 if has_many_states else 2 < with_states < 15
    assert_alike(paged, whole)
    moves = [(step, event) for step, event in enumerate(events(whole)) if type(event) is ev.RowMoved]
    assert list(paged.scan(range(len(whole)), {ev.RowMoved}, forward=False)) == moves[::-1]


def test_a_run_over_budget_keeps_every_frame_and_saves_them_all(w, tmp_path):
    w.recording.live_in(Memory(5_000_000))
    for _ in moving(w, 60):
        assert w.recording.held_bytes <= w.recording.budget
    assert w.recording.nbytes > 3 * w.recording.budget
    w.recording.save(tmp_path / "run.ecstep")
    for recording in (w.recording, open_file(tmp_path / "run.ecstep", into=Recording(5_000_000))):
        assert dump(replayed(recording)) == dump(live(w.world))
        for frame in (58, 1, 30, 2):
            storage = recording.state_at(recording.outline.steps_of(frame, frame).start).storage
            assert storage.read(w.ship.id, w.Position.id)["x"] == frame
            assert recording.held_bytes <= recording.budget


def test_the_temporary_file_has_no_name(w, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    w.recording.live_in(Memory(1_000_000))
    list(moving(w, 10))
    assert w.recording.pages.written_bytes and (os.name == "nt" or not list(tmp_path.iterdir()))


@pytest.mark.parametrize("why", ["No space left on device", "the limit of 4 MB"])
def test_without_room_it_stops_at_once_says_so_and_loses_nothing(w, why, monkeypatch, tmp_path):
    def put(disk, data, real=Disk.put):
        if w.recording.pages.written_bytes > 1_000_000:
            raise OSError(28, why)
        return real(disk, data)

    w.recording.live_in(Memory(1_000_000))
    if "limit" in why:
        w.recording.pages.most_on_disk = 4 * 2**20
    else:
        monkeypatch.setattr(Disk, "put", put)
    frames = moving(w, 30)
    with pytest.warns(UserWarning, match=f"The recording has stopped after frame .*{why}") as warned:
        last = next(frame for frame, _ in enumerate(frames, 1) if w.recording.warning)
    assert warned[0].filename == __file__
    then = dump(live(w.world))
    list(frames)
    assert 5 < last == w.recording.outline.last_frame < 30 and f"frame {last}," in w.recording.warning
    w.recording.save(tmp_path / "run.ecstep")
    with pytest.warns(UserWarning, match=f"It ends after frame {last},"):
        assert dump(replayed(load(tmp_path / "run.ecstep"))) == then


@pytest.fixture
def indexed(tmp_path, monkeypatch):
    monkeypatch.setattr(index_cache, "LEAST_BYTES", 0)
    (whole := busy_run()).save(file := tmp_path / "run.ecstep")
    list(CachedIndex(tmp_path / "cache", file).keep(open_file(file, into=Recording(2_000_000)), b"note"))
    return whole, file, tmp_path / "cache"


@pytest.mark.slow
def test_a_cached_index_gives_the_whole_recording(indexed):
    whole, file, folder = indexed
    cached, note = CachedIndex(folder, file).open()
    assert (note, cached.held_bytes, cached.outline.last_frame) == (b"note", 0, 30)
    assert_alike(cached, whole)
    assert diagnose(cached) == diagnose(whole) and cached.catalog.names == whole.catalog.names
    assert os.name == "nt" or {
        stat.S_IMODE(one.stat().st_mode) & 0o77 for one in (folder, *folder.iterdir())
    } == {0}


def test_it_is_not_used_for_another_variant_or_after_a_change_that_keeps_size_and_time(indexed):
    _, file, folder = indexed
    assert CachedIndex(folder, file, "other").open() is None
    before = file.stat()
    file.write_bytes(file.read_bytes()[:-1] + b"\1")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert CachedIndex(folder, file).open() is None and not list(folder.iterdir())


def test_a_cut_index_is_not_used_and_abandoned_or_old_ones_are_removed(indexed, monkeypatch):
    _, file, folder = indexed
    (index,) = folder.iterdir()
    index.write_bytes(index.read_bytes()[:-100])
    old = f"{'a' * 24}-{'b' * 24}.index"
    for name in ("tmpkilled.partial", "tmpgrowing.partial", old, "not-ours.index"):
        (folder / name).write_bytes(bytes(1_000))
    for name in ("tmpkilled.partial", old, "not-ours.index"):
        os.utime(folder / name, (0, 0))
    monkeypatch.setattr(index_cache, "MOST_BYTES", index.stat().st_size + 1_500)
    assert CachedIndex(folder, file).open() is None
    assert {one.name for one in folder.iterdir()} == {index.name, "tmpgrowing.partial", "not-ours.index"}


def test_large_writes_come_back_from_disk(w):
    w.recording.live_in(Memory(2**20))
    list(moving(w, 8, count=100_000))
    assert w.recording.pages.all[2].contents is None
    writes = w.recording.scan(range(len(w.recording)), {ev.ColumnWritten})
    assert [(one.old[-1], one.new[-1]) for _, one in writes] == [(frame, frame + 1) for frame in range(8)]
