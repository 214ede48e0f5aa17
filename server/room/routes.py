"""The presenter's way in, the followers' way in, and the sheet that shows the room the latter."""

from collections.abc import Callable
from urllib.parse import urlsplit

import segno
from fastapi import APIRouter, Depends, Request
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse, RedirectResponse, Response
from markupsafe import Markup
from starlette.exceptions import HTTPException

from ..problems import Problem, Refused
from ..views.pages.scene import Role, shell_page
from ..views.render import render
from ..views.static_files import versioned
from .access import Access, cookie_name
from .audience import Audience
from .network import is_loopback
from .restart import RESTARTED, last_place, note_files
from .tallies import tallies_csv
from .voters import voter_cookie, voter_of

_NO_TALLIES = "Only the presenter can download the votes."


class NoRoom(Problem):
    status = 404
    title = "No room"


def presenter_only(access: Access, refusal: str) -> Callable[[Request], object]:
    async def check(request: Request) -> None:
        if not access.is_presenter(request):
            raise Refused(RESTARTED if access.was_presenter(request) else refusal)

    return check


def _qr_code(url: str) -> Markup:
    """Dark on white in either theme, as some cameras read nothing else."""
    code = segno.make_qr(url, error="m")
    return Markup(code.svg_inline(omitsize=True, dark="#000", light="#fff", title=f"QR code of {url}"))


def room_router(access: Access, audience: Audience) -> APIRouter:
    router, archive = APIRouter(), audience.lecture.archive if audience.lecture else None
    private = [Depends(presenter_only(access, "Only the presenter can see who is in the room."))]

    @router.get("/presenter")
    async def enter(request: Request, key: str = "") -> RedirectResponse:
        library = audience.library
        response = RedirectResponse(last_place(request, library) or library.first_url, 303)
        access.admit_presenter(request, key, response)
        note_files(request, library, response)
        return response

    @router.get("/guest")
    async def step_down(request: Request) -> RedirectResponse:
        response = RedirectResponse("/join" if access.has_room else "/", 303)
        if access.was_presenter(request):
            response.delete_cookie(cookie_name(request))
        return response

    @router.get("/join")
    async def join(request: Request) -> HTMLResponse:
        if not access.has_room:
            raise NoRoom("This ecstep has no room to join. `ecstep --share` opens one.")
        page = versioned(shell_page(audience.library, Role(is_guest=True, has_room=True)))
        return HTMLResponse(page, headers={"Set-Cookie": voter_cookie(voter_of(request))})

    @router.get("/votes.csv", dependencies=[Depends(presenter_only(access, _NO_TALLIES))])
    async def tallies() -> Response:
        if not audience.lecture:
            raise NoRoom("This ecstep has no room, and so no votes. `ecstep --share` opens one.")
        headers = {"Content-Disposition": 'attachment; filename="ecstep-votes.csv"'}
        return Response(tallies_csv(audience.lecture.polls), headers=headers, media_type="text/csv")

    @router.get("/votes/{name}", dependencies=[Depends(presenter_only(access, _NO_TALLIES))])
    async def earlier_tallies(name: str) -> FileResponse:
        if not archive or name not in archive.earlier():
            raise HTTPException(404)
        return FileResponse(archive.folder / name, media_type="text/csv", filename=f"ecstep-votes-{name}")

    @router.get("/fragments/invitation", dependencies=private)
    async def invitation(request: Request) -> HTMLResponse:
        urls = access.guest_urls(request.scope["server"][1]) if access.has_room else []
        is_local = bool(urls) and is_loopback(urlsplit(urls[0]).hostname or "")
        qr, has_votes = urls and _qr_code(urls[0]), bool(audience.lecture and any(audience.lecture.polls))
        earlier, unkept = (archive.earlier(), archive.problem) if archive else ({}, "")
        votes = {"has_votes": has_votes, "earlier": earlier, "unkept": unkept}
        return HTMLResponse(render("room/invitation", urls=urls, qr=qr, is_local=is_local, **votes))

    @router.get("/fragments/attendance", dependencies=private)
    async def attendance() -> JSONResponse:
        following = audience.following
        counts = {"following": following, "exploring": len(audience.guests) - following}
        return JSONResponse(counts | ({"preparing": True} if audience.runs.is_making_ahead else {}))

    return router
