"""Finding a moment in 1,000 recorded frames of the game: from an action until its result is painted."""

import random
import time

import numpy as np
from playwright.sync_api import sync_playwright

from ecstep import World, record
from ecstep.server.teaching.lessons import game
from ecstep.storage.names import unnamed_label

from ..support.browser import launch
from .debugger import running_server
from .harness import Result

FRAMES = 1_000

# Sends each list of actions as the page's controls do, and times it until the next picture.
ACT = """async (requests) => {
  const main = document.querySelector("[src$='/main.js']").src;
  const { act } = await import(new URL("shell/controls.js", main));
  const root = document.getElementById("debugger");
  const times = [];
  for (const actions of requests) {
    await new Promise((resolve) => setTimeout(resolve, 40));
    const start = performance.now();
    for (const action of actions) act(action);
    do await new Promise((resolve) => setTimeout(resolve));
    while (root.hasAttribute("aria-busy"));
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    times.push(performance.now() - start);
  }
  return times;
}"""


def _set(**options):
    return [{"do": "set", "name": name.replace("_", "-"), "value": value} for name, value in options.items()]


def _a_gun():
    """The number of a gun, which moves in every frame."""
    world = World()
    recording = record(world)
    game.scene(world)
    return unnamed_label(max(entity for entity, name in recording.catalog.names.items() if name == "Gun"))


def long_run():
    frames, gun = random.Random(1).sample(range(1, FRAMES + 1), 100), _a_gun()
    with running_server() as (_, url), sync_playwright() as playwright:
        page = launch(playwright).new_page(viewport={"width": 1280, "height": 720})
        page.goto(f"{url}/scene/game")
        page.wait_for_selector("#debugger:not([aria-busy])")

        def seconds(*actions):
            return page.evaluate(ACT, [actions])[0] / 1000

        seconds({"do": "jump", "frame": FRAMES})
        times = page.evaluate(ACT, [[{"do": "jump", "frame": frame}] for frame in frames])
        yield Result("Go to one of 1,000 recorded frames of the game, p95", np.percentile(times, 95), "ms")
        yield Result("The same, the slowest of 100", max(times), "ms")

        seconds({"do": "jump", "frame": FRAMES}, {"do": "break", "on": "value", "name": "Position.x > 1e9"})
        searched = seconds({"do": "continue", "forward": False})
        assert "back to frame 0" in page.locator("#status").inner_text()
        yield Result("A value breakpoint on Position.x, through all 1,000 frames", searched, "s")

        shown = seconds(*_set(inspect_entity=gun, inspect_field="Position.x", show_tool="history"))
        start = time.perf_counter()
        page.wait_for_selector("#searching", state="detached")
        shown += time.perf_counter() - start
        assert page.locator("#field-plot canvas").count() == 1
        assert "not searched" not in page.locator("#tool").inner_text()
        yield Result("The history and plot of a field that each of the 1,000 frames writes", shown, "s")


JOBS = [long_run]
