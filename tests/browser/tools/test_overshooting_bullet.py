"""The tutorial's second bug, found as the tutorial says: with the page's tools alone."""

import json
import re
import shutil
from pathlib import Path

from playwright.sync_api import expect

from support.folders import ROOT
from support.server import exported, serving

DOCS = ROOT / "docs"


def fill(debugger, label, text):
    field = debugger.page.get_by_label(label, exact=True)
    field.fill(text)
    field.press("Enter")
    return debugger.settled()


def local(page, name):
    return page.locator(f'[data-local="{name}"]')


def test_the_bullet_that_overshoots_is_found_and_cured(new_debugger, tmp_path):
    scene = Path(shutil.copy(DOCS / "bullets.py", tmp_path))
    tutorial = (DOCS / "tutorial.md").read_text(encoding="utf-8")
    with serving(scene) as server:
        debugger = new_debugger(server)
        page = debugger.page
        debugger.open("bullets")
        world, output = page.locator("[data-world-view]"), page.locator("[data-output]")
        frame = page.get_by_label("Go to frame")
        expect(world).to_have_attribute("data-marks", "5")

        page.locator("#play-frames").click()
        expect(page.locator("#caption")).to_contain_text(re.compile(r"[Ff]rame \d\d"))
        page.locator("#play-frames").click()
        expect(page.locator("[data-world-view][data-playing]")).to_have_count(0)
        debugger.settled()
        expect(world).to_have_attribute("data-marks", "3")
        expect(output).to_have_text("Wasp is hit")

        debugger.click("List the entities in view")
        page.locator("#world-list").get_by_role("button", name="Bullet").click()
        inspector = page.locator("#tool")
        expect(inspector.locator(".components")).to_contain_text("Gnat")
        expect(inspector.get_by_role("button", name="Chase")).to_be_visible()
        inspector.locator('[data-field="Position.x"]').click()
        expect(page.locator("#field-plot canvas")).to_be_visible()
        plotted = json.loads(page.locator("#field-plot").get_attribute("data-field-plot"))[1]
        assert (set(plotted[-4:]), max(plotted)) == ({7.5, 9}, 9)

        debugger.press("Home")
        debugger.click("Breaks", "tab")
        assert "\n    Position.x > 8\n" in tutorial
        fill(debugger, "Break on value", "Position.x > 8")
        for stop in ("6", "8"):
            assert "from 7.5 to 9" in debugger.press("b").caption
            expect(frame).to_have_value(stop)
            expect(local(page, "drone")).to_have_text("Gnat")
            expect(local(page, "distance")).to_have_text("0.5")
            expect(local(page, "stride")).to_have_text("1.5")

        fill(debugger, "Time step", "0.02")
        fill(debugger, "Go to frame", "40")
        expect(output).to_contain_text("Gnat is hit")
        expect(world).to_have_attribute("data-marks", "1")
        fill(debugger, "Time step", "")
        expect(world).to_have_attribute("data-marks", "3")

        cure = "if distance <= stride:"
        assert cure in tutorial
        scene.write_text(scene.read_text(encoding="utf-8").replace("if distance < 0.25:", cure), "utf-8")
        expect(world).to_have_attribute("data-marks", "1")
        expect(output.get_by_text("Gnat is hit")).to_have_attribute("data-printed-in", "frame 6")
        page.goto("about:blank")  # before its server goes


def test_an_export_steps_its_variables_and_output(debugger, tmp_path):
    file = exported(
        DOCS / "bullets.py",
        tmp_path / "bullets.html",
        "--frames",
        6,
        "--set",
        "commands=staged",
        "--set",
        "hierarchy=childof",
    )
    page = debugger.page
    debugger.open_file(file, "#at=6.Chase.2")
    expect(local(page, "stride")).to_have_text("1.5")
    expect(page.locator("[data-output], #locals [data-inspect]")).to_have_count(0)
    debugger.press("ArrowRight")
    expect(local(page, "drone")).to_have_text("Wasp")
    expect(page.locator("[data-output]")).to_have_text("Wasp is hit")
