"""The scene's source, highlighted, and the place of a step in it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from markupsafe import Markup, escape
from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, Name, Number, Operator, String, is_token_subtype

from ecstep import events as ev
from ecstep.adapters.traces.languages import is_rust
from ecstep.events import split_site
from ecstep.narration.dialect import dialect

from ...viewer.moment import Moment
from ..colour import Tinter, tinter_of
from ..render import render
from ..window import window
from .compiled import by_line, compiled_tokens, is_compiled
from .declared_words import as_declared
from .hidden_lines import hidden_lines

MOST_LINES = 240
_LOOK_BACK = 50
# Where a long chain of calls may wrap.
_RUST_BREAK = re.compile(r'(?<=[)?])(?=\.[a-z])|(?<=\()(?=[A-Z]|<span class="tint)')
_PREFIX = re.compile(r"\s*(template\s*<.*>|\w[\w *]*)")  # of a function, such as `static` on its own line
_WORDS = re.compile(r"(\w+)")
SCOPES = re.compile(r"\b(?:[^\W\d]\w*+\.)+")  # before the names in a query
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
    in_file: str  # what the file says, if the line is shown with its values written out
    indent: str = ""  # outside `html`, so that a long line wraps below its own start


@dataclass
class Code:
    """The lines stay the same from step to step, and the rest says which of them the page marks."""

    file: str
    lines: Markup
    near: int  # the line to keep in view
    is_at_line: bool  # the step happened on that very line
    running: range
    is_compiled: bool = False
    remark: str = ""  # in place of the lines


def code(moment: Moment) -> Code | None:
    sources = moment.catalog.sources
    if not sources:
        return None
    file, near = split_site(_site_near(moment))
    source = sources[file]
    tint, own = tinter_of(moment), dialect(moment.catalog)
    systems = [one for one in moment.catalog.systems if split_site(one.site)[0] == file]
    if is_compiled(source.name):
        return _compiled_code(moment, file, near, systems)
    text = as_declared(source.text, systems) if moment.run.notes.tour_steps else source.text
    lines = moment.remember(("code", file), (tint, text), lambda: _highlight(text, source.text, tint))
    badges, running = {}, range(0)
    for system in systems:
        first = split_site(system.site)[1]
        badges[_def_line(lines, first, system)] = _badge(system)
        if system.system == moment.state.running:
            running = range(first, system.last_line + 1)
    focus = next((position for position, line in enumerate(lines) if line.number >= near), len(lines) - 1)
    shown = window(len(lines), focus, MOST_LINES)

    def as_html() -> Markup:
        part = lines[shown.start : shown.stop]
        # A lesson's lines are short, and its large type needs the whole width.
        part = part if moment.run.scene.is_lesson else list(map(_hanging, part))
        return render("code/code-lines", lines=part, badges=badges, above={}, dialect=own)

    listing = moment.remember(("code lines", file), (tint, text, shown, badges), as_html)
    number = lines[focus].number if lines else 0
    return Code(source.name, listing, number, bool(moment.event.site) and number == near, running)


def _compiled_code(moment: Moment, file: int, near: int, systems: list[ev.SystemDeclared]) -> Code:
    """A function may be far from the declaration of its system, so the name and query stand above it."""
    catalog, tint = moment.catalog, tinter_of(moment)
    source, running = catalog.sources[file], moment.state.running
    system = catalog.systems[running] if running >= 0 else None
    if system and not system.site and not moment.event.site:
        whose = f" It is one of {dialect(catalog).engine}'s own systems." if system.of_engine else ""
        remark = f"The source of {system.name} is not known.{whose} {system.query if whose else ''}"
        return Code("", Markup(), 0, False, range(0), True, remark.strip())
    if not source.text:
        remark = f"This is line {near} of {source.name}, which could not be read."
        return Code(source.name, Markup(), 0, False, range(0), True, remark)
    tokens = compiled_tokens(source.name, source.text)
    shown = window(len(tokens), near + MOST_LINES // 5, MOST_LINES)  # most of a function lies below

    def listing() -> Markup:
        above: dict[int, list[tuple[ev.SystemDeclared, int, str, Markup]]] = {}
        for one in {(one.site, one.name, one.phase, one.conditions): one for one in systems}.values():
            if (first := split_site(one.site)[1]) - 1 in shown:
                has_prefix = _PREFIX.fullmatch("".join(part for _, part in tokens[first - 2]))
                heading = one, first, _badge(one), tint(SCOPES.sub("", one.query))
                if is_rust(source.name):  # where the function's parameters are its queries
                    badge = dialect(catalog).immediate if one.immediate else ""
                    heading = one, first, badge, escape(run_conditions(one))
                above.setdefault(first - 1 if has_prefix and first > 1 else first, []).append(heading)
        # Modules and flecs::entity are components too, but a word in lower case is mostly a variable.
        queried = {word for one in catalog.systems for word in _WORDS.split(SCOPES.sub("", one.query))}

        def tint_types(text: str) -> Markup:
            words = _WORDS.split(text)
            return Markup().join(tint(one) if one[:1].isupper() or one in queried else one for one in words)

        lines = []
        for at in shown:
            html = "".join(_token(name, part, tint_types) for name, part in tokens[at])
            html = _RUST_BREAK.sub("<wbr>", html) if is_rust(source.name) else html
            lines.append(_hanging(SourceLine(at + 1, "", _narrow(html), "")))
        return render("code/code-lines", lines=lines, badges={}, above=above)

    lines = moment.remember(("code lines", file, shown), (tint, source.text, len(systems)), listing)
    own = range(split_site(system.site)[1], system.last_line + 1) if system else range(0)
    own = own if system in systems else range(0)
    return Code(source.name, lines, near, bool(moment.event.site), own, True)


def run_conditions(system: ev.SystemDeclared) -> str:
    return f"runs if {' and '.join(system.conditions)}" if system.conditions else ""


def _site_near(moment: Moment) -> int:
    """Every step has a place in the code, so that the panel never depends on where the viewer came from."""
    recording, systems = moment.recording, moment.catalog.systems
    if moment.event.site:
        return moment.event.site
    opener, first = moment.section.opener, moment.section.first
    if isinstance(opener, ev.SystemStarted | ev.SystemSkipped) and not opener.site:
        own = (event.site for event in reversed(recording.events(first, moment.step)[-_LOOK_BACK:]))
        if site := next(filter(None, own), systems[opener.system].site):
            return site
    if isinstance(moment.event, ev.FrameStarted):  # the code that is about to run
        recent: Sequence[ev.Event] = recording.events(moment.step + 1, moment.step + 2)
        if moment.folds_engine:
            later = (one.opener for one in moment.sections if one.first > moment.step)
            recent = [systems[one.system] for one in later if isinstance(one, ev.SystemStarted)][::-1]
    else:
        recent = recording.events(moment.step - _LOOK_BACK, moment.step)
    if site := next((event.site for event in reversed(recent) if event.site), 0):
        return site
    earlier = [one.opener.site for one in moment.sections if one.first <= moment.step and one.opener.site]
    return earlier[-1] if earlier else next((one.site for one in systems if moment.step and one.site), 0)


def _badge(system: ev.SystemDeclared) -> str:
    if system.role != "system":
        return system.role
    return "immediate" if system.immediate else "threaded" if system.multi_threaded else "staged"


def _def_line(lines: list[SourceLine], first: int, system: ev.SystemDeclared) -> int:
    own = (line for line in lines if first <= line.number <= system.last_line)
    return next((line.number for line in own if line.text.lstrip().startswith("def ")), first)


@lru_cache(maxsize=64)
def _tokens(text: str) -> list[list[tuple[str | None, str]]]:
    """Each line's parts with their classes. All runs of a scene share them, as lexing is slow."""
    return by_line(
        [
            (next((name for family, name in _CLASSES if is_token_subtype(token, family)), None), value)
            for token, value in PythonLexer(stripnl=False).get_tokens(text)
        ]
    )


