import re

import httpx
import pytest

from ecstep import EcsError, Stop
from ecstep.server.teaching.library import LESSON_ORDER
from support.lessons import Played, module_of
from support.server import data_in, ecstep, lecture, open_tab, panels_in, serving, text_of, write_scene

pytestmark = pytest.mark.slow

SHIPS = """
from ecstep import Stop

def scene(world, speed: int = 1):
    Position = world.component("Position", x=int)
    Moving = world.tag("Moving")
    world.entity("Ship").add(Position)

    @world.system("Position")
    def Launch(it):
        it[Position].x += speed
        it.entity(0).add(Moving)

TOUR = %s
"""


class Touring:
    """A tab that keeps the panels, as the page does."""

    def __init__(self, tab):
        self.tab, self.panels = tab, {}
        self.take(tab.opened)

    def take(self, reply):
        self.reply = reply
        self.panels |= panels_in(reply)

    def do(self, action, **details):
        self.take(self.tab.do(action, **details))
        return self

    def text(self, panel):
        return text_of(self.panels[panel])

    def count(self, name):
        return re.search(rf'data-count="{name}">([^<]*)', self.panels["figures"])[1]

    def tally(self, system):
        row = re.search(rf'data-tally="{system}".*?</tr>', self.panels["stage"], re.DOTALL)[0]
        return dict(
            zip(("visited", "useful", "wasted", "bytes", "lines"), re.findall(r"<td>(\d+)", row), strict=True)
        )

    @property
    def place(self):
        return re.search(r"/scene/([\w-]+).*tour-stop=([\w-]+)", self.reply["address"]).groups()


@pytest.fixture(scope="module")
def lecture_by_clicker(server):
    """Every step of every lesson's tour, reached with one key."""
    tour_steps = {}
    with open_tab(server, f"/scene/{LESSON_ORDER[0]}") as tab:
        view = Touring(tab).do("tour", move="toggle")
        while view.place not in tour_steps:
            tour_steps[view.place] = seen = Touring(tab)
            seen.panels, seen.reply = dict(view.panels), view.reply
            view.do("click", forward=True)
    assert view.reply["notice"] == "This is the last lesson."
    return tour_steps


def test_a_clicker_goes_through_every_lesson_and_each_stop_is_found(lecture_by_clicker):
    assert list(dict.fromkeys(lesson for lesson, _ in lecture_by_clicker)) == list(LESSON_ORDER)
    for lesson in LESSON_ORDER:
        names = [name for other, name in lecture_by_clicker if other == lesson]
        assert 4 <= sum(name.isdigit() for name in names) <= 7
        assert any(name.endswith("-ask") for name in names)
    for (_, name), view in lecture_by_clicker.items():
        assert (view.reply["notice"], "away" in view.panels["tour"]) == ("", False)
        assert ("data-look" in view.panels["tour"]) == name.isdigit()


def test_no_mark_on_the_timeline_gives_a_later_question_away(lecture_by_clicker):
    places = list(lecture_by_clicker)
    marked = {place for place, view in lecture_by_clicker.items() if 'class="mark' in view.panels["timeline"]}
    for position, (lesson, name) in enumerate(places):
        asked = [later.endswith("-ask") for other, later in places[position:] if other == lesson]
        assert not (any(asked[:2]) and (lesson, name) in marked), (lesson, name)
    assert ("batching", "1") not in marked  # its finding lies ahead, and the fifth stop asks about it
    assert {("stale-rows", "2"), ("batching", "5"), ("dispatch", "3"), ("sync-points", "5")} <= marked


def test_the_counts_agree_with_each_answer_about_callbacks(lecture_by_clicker):
    checked = []
    for lesson in LESSON_ORDER:
        for number, stop in enumerate(module_of(lesson).TOUR, 1):
            if re.search(r"How often is .* called", stop.ask or ""):
                answer, view = stop.choices[stop.answer], lecture_by_clicker[lesson, str(number)]
                times = {"Once": "1", "Twice": "2"}.get(answer, answer.removesuffix(" times"))
                assert view.count("callbacks") == times, (lesson, number)
                assert f"of {stop.system}" in view.text("figures")
                checked.append((lesson, number))
    assert {("factions", 5), ("fragmentation", 4)} < set(checked)
    assert lecture_by_clicker["fragmentation", "4"].count("rows") == "1"
    view = lecture_by_clicker["hierarchy", "4"]
    assert "1 of the 3 tables" in view.text("tour")
    assert (view.count("tables"), view.count("empty")) == ("3", "2")


