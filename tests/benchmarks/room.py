"""A lecture hall on loopback. The presenter is timed here, and the crowd plays in a process of its own."""

import asyncio
import gc
import json
import multiprocessing
import os
import random
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import httpx
import numpy as np
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed

from ecstep.server.room.limits import MOST_VIEWS_ASKED
from ecstep.server.teaching.library import LESSON_ORDER
from ecstep.server.views.scripts import scripts_of
from ecstep.server.views.static_files import FOLDER as STATIC
from ecstep.server.web.server import allow_many_sockets

from ..support.quiz import QUIZ
from ..support.server import cookie_for, decoded, open_tab, write_scene
from .debugger import SWARM, running_server
from .harness import Result

STEPS, PAUSE_SECONDS = 60, 0.25
ASSETS = [
    *("base.css", "scene.css", "logo.svg"),
    *(*scripts_of("web"), "room/guest.js"),
    *(f"vendor/{path.name}" for path in (STATIC / "vendor").iterdir() if path.suffix in (".js", ".woff2")),
]
FOLLOW = json.dumps({"actions": [{"do": "follow"}]})


async def follow(url, arrivals, ready, chance):
    """It asks for views as static/web/socket.js does."""
    async with connect(url, proxy=None, max_size=None, open_timeout=60) as guest:
        await guest.send(FOLLOW)
        await guest.recv()
        ready()
        while True:
            count = chance.randint(2, MOST_VIEWS_ASKED)
            await guest.send(json.dumps({"say": "send-views", "count": count}))
            for _ in range(count):
                arrivals.append((await guest.recv(), time.monotonic()))


async def stall(url, ready):
    """Keeps asking, and never reads, as behind a dead access point, only worse."""
    raw = socket.socket()
    raw.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    raw.connect(("127.0.0.1", urlsplit(url).port))
    async with connect(url, sock=raw, proxy=None, ping_interval=None, close_timeout=0) as guest:
        guest.transport.pause_reading()
        ready()
        with suppress(ConnectionClosed):
            while True:
                await guest.send(FOLLOW)
                await asyncio.sleep(PAUSE_SECONDS)


async def reconnect(url, ready, chance):
    ready()
    while True:
        await asyncio.sleep(chance.uniform(0, 2))
        async with connect(url, proxy=None, max_size=None) as guest:
            await guest.send(FOLLOW)
            await guest.recv()
            guest.transport.abort()


async def load_page(url, loads, ready):
    """All that a phone fetches when it scans the code, over six connections, as a browser would."""
    connections = asyncio.Semaphore(6)

    async def fetch(path):
        async with connections:
            reader, writer = await asyncio.open_connection("127.0.0.1", urlsplit(url).port)
            head = "Host: 127.0.0.1\r\nAccept-Encoding: gzip\r\nConnection: close"
            writer.write(f"GET {path} HTTP/1.1\r\n{head}\r\n\r\n".encode())
            assert (await reader.read()).startswith(b"HTTP/1.1 200"), path
            writer.close()

    ready()
    start = time.monotonic()
    await fetch("/join")
    await asyncio.gather(*(fetch(f"/static/{name}") for name in ASSETS))
    loads.append(time.monotonic() - start)


async def explore(url, waits, ready, chance):
    """About one action a second: mostly steps, and now and then a switch, a tool or another lesson."""

    def lesson():
        return {"do": "open", "address": f"/scene/{chance.choice(LESSON_ORDER)}"}

    def action():
        return chance.choices(
            [
                {"do": "step", "unit": "event", "forward": True},
                {"do": "step", "unit": "system", "forward": True},
                {"do": "set", "name": "commands", "value": chance.choice(["staged", "immediate"])},
                {"do": "set", "name": "hierarchy", "value": chance.choice(["childof", "parent"])},
                {"do": "set", "name": "show-tool", "value": chance.choice(["findings", "why", ""])},
                lesson(),
            ],
            [70, 15, 5, 4, 3, 3],
        )[0]

    async with connect(url, proxy=None, max_size=None, open_timeout=60) as guest:
        wanted = opening = lesson()
        ready()
        while True:
            start = time.monotonic()
            await guest.send(json.dumps({"actions": [wanted]}))
            while "progress" in (reply := decoded(await guest.recv())):
                pass
            waits.append((time.monotonic() - start, "error" in reply, wanted is opening))
            wanted = action()
            await asyncio.sleep(chance.uniform(0.5, 1.5))


