"""The static files, compressed once and served from memory, as a whole hall asks for them at once.

Starlette's StaticFiles with GZipMiddleware reads and compresses each file for each request. That takes about
100 ms of processor time for one phone's page, where this takes under 2.
"""

import gzip
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from fastapi import Request, Response
from starlette.exceptions import HTTPException

from ..views.static_files import FILES, SHEETS, VERSIONS

# Not from mimetypes, which on Windows may call a script plain text.
_TYPES = {
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
    ".txt": "text/plain",
    ".woff2": "font/woff2",
}
_PARTS = {name: (path,) for name, path in FILES.items() if path.suffix in _TYPES}


class _File(NamedTuple):
    plain: bytes
    gzipped: bytes
    tag: str


@lru_cache(maxsize=128)
def _load(parts: tuple[Path, ...], _changed_at: int) -> _File:
    plain = b"\n".join(part.read_bytes() for part in parts)
    return _File(plain, gzip.compress(plain, 6), f'W/"{crc32(plain):x}"')


async def serve_static(request: Request) -> Response:
    name = request.path_params["name"]
    if not (parts := SHEETS.get(name) or _PARTS.get(name)):
        raise HTTPException(404)
    file = _load(parts, max(part.stat().st_mtime_ns for part in parts))
    headers = {"ETag": file.tag, "Vary": "Accept-Encoding"}
    if request.path_params.get("version") in VERSIONS:
        headers["Cache-Control"] = "max-age=31536000, immutable"
    if request.headers.get("if-none-match") == file.tag:
        return Response(status_code=304, headers=headers)
    if "gzip" in request.headers.get("accept-encoding", ""):
        return Response(file.gzipped, 200, {**headers, "Content-Encoding": "gzip"}, _TYPES[Path(name).suffix])
    return Response(file.plain, 200, headers, _TYPES[Path(name).suffix])
