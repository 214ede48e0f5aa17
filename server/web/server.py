"""Run the app under uvicorn, on a socket that already listens."""

import asyncio
import logging
import os
import socket
import sys
from contextlib import suppress
from typing import NoReturn

import uvicorn
from fastapi import FastAPI
from websockets import http11

from .windows_loop import new_event_loop

MOST_MESSAGE_BYTES = 2**18
MOST_HEADER_BYTES = 2**18  # cookies ignore ports, so localhost gets those of every program that ran there
PING_SECONDS = 20.0  # a socket that does not answer a ping within as long again is closed
_OPEN_FILES = 10_240  # a phone holds several connections while its page loads; macOS may refuse more


def configured(app: FastAPI) -> uvicorn.Config:
    http11.MAX_LINE_LENGTH = MOST_HEADER_BYTES  # for a socket's handshake; uvicorn has no option for it
    return uvicorn.Config(
        app,
        log_level="warning",
        proxy_headers=False,  # nobody gets to claim that they are on this machine
        h11_max_incomplete_event_size=MOST_HEADER_BYTES,
        ws="websockets-sansio",
        ws_max_size=MOST_MESSAGE_BYTES,
        ws_ping_interval=PING_SECONDS,
        ws_ping_timeout=PING_SECONDS,
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=1,
    )


def allow_many_sockets() -> None:
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(_OPEN_FILES, hard)
        if 0 <= soft < wanted:
            with suppress(OSError, ValueError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        logging.disable(logging.ERROR)  # work that Ctrl-C cuts short is no fault, and needs no traceback
        await super().shutdown(sockets)


async def _serve(server: uvicorn.Server, listener: socket.socket) -> NoReturn:
    with suppress(KeyboardInterrupt, asyncio.CancelledError):
        await server.serve([listener])
    # The workers are gone by now. A thread that is building a flecs world cannot be stopped, or waited for.
    sys.stdout.flush()
    os._exit(0 if server.started else 1)


def serve_until_interrupted(config: uvicorn.Config, listener: socket.socket) -> NoReturn:
    with asyncio.Runner(loop_factory=new_event_loop) as runner:
        runner.run(_serve(_Server(config), listener))
