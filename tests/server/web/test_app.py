import os
import re

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from ecstep.server.runner import runs
from ecstep.server.views import static_files
from support.server import open_tab, serving, text_of, write_scene


@pytest.mark.parametrize("host", ["example.test", "127.0.0.1.example.test", "localhost@example.test"])
def test_a_foreign_host_is_refused(server, get, host):
    response = get(server, headers={"Host": host})
    assert (response.status_code, "refuses this Host" in response.text) == (403, True)


@pytest.mark.parametrize("origin", ["http://example.test", "http://127.0.0.1:1", "null"])
def test_a_socket_with_a_foreign_origin_is_refused(server, origin):
    with pytest.raises(InvalidStatus) as refused:
        connect(f"ws{server.removeprefix('http')}/ws", origin=origin, proxy=None).close()
    assert refused.value.response.status_code == 403
    assert b"foreign Origin" in refused.value.response.body


def test_pages_may_load_nothing_foreign(server, get):
    assert get(server).headers["Content-Security-Policy"].startswith("default-src 'self'")


@pytest.mark.parametrize(
    ("path", "status", "message"),
    [
        ("/scene/comands", 404, "There is no scene called “comands”. Did you mean commands?"),
        ("/scene/<b>x", 404, "There is no scene called “<b>x”"),
        ("/nowhere", 404, "ecstep has nothing for GET “/nowhere”"),
        ("/scene/commands?commands=maybe", 400, "commands must be staged or immediate, not “maybe”"),
        ("/scene/commands?hierarchy=", 400, "hierarchy must be childof or parent"),
        ("/scene/commands?colour=red", 400, "no setting called “colour”"),
        ("/scene/commands?utm_source=x&comands=staged", 400, "no setting called “comands”"),
        ("/scene/presence?percent=101", 400, "percent must be from 0 to 100, not “101”"),
        ("/scene/presence?percent=-0.5", 400, "percent must be from 0 to 100"),
        ("/scene/fragmentation?parents=0", 400, "parents must be from 1 to 10000"),
        ("/scene/fragmentation?units=100001", 400, "units must be from 1 to 100000"),
        ("/scene/sync-points?annotate=2", 400, "annotate must be true or false"),
        ("/scene/commands?at=-1", 400, "at must be a frame, a system and an offset"),
        ("/scene/commands?at=Move", 400, "at must be a frame"),
        ("/scene/commands?edits=[[1,%22fly%22,%22x%22]]", 400, "edits must be a list of at most 50 edits"),
        ("/scene/commands?compare=sideways", 400, "no setting called “sideways”"),
        ("/scene/commands?show-tool=../base", 400, "show-tool must be report, notes"),
        ("/scene/commands?break-on=7", 400, "break-on must be a list"),
        ("/scene/commands?at=%ff", 400, "at must be a frame"),
        ("/scene/commands?dont_fragment=ChildOf", 422, "The hierarchy cannot be DontFragment"),
    ],
)
def test_a_bad_address_gets_a_page_that_names_the_cause(server, get, path, status, message):
    response = get(server + path)
    assert response.status_code == status
    assert message in text_of(response.text)


@pytest.mark.parametrize(
    "message",
    [
        "",
        "not json",
        b"\xff\x00",
        "[]",
        '{"actions": [{"do": "fly"}]}',
        '{"actions": [{"do": "goto", "step": "3"}]}',
        '{"actions": [{"do": "step", "unit": "year", "forward": true}]}',
        '{"actions": [{"do": "open", "address": "\\ud800"}]}',
        '{"other": ' + "[" * 100_000,
    ],
    ids=lambda message: repr(message[:45]),
)
def test_a_malformed_message_is_answered_and_the_tab_goes_on(server, message):
    with open_tab(server, "/scene/commands") as tab:
        assert "could not read that message" in tab.raw(message)["error"]
        assert tab.step() == "1.Move.0"


def test_actions_need_an_open_scene(server):
    with open_tab(server) as tab:
        assert "No scene is open" in tab.do("restart")["error"]
        assert "not the address of a view" in tab.do("open", address="elsewhere")["error"]


def test_steps_by_each_unit_in_both_directions(server):
    with open_tab(server, "/scene/commands") as tab:
        assert [tab.step("system") for _ in range(5)][1:] == [
            "1.MarkMoving.0",
            "2.Move.0",
            "2.MarkMoving.0",
            "3.Move.0",
        ]
        assert [tab.step("sync", False), tab.step("frame", False)] == ["2.MarkMoving~sync.0", "2.start.0"]
        assert [tab.step("frame", False) for _ in range(3)] == ["1.start.0", "0.setup.0", "0.setup.0"]
        assert tab.do("goto", step=-5)["address"].endswith("0.setup.0")
        assert tab.do("restart")["address"].endswith("1.start.0")


