"""How a panel is declared. Each part of the screen declares its own, in the module of its name."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Final, Literal, TypeAlias, TypeVar

from markupsafe import Markup

from ..render import render
from .screen import Screen

Source: TypeAlias = Callable[[Screen], object]  # gives a panel's data, or None where it is not available
InQuestion: TypeAlias = Source | Literal["same"] | None
Typed = TypeVar("Typed", bound=Source)
SAME: Final = "same"


@dataclass(frozen=True)
class Panel:
    template: str
    data: Source
    # While a question is asked: SAME, or other data that holds no answer. With neither, it is withheld.
    in_question: InQuestion = None
    in_play: bool = False  # it is also sent while frames play in the world view

    def is_withheld(self, screen: Screen) -> bool:
        return screen.is_asking and self.in_question is None

    def render(self, screen: Screen) -> Markup:
        """The template gets the data under its own name, so `tour-switch.html` gets `tour_switch`."""
        source = self.data if self.in_question == SAME or not screen.is_asking else self.in_question
        data = source(screen) if callable(source) else None
        if data is None:
            return Markup()
        variable = self.template.rpartition("/")[2].replace("-", "_")
        return render(self.template, **screen.variables, **{variable: data})


@dataclass
class Part:
    """The panels whose templates and styles are in the folders of this name."""

    folder: str
    panels: dict[str, Panel] = field(default_factory=dict)

    def panel(
        self, name: str, *, in_question: InQuestion = None, in_play: bool = False, template: str = ""
    ) -> Callable[[Typed], Typed]:
        """Declare the panel that fills the element with the id `name`. Its template has that name too."""

        def declare(data: Typed) -> Typed:
            self.panels[name] = Panel(f"{self.folder}/{template or name}", data, in_question, in_play)
            return data

        return declare
