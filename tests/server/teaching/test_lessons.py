"""Every number that a lesson's notes state, checked against its recording."""

import pytest

from ecstep import EcsError
from ecstep import events as ev
from ecstep.analysis.traffic import ALL, shared_lines
from ecstep.server.teaching.library import Library
from support.lessons import Played, without_glossary_links

LESSONS = Library()


def stated(lesson, template, *numbers):
    """Whether the notes say this, with these measured numbers in its gaps."""
    return template.format(*numbers) in without_glossary_links(LESSONS.find(lesson).notes().markdown)


@pytest.mark.parametrize("lesson", LESSONS.lessons, ids=lambda lesson: lesson.name)
def test_each_lesson_has_a_title_and_asks_for_a_prediction(lesson):
    notes = lesson.notes()
    assert notes.title != lesson.name
    assert "**Predict:**" in notes.markdown


def test_basics():
    run = Played("basics")
    assert stated("basics", "there is {} callback of {} rows", len(rows := run.callbacks(1, "Move")), *rows)
    xs = [run.values(frame, "Position") for frame in range(3)]
    assert stated("basics", "Ship's x goes from {} to {}, and then to {}", *(x["Ship"] for x in xs))
    assert len({x["Moon"] for x in xs}) == 1


def test_tables():
    run = Played("tables")
    assert stated("tables", "once for the whole table of {} rows", *run.callbacks(1, "Fall"))
    assert stated("tables", "leaves row {}", run.events(1, ev.RowMoved)[0].source_row)
    assert run.who(1, ev.RowSwapped) == ["Comet", "Moon"]
    assert run.sizes(1)["Height, Fuel"] == 0
    assert stated("tables", "{} callbacks in frame 2", len(run.callbacks(2, "Fall")))


def test_commands():
    staged, immediate = Played("commands"), Played("commands", commands="immediate")
    queued = [staged.names.entity(event.command.entity) for event in staged.events(1, ev.Enqueued)]
    assert stated("commands", "makes {} changes to Ship", queued.count("Ship"))
    assert stated("commands", "Then {} commands fill", len(queued))
    assert staged.who(1, ev.RowMoved) == ["Ship", "Probe"]
    assert staged.callbacks(2, "MarkMoving") == []
    (swap,), (stale,) = immediate.events(1, ev.RowSwapped), immediate.events(1, ev.StaleRowReached)
    assert stated("commands", "from row {} to row {}", swap.source_row, swap.row)
    assert stated("commands", "goes on to row {}", stale.row)
    assert stated("commands", "takes {} moves instead of {}", immediate.state(1).moves, staged.state(1).moves)


def test_stale_rows():
    staged, immediate = Played("stale-rows"), Played("stale-rows", commands="immediate")
    healed, lost = staged.values(1, "Health"), immediate.values(1, "Health")
    assert stated("stale-rows", "{} points each", healed["Ann"] - staged.values(0, "Health")["Ann"])
    assert stated("stale-rows", "keeps {} points, not {}", lost["Cat"], healed["Cat"])
    (swap,), (stale,) = immediate.events(1, ev.RowSwapped), immediate.events(1, ev.StaleRowReached)
    assert swap.behind_cursor
    assert stated("stale-rows", "swapped into row {}", swap.row)
    assert stated("stale-rows", "stale row {}", stale.row)
    assert immediate.who(2, ev.RowReached).count("Cat") == 2
    (write,) = [event for event in immediate.events(3, ev.CellWritten) if event.lost]
    assert write.lost == "reallocated"
    assert stated("stale-rows", "its {} points go nowhere", write.new - write.old)
    assert staged.values(3, "Health")["Cat"] == healed["Cat"] + 2 + 100
    assert not [event for frame in (1, 2, 3) for event in staged.events(frame, ev.StaleRowReached)]


