"""The web app: an index, a page for each scene, and the socket that steps it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

from fastapi import Depends, FastAPI, Request, WebSocket
from fastapi.responses import HTMLResponse
from markupsafe import escape
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection

from ..export.routes import export_router
from ..problems import PRIVATE_FAILURE, BrokenScene, Problem, UnknownScene, quoted
from ..room.access import Access
from ..room.archive import VoteArchive
from ..room.audience import Audience
from ..room.guest_scheduler import GuestScheduler
from ..room.restart import FormerPresenter
from ..room.routes import presenter_only, room_router
from ..room.sockets import serve_socket
from ..runner.file_watcher import FileWatcher
from ..runner.runs import Runs
from ..teaching.lab.bench import Bench
from ..teaching.library import Library
from ..viewer.address import Address
from ..viewer.compare import SideBySide
from ..viewer.live import opening_of, pacing
from ..viewer.old_links import migrated, migrated_name
from ..viewer.tour import open_address
from ..viewer.viewer import Viewer
from ..views.pages.scene import Role, growth_fragment, problem_page, scene_page, shell_page
from ..views.pages.start import start_page
from ..views.static_files import versioned
from ..views.tables.costs import growth_url
from ..views.tables.scaling import Scaling
from .guard import Guard
from .lab import lab_router
from .static import serve_static

PAGE_SECONDS = 1
_NO_LAB = "The lab takes the whole machine, so only the presenter runs it. `ecstep lab` runs it on yours."


def _address(name: str, request: Request) -> Address:
    return Address.of(name, request.scope["query_string"].decode(errors="replace"))


def create_app(
    library: Library,
    runs: Runs,
    access: Access | None = None,
    runs_ahead: bool = False,
    archive: VoteArchive | None = None,
) -> FastAPI:
    access, scheduler = access or Access(), GuestScheduler()
    audience = Audience(library, runs, scheduler, access.has_room, archive)
    scaling, watcher = Scaling(), FileWatcher(library)

    def role_of(visit: HTTPConnection) -> Role:
        return Role(not access.is_presenter(visit), access.has_room)

    def refresh_for(visit: HTTPConnection) -> None:
        """The watcher takes a moment, and hears nothing from some network drives."""
        if access.is_presenter(visit):
            library.refresh()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        await runs.warm_up()
        if runs_ahead and access.has_guests:
            audience.runs.make_ahead(library.lessons)
        try:
            async with watcher.running(), pacing(library, runs):
                yield
        finally:
            if archive:
                await archive.close()
            await asyncio.gather(runs.close(), audience.runs.close())

    app = FastAPI(lifespan=lifespan, openapi_url=None)
    app.add_middleware(FormerPresenter, access=access)
    app.add_middleware(Guard, access=access, scheduler=scheduler)
    app.add_route("/static/@{version}/{name:path}", serve_static)
    app.add_route("/static/{name:path}", serve_static)
    app.include_router(room_router(access, audience))
    app.include_router(lab_router(Bench()), dependencies=[Depends(presenter_only(access, _NO_LAB))])
    app.include_router(
        export_router(library, runs.time_limit, scheduler, runs.time_step),
        dependencies=[Depends(presenter_only(access, "Only the presenter can export a scene."))],
    )

    @app.get("/")
    async def index(request: Request) -> HTMLResponse:
        refresh_for(request)
        return HTMLResponse(versioned(start_page(library, role_of(request))))

    @app.get("/scene/{name}")
    async def scene(name: str, request: Request) -> HTMLResponse:
        refresh_for(request)
        name = migrated_name(name, library)
        role, side_by_side = role_of(request), SideBySide(Viewer(library, runs))
        is_open = False  # until the viewer is all the way there, since a tour's stop may take a second run
        try:
            found, address = library.find(name), migrated(_address(name, request), library)
            if not request.query_params and (opening := opening_of(found)):
                address = replace(address, at=opening)
            if not role.is_guest:  # whose work is all done over the socket, where it is rationed
                await runs.settings(found, address.settings)
                with suppress(TimeoutError):  # then the page comes empty, and its socket reports the progress
                    async with asyncio.timeout(PAGE_SECONDS):
                        await open_address(side_by_side.viewer, address)
                        is_open = side_by_side.viewer.is_open
                        await side_by_side.follow()
        except Problem as problem:
            known = None if isinstance(problem, UnknownScene) else library.find(name)
            return HTMLResponse(
                problem_page(problem.title, str(problem), known, isinstance(problem, BrokenScene)),
                problem.status,
            )
        page = scene_page(side_by_side, role) if is_open else shell_page(library, role, address)
        return HTMLResponse(versioned(page))

    @app.get("/fragments/growth/{name}")
    async def growth_plots(name: str, request: Request) -> HTMLResponse:
        is_guest = role_of(request).is_guest
        try:
            scene, address = library.find(name), _address(name, request)
            axis = address.options["plot-by"]
            url = growth_url(scene, address.settings, axis)
            source = audience.runs if is_guest and not audience.sees_plots(url) else runs
            measured = await scaling.measure_one_more(source, scene, address.settings, axis)
        except Problem as problem:
            is_private = is_guest and isinstance(problem, BrokenScene)
            return HTMLResponse(escape(PRIVATE_FAILURE if is_private else str(problem)), problem.status)
        return HTMLResponse(growth_fragment(url, *measured))

    @app.websocket("/ws")
    async def socket(websocket: WebSocket) -> None:
        await serve_socket(websocket, access, audience, runs, watcher)

    @app.exception_handler(Problem)
    async def refuse(_: Request, problem: Problem) -> HTMLResponse:
        return HTMLResponse(problem_page(problem.title, str(problem), None), problem.status)

    @app.exception_handler(HTTPException)
    async def no_such_page(request: Request, error: HTTPException) -> HTMLResponse:
        message = f"ecstep has nothing for {request.method} {quoted(request.scope['path'])}."
        return HTMLResponse(problem_page("No such page", message, None), error.status_code, error.headers)

    return app
