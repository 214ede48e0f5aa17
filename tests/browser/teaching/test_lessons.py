"""What a viewer must see in each lesson, under every setting of the two switches."""

import pytest

from ecstep.server.teaching.library import LESSON_ORDER
from support.browser import saying

MEASURE = """() => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const overflows = (e) => e.scrollHeight > e.clientHeight + 1 || e.scrollWidth > e.clientWidth + 1;
  const clipped = all("[data-table] :is(.chip, .entity > span, .head small, footer span), .segment .name");
  return {
    scrolling: %s.filter((selector) => overflows(document.querySelector(selector))),
    clipped: clipped.filter((e) => e.scrollWidth > e.clientWidth + 1).map((e) => e.textContent),
    places: Object.fromEntries(all("[data-table]").map((e) => [e.id, [e.offsetLeft, e.offsetTop]])),
  };
}"""
MEASURED = [("staged", "childof"), ("immediate", "parent")]
SETTINGS = [*MEASURED, ("staged", "parent"), ("immediate", "childof")]
under_every_setting = pytest.mark.parametrize(("commands", "hierarchy"), SETTINGS)


def walk_and_see_it_fit(debugger, lesson, frames):
    """Nothing scrolls or is clipped in the first two frames, and the cards keep their places."""
    panels = ["html", "#stage", ".caption p"]
    if lesson == "commands":
        panels += [".source", ".commands", "#timeline"]
    walked, places = debugger.walk(max(frames, 2), MEASURE % panels), {}
    for found in (screen.reading for screen in walked[1] + walked[2]):
        assert (found["scrolling"], found["clipped"]) == ([], [])
        assert found["places"] == {card: places.setdefault(card, at) for card, at in found["places"].items()}
    return walked


@pytest.fixture
def walk(debugger, commands, hierarchy):
    """It also checks that the lesson fits 1280 × 720, which would otherwise take the same walk again."""

    def run(lesson, frames, query=""):
        debugger.open(lesson, f"commands={commands}&hierarchy={hierarchy}&{query}")
        is_measured = (commands, hierarchy) in MEASURED and not query
        return walk_and_see_it_fit(debugger, lesson, frames) if is_measured else debugger.walk(frames)

    return run


@pytest.mark.parametrize(("commands", "hierarchy"), MEASURED)
@pytest.mark.parametrize(
    ("lesson", "width", "height"),
    [("basics", 1280, 720), *((lesson, 1920, 1080) for lesson in LESSON_ORDER[:7])],
)
def test_a_lesson_fits_and_its_cards_keep_their_places(
    new_debugger, lesson, width, height, commands, hierarchy
):
    debugger = new_debugger(size=(width, height))
    debugger.open(lesson, f"commands={commands}&hierarchy={hierarchy}")
    walk_and_see_it_fit(debugger, lesson, 2)


def filled(screen):
    return {table: rows for table, rows in screen.tables.items() if rows}


@under_every_setting
def test_tables(walk):
    frames = walk("tables", 2)
    assert frames[1][0].tables == {"Height": ["Ship", "Probe", "Moon", "Comet"]}
    (moved,) = saying(frames[1], "Ship moves to [Height, Fuel]")
    assert (moved.tables["Height, Fuel"], moved.holes) == (["Ship"], 1)
    (swapped,) = saying(frames[1], "Comet is swapped from row 3 into row 0")
    assert (swapped.tables["Height"], swapped.holes) == (["Comet", "Probe", "Moon"], 0)
    end = frames[2][-1]
    assert end.tables == {"Height": ["Moon", "Ship"], "Height, Fuel": [], "Height, Landed": ["Probe"]}
    assert [end.counts[key] for key in ("tables", "empty", "callbacks", "rows")] == ["3", "1", "2", "1.5"]


@under_every_setting
def test_commands(walk, commands):
    frames = walk("commands", 2)
    first = frames[1]
    (write,) = saying(first, "Position.x is written")
    assert (write.changed, write.commands, write.line) == (["0 1", "5 6"], [], "it[Position].x += 1")
    assert filled(first[-1]) == {"Position, Velocity, Moving": ["Ship", "Probe"]}
    assert saying(frames[2], "MarkMoving is not called")
    if commands == "staged":
        queueing = saying(first, "MarkMoving queues")
        assert [len(screen.commands) for screen in queueing] == [1, 2, 3, 4]
        assert all(screen.tables == {"Position": ["Ship", "Probe"]} for screen in queueing)
        (batch,) = saying(first, "Ship's first command applies its whole batch")
        assert batch.batch == ["Ship add Moving", "Ship set Velocity x=1, y=0"]
        assert len(saying(first, "Ship moves to")) == 1
        assert saying(first, "“set Velocity” for Ship, does nothing new")
        assert (first[-1].counts["moves"], first[-1].commands) == ("2", [])
        assert not any(screen.ghosts for screen in first)
    else:
        assert not any(screen.commands for screen in first)
        assert saying(first, "Ship moves to [Position, Moving], leaving the very table")[0].cursor == "0"
        (swap,) = saying(first, "Probe is swapped from row 1 into row 0")
        assert (swap.tables["Position"], swap.ghosts) == (["Probe"], ["Probe"])
        (stale,) = saying(first, "reads stale row 1")
        assert (stale.cursor, stale.ghosts) == ("1", ["Probe"])


