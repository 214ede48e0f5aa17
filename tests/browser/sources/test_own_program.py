"""Open your own scene or recording, and have it follow the file."""

import os
import subprocess
import sys

from playwright.sync_api import expect

from support.server import serving, write_scene

SCENE = """
from rules import push
def scene(world):
    Position = world.component("Position", x=int)
    world.entity("Ship").add(Position)
    @world.system("Position")
    def Move(it):
        push(it[Position])
"""


def test_saving_a_scene_or_its_helper_reloads_it_at_the_same_place(new_debugger, tmp_path):
    def save(source, name, times=iter(range(1, 99))):  # noqa: B008
        os.utime(write_scene(tmp_path, source, name), (0, next(times)))

    save("def push(position):\n    position.x += 1\n", "rules")
    with serving(write_scene(tmp_path, SCENE)) as server:
        debugger = new_debugger(server)
        page, cell = debugger.page, debugger.page.locator("[data-entity=Ship] .cell > span")
        screen = debugger.open("mine", "at=3.Move.2")
        assert (screen.line, screen.values) == ("position.x += 1", {"Ship": ["3"]})
        expect(page.locator("#code h2")).to_contain_text("rules.py")

        save("def push(position):\n    position.x += 5\n", "rules")
        expect(cell).to_have_text("15")
        save(SCENE + "oops(\n", "mine")
        expect(page.get_by_role("status")).to_contain_text("mine.py:8: SyntaxError")
        assert debugger.press("ArrowRight", "ArrowLeft").values == {"Ship": ["15"]}
        expect(page.get_by_role("status")).to_contain_text("This is still the old code. mine.py:8")
        save(SCENE.replace("push(it[Position])", "1 / 0"), "mine")
        expect(page.get_by_role("alert")).to_contain_text(
            "Move (mine.py:7): The system raised ZeroDivisionError"
        )
        assert debugger.screen().line == "1 / 0"
        save(SCENE.replace(".add(Position)", ".set(Position, x=100)"), "mine")
        expect(cell).to_have_text("115")
        assert debugger.screen().at == "3.Move.2"
        page.goto("about:blank")


def test_a_scene_with_unseeded_random_numbers_says_so(new_debugger, tmp_path):
    source = "import random\ndef scene(world):\n    world.entity(str(random.random()))\n"
    with serving(write_scene(tmp_path, source)) as server:
        debugger = new_debugger(server)
        debugger.open("mine")
        expect(debugger.page.get_by_role("alert")).to_contain_text("different events when it is run again")
        debugger.page.goto("about:blank")


def test_a_program_with_its_own_loop_is_recorded_and_opened_without_its_file(new_debugger, tmp_path):
    source = """
        from ecstep import World, record
        world = World()
        recording = record(world)
        Position = world.component("Position", x=int)
        world.entity("Ship").add(Position)
        @world.system("Position")
        def Move(it):
            it[Position].x += 2
        for _ in range(3):
            world.progress()
        recording.save("run.ecstep")
    """
    program = write_scene(tmp_path, source, "game")
    subprocess.run([sys.executable, program], cwd=tmp_path, check=True)
    program.unlink()
    with serving(tmp_path / "run.ecstep") as server:
        debugger = new_debugger(server)
        debugger.open("run")
        assert debugger.step_until("goes from 0 to 2").line == "it[Position].x += 2"
        end = debugger.press(*"fffff", "ArrowRight", "c")
        assert (end.caption.startswith("Frame 3 is over"), end.values) == (True, {"Ship": ["6"]})
        expect(debugger.page.get_by_role("button", name="Immediate")).to_have_count(0)
        debugger.page.goto("about:blank")
