"""The schedule's rows and choices, stepping past systems, and the way to a slow frame."""

import re
from html import unescape
from urllib.parse import parse_qs, urlencode, urlparse

import pytest
from msgspec.structs import replace

from ecstep import World, record
from ecstep import events as ev
from support.folders import TESTS
from support.server import open_tab, panels_in, serving, text_of, write_scene
from support.storage import checked_recording
from support.traces import recorded, trace, write_flock

pytestmark = pytest.mark.slow
SMALL = """
def scene(world):
    A, B = world.component("A", x=float), world.component("B", x=float)
    one = world.entity("One").set(A, x=float("nan"))
    world.system("B", "Idle")(lambda it: None)
    world.system("[in] A", "Look")(lambda it: None)

    @world.system("A")
    def Same(it):
        it[A].x *= 2

    world.system("[in] A", "Talk")(lambda it: print("hello"))
    world.system("", "<i>Peek</i>")(lambda it: one.get(A))
    world.system("B", "Last")(lambda it: None)
"""


def timed_recording(path):
    """Heavy takes 5 ms in every frame. Light takes 1 ms, but 4 ms in frame 333."""
    world = World()
    recording = record(world)
    for name in ("Heavy", "Light"):
        world.system("", name)(lambda it: None)
    for _ in range(400):
        world.progress()
    events, light = [], 0
    for event in recording.excerpt(0, len(recording)):
        if isinstance(event, ev.Snapshot):
            event = replace(event, provenance=ev.Provenance("ecstep", (*event.provenance.holds, "timings")))
        elif isinstance(event, ev.FrameStarted):
            light = 0.004 if event.frame == 333 else 0.001
            event = replace(event, seconds=0.005 + light)
        elif isinstance(event, ev.SystemStarted):
            event = replace(event, seconds=light if event.system else 0.005)
        events.append(event)
    checked_recording(events).save(path)
    return path


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("schedule")
    files = [
        TESTS / "support" / "outpost.py",
        write_scene(folder, SMALL, "small"),
        timed_recording(folder / "timed.ecstep"),
        write_flock(folder / "flock.trace", 3, 2),
        trace("mishap_system"),
    ]
    with serving(*files) as served:
        yield served


def address(scene, **options):
    named = {name.replace("_", "-"): value for name, value in options.items()}
    return f"/scene/{scene}?{urlencode({'show-schedule': 'true', **named})}"


def panels(url, scene, **options):
    with open_tab(url, address(scene, **options)) as tab:
        return panels_in(tab.opened)


def rows_in(shown, kinds="system"):
    """The name and the words of each row."""
    found = re.findall(rf'<tr[^>]* data-(?:{kinds})="([^"]*)"[^>]*>(.*?)</tr>', shown["schedule-list"], re.S)
    return [
        (unescape(name), text_of(re.sub(r'<td class="query">.*?</td>|<', _spaced, row)))
        for name, row in found
    ]


def _spaced(match):
    return " <" if match[0] == "<" else ""


def names_in(shown, kinds="system"):
    return [name for name, _ in rows_in(shown, kinds)]


def test_it_lists_every_system_in_order_with_its_rows_and_commands(url):
    shown = panels(url, "outpost", at=5)
    names, rows = names_in(shown, "system|sync|observer"), dict(rows_in(shown))
    assert len(rows) == 100 and (names[0], names[-2:]) == ("Tick", ["Autosave", "Sync point"])
    assert names[names.index("Shoot") :][:3] == ["Shoot", "Sync point", "AgeArrows"]
    assert names[names.index("LandArrows") :][:3] == ["LandArrows", "Sync point", "Flinch"]
    assert [rows[name] for name in ("SpawnRaiders", "SteerWorkers", "FindFish", "Autosave")] == [
        "SpawnRaiders 1 6",
        "SteerWorkers 10 0",
        "FindFish inactive",
        "Autosave waits",
    ]
    assert "does not hold the time" in shown["schedule-list"] and shown["frame-times"] == ""


def test_what_is_not_known_is_no_zero(url):
    shown = panels(url, "flock")
    assert rows_in(shown) == [("Move", "Move 3")] and "the commands or the time" in shown["schedule-list"]
    crashed = panels(url, "mishap_system", at="3")
    assert [words for name, words in rows_in(crashed) if "?" in words] == ["Howl ?"]


def test_it_opens_by_itself_only_for_a_long_frame_and_never_before_a_question(url):
    assert panels(url, "outpost", show_schedule="")["schedule-list"]
    assert not panels(url, "outpost", show_schedule="false")["schedule-list"]
    assert not panels(url, "small", show_schedule="")["schedule-list"]
    assert not panels(url, "commands", show_schedule="")["schedule-switch"]
    assert (
        panels(url, "commands")["schedule-list"] and not panels(url, "commands", tour_stop=1)["schedule-list"]
    )


