"""Who gets in, and as whom."""

import re

import httpx
import pytest
from starlette.requests import HTTPConnection
from starlette.responses import Response
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from ecstep import EcsError, World, record
from ecstep.server.problems import Refused
from ecstep.server.room import access as access_module
from ecstep.server.room.access import Access, Proxy
from ecstep.server.runner.runs import Runs
from ecstep.server.teaching.library import Library
from ecstep.server.web.app import create_app
from support.server import lecture, open_tab, serving, write_scene

CHANGING = ("/lab/run?creatures=1000", "/lab/cancel", "/export")


@pytest.fixture(scope="module")
def room():
    with lecture(proxies=[Proxy.parse("ecs.example.test")]) as opened:
        yield opened


@pytest.fixture(scope="module")
def post():
    with httpx.Client(trust_env=False, timeout=60) as client:
        yield client.post


def visit(host="127.0.0.1", client="127.0.0.1", server="127.0.0.1"):
    headers = [(b"host", host.encode())]
    return HTTPConnection({"type": "http", "headers": headers, "client": (client, 5), "server": (server, 80)})


@pytest.mark.parametrize("path", CHANGING)
@pytest.mark.parametrize("origin", ["http://example.test", "http://127.0.0.1:1", "null"])
def test_another_site_can_change_nothing(server, post, path, origin):
    response = post(server + path, headers={"Origin": origin})
    assert (response.status_code, "foreign Origin" in response.text) == (403, True)


def test_every_route_that_changes_something_is_among_those():
    paths = create_app(Library(), Runs()).openapi()["paths"]
    assert {path for path, methods in paths.items() if set(methods) != {"get"}} == {
        path.partition("?")[0] for path in CHANGING
    }


@pytest.mark.parametrize(("destination", "status"), [("image", 403), ("iframe", 403), ("document", 200)])
def test_another_site_may_link_to_a_scene_but_not_load_it(server, get, destination, status):
    headers = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": destination}
    assert get(f"{server}/scene/commands", headers=headers).status_code == status


def test_the_policy_allows_nothing_inline_foreign_or_framed(server, get):
    policy = get(server).headers["Content-Security-Policy"]
    assert "frame-ancestors 'none'" in policy
    assert set(re.findall(r" ([^; ]+)(?=;|$)", policy)) == {"'self'", "'none'"}


def test_a_guest_runs_neither_the_lab_nor_an_export(room, post):
    for path in CHANGING:
        assert post(room.url + path).status_code == 403
    for path in ("/lab", "/lab/status", "/lab/results.csv", "/export/progress", "/fragments/invitation"):
        assert httpx.get(room.url + path, trust_env=False).status_code == 403
        assert httpx.get(room.url + path, trust_env=False, headers={"Cookie": room.cookie}).status_code != 403
    assert post(f"{room.url}/lab/cancel", headers={"Cookie": room.cookie}).status_code == 200


def test_no_page_holds_the_key_or_the_token(room):
    secrets = room.link.partition("key=")[2], room.cookie.partition("=")[2]
    assert secrets[0] != secrets[1] and min(map(len, secrets)) >= 32
    with open_tab(room.url, "/scene/commands", room.cookie) as tab:
        seen = [str(tab.opened)]
    for path in ("/", "/scene/commands", "/join", "/fragments/invitation"):
        seen.append(httpx.get(room.url + path, trust_env=False, headers={"Cookie": room.cookie}).text)
    assert "https://ecs.example.test/join" in seen[-1]
    assert not [secret for secret in secrets for text in seen if secret in text]


@pytest.mark.parametrize("key", ["", "guess", "é" * 40])
def test_a_wrong_key_gets_no_cookie(room, key):
    response = httpx.get(f"{room.url}/presenter", params={"key": key}, trust_env=False)
    assert (response.status_code, "set-cookie" in response.headers) == (403, False)


def test_a_link_that_was_seen_on_the_projector_is_of_no_use_elsewhere():
    access = Access("0.0.0.0", has_room=True)
    key, response = access.own_url(1, "/").partition("key=")[2], Response()
    access.admit_presenter(visit(), key, response)
    assert "HttpOnly" in response.headers["set-cookie"]
    access.admit_presenter(visit(), key, Response())  # another browser on the same machine
    with pytest.raises(Refused, match="has been used"):
        access.admit_presenter(visit(client="192.0.2.9", server="192.0.2.1"), key, Response())


