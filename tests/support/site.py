"""Build a static site once, serve it as a plain host would, and drive it."""

import random
import threading
import time
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from subprocess import run
from sys import executable
from types import SimpleNamespace

from playwright.sync_api import expect

from .browser import Debugger
from .flecs import component, entity, harbour, write_world

PATH = "teaching/ecs 101"  # under which it is served
URL_PATH = "/teaching/ecs%20101/"
TIME_LIMIT = 3
TRACE = Path(__file__).parents[1] / "traces" / "missing_sync.trace"

COURSE = {
    "README.md": "# Week three\n\nShips and queues.\n",
    "1 fleet #1.py": '''\
from pathlib import Path

import shipyard


def scene(world):
    """The fleet"""
    Position = world.component("Position", x=int)
    for name in Path(__file__).with_name("names.txt").read_text().split():
        world.entity(name).set(Position, x=shipyard.FAR)

    @world.system("Position")
    def Sail(it):
        it[Position].x += 1
        print("Sailing")
''',
    "4-broken.py": """\
def scene(world): pass
def check(world): assert "the answer"
EXERCISE = dict(task=1 / 0, hints=["the answer"])
""",
    "shipyard.py": "FAR = 2**40\n",
    "names.txt": "Argo Nina\n",
    "_draft.py": "def scene(world): 'a secret draft'\n",
    "grades.csv": "a secret grade\n",
    "solutions/fleet.py": "def scene(world): 'a secret solution'\n",
}


def _write_course(folder):
    for name, text in COURSE.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    # Too large for the first download, by a remark that does not compress.
    padding = {"remark": random.Random(0).randbytes(300_000).hex()}
    world = [*harbour(), component(17, "Note", n="i32"), entity(900, "Buoy", doc=padding)]
    write_world(folder, world, "2-harbour")


def build(course, output, *options):
    arguments = [executable, "-X", "utf8", "-m", "ecstep.server", "site", *course, "-o", output, *options]
    return run(arguments, capture_output=True, encoding="utf-8", timeout=1200)


def shared_site(tmp_path_factory):
    """The first of pytest's workers to ask builds it, and the others wait for that."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if base.name.startswith("popen-gw") else base) / "site"
    try:
        folder.mkdir()
    except FileExistsError:
        while not (folder / "done").exists():
            time.sleep(0.2)
    else:
        try:
            _write_course(folder / "week3")
            built = build([folder / "week3"], folder / "host" / PATH, "--time-limit", str(TIME_LIMIT))
            (folder / "said").write_text(built.stderr + built.stdout, encoding="utf-8")
        finally:
            (folder / "done").touch()
    said = (folder / "said").read_text(encoding="utf-8")
    assert "for a first visit" in said, said
    return SimpleNamespace(host=folder / "host", folder=folder / "host" / PATH, said=said)


@contextmanager
def hosting(folder):
    """Python's own file server, which compresses nothing and sends no special headers."""
    host = SimpleNamespace(requests=[], sizes=[], is_down=False, has_engine=threading.Event())
    host.has_engine.set()

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            host.requests.append(self.path)
            if "/runtime-" in self.path:
                host.has_engine.wait()
            if not host.is_down:
                super().do_GET()

        def copyfile(self, source, output):
            host.sizes.append(len(content := source.read()))
            output.write(content)

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

        def handle_error(self, *_):
            """A tab that closes drops its connections."""

    with Server(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        host.url = f"http://127.0.0.1:{server.server_port}{URL_PATH}"
        threading.Thread(target=server.serve_forever).start()
        try:
            yield host
        finally:
            host.has_engine.set()
            server.shutdown()


class SiteTab(Debugger):
    def __init__(self, page, url):
        super().__init__(page, url)
        self.allow_only("http://127.0.0.1:", "blob:", "data:")
        self.editor = page.locator("[data-editor]")
        self.status = page.locator("#status")

    def open(self, scene, view=""):
        self.page.goto(f"{self.server}scene/{scene}/{view and '#'}{view}")
        return self.settled()

    def engine_ready(self):
        expect(self.page.locator("html")).not_to_have_attribute("data-engine", "loading")
        expect(self.page.locator("html")).to_have_attribute("data-engine", "ready")
        return self.settled()

    def go(self, scene, view=""):
        """In the same page, as a link of the menu would."""
        self.page.evaluate(
            """(href) => {
              const link = Object.assign(document.createElement("a"), { href });
              document.getElementById("debugger").append(link);
              link.click();
              link.remove();
            }""",
            f"../../scene/{scene}/#{view}",
        )
        return self.settled()

    def write(self, text):
        toggle = self.editor.get_by_role("button", name="Edit")
        if toggle.get_attribute("aria-expanded") == "false":
            toggle.click()
        self.editor.get_by_role("textbox").focus()
        self.page.keyboard.press("ControlOrMeta+a")
        self.page.keyboard.insert_text(text)

    def run(self, text):
        self.write(text)
        self.page.keyboard.press("Control+Enter")
        self.page.keyboard.press("Escape")
        return self.settled()

    def downloaded(self):
        with self.page.expect_download() as download:
            self.editor.get_by_role("button", name="Download").click()
        return download.value.suggested_filename, Path(download.value.path()).read_text(encoding="utf-8")

    def shared_link(self):
        self.editor.get_by_role("button", name="Share").click()
        field = self.page.get_by_label("The link")
        expect(field).to_be_visible()
        link = field.input_value()
        self.page.keyboard.press("Escape")
        expect(field).not_to_be_focused()
        return link

    def drop(self, name, content, others=()):
        transfer = self.page.evaluate_handle(
            """(files) => {
              const transfer = new DataTransfer();
              for (const [name, bytes] of files) transfer.items.add(new File([new Uint8Array(bytes)], name));
              return transfer;
            }""",
            [[name, list(content)] for name, content in [(name, content), *others]],
        )
        self.page.dispatch_event("body", "drop", {"dataTransfer": transfer})
