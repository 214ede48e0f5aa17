"""What the panels say of observers and workers."""

import re

import pytest

from ecstep import EcsError, World, record
from support import scenes
from support.server import open_tab, panels_in, serving, text_of, write_scene

LOOP_STEP, ERROR_STEP = "1.Attack~sync.10017", "1.Attack~sync.10018"


@pytest.fixture(scope="module")
def show(tmp_path_factory):
    """Returns the panels at an address. `saved` is a recording of the endless chain."""
    folder = tmp_path_factory.mktemp("scenes")
    files = [write_scene(folder, scenes.OBSERVERS, "fire"), write_scene(folder, scenes.WORKERS, "workers")]
    files.append(write_scene(folder, scenes.LOOP, "loop"))
    world, names = World(), {}
    recording = record(world)
    exec(compile(files[-1].read_text(), files[-1], "exec"), names)
    names["scene"](world)
    with pytest.raises(EcsError, match="triggering each other"):
        world.progress()
    recording.save(folder / "saved.ecstep")

    def panels(address):
        with open_tab(server, f"/scene/{address}") as tab:
            return panels_in(tab.opened)

    with serving(*files, folder / "saved.ecstep") as server:
        yield panels


def texts(pattern, html):
    return [text_of(found) for found in re.findall(pattern, html, re.DOTALL)]


def queues(panels):
    return texts(r"<h3.*?</h3>", panels["queue"])


def chain(panels):
    items = re.findall(r"<li.*?</li>", panels["causes"], re.DOTALL)
    return [texts(r"<button.*?</button>", item) or text_of(item) for item in items]


def lanes(panels, label):
    segment = next(one for one in panels["timeline"].split("</button>") if f'"name">{label}<' in one)
    return texts(r'<span class="lane .*?</span></span>', segment)


def test_a_run_is_nested_under_its_change_and_the_log_ends_at_the_step(show):
    log = re.findall(
        r'class="entry ([^>]*)>(.*?)</button>', show("fire?at=1.Attack~sync.7")["log"], re.DOTALL
    )
    depths = [(int("".join(re.findall(r"depth-(\d)", marks)) or 0), text_of(text)) for marks, text in log]
    assert depths[-5:] == [
        (0, "Ship → [Health, Burning]"),
        (1, "Probe: row 1 → 0"),
        (1, "Ignite on OnAdd: Ship"),
        (2, "queue add Smoke: Ship"),
        (0, "apply add Burning: Probe"),
    ]


def test_a_run_that_comes_before_its_change_is_not_nested_under_another_step(show):
    log = show("observers?at=2.after.0")["log"]
    assert re.findall(r'class="entry ([^"]*)"', log)[-1] == "tone-observer run"


@pytest.mark.parametrize("place", ["at=1.Attack~sync.6", "commands=immediate&at=1.Attack.7"])
def test_the_observer_is_lit_in_place_of_the_system_and_its_row_is_marked(show, place):
    panels = show(f"fire?{place}")
    assert texts(r'class="badge .*?>(.*?)<', panels["code"])[:3] == ["observer", "observer", "hook"]
    running = range(*map(int, re.search(r'data-running="(\d+) (\d+)"', panels["code-place"]).groups()))
    lines = [texts(rf'"line-number">{number}<(.*?)</div>', panels["code"]) for number in running]
    assert re.findall(r"def (\w+)", str(lines)) == ["Ignite"]
    assert re.findall(r'observed[^>]*data-entity="(\w+)"', panels["stage"]) == ["Ship"]


def test_what_observers_queue_is_a_further_round_in_and_outside_a_sync_point(show):
    assert queues(show("fire?at=1.Attack~sync.4")) == []
    assert queues(show("fire?at=1.Attack~sync.6")) == [
        "Round 1 1 waiting",
        "Round 2, from observers 1 waiting",
    ]
    outside = show("fire?commands=immediate&at=1.Attack.8")
    assert queues(outside) == ["Round 2, from observers 1 waiting"]
    assert "merging, 1 waiting" in text_of(outside["queue"])


