"""Findings, why, history, breakpoints, the query box, compare and what-if."""

import pytest
from playwright.sync_api import expect

from support.folders import ROOT
from support.server import serving, write_scene


def tab(debugger, name):
    debugger.show_all_tools()
    debugger.page.get_by_role("tab", name=name).click()
    debugger.settled()
    return debugger.page.locator("#tool")


def enter(debugger, label, text):
    debugger.page.locator("#tool").get_by_label(label, exact=True).fill(text)
    return debugger.press("Enter")


def test_a_finding_is_on_the_timeline_at_its_step_and_in_its_tab(debugger):
    debugger.open("sync-points")
    page = debugger.page
    expect(page.locator(".segment:has(.mark) .name")).to_have_text(["Steer"])
    finding = tab(debugger, "Findings").locator("[data-finding=stale-read]").first
    expect(finding).to_contain_text("misses Ship in this frame")
    expect(finding).to_contain_text("add [out] Velocity() to Launch's query")
    finding.get_by_role("button").click()
    assert debugger.settled().at == "1.Steer.0"
    expect(page.locator(".caption .finding-kind")).to_have_text(["stale-read"])
    debugger.click("annotate", role="switch")
    expect(page.locator("#tool")).to_contain_text("Nothing is found in frames 1 and 2")


def test_why_gives_the_failing_term_and_the_pending_command(debugger):
    debugger.open("sync-points", "at=1.Steer.1")
    tool = tab(debugger, "Why")
    debugger.page.locator("[data-entity=Ship] .entity").click()
    answer = tool.locator("#why-entity")
    expect(answer).to_contain_text("Steer does not get Ship: the term Velocity fails")
    expect(answer).to_contain_text("“set Velocity” from Launch (sync_points.py:")
    expect(answer).to_contain_text("lands at the end of the frame")
    tool.get_by_label("System").select_option("Render")
    expect(answer).to_contain_text("Render gets Ship: every term holds")
    enter(debugger, "Entity", "Nobody")
    expect(answer).to_contain_text("No entity is called “Nobody”")


@pytest.mark.parametrize(
    ("annotate", "answer"),
    [
        ("false", "Yet Launch has queued changes to Velocity"),
        ("true", "because Launch says it queues Velocity"),
    ],
)
def test_a_gap_on_the_timeline_explains_itself(debugger, annotate, answer):
    debugger.open("sync-points", f"annotate={annotate}")
    debugger.page.get_by_label("Why is there a sync point before Steer").first.click()
    expect(debugger.page.locator("#why-sync")).to_contain_text(answer)


def test_why_knows_when_a_later_command_undoes_the_pending_one(new_debugger):
    with serving(ROOT / "docs" / "turrets.py") as server:
        debugger = new_debugger(server)
        debugger.open("turrets", "at=1.Hurt&show-tool=why&inspect-entity=Wasp")
        expect(debugger.page.locator("#why-entity")).to_contain_text("even then Hurt will not get Wasp")
        debugger.page.goto("about:blank")


def test_go_there_keeps_the_system_that_why_was_asked_about(new_debugger, tmp_path):
    source = """
    def scene(world):
        Position, Moving = world.component("Position", x=float), world.tag("Moving")
        ship = world.entity("Ship").add(Position)
        world.system("Position", name="Launch")(lambda it: ship.add(Moving))
        world.system("Moving", name="Steer")(lambda it: None)
        world.system("Position", name="Draw")(lambda it: None)
    """
    with serving(write_scene(tmp_path, source)) as server:
        debugger = new_debugger(server)
        debugger.open("mine", "at=1.Steer&show-tool=why&inspect-entity=Ship")
        assert debugger.click("Go there").at == "1.Draw~sync.0"
        expect(debugger.page.locator("#why-entity")).to_contain_text("Steer does not get Ship")
        debugger.page.goto("about:blank")


def test_a_cell_and_a_row_have_a_history_that_jumps(debugger):
    debugger.open("commands", "at=2.MarkMoving.0")
    page = debugger.page
    page.locator('[data-entity=Probe] [data-field="Position.x"]').click()
    writes = page.locator(".happening", has_text="Position.x")
    expect(writes).to_contain_text(["5 → 6", "6 → 7"])
    expect(page.locator(".happening", has_text="queue")).to_have_count(0)
    writes.first.click()
    assert debugger.settled().at == "1.Move.2"
    page.locator("[data-entity=Probe] .entity").click()
    expect(page.locator(".happening", has_text="queue")).to_contain_text(["add Moving", "set Velocity"])
    page.locator(".happening", has_text="→ [Position, Velocity, Moving]").click()
    assert debugger.settled().caption.startswith("Probe moves to")


