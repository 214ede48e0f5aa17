"""Everything under /lab."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import msgspec
from fastapi import APIRouter, FastAPI
from fastapi.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response

from ..problems import Problem
from ..teaching.lab.bench import Bench
from ..teaching.lab.population import parse_creatures
from ..views.pages.lab import lab_page, results_fragment


def lab_router(bench: Bench) -> APIRouter:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        try:
            yield
        finally:
            await bench.cancel()

    router = APIRouter(prefix="/lab", lifespan=lifespan)

    @router.get("")
    async def page() -> HTMLResponse:
        return HTMLResponse(lab_page(bench))

    @router.get("/status")
    async def status() -> JSONResponse:
        return JSONResponse({**msgspec.to_builtins(bench.status), "report": bench.report_id})

    @router.get("/results")
    async def results() -> HTMLResponse:
        return HTMLResponse(results_fragment(bench))

    @router.get("/results.csv")
    async def download() -> Response:
        if not bench.report:
            return PlainTextResponse("No run has finished yet. Start one at /lab.", 404)
        disposition = f'attachment; filename="ecstep-lab-{bench.report.creatures}.csv"'
        return Response(
            bench.report.as_csv(), media_type="text/csv", headers={"Content-Disposition": disposition}
        )

    # Only these two change anything. The page shows the text of a refusal.

    @router.post("/run")
    async def run(creatures: str = "") -> Response:
        try:
            await bench.start(parse_creatures(creatures))
        except Problem as problem:
            return PlainTextResponse(str(problem), problem.status)
        return await status()

    @router.post("/cancel")
    async def cancel() -> Response:
        await bench.cancel()
        return await status()

    return router
