"""Going to a frame, the strip, and breakpoints, history and findings over a whole run."""

import asyncio
import json
import re
from html import unescape
from urllib.parse import urlencode

import pytest

from ecstep import World, record
from ecstep.analysis.directory import Directory
from ecstep.analysis.history import EntitySet, mentions
from ecstep.server.runner.runs import Runs
from ecstep.server.teaching.library import Library
from ecstep.server.viewer import lookup, trail, value_history
from ecstep.server.viewer.address import Address
from ecstep.server.viewer.breakpoints import continue_to_breakpoint, set_breakpoint
from ecstep.server.viewer.findings import survey_of
from ecstep.server.viewer.idle_search import search_further
from ecstep.server.viewer.viewer import Viewer
from support.server import decoded, open_tab, panels_in, serving, text_of, write_scene
from support.siege import SIEGE
from support.traces import trace

pytestmark = pytest.mark.slow

FAILING = SIEGE + '\n    world.system("Arrow", name="Fail")(lambda it: 1 / 0)\n'


@pytest.fixture(scope="module")
def siege(tmp_path_factory):
    """Its run under the default settings has 300 frames."""
    file = write_scene(tmp_path_factory.mktemp("siege"), SIEGE)
    with serving(file) as server, open_tab(server, "/scene/mine?at=300"):
        yield server


class Page:
    """A tab that keeps its panels, as a page does."""

    def __init__(self, tab):
        self.tab, self.panels = tab, {}

    def _take(self):
        reply = decoded(self.tab.websocket.recv(timeout=60))
        self.panels |= panels_in(reply) if "content" in reply else {}
        return reply

    def do(self, action, **details):
        self.tab.websocket.send(json.dumps({"actions": [{"do": action, **details}]}))
        while "progress" in (reply := self._take()):
            pass
        self.notice = reply.get("error") or reply["notice"]
        return reply["address"].rpartition("at=")[2]

    def open(self, scene="mine", **options):
        return self.do(
            "open",
            address=f"/scene/{scene}?" + urlencode({k.replace("_", "-"): v for k, v in options.items()}),
        )

    def wait_until(self, is_done):
        while not is_done():
            self._take()

    @property
    def tool(self):
        return text_of(self.panels["tool"].replace("><", "> <"))

    def marks(self, kind):
        path = re.search(f'data-marked="{kind}" d="(.*?)"', self.panels["strip"])
        return [int(column) for column in re.findall(r"M(\d+)", path[1])] if path else []

    def target_of(self, attribute):
        return int(re.search(rf'<button(?=[^>]*{attribute})[^>]*data-goto="(\d+)"', self.panels["tool"])[1])

    def plot(self):
        return json.loads(unescape(re.search(r'data-field-plot="(.*?)"', self.panels["tool"])[1]))


@pytest.fixture
def page(siege):
    with open_tab(siege) as tab:
        yield Page(tab)


def test_going_to_a_frame_runs_as_far_as_it_must(page):
    page.open(crowd=1)
    assert [page.do("jump", frame=frame) for frame in (" 41 ", 7, "0")] == [
        "41.start.0",
        "7.start.0",
        "0.setup.0",
    ]
    for typed in ("-1", "2.5", "", "ten", "1,00", -3):
        assert page.do("jump", frame=typed) == "0.setup.0"
        assert page.notice.startswith("A frame is a whole number")


def test_a_frame_past_the_failure_is_not_pretended(tmp_path):
    with serving(write_scene(tmp_path, FAILING)) as server, open_tab(server) as tab:
        page = Page(tab)
        page.open()
        assert page.do("jump", frame="1,000").startswith("20.Fail.")
        assert page.notice == "This run ends in frame 20, before frame 1,000."
        assert 'max="20"' in page.panels["strip"]


def test_the_strip_marks_spawns_deletions_and_findings(page):
    page.open(crowd=2, at=70)
    page.wait_until(lambda: "unsearched" not in page.panels["strip"])
    assert 'max="100" value="70"' in page.panels["strip"]
    assert page.marks("spawns") == [0, 20, 40, 60]
    assert page.marks("deletions") == page.marks("warnings") == [24, 44, 64]


