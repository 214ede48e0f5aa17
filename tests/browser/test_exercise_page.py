from playwright.sync_api import expect

from support.exercises import SOLUTIONS, source_of
from support.server import serving, write_scene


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