def test_sync_points():
    late, annotated = Played("sync-points"), Played("sync-points", annotate=True)
    assert (late.callbacks(1, "Steer"), late.callbacks(2, "Steer")) == ([1], [3])
    sync, _ = annotated.events(1, ev.SyncPoint)
    assert (annotated.names.system(sync.writer), annotated.names.system(sync.reader)) == ("Launch", "Steer")
    assert stated("sync-points", "merges the {} commands of both", sync.commands)
    assert stated("sync-points", "gets all {} entities", *annotated.callbacks(1, "Steer"))
    lucky = Played("sync-points", comet=False)
    assert [event.why for event in lucky.events(1, ev.SystemSkipped)] == ["inactive"]
    assert lucky.callbacks(1, "Steer") == [2]


def test_batching():
    staged, immediate = Played("batching"), Played("batching", commands="immediate")
    assert stated("batching", "queues {} commands", len(staged.events(1, ev.Enqueued)))
    assert staged.who(1, ev.RowMoved) == ["Ann", "Cat", "Cat", "Fay"]
    health = staged.values(1, "Health")
    assert stated("batching", "comes back as {}", health["Cat"])
    assert stated("batching", "so {} is written at once", health["Eve"])
    moves = staged.state(1).moves, immediate.state(1).moves
    assert stated("batching", "Staged takes {} moves. Immediate reaches the same end in {}", *moves)
    assert (immediate.values(1, "Health"), immediate.sizes(1)) == (health, staged.sizes(1))


def test_factions():
    split, sparse = Played("factions"), Played("factions", DontFragment=True)
    render = split.callbacks(1, "Render")
    assert stated("factions", "all {} troops", sum(render))
    filled = sum(map(bool, split.sizes(0).values()))
    assert stated("factions", "{} tables with rows mean {} `Render` callbacks", filled, len(render))
    assert (split.callbacks(1, "RedTeam"), split.who(1, ev.RowMoved)) == ([2], ["T2"])
    assert stated(
        "factions", "{} table, {} `Render`", len(sparse.sizes(1)), len(sparse.callbacks(1, "Render"))
    )
    red = sparse.callbacks(1, "RedTeam")
    assert stated("factions", "gets {} callbacks for its {} troops", len(red), sum(red))
    assert sparse.who(1, ev.RowMoved) == []


def test_hierarchy():
    pairs, column = Played("hierarchy"), Played("hierarchy", hierarchy="parent")
    render = pairs.callbacks(1, "Render")
    assert stated(
        "hierarchy", "{} units belong to {} parties", sum(render), len(column.state(0).storage.children)
    )
    filled = [sum(map(bool, run.sizes(0).values())) for run in (pairs, column)]
    assert stated("hierarchy", "fill {} tables and take {} callbacks", filled[0], len(render))
    assert stated(
        "hierarchy", "share {} table and {} callback", filled[1], len(column.callbacks(1, "Render"))
    )
    assert (pairs.who(1, ev.RowMoved), column.who(1, ev.RowMoved)) == (["U2"], [])
    assert stated("hierarchy", "deletes its {} units", sum(render) - sum(pairs.callbacks(3, "Render")))
    assert stated("hierarchy", "the same {} units", sum(render) - sum(column.callbacks(3, "Render")))
    assert [len(run.events(2, ev.TableDeleted)) for run in (pairs, column)] == [1, 0]


def test_fragmentation():
    pairs, column = (Played("fragmentation", 1, hierarchy=hierarchy) for hierarchy in ("childof", "parent"))
    render, parents = pairs.callbacks(1, "Render"), len(column.state(1).storage.children)
    assert stated("fragmentation", "with {:,} units under {} parents", sum(render), parents)
    assert stated("fragmentation", "needs {} callbacks of {} rows", len(render), *set(render))
    assert stated("fragmentation", "{} tables are created", pairs.state(1).tables_created)
    render, squad = column.callbacks(1, "Render"), column.callbacks(1, "Squad")
    tables = column.state(1).tables_created
    assert stated("fragmentation", "{} callback of {:,} rows, and {} tables", len(render), *render, tables)
    assert stated("fragmentation", "gets {} callbacks of {} row", len(squad), *set(squad))
    assert stated("fragmentation", "has them in {} table", len(pairs.callbacks(1, "Squad")))
    assert pairs.state(1).nbytes > Played("fragmentation", 1, parents=2).state(1).nbytes


