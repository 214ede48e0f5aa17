"""A stop of a scene's guided tour. A scene lists them in `TOUR`."""

from collections.abc import Sequence

from msgspec import Struct, field

from .analysis.breakpoints import EVENT_KINDS
from .errors import EcsError

# What `look` can point at, and how the page says it.
SIGHTS = {
    "tables": "the tables",
    "code": "the code",
    "queue": "the queue",
    "steps": "the steps",
    "causes": "the causes",
    "timeline": "the timeline",
    "counts": "the counts",
    "switches": "the switches",
    "memory": "the lines and visits",
    "plots": "the plots",
    "world": "the world",
    "order": "the order of the systems",
}
CHOICE_LETTERS = "ABCDEFGH"
MOST_CHOICE_CHARACTERS = 200


class _Noted(Struct, frozen=True):
    note: str  # the one argument that needs no keyword


class Stop(_Noted, frozen=True, kw_only=True):
    """A note, in Markdown, on one step: `Stop("Ship moves once.", event="move", look="tables")`.

    The step is the start of `frame`, or of `system` in it. With `event`, it is the `nth` event of that kind
    there, or the last step for "end". `ask` is a question that is shown first, before the step is reached.
    With `choices`, the room votes on that question, and `answer` is the index of the right one, from 0.
    `settings` sets switches and parameters, for this stop and those after it.
    """

    frame: int = 1
    system: str | None = None
    event: str | None = None
    nth: int = 1
    look: str | None = None
    ask: str | None = None
    choices: Sequence[str] = ()
    answer: int = 0
    settings: dict[str, bool | int | float | str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._require("note", _is_text(self.note), "some text")
        self._require("frame", _is_count(self.frame, 0), "a whole number from 0, the set-up, to 1,000,000")
        self._require("system", self.system is None or _is_text(self.system), "a system's name")
        self._require("nth", _is_count(self.nth, 1), "a whole number from 1 to 1,000,000")
        self._require("nth", self.nth == 1 or self.event not in (None, "end"), "1 without a kind of event")
        self._require("ask", self.ask is None or _is_text(self.ask), "a question")
        self._check_choices()
        for name, choices in (("event", [*EVENT_KINDS, "end"]), ("look", [*SIGHTS])):
            self._require(name, getattr(self, name) in (None, *choices), f"one of {', '.join(choices)}")
        is_plain = isinstance(self.settings, dict) and all(
            _is_text(name) and type(value) in (bool, int, float, str) for name, value in self.settings.items()
        )
        self._require("settings", is_plain, 'a dict of names and values, such as {"commands": "immediate"}')

    def _check_choices(self) -> None:
        choices, most = self.choices, len(CHOICE_LETTERS)
        are_texts = isinstance(choices, list | tuple) and all(map(_is_text, choices))
        self._require("choices", are_texts, 'a list of texts, such as ["Once", "Twice"]')
        if not choices:
            self._require("answer", _is_count(self.answer, 0) and not self.answer, "left out without choices")
            return
        self._require("choices", 2 <= len(choices) <= most, f"from 2 to {most} texts")
        self._require("choices", len({one.strip() for one in choices}) == len(choices), "all different")
        are_short = all(len(one) <= MOST_CHOICE_CHARACTERS for one in choices)
        self._require("choices", are_short, f"texts of up to {MOST_CHOICE_CHARACTERS} characters")
        self._require("ask", self.ask is not None, "the question that its choices answer")
        is_index = _is_count(self.answer, 0) and self.answer < len(choices)
        self._require("answer", is_index, f"the index of the right choice, from 0 to {len(choices) - 1}")

    def _require(self, name: str, holds: bool, wanted: str) -> None:
        if not holds:
            raise EcsError(f"A Stop's {name} must be {wanted}, not {getattr(self, name)!r}.")


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _is_count(value: object, least: int) -> bool:
    return type(value) is int and least <= value <= 1_000_000