def test_behind_a_proxy_the_link_works_only_once(room):
    assert "has been used" in httpx.get(room.link, trust_env=False).text


def test_sharing_admits_the_machines_own_addresses_and_no_other_name(monkeypatch):
    monkeypatch.setattr(access_module, "own_addresses", lambda: ["192.0.2.1", "2001:db8::1"])
    shared, private = Access("0.0.0.0", has_room=True), Access()
    for host in ("192.0.2.1:8327", "[2001:db8::1]:8327"):
        assert (shared.admits_host(visit(host)), private.admits_host(visit(host))) == (True, False)
    assert shared.admits_host(visit("192.0.2.77", server="192.0.2.77"))  # a network that was joined later
    for host in ("example.test", "192.0.2.1.example.test", "192.0.2.2", "192.0.2.1@example.test", ""):
        assert not shared.admits_host(visit(host))
    assert shared.guest_urls(8327) == ["http://192.0.2.1:8327/join"]


def test_a_host_beyond_loopback_has_guests_even_with_no_room():
    assert not Access("192.0.2.1").is_presenter(visit())
    assert Access("localhost").is_presenter(visit())


def test_a_proxys_name_is_admitted_as_host_and_as_origin(room):
    assert httpx.get(room.url, headers={"Host": "ecs.example.test"}, trust_env=False).status_code == 200
    url = f"ws{room.url.removeprefix('http')}/ws"
    with connect(url, origin="https://ecs.example.test", proxy=None) as socket:
        assert socket.response.status_code == 101
    for origin in ("https://ecs.example.test:8443", "https://ecs.example.test.example.test"):
        with pytest.raises(InvalidStatus):
            connect(url, origin=origin, proxy=None).close()


def test_without_share_there_is_no_room(server, get):
    response = get(f"{server}/join")
    assert (response.status_code, "ecstep --share" in response.text) == (404, True)
    with open_tab(server) as tab:
        assert "no presenter to follow" in tab.do("follow")["error"]


FAILING = """
def scene(world):
    Position = world.component("Position", x=int)
    world.entity("Ship").add(Position)

    @world.system("Position")
    def Load(it):
        open(__file__ + ".level")
"""


@pytest.mark.slow
def test_only_the_presenter_reads_an_error(tmp_path):
    with lecture(write_scene(tmp_path, FAILING)) as room, open_tab(room.url) as follower:
        address = "/scene/mine?at=9&compare=commands%3Dimmediate"
        with open_tab(room.url, address, room.cookie) as presenter:
            assert tmp_path.name in presenter.opened["content"]
        for content in (follower.do("follow")["content"], follower.do("open", address=address)["content"]):
            assert "Only the presenter sees its details" in content
            assert tmp_path.name not in content and "FileNotFoundError" not in content


def test_an_error_in_a_saved_recording_is_as_private(tmp_path):
    world = World()
    recording = record(world)
    world.system("", name="Load")(lambda _: (tmp_path / "level").read_text())
    with pytest.raises(EcsError):
        world.progress()
    recording.save(path := tmp_path / "run.ecstep")
    with lecture(path) as room, open_tab(room.url) as follower:
        with open_tab(room.url, "/scene/run?at=9", room.cookie) as presenter:
            assert tmp_path.name in presenter.opened["content"]
        assert tmp_path.name not in follower.do("follow")["content"]


def test_only_the_presenter_reads_why_a_scene_does_not_load(tmp_path):
    path = write_scene(tmp_path, 'open(__file__ + ".level")')
    with lecture(path) as room, open_tab(room.url, "/scene/mine") as guest:
        assert "Only the presenter sees its details" in guest.opened["error"]
        for page in ("/scene/mine", "/fragments/growth/mine?plot-by=n"):
            assert tmp_path.name not in httpx.get(room.url + page, trust_env=False).text
    with serving(path) as server:
        assert tmp_path.name in httpx.get(f"{server}/scene/mine", trust_env=False).text