async def play_crowd(url, pipe, following=0, stalled=0, reconnecting=0, exploring=0, loading=0):
    arrivals, waits, loads, seated, chance = [], [], [], [], random.Random(1)

    def ready():
        seated.append(None)

    parts = [follow(url, arrivals, ready, chance) for _ in range(following)]
    parts += [stall(url, ready) for _ in range(stalled)]
    parts += [reconnect(url, ready, chance) for _ in range(reconnecting)]
    parts += [explore(url, waits, ready, chance) for _ in range(exploring)]
    parts += [load_page(url, loads, ready) for _ in range(loading)]
    tasks = list(map(asyncio.create_task, parts))
    async with asyncio.timeout(60):
        for _ in iter(lambda: len(seated) == len(tasks), True):
            await asyncio.sleep(0.05)
    pipe.send("seated")
    await asyncio.to_thread(pipe.recv)
    await asyncio.wait_for(asyncio.gather(*tasks[len(tasks) - loading :]), 120)
    broken = [repr(task.exception()) for task in tasks if task.done() and task.exception()]
    addresses = {message: decoded(message)["followed"] for message in {message for message, _ in arrivals}}
    pipe.send(([(addresses[message], when) for message, when in arrivals], waits, loads, broken))
    os._exit(0)


def run_crowd(url, pipe, crowd):
    allow_many_sockets()
    gc.disable()  # each phone has a machine of its own, so the crowd's pauses are none of the room's
    asyncio.run(play_crowd(url, pipe, **crowd))


def wait_until_prepared(url, cookie):
    """A lecturer starts ecstep before the class comes. Returns the seconds that its runs took to make."""
    start, headers = time.monotonic(), {"Cookie": cookie}
    while "preparing" in httpx.get(f"{url}/fragments/attendance", headers=headers, trust_env=False).json():
        time.sleep(0.25)
    return time.monotonic() - start


def give_lecture(what, view="commands", is_cold=False, **crowd):

    with running_server(SWARM, "--share", "--host", "127.0.0.1") as (_, link):
        url = link.partition("/presenter")[0]
        cookie = cookie_for(link)
        preparing = None if is_cold else wait_until_prepared(url, cookie)
        with open_tab(url, f"/scene/{view}", cookie) as presenter:
            ours, theirs = multiprocessing.Pipe()
            arguments = f"ws{url.removeprefix('http')}/ws", theirs, crowd
            players = multiprocessing.get_context("spawn").Process(
                target=run_crowd, args=arguments, daemon=True
            )
            players.start()
            assert ours.poll(90) and ours.recv() == "seated"
            pressed, own = {}, []
            for _ in range(STEPS):
                time.sleep(PAUSE_SECONDS)
                start = time.monotonic()
                pressed[presenter.do("step", unit="event", forward=True)["address"]] = start
                own.append(time.monotonic() - start)
            time.sleep(1)
            ours.send("over")
            arrivals, waits, loads, broken = ours.recv()
            players.join()
    assert not broken, broken[0]
    yield Result(f"{what}: the presenter's step, p95", 1000 * np.percentile(own, 95), "ms")
    if following := crowd.get("following"):
        times = [[when for shown, when in arrivals if shown == address] for address in pressed]
        # A step that some follower skipped counts as never having arrived.
        last = [
            max(each) - start if len(each) == following else 1e3
            for each, start in zip(times, pressed.values(), strict=True)
        ]
        yield Result(f"{what}: key to the last follower, p95", 1000 * np.percentile(last, 95), "ms")
    if loads:
        yield Result(f"{what}: until the last has its page", max(loads), "s")
    if waits:
        seconds, refused, _ = zip(*waits, strict=True)
        first = [wait for wait, _, is_first in waits if is_first]
        yield Result(f"{what}: an explorer's action, median", 1000 * np.median(seconds), "ms")
        yield Result(f"{what}: an explorer's action, p95", 1000 * np.percentile(seconds, 95), "ms")
        yield Result(f"{what}: an explorer's first view, p95", 1000 * np.percentile(first, 95), "ms")
        yield Result(f"{what}: explorers' actions refused", 100 * np.mean(refused), "%")
        if preparing:
            yield Result(f"{what}: making the lessons' runs ahead", preparing, "s")


