"""A guest's browser holds a random name in a cookie, so that it has one vote however often it reloads."""

import re
import secrets

from starlette.requests import HTTPConnection

_COOKIE = "ecstep-voter"
_SECONDS = 12 * 60 * 60


def voter_of(visit: HTTPConnection) -> str:
    """The browser's name, or a new one."""
    name = visit.cookies.get(_COOKIE, "")
    return name if re.fullmatch(r"[0-9a-f]{32}", name) else secrets.token_hex(16)


def voter_cookie(voter: str) -> str:
    """As a Set-Cookie header has it. A socket's handshake has no Response to set it on."""
    return f"{_COOKIE}={voter}; HttpOnly; Max-Age={_SECONDS}; Path=/; SameSite=lax"
