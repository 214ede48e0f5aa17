"""The world view: how fast it plays, and how soon a key press shows in a picture of 100,000 entities."""

import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from ecstep import World, record

from ..support.browser import launch
from . import flock
from .debugger import PRESS, running_server
from .harness import Result

FRAMES = 400
# Counts the screen's refreshes that show a new frame, so a frame that is never painted does not count.
PLAY = """async (lastFrame) => {
  const frame = () => Number.parseInt(document.querySelector(".where").firstChild.data.replace(/\\D/g, ""));
  const start = performance.now();
  let [shown, painted] = [frame(), 0];
  document.getElementById("play-frames").click();
  while (shown < lastFrame) {
    await new Promise(requestAnimationFrame);
    painted += frame() !== shown;
    shown = frame();
  }
  document.getElementById("play-frames").click();
  return (1000 * painted) / (performance.now() - start);
}"""


def _open(playwright, url, marks):
    page = launch(playwright).new_page(viewport={"width": 1280, "height": 720})
    page.goto(url)
    page.wait_for_selector(f'#debugger:not([aria-busy]) [data-marks="{marks}"]', timeout=120_000)
    return page


def playing():
    world = World()
    recording = record(world)
    flock.scene(world)
    for _ in range(FRAMES):
        world.progress()
    with tempfile.TemporaryDirectory() as folder:
        recording.save(saved := Path(folder, "flock.ecstep"))
        for what, file in (("a recorded run", saved), ("a scene that runs as it plays", flock.__file__)):
            with running_server(file) as (_, url), sync_playwright() as playwright:
                rate = _open(playwright, f"{url}/scene/flock", 1000).evaluate(PLAY, FRAMES)
            yield Result(f"Play 1,000 entities with trails: {what}", rate, "frames a second")


def picture():
    arrows = ["ArrowRight"] * 100 + ["ArrowLeft"] * 50
    views = [
        ("all written each frame", "", arrows),
        ("one of them selected, coloured by a field", "inspect-entity=%2350&world-colour=Velocity.x", arrows),
        ("a whole new frame", "", ["f"] * 40),
    ]
    with running_server() as (_, url), sync_playwright() as playwright:
        for what, query, presses in views:
            page = _open(playwright, f"{url}/scene/swarm?{query}", 100_000)
            p95 = np.percentile(page.evaluate(PRESS, presses), 95)
            page.close()
            yield Result(f"Key to painted page, p95: a picture of 100,000 entities, {what}", p95, "ms")


JOBS = [playing, picture]
