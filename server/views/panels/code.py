"""The code, the place of the step in it, and the variables under it."""

from typing import NamedTuple

from ..code.source import Code
from ..code.system_list import SystemList, lists_systems, system_list
from ..code.variables import Choice, Locals, locals_at, locals_choice
from .panel import SAME, Part
from .screen import Screen

part = Part("code")


class CodePanel(NamedTuple):
    source: Code | None
    systems: SystemList | None  # in its place
    locals_choice: Choice


@part.panel("code", in_question=SAME)
def _code(screen: Screen) -> CodePanel:
    return CodePanel(screen.code, system_list(screen.moment), locals_choice(screen.moment, screen.options))


@part.panel("code-place", in_question=SAME)
def _place(screen: Screen) -> Code | None:
    """It is hidden, and a panel of its own so that a step does not send the whole file again."""
    return None if lists_systems(screen.moment) else screen.code


@part.panel("locals", in_question=SAME)
def _locals(screen: Screen) -> Locals | None:
    return locals_at(screen.moment) if locals_choice(screen.moment, screen.options).is_open else None
