"""An edit that sets off a fault of the scene is kept, and the fault is shown like any other."""

import pytest

from support.server import open_tab, panels_in, serving, text_of, write_scene

SCENE = """
    from ecstep import OnSet

    def scene(world, own_loop=False):
        Health, Hurt = world.component("Health", hp=int), world.tag("Hurt")
        world.entity("Ship").set(Health, hp=9)
        def check(it):
            assert it[Health].hp[0] != 1, "the hook's"
        world.hooks(Health, on_set=check)
        @world.observer("Health", [OnSet])
        def Share(it):
            it.entity(0).add(Hurt)
            10 // int(it[Health].hp[0])
        while own_loop:
            try:
                world.progress()
            except Exception:
                pass
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(write_scene(tmp_path_factory.mktemp("edits"), SCENE)) as address:
        yield address


@pytest.mark.parametrize("own_loop", ["false", "true"])
@pytest.mark.parametrize(
    ("hp", "error"), [(0, "Share (mine.py:12): The observer raised Zero"), (1, "(mine.py:7)")]
)
def test_the_edit_stays_and_the_error_names_its_line(server, own_loop, hp, error):
    with open_tab(
        server, f"/scene/mine?at=1.start.1&show-tool=what-if&show-causes=true&own_loop={own_loop}"
    ) as tab:
        reply = tab.do("change", verb="set", entity="Ship", id="Health", value=str(hp))
        panels = {name: text_of(html) for name, html in panels_in(reply).items()}
        assert "error" not in reply and reply["ended"] and "edits=" in reply["address"]
        assert error in panels["stage"] and "Not made" not in text_of(reply["content"])
        assert "set Health" in panels["causes"]
        undone = tab.do("undo", position=0)
        assert not undone["ended"] and "edits=" not in undone["address"]


def test_the_steps_of_an_observer_that_an_edit_sets_off_have_their_lines(server):
    with open_tab(server, "/scene/mine?show-tool=history&inspect-entity=Ship") as tab:
        reply = tab.do("change", verb="set", entity="Ship", id="Health", value="5")
        assert "mine.py:11" in reply["content"]
