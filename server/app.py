"""The web app: an index, a page for each scene, and the socket that steps it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from fastapi import FastAPI, Request, WebSocket, WebSocketDisconnect
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles
from markupsafe import escape
from starlette.exceptions import HTTPException

from .address import Address
from .connection import Connection
from .growth import Growth
from .guard import Guard
from .lab.bench import Bench
from .lab.routes import lab_router
from .pairing import Pairing
from .problems import BrokenScene, Problem, UnknownScene, quoted
from .runner.runs import Runs
from .scenes import Library
from .viewer import Viewer
from .views.page import growth_fragment, index_page, problem_page, scene_page
from .views.panels import growth_url

PAGE_SECONDS = 1


def _address(name: str, request: Request) -> Address:
    return Address.of(name, request.scope["query_string"].decode(errors="replace"))


def create_app(library: Library, runs: Runs) -> FastAPI:
    growth = Growth(runs)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        await runs.warm_up()
        try:
            yield
        finally:
            await runs.close()

    app = FastAPI(lifespan=lifespan, openapi_url=None)
    app.add_middleware(Guard)
    app.mount("/static", StaticFiles(packages=[("ecstep.static", "")]))
    app.include_router(lab_router(Bench()))

    @app.get("/")
    async def index() -> HTMLResponse:
        return HTMLResponse(index_page(library))

    @app.get("/scene/{name}")
    async def scene(name: str, request: Request) -> HTMLResponse:
        viewer = Viewer(library, runs)
        pairing = Pairing(viewer)
        try:
            found, address = library.find(name), _address(name, request)
            await runs.settings(found, address.settings)
            with suppress(TimeoutError):  # then the page comes empty, and its socket reports the progress
                async with asyncio.timeout(PAGE_SECONDS):
                    await viewer.open(address)
                    await pairing.follow()
        except Problem as problem:
            known = None if isinstance(problem, UnknownScene) else library.find(name)
            return HTMLResponse(
                problem_page(problem.title, str(problem), known, isinstance(problem, BrokenScene)),
                problem.status,
            )
        return HTMLResponse(scene_page(pairing, found, address))

    @app.get("/fragments/growth/{name}")
    async def growth_plots(name: str, request: Request) -> HTMLResponse:
        try:
            scene, address = library.find(name), _address(name, request)
            measured = await growth.measure_one_more(scene, address.settings, address.look["plot-by"])
        except Problem as problem:
            return HTMLResponse(escape(str(problem)), problem.status)
        return HTMLResponse(
            growth_fragment(growth_url(scene, address.settings, address.look["plot-by"]), *measured)
        )

    @app.websocket("/ws")
    async def socket(websocket: WebSocket) -> None:
        await websocket.accept()
        with suppress(WebSocketDisconnect):
            await Connection(websocket, library, runs).serve()

    @app.exception_handler(HTTPException)
    async def no_such_page(request: Request, error: HTTPException) -> HTMLResponse:
        message = f"ecstep has nothing for {request.method} {quoted(request.scope['path'])}."
        return HTMLResponse(problem_page("No such page", message, None), error.status_code, error.headers)

    return app
