"""The page on a recording of an engine that has no module shows none of flecs's words."""

import re
from html import unescape

import pytest
from msgspec.structs import replace

from ecstep import events as ev
from ecstep import load
from ecstep.narration import narrate
from ecstep.server.views.panels.tool import TOOLS
from support.folders import TESTS
from support.server import open_tab, panels_in, serving
from support.storage import checked_recording

STORED = TESTS / "promises" / "format-2"
FLECS = re.compile(
    r"flecs|C\+\+|DontFragment|\[(in|out|inout|filter)\]|\b([Ss]taged|[Ii]mmediate|pipeline)\b"
    r"|\b(modified|is_a|set)\(\)|\bcascade\)|worker order|starts as zeros"
)


def as_if_from(engine, path):
    """Without the code and the queries, which are the program's own words."""

    def changed(event):
        if isinstance(event, ev.Snapshot):
            provenance = replace(event.provenance, engine=engine)
            return replace(event, provenance=provenance, systems=tuple(map(changed, event.systems)))
        if isinstance(event, ev.SourceRead):
            return replace(event, text="def f(): ...\n" * event.text.count("\n"))
        return replace(event, query="") if isinstance(event, ev.SystemDeclared) else event

    recording = load(path)
    return checked_recording(list(map(changed, recording.excerpt(0, len(recording)))))


def words_of_flecs(texts):
    return {text[max(0, one.start() - 40) : one.end() + 40] for text in texts for one in FLECS.finditer(text)}


def captions(engine):
    for path in STORED.glob("*.ecstep"):
        recording = as_if_from(engine, path)
        for event in recording.events(0, len(recording)):
            if not isinstance(event, ev.Failed):  # its message is the program's
                yield from narrate(event, recording.catalog)


@pytest.mark.slow
def test_no_caption_has_them():
    assert any(map(FLECS.search, captions("ecstep")))
    assert words_of_flecs(captions("toy")) == set()


def panels(engine, name, folder):
    """The text and the tooltips of each panel and tool, at one step of each kind of event."""
    recording = as_if_from(engine, STORED / f"{name}.ecstep")
    recording.save(folder / "game.ecstep")
    steps = {type(event): step for step, event in enumerate(recording.events(0, len(recording)))}
    address = f"/scene/game?show-causes=true&inspect-entity=%23{max(recording.catalog.names)}"
    with serving(folder / "game.ecstep") as server, open_tab(server, address) as tab:
        replies = [tab.opened]
        for step in sorted(steps.values()):
            replies += [
                tab.do("goto", step=step),
                *(tab.do("set", name="show-tool", value=one) for one in TOOLS),
            ]
    assert [reply["error"] for reply in replies if "error" in reply] == []
    # The title has the list of lessons.
    for html in {html for reply in replies for name, html in panels_in(reply).items() if name != "title"}:
        yield unescape(
            " ".join([re.sub(r"<[^>]*>", " ", html), *re.findall(r'(?:title|label)="([^"]*)', html)])
        )


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["trace-garden", "observer-traps-immediate-read", "factions-DontFragment", "mishaps"]
)
def test_no_panel_has_them(name, tmp_path):
    assert words_of_flecs(panels("toy", name, tmp_path)) == set()


@pytest.mark.slow
def test_our_own_panels_do(tmp_path):
    assert words_of_flecs(panels("ecstep", "mishaps", tmp_path))
