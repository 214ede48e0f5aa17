"""Which names the server answers to, and who among its visitors is the presenter."""

import re
import secrets
from collections.abc import Sequence
from typing import NamedTuple

from starlette.requests import HTTPConnection
from starlette.responses import Response

from ..problems import Refused
from .network import bracketed, is_loopback, is_wildcard, own_addresses, own_names

LOOPBACK = "127.0.0.1"
COOKIE_SECONDS = 7 * 86_400
_HOST = r"(?:\[(?P<v6>[0-9a-f:.]+)\]|(?P<name>[a-z0-9._-]+))(?::[0-9]{1,5})?"


def _name_in(host: str) -> str:
    """A Host header without its port, or nothing if it is malformed."""
    match = re.fullmatch(_HOST, host.lower())
    return (match["v6"] or match["name"]) if match else ""


class Proxy(NamedTuple):
    scheme: str
    host: str  # with its port, if that is not the scheme's own

    @classmethod
    def parse(cls, text: str) -> "Proxy":
        scheme, _, host = text.strip().lower().removesuffix("/").rpartition("://")
        if scheme not in ("", "http", "https") or not _name_in(host):
            raise ValueError(f"expected a name with no path, such as ecs.example.edu, not {text!r}")
        return cls(scheme or "https", host.removesuffix(":80" if scheme == "http" else ":443"))


class Access:
    def __init__(self, host: str = LOOPBACK, has_room: bool = False, proxies: Sequence[Proxy] = ()) -> None:
        self.host = host.lower()
        self.has_room = has_room
        self.has_guests = has_room or bool(proxies) or not is_loopback(self.host)
        self._proxies = proxies
        self._names = {"localhost", LOOPBACK, "::1", self.host, *(_name_in(one.host) for one in proxies)}
        if not is_loopback(self.host):
            self._names |= {*own_addresses(), *own_names()}
        # The key is printed, and so may be seen. It only buys the token, which no page and no address holds.
        self._key, self._token = secrets.token_urlsafe(24), secrets.token_urlsafe(32)
        self._is_key_used = False

    def admits_host(self, visit: HTTPConnection) -> bool:
        name, reached_at = _name_in(visit.headers.get("host", "")), visit.scope.get("server") or ("",)
        return bool(name) and (name in self._names or name == reached_at[0])

    def admits_origin(self, origin: str, host: str) -> bool:
        """A proxy may or may not pass on the Host that the browser gave it."""
        hosts = [one.host for one in self._proxies]
        if any(_name_in(one) == _name_in(host) for one in hosts):
            hosts.append(host.lower())
        proxied = {f"{scheme}://{one}" for one in hosts for scheme in ("http", "https")}
        return origin.lower() in {f"http://{host.lower()}", *proxied}

    def is_presenter(self, visit: HTTPConnection) -> bool:
        return not self.has_guests or _equal(visit.cookies.get(cookie_name(visit), ""), self._token)

    def was_presenter(self, visit: HTTPConnection) -> bool:
        """Whether the browser holds the token of an earlier ecstep on this port."""
        return cookie_name(visit) in visit.cookies and not self.is_presenter(visit)

    def admit_presenter(self, visit: HTTPConnection, key: str, response: Response) -> None:
        if self.is_presenter(visit):
            return
        if not _equal(key, self._key):
            raise Refused("This is not the presenter's link. ecstep prints a new one each time it starts.")
        # Behind a proxy, everyone may seem to be on this machine.
        is_local = not self._proxies and visit.client and visit.client.host == visit.scope["server"][0]
        if self._is_key_used and not is_local:
            raise Refused("The presenter's link has been used. To get a new one, start ecstep again.")
        self._is_key_used = True
        response.set_cookie(
            cookie_name(visit), self._token, httponly=True, samesite="lax", max_age=COOKIE_SECONDS
        )

    def own_url(self, port: int, path: str) -> str:
        """For the person who started the server."""
        host = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(self.host, self.host)
        return f"http://{bracketed(host)}:{port}{f'/presenter?key={self._key}' if self.has_guests else path}"

    def guest_urls(self, port: int) -> list[str]:
        """The likeliest first."""
        hosts = [self.host]
        if is_wildcard(self.host):
            hosts = [one for one in own_addresses() if ":" not in one or self.host == "::"] or [LOOPBACK]
        bases = [f"{one.scheme}://{one.host}" for one in self._proxies]
        bases = bases or [f"http://{bracketed(host)}:{port}" for host in hosts]
        return [base + ("/join" if self.has_room else "/") for base in bases]


def cookie_name(visit: HTTPConnection) -> str:
    """Cookies ignore ports, so two servers on one machine must not share a name."""
    return f"ecstep-{visit.scope['server'][1]}"


def _equal(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())
