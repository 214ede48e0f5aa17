"""The web app: an index, a page for each scene, and the socket that steps it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from fastapi import FastAPI, Request, WebSocket, WebSocketDisconnect
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from .address import Address
from .connection import Connection
from .guard import Guard
from .problems import Problem, UnknownScene, quoted
from .runner.runs import Runs
from .scenes import Library
from .viewer import Viewer
from .views.page import index_page, problem_page, scene_page


def create_app(library: Library, runs: Runs) -> FastAPI:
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

    @app.get("/")
    async def index() -> HTMLResponse:
        return HTMLResponse(index_page(library))

    @app.get("/scene/{name}")
    async def scene(name: str, request: Request) -> HTMLResponse:
        viewer = Viewer(library, runs)
        try:
            library.find(name)
            await viewer.open(Address.of(name, request.scope["query_string"].decode(errors="replace")))
        except Problem as problem:
            scene = None if isinstance(problem, UnknownScene) else library.find(name)
            return HTMLResponse(problem_page(problem.title, str(problem), scene), problem.status)
        return HTMLResponse(scene_page(viewer))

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
