"""A game's own source on the page, and on a site."""

import asyncio
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from ecstep.server.site.browser.library import SiteLibrary
from ecstep.server.site.course_files import course_files
from ecstep.server.teaching.library import Library
from ecstep.server.views.code.compiled import compiled_tokens
from support.games import Game, line_of
from support.server import ecstep, open_tab, panels_in, serving, text_of


@pytest.fixture(scope="module")
def game(tmp_path_factory):
    return Game(tmp_path_factory.mktemp("game"))


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ECSTEP_INDEXES", str(tmp_path / "cache"))


def test_c_is_highlighted_across_lines():
    assert compiled_tokens("a.c", '#if 1\n\tint x2 = \'"\'; /* a\nif */ f("//")') == [
        [("decorator", "#if"), (None, " "), ("number", "1")],
        [
            (None, "    "),
            ("keyword", "int"),
            (None, " x2 = "),
            ("string", "'\"'"),
            (None, "; "),
            ("comment", "/* a"),
        ],
        [("comment", "if */"), (None, " f("), ("string", '"//"'), (None, ")")],
    ]


@pytest.mark.slow
def test_the_code_panel_is_at_the_running_system(game, tmp_path):
    with serving(game.trace(tmp_path / "game.trace")) as server:
        with open_tab(server, "/scene/game?at=1.Move.1") as tab:
            panels = panels_in(tab.opened)
            assert "main.cpp" in panels["code"] and "Variables" not in panels["code"]
            assert '<span class="keyword">void</span> Move(' in panels["code"]
            assert "#include</span> &lt;array&gt;" in panels["code"]
            assert "Move (2) OnUpdate staged" in text_of(panels["code"])
            assert f'data-running="{line_of("Move")} {line_of("end of Move") + 1}"' in panels["code-place"]
        with open_tab(server, "/scene/game?at=1.Steer.1") as tab:
            assert "heading.angle" in text_of(panels_in(tab.opened)["code"])


@pytest.mark.slow
def test_without_its_program_the_page_lists_the_systems_and_says_what_to_do(game, tmp_path):
    trace = game.trace(tmp_path / "game.trace", tmp_path / "[a](b)*c*")
    with serving(trace) as server, open_tab(server, "/scene/game") as tab:
        assert "System of Unit" in text_of(panels_in(tab.opened)["code"])
        assert "[a](b)*c* was not found. Put it beside the trace" in text_of(tab.opened["content"])


@pytest.mark.slow
def test_a_command_warns_of_source_that_is_newer_than_the_program(tmp_path):
    game = Game(tmp_path)
    os.utime(tmp_path / "main.cpp", (0, game.program.stat().st_mtime + 1))
    result = ecstep("trace", game.trace(tmp_path / "game.trace"))
    assert "main.cpp had been changed since the program was built" in result.stderr
    assert f"(main.cpp:{line_of('Move')})" in result.stdout


@pytest.mark.slow
def test_a_site_gets_the_source_of_a_published_or_dropped_trace(game, tmp_path):
    (course := tmp_path / "course").mkdir()
    game.trace(course / "game.trace")
    with ThreadPoolExecutor() as thread:  # a browser test may have left an event loop in this one
        files = thread.submit(asyncio.run, course_files(Library(course).course, 60, print)).result()
    assert sorted(files.contents) == ["game.trace", "game.trace.source"]
    assert b"void Move(" in files.contents["game.trace.source"] and "game.trace.source" in files.remarks[-1]
    shutil.rmtree(course)
    course.mkdir()
    library = SiteLibrary(None, course)
    library.take_dropped("a.trace", files.contents["game.trace"], files.contents["game.trace.source"])
    assert (course / "dropped" / "a.trace.source").read_bytes() == files.contents["game.trace.source"]
    library.take_dropped("a.trace", files.contents["game.trace"])
    assert not (course / "dropped" / "a.trace.source").exists()