def test_a_warning_of_every_frame_does_not_hide_the_rarer_ones(tmp_path):
    watched = SIEGE + '\n    world.observer("Clock", events=[OnSet], name="Watch")(lambda it: None)\n'
    file = write_scene(tmp_path, f"from ecstep import OnSet\n{watched}")
    with serving(file) as server, open_tab(server) as tab:
        page = Page(tab)
        page.open(at=70)
        page.wait_until(lambda: "unsearched" not in page.panels["strip"])
        assert (page.marks("frequent"), page.marks("warnings")) == ([1], [24, 44, 64])


def test_the_history_of_a_field_gives_a_sets_old_value_and_a_tab_shows_that_there_are_edits(page):
    page.open(at=50, **{"show-tool": "history", "inspect-entity": "King", "inspect-field": "Purse.gold"})
    page.wait_until(lambda: "not searched" not in page.tool)
    assert re.search(r"Purse ?\.gold 1 → 2", page.tool) and "has-edits" not in page.panels["tabs"]
    page.open(at=2, edits='[[1,"delete","Gate"]]')
    assert "has-edits" in page.panels["tabs"]


def test_a_lesson_has_no_strip_at_first_and_none_that_shows_what_is_to_come(page):
    page.open("sync-points", at=40)
    assert "Go to frame" in page.panels["strip"]
    page.do("jump", frame=1)
    assert "Go to frame" in page.panels["strip"], "it stays while it is dragged"
    assert page.marks("notes") == []
    page.do("jump", frame=2)
    assert page.marks("notes") == [1]
    page.open("sync-points", at=1, show_tool="history", inspect_entity="Ship", inspect_field="Position.x")
    assert not page.panels["strip"].strip() and "data-field-plot" not in page.panels["tool"]
    assert "frame 2" in page.tool and "frame 3" not in page.tool
    page.do("set", name="show-tool", value="findings")
    assert "findings of frames 1 and 2." in page.tool


def test_findings_cover_the_whole_run_once_each(page):
    page.open(at=1, show_tool="findings")
    page.wait_until(lambda: 'data-searched="all"' in page.panels["tool"])
    assert page.panels["tool"].count('data-finding="lost-update"') == 1
    assert re.search("lost-update warning, 14 times .* It occurs from frame 24 to frame 284", page.tool)
    assert "the findings of frames 1 to 300." in page.tool
    visited = [page.do("goto", step=page.target_of("Next occurrence")) for _ in range(2)]
    assert [at.rpartition(".")[0] for at in visited] == ["24.Fly", "44.Fly"]


def test_findings_say_which_frames_are_still_to_be_searched(page):
    page.open(crowd=3, at=125, show_tool="findings")
    assert "found in frames 125 and 126. The other frames that have run are still to be" in page.tool
    assert "not yet searched for findings: frames 1 to 124" in page.panels["strip"]
    page.wait_until(lambda: 'data-searched="all"' in page.panels["tool"])
    assert "lost-update warning, 6 times" in page.tool


def test_the_tools_reach_frames_that_have_gone_to_disk(tmp_path):
    with serving(write_scene(tmp_path, SIEGE), budget=2**21) as server, open_tab(server) as tab:
        page = Page(tab)
        page.open(
            crowd=2000, at=100, show_tool="history", inspect_entity="King", inspect_field="Clock.frames"
        )
        page.wait_until(lambda: page.plot()[0][0] < 1)
        page.do("set", name="show-tool", value="findings")
        page.wait_until(lambda: 'data-searched="all"' in page.panels["tool"])
        assert "lost-update warning, 4 times" in page.tool
        page.do("break", on="value", name="Clock.frames == 5")
        assert page.do("continue", forward=False).startswith("5.Tick.")


def test_a_value_breakpoint_is_found_far_away_in_both_directions(page):
    page.open(break_on='[["value","Health.hp % 2"]]', show_tool="breaks")
    assert "compares nothing" in page.tool
    assert page.do("continue", forward=True) == "1.start.0" and "compares nothing" in page.notice
    page.open(break_on='[["value","Health.hp <= 72"],["value","Health.hp == 499 for Gate"]]')
    stops = [page.do("continue", forward=forward) for forward in (True, True, False)]
    assert stops == ["10.Batter.2", "280.Batter.2", "10.Batter.2"]
    assert page.notice == "“Health.hp == 499 for Gate” has become true for Gate, whose Health.hp is 499."


