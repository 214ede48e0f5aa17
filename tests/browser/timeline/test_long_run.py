"""A run that is far larger than memory, and the way to a frame that takes long to reach."""

from playwright.sync_api import expect

from ecstep.server.runner.runs import Runs
from support.server import serving, write_scene

BUDGET = 2 * 2**20
EARLY_FAULT = """
    def scene(world):
        Position = world.component("Position", x=float)
        Health = world.component("Health", hp=float)
        world.spawn(10_000, Position)
        world.entity("Boss").set(Health, hp=1)
        frames = []

        @world.system("Position")
        def Move(it):
            it[Position].x += 1

        @world.system("Health")
        def Hurt(it):
            frames.append(None)
            if len(frames) == 2:
                it[Health].hp[0] = it[Health].hp[0] * 1e308 * 10
"""


def test_from_the_end_of_ten_budgets_back_to_the_warning_in_frame_2(new_debugger, tmp_path):
    runs = Runs(budget=BUDGET)
    with serving(write_scene(tmp_path, EARLY_FAULT), runs=runs) as server:
        debugger = new_debugger(server)
        page = debugger.page
        page.goto(f"{server}/scene/mine?inspect-entity=Boss&inspect-field=Health.hp&show-tool=history&at=300")
        expect(page.locator(".where")).to_contain_text("Frame 300step")
        (recording,) = (run.recording for run in runs._runs.values())
        assert recording.nbytes > 10 * BUDGET > 10 * recording.pages.held_bytes
        assert recording.outline.last_frame == 300

        assert debugger.click("Last change").at.startswith("2.Hurt.")
        step = debugger.screen().step
        expect(page.locator("#happenings [aria-current]")).to_contain_text("inf")
        page.get_by_role("tab", name="Findings").click()
        finding = page.locator('[data-finding="not-a-number"][aria-current="step"]')
        expect(finding.locator(".warning")).to_be_visible()
        expect(finding).to_contain_text("Boss")
        expect(finding.get_by_role("button", name=f"Go to step {step}", exact=True)).to_be_visible()
        expect(page.locator('[data-searched="all"]')).to_contain_text("frames 1 to 300")
        page.goto("about:blank")


def test_the_way_to_a_far_frame_is_given_up_by_a_button_a_key_or_going_elsewhere(debugger):
    page, status = debugger.page, debugger.page.locator("#status")
    button = status.get_by_role("button", name="Stop waiting")

    def go_to(frame):
        page.get_by_label("Go to frame").fill(str(frame))
        page.keyboard.press("Enter")

    debugger.open("commands", "show-strip=true&time-step=3&at=1.Move.1")
    for give_up in button.click, lambda: page.keyboard.press("Escape"):
        go_to(900_000_000)
        expect(status).to_contain_text("of 900,000,000")
        page.keyboard.press("ArrowRight")
        give_up()
        expect(status).to_have_text("You stopped waiting for frame 900,000,000.")
        assert debugger.settled().at == "1.Move.1"
    go_to(900_000_000)
    expect(button).to_be_visible()
    go_to(4)
    assert debugger.settled().at == "4.start.0"
    expect(status).to_be_hidden()
