import asyncio
import json
import runpy
from pathlib import Path
from tempfile import mkdtemp

import pytest

from ecstep import World, record
from ecstep.analysis.origin.question import question_about
from ecstep.server.problems import Problem
from ecstep.server.runner import probing
from ecstep.server.runner.runs import Runs
from ecstep.server.site.browser.library import SiteLibrary
from ecstep.server.site.browser.marks import marks_of
from ecstep.server.site.browser.page import Page
from ecstep.server.site.browser.runs import InlineRuns
from ecstep.server.teaching.library import Library
from ecstep.server.viewer.compare import SideBySide
from ecstep.server.viewer.cure_search import CureSearch
from ecstep.server.viewer.cures import advice_on, cures_of
from ecstep.server.viewer.findings import survey_of
from ecstep.server.viewer.lookup import directory_of
from ecstep.server.viewer.viewer import Viewer
from ecstep.server.views.panels import panels
from support.server import ecstep, text_of, write_scene

POTIONS = Path(__file__).parents[3] / "docs" / "potions.py"
# Lay makes an unnamed egg in each frame, and Warm misses it in that frame. {} is one more line of Warm.
NEST = """
    import random
    import notes

    def scene(world):
        Egg = world.component("Egg", heat=float, hen=type(world.entity()))
        Cold = world.tag("Cold")
        hen = world.entity("Hen")
        notes.runs += 1

        @world.system("")
        def Lay(it):
            world.entity().set(Egg, heat=notes.runs - 1).add(Cold)

        @world.system("Egg")
        def Warm(it):
            it[Egg].heat += 1 / 3
            for egg in it:
                egg.set(Egg, hen=hen).remove(Cold)
            {}
"""


@pytest.fixture
def on_run(tmp_path):
    """Do some work on a scene's run, in this interpreter as on a site, or else in processes."""

    def call(source, work, is_inline=True):
        course, scratch = (Path(mkdtemp(dir=tmp_path)) for _ in range(2))
        write_scene(course, source)
        write_scene(course, "runs = 0", "notes")
        library = SiteLibrary(course, scratch)

        async def main():
            runs = InlineRuns(library, Page(), 60) if is_inline else Runs(60, keep_spare=False)
            try:
                run = await runs.open(library.find("mine"), {}, 0)
                while not run.has_run(4):
                    await run.advance(4)
                return await work(run)
            finally:
                await runs.close()

        return asyncio.run(main())

    return call


def search_in(run, entity, what, expected, frame=2):
    step, find = run.recording.outline.steps_of(frame, frame).stop - 1, directory_of(run).find
    return CureSearch(run, question_about(run.recording, step, find(entity)[0], what, find), expected)


def searching(*question):
    async def work(run):
        await (search := search_in(run, *question)).search()
        return search

    return work


def titles(search):
    return [cure.title for cure in search.cures()]


@pytest.mark.parametrize(
    ("what", "expected"),
    [("Egg.heat", "0.33"), ("Egg.heat", " .3333333 "), ("Cold", "No"), ("Egg.hen", "Hen")],
)
def test_an_unnamed_entity_of_a_later_frame_is_cured_by_the_mildest_edit_first(on_run, what, expected):
    search = on_run(NEST.format(""), searching("#4", what, expected))
    assert titles(search)[0] == "Put a sync point before Warm"
    assert "Make Lay immediate" in titles(search)
    assert search.cures()[0].edits == '[[0,"sync","Warm"]]'
    assert search.cures()[0].in_code == "In the code, add [out] *() to Lay's query."


@pytest.mark.parametrize(
    ("tail", "expected", "verdict"),
    [
        ("", "0.34", "tried all 6 single edits of the schedule, and none gives that: "),
        ("", "0", "that is so already"),
        ("assert it[Egg].heat.min() > 0.5 or len(it) < 2 and world.merge_count < 3", "7", "the scene failed"),
    ],
)
def test_a_search_without_a_cure_says_why(on_run, tail, expected, verdict):
    search = on_run(NEST.format(tail), searching("#4", "Egg.heat", expected))
    assert verdict in search.verdict()
    assert not search.cures()


def test_a_scene_that_does_not_repeat_is_not_searched(on_run):
    search = on_run(NEST.format("it[Egg].heat += random.random()"), searching("#3", "Egg.heat", "9"))
    assert "Seed its random numbers" in search.verdict()