def test_it_runs_further_and_waits_for_an_entity_that_is_yet_to_come(page):
    page.open(crowd=4, show_tool="breaks")
    page.do("break", on="value", name="Arrow.ages > 2")
    assert "Arrow has no field “ages”" in page.notice and "Remove" not in page.tool
    page.do("break", on="value", name="Arrow.age > 2 for Arrow")
    assert "No entity is called “Arrow” so far" in page.tool
    assert page.do("continue", forward=True) == "22.Fly.2"
    assert page.notice.endswith("whose Arrow.age is 3, and for 1 other.")


def test_history_reaches_the_whole_run_and_folds_what_changes_nothing(page):
    page.open(at=95, show_tool="history", inspect_entity="Wall", inspect_field="Health.hp")
    assert re.findall(r"Health.hp (\d+) → (\d+)", page.tool) == [
        (str(n), str(n - 1)) for n in range(100, 70, -1)
    ]
    assert "270 writes change nothing" in page.tool
    times, values = page.plot()
    assert [int(time) for time in times] == list(range(0, 301, 10)) and values == list(range(100, 69, -1))
    assert [page.do("goto", step=page.target_of("last-change")) for _ in range(2)] == [
        "90.Batter.2",
        "80.Batter.2",
    ]
    assert page.do("goto", step=page.target_of("next-change")) == "90.Batter.2"
    page.do("set", name="show-idle-writes", value="true")
    assert "Health.hp 91 → 91" in page.tool


def test_a_question_in_an_open_tab_is_answered_in_the_background(page, monkeypatch):
    monkeypatch.setattr(trail, "BRIEF_SECONDS", 0)
    monkeypatch.setattr(trail, "LATER_SECONDS", 0)
    page.open(at=151, inspect_entity="Wall")
    page.do("set", name="show-tool", value="history")
    assert "Frames before 151 were not searched" in page.tool
    page.wait_until(lambda: "not searched" not in page.tool)
    assert "Wall Health.hp" in page.tool


def test_a_history_that_is_not_complete_says_so_and_is_completed(page, monkeypatch):
    monkeypatch.setattr(trail, "FIRST_SECONDS", 0)
    monkeypatch.setattr(trail, "LATER_SECONDS", 0)
    page.open(at=151, show_tool="history", inspect_entity="Gate")
    assert re.search("Frames before 151 were not searched.* after 152 were not", page.tool)
    page.wait_until(lambda: "not searched" not in page.tool)
    assert page.tool.count("Gate Health.hp") == 30


def test_a_jump_loses_nothing_of_a_search_and_finds_nothing_twice(page, monkeypatch):
    monkeypatch.setattr(trail, "FIRST_SECONDS", 0)
    monkeypatch.setattr(trail, "LATER_SECONDS", 0)
    page.open(at=151, show_tool="history", inspect_entity="Gate", inspect_field="Health.hp")
    assert "<progress" in page.panels["tool"]
    for frame in (29, 249, 153, 149):
        page.do("jump", frame=frame)
    page.wait_until(lambda: "<progress" not in page.panels["tool"])
    assert re.findall(r"Health.hp (\d+) →", page.tool) == [str(hp) for hp in range(500, 470, -1)]


def test_find_reaches_back_to_the_set_up(page):
    page.open(crowd=5, at=1000, find_entity="Gate")
    page.wait_until(lambda: "not searched" not in page.panels["log"])
    listed = page.panels["log"].count("data-goto")
    left_out = int(re.search(r"(\d+) earlier steps are left out", page.panels["log"])[1])
    recording = recorded_siege(1000)
    gate = EntitySet(frozenset(Directory(recording).find("Gate")))
    assert listed + left_out == len(mentions(recording, gate, 0, recording.outline.steps_of(0, 999).stop))


