"""The panel under the code: the variables of the running callback, and what the scene has printed."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from markupsafe import Markup, escape

from ecstep.analysis.output import last_output
from ecstep.analysis.variables import Variables, variables_at
from ecstep.ecs.capture.variables import MOST_STEPS, MOST_VARIABLES
from ecstep.narration import wording
from ecstep.storage.names import numbered

from ...viewer.moment import Moment
from ...viewer.view_options import ViewOptions
from ..colour import tinter_of
from ..things import things_at
from .compiled import is_compiled

MOST_LINES = 40  # of output
_MOST_CHARACTERS = 2_000  # of a value or a line. ecstep records less, but another writer may not.
_PARTS = re.compile(
    r"""(?P<string>'(?:[^'\\]|\\.)*'?|"(?:[^"\\]|\\.)*"?)"""
    r"|(?P<entity>#[0-9]+(?:v[0-9]+)?)"
    r"|(?P<long_number>(?<![\w.])[0-9]+\.[0-9]{4,}(?:e[-+][0-9]+)?)"
    r"|(?P<name>[^\W\d]\w*)"
    r"|(?P<other>.)",
    re.DOTALL,
)
_COLOUR_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_LEFT_OUT = {
    "variables": f"Only its first {MOST_VARIABLES} variables are recorded.",
    "namespace": "Before Python 3.13, ecstep cannot read the variables of a function that uses "
    "locals(), vars(), exec() or eval() without disturbing it.",
}


class EntityLink(NamedTuple):
    entity: int
    name: str
    is_alive: bool


class Value(NamedTuple):
    name: str
    parts: list[Markup | EntityLink]
    is_changed: bool
    is_private: bool
    exact: str  # where a number has been rounded


class Group(NamedTuple):
    function: str
    values: list[Value]
    remark: str


class Line(NamedTuple):
    text: str
    step: int
    frame: int
    place: str
    is_error: bool
    is_cut: bool


@dataclass
class Locals:
    groups: list[Group] = field(default_factory=list)
    at_end: list[Value] = field(default_factory=list)
    remark: str = ""
    lines: list[Line] = field(default_factory=list)


class Choice(NamedTuple):
    """Whether the panel is open, and the value of show-locals that turns it the other way."""

    is_open: bool
    opposite: str


def locals_choice(moment: Moment, options: ViewOptions) -> Choice:
    """A lesson or an exercise starts without the panel, unless it prints. Its notes need the room."""
    scene, sources = moment.run.scene, moment.catalog.sources
    is_taught = scene.is_lesson or moment.run.standing
    default = any(not is_compiled(one.name) for one in sources) and (
        not is_taught or any("print(" in one.text for one in sources)
    )
    is_open = {"true": True, "false": False}.get(options["show-locals"], default)
    return Choice(is_open, "" if is_open != default else "false" if is_open else "true")


def holds_private_text(panels: Mapping[str, str]) -> bool:
    """Say whether the presenter's view shows something that followers must not see."""
    return " data-private" in panels.get("locals", "")


def locals_at(moment: Moment) -> Locals:
    panel = Locals(lines=_output(moment))
    variables = variables_at(moment.recording, moment.step)
    if variables is None:
        panel.remark = "No callback is running."
        return panel
    for function in variables.functions:
        values = _values(moment, function.values, function.changed)
        panel.groups.append(Group(function.name, values, _LEFT_OUT.get(function.left_out or "", "")))
    panel.at_end = _values(moment, variables.at_end, set())
    if not panel.groups and not panel.at_end:
        panel.remark = _why_none(moment, variables)
    return panel


def _why_none(moment: Moment, variables: Variables) -> str:
    name, state = moment.catalog.system(variables.system), moment.state
    if variables.is_cut or moment.step - moment.section.first > MOST_STEPS:
        return (
            f"No variables here. ecstep records them for the first {MOST_STEPS:,} steps of {name} in a frame."
        )
    if moment.event is state.observer or moment.event is state.callback:
        return f"{name} is about to run."
    return f"This recording holds no variables of {name} here."


def _values(moment: Moment, texts: dict[str, str], changed: set[str]) -> list[Value]:
    return [_value(moment, name, texts[name], name in changed) for name in islice(texts, MOST_VARIABLES)]


def _value(moment: Moment, name: str, text: str, is_changed: bool) -> Value:
    tint, is_private, is_rounded = tinter_of(moment), False, False
    parts: list[Markup | EntityLink] = []
    for match in _PARTS.finditer(text[:_MOST_CHARACTERS]):
        part = match[0]
        if match.lastgroup == "string":
            if not moment.run.scene.is_lesson and not _is_public(moment, part[1:-1]):
                is_private = True
                part = "(text)" if moment.hides_failure else part
            parts.append(Markup('<span class="string">{}</span>').format(part))
        elif match.lastgroup == "entity" and (entity := numbered(part)):
            is_alive = moment.state.storage.index.is_alive(entity)
            parts.append(EntityLink(entity, things_at(moment).label(entity), is_alive))
        elif match.lastgroup == "long_number":
            parts.append(escape(_rounded(part, 6 if part == text.removeprefix("-") else 4)))
            is_rounded |= parts[-1] != part
        else:
            parts.append(tint(part) if match.lastgroup == "name" else escape(part))
    exact = text if is_rounded and not is_private and len(text) < 400 else ""
    return Value(name, parts, is_changed, is_private and not moment.hides_failure, exact)


def _rounded(number: str, digits: int) -> str:
    """A number among others gets fewer digits, but never loses one before its point."""
    rounded = f"{float(number):.{max(digits, number.index('.'))}g}"
    return f"{rounded}.0" if rounded.isdigit() else rounded


def _is_public(moment: Moment, string: str) -> bool:
    """Guests see the source and the entities' names anyway. Any other text may be a path or a password."""
    return string in moment.catalog.bearers or any(string in one.text for one in moment.catalog.sources)


def _output(moment: Moment) -> list[Line]:
    recording, lines, is_open = moment.recording, list[Line](), False
    for step, output in last_output(recording, moment.step, MOST_LINES):
        frame = recording.outline.frame_at(max(step - 1, 0))
        for printed in output:
            if printed.is_error and moment.hides_failure:  # warnings name the presenter's files
                continue
            place = wording.place(moment.catalog, printed.site)
            texts = _COLOUR_CODES.sub("", printed.text).removesuffix("\n").split("\n")
            if is_open and lines[-1].is_error == printed.is_error:  # as after print(..., end="")
                texts[0] = lines.pop().text + texts[0]
            lines += [
                Line(
                    text[:_MOST_CHARACTERS],
                    step,
                    frame,
                    place,
                    printed.is_error,
                    len(text) > _MOST_CHARACTERS,
                )
                for text in texts[-MOST_LINES:]
            ]
            lines[-1] = lines[-1]._replace(is_cut=lines[-1].is_cut or printed.is_cut)
            is_open = not printed.text.endswith("\n") and not lines[-1].is_cut
    return lines[-MOST_LINES:]