@pytest.mark.parametrize(
    ("what", "expected", "problem"),
    [
        ("Egg.heat", "1,5", "a comma can mean"),
        ("Egg.heat", "hot", "needs a number"),
        ("Cold", "2", "yes or no"),
    ],
)
def test_a_value_that_cannot_be_is_refused(on_run, what, expected, problem):
    with pytest.raises(Problem, match=problem):
        on_run(NEST.format(""), searching("#4", what, expected))


@pytest.mark.slow
def test_the_search_goes_on_after_an_edit_that_hangs_the_scene(on_run, monkeypatch):
    monkeypatch.setattr(probing, "_SLOWER", 2)
    source = POTIONS.read_text(encoding="utf-8") + "        while it[Health].hp[0] == 50:\n            pass\n"
    search = on_run(source, searching("Knight", "Health.hp", "100", 1), is_inline=False)
    assert titles(search)[0] in ("Run Cap after Drink", "Run Drink before Cap")
    assert (search.tried, search._failures) == (search.total, 3)  # those in which Poison comes too late


def test_a_search_can_be_cancelled(on_run):
    async def work(run):
        cures = cures_of(run)
        cures._note = cures.cancel  # after the first edit
        cures.start(search := search_in(run, "#4", "Egg.heat", "7"))
        await asyncio.wait([cures._searching])
        return search

    search = on_run(NEST.format(""), work)
    assert search.is_over
    assert search.verdict().startswith("ecstep tried 1 of the 6 single edits")


CANDLES = """
    def scene(world):
        Wax, Flame = world.component("Wax", left=int), world.component("Flame", heat=int)
        stub = world.entity("Stub").set(Wax, left=1)
        world.entity("Taper").set(Wax, left=9)
        world.system("Wax", name="Melt")(lambda it: it.select(it[Wax].left < 2).delete())

        @world.system("[in] Wax, !Flame")
        def Light(it):
            for candle in it:
                candle.set(Flame, heat=5)
                {}
"""


async def advice_for(run):
    survey, stop = survey_of(run), run.recording.outline.steps_of(0, 2).stop
    survey.run_to(stop)
    cures_of(run).try_advice(run, stop)
    finding = next(one.finding for key, one in survey.findings(stop).items() if key[0] == "command-lost")
    await cures_of(run)._advising
    return advice_on(run, finding), finding


def test_the_advice_of_a_finding_is_one_term_and_is_tried(on_run):
    advice, finding = on_run(CANDLES.format(""), advice_for)
    assert finding.cure.startswith("Add [out] Wax() to Melt's query, so that")
    assert advice.cure.edits == '[[0,"sync","Light"]]'
    cured = CANDLES.format("").replace('"Wax", name', '"Wax, [out] Wax()", name')

    async def findings(run):
        survey_of(run).run_to(stop := run.recording.outline.steps_of(0, 2).stop)
        return survey_of(run).findings(stop)

    assert not on_run(cured, findings)


def test_advice_under_which_the_finding_stays_is_withdrawn_wherever_it_stood(on_run):
    async def shown(run):
        _, finding = await advice_for(run)
        viewer = Viewer(Library(), Runs())
        await viewer.show(run.scene, {}, run.recording.outline.anchor_of(finding.step), run)
        await viewer.change("show-tool", "findings")
        page = panels(SideBySide(viewer))
        return finding.cure, [page["caption"], text_of(page["tool"]), str(marks_of(viewer))]

    cure, places = on_run(CANDLES.format("stub.set(Flame, heat=1)"), shown)
    assert cure.startswith("Add [out] Wax()")
    for text in places:
        assert "ecstep has tried that, and the finding stays" in text
        assert "Add [out]" not in text


@pytest.mark.slow
def test_explain_gives_cures_for_a_scene_and_none_for_its_recording(tmp_path):
    question = "Knight", "Health.hp", "--frame", 1, "--expect", 100, "--format", "json"
    (cure,) = json.loads(ecstep("explain", POTIONS, *question).stdout)["cures"]
    assert "Cap" in cure["text"]
    cured = json.loads(ecstep("explain", POTIONS, *question, "--set", f"edits={cure['edits']}").stdout)
    assert "that is so already" in cured["text"]
    recording = record(world := World())
    runpy.run_path(str(POTIONS))["scene"](world)
    world.progress()
    recording.save(saved := tmp_path / "potions.ecstep")
    answer = json.loads(ecstep("explain", saved, *question).stdout)
    assert "cannot be run again" in answer["text"]
    assert not answer["cures"]
