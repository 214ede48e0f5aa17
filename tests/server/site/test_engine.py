"""What takes the server's place in a site, run in this Python."""

import asyncio
import json
import random
import sys
from textwrap import dedent

import pytest

from ecstep.recording import codec
from ecstep.server.runner.determinism import bare
from ecstep.server.runner.runs import Runs
from ecstep.server.site.browser import inline_worker
from ecstep.server.site.browser.library import SiteLibrary
from ecstep.server.site.browser.links import relinked
from ecstep.server.site.browser.page import Page
from ecstep.server.site.browser.runs import InlineRuns
from ecstep.server.site.browser.tab import Tab
from ecstep.server.teaching.curriculum import exercise_file
from support.exercises import SOLUTIONS, source_of
from support.server import write_scene

COUNTING = """
    {head}

    def scene(world):
        Count = world.component("Count", n=float)
        world.entity("Ship").add(Count)

        @world.system("Count")
        def Tick(it):
            it[Count].n += {step}
            print("tick")

        {tail}
"""
EDITS = {"edits": '[[1,"create","Late"],[2,"delete","Late"]]'}


def counting(head="", step="1", tail=""):
    return dedent(COUNTING).format(head=head, step=step, tail=tail).lstrip("\n")


@pytest.fixture
def library_of(tmp_path):
    def make(**files):
        for folder in ("course", "scratch"):
            (tmp_path / folder).mkdir()
        for name, text in files.items():
            write_scene(tmp_path / "course", text, name)
        return SiteLibrary(tmp_path / "course" if files else None, tmp_path / "scratch")

    return make


async def advanced(run, *frames):
    for frame in frames:
        while not run.has_run(frame):
            await run.advance(frame)
    return run


def steps(run):
    return run.recording.events(0, len(run.recording))


def under_both(library, name, texts, *frames):
    """The scene's run in this interpreter, and in a process."""

    async def run_in(runs):
        try:
            return await advanced(await runs.open(library.find(name), texts, 0), *frames)
        finally:
            await runs.close()

    return [
        asyncio.run(run_in(runs)) for runs in (InlineRuns(library, Page(), 60), Runs(60, keep_spare=False))
    ]


@pytest.mark.parametrize("name", ["commands", "observer-traps", "game"])
def test_a_lesson_takes_the_steps_that_it_takes_in_a_process(library_of, name):
    inline, process = under_both(library_of(), name, EDITS, 1, 4)
    assert codec.encode(steps(inline)) == codec.encode(steps(process))


@pytest.mark.parametrize(
    "tail",
    [
        "while True: world.progress()",
        "for _ in range(30): world.progress(); world.entity()",
        "for _ in range(30): world.progress()\n    1 / 0",
        "while True:\n        try: world.progress()\n        except Exception: pass",
    ],
)
def test_a_scene_with_a_loop_of_its_own_is_run_again_to_get_further(library_of, tail):
    inline, process = under_both(library_of(own=counting(tail=tail)), "own", EDITS, 1, 25, 90)
    assert (inline.failure, inline.instability) == (process.failure, None)
    assert bare(steps(inline)) == bare(steps(process))


def test_such_a_scene_reaches_a_far_frame_in_one_attempt_and_reports_on_the_way(library_of, monkeypatch):
    monkeypatch.setattr(inline_worker, "SLICE_SECONDS", 0)
    library, told = library_of(own=counting(tail="while True: world.progress()")), []

    async def main():
        run = await InlineRuns(library, Page(told.append), 60).open(library.find("own"), {}, 0)
        told.clear()
        await advanced(run, 300)

    asyncio.run(main())
    reports = [json.loads(one["reply"])["progress"] for one in told if "reply" in one]
    assert reports.count("Running the scene's own loop: frame 30") == 1
    assert "Running the scene's own loop: frame 300" in reports


def test_such_a_scene_is_stopped_if_it_does_not_do_the_same_again(library_of):
    library = library_of(own=counting("import os", "os.urandom(4)[0]", "while True: world.progress()"))

    async def main():
        return await advanced(await InlineRuns(library, Page(), 60).open(library.find("own"), {}, 0), 1, 90)

    assert "gave different events" in asyncio.run(main()).failure


def test_runs_share_no_random_numbers_modules_or_streams(library_of, capsys):
    head = "import random, numpy, tally\nrandom.seed(1); numpy.random.seed(2)"
    step = "random.random() + numpy.random.rand() + next(tally.numbers)"
    library = library_of(own=counting(head, step), tally="import itertools\nnumbers = itertools.count()")
    before = random.getstate(), sys.stdout, list(sys.path)
    inline, process = under_both(library, "own", {}, 1, 2, 3)  # each has a second run beside it
    assert inline.instability is None
    assert codec.encode(steps(inline)) == codec.encode(steps(process))
    assert (random.getstate(), sys.stdout, sys.path) == before
    assert "tally" not in sys.modules
    assert "tick" not in capsys.readouterr().out


