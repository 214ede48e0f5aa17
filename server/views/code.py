"""The scene's source, highlighted, with the current line and its systems marked."""

import ast
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from markupsafe import Markup, escape
from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, Name, Number, Operator, String, _TokenType, is_token_subtype

from ecstep import events as ev
from ecstep.events import split_site

from ..scenes.notes import scene_function
from ..viewer.moment import Moment
from .colour import Tinter, tinter_of
from .exercise_code import exercise_statements
from .window import window

MOST_LINES = 240
_LOOK_BACK = 50
_CLASSES = [
    (Comment, "comment"),
    (String, "string"),
    (Keyword, "keyword"),
    (Operator.Word, "keyword"),
    (Number, "number"),
    (Name.Function, "function"),
    (Name.Decorator, "decorator"),
]


class SourceLine(NamedTuple):
    number: int
    text: str
    html: Markup


@dataclass
class Line:
    number: int
    html: Markup
    is_current: bool
    is_running: bool
    badge: str


@dataclass
class Code:
    file: str
    lines: list[Line]
    near: int  # the line of this step, or of the last one that had a line


def code(moment: Moment) -> Code | None:
    sources = moment.catalog.sources
    if not sources:
        return None
    # A step with no line of its own stays near the last one that had.
    recent = moment.recording.events(moment.step - _LOOK_BACK, moment.step + 1)
    file, near = split_site(next((event.site for event in reversed(recent) if event.site), 0))
    current = near if moment.event.site else 0
    source = sources[file]
    tint = tinter_of(moment)
    lines = moment.remember(("code", file), tint, lambda: _highlight(source.text, tint))
    badges, running = {}, range(0)
    for system in moment.catalog.systems:
        system_file, first = split_site(system.site)
        if system_file == file:
            badges[_def_line(lines, first, system)] = _badge(system)
            if system.system == moment.state.running:
                running = range(first, system.last_line + 1)
    focus = next((position for position, line in enumerate(lines) if line.number >= near), 0)
    shown = [lines[position] for position in window(len(lines), focus, MOST_LINES)]
    return Code(
        source.name,
        [Line(n, html, n == current, n in running, badges.get(n, "")) for n, _, html in shown],
        near,
    )


def _badge(system: ev.SystemDeclared) -> str:
    if system.role != "system":
        return system.role
    return "immediate" if system.immediate else "threaded" if system.multi_threaded else "staged"


def _def_line(lines: list[SourceLine], first: int, system: ev.SystemDeclared) -> int:
    own = (line for line in lines if first <= line.number <= system.last_line)
    return next((line.number for line in own if line.text.lstrip().startswith("def ")), first)


def _highlight(text: str, tint: Tinter) -> list[SourceLine]:
    plain = text.split("\n")
    markup: list[list[str]] = [[]]
    for token, value in PythonLexer(stripnl=False).get_tokens(text):
        for position, part in enumerate(value.split("\n")):
            if position:
                markup.append([])
            if part:
                markup[-1].append(_token(token, part, tint))
    hidden = _boilerplate(text)
    pairs = enumerate(zip(plain, markup, strict=False), 1)
    lines = [SourceLine(n, line, _narrow("".join(parts))) for n, (line, parts) in pairs if n not in hidden]
    filled = [position for position, line in enumerate(lines) if line.text.strip()]
    return lines[filled[0] : filled[-1] + 1] if filled else []


def _narrow(html: str) -> Markup:
    """Indentation at half its width leaves more room for the code, and no line may wrap inside it."""
    return Markup(re.sub(r"^ +", lambda spaces: "\N{NO-BREAK SPACE}" * (len(spaces[0]) // 2), html))


def _token(token: _TokenType, text: str, tint: Tinter) -> str:
    html = escape(text) if is_token_subtype(token, Comment) else tint(text)
    name = next((name for family, name in _CLASSES if is_token_subtype(token, family)), None)
    return f'<span class="{name}">{html}</span>' if name else html


@lru_cache(maxsize=32)
def _boilerplate(text: str) -> set[int]:
    """The lines of the leading imports, of the docstring that the notes show, and of the tour's answers."""
    function = scene_function(text)
    if function is None:
        return set()
    hidden: list[ast.stmt] = []
    body = ast.parse(text).body
    for node in body:
        if not isinstance(node, ast.Import | ast.ImportFrom):
            break
        hidden.append(node)
    hidden += [node for node in body if _sets_tour(node)]
    hidden += exercise_statements(body)
    if ast.get_docstring(function) and function.body[0].lineno > function.lineno:
        hidden.append(function.body[0])
    return {line for node in hidden for line in range(node.lineno, (node.end_lineno or 0) + 1)}


def _sets_tour(node: ast.stmt) -> bool:
    if isinstance(node, ast.Assign):
        return ast.unparse(node.targets[0]) == "TOUR"
    return isinstance(node, ast.AnnAssign | ast.AugAssign) and ast.unparse(node.target) == "TOUR"