def _highlight(text: str, file_text: str, tint: Tinter) -> list[SourceLine]:
    hidden = hidden_lines(file_text)
    versions = zip(text.split("\n"), file_text.split("\n"), _tokens(text), strict=False)
    lines = [
        SourceLine(
            n,
            line,
            _narrow("".join(_token(name, part, tint) for name, part in parts)),
            "" if line == in_file else in_file.strip(),
        )
        for n, (line, in_file, parts) in enumerate(versions, 1)
        if n not in hidden
    ]
    filled = [position for position, line in enumerate(lines) if line.text.strip()]
    return lines[filled[0] : filled[-1] + 1] if filled else []


def _narrow(html: str) -> Markup:
    """Indentation at half its width leaves more room for the code, and no line may wrap inside it."""
    return Markup(re.sub(r"^ +", lambda spaces: "\N{NO-BREAK SPACE}" * (len(spaces[0]) // 2), html))


def _hanging(line: SourceLine) -> SourceLine:
    html = line.html.lstrip("\N{NO-BREAK SPACE}")
    return line._replace(html=html, indent=line.html[: len(line.html) - len(html)])


def _token(name: str | None, text: str, tint: Callable[[str], Markup]) -> str:
    html = escape(text) if name == "comment" else tint(text)
    return f'<span class="{name}">{html}</span>' if name else html