def test_a_tour_shows_each_decorator_as_it_ran(lecture_by_clicker):
    for place, words in {
        ("transforms", "2-ask"): "[in] Global(up)",
        ("transforms", "4-ask"): "[in] Global(cascade)",
        ("observer-traps", "4-ask"): '"[in] Health", [OnAdd])',
        ("observer-traps", "5"): '"[in] Health", [OnSet])',
    }.items():
        assert words in lecture_by_clicker[place].text("code"), place


def test_no_stop_asks_for_a_button_that_a_follower_or_an_export_may_lack(lecture_by_clicker):
    for place, view in lecture_by_clicker.items():
        assert not re.search(r"\b(press|click|tap)\b", view.text("tour"), re.IGNORECASE), place


def test_the_games_notes_name_no_component_as_its_tables_are_folded():
    kinds = Played("game", frames=1).names.registry.kinds
    components = {kind.name.lower() for kind in kinds if kind.fields}
    assert {"score", "target"} < components
    for stop in module_of("game").TOUR:
        assert not components & set(re.findall(r"\w+", stop.note.lower())), stop.note


def test_a_question_comes_before_the_step_that_answers_it(lecture_by_clicker):
    def step(view):
        return int(re.search(r'data-step="(\d+)', view.panels["caption"])[1])

    for (lesson, name), view in lecture_by_clicker.items():
        if name.endswith("-ask"):
            assert step(view) < step(lecture_by_clicker[lesson, name.removesuffix("-ask")]), (lesson, name)


@pytest.mark.parametrize(
    ("lesson", "stop", "note", "evidence", "value"),
    [
        ("tables", 2, "Once.", "callbacks", "1"),
        ("tables", 4, "swapped in", "caption", "Comet is swapped"),
        ("tables", 5, "Twice", "callbacks", "2"),
        ("commands", 2, "all 4 changes", "queue", "4 waiting"),
        ("commands", 4, "stale", "caption", "stale row 1"),
        ("commands", 5, "4 moves", "moves", "4"),
        ("stale-rows", 3, "lost", "caption", "43 to Cat's Health.hp in row 2 is lost"),
        ("stale-rows", 4, "Twice", "caption", "from 4 to 5"),
        ("stale-rows", 5, "old ones", "caption", "is lost"),
        ("sync-points", 2, "Only Comet", "caption", "Comet's Position.x"),
        ("sync-points", 3, "Steer", "caption", "Launch says it queues Velocity and Steer"),
        ("sync-points", 4, "all 3", "caption", "3 rows"),
        ("sync-points", 5, "runs after all", "log", "Steer called"),
        ("batching", 1, "11 commands", "queue", "11 waiting"),
        ("batching", 3, "cancels", "caption", "Bob does not move"),
        ("batching", 4, "as 0", "caption", "Cat was in no table"),
        ("batching", 5, "dropped", "caption", "for Dan is dropped"),
        ("batching", 6, "4 moves", "moves", "4"),
        ("factions", 2, "3 times", "callbacks", "3"),
        ("factions", 4, "called once", "callbacks", "1"),
        ("factions", 5, "Twice", "callbacks", "2"),
        ("hierarchy", 1, "4 times", "callbacks", "4"),
        ("hierarchy", 4, "1 callback", "callbacks", "1"),
        ("hierarchy", 5, "No.", "moves", "0"),
        ("fragmentation", 1, "200 times", "callbacks", "200"),
        ("fragmentation", 4, "10 times", "callbacks", "10"),
        ("presence", 1, "12 cache lines", "Drive lines", "12"),
        ("presence", 1, "18 of them for nothing", "Drive wasted", "18"),
        ("presence", 2, "4 lines", "Drive lines", "4"),
        ("presence", 3, "6 visits", "Drive visited", "6"),
        ("presence", 4, "One.", "Drive lines", "1"),
        ("dispatch", 1, "change 9", "Live useful", "9"),
        ("dispatch", 3, "All 18", "stage", "18 slots"),
        ("dispatch", 5, "12 are hungry", "stage", "12 slots"),
        ("observers", 1, "3 commands", "queue", "3 waiting"),
        ("observers", 2, "Only for Ship", "caption", "Refuel runs on OnAdd: Ship"),
        ("observers", 2, "Only for Ship", "causes", "Launch"),
        ("observers", 3, "further round", "caption", "further round"),
        ("observers", 4, "shows 50", "stage", "Ship 50 50"),
        ("observers", 5, "For Tower", "caption", "Unplug runs on OnRemove: Tower"),
        ("observers", 6, "interrupts", "caption", "Refuel runs"),
        ("observer-traps", 1, "at 1, while Position is 11", "stage", "Ship 11 1 "),
        ("observer-traps", 2, "follows to 11", "caption", "x=11"),
        ("observer-traps", 3, "Health of 7", "queue", "hp=7"),
        ("observer-traps", 4, "reads 0", "caption", "width=0"),
        ("observer-traps", 5, "reads the 7", "caption", "width=7"),
        ("observer-traps", 6, "sets nothing", "caption", "ToRadius runs"),
        ("observer-traps", 7, "stop the loop", "caption", "ToWidth → ToRadius → ToWidth"),
        ("threads", 1, "2, 1 and 1", "callbacks", "3"),
        ("threads", 2, "waits", "queue", "4 waiting"),
        ("threads", 3, "worker 1's is next", "caption", "Worker 1 has"),
        ("threads", 4, "4 tables of 1 row", "callbacks", "4"),
        ("threads", 5, "all 3 workers", "callbacks", "3"),
        ("threads", 6, "By 2", "caption", "U3's Position.x goes from 3 to 5"),
    ],
)
def test_a_note_says_what_its_step_shows(lecture_by_clicker, lesson, stop, note, evidence, value):
    view = lecture_by_clicker[lesson, str(stop)]
    assert note in view.text("tour")
    if evidence in view.panels:
        assert value in view.text(evidence)
    elif " " in evidence:
        assert view.tally(evidence.split()[0])[evidence.split()[1]] == value
    else:
        assert view.count(evidence) == value


