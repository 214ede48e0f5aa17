import re

import pytest
from playwright.sync_api import expect

from support.server import serving, write_scene


def test_a_view_opens_at_frame_one_and_every_step_can_be_undone(debugger):
    forward = debugger.open("commands"), *(debugger.press("PageDown") for _ in range(30))
    assert forward[0].at == "1.start.0"
    assert [debugger.press("PageUp") for _ in range(30)] == list(reversed(forward[:-1]))


def test_the_set_up_can_be_stepped_through(debugger):
    debugger.open("commands")
    start = debugger.press("Shift+F", "ArrowLeft")
    assert (start.step, start.tables, start.where.split()[0]) == (0, {}, "Set-up")
    assert "Ship" in debugger.step_until("Ship was in no table").line


def test_buttons_and_keys_step_by_each_unit(debugger):
    debugger.open("commands")
    for unit, key, at in [
        ("system", "s", "1.Move.0"),
        ("sync point", "y", "1.MarkMoving~sync.0"),
        ("frame", "f", "2.start.0"),
    ]:
        assert debugger.click(f"Next {unit}").at == at
        debugger.click("Restart")
        assert debugger.press(key).at == at
        assert debugger.press(key, f"Shift+{key.upper()}").at == at
        debugger.click(f"Next {unit}")
        assert debugger.click(f"Previous {unit}").at == at
        debugger.press("Home")
    start = debugger.screen().step
    assert [debugger.click(name).step - start for name in ("Next event", "Previous event")] == [1, 0]


def test_stepping_past_the_end_keeps_running_frames(debugger):
    debugger.open("commands")
    screen = debugger.press(*"f" * 40)
    assert (screen.where.split()[1], screen.values["Ship"][0]) == ("41", "40")


def test_every_press_counts_but_a_held_key_leaves_no_backlog(debugger):
    start = debugger.open("commands").step
    burst = """(repeat) => {
      for (let n = 0; n < 150; n++) {
        const options = { key: "ArrowRight", repeat, bubbles: true };
        document.body.dispatchEvent(new KeyboardEvent("keydown", options));
      }
    }"""
    debugger.page.evaluate(burst, True)
    assert debugger.settled().step == start + 1
    debugger.page.evaluate(burst, False)
    assert debugger.settled().step == start + 151


def test_play_steps_at_its_speed_until_paused(debugger):
    start = debugger.open("commands").step
    debugger.page.clock.install(time=0)
    debugger.page.clock.pause_at(1)
    debugger.page.get_by_label("Speed").select_option("2")

    def after(milliseconds, step):
        debugger.page.clock.run_for(milliseconds)
        debugger.expect_step(start + step)

    debugger.page.get_by_role("button", name="Play").click()
    after(0, 1)
    after(660, 2)
    debugger.page.keyboard.press("Space")
    after(10_000, 2)
    debugger.page.keyboard.press("ArrowLeft")
    after(0, 1)


def test_the_timeline_jumps_and_scrubs(debugger):
    debugger.open("commands")
    segment = debugger.page.locator(".segment.system", has_text="MarkMoving").first
    segment.click()
    assert debugger.settled().at == "1.MarkMoving.0"
    box, mouse = segment.bounding_box(), debugger.page.mouse
    mouse.move(box["x"] + 2, box["y"] + 10)
    mouse.down()
    mouse.move(box["x"] + box["width"] - 2, box["y"] + 10, steps=8)
    mouse.up()
    assert len(debugger.settled().commands) == 4


def test_the_log_ends_at_the_current_step_and_jumps_back(debugger):
    debugger.open("commands", "at=1.MarkMoving.2")
    expect(debugger.page.locator(".entry").last).to_have_text("row 0: Ship")
    assert debugger.click("Move starts").at == "1.Move.0"


def test_a_flip_keeps_the_frame_and_system_and_back_undoes_it(debugger):
    before = debugger.open("commands", "at=1.MarkMoving~sync.6")
    assert debugger.click("Immediate").at == "1.MarkMoving.0"
    expect(debugger.page.locator(".badge")).to_have_text(["immediate", "immediate"])
    assert debugger.press("c") == before
    debugger.open("hierarchy", "at=2.Render.4")
    assert debugger.click("Parent").at == "2.Render.1"
    debugger.page.go_back()
    expect(debugger.page.locator("[data-set=hierarchy][aria-pressed=true]")).to_have_text("ChildOf")
    assert debugger.settled().at == "2.Render.4"


