"""A scene's title, notes and tour."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass

from ecstep import Stop

from .tour_steps import TourStep, steps_of_tour


def scene_function(source: str | bytes) -> ast.FunctionDef | None:
    try:
        module = ast.parse(source)
    except (SyntaxError, ValueError):
        return None
    found = [node for node in module.body if isinstance(node, ast.FunctionDef) and node.name == "scene"]
    return found[-1] if found else None


@dataclass(frozen=True)
class Notes:
    """The title is a docstring's first line, the summary its next paragraph, and the markdown the rest."""

    title: str
    summary: str
    markdown: str
    tour_steps: Sequence[TourStep] = ()  # known only once the scene has been run
    has_own_tour: bool = False  # and not only the one stop that a course gives each scene

    @property
    def parts(self) -> list[str]:
        """What is shown, and what follows a line of `---`: that stays folded until it is asked for."""
        return self.markdown.split("\n\n---\n", 1)

    @classmethod
    def of(cls, docstring: str, fallback_title: str, tour: Sequence[Stop] = ()) -> "Notes":
        title, _, rest = docstring.strip().partition("\n")
        rest = rest.strip()
        title = title.lstrip("# ").rstrip(".") or fallback_title
        return cls(title, rest.partition("\n\n")[0], rest, steps_of_tour(tour), bool(tour))
