"""The room's votes as a CSV file, with one row for each choice in each round."""

import csv
import io
from inspect import cleandoc

from ecstep.tour import CHOICE_LETTERS

from .polls import Polls

_COLUMNS = ("scene", "stop", "question", "round", "letter", "choice", "right", "votes")


def _as_text(text: str) -> str:
    """A spreadsheet would run a cell with such a start as a formula, even a quoted one."""
    return f"'{text}" if text.lstrip().startswith(tuple("=+-@")) or text[:1].isspace() else text


def tallies_csv(polls: Polls) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(_COLUMNS)
    for poll in polls:
        number, stop = poll.tour_step.number, poll.tour_step.stop
        question = _as_text(poll.scene), number, _as_text(cleandoc(stop.ask or "")), poll.round
        for index, (choice, votes) in enumerate(zip(stop.choices, poll.tally(), strict=True)):
            right = "yes" if index == stop.answer else "no"
            writer.writerow((*question, CHOICE_LETTERS[index], _as_text(choice), right, votes))
    return text.getvalue().encode("utf-8-sig", errors="replace")  # Excel needs the mark to read UTF-8
