"""The report on a flecs world, in the terminal and over the socket."""

import json
import threading

import pytest

from ecstep.adapters.flecs import building, layouts
from ecstep.server import cli
from ecstep.server.sources import flecs_world
from support.flecs import AT_ORIGIN, BUILT_IN, IS_A, component, entity, harbour, under_parent, write_world
from support.server import decoded, open_tab, serving, text_of


@pytest.fixture
def world(tmp_path):
    return write_world(tmp_path, harbour())


@pytest.fixture
def ecstep(capsys):
    def run(command, *arguments):
        code = cli.run([command, *map(str, arguments)])
        return code, *capsys.readouterr()

    return run


def test_the_report_ranks_and_tries_each_cure(ecstep, world):
    facts = json.loads(ecstep("inspect", world, "--query", "Position", "--format", "json")[1])
    assert (facts["entities"], facts["tables"], facts["callbacks"], facts["rows"]) == (13, 9, 6, 6)
    ranking = [(one["name"], one["tables_caused"]) for one in facts["relationships"]]
    assert ranking == [("ChildOf", 4), ("Team", 3), ("(Identifier, Name)", 0)]
    assert [(cure["cure"], cure["tables"], cure["callbacks"]) for cure in facts["cures"]] == [
        ("ChildOf to Parent", 5, 2),
        ("DontFragment on Team", 6, 3),
        ("All together", 4, 1),
    ]


def test_a_cure_has_its_price(ecstep, world):
    facts = json.loads(ecstep("inspect", world, "--set", "dont_fragment=Team", "--format", "json")[1])
    assert (facts["query"], facts["callbacks"]) == ("Position", 3)
    (cure,) = facts["cures"]
    prices = [(one["query"], one["before"]["callbacks"], one["after"]["callbacks"]) for one in cure["costs"]]
    assert prices == [("(ChildOf, Dock 0)", 1, 2), ("(ChildOf, *)", 3, 6)]


def test_each_world_is_built_once_even_if_too_large_to_keep(ecstep, world, monkeypatch):
    built = []

    def build(saved, switches, *rest, **options):
        built.append(switches)
        return building.build(saved, switches, *rest, **options)

    monkeypatch.setattr(layouts, "build", build)
    monkeypatch.setattr(layouts, "_MOST_HELD_TABLES", 1)
    assert ecstep("inspect", world)[0] == 0
    assert len(built) == len(set(built)) == 4


def test_the_report_as_text(ecstep, world):
    code, out, err = ecstep("inspect", world, "--query", "Position", "--set", "hierarchy=parent")
    assert (code, err) == (0, "")
    assert "13 entities in 5 tables. That is with ChildOf stored as Parent." in out
    assert "Position takes 2 callbacks for 6 rows. DontFragment on Team would make that 1." in out
    assert "flecs's own entities are hidden: 3 entities." in out


def test_a_query_on_a_toggled_id_gets_a_warning(ecstep, tmp_path):
    path = write_world(tmp_path, [*BUILT_IN, entity(500, tags=["On", "toggle|On"], components=AT_ORIGIN)])
    assert "toggled off" in ecstep("inspect", path, "--query", "On")[2]
    assert ecstep("inspect", path, "--query", "Position")[2] == ""


def test_a_query_on_a_base_id_gets_a_warning(ecstep, tmp_path):
    ids = [
        entity(500, "Unit"),
        entity(501, "Melee", pairs={IS_A: "Unit"}),
        entity(502, "Knight", pairs={IS_A: "Melee"}),
    ]
    path = write_world(tmp_path, [*BUILT_IN, *ids, entity(503, tags=["Knight"])])
    _, out, err = ecstep("inspect", path, "--query", "Unit")
    assert "flecs also matches the ids that derive from Unit" in err
    assert "derive from it by IsA: Melee and Unit." in out
    assert ecstep("inspect", path, "--query", "Knight")[2] == ""


