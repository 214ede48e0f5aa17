"""What makes a large hall possible: runs that are made ahead, and places that fit the open files."""

import asyncio
import sys

import pytest

from ecstep.server.room import guest_runs, limits
from ecstep.server.room.audience import Audience
from ecstep.server.room.guest_runs import GuestRuns
from ecstep.server.room.guest_scheduler import GuestScheduler
from ecstep.server.runner.runs import Runs
from ecstep.server.teaching.library import Library
from ecstep.server.viewer.address import Address
from ecstep.server.viewer.compare import SideBySide
from ecstep.server.viewer.viewer import Viewer


def test_a_lesson_that_was_made_ahead_starts_no_worker_and_is_never_pushed_out(monkeypatch):
    monkeypatch.setattr(limits, "MOST_RUNS", 1)
    lesson, runs, started = Library().find("sync-points"), GuestRuns(Runs(), GuestScheduler()), []
    start = runs.start
    monkeypatch.setattr(runs, "start", lambda scene, texts: started.append(texts) or start(scene, texts))
    monkeypatch.setattr(runs, "time_limit", 60)

    async def play():
        runs.make_ahead([lesson])
        await asyncio.gather(*runs._makers)
        assert not runs.is_making_ahead
        made = len(started)
        for texts in ({"dont_fragment": "A"}, {"dont_fragment": "B"}):
            await runs.open(lesson, texts, 1)
        run = await runs.open(lesson, {}, 1)
        for texts in (
            {"commands": "immediate", "hierarchy": "parent"},
            *(one.settings for one in run.notes.tour_steps),
        ):
            assert (await runs.open(lesson, texts, 1)).has_run(limits.MOST_FRAMES)
        await runs.close()
        return len(started) - made

    assert asyncio.run(play()) == 2


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on open files")
@pytest.mark.parametrize(("files", "places"), [(10_240, 1_200), (1_024, 824), (256, 64)])
def test_guests_leave_the_presenter_some_files_to_open(monkeypatch, files, places):
    monkeypatch.setattr("resource.getrlimit", lambda _: (files, files))
    assert limits.places() == places


def test_the_first_view_of_a_lesson_is_rendered_ahead(monkeypatch):
    library = Library()
    audience = Audience(library, Runs(), GuestScheduler(), has_room=True)
    monkeypatch.setattr(audience.runs, "time_limit", 60)
    monkeypatch.setattr(guest_runs, "_SWITCHES", [{}])

    async def play():
        audience.runs.make_ahead([library.find("basics")])
        await asyncio.gather(*audience.runs._makers)
        monkeypatch.delattr("ecstep.server.room.audience.panels")
        await (viewer := Viewer(library, audience.runs)).open(Address.parse("/scene/basics"))
        await audience.runs.close()
        return audience.panels(SideBySide(viewer))

    assert "The basics" in asyncio.run(play())["title"]