@pytest.mark.slow
def test_fragmentation_at_its_largest():
    run = Played("fragmentation", 1, units=100_000, parents=10_000)
    render = run.callbacks(1, "Render")
    assert stated("fragmentation", "up to {:,} units under {:,} parents", sum(render), len(render))


WAYS = ("objects", "flags", "ids", "table")


@pytest.mark.slow
@pytest.mark.parametrize("commands", ["staged", "immediate"])
@pytest.mark.parametrize("percent", [0, 4, 25, 90, 100])
def test_presence_gives_the_same_creatures_the_same_energy_each_way(percent, commands):
    runs = [Played("presence", 12, commands, hunger=way, percent=percent) for way in WAYS]
    expected = runs[0].values(0, "Creature", "energy")
    assert sum(energy < 100 for energy in expected.values()) == round(24 * percent / 100)
    for frame in range(1, 13):
        expected = {name: energy + 4 * (energy < 100) - 1 for name, energy in expected.items()}
        assert [run.values(frame, "Creature", "energy") for run in runs] == [expected] * 4


def test_presence():
    runs = {way: Played("presence", hunger=way) for way in WAYS}
    for way, run in runs.items():
        drive = run.traffic(1, "Drive").tally(ALL)
        assert stated("presence", "| {} | {} | {} | {} |", way, drive.visited, drive.wasted, drive.lines)
        assert stated("presence", "{} of {} creatures", drive.changed, len(run.values(1, "Creature")))
    shared = {
        way: sum(
            map(len, shared_lines(runs[way].traffic(1, "Census"), ALL, runs[way].traffic(1, "Tire")).values())
        )
        for way in ("objects", "flags")
    }
    assert stated("presence", "fight over {} lines", shared["objects"])
    assert shared["flags"] == 0
    assert runs["ids"].who(1, ev.SparseInserted | ev.SparseRemoved) == ["C4", "C22"]
    assert runs["table"].who(1, ev.RowMoved) == ["C22", "C4"]
    assert not runs["flags"].events(1, ev.Enqueued | ev.RowMoved)


def hungry(run, frame):
    if "Hungry" in run.names.registry.by_name:
        return set(run.values(frame, "Hungry"))
    return {name for name, flag in run.values(frame, "Creature", "hungry").items() if flag}


def test_dispatch():
    tables, branches = (
        [Played("dispatch", dispatch=way, defer=d) for d in (False, True)] for way in ("arrays", "branches")
    )
    visits = [tables[0].traffic(1, system).tally(ALL).visited for system in ("Eat", "Sleep", "Rot")]
    assert stated("dispatch", "`Eat` makes {} visits, `Sleep` {}, and `Rot` {}", *visits)
    assert tables[0].traffic(1, "Rot").tally(ALL).lines == 0
    slices = [walk.count for walk in tables[0].events(1, ev.WalkStarted) if walk.parts > 1]
    assert stated("dispatch", "in {} equal slices", len(slices))
    assert set(slices) == {2}
    live = branches[1].traffic(1, "Live").tally(ALL)
    tests = [read for read in branches[1].events(1, ev.ValueRead) if read.field != "energy"]
    assert stated(
        "dispatch",
        "all {} creatures and tests {} flags, to change the same {}",
        live.visited,
        len(tests),
        live.changed,
    )
    assert stated("dispatch", "each of the {} hungry", len(hungry(tables[0], 0)))
    assert stated("dispatch", "ends with all {} hungry", len(hungry(tables[0], 1)))
    assert stated("dispatch", "and {} are hungry", len(hungry(tables[1], 1)))
    for one, other in zip(tables, branches, strict=True):
        assert [hungry(one, frame) for frame in (1, 2, 3)] == [hungry(other, frame) for frame in (1, 2, 3)]
        assert one.values(3, "Creature") == other.values(3, "Creature")
    assert [run.findings() for run in tables] == [["iterated-table-changed"], []]