@pytest.mark.parametrize(
    ("held", "warning"),
    [
        ([], "flecs saves DontFragment ids only since 4.1.6"),
        (["Heat", "Heat"], None),
        (["Heat", "Mana"], "can save one under the name of another"),
        (["Heat", "(Mana,#500)"], "can save one under the name of another"),
    ],
)
def test_dont_fragment_ids_that_flecs_may_have_saved_badly(ecstep, tmp_path, held, warning):
    sparse = [
        component(20 + n, name, tags=["flecs.core.DontFragment"]) for n, name in enumerate(("Heat", "Mana"))
    ]
    holders = [entity(501 + n, components={name: None}) for n, name in enumerate(held)]
    path = write_world(tmp_path, [*BUILT_IN, *sparse, entity(500, components=AT_ORIGIN), *holders])
    err = ecstep("inspect", path, "--query", "Heat")[2]
    assert warning in err if warning else err == ""
    assert ecstep("inspect", path, "--query", "Position")[2] == ""


def test_a_name_cannot_drive_the_terminal(ecstep, tmp_path):
    path = write_world(tmp_path, [entity(1, "\x1b[2J"), entity(2, None, "\x1b[2J", components=AT_ORIGIN)])
    for command in ("inspect", "trace"):
        out = ecstep(command, path)[1]
        assert "\x1b" not in out
        assert "\\x1b" in out


@pytest.mark.parametrize(
    ("command", "options", "problem"),
    [
        ("inspect", ["--query", "Positon"], "Did you mean Position?"),
        ("inspect", ["--set", "dont_fragment=Teem"], "Did you mean Team?"),
        ("inspect", ["--set", "dont_fragment=ChildOf"], "Use hierarchy=parent"),
        ("inspect", ["--set", "dont_fragment=Prefab"], "Prefab cannot be DontFragment"),
        ("inspect", ["--set", "hierarchy=flat"], "childof or parent"),
        ("inspect", ["--set", "commands=immediate"], "no setting called “commands”"),
        ("trace", ["--set", "query=Positon"], "Did you mean Position?"),
        ("check", ["--set", "dont_fragment=Teem"], "Did you mean Team?"),
    ],
)
def test_bad_options(ecstep, world, command, options, problem):
    code, out, err = ecstep(command, world, *options)
    assert (code, out) == (2, "")
    assert problem in err


def test_trace_shows_the_callbacks_of_the_query(ecstep, tmp_path):
    path = write_world(tmp_path, [entity(500, "Squad"), under_parent(501, None, "Squad")])
    code, out, err = ecstep("trace", path.rename(tmp_path / "world.txt"), "--frames", 1)
    assert (code, out.count("Query is called")) == (0, 1)
    assert "serialize_builtin" in err


def test_a_saved_file_is_shown_anew_and_a_broken_one_says_why(world):
    with serving(world) as server, open_tab(server, "/scene/world") as tab:
        assert "13 entities in 9 tables" in text_of(tab.opened["content"])
        assert "Did you mean Team?" in tab.do("set", name="dont_fragment", value="Teem")["error"]
        write_world(world.parent, harbour()[:-1], "next").replace(world)
        assert "12 entities in 8 tables" in text_of(tab.reply()["content"])
        world.write_text('{"results": [')
        assert tab.reply()["error"].startswith("world.json is ")


def test_the_report_of_a_large_world_follows_its_tables(world, monkeypatch):
    monkeypatch.setattr(flecs_world, "MOST_MEASURED_AT_ONCE", 5)
    seen, report = threading.Event(), flecs_world.report
    monkeypatch.setattr(flecs_world, "report", lambda *arguments: seen.wait(30) and report(*arguments))
    with serving(world) as server, open_tab(server, "/scene/world") as tab:
        content = tab.opened["content"]
        seen.set()
        assert "The report is on its way" in content
        assert 'data-entity="Ship0"' in content
        while "13 entities in 9 tables" not in content:
            content = decoded(tab.websocket.recv(timeout=60)).get("content", "")


def test_edits_and_why_work_on_it(world):
    with serving(world) as server, open_tab(server, "/scene/world?show-tool=why&inspect-entity=Hull") as tab:
        assert "Hull is a prefab, and a query skips it" in text_of(tab.opened["content"])
        tab.do("change", verb="delete", entity="Dock 0")
        tab.do("set", name="ask-query", value="Position")
        assert "4 rows in 4 callbacks" in text_of(tab.do("set", name="show-tool", value="query")["content"])
