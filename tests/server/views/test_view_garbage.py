"""In a room the garbage collector runs seldom, so a world in each view's garbage would fill the memory."""

import asyncio
import gc
import weakref

from ecstep.server.runner.runs import Runs
from ecstep.server.teaching.library import Library
from ecstep.server.viewer.address import START
from ecstep.server.viewer.compare import SideBySide
from ecstep.server.viewer.moment import Moment
from ecstep.server.viewer.viewer import Viewer
from ecstep.server.views.panels import panels, screen_of
from ecstep.server.views.panels.tool import offered_tools


def test_no_tab_leaves_its_moment_to_the_garbage_collector(monkeypatch):
    moments = weakref.WeakSet()

    def noted(*arguments):
        moments.add(moment := Moment(*arguments))
        return moment

    monkeypatch.setattr("ecstep.server.viewer.viewer.Moment", noted)

    async def held_after_each_view():
        library, runs, held = Library(), Runs(keep_spare=False), {}
        viewer = Viewer(library, runs)
        try:
            await viewer.show(library.find("game"), {}, START)
            await viewer.change("inspect-entity", "Planet")
            await viewer.change("ask-query", "Position.x > 0, !(ChildOf, Planet)")
            await viewer.change("pin-values", '["Position.x for Planet"]')
            gc.disable()
            for tool in offered_tools(screen_of(SideBySide(viewer))):
                await viewer.change("show-tool", tool)
                assert "data-world-view" in panels(SideBySide(viewer))["world"]
                held[tool] = len(moments)
        finally:
            gc.enable()
            await runs.close()
        return held

    held = asyncio.run(held_after_each_view())
    assert "query" in held and set(held.values()) == {0}, held