@pytest.mark.parametrize("commands", ["staged", "immediate"])
@pytest.mark.parametrize("way", ["arrays", "branches"])
def test_the_dispatch_notes_on_defer_hold_under_each_setting(way, commands):
    run = Played("dispatch", 1, commands, dispatch=way, defer=True)
    is_cured = (way, commands) != ("arrays", "immediate")
    claim = "turn on `defer`, and {} are hungry" if is_cured else "the arrays: all {} still get hungry"
    assert stated("dispatch", claim, len(hungry(run, 1)))
    assert bool(run.events(1, ev.Enqueued)) == ((way, commands) == ("arrays", "staged"))
    assert stated("dispatch", "With branches nothing is queued")


@pytest.mark.parametrize("defer", [False, True])
@pytest.mark.parametrize("way", ["arrays", "branches"])
def test_beg_is_useful_only_for_creatures_that_become_hungry(way, defer):
    run = Played("dispatch", dispatch=way, defer=defer)
    for frame in (1, 2, 3):
        useful = run.traffic(frame, "Beg").changed(ALL).tolist()
        assert set(map(run.names.entity, useful)) == hungry(run, frame) - hungry(run, frame - 1)
    first = (18, 12, 6) if not defer else (18, 6, 12) if way == "branches" else (6, 6, 0)
    assert run.traffic(1, "Beg").tally(ALL)[:3] == first
    if not defer:
        assert run.traffic(2, "Beg").tally(ALL)[:3] == (18, 0, 18)


each_hierarchy = pytest.mark.parametrize("hierarchy", ["childof", "parent"])
each_commands = pytest.mark.parametrize("commands", ["staged", "immediate"])


def test_the_dispatch_lesson_links_to_the_threads_lesson():
    assert stated("dispatch", "]({})", LESSONS.find("threads").url)