def room():
    yield from give_lecture("An empty room")
    yield from give_lecture("300 followers", following=300)
    yield from give_lecture(
        "300 followers, 50 stalled and 50 reconnecting", following=300, stalled=50, reconnecting=50
    )
    yield from give_lecture("300 followers of the fragmentation lesson", "fragmentation", following=300)
    yield from give_lecture("300 followers and 100 explorers", following=300, exploring=100)
    yield from give_lecture("300 phones loading the page at once", loading=300)


async def vote_all(url, count, seconds):
    """Seat the phones, let each vote at a random moment, and return how long each waited to be told."""
    chance, seated, go = random.Random(1), asyncio.Barrier(count), 0.0

    async def phone(number):
        nonlocal go
        async with connect(url, proxy=None, max_size=None, open_timeout=60) as guest:
            await guest.send(FOLLOW)
            poll = decoded(await guest.recv())["poll"]["id"]
            await guest.send(FOLLOW)
            await seated.wait()
            go = go or time.monotonic()
            await asyncio.sleep(go + chance.uniform(0, seconds) - time.monotonic())
            start = time.monotonic()
            await guest.send(json.dumps({"say": "vote", "poll": poll, "choice": number % 3}))
            while "vote" not in decoded(await guest.recv()):
                pass
            return time.monotonic() - start

    return await asyncio.gather(*map(phone, range(count)))


def vote(count=1000):
    allow_many_sockets()
    with TemporaryDirectory() as folder, ExitStack() as stack:
        scene = write_scene(Path(folder), QUIZ)
        _, link = stack.enter_context(running_server(scene, "--share", "--host", "127.0.0.1"))
        url, cookie = link.partition("/presenter")[0], cookie_for(link)
        presenter = stack.enter_context(open_tab(url, "/scene/mine?tour-stop=2-ask", cookie))
        waits = asyncio.run(vote_all(f"ws{url.removeprefix('http')}/ws", count, seconds=2))
        tally = presenter.do("click", forward=True)["poll"]["tally"]
    lost = sum(abs(len(range(choice, count, 3)) - votes) for choice, votes in enumerate(tally))
    what = f"{count:,} votes within 2 s"
    yield Result(f"{what}: lost or miscounted", lost, "votes")
    yield Result(f"{what}: until a phone is told, p95", 1000 * np.percentile(waits, 95), "ms")


def hall():
    yield from give_lecture("1,000 followers", following=1000)
    yield from vote()
    yield from give_lecture("100 explorers", exploring=100)
    yield from give_lecture("100 explorers, as soon as ecstep has started", is_cold=True, exploring=100)


def interrupt():
    """With a scene in an endless loop, the lab and an export under way, and guests waiting."""
    with TemporaryDirectory() as folder, ExitStack() as stack:
        scene = write_scene(Path(folder), "def scene(world):\n    while True: pass")
        process, link = stack.enter_context(running_server(scene, "--share", "--host", "127.0.0.1"))
        url, cookie = link.partition("/presenter")[0], cookie_for(link)
        for who in (cookie, *[None] * 20):
            tab = stack.enter_context(open_tab(url, cookie=who))
            tab.websocket.send(json.dumps({"actions": [{"do": "open", "address": "/scene/mine"}]}))
        client = stack.enter_context(httpx.Client(base_url=url, headers={"Cookie": cookie}, trust_env=False))
        client.post("/lab/run?creatures=1000000").raise_for_status()
        stack.enter_context(ThreadPoolExecutor()).submit(client.post, "/export", content="/scene/presence")
        time.sleep(3)
        start = time.monotonic()
        process.send_signal(signal.SIGINT)
        process.wait()
        seconds = time.monotonic() - start
    yield Result("Ctrl-C to the end of a busy server", seconds, "s")


JOBS = [room, hall, interrupt]
