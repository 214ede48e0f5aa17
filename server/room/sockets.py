"""Decide whose socket it is, and serve it."""

from contextlib import suppress

from fastapi import WebSocket, WebSocketDisconnect

from ..runner.file_watcher import FileWatcher
from ..runner.runs import Runs
from .access import Access
from .audience import Audience
from .guest import TRY_AGAIN_LATER, Guest
from .presenter import Presenter
from .restart import RESTARTED
from .voters import voter_cookie, voter_of


async def serve_socket(
    socket: WebSocket, access: Access, audience: Audience, runs: Runs, watcher: FileWatcher
) -> None:
    # The presenter may open the join link too, to see what the room sees.
    is_guest = not access.is_presenter(socket) or (access.has_room and "guest" in socket.query_params)
    voter = voter_of(socket)
    is_voter = is_guest and access.has_room
    await socket.accept(headers=[(b"set-cookie", voter_cookie(voter).encode())] if is_voter else None)
    with suppress(WebSocketDisconnect):
        if is_guest and "presenter" in socket.query_params:
            await Guest(socket, audience, voter).dismiss(TRY_AGAIN_LATER, RESTARTED)
        elif is_guest:
            await Guest(socket, audience, voter).serve()
        else:
            await Presenter(socket, audience, runs, watcher).serve()