@each_hierarchy
def test_observers(hierarchy):
    staged, immediate = (Played("observers", 2, commands, hierarchy) for commands in ("staged", "immediate"))
    chain = ["Refuel", "Fuel.on_set", "Gauge"]
    assert staged.observed(1) == [(name, "Ship") for name in chain]
    (sync,) = staged.events(1, ev.SyncPoint)
    assert staged.events(1, ev.SyncPoint | ev.ObserverStarted)[0] == sync
    assert stated("observers", "queues its {} commands", sync.commands)
    assert staged.events(1, ev.QueueStarted)[0].round == 1
    assert immediate.observed(1) == [(name, entity) for entity in ("Ship", "Probe") for name in chain]
    assert stated("observers", "`Refuel` runs {} times", len(immediate.observed(1)) // len(chain))
    assert [list(run.values(1, "Fuel")) for run in (staged, immediate)] == [["Ship"], ["Ship", "Probe"]]
    for run in (staged, immediate):
        cap = run.events(1, ev.CellWritten)[0]
        assert stated("observers", "sets Fuel to {}.", cap.old)
        shown = run.values(1, "Dial")["Ship"]
        assert stated("observers", "cuts the value to {}, so the observer `Gauge` shows {}.", cap.new, shown)
        last = [entity for name, entity in run.observed(2) if name == "Unplug"]
        assert stated("observers", "`Unplug` runs for {} and then for {}.", *last)
        assert run.findings() == []


@each_commands
@each_hierarchy
def test_the_trap_of_a_column_write(commands, hierarchy):
    broken, mended = (Played("observer-traps", 1, commands, hierarchy, mend=mend) for mend in (False, True))
    position, sprite = (broken.values(1, name)["Ship"] for name in ("Position", "Sprite"))
    assert stated("observer-traps", "adds {} to Position", position - broken.values(0, "Position")["Ship"])
    assert stated("observer-traps", "Position is {} while the Sprite stays at {}.", position, sprite)
    assert stated("observer-traps", "the Sprite follows to {}.", mended.values(1, "Sprite")["Ship"])
    assert (broken.findings(), mended.findings()) == (["unobserved-write"], [])


@each_commands
@each_hierarchy
def test_the_trap_of_an_early_read(commands, hierarchy):
    broken, mended = (
        Played("observer-traps", 1, commands, hierarchy, trap="read", mend=mend) for mend in (False, True)
    )
    read, health = (broken.values(1, name)["Ship"] for name in ("Bar", "Health"))
    assert stated("observer-traps", "reads {} from Health, because the {} is not", read, health)
    assert stated("observer-traps", "waits for OnSet and reads {}.", mended.values(1, "Bar")["Ship"])
    assert (broken.findings(), mended.findings()) == (["unset-read"], [])


@each_commands
@each_hierarchy
def test_the_trap_of_a_loop(commands, hierarchy):
    with pytest.raises(EcsError, match="ToWidth → ToRadius → ToWidth"):
        Played("observer-traps", 1, commands, hierarchy, trap="loop")
    mended = Played("observer-traps", 1, commands, hierarchy, trap="loop", mend=True)
    assert stated("observer-traps", "ends after {} observer runs", len(mended.observed(1)))
    assert [mended.values(1, name)["Ball"] for name in ("Radius", "Width")] == [5, 10]
    assert mended.findings() == []


@each_hierarchy
def test_threads(hierarchy):
    run, alone = (Played("threads", 1, hierarchy=hierarchy, **own) for own in ({}, {"workers": 1}))
    workers, rows = zip(*run.slices(1, "March"), strict=True)
    assert stated("threads", "{} units are shared among {} workers", sum(rows), len(set(workers)))
    assert stated("threads", "the workers get {}, {} and {} rows", *rows)
    assert [(queue.worker, queue.commands) for queue in run.events(1, ev.QueueStarted)] == [*enumerate(rows)]
    order, order_alone = (
        [type(event) for event in one.events(1, ev.SyncPoint | ev.ValueSet)] for one in (run, alone)
    )
    assert (order[0], order_alone[-1]) == (ev.SyncPoint, ev.SyncPoint)
    assert stated("threads", "With {} worker that is written at once", alone.state(1).threads)
    assert stated("threads", "all {} sets wait", order.count(ev.ValueSet))
    assert run.findings() == []


def test_small_tables_leave_workers_idle():
    pairs, column = (Played("threads", 1, hierarchy=way, parents=True) for way in ("childof", "parent"))
    ((worker, rows),) = set(pairs.slices(1, "March"))
    assert stated("threads", "fill {} tables of {} row", sum(map(bool, pairs.sizes(0).values())), rows)
    assert stated("threads", "worker {} gets every row", worker)
    assert column.slices(1, "March") == Played("threads", 1).slices(1, "March")


@pytest.mark.parametrize(("hierarchy", "parents"), [("childof", False), ("parent", False), ("parent", True)])
def test_the_race(hierarchy, parents):
    run = Played("threads", 1, hierarchy=hierarchy, parents=parents, race=True)
    first, second, _ = run.events(1, ev.ColumnWritten | ev.CellWritten)
    assert run.names.entity(second.entity) == "U3"
    moved = first.new[1] - first.old[1], second.new - second.old
    assert stated("threads", "U2 moves by {}, but U3 moves by {}.", *moved)
    assert run.findings() == ["data-race"]


@each_hierarchy
def test_under_immediate_the_threads_lesson_has_one_worker_and_no_race(hierarchy):
    run = Played("threads", 1, "immediate", hierarchy, race=True)
    assert run.slices(1, "March") == run.slices(1, "Warp") == [(0, 4)]
    assert (run.events(1, ev.Enqueued), run.findings()) == ([], [])


@pytest.mark.parametrize(
    ("after", "words", "smoke", "findings"),
    [
        ("", "Blue gets no Smoke.", None, ["unseen-event"]),
        ("Launch", "Global yet. The Smoke is at {}.", 0, ["unset-read"]),
        ("Place", "is ready. The Smoke is at {}.", 7, []),
    ],
)
def test_each_place_for_the_system_in_order(after, words, smoke, findings):
    run = Played("order", edits=after and f'[[0,"move","Puff","after","{after}"]]')
    assert (run.values(3, "Smoke").get("Blue"), run.findings()) == (smoke, findings)
    assert stated("order", words, smoke)
