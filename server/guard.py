"""Keep other websites out: check Host and Origin, and tell the browser to load nothing foreign."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_LOOPBACK = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:[0-9]{1,5})?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


def refusal(headers: Headers, is_socket: bool) -> str | None:
    host, origin = headers.get("host", ""), headers.get("origin")
    if not _LOOPBACK.fullmatch(host):
        return "ecstep refuses this Host header. Open it at 127.0.0.1 or localhost."
    # A browser always sends an Origin with a socket, so a missing one is a local program's.
    if is_socket and origin is not None and origin.lower() != f"http://{host.lower()}":
        return (
            "ecstep refuses a socket with a foreign Origin. Open the page from the address that it printed."
        )
    return None


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        reason = scope["type"] != "lifespan" and refusal(Headers(scope=scope), scope["type"] == "websocket")
        app = PlainTextResponse(reason, 403) if reason else self.app
        await app(scope, receive, send_with_headers)
