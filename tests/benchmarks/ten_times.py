"""The tools at ten times the frames: their time should grow in proportion, and their memory not at all."""

import json
import sys
import time
from pathlib import Path

import numpy as np
import psutil

from ..support.server import decoded, open_tab, panels_in
from .debugger import running_server
from .harness import Result, command_cost

MOST_MEGABYTES = 450
SCENES = [
    ("many small steps", "anthill", 300, "Queen", "Purse.gold"),
    ("100,000 entities", "swarm", 100, "#500", "Position.x"),
]


def _file(name):
    return Path(__file__).with_name(f"{name}.py")


def check_ten_times():
    for what, name, frames, *_ in SCENES if sys.platform != "win32" else ():
        (short, _), (long, megabytes) = (
            command_cost("check", str(_file(name)), "--frames", str(count), "--ignore", "unobserved-write")
            for count in (frames, 10 * frames)
        )
        yield Result(f"`check` of {what}: {10 * frames:,} frames against {frames:,}", long / short, "×")
        yield Result("The same, its peak memory", megabytes, "MB")


def _search_to_the_end(tab, tool, server):
    """Step back each time that the page is told of progress. Yield its seconds and the server's size."""
    shown = panels_in(tab.do("set", name="show-tool", value=tool))
    while "<progress" in shown["tool"]:
        shown |= panels_in(decoded(tab.websocket.recv(timeout=60)))
        time.sleep(0.5)  # so that the search is under way again
        start = time.perf_counter()
        tab.websocket.send(json.dumps({"actions": [{"do": "step", "unit": "event", "forward": False}]}))
        while "progress" in (reply := decoded(tab.websocket.recv(timeout=60))):
            shown |= panels_in(reply) if "content" in reply else {}
        yield time.perf_counter() - start, server.memory_info().rss / 2**20
        shown |= panels_in(reply)


def tools_in_long_runs():
    for what, name, frames, entity, field in SCENES:
        with running_server(_file(name)) as (process, url), open_tab(url) as tab:
            tab.do("open", address=f"/scene/{name}?at={10 * frames}")
            tab.do("set", name="inspect-entity", value=entity)
            tab.do("set", name="inspect-field", value=field)
            server = psutil.Process(process.pid)
            samples = [
                one for tool in ("history", "findings") for one in _search_to_the_end(tab, tool, server)
            ]
        seconds, megabytes = zip(*samples, strict=True)
        work = f"A step while History and Findings search {10 * frames:,} frames of {what}, p95"
        yield Result(work, 1000 * np.percentile(seconds, 95), "ms")
        yield Result("The same, the server's largest size", max(megabytes), "MB")


JOBS = [check_ten_times, tools_in_long_runs]