def test_a_far_frame_is_run_on_demand_and_an_unknown_system_is_pointed_out(server):
    with open_tab(server, "/scene/commands?at=2000.Gone.3") as tab:
        assert tab.opened["address"].endswith("2000.start.0")
        assert "no system called “Gone”" in tab.opened["notice"]
        assert tab.step("frame") == "2001.start.0"


def test_a_misspelt_dont_fragment_is_pointed_out(server):
    with open_tab(server, "/scene/commands?dont_fragment=Movin") as tab:
        assert "declares no “Movin”" in tab.opened["notice"]


def test_a_refused_change_keeps_the_view(server):
    with open_tab(server, "/scene/commands?at=1.Move.1") as tab:
        reply = tab.do("set", name="commands", value="sometimes")
        assert ("must be staged" in reply["error"], reply["address"]) == (True, tab.opened["address"])


def test_only_changed_panels_are_sent(server):
    with open_tab(server, "/scene/commands") as tab:
        content = tab.do("step", unit="event", forward=True)["content"]
        assert ("#caption" in content, "#notes" in content) == (True, False)


def test_a_tab_outlives_the_worker_of_its_run(monkeypatch):
    monkeypatch.setattr(runs, "MOST_RUNS", 1)
    with serving() as server, open_tab(server, "/scene/commands?at=2") as tab:
        with open_tab(server, "/scene/tables") as other:
            assert other.step() == "1.Fall.0"
        assert tab.step("frame") == "3.start.0"


def test_a_viewer_that_runs_far_ahead_takes_no_frame_from_another():
    with serving(budget=100_000) as server, open_tab(server, "/scene/commands") as early:
        with open_tab(server, "/scene/commands?at=300") as late:
            assert late.opened["address"].endswith("300.start.0")
            assert late.do("goto", step=0)["address"].endswith("0.setup.0")
            assert late.do("restart")["address"].endswith("1.start.0")
        assert early.step() == "1.Move.0"


def test_a_static_file_is_compressed_and_not_sent_twice(server, get):
    first = get(f"{server}/static/scene.css")
    assert (first.headers["Content-Encoding"], "#lectern" in first.text) == ("gzip", True)
    assert get(first.url, headers={"Accept-Encoding": "identity"}).content == first.content
    assert get(first.url, headers={"If-None-Match": first.headers["ETag"]}).status_code == 304


def test_a_browser_keeps_a_pages_files_until_one_of_them_changes(server, get, tmp_path, monkeypatch):
    def script():
        return re.search(r'"(/static/[^"]*main\.js)"', get(f"{server}/scene/commands").text)[1]

    def caching(path):
        return get(server + path).raise_for_status().headers["Cache-Control"]

    monkeypatch.setitem(static_files.FILES, "new.js", file := tmp_path / "new.js")
    file.write_text("1")
    assert (before := script()) == script()
    assert "immutable" in caching(before)
    assert {caching(path) for path in ("/", "/static/main.js", "/static/@other/main.js")} == {"no-cache"}
    file.write_text("2")
    os.utime(file, (1, 1))
    assert script() != before


@pytest.mark.parametrize("name", ["__init__.py", "..%2Fpyproject.toml", "vendor", "gone.js"])
def test_nothing_but_the_static_files_is_served(server, get, name):
    assert get(f"{server}/static/{name}").status_code == 404


@pytest.mark.parametrize("added", ["utm_source=x&utm_medium=mail", "fbclid=a", "gclid=1&mc_eid=2&_hsenc=3"])
def test_a_link_opens_with_the_tracking_parameters_that_other_programs_add(server, get, added):
    link = "/scene/commands?commands=immediate&hierarchy=childof&at=1.Move.1"
    assert get(f"{server}{link}&{added}").status_code == 200
    with open_tab(server, f"{link}&{added}") as tab:
        assert (tab.opened["address"], tab.opened["notice"]) == (link, "")


def test_a_scenes_own_parameter_wins_over_a_tracking_parameter(tmp_path):
    scene = write_scene(tmp_path, "def scene(world, ref=1):\n    world.entity(f'Ref{ref}')\n")
    with serving(scene) as server, open_tab(server, "/scene/mine?ref=7") as tab:
        assert "Ref7" in tab.opened["content"]
