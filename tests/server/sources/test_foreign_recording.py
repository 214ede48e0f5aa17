"""The page and the terminal on a recording that another program wrote."""

import pytest

from ecstep.server.views.panels.tool import TOOLS
from support import foreign
from support.server import ecstep, exported, open_tab, panels_in, serving, text_of

pytestmark = pytest.mark.slow


def test_every_step_and_tool_shows_it(tmp_path):
    with serving(foreign.write(tmp_path / "game.ecstep")) as server:
        with open_tab(server, "/scene/game?at=0.setup.0&inspect-entity=Ship&ask-query=Position") as tab:
            stages = []
            for step in range(30):
                replies = [
                    tab.do("goto", step=step),
                    *(tab.do("set", name="show-tool", value=one) for one in TOOLS),
                ]
                assert [reply["error"] for reply in replies if "error" in reply] == []
                stages.append(panels_in(replies[0]).get("stage", ""))
        assert all(text in text_of(stages[14]) for text in ("(Eats, Apple)", "(Eats, Pear)", "0102ff"))
        with open_tab(
            server, "/scene/game?at=1.Move.0&show-tool=why&inspect-entity=%231985229328v4275878552"
        ) as tab:
            assert "Move does not get Ship" in text_of(panels_in(tab.opened)["tool"])
    assert exported(tmp_path / "game.ecstep", tmp_path / "game.html").stat().st_size


@pytest.fixture
def cut(tmp_path):
    return foreign.write(tmp_path / "game.ecstep", foreign.set_up(), foreign.frame_1(), end=False)


def test_the_page_says_that_a_file_was_cut_short(cut):
    with serving(cut) as server, open_tab(server, "/scene/game") as tab:
        assert "game.ecstep was cut short" in text_of(panels_in(tab.opened)["stage"])


def test_the_terminal_says_so_too(cut):
    done = ecstep("check", cut)
    assert (done.returncode, "stale-read" in done.stdout) == (1, True)
    assert done.stderr.startswith("ecstep: warning: game.ecstep was cut short")
