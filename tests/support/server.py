"""A real server on a loopback port, in a thread of this process."""

import json
import re
import threading
import time
import zlib
from base64 import b64decode
from contextlib import contextmanager, suppress
from html import unescape
from textwrap import dedent
from types import SimpleNamespace

import httpx
import uvicorn
from websockets.sync.client import connect

from ecstep.server.cli.serve import listen
from ecstep.server.room.access import Access
from ecstep.server.runner.runs import Runs
from ecstep.server.teaching.library import Library
from ecstep.server.web.app import create_app
from ecstep.server.web.server import configured

from .command import ecstep_here, ecstep_process

wished_ports = []  # for the next server that names none, if it is free


def _listener(port):
    if wished_ports and not port:
        with suppress(SystemExit):
            return listen("127.0.0.1", wished_ports.pop())
    return listen("127.0.0.1", port)


@contextmanager
def serving(*files, port=0, access=None, runs=None, archive=None, **limits):
    """Yields the address."""
    server = uvicorn.Server(
        configured(create_app(Library(*files), runs or Runs(**limits), access, archive=archive))
    )
    with _listener(port) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        while thread.is_alive() and not server.started:
            time.sleep(0.01)
        try:
            yield address
        finally:
            server.should_exit = True
            thread.join()


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)


def cookie_for(presenter_link):
    """There is no TLS to verify, and loading the certificates takes longer than the request."""
    return httpx.get(presenter_link, trust_env=False, verify=False).headers["set-cookie"].partition(";")[0]


@contextmanager
def lecture(*files, proxies=(), **options):
    """A room on loopback: its address, the presenter's link, and the cookie that this gives."""
    access = Access(has_room=True, proxies=proxies)
    with serving(*files, access=access, **options) as url:
        link = access.own_url(int(url.rpartition(":")[2]), "/")
        yield SimpleNamespace(url=url, link=link, cookie=cookie_for(link))


def write_scene(folder, source, name="mine"):
    path = folder / f"{name}.py"
    path.write_text(dedent(source).lstrip("\n"), encoding="utf-8")
    return path


def ecstep(*arguments, **options):
    """With options of subprocess.run, it gets a process of its own."""
    return ecstep_process(*arguments, **options) if options else ecstep_here(*arguments)


def exported(scene, output, *options):
    ecstep("export", scene, "-o", output, *options).check_returncode()
    return output


def data_in(export):
    return json.loads(zlib.decompress(b64decode(re.search(r'id="export-data">([^<]*)', export)[1])))


def panels_in(reply):
    return dict(re.findall(r'hx-target="#([\w-]+)"[^>]*>(.*?)</hx-partial>', reply["content"], re.DOTALL))


def text_of(html):
    return " ".join(unescape(re.sub(r"<[^>]*>", "", html)).split())


def decoded(message):
    return json.loads(zlib.decompress(message) if isinstance(message, bytes) else message)


class Tab:
    """Speaks to the socket as the page does."""

    def __init__(self, websocket):
        self.websocket = websocket

    def raw(self, data):
        self.websocket.send(data)
        return self.reply()

    def reply(self):
        while "progress" in (reply := decoded(self.websocket.recv(timeout=60))):
            pass
        return reply

    def do(self, action, **details):
        return self.raw(json.dumps({"actions": [{"do": action, **details}]}))

    def step(self, unit="event", forward=True):
        """Returns the `at` of the new address."""
        return self.do("step", unit=unit, forward=forward)["address"].rpartition("at=")[2]


@contextmanager
def open_tab(server, address=None, cookie=None):
    url, headers = f"ws{server.removeprefix('http')}/ws", {"Cookie": cookie} if cookie else None
    with connect(url, origin=server, proxy=None, max_size=None, additional_headers=headers) as websocket:
        tab = Tab(websocket)
        if address:
            tab.opened = tab.do("open", address=address)
        yield tab


def write_files(folder, texts):
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder
