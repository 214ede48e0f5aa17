"""No caption, finding or answer about a Bevy trace has one of flecs's words or rules."""

import re
from html import unescape

import pytest
from msgspec.structs import replace

from ecstep import diagnose
from ecstep import events as ev
from ecstep.analysis.findings.unchecked import remarks_on
from ecstep.analysis.origin.answers import Origin
from ecstep.analysis.origin.question import Question
from ecstep.analysis.why import why_entity
from ecstep.analysis.why_sync import why_sync
from ecstep.narration import narrate
from support.bevy import TRACES
from support.bevy_files import recorded
from support.server import open_tab, panels_in, serving
from support.storage import checked_recording

NAMES = sorted(path.stem for path in TRACES.glob("*.trace"))
# A word that is part of a name, as in empty-tables or pair[0], does not count. Bevy has terms too.
FLECS = re.compile(
    r"(?i:(?<![\w-])(tables?|phases?|singletons?|merg(e[sd]?|ing)|callbacks?|prefabs?|staged|immediate|pipeline"
    r"|delet(e[sd]?|ing)|tags?|pairs?|workers?|deferred|flecs)(?![\w[-]|: \())"
    r"|\b(OnSet|OnAdd|OnRemove|OnUpdate|OnStart|IsA|DontFragment)\b|\[(in|out|inout|filter)\]|ecstep\.h|C\+\+"
    r"|\ba path such as"
    r"|\b(modified|is_a|set)\(\)|\bcascade\b|(?<!\S)(\S+)'s \5(?![\w<])"
)


def words_of_flecs(texts):
    return {text[max(0, one.start() - 50) : one.end() + 50] for text in texts for one in FLECS.finditer(text)}


def as_if_from_flecs(recording):
    first, *rest = recording.excerpt(0, len(recording))
    events = [first, *rest]
    return checked_recording(
        [
            replace(one, provenance=replace(one.provenance, engine="flecs"))
            if type(one) is ev.Snapshot
            else one
            for one in events
        ]
    )


def captions(recording):
    return {text for one in recording.events(0, len(recording)) for text in narrate(one, recording.catalog)}


def findings(recording):
    return [*(one.message for one in diagnose(recording)), *remarks_on(recording, True, set())]


def whys(recording):
    names, sections = recording.catalog, list(recording.outline.sections())
    own = [one for one in names.systems if not one.of_engine]
    for section in sections[: len(sections) // 3]:
        yield from why_sync(recording, section.first)
    for step in (len(recording) // 3, len(recording) - 1):
        for entity in sorted(names.names)[-4:]:
            for system in own[:12]:
                yield from why_entity(recording, step, system, entity)


def origins(recording):
    """Of each field that is written and each id that an effect names, and of what the answers ask in turn."""
    origin, questions = Origin(recording), {}
    for step, event in enumerate(recording.events(0, len(recording))):
        if type(event) is ev.CellWritten:
            questions[event.id] = Question(step=step, entity=event.entity, id=event.id, field=event.field)
        elif type(event) is ev.EffectLanded:
            command = event.command
            questions[command.op, command.id] = Question(
                step=len(recording) - 1, entity=command.entity, id=command.id
            )
    for question in questions.values():
        for entry in origin.answer(question):
            yield from (entry, *origin.under(entry))


def answers(recording):
    return {one.text for one in (*whys(recording), *origins(recording))}


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("texts_of", [captions, findings, pytest.param(answers, marks=pytest.mark.slow)])
def test_no_sentence_has_them(texts_of, name):
    texts = texts_of(recorded(name))
    assert texts
    assert words_of_flecs(texts) == set()


@pytest.mark.parametrize("texts_of", [captions, answers])
def test_the_same_steps_in_the_dialect_of_flecs_do(texts_of):
    assert words_of_flecs(texts_of(as_if_from_flecs(recorded("camera"))))


@pytest.mark.slow
def test_no_tool_has_them():
    arena, replies = recorded("arena"), []
    steps = [step for step, event in enumerate(arena.events(0, len(arena))) if type(event) is ev.EffectLanded]
    with (
        serving(TRACES / "arena.trace", TRACES / "camera.trace") as url,
        open_tab(url, "/scene/arena?inspect-entity=Bat") as tab,
    ):
        for step in (steps[0], steps[len(steps) // 2], steps[-1]):
            tab.do("goto", step=step)
            for tool in ("why", "entity", "history", "origin", "tree", "breaks", "query"):
                replies.append(tab.do("set", name="show-tool", value=tool))
        for query in (
            "Health",
            "Helth",
            "Helth.0 < 1",
            "(ChildOf, Turret)",
            "$x",
            "Health,,",
            "Score, Health",
        ):
            replies.append(tab.do("set", name="ask-query", value=query))
        tab.do("set", name="show-tool", value="compare")
        replies.append(tab.do("set", name="compare", value="with-file=camera"))
    shown = [panels_in(reply)["tool"] for reply in replies]
    tips = (" ".join(re.findall(r'(?:title|label|placeholder)="([^"]*)', html)) for html in shown)
    texts = [unescape(re.sub(r"<[^>]*>", " ", one)) for one in (*shown, *tips)]
    assert any("First difference" in text for text in texts)
    assert words_of_flecs(re.sub(r"(Each|[0-9]+) pairs?", "", text) for text in texts) == set()  # of entities


@pytest.mark.slow
def test_no_other_panel_has_them():
    """At one step of each kind of event."""
    arena = recorded("arena")
    steps = {type(event): step for step, event in enumerate(arena.events(0, len(arena)))}
    with serving(TRACES / "arena.trace") as url, open_tab(url, "/scene/arena?show-causes=true") as tab:
        replies = [tab.opened, *(tab.do("goto", step=step) for step in sorted(steps.values()))]
    # The title has the list of lessons, and the code is the program's own words.
    panels = (one for reply in replies for one in panels_in(reply).items())
    shown = {html for panel, html in panels if panel not in ("title", "code-lines")}
    tips = [tip for html in shown for tip in re.findall(r'(?:title|label|placeholder)="([^"]*)', html)]
    texts = [unescape(re.sub(r"<[^>]*>", " ", one)) for one in (*shown, *tips)]
    prose = [text for text in texts if not text.lstrip().startswith('{"')]  # the rest is data for scripts
    assert len(shown) > 50 and words_of_flecs(prose) == set()


@pytest.mark.slow
def test_why_says_when_its_sync_point_is_not_the_chosen_systems():
    camera = recorded("camera")
    turns = {
        camera.catalog.system(one.system): one.first
        for one in camera.outline.of_frames(1, 1)
        if one.kind == "system"
    }
    with (
        serving(TRACES / "camera.trace") as url,
        open_tab(url, "/scene/camera?show-tool=why&why-system=move_player") as tab,
    ):
        other, own = (
            panels_in(tab.do("goto", step=turns[one]))["tool"] for one in ("follow_player", "move_player")
        )
    assert "which is not in" in other and f'data-goto="{turns["move_player"]}"' in other
    assert "which is not in" not in own
