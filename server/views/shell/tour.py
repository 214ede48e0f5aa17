"""The tour's panel: a question or a note, and where to look."""

from dataclasses import dataclass
from inspect import cleandoc
from typing import NamedTuple
from zlib import crc32

from markdown_it import MarkdownIt
from markupsafe import Markup

from ecstep.tour import CHOICE_LETTERS, SIGHTS

from ...sources.tour_steps import TourStep
from ...teaching.tours import step_in
from ...viewer.moment import Moment
from ...viewer.viewer import Viewer
from .products import keep_products

# A choice is a button, so it has no links, and a start such as "1." or "-" makes no list.
_inline_markdown = MarkdownIt("zero").enable(["backticks", "emphasis", "escape"]).use(keep_products)
_SHORT_CHOICE = 45  # characters; several longer ones side by side would be narrow towers of words


class Choice(NamedTuple):
    letter: str
    words: Markup
    is_right: bool  # never true at the question


@dataclass
class Guide:
    tour_step: TourStep
    stop_count: int
    # False once the viewer has stepped away or flipped a switch, as the note may then be untrue.
    is_here: bool
    is_held: bool = False  # a guest's question, which only the presenter can reveal

    @property
    def words(self) -> str:
        stop = self.tour_step.stop
        return cleandoc(stop.ask if stop.ask and self.tour_step.is_question else stop.note)

    @property
    def choices(self) -> list[Choice]:
        stop = self.tour_step.stop
        right = None if self.tour_step.is_question else stop.answer
        return [
            Choice(CHOICE_LETTERS[index], Markup(_inline_markdown.renderInline(text)), index == right)
            for index, text in enumerate(stop.choices)
        ]

    @property
    def has_long_choices(self) -> bool:
        return any(len(text) > _SHORT_CHOICE for text in self.tour_step.stop.choices)

    @property
    def question_key(self) -> str:
        """Lets the page tell whether a pick was made at this question. The answer is no part of it."""
        stop = self.tour_step.stop
        return f"{self.tour_step.number}-{crc32(ascii([stop.ask, *stop.choices]).encode()):x}"

    @property
    def sight(self) -> str:
        """A question points nowhere, as that might give its answer away."""
        look = self.tour_step.stop.look
        return SIGHTS[look] if look and self.is_here and not self.tour_step.is_question else ""

    @property
    def asks_about_this_step(self) -> bool:
        return self.is_here and self.tour_step.is_question

    @property
    def system(self) -> str | None:
        """The system that the words on the screen are about."""
        return self.tour_step.stop.system if self.is_here else None

    @property
    def shows_causes(self) -> bool:
        return self.sight == SIGHTS["causes"]


def guide(viewer: Viewer, moment: Moment) -> Guide | None:
    tour_step, run = viewer.tour_step, viewer.run
    if tour_step is None:
        return None
    is_here = (
        moment.section.frame == tour_step.stop.frame
        and tour_step.is_under(run.settings)
        and moment.step
        == moment.remember("tour step", tour_step.name, lambda: step_in(tour_step, run.recording))
    )
    is_held = viewer.hold is not None and viewer.hold.question_in(run.notes.tour_steps) is tour_step
    return Guide(tour_step, run.notes.tour_steps[-1].number, is_here, is_held)
