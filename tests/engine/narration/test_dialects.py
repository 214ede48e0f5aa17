"""An engine brings its words and cures in one module, and never gets those of another."""

import re
from pathlib import Path

import pytest
from msgspec.structs import replace

from ecstep import diagnose, load
from ecstep import events as ev
from ecstep.analysis.why import why_entity
from ecstep.analysis.why_sync import why_sync
from ecstep.narration import facts, narrate
from ecstep.narration.dialect import ANY_ENGINE, DIALECTS, Dialect, phrasebook
from ecstep.narration.words import Words
from support.findings import unchecked_in
from support.storage import checked_recording

STORED = Path(__file__).parents[2] / "promises" / "format-2"
FLECS_OR_PYTHON = re.compile(
    r"flecs|C\+\+|\[(in|out|filter)\]|DontFragment|phase=|\bit\.\w|np\.|# ecstep|=True"
)
REPLACED = re.compile(r"\b(tables?|phase|singleton|deleted?)\b")

BOOK = phrasebook()


@BOOK.register
def _(fact: facts.StaleRead, names):
    return f"Add {names.system(fact.waits[0].reader)}.after({names.system(fact.writer)})."


@BOOK.register
def _(event: ev.FrameStarted, names):
    return Words("update", "The schedules run.")


TOY = Dialect(
    (BOOK,),
    table="archetype",
    phase="schedule",
    singleton="resource",
    deleted="despawned",
    verbs={"delete": "despawn"},
)


@pytest.fixture(autouse=True)
def toy(monkeypatch):
    monkeypatch.setitem(DIALECTS, "toy", TOY)


def as_if_from(engine, name):
    recording = load(STORED / f"{name}.ecstep")
    events = recording.excerpt(0, len(recording))
    provenance = replace(recording.catalog.provenance, engine=engine)
    return checked_recording(
        [replace(one, provenance=provenance) if isinstance(one, ev.Snapshot) else one for one in events]
    )


def answers(recording):
    names, sections = recording.catalog, list(recording.outline.sections())
    reasons = [reason for section in sections[:20] for reason in why_sync(recording, section.first)]
    for system in (one for one in names.systems if one.role == "system"):
        for entity in sorted(names.names)[-3:]:
            reasons += why_entity(recording, len(recording) // 2, system, entity)
    findings = [finding.message for finding in diagnose(recording)]
    return [*findings, *unchecked_in(recording), *(reason.text for reason in reasons)]


def test_one_module_words_a_cure_and_a_caption():
    recording = as_if_from("toy", "trace-swarm")
    cures = [finding.cure for finding in diagnose(recording) if finding.kind == "stale-read"]
    assert "Add Siren.after(Watch)." in cures
    start = next(one for one in recording.events(0, len(recording)) if isinstance(one, ev.FrameStarted))
    assert narrate(start, recording.catalog).caption == "The schedules run."


@pytest.mark.parametrize("name", ["trace-garden", "trace-colony-paused", "trace-swarm"])
def test_its_nouns_reach_the_captions_the_findings_and_why(name):
    def told(recording):
        captions = (
            text for one in recording.events(0, len(recording)) for text in narrate(one, recording.catalog)
        )
        return {*captions, *answers(recording)}

    texts = {
        text.replace("empty-tables", "").replace("-table-", "").replace("-delete", "")
        for text in told(as_if_from("toy", name))
    }
    assert any("archetype" in text for text in texts)
    assert [text for text in texts if REPLACED.search(text) or FLECS_OR_PYTHON.search(text)] == []


@pytest.mark.parametrize("name", ["sync-points-comet", "threads-2", "stale-rows-immediate", "mishaps"])
def test_an_engine_without_a_module_gets_the_findings_and_no_cure_of_ours(name):
    ours, theirs = as_if_from("ecstep", name), as_if_from("unheard-of", name)
    assert [one.kind for one in diagnose(theirs)] == [one.kind for one in diagnose(ours)]
    assert any(map(FLECS_OR_PYTHON.search, answers(ours)))
    assert [text for text in answers(theirs) if FLECS_OR_PYTHON.search(text) or not text.endswith(".")] == []


def test_each_fact_has_words_in_some_dialect():
    books = (ANY_ENGINE, *(book for one in DIALECTS.values() for book in one.books))
    declared = {
        one for one in vars(facts).values() if isinstance(one, type) and one.__module__ == facts.__name__
    }
    assert declared - {kind for book in books for kind in book.registry} == {facts.Wait}  # a part of others
