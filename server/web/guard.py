"""Keep other websites out: check Host and Origin, and tell the browser to load nothing foreign."""

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..room.access import Access
from ..room.guest_scheduler import GuestScheduler
from ..room.restart import RESTARTED

MOST_WAITING = 8_000  # requests of guests: several for each phone of a full room
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",  # under no-referrer, a page's own POST has the Origin "null"
}


class Guard:
    def __init__(self, app: ASGIApp, access: Access, scheduler: GuestScheduler) -> None:
        self.app = app
        self._access = access
        self._scheduler = scheduler

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers.setdefault("Cache-Control", "no-cache")
            await send(message)

        app = self.app if scope["type"] == "lifespan" else await self._choose(HTTPConnection(scope))
        await app(scope, receive, send_with_headers)

    async def _choose(self, visit: HTTPConnection) -> ASGIApp:
        if reason := self._refusal(visit):
            return PlainTextResponse(reason, 403)
        if not self._access.is_presenter(visit):
            if len(self._scheduler) >= MOST_WAITING:
                return PlainTextResponse("ecstep is busy. Try again in a moment.", 503, {"Retry-After": "2"})
            await self._scheduler.turn()
        return self.app

    def _refusal(self, visit: HTTPConnection) -> str | None:
        headers, method = visit.headers, visit.scope.get("method")
        if not self._access.admits_host(visit):
            return (
                "ecstep refuses this Host header. Open the address that it printed, "
                "or admit another name with --proxy."
            )
        if method in ("GET", "HEAD"):
            # Even a GET can start a scene. Another site may link to one, but not load it unseen.
            is_foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
            if is_foreign and headers.get("sec-fetch-dest") != "document":
                return "ecstep refuses to be loaded by another site."
        # A browser always sends an Origin with these, so a missing one is another program's.
        elif "origin" in headers and not self._access.admits_origin(headers["origin"], headers["host"]):
            return "ecstep refuses a foreign Origin. Open the page from the address that it printed."
        elif method and not self._access.is_presenter(visit):
            return RESTARTED if self._access.was_presenter(visit) else "Only the presenter can do that."
        return None