@under_every_setting
def test_stale_rows(walk, commands):
    frames = walk("stale-rows", 3)
    if commands == "staged":
        everything = [screen for screens in frames.values() for screen in screens]
        assert not any(
            screen.ghosts or "lost" in screen.caption or "second time" in screen.caption
            for screen in everything
        )
        assert [frames[frame][-1].values["Cat"] for frame in (1, 2, 3)] == [["43"], ["44"], ["145"]]
    else:
        assert saying(frames[1], "one that re-read the row count would skip Cat")
        (lost,) = saying(frames[1], "in row 2 is lost")
        assert (lost.changed, lost.values["Cat"]) == (["3 43"], ["3"])
        assert saying(frames[2], "meets Cat a second time")
        (old,) = saying(frames[3], "still holds the arrays from before the table grew")
        assert (old.ghosts, old.changed, old.values["Cat"]) == (["Cat"], ["6 106"], ["6"])


@under_every_setting
def test_sync_points(walk, commands):
    plain, annotated = walk("sync-points", 2), walk("sync-points", 1, "annotate=true")[1]
    lucky = walk("sync-points", 1, "comet=false")[1]
    assert annotated[-1].values["Ship"] == lucky[-1].values["Ship"] == ["1", "1"]
    if commands == "immediate":
        assert plain[1][-1].values["Ship"] == ["1", "1"]
        return
    assert [plain[frame][-1].values["Ship"] for frame in (1, 2)] == [["0", "1"], ["1", "1"]]
    assert len(saying(plain[1], "Sync point")) == 1
    (sync,) = saying(annotated, "because Launch says it queues Velocity and Steer reads it")
    assert (len(sync.commands), sync.at) == (4, "1.Render~sync.0")
    order = [
        "Steer is skipped: it is inactive",
        "which activates Steer",
        "Steer runs in this frame after all",
    ]
    steps = [saying(lucky, text)[0].step for text in order]
    assert steps == sorted(steps)


@under_every_setting
def test_batching(walk, commands):
    frame = walk("batching", 1)[1]
    assert frame[-1].values == {"Ann": ["10", "5"], "Bob": ["10"], "Cat": ["0"], "Eve": ["99"]}
    assert saying(frame, "“set Shield” for Dan is dropped: Dan has been deleted")
    if commands == "immediate":
        assert frame[-1].counts["moves"] == "8"
        return
    assert saying(frame, "one destination, [Health, Shield, Angry], so Ann moves once")
    assert saying(frame, "Bob does not move")[0].struck == ["3 Bob add Angry cancelled by command 4"]
    assert saying(frame, "Eve already has Health")[0].values["Eve"] == ["99"]
    assert saying(frame, "Cat's batch is only command 5: it stops before command 6")
    assert frame[-2].struck[1:] == [
        "8 Dan set Shield hp=7 dropped: the entity is dead",
        "10 Fay add Angry cancelled by command 11",
    ]


@under_every_setting
def test_factions(walk):
    split = walk("factions", 1)[1]
    assert list(filled(split[0])) == [f"Position, (Faction, {side})" for side in ("Red", "Blue", "Green")]
    assert len(saying(split, "Render is called")) == 3
    assert len(saying(split, "RedTeam is called for the whole table")) == 1
    assert split[-1].tables["Position, (Faction, Red)"] == ["T1", "T4", "T2"]
    sparse = walk("factions", 1, "DontFragment=true")[1]
    assert all(screen.tables == {"Position": [f"T{n}" for n in range(1, 7)]} for screen in sparse)
    assert (sparse[0].sparse["T2"], sparse[-1].sparse["T2"]) == (["Blue"], ["Red"])
    assert (len(saying(sparse, "Render is called")), sparse[-1].counts["moves"]) == (1, "0")
    assert len(saying(sparse, "so each entity is checked")) == 2


@under_every_setting
def test_hierarchy(walk, hierarchy):
    frames = walk("hierarchy", 2)
    start, changed, end = frames[1][0], frames[1][-1], frames[2][-1]
    assert sorted(end.values) == ["U1", "U5", "U6"]
    if hierarchy == "childof":
        assert (len(filled(start)), changed.counts["callbacks"], changed.counts["moves"]) == (4, "4", "1")
        assert changed.tables["Position, (ChildOf, PartyB)"] == ["U3", "U4", "U2"]
        assert "Position, (ChildOf, PartyB)" not in end.tables
    else:
        assert list(filled(start)) == ["Position, Parent, (ParentDepth, @1)"]
        assert (changed.counts["callbacks"], changed.counts["moves"]) == ("1", "0")
        assert (start.children["PartyA"], changed.children["PartyB"]) == (["U1", "U2"], ["U3", "U4", "U2"])
        assert list(end.children) == ["PartyA", "PartyC", "PartyD"]
