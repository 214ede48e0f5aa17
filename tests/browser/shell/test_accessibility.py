import httpx
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from ecstep.server.teaching.library import LESSON_ORDER
from ecstep.server.views.panels.tool import TOOLS
from support.arena import ARENA
from support.flecs import harbour, write_world
from support.fleet import FLEET
from support.server import exported, lecture, serving, write_scene

# The dark theme changes only colours, so only the rules about colour are run for it again.
RULES = {"dark": {"runOnly": ["color-contrast", "link-in-text-block"]}, "light": {}}
# A rule fixes the impact of its violations, so the lesser rules need not run.
RUN_AXE = """async (options) => {
  const lesser = axe._audit.rules.filter((rule) => ["minor", "moderate"].includes(rule.impact));
  const rules = Object.fromEntries(lesser.map((rule) => [rule.id, { enabled: false }]));
  return (await axe.run({ ...options, rules })).violations;
}"""
BUSY = "at=1.MarkMoving~sync.5&inspect-entity=Ship&ask-query=Position&break-on=[[%22system%22,%22Move%22]]"


def serious(debugger):
    """The serious violations of the present view, in both themes."""
    page, violations = debugger.page, []
    if not page.evaluate("'axe' in window"):
        page.evaluate(Axe().axe_script)
    for theme, rules in RULES.items():
        page.emulate_media(color_scheme=theme)
        found = page.evaluate(RUN_AXE, {"resultTypes": ["violations"], **rules})
        violations += [(theme, one) for one in found]
    return [
        (page.url, theme, one["id"], node["html"][:150], node["failureSummary"][:250])
        for theme, one in violations
        if one["impact"] in ("serious", "critical")
        for node in one["nodes"][:3]
    ]


def test_the_lessons(new_debugger):
    """In one page, where axe is twice as quick once it has run."""
    debugger, found = new_debugger(), []
    debugger.open(LESSON_ORDER[-1])
    for lesson in LESSON_ORDER:
        debugger.go(lesson)
        debugger.press("t", "PageDown", "PageDown", "PageDown", "PageDown")
        assert f"/scene/{lesson}?" in debugger.page.url
        found += serious(debugger)
    assert found == []


def test_the_tools_and_dialogs(new_debugger):
    debugger, found = new_debugger(), []
    debugger.open("commands")
    for tool in TOOLS:
        debugger.go(
            "commands",
            f"{BUSY}&show-tool={tool}&compare={'commands%3Dimmediate' if tool == 'compare' else ''}",
        )
        assert f"show-tool={tool}" in debugger.page.url
        found += serious(debugger)
    debugger.go("stale-rows", "commands=immediate&at=1.Heal.11&show-tool=findings")
    for keys in ((), ("?",), ("Escape", "p", "Tab")):
        debugger.press(*keys)
        found += serious(debugger)
    assert found == []


def test_a_real_program(new_debugger, tmp_path):
    pins = 'pin-entities=["%232"]&pin-tables=["Wind"]&inspect-entity=%233'
    with serving(write_scene(tmp_path, ARENA, "arena"), write_scene(tmp_path, FLEET, "fleet")) as server:
        debugger = new_debugger(server)
        debugger.open("arena", f"at=1.Collide.9&show-tool=tree&{pins}")
        found = serious(debugger)
        debugger.open("fleet", f"at=3.Place.3&show-tool=entity&{pins}")
        assert found + serious(debugger) == []


def test_the_other_pages(new_debugger, tmp_path):
    failing = write_scene(tmp_path, "def scene(world):\n    world.entity('Ship')\n    1 / 0")
    with lecture(failing) as room:
        presenter, found = new_debugger(room.url), []
        phone = new_debugger(room.url, size=(390, 844), has_touch=True)
        phone.page.goto(f"{room.url}/join")
        found += serious(phone)
        presenter.page.goto(room.link)
        presenter.press("q")
        expect(presenter.page.locator(".qr")).to_be_visible()
        found += serious(presenter)
        presenter.open("batching", "at=1.Edit~sync.22")
        expect(phone.page.locator(".struck").first).to_be_visible()
        found += serious(phone)
        phone.page.get_by_role("button", name="Explore alone").tap()
        phone.settled()
        found += serious(phone)
        httpx.post(f"{room.url}/lab/run?creatures=1000", headers={"Cookie": room.cookie}, trust_env=False)
        for path in ("/", "/lab", "/scene/nothing"):
            presenter.page.goto(room.url + path)
            if path == "/lab":
                expect(presenter.page.locator("#results canvas").first).to_be_visible(timeout=120_000)
            found += serious(presenter)
        for path in ("/", "/scene/stale-rows?commands=immediate&at=1.Heal.11&tour-stop=3"):
            phone.page.goto(room.url + path)
            phone.page.wait_for_selector("h3, .caption")
            found += serious(phone)
        assert "404" in presenter.errors.pop()
        phone.page.goto("about:blank")
    assert found == []


def test_a_flecs_world(new_debugger, tmp_path):
    with serving(write_world(tmp_path, harbour())) as server:
        debugger = new_debugger(server)
        debugger.open("world")
        expect(debugger.page.locator(".verdict")).to_be_visible()
        assert serious(debugger) == []
        debugger.page.goto("about:blank")


def test_an_export(new_debugger, tmp_path):
    path, options = tmp_path / "out.html", ["--frames=1", "--set=commands=staged", "--set=hierarchy=childof"]
    exported("commands", path, *options)
    reader = new_debugger()
    reader.open_file(path)
    reader.press("t", "y")
    assert serious(reader) == []


@pytest.mark.parametrize("theme", RULES)
def test_poor_contrast_in_one_theme_is_found(debugger, theme):
    debugger.open("tables")
    colour = "#eee" if theme == "light" else "#222"
    debugger.page.locator("h1").evaluate("(title, colour) => { title.style.color = colour; }", colour)
    assert [found[1:3] for found in serious(debugger)] == [(theme, "color-contrast")]
