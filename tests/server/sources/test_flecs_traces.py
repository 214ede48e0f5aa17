"""A trace of a real flecs program, in the commands and behind the page's socket."""

import asyncio
import json
import re

import pytest

from ecstep.adapters.flecs.trace.header import header_text
from ecstep.server import cli
from ecstep.server.export import runs as export_runs
from ecstep.server.runner.runs import Runs
from ecstep.server.teaching.library import Library
from ecstep.server.viewer.address import START
from ecstep.server.viewer.compare import SideBySide
from ecstep.server.viewer.viewer import Viewer
from ecstep.server.views.panels import panels, screen_of
from ecstep.server.views.panels.tool import offered_tools
from support.server import ecstep, open_tab, panels_in, serving, text_of
from support.traces import (
    HEAD_SIZE,
    HEADER_SIZE,
    block,
    blocks_in,
    trace,
    without_queue,
    write_flock,
)

pytestmark = pytest.mark.slow


def shown(reply, panel):
    return text_of(panels_in(reply)[panel])


def until(tab, words):
    """The replies that nobody asked for, up to the one that says this."""
    while words not in text_of((reply := tab.reply()).get("content", "")):
        pass
    return reply


def test_header_prints_the_header():
    result = ecstep("header")
    assert (result.returncode, result.stdout) == (0, header_text())


def test_header_writes_the_file_that_is_named_or_says_why_it_cannot(tmp_path):
    result = ecstep("header", "-o", str(tmp_path / "ecstep.h"))
    assert (result.returncode, result.stdout) == (0, "")
    assert (tmp_path / "ecstep.h").read_bytes() == header_text().encode()
    result = ecstep("header", "-o", str(tmp_path / "missing" / "ecstep.h"))
    assert result.returncode == 1 and "No such file or directory" in result.stderr


def test_check_fails_on_the_missing_sync_point_and_says_what_it_could_not_look_for():
    result = ecstep("check", trace("missing_sync"))
    assert result.returncode == 1 and "Fire misses South" in result.stdout
    assert "reads or source lines, so these cannot be looked for: observer-loop, lost-update" in result.stdout
    assert ecstep("check", trace("annotated_sync")).returncode == 0


def test_trace_prints_all_frames_and_warns_of_a_missing_end_mark():
    result = ecstep("trace", trace("swarm"), "--format", "json")
    steps = json.loads(result.stdout)
    assert result.returncode == 0 and (steps[-1]["frame"], steps[-1]["kind"]) == (4, "FrameEnded")
    assert "swarm.trace is unfinished" in result.stderr


def test_inspect_reports_on_the_frame_that_is_asked_for():
    def rows(*options):
        result = ecstep("inspect", trace("colony"), "--query", "Tired", "--format", "json", *options)
        return json.loads(result.stdout)["rows"]

    assert (rows("--frame", "1"), rows("--frame", "2")) == (1, 2)
    result = ecstep("inspect", trace("colony_paused"), "--frame", "3")
    assert result.returncode == 2 and "does not hold frame 3. The next is frame 5" in result.stderr


@pytest.mark.parametrize("command", [(), ("check",)])
def test_damage_in_the_last_frame_is_refused_at_the_start(tmp_path, command):
    data = bytearray(trace("colony").read_bytes())
    data[-40] ^= 1
    (tmp_path / "game.trace").write_bytes(data)
    result = ecstep(*command, tmp_path / "game.trace")
    assert result.returncode == 2 and "game.trace is damaged: the block at byte" in result.stderr


