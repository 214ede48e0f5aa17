"""Drive the debugger's page as a viewer would, and read what it shows."""

import json
import os
import shutil
from types import SimpleNamespace

from playwright.sync_api import Page, expect, sync_playwright

# The headless shell has no browser interface to draw, so it needs less than half the processor time.
BROWSER_NAMES = (
    "chromium-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
)
# A request to any other host fails, which the page logs as an error.
LOOPBACK_ONLY = ("--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")

WAIT_UNTIL_SETTLED = """async () => {
  const root = document.getElementById("debugger");
  const deadline = Date.now() + 100_000;
  while (root.hasAttribute("aria-busy")) {
    if (Date.now() > deadline) throw new Error("The page is still busy after 100 s.");
    await new Promise((resolve) => {
      const watcher = new MutationObserver(done);
      const timer = setTimeout(done, 1000);
      function done() {
        watcher.disconnect();
        clearTimeout(timer);
        setTimeout(resolve);
      }
      watcher.observe(root, { attributeFilter: ["aria-busy"] });
    });
  }
  // Text that needs a font starts to load it only when it is laid out, and moves when the font arrives.
  root.getBoundingClientRect();
  await document.fonts.ready;
}"""
READ_SCREEN = """() => {
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const text = (element) => element?.innerText.replace(/\\s+/g, " ").trim() ?? "";
  const by = (selector, key, value) =>
    Object.fromEntries(all(selector).map((e) => [e.dataset[key], value(e)]));
  const values = (row) => all(".cell > span", row).map(text);
  return {
    step: Number(document.querySelector("[data-step]").dataset.step),
    at: new URLSearchParams(location.search).get("at"),
    where: text(document.querySelector(".where")),
    caption: text(document.querySelector(".caption p")),
    line: text(document.querySelector(".line[aria-current] code")),
    tables: by("[data-table]", "table", (card) => all("[data-entity]", card).map((e) => e.dataset.entity)),
    values: by("[data-entity]", "entity", values),
    sparse: by("[data-member]", "member", values),
    children: by("[data-children-of]", "childrenOf", (family) => all(".pill", family).map(text)),
    commands: all("[data-command]").map((command) => command.dataset.command),
    batch: all("#queue .group.active .command").map((command) => text(command.querySelector(".what"))),
    struck: all("#queue .struck").map(text),
    changed: all("#stage .changed").map(text),
    ghosts: all("#stage .ghost").map((row) => text(row.querySelector(".entity > span"))),
    cursor: text(document.querySelector("#stage .cursor .index")),
    holes: all("#stage .hole").length,
    counts: by("[data-count]", "count", text),
  };
}"""
_PRESS_EACH = """async (keys, settle, readScreen, until, reading) => {
  const read = () => ({ ...readScreen(), reading: reading() });
  const screens = [read()];
  document.documentElement.style.opacity = 0; // it is still laid out, but not painted
  for (const name of keys) {
    if (until(screens.at(-1))) break;
    const key = { key: name.replace("Shift+", ""), shiftKey: name.startsWith("Shift+") };
    document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { ...key, bubbles: true }));
    await settle();
    screens.push(read());
  }
  document.documentElement.style.opacity = "";
  return JSON.stringify(screens);
}"""


def launch(playwright, *flags):
    """A Chromium on PATH, else Playwright's own. Without either this fails: nothing is skipped."""
    on_path = next(filter(None, map(shutil.which, BROWSER_NAMES)), None)
    return playwright.chromium.launch(
        executable_path=os.environ.get("ECSTEP_CHROMIUM", on_path),
        args=["--disable-gpu", *flags],
        ignore_default_args=["--hide-scrollbars"],
    )


class Debugger:
    def __init__(self, page, server):
        self.page = page
        self.server = server
        self.errors = []
        self._listeners = {}
        self._on("console", lambda said: said.type in ("error", "warning") and self.errors.append(said.text))
        self._on("pageerror", lambda error: self.errors.append(str(error)))

    def _on(self, event, listener):
        if event in self._listeners:
            self.page.remove_listener(event, self._listeners[event])
        self._listeners[event] = listener
        Page.on(self.page, event, listener)  # not page.on, after which a lent tab is not used again

    def allow_only(self, *starts):
        """Any other request becomes an error. Watching is dear, and a served page has LOOPBACK_ONLY."""
        self._on("request", lambda request: request.url.startswith(starts) or self.errors.append(request.url))

    def stop_listening(self):
        for event, listener in self._listeners.items():
            self.page.remove_listener(event, listener)

    def open(self, scene, query=""):
        self.page.goto(f"{self.server}/scene/{scene}?{query}")
        return self.settled()

    def open_file(self, path, view=""):
        self.allow_only(path.as_uri())
        self.page.goto(path.as_uri() + view)
        return self.settled()

    def go(self, scene, query=""):
        """In the same page, as the browser's Back button would."""
        move = "(url) => { history.pushState(null, '', url); dispatchEvent(new PopStateEvent('popstate')); }"
        self.page.evaluate(move, f"/scene/{scene}?{query}")
        return self.settled()

    def settled(self):
        read = f"() => ({WAIT_UNTIL_SETTLED})().then({READ_SCREEN}).then(JSON.stringify)"
        return SimpleNamespace(**json.loads(self.page.evaluate(read)))

    def screen(self):
        return SimpleNamespace(**self.page.evaluate(READ_SCREEN))

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        return self.settled()

    def click(self, name, role="button"):
        self.page.get_by_role(role, name=name, exact=True).click()
        return self.settled()

    def show_all_tools(self):
        """In a lesson, which hides those that it has not introduced."""
        for button in self.page.locator("#all-tools[aria-pressed=false]").all():
            button.click()

    def expect_step(self, step):
        expect(self.page.locator("[data-step]")).to_have_attribute("data-step", str(step))

    def press_each(self, keys, until="() => false", reading="() => {}"):
        """The screen now and after each key, up to the first that fulfils `until`.

        What the function `reading` gives becomes a screen's `reading`. The page presses the keys itself,
        which is half the work. So they reach its listeners, but do not type, scroll or move the focus.
        """
        parts = ", ".join([WAIT_UNTIL_SETTLED, READ_SCREEN, until, reading])
        screens = self.page.evaluate(f"(keys) => ({_PRESS_EACH})(keys, {parts})", keys)
        return [SimpleNamespace(**screen) for screen in json.loads(screens)]

    def walk(self, frames, reading="() => {}"):
        """The screens of each frame, event by event."""
        is_past = f"(screen) => screen.where.split(' ')[1] > {frames}"
        walked = self.press_each(["ArrowRight"] * 1000, is_past, reading)
        assert [screen.step for screen in walked] == list(range(walked[0].step, walked[0].step + len(walked)))
        assert frame_of(walked[-1]) > frames
        return {frame: [one for one in walked if frame_of(one) == frame] for frame in range(1, frames + 1)}

    def step_until(self, text):
        if text not in (screen := self.press("ArrowRight")).caption:
            says_it = f"(screen) => screen.caption.includes({json.dumps(text)})"
            screen = self.press_each(["ArrowRight"] * 200, says_it)[-1]
        assert text in screen.caption
        return screen


def frame_of(screen):
    return int(screen.where.split()[1])


def saying(screens, text):
    return [screen for screen in screens if text in screen.caption]


if __name__ == "__main__":  # run.py's check that a Chromium starts
    with sync_playwright() as started:
        launch(started).close()
