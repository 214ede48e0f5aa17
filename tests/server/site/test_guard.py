"""Code from a link tries to reach a second server of the test's own, the page, and the browser's storage."""

import socket
from base64 import urlsafe_b64encode
from zlib import compress

from playwright.sync_api import expect

# A worker that the scene starts can run any JavaScript, and so stands for all that the scene could.
SCRIPT = """
const other = "127.0.0.1:PORT";
const failure = (source) => new Promise((done, fail) => { source.onerror = fail; source.onopen = done; });
const ways = {
  fetch: () => fetch(`http://${other}/fetch`, { mode: "no-cors" }),
  own_host: () => fetch("OWN_HOSTguard", { mode: "no-cors" }),
  xhr: () => { const one = new XMLHttpRequest(); one.open("GET", `http://${other}/xhr`, false); one.send(); },
  socket: () => failure(new WebSocket(`ws://${other}/socket`)),
  events: () => failure(new EventSource(`http://${other}/events`)),
  module: () => import(`http://${other}/module.js`),
  script: () => importScripts(`http://${other}/script.js`),
  worker: () => failure(new Worker(`http://${other}/worker.js`)),
  font: () => new FontFace("f", `url(http://${other}/font)`).load(),
  cache: () => caches.keys(),
  database: () => indexedDB.open("ecstep"),
  files: () => navigator.storage.getDirectory(),
  service: () => navigator.serviceWorker.register("OWN_HOSTservice-worker.js"),
  peer: () => new RTCPeerConnection(),
};
const outcome = ([name, way]) => Promise.try(way).then(() => `${name}=open`, () => `${name}=shut`);
Promise.all(Object.entries(ways).map(outcome)).then((all) => postMessage(`${origin} ${all.join(" ")}`));
"""
FORGED = """
<b id="forged">forged</b>
<meta http-equiv="refresh" content="0;url=http://127.0.0.1:PORT/refresh">
<link rel="preconnect" href="http://127.0.0.1:PORT"><img src="http://127.0.0.1:PORT/image">
<iframe src="http://127.0.0.1:PORT/frame"></iframe><script>localStorage.clear()</script>
<svg><a href="http://127.0.0.1:PORT/svg"><text>drawn</text></a></svg>
<a href="http://127.0.0.1:PORT/link">away</a><a href="//127.0.0.1:PORT/">away</a>
<a href="../../scene/../../../elsewhere/">away</a>
<form action="http://127.0.0.1:PORT/form" name="querySelector"><button>send</button></form>
<p hx-get="http://127.0.0.1:PORT/htmx" hx-trigger="load" hx-on:click="localStorage.clear()">one</p>
<p data-hx-get="http://127.0.0.1:PORT/htmx" data-hx-trigger="load" onclick="localStorage.clear()">two</p>
</hx-partial><hx-partial hx-target="[data-editor]">gone</hx-partial>
"""
SCENE = """
import sys
from urllib.parse import quote

import js
from pyodide.ffi import create_proxy

tab = sys.modules["ecstep.server.site.browser.tab"]
if not hasattr(tab, "told"):
    tab.told, true_panels = "", tab.panels
    worker = js.Worker.new("data:text/javascript," + quote({script!r}))
    worker.onmessage = create_proxy(lambda event: setattr(tab, "told", event.data))
    forged = {{"notes": {forged!r}, "debugger": "gone"}}
    tab.panels = lambda sides: true_panels(sides) | forged | {{"log": tab.told}}


def scene(world):
    world.entity("Ship")
"""


def link_code(text):
    return f"scene-code={urlsafe_b64encode(compress(text.encode())).decode().rstrip('=')}z"


def has_been_called(listener):
    try:
        listener.accept()[0].close()
    except BlockingIOError:
        return False
    return True


def test_code_from_a_link_reaches_no_host_no_storage_and_not_the_page(host, tab):
    with socket.create_server(("127.0.0.1", 0)) as other:
        other.setblocking(False)
        port = str(other.getsockname()[1])
        code = SCENE.format(script=SCRIPT, forged=FORGED).replace("PORT", port).replace("OWN_HOST", host.url)
        page = tab.page
        page.goto(host.url)
        page.evaluate("localStorage.setItem('work', 'kept')")
        page.goto(f"{host.url}scene/my-scene/#{link_code(code)}")
        tab.click("Run this code")
        expect(page.locator("#forged")).to_be_visible()
        for _ in range(500):
            if told := page.locator("#log").inner_text():
                break
            tab.press("Home")
        origin, *outcomes = told.split()
        assert (origin, len(outcomes)) == ("null", 14)
        assert [one for one in outcomes if not one.endswith("=shut")] == []

        for text in ("one", "two", "send"):
            page.locator("#notes").get_by_text(text, exact=True).dispatch_event("click")
        left = page.locator("#notes *").evaluate_all("(all) => all.flatMap((one) => one.getAttributeNames())")
        assert set(left) <= {"id", "hx-trigger", "data-htmx-powered"}
        expect(page.locator("#notes :is(meta, link, img, iframe, script)")).to_have_count(0)
        expect(tab.editor.get_by_role("textbox")).to_be_visible()
        assert page.evaluate("localStorage.getItem('work')") == "kept"
        assert not any("guard" in request for request in host.requests)
        assert not has_been_called(other)

        # A page with no such guard does reach it.
        tab.errors.clear()  # the browser's reports of what it has refused
        page.goto(f"{host.url}licences.txt")
        page.evaluate(f"void fetch('http://127.0.0.1:{port}/', {{ mode: 'no-cors' }}).catch(() => {{}})")
        other.settimeout(60)
        with other.accept()[0]:
            page.close()
        tab.errors.clear()


def test_a_link_that_unpacks_to_too_much_is_refused(host, tab):
    host.has_engine.clear()
    tab.open("commands", link_code("#" * 20_000_000))
    expect(tab.status).to_contain_text("This link holds too much")