def test_a_guest_can_open_the_endless_loop_and_see_its_finding():
    with lecture() as room, open_tab(room.url, "/scene/observer-traps?tour-stop=7&show-tool=findings") as tab:
        view = Touring(tab)
        assert "ToWidth → ToRadius → ToWidth" in view.text("caption")
        assert "Every set fires" in view.text("tool")


def test_an_export_holds_every_stop_of_the_lesson_with_the_endless_loop(tmp_path):
    result = ecstep("export", "observer-traps", "-o", tmp_path / "traps.html", "--set", "commands=staged")
    assert (result.returncode, "ToWidth → ToRadius → ToWidth" in result.stderr) == (0, True)
    assert "left out" not in result.stderr


def test_an_export_holds_the_stops_that_edit_the_order_and_refuses_no_edit(tmp_path):
    fixed = "--set", "commands=staged", "--set", "hierarchy=childof"
    result = ecstep("export", "order", "-o", tmp_path / "order.html", *fixed)
    assert "under 3 settings" in result.stdout + result.stderr and "left out" not in result.stderr
    assert "can no longer be made" not in str(data_in((tmp_path / "order.html").read_text(encoding="utf-8")))


def test_one_click_too_many_can_be_taken_back(server):
    with open_tab(server, "/scene/commands") as tab:
        view = Touring(tab).do("tour", move="toggle")
        assert view.do("click", forward=False).place == ("tables", "5")
        assert view.do("click", forward=True).place == ("commands", "1")


def test_without_a_tour_a_click_is_one_event_and_the_next_lesson_opens_at_its_start(server):
    with open_tab(server, "/scene/commands?commands=immediate&at=1.Move.0") as tab:
        assert tab.do("click", forward=True)["address"].endswith("at=1.Move.1")
        address = tab.do("lesson", forward=True)["address"]
        assert address == "/scene/stale-rows?commands=staged&hierarchy=childof&at=1.start.0"


@pytest.mark.parametrize(
    "action",
    [
        {"action": "step", "unit": "event", "forward": True},
        {"action": "set", "name": "commands", "value": "immediate"},
    ],
)
def test_a_note_stands_back_where_it_may_be_untrue(server, action):
    with open_tab(server, "/scene/commands") as tab:
        view = Touring(tab).do("tour", move="toggle")
        at_stop = view.reply["address"]
        assert "Back to this stop" in view.do(**action).text("tour")
        assert view.do("tour", move="here").reply["address"] == at_stop


