import json

import pytest
from playwright.sync_api import expect

from ecstep.server.views.queue.step_log import byte_size
from support.browser import saying
from support.server import serving, write_scene

CROWD = """
def scene(world):
    Position, Moving = world.component("Position", x=int), world.tag("Moving")
    Team = world.relationship("Team")
    for size in range(1, 31):
        world.spawn(10 * size, Position, (Team, world.entity(f"Team{size}")))
    for number in range(300):
        world.entity(f"Unit{number}").set(Position, x=number)

    @world.system("Position, !Moving, !(Team, *)")
    def Start(it):
        for entity in it:
            entity.add(Moving)
"""


def measured(debugger):
    expect(debugger.page.locator(".plot canvas")).to_have_count(3)
    expect(debugger.page.locator(".measuring")).to_have_count(0)
    plots = debugger.page.locator("[data-plot]").evaluate_all("(all) => all.map((plot) => plot.dataset.plot)")
    return [json.loads(plot) for plot in plots]


@pytest.mark.parametrize("commands", ["staged", "immediate"])
@pytest.mark.parametrize("hierarchy", ["childof", "parent"])
def test_the_fragmentation_lesson(debugger, commands, hierarchy):
    debugger.open("fragmentation", f"commands={commands}&hierarchy={hierarchy}&units=200&parents=20")
    callbacks, tables, memory = measured(debugger)
    assert callbacks["x"] == [1, 2, 20]
    render_childof, render_parent, squad_childof, squad_parent = (line[2] for line in callbacks["series"])
    assert (render_childof, render_parent) == ([1, 2, 20], [1, 1, 1])
    assert (squad_childof, squad_parent) == ([1, 1, 1], [200, 100, 10])
    assert [line[2] for line in tables["series"]] == [[2, 3, 21], [3, 3, 3], [3, 4, 22], [5, 5, 5]]
    frame = debugger.walk(1)[1]
    calls = [len(saying(frame, f"{system} is called")) for system in ("Render", "Squad")]
    assert calls == ([20, 1] if hierarchy == "childof" else [1, 10])
    assert frame[-1].counts["bytes"] == byte_size(memory["series"][hierarchy == "parent"][2][-1])


def test_the_largest_world_is_windowed_and_a_tile_opens_its_table(debugger):
    debugger.open("fragmentation")
    for name, value in (("units", "100000"), ("parents", "10000")):
        debugger.page.get_by_role("spinbutton", name=name).fill(value)
        screen = debugger.press("Enter")
    assert screen.counts["tables"] == "10,001"
    expect(debugger.page.locator(".map figcaption")).to_contain_text(
        "Split by ChildOf 10,000 tables, 100,000 rows"
    )
    debugger.page.locator(".map rect").first.click()
    assert list(debugger.settled().tables) == ["Position, (ChildOf, First)"]
    assert list(debugger.click("Open the next table").tables) == ["Position, (ChildOf, #2)"]
    debugger.page.reload()
    assert list(debugger.settled().tables) == ["Position, (ChildOf, #2)"]
    assert debugger.page.locator("#debugger *").count() < 2_500
    assert measured(debugger)[0]["series"][0][2] == [10, 100, 1_000, 10_000]


def test_a_users_large_scene_has_a_map_plots_and_search(new_debugger, tmp_path):
    with serving(write_scene(tmp_path, CROWD)) as server:
        debugger = new_debugger(server)
        page = debugger.page
        debugger.open("mine")
        areas = (
            page.locator(".map g")
            .first.locator("rect")
            .evaluate_all("(all) => all.map((tile) => tile.width.baseVal.value * tile.height.baseVal.value)")
        )
        assert areas[19] / areas[4] == pytest.approx(4, rel=0.05)
        assert measured(debugger)[0]["series"][0][2] == [1, None]

        at_sync = debugger.press("y")
        assert len(at_sync.commands) < 20
        expect(page.locator("#queue h2")).to_contain_text("300 waiting")
        debugger.press("/", *"unit250")
        found = debugger.press("Enter")
        assert (found.step, found.commands, found.values["Unit250"]) == (
            at_sync.step,
            ["add Moving"],
            ["250"],
        )
        expect(page.locator(".entry").last).to_have_text("queue add Moving: Unit250")
        assert "Unit250" in debugger.press("f").tables["Position, Moving"]

        page.get_by_label("Find an entity").fill("Nobody")
        debugger.press("Enter")
        expect(page.locator("#not-found")).to_contain_text("No entity is called “Nobody”")
        page.goto("about:blank")


def test_tables_that_stay_empty_do_not_crowd_out_the_others(new_debugger, tmp_path):
    source = """
        def scene(world):
            ship = world.entity("Ship")
            for number in range(30):
                ship.add(world.tag(f"T{number}"))
    """
    with serving(write_scene(tmp_path, source)) as server:
        debugger = new_debugger(server)
        assert list(debugger.open("mine").tables.values()) == [["Ship"]]
        expect(debugger.page.locator(".empties summary")).to_have_text("29 tables stay empty")
        debugger.page.goto("about:blank")


def test_a_slow_scene_shows_its_progress(new_debugger, tmp_path):
    gate = tmp_path / "gate"
    source = f"""
        import os, time
        def scene(world):
            world.entity("Late")
            while not os.path.exists({str(gate)!r}):
                time.sleep(0.02)
    """
    with serving(write_scene(tmp_path, source), time_limit=60) as server:
        debugger = new_debugger(server)
        debugger.page.goto(f"{server}/scene/mine")
        expect(debugger.page.get_by_role("status")).to_contain_text("Running the set-up")
        gate.touch()
        assert debugger.settled().at == "1.start.0"
        expect(debugger.page.locator("#status")).to_be_hidden()
        debugger.page.goto("about:blank")
