"""An event loop for Windows that goes on listening when a client drops while it connects.

Windows reports such a client as an error of accept(), and asyncio then closes the listening socket
(https://github.com/python/cpython/issues/93821). The selector loop does not, but cannot run workers there.
"""

import asyncio
import socket
import sys
from collections.abc import Awaitable, Callable
from typing import Any

# ERROR_NETNAME_DELETED, ERROR_SEM_TIMEOUT, and WSAENOTCONN from getpeername()
_CLIENT_IS_GONE = (64, 121, 10057)


def _is_dropped_client(error: object) -> bool:
    return isinstance(error, ConnectionError) or getattr(error, "winerror", None) in _CLIENT_IS_GONE


def skip_dropped_clients(loop: asyncio.AbstractEventLoop, proactor: Any) -> None:
    """Make the loop's proactor wait for the next client, instead of failing."""
    accept_once: Callable[[socket.socket], Awaitable[object]] = proactor.accept

    async def accept(listener: socket.socket) -> object:
        while True:
            try:
                return await accept_once(listener)
            except OSError as error:
                if not _is_dropped_client(error) or listener.fileno() == -1:
                    raise

    def log_others(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        """A task inside the proactor meets the same error, and would print its traceback."""
        if not _is_dropped_client(context.get("exception")):
            loop.default_exception_handler(context)

    proactor.accept = lambda listener: loop.create_task(accept(listener))
    loop.set_exception_handler(log_others)


def new_event_loop() -> asyncio.AbstractEventLoop:
    if sys.platform == "win32":
        proactor = asyncio.IocpProactor()
        loop = asyncio.ProactorEventLoop(proactor)
        skip_dropped_clients(loop, proactor)
        return loop
    return asyncio.new_event_loop()
