from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from support.exercises import SOLUTIONS, source_of
from support.server import exported, serving, write_scene


def test_hints_open_one_by_one_and_stay_open_until_a_save_solves_it(new_debugger, tmp_path):
    path = write_scene(tmp_path, source_of("late-launch"))
    with serving(path) as server:
        debugger = new_debugger(server)
        page = debugger.page
        debugger.open("mine")
        verdict, hints = page.locator("[data-verdict]"), page.locator(".hint > p:visible")
        expect(verdict).to_have_text("Not solved yet. After 3 frames Ship is at 10, not at 15.")
        for number in (1, 2):
            expect(hints).to_have_count(number - 1)
            expect(page.get_by_text(f"Hint {number + 1} of 3")).to_be_hidden()
            page.get_by_text(f"Hint {number} of 3").click()
        write_scene(tmp_path, source_of("late-launch", SOLUTIONS["late-launch"][0]), "next").replace(path)
        expect(verdict).to_have_text("Solved.")
        expect(hints).to_have_count(2)
        page.goto("about:blank")  # before its server goes


def test_solved_is_not_shown_while_newly_saved_code_runs(new_debugger, tmp_path):
    path = write_scene(tmp_path, source_of("late-launch", SOLUTIONS["late-launch"][0]))
    gate = tmp_path / "gate"
    waits = f"\nimport os, time\nwhile not os.path.exists({str(gate)!r}): time.sleep(0.02)\n"
    with serving(path) as server:
        debugger = new_debugger(server)
        debugger.open("mine")
        verdict = debugger.page.locator("[data-verdict]:visible")
        expect(verdict).to_have_text("Solved.")
        write_scene(tmp_path, source_of("late-launch") + waits, "next").replace(path)
        expect(debugger.page.locator("#status")).to_contain_text("Loading the scene")
        assert verdict.count() == 0
        expect(debugger.page.locator("#exercise")).to_have_attribute("data-cover", "Checking…")
        gate.touch()
        expect(verdict).to_contain_text("Not solved yet.")
        debugger.page.goto("about:blank")


def test_an_exported_exercise_has_its_verdict_and_hints(new_debugger, tmp_path):
    options = "--frames", "1", "--set", "commands=immediate", "--set", "hierarchy=childof"
    file = exported(write_scene(tmp_path, source_of("one-coin")), tmp_path / "out.html", *options)
    debugger = new_debugger()
    page = debugger.page
    page.route("**/handout", lambda route: route.fulfill(path=file))
    page.goto(f"{debugger.server}/handout")
    expect(page.locator("[data-verdict]")).to_have_text(
        "Not solved yet. There was 1 coin, and the purses hold 2."
    )
    expect(page.get_by_text("Hint 1 of 3")).to_be_visible()


def test_an_exercise_and_a_course_with_a_broken_file_are_accessible_and_fit_a_phone(new_debugger, tmp_path):
    write_scene(tmp_path, source_of("riders"), "1-" + "very-long-name" * 8)
    write_scene(tmp_path, "def scene(:", "2-broken")
    with serving(tmp_path) as server:
        for scheme in ("light", "dark"):
            page = new_debugger(server, size=(390, 844), color_scheme=scheme).page
            page.goto(server)
            assert Axe().run(page).generate_snapshot() == ""
            assert page.evaluate("document.documentElement.scrollWidth") <= 390
            page.get_by_role("link", name="Start the course").click()
            expect(page.locator("[data-verdict]")).to_be_visible()
            assert Axe().run(page, context=".panel.notes").generate_snapshot() == ""
            page.goto("about:blank")
