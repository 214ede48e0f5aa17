"""Sockets whose other end has vanished."""

import socket
from urllib.parse import urlsplit

from ecstep.server.room import limits
from ecstep.server.web import server as web_server
from support.server import lecture, open_tab

PING = 0x89  # the first byte of a ping frame


def test_a_guest_who_answers_no_ping_loses_their_place(monkeypatch):
    monkeypatch.setattr(web_server, "PING_SECONDS", 0.3)
    monkeypatch.setattr(limits, "MOST_GUESTS", 1)
    with lecture() as room:
        address = urlsplit(room.url)
        handshake = (
            f"GET /ws HTTP/1.1\r\nHost: {address.netloc}\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
            f"Sec-WebSocket-Key: {'A' * 22}==\r\nSec-WebSocket-Version: 13\r\n\r\n"
        )
        with socket.create_connection((address.hostname, address.port), timeout=10) as silent:
            silent.sendall(handshake.encode())
            with silent.makefile("rb") as stream:
                head, _, frames = stream.read().partition(b"\r\n\r\n")  # until the server closes it
            assert (head.split()[1], frames[0]) == (b"101", PING)
            with open_tab(room.url, "/scene/tables") as guest:
                assert "address" in guest.opened