@pytest.mark.parametrize(
    ("on", "name", "first", "second"),
    [
        ("system", "Recruit", "Recruit starts", "Recruit starts"),
        ("component", "Hurt", "Ann moves to [Health]", "Bob moves to [Health]"),
        ("event", "grown table", "[Health] is full", "[Health, Veteran] is full"),
        ("finding", "any", "Ann moves to", "Bob moves to"),
        ("entity", "Bob", "Bob's Health.hp goes from 2 to 42", "Bob moves to"),
    ],
)
def test_continue_stops_at_each_kind_of_breakpoint_in_both_directions(debugger, on, name, first, second):
    debugger.open("stale-rows", "commands=immediate")
    tool = tab(debugger, "Breaks")
    if on == "entity":
        enter(debugger, "Break on entity", name)
    else:
        tool.get_by_label(f"Break on {on}").select_option(name)
    stops = [debugger.press("b"), debugger.click("Continue")]
    assert stops[0].caption.startswith(first)
    assert stops[1].caption.startswith(second)
    assert debugger.press("Shift+B") == stops[0]


def test_continue_stays_put_if_nothing_is_hit(debugger):
    start = debugger.open("commands", 'break-on=[["event","stale row"]]')
    assert debugger.press("b") == start
    expect(debugger.page.get_by_role("status")).to_contain_text(
        "No breakpoint is hit from here to the end of frame"
    )


def test_the_query_box_follows_the_step(debugger):
    debugger.open("commands")
    tool = tab(debugger, "Query")
    enter(debugger, "Query", "Position, Moving")
    expect(tool).to_contain_text("0 rows in 0 callbacks")
    debugger.step_until("Ship moves to")
    expect(tool.locator(".match")).to_have_text(["[Position, Velocity, Moving] Ship"])
    enter(debugger, "Query", "Position, <b>")
    expect(tool.get_by_role("alert")).to_contain_text("Bad query at position 11")


def rows_of(debugger, side):
    return debugger.page.locator(f"{side} [data-table]").evaluate_all(
        "(cards) => cards.map((card) => [...card.querySelectorAll('[data-entity]')].map((row) "
        "=> row.dataset.entity))"
    )


def test_staged_against_immediate_is_one_click_and_steps_together(debugger):
    debugger.open("commands")
    page = debugger.page
    debugger.click("Compare Staged and Immediate")
    expect(page.locator("h2.setting")).to_have_text(["Staged", "Immediate"])
    expect(page.locator("#first-difference")).to_contain_text(
        "After MarkMoving in frame 1, Ship has Velocity only on the right."
    )
    expect(page.locator(".summary tr", has_text="Moves").locator("td")).to_have_text(["2", "4"])
    expect(page.locator(".segment", has_text="≠")).to_contain_text("MarkMoving")
    debugger.press("s", "s", *["ArrowRight"] * 12)
    assert (rows_of(debugger, "#stage"), rows_of(debugger, "#other")) == (
        [["Ship", "Probe"]],
        [[], [], ["Ship", "Probe"]],
    )
    ours, theirs = (page.locator(f"{side} .card").last.bounding_box() for side in ("#stage", "#other"))
    assert ours["y"] == pytest.approx(theirs["y"], abs=1)
    view = debugger.screen()
    assert (view.at, len(view.commands)) == ("1.MarkMoving.12", 4)
    assert debugger.press("ArrowRight").at == "1.MarkMoving~sync.0"
    assert debugger.press("ArrowLeft") == view
    page.reload()
    assert debugger.settled() == view
    debugger.click("Stop comparing")
    expect(page.locator("#other-stage")).to_have_count(0)


def test_childof_against_parent_and_any_other_pair_of_settings(debugger):
    debugger.open("hierarchy")
    summary = debugger.page.locator(".summary")
    debugger.click("Compare ChildOf and Parent")
    expect(summary.locator("tr", has_text="Callbacks").locator("td")).to_have_text(["8", "2"])
    expect(summary).to_contain_text("All final values are equal")
    debugger.open("sync-points")
    tab(debugger, "Compare").get_by_label("annotate").select_option("true")
    debugger.click("Compare")
    expect(debugger.page.locator("#first-difference")).to_contain_text(
        "After the merge before Steer in frame 1 on the right, Ship has Velocity only on the right."
    )
    expect(summary.locator("tr", has_text="Ship Position.x").locator("td")).to_have_text(["1", "2"])


def test_what_if_branches_the_run_travels_in_the_link_and_is_undone(debugger, new_debugger):
    debugger.open("commands", "at=2")
    tool = tab(debugger, "What if")

    def edit(verb, entity, id_=None, value=None):
        tool.get_by_label("Edit", exact=True).select_option(verb)
        if id_:
            tool.get_by_label("Component, tag").select_option(id_)
        if value is not None:
            tool.get_by_label("Values").fill(value)
        return enter(debugger, "Entity", entity)

    edit("create", "Comet")
    made = edit("set", "Comet", "Position", "x = 40; y=\N{MINUS SIGN}2")
    assert (made.values["Comet"], made.at.startswith("1.after")) == (["40", "-2"], True)
    assert edit("set", "Comet", "Position", "x=1,5") == made
    expect(debugger.page.get_by_role("status")).to_contain_text("a comma can mean two things")
    edit("reparent", "Comet", value="Probe")
    assert list(edit("delete", "Probe").values) == ["Ship"]
    debugger.click("Undo delete Probe")
    later = debugger.press("f", "f")
    assert later.values["Comet"] == ["41", "-2", "1", "0"]
    other = new_debugger()
    other.page.goto(debugger.page.url)
    assert other.settled() == later
