"""A static site on loopback: how soon it shows and is ready, how fast it steps, and what it transfers."""

import tempfile
from pathlib import Path
from statistics import median

import numpy as np
from playwright.sync_api import sync_playwright

from ecstep.server.teaching.curriculum import lesson_file

from ..support.browser import launch
from ..support.site import PATH, SiteTab, build, hosting
from .debugger import PRESS
from .harness import Result

VISITS = 3
NOTE_WHEN_READY = """new MutationObserver(() => {
  if (document.documentElement.dataset.engine === "ready") window.readyAt ??= performance.now();
}).observe(document, { subtree: true, attributeFilter: ["data-engine"] })"""
FIRST_PICTURE = "performance.getEntriesByName('first-contentful-paint')[0].startTime"
RERUN = """async () => {
  const root = document.getElementById("debugger");
  const start = performance.now();
  document.querySelector("[data-part=run]").click();
  while (root.hasAttribute("aria-busy")) await new Promise((resolve) => setTimeout(resolve, 1));
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  return performance.now() - start;
}"""


def _visit(context, url):
    """The tab, and the milliseconds until its first picture and until its engine has answered."""
    page = context.new_page()
    page.add_init_script(NOTE_WHEN_READY)
    page.goto(f"{url}scene/commands/")
    page.wait_for_selector("[data-engine=ready][data-offline=ready]", timeout=120_000)
    return SiteTab(page, url), page.evaluate(FIRST_PICTURE), page.evaluate("readyAt")


def _rerun(tab, lesson):
    tab.go(lesson, "at=2")
    times = []
    for number in range(5):
        tab.write(f"{lesson_file(lesson).read_text(encoding='utf-8')}# {number}\n")
        times.append(tab.page.evaluate(RERUN))
    return max(times) / 1000


def static_site():
    pictures, cold, warm = [], [], []
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        build([], Path(folder, PATH)).check_returncode()
        for visit in range(1, VISITS + 1):
            with hosting(folder) as host, launch(playwright) as browser:
                context = browser.new_context(viewport={"width": 1280, "height": 720})
                tab, picture, ready = _visit(context, host.url)
                tab.write("")
                tab.click("Reset")
                sent = sum(host.sizes)
                tab.page.close()
                tab, _, again = _visit(context, host.url)
                pictures.append(picture), cold.append(ready), warm.append(again)
                if visit < VISITS:
                    continue
                yield Result("Site: first picture of a lesson", median(pictures) / 1000, "s")
                yield Result("Site: engine ready, first visit", median(cold) / 1000, "s")
                yield Result("Site: engine ready, later visit", median(warm) / 1000, "s")
                yield Result("Site: transferred on a first visit, with the editor", sent / 1e6, "MB")
                for lesson in ("commands", "game"):
                    tab.go(lesson)
                    times = tab.page.evaluate(PRESS, ["ArrowRight"] * 100 + ["ArrowLeft"] * 50)
                    yield Result(f"Site: key to painted page, p95, {lesson}", np.percentile(times, 95), "ms")
                    yield Result(
                        f"Site: rerun after an edit, slowest of 5, {lesson}", _rerun(tab, lesson), "s"
                    )


JOBS = [static_site]
