"""A system's reads are recorded, but are not steps."""

from ecstep import Wildcard, load
from ecstep.ecs.recorder import reads as read_log
from ecstep.narration import wording
from support.storage import events


def reads_in(recording):
    return [read for event in events(recording) for read in event.reads]


def look_around(w):
    w.ship.get(w.Position), w.ship.get(w.Position), w.ship.targets(w.Likes)
    w.ship.parent(), w.probe.children()
    for part in w.world.query("[in] Position"):
        part[w.Position]


def test_each_read_is_kept_once_with_its_line_and_is_saved(w, tmp_path):
    w.once(lambda it: look_around(w))
    reads, names = reads_in(w.recording), w.recording.catalog
    assert [(read.verb, names.names.get(read.entity), names.id(read.id)) for read in reads] == [
        ("get", "Ship", "Position"),
        ("targets", "Ship", "(Likes, *)"),
        ("parent", "Ship", "*"),
        ("children", "Probe", "*"),
        ("query", None, "*"),
        ("columns", None, "Position"),
    ]
    first = look_around.__code__.co_firstlineno
    lines = [f"test_reads.py:{first + offset}" for offset in (1, 1, 2, 2, 3, 3)]
    assert [wording.place(names, read.site) for read in reads] == lines
    w.recording.save(tmp_path / "run.ecstep")
    loaded = load(tmp_path / "run.ecstep")
    assert reads_in(loaded) == reads and loaded.catalog.holds("reads")


def test_reads_add_no_step_and_change_no_source_line(make):
    def steps(looks):
        w = make()
        w.once(lambda it: [(looks and look_around(w), e.remove(w.Likes, Wildcard)) for e in it], "Position")
        return [
            (type(event), wording.place(w.recording.catalog, event.site)) for event in events(w.recording)
        ]

    assert steps(True) == steps(False)


def test_reads_outside_systems_are_not_kept(w):
    look_around(w)
    w.world.progress()
    assert reads_in(w.recording) == []


def test_reads_beyond_the_reserve_are_marked_as_left_out(make, monkeypatch):
    monkeypatch.setattr(read_log, "RESERVE", 10)
    w = make()
    crowd = w.world.spawn(50, w.Health)
    w.once(lambda it: [entity.get(w.Health) for entity in crowd])
    assert [read.verb for read in reads_in(w.recording)] == ["get"] * 18 + ["more"]
