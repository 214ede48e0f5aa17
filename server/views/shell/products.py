"""A Markdown plugin that keeps the stars of a product, since `2*3*4` would otherwise read as 234."""

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, emphasis


def _emphasis(state: StateInline, silent: bool) -> bool:
    start, known = state.pos, len(state.delimiters)
    is_found = emphasis.tokenize(state, silent)
    if is_found and start and (state.src[start - 1].isalnum() or state.src[start - 1] in ")]"):
        for delimiter in state.delimiters[known:]:
            delimiter.open = False
    return is_found


def keep_products(markdown: MarkdownIt) -> None:
    """A star straight after a word, a number or a closing bracket starts no emphasis."""
    markdown.inline.ruler.at("emphasis", _emphasis)
