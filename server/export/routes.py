"""The routes behind the Export button. Its work is scheduled like a guest's, so the presenter can step."""

from urllib.parse import quote

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse, PlainTextResponse, Response

from ..problems import Problem, shortened
from ..room.guest_scheduler import GuestScheduler
from ..teaching.library import Library
from ..viewer.address import Address
from .page import export

_MOST_REMARK_CHARACTERS = 600  # a proxy may refuse long headers


def export_router(
    library: Library, time_limit: float, scheduler: GuestScheduler, time_step: str = ""
) -> APIRouter:
    router = APIRouter(prefix="/export")
    progress = ""

    def tell(what: str, done: int = 0, total: int = 0, unit: str = "") -> None:
        nonlocal progress
        progress = f"{what}: {done:,} of {total:,} {unit}" if total else what

    @router.get("/progress")
    async def status() -> PlainTextResponse:
        return PlainTextResponse(progress)

    @router.post("")
    async def download(request: Request) -> Response:
        """The body is the address of the view that the file opens with."""
        body = await request.body()
        if progress:
            return PlainTextResponse("Another export is under way. Wait for it to finish.", 409)
        try:
            tell("Exporting")
            address = Address.parse(body.decode(errors="replace"))
            scene = library.find(address.scene)
            result = await export(scene, address, set(), None, time_limit, tell, scheduler.turn, time_step)
        except Problem as problem:
            return PlainTextResponse(str(problem), problem.status)
        finally:
            tell("")
        name = quote(f"{scene.name}.html", safe="", errors="replace")
        remarks = "\n".join(one[0].upper() + one[1:] for one in result.remarks())
        headers = {
            "Content-Disposition": f"attachment; filename*=UTF-8''{name}",
            "Ecstep-Remarks": quote(shortened(remarks, _MOST_REMARK_CHARACTERS), errors="replace"),
        }
        return HTMLResponse(result.html, headers=headers)

    return router