def test_the_chain_leads_back_to_the_system(show):
    assert chain(show("fire?at=1.Attack~sync.21")) == []
    assert chain(show("fire?at=1.Attack~sync.21&show-causes=true")) == [
        ["Attack starts", "queue add Burning: Probe", "Probe → [Health, Burning]"],
        ["Ignite on OnAdd: Probe", "queue add Smoke: Probe", "Probe → [Health, Burning, Smoke]"],
        ["Choke on OnAdd: Probe", "Probe Health.hp 5 → 4"],
    ]


@pytest.mark.parametrize(
    ("offset", "heads"),
    [
        (14, "Attack Hurt Ping Pong"),
        (19, "Attack Hurt 1 Pong Ping"),
        (10_017, "Attack Hurt 2,000 Ping Pong"),
        (24, "Attack Hurt 2 Ping Pong"),
    ],
)
def test_a_long_chain_counts_the_runs_that_it_leaves_out(show, offset, heads):
    parts = chain(show(f"loop?at=1.Attack~sync.{offset}&show-causes=true"))
    assert [(part if isinstance(part, str) else part[0]).split()[0] for part in parts] == heads.split()


@pytest.mark.parametrize(
    ("scene", "at"),
    [("loop", LOOP_STEP), ("loop", "1.Attack~sync.99999"), ("saved", LOOP_STEP), ("saved", ERROR_STEP)],
)
def test_a_loop_is_shown_as_a_cycle(show, scene, at):
    panels = show(f"{scene}?at={at}")
    assert texts(r'<figure class="cycle".*?</figure>', panels["stage"]) == [
        "An endless cycle, stopped after 2,003 rounds "
        "Ping OnSet Health set Shield Pong OnSet Shield set Health"
    ]
    assert ("dropped: the loop is stopped" in panels["queue"]) == (at == LOOP_STEP)


def test_an_author_sees_the_cycle_on_opening_but_a_lesson_keeps_it_back(show):
    assert "An endless cycle" in show("loop")["stage"]
    assert "An endless cycle" not in show("observer-traps?trap=loop")["stage"]


@pytest.mark.parametrize("selections", ["false", "true"])
def test_each_worker_has_its_lane_its_rows_and_its_queue(show, selections):
    panels = show(f"workers?selections={selections}&at=1.Mark.999")
    assert lanes(panels, "Mark") == ["worker 0: 3 rows", "worker 1: 2 rows", "worker 2: 2 rows"]
    assert lanes(panels, "Draw") == ["worker 0: 7 rows", "worker 1: idle", "worker 2: idle"]
    assert " ".join(texts(r'class="worker".*?>(.*?)<', panels["stage"])) == "w0 w0 w0 w1 w1 w2 w2"
    assert queues(panels) == ["Worker 0 3 waiting", "Worker 1 2 waiting", "Worker 2 2 waiting"]


def test_a_workers_rounds_stand_before_the_next_workers_queue(show):
    panels = show("workers?workers=2&ships=3&observed=true&at=1.Mark~sync.7")
    assert queues(panels) == ["Worker 0 1 waiting", "Worker 0, round 2 1 waiting", "Worker 1 1 waiting"]
    assert "merging, 3 waiting" in text_of(panels["queue"])


def test_small_tables_starve_all_but_the_first_of_64_workers(show):
    panels = show("workers?workers=64&ships=20&fleets=120&at=1.Mark.9999")
    assert lanes(panels, "Mark") == [
        "worker 0: 121 rows",
        "workers 1\N{EN DASH}15: 1 row each",
        "workers 16\N{EN DASH}31: 1 row each, 12 idle",
        "workers 32\N{EN DASH}47: idle",
        "workers 48\N{EN DASH}63: idle",
    ]
    stage = text_of(panels["stage"])
    assert "Worker 0 has 121 of 140 rows. Tables that leave a worker idle: 121 of 121." in stage
    assert "1 row, 63 workers idle" in stage
    assert queues(panels)[0] == "Worker 0 121 waiting"
    assert queues(panels)[4:] == ["Workers 4\N{EN DASH}63 16 waiting"]


@pytest.mark.parametrize("address", ["commands?at=1.MarkMoving~sync.3", "hierarchy?at=1"])
def test_other_scenes_have_none_of_these_parts(show, address):
    panels = show(address)
    assert text_of(panels["causes"] + panels["causes-switch"]) == ""
    assert not re.search(
        r'class="[^"]*\b(lane|queue-title|worker|shares|depth-1)\b', "".join(panels.values())
    )
