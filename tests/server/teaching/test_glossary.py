import re

import pytest

from ecstep.server.teaching.glossary import THEMES
from ecstep.server.teaching.library import LESSON_ORDER, Library
from ecstep.server.views.render import _render_markdown as as_html
from ecstep.server.views.render import render
from support.lessons import module_of

ENTRIES = [entry for entries in THEMES.values() for entry in entries]


def links(html):
    """The word that each link within the page leads to, or else its target."""
    found = re.findall(r'<a (?:data-word="([^"]*)" )?href="(#[^"]*)">', html)
    return [word or target for word, target in found]


def lesson_html(lesson):
    stops = [text for stop in module_of(lesson).TOUR for text in (stop.ask, stop.note) if text]
    return as_html("\n\n".join([Library().find(lesson).notes().markdown, *stops]))


@pytest.mark.parametrize("offline", [False, True])
def test_a_link_looks_up_its_own_text_or_the_word_that_it_names(offline):
    markdown = "[Archetypes](#), [sync\npoint](#), [`[in]`](#), **[merged](#merge)**, [it](#cached-query)"
    assert links(as_html(markdown, offline)) == ["Table", "Sync point", "[in]", "Merge", "Cached query"]


def test_other_links_stay_as_they_are():
    html = as_html("[table](https://example.test/#table) [dragon](#) [table](#top)")
    assert (links(html), "data-word" in html) == (["#", "#top"], False)


@pytest.mark.parametrize("lesson", LESSON_ORDER)
def test_each_lesson_links_to_the_glossary_and_every_link_finds_its_word(lesson):
    found = links(lesson_html(lesson))
    assert found and set(found) <= {entry.word for entry in ENTRIES}


def test_the_glossary_links_only_to_its_own_words_and_no_text_leads_to_two():
    assert set(links(render("shell/glossary", themes=THEMES))) <= {entry.word for entry in ENTRIES}
    texts = [text.lower() for entry in ENTRIES for text in (entry.word, *entry.also)]
    assert len(texts) == len(set(texts))


@pytest.mark.parametrize(
    ("word", "in_code"), [("[in]", r"\[in\] "), ("!", r'[" ]![A-Z]'), ("Pair", r", \(\w+, ")]
)
def test_a_notation_is_explained_in_the_first_lesson_that_uses_it(word, in_code):
    first = next(one for one in Library().lessons if re.search(in_code, one.path.read_text(encoding="utf-8")))
    assert word in links(as_html(first.notes().parts[0]))
