"""Two faults of Windows, imitated by mocks so that they can be tested anywhere."""

import asyncio
import os
import socket
from asyncio.proactor_events import BaseProactorEventLoop
from unittest.mock import Mock

import pytest

from ecstep.server.web.windows_loop import skip_dropped_clients
from support.server import ecstep, write_scene

CONSOLE = """
import io, os, sys

class Console(io.RawIOBase):
    "Like a Windows console stream, it fails once its descriptor leads somewhere else."
    opened_on = os.fstat(2).st_ino

    def writable(self):
        return True

    def write(self, data):
        if os.fstat(2).st_ino != self.opened_on:
            raise OSError(22, "The handle is invalid")
        return os.write(2, data)

sys.stderr = sys.__stderr__ = io.TextIOWrapper(Console(), "utf-8", write_through=True)
"""


@pytest.mark.slow
def test_a_scene_that_prints_to_a_console_is_deterministic(tmp_path):
    (tmp_path / "site").mkdir()
    write_scene(tmp_path / "site", CONSOLE, "sitecustomize")
    source = """
        import sys
        def scene(world):
            for stream in (sys.stdout, sys.stderr, sys.__stderr__):
                print("Grüße from", type(stream.buffer).__name__, file=stream)
            world.entity("Ship")
    """
    result = ecstep(
        "check", write_scene(tmp_path, source), env={**os.environ, "PYTHONPATH": str(tmp_path / "site")}
    )
    assert (result.returncode, result.stderr) == (0, "Grüße from Console\n" * 3)


def windows_error(code):
    error = OSError(22, "from Windows")
    error.winerror = code
    return error


def serve(outcomes):
    """Run asyncio's own accept loop on these results of accept(). Who is served, and does it still listen?"""
    proactor, served = Mock(), []
    proactor.select.return_value = []
    loop = BaseProactorEventLoop(proactor)

    def accept(_listener):
        future = loop.create_future()
        if outcomes:
            outcome = outcomes.pop(0)
            future.set_exception(outcome) if isinstance(outcome, OSError) else future.set_result(
                (outcome, None)
            )
        return future

    async def settle():
        for _ in range(50):
            await asyncio.sleep(0)

    proactor.accept = accept
    loop._make_socket_transport = lambda client, *_, **__: served.append(client)
    skip_dropped_clients(loop, proactor)
    with socket.socket() as listener:
        loop._start_serving(asyncio.Protocol, listener)
        loop.run_until_complete(settle())
        is_listening = listener.fileno() != -1
        loop._stop_accept_futures()
        loop.run_until_complete(settle())
    loop.close()
    return served, is_listening


@pytest.mark.parametrize("error", [windows_error(64), ConnectionResetError(), ConnectionAbortedError()])
def test_the_server_goes_on_listening_when_a_client_drops_while_it_connects(error):
    assert serve(["Ada", error, error, "Bo"]) == (["Ada", "Bo"], True)


def test_any_other_error_of_accept_is_not_retried_for_ever():
    assert serve(["Ada", windows_error(10038), "Bo"]) == (["Ada"], False)