@pytest.mark.parametrize(
    ("name", "settings", "stride"),
    [("colony_threads", {}, 5), ("colony_paused", {"flecs_entities": "true"}, 97), ("swarm", {}, 11)],
)
def test_the_steps_can_be_shown_under_every_tab(name, settings, stride):
    async def walk():
        library = Library(trace(name))
        viewer = Viewer(library, Runs(keep_spare=False))
        sides, entity = SideBySide(viewer), "Tower" if name == "swarm" else "Ant1"
        await viewer.show(library.own[0], settings, START)
        for option, value in {
            "inspect-entity": entity,
            "ask-query": "Fuel" if name == "swarm" else "Tired",
        }.items():
            await viewer.change(option, value)
        tools = list(offered_tools(screen_of(sides)))
        for turn, step in enumerate(range(0, len(viewer.run.recording), stride)):
            await viewer.change("show-tool", tools[turn % len(tools)])
            await viewer.go_to(step)
            await sides.follow()
            assert f'data-step="{step}"' in "".join(panels(sides).values())
        return tools

    assert asyncio.run(walk()) == [
        "report",
        "notes",
        "findings",
        "why",
        "entity",
        "history",
        "origin",
        "tree",
        "query",
        "breaks",
    ]


def test_the_page_labels_effects_reports_on_any_frame_and_says_how_to_add_reflection(tmp_path):
    path = without_queue(trace("colony"), tmp_path / "colony.trace")
    with serving(path) as server, open_tab(server, "/scene/colony") as tab:
        everything = text_of(tab.opened["content"])
        assert "Effects to come" in shown(tab.opened, "queue") and "Walk OnUpdate" in shown(
            tab.opened, "code"
        )
        assert re.search(r"Folded away: \d{3} entities that hold none of the game's data", everything)
        assert "No field names for Secret" in everything and "ECS_STRUCT" in everything
        assert "Findings that cannot be looked for: observer-loop" in everything
        for frame, rows in (1, "1 row"), (2, "2 rows"):
            address = f"/scene/colony?show-tool=report&ask-query=Tired&at={frame}.Walk.0"
            report = text_of(tab.do("open", address=address)["content"])
            assert f"the end of frame {frame}" in report and f"Tired takes 1 callback for {rows}" in report
        assert "Did you mean Tired?" in tab.do("open", address=address.replace("Tired", "Tyred"))["content"]
        assert (
            "cannot be run under other settings"
            in tab.do("open", address="/scene/colony?commands=immediate")["error"]
        )


def test_a_query_for_a_prefabs_instances_counts_only_their_tables():
    address = "/scene/fleet?at=1&show-tool=query&ask-query=(IsA, Ship)"
    with serving(trace("fleet")) as server, open_tab(server, address) as tab:
        assert "2 rows in 1 callback, from 1 matching table" in shown(tab.opened, "tool")


def test_a_plot_keeps_the_last_value_until_its_entity_is_deleted():
    address = "/scene/fleet?at=5&show-tool=history&inspect-entity=Argo&inspect-field=Hull.planks"
    with serving(trace("fleet")) as server, open_tab(server, address) as tab:
        plotted = re.search(r'data-field-plot="(.*?)"', panels_in(tab.opened)["tool"])[1]
    times, values = json.loads(plotted)
    assert values == [2, 1, 0, 0, None] and times[2] < times[3] == times[4]