def replies(library, *requests):
    """The last reply to each request, which is an address to open or a text for the scene `own`."""
    told = []

    async def main():
        page = Page(told.append)
        tab = Tab(page, library, InlineRuns(library, page, 60))
        for request in requests:
            parts = [request] if isinstance(request, str | dict) else request
            actions = [{"do": "open", "address": one} for one in parts if isinstance(one, str)]
            saves = [{"scene": "own", **one} for one in parts if isinstance(one, dict)]
            await tab.answer(json.dumps({"actions": actions, "saves": saves}))
            yield json.loads(told[-1]["reply"])

    async def gather():
        return [reply async for reply in main()]

    return asyncio.run(gather())


def test_a_saved_text_runs_at_the_same_place_and_its_errors_have_lines(library_of):
    texts = [counting(step="7"), counting(step="= 7"), counting(step="nothing"), counting(step="8")]
    first, changed, unloadable, failing, mended = replies(
        library_of(own=counting()), "/scene/own?at=2.Tick.2", *({"text": text} for text in texts)
    )
    assert first["address"] == changed["address"] == unloadable["address"] == mended["address"]
    assert ">14<" in changed["panels"]["stage"]
    assert ">16<" in mended["panels"]["stage"]
    assert [(mark[:2], "SyntaxError" in mark[2]) for mark in unloadable["marks"]] == [([7, "error"], True)]
    assert [(mark[:2], "NameError" in mark[2]) for mark in failing["marks"]] == [([7, "error"], True)]
    assert (mended["marks"], mended["line"]) == ([], 7)


def test_a_saved_text_is_read_as_it_was_typed_whatever_encoding_it_declares(library_of):
    text = counting("# -*- coding: latin-1 -*-").replace("Ship", "Möwe")
    _, saved = replies(library_of(own=counting()), "/scene/own", {"text": text})
    assert 'data-entity="Möwe"' in saved["panels"]["stage"]


def test_a_text_that_has_hung_an_engine_is_not_run_and_the_original_is_shown(library_of):
    hung = {"text": counting("raise SystemExit"), "refusal": "own.py:1: It hung."}
    refused, again = replies(library_of(own=counting()), [hung, "/scene/own"], {"text": hung["text"]})
    assert (refused["marks"], refused["error"]) == ([[1, "error", hung["refusal"]]], hung["refusal"])
    assert "Ship" in refused["panels"]["stage"]
    assert "sys.exit" in again["error"]


def test_an_exercise_is_checked_on_each_run(library_of):
    library = library_of(own=exercise_file("late-launch").read_text(encoding="utf-8"))
    solution = source_of("late-launch", SOLUTIONS["late-launch"][0])
    unsolved, solved = replies(library, "/scene/own", {"text": solution})
    assert 'data-verdict="unsolved"' in unsolved["panels"]["exercise"]
    assert "ecstep exercise" not in unsolved["panels"]["notes"]
    assert 'data-verdict="solved"' in solved["panels"]["exercise"]


@pytest.mark.parametrize("name", ["run.py", "../run.PY", "..", "run.py."])
def test_a_dropped_file_is_never_run_as_code(library_of, name, tmp_path):
    library = library_of()
    library.take_dropped(name, counting().encode())
    assert library.find("my-file").path.parent == tmp_path / "scratch" / "dropped"
    assert "panels" not in replies(library, "/scene/my-file")[0]


def test_a_course_keeps_its_names(library_of):
    library = library_of(**{"my-scene": counting(), "my-file": counting()})
    assert (library.blank.name, library.dropped_name) == ("my-scene-2", "my-file-2")


def test_links_become_relative_and_those_to_the_server_become_text():
    html = (
        '<a href="/scene/a%20b?at=2&amp;x=1">A</a> <a class="b" href="/#exercises">B</a> <a href="/lab">C</a>'
    )
    assert relinked(html) == (
        '<a href="../../scene/a%20b/#at=2&amp;x=1">A</a> <a class="b" href="../../#exercises">B</a> C'
    )


def test_a_run_stops_at_the_sites_own_limit_and_keeps_its_frames(library_of, monkeypatch):
    monkeypatch.setattr("ecstep.server.site.browser.runs._BUDGET", 2**16)
    monkeypatch.setattr("ecstep.server.site.browser.runs.MOST_ON_DISK", 2**18)
    library = library_of(mine=counting())

    async def run_far():
        runs = InlineRuns(library, Page(lambda _: None, lambda: 0), 10)
        await advanced(run := await runs.open(library.find("mine"), {}, 1), 10**6)
        return run

    run = asyncio.run(run_far())
    assert "it has reached the limit of 0.25 MB" in run.failure
    assert run.recording.outline.frames.tolist() == list(range(run.recording.outline.last_frame + 1))
    assert run.recording.pages.written_bytes and run.recording.state_at(1).step == 1


def test_a_link_to_origin_runs_as_far_as_its_question(library_of):
    asked = "show-tool=origin&inspect-entity=Ship&origin-of=Count.n&origin-at=6.start.0&origin-open=1"
    (reply,) = replies(library_of(own=counting()), f"/scene/own?at=1&{asked}")
    assert "from 3 to 4 in frame 4" in reply["panels"]["tool"]
    assert reply["address"].endswith("at=1.start.0")