def test_a_step_within_a_frame_sends_only_its_place(url):
    with open_tab(url, address("outpost", at=3)) as tab:
        sent = panels_in(tab.do("step", unit="system", forward=True))
        assert [name for name in sent if name.startswith("schedule")] == ["schedule-place"]
        assert "schedule-list" in panels_in(tab.do("step", unit="frame", forward=True))


def test_filtering_sorting_and_hiding(url):
    assert names_in(panels(url, "outpost", schedule_filter="onstore CHILL")) == ["ChartChill"]
    by_commands = panels(url, "outpost", at=5, schedule_sort="commands", schedule_filter="arrow")
    assert names_in(by_commands)[:2] == ["Shoot", "LandArrows"]
    assert names_in(panels(url, "small", schedule_hide="idle", schedule_sort="name")) == [
        "<i>Peek</i>",
        "Look",
        "Same",
        "Talk",
    ]
    assert "Nothing in this frame fits" in panels(url, "small", schedule_filter="zzz")["schedule-list"]


def test_a_component_shows_what_is_declared_and_what_was_done(url):
    rows = dict(rows_in(panels(url, "outpost", at=5, schedule_component="Health")))
    assert rows["Drown"] == "Drown reads, writes changed 1 value 1 0"
    assert rows["SpawnRaiders"] == "SpawnRaiders undeclared queued 1 set 1 6"
    assert rows["FillBars"] == "FillBars reads 12 0" and "Move" not in rows
    rows = dict(rows_in(panels(url, "small", schedule_component="A")))
    assert "wrote 1 value unchanged" in rows["Same"] and "undeclared looked it up" in rows["<i>Peek</i>"]
    assert "Did you mean Health?" in panels(url, "outpost", schedule_component="Helth")["schedule-list"]


def test_a_trace_knows_the_module_of_a_system():
    modules = {one.name: one.module for one in recorded("garrison", shows_built_in=True).catalog.systems}
    assert modules["ProgressTimers"] == "timer" and "Kitchen" in modules.values()


@pytest.mark.parametrize(
    ("options", "met"),
    [
        ({}, ["Idle", "Look", "Same", "Talk", "<i>Peek</i>", "Last"]),
        ({"skip_systems": "idle"}, ["Look", "Same", "Talk", "<i>Peek</i>"]),
        ({"skip_systems": "unchanging"}, ["Talk"]),
        ({"skip_systems": "idle", "mute_systems": '["Look","Talk"]'}, ["Same", "<i>Peek</i>"]),
    ],
)
@pytest.mark.parametrize(("unit", "forward"), [("system", True), ("event", True), ("event", False)])
def test_stepping_passes_over_systems(url, options, met, unit, forward):
    with open_tab(url, address("small", at=2 if forward else 3, **options)) as tab:
        parts = []
        while True:
            at = parse_qs(urlparse(tab.do("step", unit=unit, forward=forward)["address"]).query)["at"][0]
            frame, part, _ = at.split(".")
            if frame != "2":
                break
            parts += [] if part in parts or part == "start" or "~" in part else [part]
    assert parts == (met if forward else met[::-1])


def test_a_muted_system_can_still_be_entered_and_muting_all_ends(url):
    with open_tab(url, address("small", at="1.Look")) as tab:
        assert "mute-systems" in tab.do("mute", names=["Look", "Same", "Talk", "<i>Peek</i>"])["address"]
        assert tab.step() == "1.Look.1"
        tab.do("set", name="skip-systems", value="idle")
        assert "every system was muted or skipped" in tab.do("step", unit="system", forward=True)["notice"]
        assert "list of names in JSON" in tab.do("set", name="mute-systems", value="Look")["error"]


def test_the_timeline_folds_idle_systems_but_not_the_current_one(url):
    def timeline(scene, at):
        return text_of(panels(url, scene, at=at)["timeline"].replace("<", " <"))

    assert "FindGrain 4 idle ? GatherWood" in timeline("outpost", "5.FindOre")
    assert "FindGrain 1 idle ? FindWool inactive 2 idle" in timeline("outpost", "5.FindWool")
    assert "Idle inactive" in timeline("small", 1)


def test_the_plot_leads_to_the_system_that_has_grown(url):
    with open_tab(url, address("timed", at=400)) as tab:
        shown = panels_in(tab.opened)
        assert text_of(shown["frame-times"]).startswith("Typical frame 6 ms Slowest frame 333 9 ms")
        assert ',333,"9 ms",' in shown["frame-times"]
        assert rows_in(shown) == [("Heavy", "Heavy 0 0 5 ms"), ("Light", "Light 0 0 1 ms")]
        reply = tab.do("slow", frame=333)
        assert reply["address"].endswith("at=333.Light.0") and "from 1 ms to 4 ms" in reply["notice"]
        assert tab.do("slow", frame=401)["error"] == "The time of frame 401 is not known."