def test_an_export_holds_only_the_frames_that_were_asked_for_under_each_setting(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(export_runs, "MOST_STEPS", 150)
    command = ["export", str(trace("fleet")), "-o", str(tmp_path / "fleet.html")]
    assert cli.run(command) == 2
    refusal = capsys.readouterr().err
    assert "under its 2 settings of flecs_entities" in refusal
    fitting = re.search(r"About --frames (\d+) would fit", refusal)[1]
    assert cli.run([*command, "--frames", fitting]) == 0
    assert f"{fitting} frames under 2 settings" in capsys.readouterr().out


def test_the_page_and_check_say_if_the_header_could_not_read_the_queue(tmp_path, capsys):
    for path, is_said in (
        (trace("arena"), False),
        (without_queue(trace("arena"), tmp_path / "arena.trace"), True),
    ):
        cli.run(["check", str(path)])
        assert ("is not laid out as ecstep.h expects" in capsys.readouterr().err) == is_said
        with serving(path) as server, open_tab(server, "/scene/arena") as tab:
            assert ("is not laid out as ecstep.h expects" in text_of(tab.opened["content"])) == is_said
            assert ("Command queue" in shown(tab.opened, "queue")) != is_said


def test_a_components_name_stays_text(tmp_path):
    data = trace("colony").read_bytes()
    bodies = [body.replace(b"Secret", b"`<b>x*") for body in blocks_in(data)]
    (tmp_path / "odd.trace").write_bytes(data[:HEADER_SIZE] + b"".join(map(block, bodies)))
    with serving(tmp_path / "odd.trace") as server, open_tab(server, "/scene/odd") as tab:
        assert "&lt;b&gt;x*" in tab.opened["content"] and "<b>x*" not in tab.opened["content"]


def test_new_frames_appear_while_the_file_is_written_and_a_new_run_replaces_them(tmp_path):
    data, path = trace("colony").read_bytes(), tmp_path / "game.trace"
    size = HEADER_SIZE + sum(HEAD_SIZE + len(body) for body in blocks_in(data)[:2]) + 50
    path.write_bytes(data[:size])
    with serving(path) as server, open_tab(server, "/scene/game?at=2.Walk.1") as tab:
        assert "is still being written. It ends after frame 2." in text_of(tab.opened["content"])
        with path.open("ab") as file:
            file.write(data[size:-HEAD_SIZE])
        assert until(tab, "It ends after frame 6.")["address"].endswith("at=2.Walk.1")
        assert tab.do("open", address="/scene/game?at=6.Rank.0")["address"].endswith("at=6.Rank.0")
        other = tmp_path / "other"
        other.write_bytes(trace("missing_sync").read_bytes())
        other.replace(path)
        until(tab, "Fire OnUpdate")


@pytest.mark.parametrize("steps_meanwhile", [False, True])
def test_running_the_game_again_keeps_the_place_unless_the_viewer_moves_on(tmp_path, steps_meanwhile):
    data, path = trace("colony").read_bytes(), tmp_path / "game.trace"
    path.write_bytes(data)
    blocks = [*map(block, blocks_in(data))]
    with serving(path) as server, open_tab(server, "/scene/game?inspect-entity=Ant1&at=5.Walk.2") as tab:
        address = tab.opened["address"]
        with path.open("wb", buffering=0) as file:
            file.write(data[: HEADER_SIZE - 8] + b"new run!")
            while "holds no frame yet" not in tab.reply().get("error", ""):
                pass
            file.write(blocks[0])
            waiting = until(tab, "It ends after frame 1.")
            assert "no frame 5 so far" in waiting["notice"] and waiting["address"] == address
            if steps_meanwhile:
                address = address.replace("5.Walk.2", "1.Walk.0")
                reply = tab.do("open", address=address)
                while reply.get("address") != address:  # one that nobody asked for may come first
                    reply = tab.reply()
            file.write(b"".join(blocks[1:]))
            reply = until(tab, "It ends after frame 6.")
        assert (reply["address"], reply["notice"]) == (address, "")
        assert steps_meanwhile or shown(reply, "caption").startswith("Frame 5")


def test_a_trace_beyond_the_budget_is_read_as_the_viewer_goes(tmp_path):
    async def walk():
        library = Library(write_flock(tmp_path / "flock.trace", 5_000, 120))
        viewer = Viewer(library, Runs(budget=2 * 2**20, keep_spare=False))
        seen = []
        for frame in 1, 118, 2:
            await viewer.show(library.own[0], {}, START._replace(frame=frame))
            recording = viewer.run.recording
            assert recording.held_bytes < recording.budget
            seen.append(recording.state_at(viewer.step).storage.read(1_000, (10, 0))["x"])
        return seen

    assert asyncio.run(walk()) == [0, 117, 1]
