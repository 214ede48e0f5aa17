"""Connections: their delay, their headers, and those whose other end has vanished."""

import socket
from urllib.parse import urlsplit

import pytest

from ecstep.server.cli.serve import listen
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


def test_a_connection_sends_small_replies_at_once():
    with (
        listen("127.0.0.1", 0) as listener,
        socket.create_connection(listener.getsockname()),
        listener.accept()[0] as connection,
    ):
        assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


@pytest.mark.parametrize("path", ["/", "/ws"])
@pytest.mark.parametrize("value", ["x" * 4000, '{"name": "Zoë 李"}'], ids=["long", "not ASCII"])
def test_the_cookies_of_other_programs_on_localhost_do_no_harm(server, path, value):
    address = urlsplit(server)
    upgrade = f"Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Key: {'A' * 22}==\r\n"
    cookies = "; ".join(f"other{number}={value}" for number in range(60))
    request = (
        f"GET {path} HTTP/1.1\r\nHost: {address.netloc}\r\nCookie: {cookies}\r\n"
        f"{upgrade if path == '/ws' else ''}Sec-WebSocket-Version: 13\r\n\r\n"
    )
    with socket.create_connection((address.hostname, address.port), timeout=60) as browser:
        browser.sendall(request.encode())
        with browser.makefile("rb") as stream:
            assert stream.readline().split()[1] == (b"101" if path == "/ws" else b"200")
