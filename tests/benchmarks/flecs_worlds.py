"""Opening a world that flecs saved: the time and memory of the command, and the time to the page."""

import json
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from ..support.flecs import AT_ORIGIN, BUILT_IN, entity, fleets, write_world
from ..support.server import open_tab
from .debugger import running_server
from .harness import Result, command_cost


def _write(make, count, folder):
    return write_world(Path(folder), make(count), f"{make.__name__}-{count}")


def loners(count):
    """The worst case: each entity has a table of its own."""
    pairs = ({"Follows": f"#{1_000 + (n + 1) % count}"} for n in range(count))
    return [*BUILT_IN, *(entity(1_000 + n, pairs=one, components=AT_ORIGIN) for n, one in enumerate(pairs))]


def _inspect(path):
    return command_cost("inspect", str(path), "--query", "Position")


def _to_page(path):
    """Seconds until the tables are shown, and until the report is."""
    start = time.perf_counter()
    with running_server(path) as (_, url), open_tab(url, f"/scene/{path.stem}") as tab:
        reply, shown = tab.opened, time.perf_counter() - start
        while "What splits the tables" not in reply["content"]:
            reply = json.loads(tab.websocket.recv(timeout=120))
        return shown, time.perf_counter() - start


def flecs_worlds():
    if sys.platform == "win32":
        return
    with TemporaryDirectory() as folder:
        worlds = (fleets, 100), (fleets, 100_000), (fleets, 400_000), (loners, 100_000)
        with ProcessPoolExecutor(1) as pool:  # a child starts with its parent's peak size, so keep that low
            *paths, worst = [pool.submit(_write, *world, folder).result() for world in worlds]
        idle, (seconds, megabytes), larger = map(_inspect, paths)
        shown, reported = _to_page(paths[1])
        yield Result("A flecs world of 100,000 entities in 39,000 tables: command to page", shown, "s")
        yield Result("The same, until the report is on the page", reported, "s")
        yield Result("The same, `ecstep inspect` with all cures", seconds, "s")
        yield Result("The same, its peak memory", megabytes, "MB")
        for what, position, base in (("time", 0, seconds), ("memory", 1, megabytes)):
            growth = (larger[position] - idle[position]) / (base - idle[position]) / 4
            yield Result(f"Four times the entities: {what} for each", growth, "× as much")
        yield Result("100,000 entities in 100,000 tables: command to page", _to_page(worst)[0], "s")
        yield Result("The same, `ecstep inspect` with all cures", _inspect(worst)[0], "s")


JOBS = [flecs_worlds]
