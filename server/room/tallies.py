"""The room's votes as a CSV file, with one row for each choice in each round."""

from inspect import cleandoc

from ecstep.tour import CHOICE_LETTERS

from ..views.spreadsheets import as_csv
from .polls import Polls

_COLUMNS = ("scene", "stop", "question", "round", "letter", "choice", "right", "votes")


def tallies_csv(polls: Polls) -> bytes:
    rows: list[tuple[object, ...]] = [_COLUMNS]
    for poll in polls:
        number, stop = poll.tour_step.number, poll.tour_step.stop
        question = poll.scene, number, cleandoc(stop.ask or ""), poll.round
        for index, (choice, votes) in enumerate(zip(stop.choices, poll.tally(), strict=True)):
            right = "yes" if index == stop.answer else "no"
            rows.append((*question, CHOICE_LETTERS[index], choice, right, votes))
    return as_csv(rows).encode("utf-8-sig", errors="replace")  # Excel needs the mark to read UTF-8
