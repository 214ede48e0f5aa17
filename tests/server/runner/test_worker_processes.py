"""Workers share nothing, whether they are forked or, as on Windows and macOS, each a new interpreter."""

import asyncio
import json
import os
import sys

import psutil
import pytest

from ecstep.server.runner import process, protocol
from ecstep.server.runner.process import WorkerProcess
from ecstep.server.runner.runs import Runs
from ecstep.server.teaching.library import Library
from support.server import write_scene

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="compares forks with new interpreters")

REPORT = """
    import json, os, random
    import numpy as np
    import ecstep, helper

    def scene(world): pass

    scene.__doc__ = json.dumps({
        "random": random.random(),
        "numpy": np.random.random(),
        "same": [hash("Ship"), hasattr(ecstep, "touched"), os.getsid(0) == os.getpid()],
        "helper": helper.VALUE,
        "nice": os.nice(0),
        "files": len(os.listdir("/proc/self/fd")),
        "id": os.getpid(),
    })
    ecstep.touched = True
"""


@pytest.fixture(params=["forked", "new"])
def either_way(request, monkeypatch):
    monkeypatch.setattr(process, "_FORKS", request.param == "forked")


async def loaded(path, **options):
    worker = await WorkerProcess.start(**options)
    worker.send(protocol.Load(str(path), 60, 2**30, 2**20))
    return worker, await worker.receive(60)


@pytest.mark.slow
@pytest.mark.usefixtures("either_way")
def test_each_worker_starts_clean_and_ends_when_it_is_closed(tmp_path):
    async def reports():
        workers = []
        for value in (0, 1):
            write_scene(tmp_path, f"VALUE = {value}", "helper")
            workers.append(await loaded(write_scene(tmp_path, REPORT), low_priority=bool(value)))
        await asyncio.gather(*(worker.close() for worker, _ in workers))
        await asyncio.gather(*(worker._process.wait() for worker, _ in workers))
        return [json.loads(reply.docstring) for _, reply in workers]

    first, second = asyncio.run(reports())
    assert first["random"] != second["random"] and first["numpy"] != second["numpy"]
    assert first["same"] == second["same"] and second["same"][1:] == [False, True]
    assert (first["helper"], second["helper"]) == (0, 1)
    assert (first["nice"], second["nice"]) == (os.nice(0), 19)
    assert first["files"] == second["files"]
    assert not psutil.pid_exists(first["id"]) and not psutil.pid_exists(second["id"])


@pytest.mark.usefixtures("either_way")
def test_a_worker_that_dies_gives_its_exit_code(tmp_path):
    async def last_words():
        worker, reply = await loaded(write_scene(tmp_path, "import os\nos._exit(7)"))
        await worker.close()
        return reply

    assert "(exit code 7)" in asyncio.run(last_words()).message


def test_a_second_run_is_no_fork_of_the_same_process_as_the_first(tmp_path):
    """Forks of one process would agree on the addresses of their objects, and hide a scene's use of them."""
    source = "import os\ndef scene(world):\n    world.entity(f'Child{os.getppid()}')\n"

    async def instability():
        runs = Runs()
        try:
            run = await runs.open(Library(write_scene(tmp_path, source)).find("mine"), {}, 1)
            await run.advance(1)
            return run.instability
        finally:
            await runs.close()

    assert "gives different events when it is run again" in asyncio.run(instability())


def test_a_fork_server_that_dies_takes_its_workers_along_and_is_replaced(tmp_path):
    path = write_scene(tmp_path, "import os\ndef scene(world): pass\nscene.__doc__ = str(os.getppid())")

    async def outcomes():
        orphan, first = await loaded(path)
        fork_server = psutil.Process(int(first.docstring))
        fork_server.kill()
        last_words = await orphan.receive(60)
        await asyncio.to_thread(os.waitid, os.P_PID, fork_server.pid, os.WEXITED | os.WNOWAIT)
        worker, second = await loaded(path)
        await asyncio.gather(orphan.close(), worker.close())
        return last_words.is_abrupt, first.docstring != second.docstring

    assert asyncio.run(outcomes()) == (True, True)
