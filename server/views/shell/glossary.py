"""Links into the glossary. In Markdown, `[tables](#)` looks up its own text, and `[rows](#table)` a word."""

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore

from ...teaching.glossary import THEMES, Entry

_ENTRIES = [entry for entries in THEMES.values() for entry in entries]
_BY_TEXT = {
    text.lower() + ending: entry
    for ending in ("s", "")
    for entry in _ENTRIES
    for text in (*entry.also, entry.word)
}


def look_up(text: str) -> Entry | None:
    return _BY_TEXT.get(" ".join(text.lower().replace("-", " ").split()))


def _mark_links(state: StateCore) -> None:
    for tokens in (block.children for block in state.tokens if block.children):
        starts = [n for n, token in enumerate(tokens) if token.type == "link_open"]
        ends = [n for n, token in enumerate(tokens) if token.type == "link_close"]
        for start, end in zip(starts, ends, strict=True):
            target = str(tokens[start].attrs["href"])
            text = "".join(" " if one.type == "softbreak" else one.content for one in tokens[start:end])
            if target.startswith("#") and (entry := look_up(target[1:] or text)):
                tokens[start].attrs = {"data-word": entry.word, "href": "#glossary"}


def glossary_links(markdown: MarkdownIt) -> None:
    """A plugin. A link that names no word of the glossary stays as it is."""
    markdown.core.ruler.push("glossary", _mark_links)
