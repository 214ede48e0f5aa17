"""The server asks a source what it can do, so a new kind of source is one class."""

import asyncio

from ecstep import World, record
from ecstep.server.runner.runs import Runs
from ecstep.server.sources import flecs_world
from ecstep.server.sources import kinds as sources
from ecstep.server.sources.notes import Notes
from ecstep.server.sources.run import Run
from ecstep.server.sources.settings import Settings
from ecstep.server.sources.source import Source
from ecstep.server.teaching.library import Library
from ecstep.server.viewer.address import Address
from ecstep.server.viewer.compare import SideBySide
from ecstep.server.viewer.viewer import Viewer
from ecstep.server.views.panels import panels
from support.flecs import harbour, write_world
from support.server import open_tab, panels_in, serving, text_of


class NameList(Source):
    """A text file with an entity's name on each line."""

    badge = "txt"
    switches = ()
    can_run_further = False

    @classmethod
    def reads(cls, suffix, first_bytes):
        return suffix == ".names"

    def notes(self):
        return Notes.of("Some names", "")

    async def start(self, launcher, texts, is_checked):
        version, world = self.version, World()
        recording, listed = record(world), world.tag("Listed")
        for name in self.path.read_text(encoding="utf-8").split():
            world.entity(name).add(listed)
        world.progress()
        self.declare(version, ())
        return Run((self, version, Settings.parse((), texts)), self.notes(), recording)


def test_a_fourth_source_is_one_class(tmp_path, monkeypatch, get):
    monkeypatch.setattr(sources, "SOURCES", [*sources.SOURCES, NameList])
    path = tmp_path / "crew.names"
    path.write_text("Ada\nBo")
    with serving(path) as server, open_tab(server, "/scene/crew") as tab:
        assert "txtSome names" in text_of(get(server).text)
        shown = panels_in(tab.opened)
        assert 'data-entity="Bo"' in shown["stage"]
        assert text_of(shown["switches"]) == ""
        assert text_of(shown["tabs"]) == "Notes Findings Why Entity Query Breaks"
        path.write_text("Ada\nBo\nCy")
        assert 'data-entity="Cy"' in tab.reply()["content"]


def test_rendering_starts_no_report(tmp_path, monkeypatch):
    monkeypatch.setattr(flecs_world, "MOST_MEASURED_AT_ONCE", 5)

    async def look():
        viewer = Viewer(Library(write_world(tmp_path, harbour())), Runs(keep_spare=False))
        side_by_side = SideBySide(viewer)
        await viewer.open(Address("world", {}))
        assert "The report is on its way" in panels(side_by_side)["tool"]
        assert (viewer.run.activity, len(asyncio.all_tasks())) == ("", 1)
        await side_by_side.follow()
        assert viewer.run.activity
        await viewer.run.finish_report()
        assert "13 entities in 9 tables" in panels(side_by_side)["tool"]

    asyncio.run(look())
