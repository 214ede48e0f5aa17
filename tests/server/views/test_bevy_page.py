"""A Bevy trace behind the page's socket: the game is in view, and Bevy's own parts are a switch away."""

import re
from urllib.parse import parse_qs, urlparse

import pytest

from ecstep.adapters.bevy import records as rec
from ecstep.events.layouts import Member, Members, Scalar
from ecstep.server.views.code.compiled import compiled_tokens
from support import bevy_files
from support.bevy import TRACES
from support.bevy_records import Game
from support.server import lecture, open_tab, panels_in, serving, text_of

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def url():
    with serving(*(TRACES / f"{name}.trace" for name in ("arena", "camera_cured", "oddities"))) as server:
        yield server


def panels(url, query, scene="arena"):
    with open_tab(url, f"/scene/{scene}?{query}") as tab:
        return panels_in(tab.opened)


def rows(url, query, scene="arena"):
    """The text of the first cell of each row of the schedule."""
    html = panels(url, f"show-schedule=true&{query}", scene)["schedule-list"].replace("><", "> <")
    return [text_of(one) for one in re.findall(r'<th scope="row.*?>(.*?)</th>', html, re.DOTALL)]


def test_without_a_finding_it_opens_at_the_first_system_that_has_entities(url):
    with open_tab(url, "/scene/camera_cured") as tab:
        query = parse_qs(urlparse(tab.opened["address"]).query)
    assert (query["at"], query.get("show-tool")) == (["2.move_player.0"], None)


def test_stepping_passes_over_bevys_own_systems_until_they_are_shown(url):
    with open_tab(url, "/scene/camera_cured?at=2") as tab:
        stops = [tab.step("system") for _ in range(4)]
        assert stops == ["2.move_player.0", "2.follow_player.0", "2.report.0", "3.move_player.0"]
        tab.do("set", name="show-engine", value="true")
        assert tab.step("system", forward=False).split(".")[1] not in ("report", "follow_player")


def test_a_step_of_bevys_own_is_shown_when_it_is_gone_to(url):
    own, gone_to = (panels(url, f"show-schedule=true&at=4.{key}") for key in ("walk", "time_system.2"))
    for name in ("schedule-list", "log"):
        assert "time_system" not in text_of(own[name])
        assert "time_system" in text_of(gone_to[name])
    assert 'data-resource="Time' not in own["stage"]
    assert 'data-resource="Time' in gone_to["stage"]


def test_the_schedule_has_runs_access_conditions_and_effects(url):
    assert rows(url, "at=4")[:12] == [
        "FixedUpdate in FixedMain",
        "walk writes Transform reads Speed and Time",
        "FixedUpdate, run 2 in FixedMain",
        "walk writes Transform reads Speed and Time",
        "Update 6",
        "begin in_state<Stage> is false",
        "aim writes Brain reads Transform",
        "shoot writes Ammo and Messages<Hit> reads Brain",
        "take_hits writes Health reads Messages<Hit>",
        "Sync point take_hits: insert Hurt for Ant",
        "bury writes Messages<Cheer> reads Health",
        "Sync point bury: despawn Ant; set Score",
    ]


def test_a_sync_point_stays_in_its_schedule_after_another_has_run_within_it(url):
    found = rows(url, "at=1", "oddities")
    assert "Sync point scatter: insert Fuel and Rock for 100 entities" in found[2:4]
    at = found.index("Refuel in Update")
    assert [one.split()[0] for one in found[at + 1 : at + 4]] == ["refuel", "Update", "Sync"]


def test_who_uses_a_component_includes_bevys_own_systems_and_all_queries(url):
    names = {one.split()[0] for one in rows(url, "at=4&schedule-component=Transform")}
    assert {"walk", "aim", "judge", "propagate_parent_transforms"} <= names
    assert "shoot" not in names


def test_cards_have_the_games_values_and_resources_stand_apart(url):
    stage = panels(url, "at=4.shoot.4")["stage"].replace("><", "> <")
    assert "Turret Chase Ant 2× 0 2 0" in text_of(stage)
    assert "State<Stage> value Fighting" in text_of(stage)
    assert re.search(r"1 new message .*damage: 6", text_of(stage))
    assert not re.search(r'data-table="[^"]*(Score|Observer)', stage)


def test_the_switch_also_holds_for_a_compared_file(url):
    address = "at=2&compare=with-file%3Darena"
    assert "data-engine-folded" in panels(url, address, "camera_cured")["other"]
    assert "data-engine-folded" not in panels(url, f"{address}&show-engine=true", "camera_cured")["other"]


def test_a_comparison_counts_no_bytes_since_they_are_not_bevys(url):
    text = text_of(panels(url, "at=2&compare=with-file%3Darena&show-tool=compare", "camera_cured")["tool"])
    assert "Moves" in text and "Bytes" not in text


def test_the_page_says_why_there_is_no_source(tmp_path):
    game = Game()
    game.build([walk := game.system("elsewhere::run")])
    with game.frame():
        game.run(walk)
    records = [one for one in game.blocks[0] if not isinstance(one, rec.Source)]
    with serving(bevy_files.write(tmp_path / "bare.trace", [bevy_files.packed(records)])) as server:
        assert "did not find the game's source files" in text_of(panels(server, "", "bare")["code"])


def test_a_guest_sees_the_presenters_finding_and_switch():
    with (
        lecture(TRACES / "camera.trace") as room,
        open_tab(room.url, "/scene/camera", room.cookie) as presenter,
    ):
        presenter.do("set", name="show-engine", value="true")
        with open_tab(room.url) as guest:
            seen = panels_in(guest.do("follow"))
    assert ".after(move_player)" in text_of(seen["tool"])
    assert 'aria-pressed="true"' in seen["engine-switch"]


def test_rust_is_highlighted_and_a_lifetime_starts_no_string():
    (line,) = compiled_tokens("a.rs", "fn go<'a>(x: &'a T) { say!('}', x.0, 1.5) } // end")
    assert [part for part in line if part[0]] == [
        ("keyword", "fn"),
        ("function", "go"),
        ("decorator", "say!"),
        ("string", "'}'"),
        ("number", "1.5"),
        ("comment", "// end"),
    ]


def test_a_resource_lists_the_systems_that_ask_for_it(url):
    shown = " ".join(panels(url, "at=3&show-tool=entity&inspect-entity=Score").values())
    listed = text_of(shown.partition("<dt>Systems</dt>")[2].partition("</dd>")[0]).split()
    assert "report" in listed
    assert "walk" not in listed


def test_an_entity_of_the_render_world_is_not_taken_for_one_of_the_game():
    game, link = Game(), Members(8, (Member("0", 0, Scalar("entity")),))
    paths = "bevy_render::sync_world::RenderEntity", "game::Target"
    game.records += [rec.Kind(at, path, False, False, 8, link, True) for at, path in enumerate(paths, 90)]
    game.build([])
    with game.frame():
        pass
    kinds = game.recording().catalog.registry.by_name
    fields = [field for name in ("RenderEntity", "Target") for field in kinds[name].fields.values()]
    assert [one.holds_entity for one in fields] == [False, True]
