import pytest

from ecstep import EcsError, OnAdd, OnSet, load
from ecstep import events as ev
from support.storage import dump, events, live, replayed


@pytest.fixture(params=[(), ("Gravity",)], ids=["in a table", "DontFragment"])
def w(make, request):
    w = make(dont_fragment=request.param)
    w.Gravity = w.world.component("Gravity", g=float, singleton=True)
    w.holder = w.world.singleton(w.Gravity)
    return w


def test_a_system_waits_for_its_singleton_whose_value_all_rows_share(w):
    @w.world.system("Position, Gravity")
    def Fall(it):
        it[w.Position].y -= it[w.Gravity].g

    w.world.progress()
    assert [event.why for event in events(w.recording, ev.SystemSkipped)] == ["singleton"]
    w.holder.set(w.Gravity, g=1.5)
    w.world.progress()
    w.holder.add(w.Moving).set(w.Gravity, g=0.5)
    w.world.progress()
    assert (w.ship.get(w.Position).y, w.probe.get(w.Position).y, w.holder.name) == (0, 2, "Gravity")


def test_a_query_of_singletons_alone_gives_one_callback_with_no_rows(w, tmp_path):
    calls = []

    @w.world.system("[inout] Gravity")
    def Grow(it):
        it[w.Gravity].g += 1
        calls.append(len(it))

    w.world.system("!Gravity")(lambda it: calls.append("missing"))
    w.world.system("?Gravity")(lambda it: calls.append(it[w.Gravity] is None))
    w.world.progress()
    assert list(w.world.query("Gravity")) == []
    w.holder.set(w.Gravity, g=1)
    w.world.progress()
    assert calls == ["missing", True, 0, False]
    assert [(len(it), it[w.Gravity].g[0]) for it in w.world.query("Gravity")] == [(0, 2)]
    w.recording.save(tmp_path / "run.ecstep")
    assert dump(replayed(load(tmp_path / "run.ecstep"))) == dump(live(w.world))


def test_a_queued_singleton_that_is_announced_is_merged_before_its_reader(w):
    seen = []
    w.world.system("[out] Gravity()")(lambda it: w.holder.set(w.Gravity, g=3))
    w.world.system("Position, Gravity")(lambda it: seen.append(it[w.Gravity].g[0]))
    w.world.progress()
    assert seen == [3]


def test_a_singleton_wakes_only_an_observer_without_other_terms(w):
    log = []
    w.world.observer("Moving, Gravity", [OnAdd, OnSet])(lambda it: log.append(it.entity(0).name))
    w.world.observer("Gravity", [OnSet])(lambda it: log.append(it[w.Gravity].g[0]))
    w.ship.add(w.Moving)
    w.holder.set(w.Gravity, g=2)
    w.probe.add(w.Moving)
    assert log == [2, "Probe"]


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda w: w.ship.set(w.Gravity, g=1), r"only world.singleton\(Gravity\) can have it"),
        (lambda w: w.ship.add(w.Gravity), "is a singleton"),
        (lambda w: w.world.spawn(30, w.Gravity), "is a singleton"),
        (lambda w: w.world.spawn(30).set(w.Gravity, g=1), "is a singleton"),
        (lambda w: w.world.singleton(w.Position), "Position is no singleton"),
        (lambda w: w.world.query("Position || Gravity"), "cannot be used with a singleton"),
        (lambda w: w.once(lambda it: setattr(it[w.Gravity], "g", 1), "Gravity"), r"Write \[inout\] Gravity"),
        (lambda w: w.once(lambda it: it[w.Gravity].g.fill(1), "Gravity"), r"Write \[inout\] Gravity"),
    ],
)
def test_misuse_is_named(w, misuse, message):
    w.holder.add(w.Gravity)
    with pytest.raises(EcsError, match=message):
        misuse(w)
