"""The form under Origin's tree, in which a viewer says what should have been, and the cures for that."""

from typing import NamedTuple

from ecstep.analysis.origin.question import Question, frame_name
from ecstep.cures.wish import held

from ...viewer.cure_search import Cure, CureSearch, at_end_of_frame, why_not_again
from ...viewer.cures import search_about
from ...viewer.moment import Moment
from .what_if import Listed, listed_edits


class CureForm(NamedTuple):
    asked: Question
    when: str
    choice: str  # for an entity or an id, the opposite of what is so: yes or no
    wish: str  # that choice in words
    obstacle: str
    search: CureSearch | None
    cures: list[Cure]
    edits: list[Listed]


def cure_form(moment: Moment, asked: Question) -> CureForm:
    run, names = moment.run, moment.catalog
    search, choice, wish = search_about(run, asked), "", ""
    if not asked.field:
        end = at_end_of_frame(run, asked)
        is_there, what = held(moment.recording.rows_at(end.step), end), asked.what(names)
        state = (
            (f"lack {what}" if is_there else f"have {what}")
            if what
            else "be gone"
            if is_there
            else "be alive"
        )
        choice, wish = "no" if is_there else "yes", f"{names.entity(asked.entity)} should {state}."
    return CureForm(
        asked,
        frame_name(moment.recording, asked.step),
        choice,
        wish,
        why_not_again(run),
        search,
        search.cures() if search else [],
        [one for one in listed_edits(moment) if one.edit.is_of_schedule],
    )