def test_reload_and_a_pasted_link_show_the_same_view_and_tabs_are_independent(debugger, new_debugger):
    debugger.open("sync-points")
    debugger.click("annotate", role="switch")
    view = debugger.press("y", "ArrowRight", "ArrowRight")
    other = new_debugger()
    other.page.goto(debugger.page.url)
    assert other.settled() == view
    other.press("f", "c")
    debugger.page.reload()
    assert debugger.settled() == view


def test_a_dropped_socket_reconnects_to_the_same_step(new_debugger):
    with serving() as server:
        debugger = new_debugger(server)
        debugger.open("commands", "commands=immediate")
        view = debugger.press("f", "f", "s", "ArrowRight")
    expect(debugger.page.get_by_role("status")).to_contain_text("Reconnecting")
    debugger.page.keyboard.press("ArrowRight")
    with serving(port=int(server.rpartition(":")[2])):
        expect(debugger.page.locator("#status")).to_be_hidden()
        assert debugger.settled() == view
        assert debugger.press("ArrowRight").step == view.step + 1
        debugger.page.goto("about:blank")
    debugger.errors[:] = [error for error in debugger.errors if "WebSocket connection" not in error]


def test_the_index_leads_a_newcomer_through_the_lessons(debugger):
    debugger.page.goto(debugger.server)
    debugger.page.get_by_role("link", name="New to this?").click()
    debugger.page.get_by_role("link", name="Next lesson").click()
    expect(debugger.page).to_have_url(re.compile("/scene/tables"))


def test_names_and_notes_from_a_scene_stay_text(new_debugger, tmp_path):
    name = '"><img src=x onerror=alert(1)></hx-partial><b>'
    source = f"""
        from typing import Literal
        NAME = {name!r}
        def scene(world, count: int = 1, mode: Literal[NAME, "b"] = NAME):
            '''<img src=t>

            <img src=n> ![picture](http://example.test/p.png) [link](javascript:alert(1))
            '''
            Part = world.component(NAME, **{{NAME: int}})
            Link = world.relationship(NAME + "r", dont_fragment=True)
            entity = world.entity(NAME)
            @world.system("", name=NAME)
            def run(it):
                entity.set(Part, **{{NAME: count}}).add(Link, entity).child_of(world.entity(NAME))
                if world.merge_count:
                    raise ValueError(NAME)
    """
    with serving(write_scene(tmp_path, source)) as server:
        debugger = new_debugger(server)
        debugger.open("mine", "hierarchy=parent")
        markup = "main img, footer img, #timeline img, #switches img, [href^=javascript]"
        screens = debugger.walk(1, f"() => document.querySelectorAll('{markup}').length")[1]
        assert {screen.reading for screen in screens} == {0}
        assert screens[-1].values[name] == ["1", f"{name} #2"]
        debugger.page.get_by_label("count", exact=True).fill("7")
        assert debugger.press("Enter").values[name][0] == "7"
        debugger.press("f")
        expect(debugger.page.get_by_role("alert")).to_contain_text(f"ValueError: {name}")
        assert debugger.page.locator(markup).count() == 0
        debugger.page.goto("about:blank")


@pytest.mark.parametrize("details", ["#answer", ".picker"])
def test_space_plays_after_a_click_on_a_folded_part_but_folds_it_for_the_keyboard(debugger, details):
    debugger.open("tables")
    summary, play = debugger.page.locator(f"{details} > summary"), debugger.page.locator("#play")
    summary.click()
    debugger.press(" ")
    expect(play).to_have_attribute("aria-pressed", "true")
    expect(debugger.page.locator(details)).to_have_attribute("open", "")
    debugger.press(" ")
    summary.focus()
    debugger.press(" ")
    expect(debugger.page.locator(details)).not_to_have_attribute("open", "")
    expect(play).to_have_attribute("aria-pressed", "false")