def recorded_siege(frames):
    names, world = {}, World()
    recording = record(world)
    exec(SIEGE, names)
    names["scene"](world)
    for _ in range(frames):
        world.progress()
    return recording


def test_a_number_is_looked_for_in_the_background(page, monkeypatch):
    page.open(at=21, show_tool="entity", inspect_entity="Arrow")
    number = re.search(r"#\d+", page.tool)[0]
    monkeypatch.setattr(lookup, "FIRST_SECONDS", 0)
    monkeypatch.setattr(lookup, "LATER_SECONDS", 0)
    page.open(at=1, show_tool="entity", inspect_entity=f"{number}v12")
    assert "is being searched" in page.tool
    page.wait_until(lambda: "is being searched" not in page.tool)
    assert "does not exist yet. It is created in frame 260." in page.tool


LATE_DRIFT = """
def scene(world, drift_from: int = 1000):
    Clock = world.component("Clock", frames=int, drift=int)
    world.entity("Watch").add(Clock)

    @world.system("Clock")
    def Tick(it):
        it[Clock].frames += 1
        it[Clock].drift += it[Clock].frames >= drift_from
"""


def test_compare_covers_the_frames_that_lie_ahead(tmp_path):
    with serving(write_scene(tmp_path, LATE_DRIFT)) as server, open_tab(server, "/scene/mine?at=200") as tab:
        page = Page(tab)
        page.open(at=1, show_tool="compare", compare="drift_from=180")
        assert "Later frames have not been searched yet." in page.tool
        page.wait_until(lambda: "<progress" not in page.panels["tool"])
        assert "First difference. After Tick in frame 180," in page.tool


def test_compare_runs_further_frames_and_goes_on_to_the_next_difference(tmp_path):
    with serving(write_scene(tmp_path, LATE_DRIFT)) as server, open_tab(server) as tab:
        page = Page(tab)
        page.open(at=1, show_tool="compare", compare="drift_from=80")
        page.wait_until(lambda: "Search further frames" in page.tool)
        assert page.do("further") == "1.start.0"
        page.wait_until(lambda: "First difference. After Tick in frame 80," in page.tool)
        page.do("set", name="difference-number", value="2")
        page.wait_until(lambda: "<progress" not in page.panels["tool"])
        assert "Nothing else begins to differ from the set-up to the end of frame 1" in page.tool


def test_compare_takes_another_open_trace_and_origin_goes_on_from_there():
    with serving(trace("missing_sync"), trace("annotated_sync")) as server, open_tab(server) as tab:
        page = Page(tab)
        page.open("missing_sync", show_tool="compare")
        assert "annotated_sync" in page.tool
        for unknown in (str(trace("arena")), "commands"):
            page.do("set", name="compare", value=urlencode({"with-file": unknown}))
            assert page.notice.startswith("No other recording or trace called")
        page.do("set", name="compare", value="with-file=annotated_sync")
        page.wait_until(lambda: "First difference." in page.tool)
        assert "in frame 1 on the right, South has Target only on the right." in text_of(page.panels["tool"])
        action = json.loads(re.search(r"data-action='([^']*asks_origin[^']*)'", page.panels["tool"])[1])
        assert page.do(action.pop("do"), **action) == "1.Fire.0"
        assert "tool-origin" in page.panels["tool"] and "Arm" in page.tool


def test_a_plot_of_very_many_turns_keeps_its_peaks(page, monkeypatch):
    monkeypatch.setattr(value_history, "_MOST_TURNS_A_COLUMN", 0)
    monkeypatch.setattr(value_history, "_COLUMNS", 4)
    page.open(at=3, show_tool="history", inspect_entity="King", inspect_field="Clock.frames")
    page.wait_until(lambda: "<progress" not in page.panels["tool"])
    times, values = page.plot()
    assert (values[0], values[-1]) == (0, 300) and len(values) < 20 and values == [*map(int, times)]


def test_the_strip_and_the_plot_do_not_grow_with_the_run(page):
    page.open(crowd=5, at=1000, show_tool="history", inspect_entity="King", inspect_field="Clock.frames")
    page.wait_until(lambda: "not searched" not in page.tool and page.plot()[1][0] == 0)
    times, values = page.plot()
    assert len(times) <= 810 and max(values) == 1000
    assert len(page.panels["strip"]) < 9000


