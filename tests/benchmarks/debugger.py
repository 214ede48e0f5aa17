"""The running product: the time from a key to the painted page, and the server's memory."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import sync_playwright

from ..support.browser import launch
from ..support.server import open_tab
from .harness import Result

SWARM = Path(__file__).with_name("swarm.py")
OUTPOST = Path(__file__).parents[1] / "support" / "outpost.py"
SORTED_MATCHES = "show-tool=query&ask-query=Position.x != nan, Position&sort-query=-Position.y"
SETTLED = "#debugger:not([aria-busy]):not(:has([data-reading], .searching))"

# From the key event until the step has changed and the browser has drawn the next picture.
PRESS = """async (keys) => {
  const root = document.getElementById("debugger");
  const times = [];
  for (const key of keys) {
    await new Promise((resolve) => setTimeout(resolve, 40));
    const swapped = new Promise((done) => root.addEventListener("htmx:after:swap", done, { once: true }));
    const start = performance.now();
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    await swapped;
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    times.push(performance.now() - start);
  }
  return times;
}"""


@contextmanager
def running_server(file=SWARM, *options):
    """Yields its process and its address; with --share, the presenter's link."""
    command = [sys.executable, "-m", "ecstep.server", str(file), "--port", "0", "--no-browser", *options]
    with (
        TemporaryDirectory() as data,  # for the votes, which are no lecture's
        subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, env={**os.environ, "XDG_DATA_HOME": data}
        ) as process,
    ):
        try:
            yield process, re.search(r"http://[\d.:]+(/presenter\S+)?", process.stdout.readline())[0]
        finally:
            process.terminate()


def keys():
    arrows = ["ArrowRight"] * 100 + ["ArrowLeft"] * 50
    largest = "fragmentation?units=100000&parents=10000"
    views = [
        ("the commands lesson", "commands", arrows),
        ("100,000 entities, all written each frame", "swarm", arrows),
        ("the same, all in a sorted table of matches", f"swarm?{SORTED_MATCHES}", arrows),
        ("100,000 entities in 10,000 tables", largest, arrows),
        ("100,000 entities under 10,000 Parents", f"{largest}&hierarchy=parent", arrows),
        ("a whole new frame of 10,000 tables", largest, ["f"] * 20),
    ]
    with running_server() as (_, url), sync_playwright() as playwright:
        page = launch(playwright).new_page(viewport={"width": 1280, "height": 720})
        for what, view, presses in views:
            page.goto(f"{url}/scene/{view}")
            page.wait_for_selector("#debugger:not([aria-busy]):not(:has(.measuring))", timeout=120_000)
            yield Result(
                f"Key to painted page, p95: {what}", np.percentile(page.evaluate(PRESS, presses), 95), "ms"
            )


def schedule():
    """ECSTEP_BENCHMARK_TRACE names a real game's trace, in place of the outpost."""
    path = Path(os.environ.get("ECSTEP_BENCHMARK_TRACE") or OUTPOST)
    moves = {"by event": ["ArrowRight"] * 100, "by system": ["s"] * 100, "by frame": ["f"] * 40}
    with running_server(path) as (_, url), sync_playwright() as playwright:
        page = launch(playwright).new_page(viewport={"width": 1366, "height": 768})

        def show(query):
            page.goto(f"{url}/scene/{path.stem}?{query}")
            page.wait_for_selector(SETTLED, timeout=600_000)

        show("at=300&show-tool=findings")  # so that no frame is run, read or searched on the clock
        for what, presses in moves.items():
            times = {"true": [], "false": []}
            for is_open in ("true", "false", "false", "true"):
                show(f"at=250&show-schedule={is_open}")
                times[is_open] += page.evaluate(PRESS, presses)
            shown, closed = (np.percentile(one, 95) for one in times.values())
            yield Result(f"Key to painted page, p95: {path.name} with its schedule, {what}", shown, "ms")
            yield Result("The same, against the page without the schedule", shown / closed, "×")


def memory():
    """Reads /proc, so it runs on Linux alone."""

    def megabytes(process, field):
        return int(re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1024

    if sys.platform != "linux":
        return
    with running_server() as (process, url), open_tab(url, "/scene/commands") as tab:
        idle = megabytes(process, "VmRSS")
        tab.do("open", address="/scene/swarm")
        assert [tab.step("frame") for _ in range(1000)][-1] == "1001.start.0"
        grown = megabytes(process, "VmHWM") - idle
    yield Result("Play 100,000 entities for 1,000 frames: the server's peak growth", grown, "MB")


JOBS = [keys, schedule, memory]
