"""After ecstep is started again, the presenter's browser asks for the new link, and goes on where it was."""

from urllib.parse import unquote
from zlib import crc32

from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from ..problems import Problem
from ..teaching.library import Library
from ..viewer.address import Address
from ..views.render import render
from .access import COOKIE_SECONDS, Access, cookie_name

RESTARTED = (
    "ecstep has been started again. Open its new link in this browser, and this tab goes on from here."
)


class FormerPresenter:
    """Middleware. Without it, a presenter who reloads would get a guest's page, which looks much the same."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self.app = app
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app, path = self.app, scope.get("path", "")
        is_page = scope["type"] == "http" and (path in ("/", "/lab") or path.startswith("/scene/"))
        if is_page and self._access.was_presenter(HTTPConnection(scope)):
            app = HTMLResponse(render("room/restarted"), 403)
        await app(scope, receive, send)


def _files_mark(library: Library) -> str:
    return (
        f"{crc32(repr([library.first_url, *(str(one.path.parent) for one in library.own[:1])]).encode()):x}"
    )


def note_files(visit: HTTPConnection, library: Library, response: Response) -> None:
    """Mark the browser with what is served, to tell a restart from the start of another lecture."""
    name = f"{cookie_name(visit)}-files"
    response.set_cookie(name, _files_mark(library), httponly=True, samesite="lax", max_age=COOKIE_SECONDS)


def last_place(visit: HTTPConnection, library: Library) -> str | None:
    """The view that this browser presented when it lost its socket, as static/room/owner.js has noted it."""
    if visit.cookies.get(f"{cookie_name(visit)}-files") != _files_mark(library):
        return None
    try:
        address = Address.parse(unquote(visit.cookies.get(f"ecstep-place-{visit.url.port or ''}", "")))
        library.find(address.scene)
    except Problem:
        return None
    return str(address)