HEIRS = """
def scene(world):
    Armour = world.component("Armour", points=int, on_instantiate="inherit")
    tank = world.prefab("Tank").set(Armour, points=5)
    rex = world.entity("Rex").is_a(tank)
    for change in (
        lambda: tank.set(Armour, points=4),
        lambda: rex.set(Armour, points=9),
        lambda: tank.set(Armour, points=3),
        lambda: rex.remove(Armour),
    ):
        world.progress()
        change()
"""


def test_history_tells_an_inherited_value_from_an_own_one(tmp_path):
    with serving(write_scene(tmp_path, HEIRS)) as server, open_tab(server) as tab:
        page = Page(tab)
        page.open(at=5, show_tool="history", inspect_entity="Rex")
        assert "It inherits Armour from Tank" in page.tool
        page.do("set", name="inspect-field", value="Armour.points")
        assert re.findall(r"points (\w+ → \d), inherited from Tank", page.tool) == [
            "nothing → 5",
            "5 → 4",
            "9 → 3",
        ]
        assert page.plot()[1] == [5, 4, 9, 3]


def test_the_idle_search_ends_as_soon_as_the_viewer_wants_something(tmp_path):
    async def frames_surveyed():
        runs = Runs(keep_spare=False)
        viewer = Viewer(Library(write_scene(tmp_path, SIEGE)), runs)
        try:
            await viewer.open(Address.parse("/scene/mine?at=200"))
            survey, frame_at = survey_of(viewer.run), viewer.run.recording.outline.frame_at
            assert not await search_further(viewer, is_needed=lambda: survey.stop > 0)
            interrupted = frame_at(survey.stop)
            while await search_further(viewer, is_needed=lambda: False):
                pass
            return interrupted, frame_at(survey.stop - 1)
        finally:
            await runs.close()

    interrupted, frames = asyncio.run(frames_surveyed())
    assert interrupted < 100 and frames == 200


@pytest.mark.parametrize("gives_up", [False, True])
def test_the_search_for_a_breakpoint_has_no_time_limit_but_can_be_stopped(tmp_path, monkeypatch, gives_up):
    async def search():
        runs, told = Runs(budget=2**20, keep_spare=False), []
        viewer = Viewer(Library(write_scene(tmp_path, SIEGE)), runs)

        async def give_way():
            told.append(viewer.wait.progress)
            if gives_up:
                viewer.wait.give_up()

        try:
            await viewer.open(Address.parse("/scene/mine?at=100"))
            runs.time_limit = 0
            monkeypatch.setattr(runs, "give_way", give_way)
            set_breakpoint(viewer, "value", "Clock.frames == 2", True)
            await continue_to_breakpoint(viewer, forward=False)
            return viewer.anchor.frame, viewer.notice, told[0]
        finally:
            await runs.close()

    frame, notice, progress = asyncio.run(search())
    assert progress == "Searching frame 99 of 100 for a breakpoint"
    assert frame == (100 if gives_up else 2)
    assert (notice == "You stopped the search. No breakpoint is hit from here back to frame 99.") == gives_up


TOURED = 'from ecstep import Stop\nTOUR = [Stop("Gold is lost.", frame=24, ask="What now?")]\n' + SIEGE


def test_a_tour_hides_what_is_to_come_in_any_scene(tmp_path):
    with serving(write_scene(tmp_path, TOURED)) as server, open_tab(server, "/scene/mine?at=70") as tab:
        page = Page(tab)
        page.open(tour_stop="1-ask", show_tool="findings")
        assert not page.panels["strip"].strip() and "lost-update" not in "".join(page.panels.values())
        page.open(tour_stop="1", show_tool="findings")
        page.wait_until(lambda: 'data-searched="all"' in page.panels["tool"])
        assert "times" not in page.tool and "findings of frames 1 to 24." in page.tool
        assert (page.marks("spawns"), page.marks("warnings")) == ([0, 20], [])
