"""Presenting is turned on and off faster than the browser enters and leaves the full screen."""

from playwright.sync_api import expect

HOLD_REPORTS = """() => {
  window.held = 0;
  addEventListener("fullscreenchange", (event) => {
    if (!event.isTrusted) return;
    event.stopImmediatePropagation();
    document.body.dataset.held = ++held;
  }, { capture: true });
}"""
# The browser's side, moved by hand. `finish` ends the oldest request, `report` sends the oldest
# fullscreenchange, and `leave` is the Escape that the browser keeps to itself.
PLAY_EVERY_ORDER = """async (length) => {
  const html = document.documentElement;
  let [isFull, isWanted, reports] = [false, false, 0];
  const requests = [];
  const change = (isOn) => { reports += isOn !== isFull; isFull = isOn; };
  const ask = (isOn) => () => new Promise((resolve) => requests.push(() => resolve(change(isOn))));
  Object.defineProperty(document, "fullscreenElement", { get: () => (isFull ? html : null) });
  [html.requestFullscreen, document.exitFullscreen] = [ask(true), ask(false)];
  const moves = {
    press: [() => true, () => {
      isWanted = !isWanted;
      document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "p", bubbles: true }));
    }],
    finish: [() => requests.length, () => requests.shift()()],
    report: [() => reports, () => { reports--; document.dispatchEvent(new Event("fullscreenchange")); }],
    leave: [() => isFull && isWanted && !requests.length, () => { isWanted = false; change(false); }],
  };
  const play = async (name) => {
    moves[name][1]();
    await new Promise((resolve) => setTimeout(resolve));
  };
  const drain = async () => {
    while (requests.length || reports) await play(requests.length ? "finish" : "report");
  };
  const [orders, wrong] = [[[]], []];
  for (const order of orders) {
    for (const name of order) await play(name);
    const possible = Object.keys(moves).filter((name) => order.length < length && moves[name][0]());
    orders.push(...possible.map((name) => [...order, name]));
    await drain();
    if (html.hasAttribute("data-present") !== isWanted || isFull !== isWanted) wrong.push(order.join(" "));
    if (wrong.length) break;
    if (isWanted) await play("press");
    await drain();
  }
  return { wrong, orders: orders.map((order) => order.join(" ")) };
}"""


def test_the_late_report_of_an_exit_does_not_end_the_next_presenting(debugger):
    page, full = debugger.page, debugger.page.locator("html:fullscreen")
    debugger.open("commands")
    page.evaluate(HOLD_REPORTS)
    for key, held in (("p", "1"), ("Escape", "2")):
        debugger.press(key)
        expect(page.locator("body")).to_have_attribute("data-held", held)
    page.evaluate("""addEventListener("keydown", () => {
      document.dispatchEvent(new Event("fullscreenchange"));
    }, { once: true })""")
    debugger.press("F5")
    expect(page.locator("html")).to_have_attribute("data-present", "")
    expect(full).to_be_attached()


def test_the_last_key_wins_in_every_order(debugger):
    debugger.open("tables")
    # Laying the page out some hundred times would be slow, and has no part in this.
    debugger.page.evaluate("document.body.hidden = true")
    played = debugger.page.evaluate(PLAY_EVERY_ORDER, 6)
    assert played["wrong"] == []
    assert {"press finish press finish press report", "press finish report leave press report"} <= set(
        played["orders"]
    )