def test_a_users_scene_has_a_tour_whose_text_stays_text_and_whose_source_is_hidden(tmp_path):
    tour = """[
    Stop("It is <b>secret</b>: **7**.", ask="How far?", event="write", settings={"speed": 7}),
    Stop("\\n    Still **7**.\\n    ", frame=2, event="end"),
    Stop("Nowhere.", system="Land"),
    Stop("Too few.", event="move", nth=9),
]"""
    with serving(write_scene(tmp_path, SHIPS % tour)) as server, open_tab(server, "/scene/mine") as tab:
        view = Touring(tab).do("tour", move="toggle")
        assert "How far?" in view.text("tour")
        assert "secret" not in "".join(view.panels.values())
        assert (
            "It is &lt;b&gt;secret&lt;/b&gt;: <strong>7</strong>."
            in view.do("click", forward=True).panels["tour"]
        )
        assert "from 0 to 7" in view.text("caption")
        assert "speed=7&tour-stop=2&at=2." in view.do("click", forward=True).reply["address"]
        assert "<p>Still <strong>7</strong>.</p>" in view.panels["tour"]
        assert (
            "Stop 3 of TOUR is at the system “Land” in frame 1"
            in view.do("click", forward=True).reply["notice"]
        )
        assert "“move” event number 9 in frame 1" in view.do("click", forward=True).reply["notice"]
        assert view.do("click", forward=True).reply["notice"] == "This is the last stop."


@pytest.mark.parametrize(
    ("tour", "message"),
    [
        ('["a note"]', "TOUR must be a list of stops"),
        ('[Stop("a", settings={"sped": 2})]', "Stop 1 of TOUR: This scene has no setting called “sped”"),
        ('[Stop("a", look="sky")]', "mine.py:13: A Stop's look must be one of tables,"),
        ('[Stop("a")] * 201', "TOUR has 201 stops, and may have 200."),
    ],
)
def test_a_wrong_tour_is_named(tmp_path, tour, message):
    with serving(write_scene(tmp_path, SHIPS % tour)) as server, open_tab(server, "/scene/mine") as tab:
        assert message in tab.opened["error"]


@pytest.mark.parametrize(
    "wrong",
    [
        {"frame": -1},
        {"frame": 1.5},
        {"system": len},
        {"event": "jump"},
        {"nth": 2},
        {"ask": ""},
        {"settings": {"a": []}},
    ],
)
def test_a_stop_refuses_what_it_cannot_mean(wrong):
    with pytest.raises(EcsError, match=f"A Stop's {next(iter(wrong))} must be"):
        Stop("A note.", **wrong)


def test_a_link_that_names_only_a_stop_goes_there(server, get):
    with open_tab(server, "/scene/presence?tour-stop=2") as tab:
        assert "hunger=flags&tour-stop=2&at=1.Drive." in tab.opened["address"]
        assert "away" not in Touring(tab).panels["tour"]


def test_check_names_the_stops_that_a_lecture_would_miss(tmp_path):
    tour = (
        '[Stop("a", system="Lanch"), Stop("b", frame=5), Stop("c", ask="?", system="Launch", event="move")]'
    )
    result = ecstep("check", write_scene(tmp_path, SHIPS % tour))
    first, third = result.stderr.splitlines()
    assert (result.returncode, "Stop 1" in first, first.endswith("Did you mean Launch?")) == (1, True, True)
    assert "Stop 3" in third and "happens at a sync point" in third


def test_a_link_to_a_stop_whose_run_is_slow_still_leads_there(tmp_path):
    slow = SHIPS.replace("    Position =", "    import time; time.sleep(1.5 * (speed - 1))\n    Position =")
    with serving(write_scene(tmp_path, slow % '[Stop("Fast.", settings={"speed": 2})]', "ships")) as url:
        with open_tab(url, "/scene/ships"):
            page = httpx.get(f"{url}/scene/ships?tour-stop=1", trust_env=False).text
        assert re.search(r'data-address="([^"]*)"', page)[1] == "/scene/ships?tour-stop=1"


def test_a_link_from_before_a_choice_was_renamed_still_opens(server):
    with open_tab(server, "/scene/dispatch?dispatch=tables&at=1.Eat.0") as tab:
        view = Touring(tab)
        assert (view.reply["notice"], "Eat starts" in view.text("caption")) == ("", True)
        assert re.search(r'value="arrays" aria-pressed="true"', view.panels["switches"])
