"""The world view in words: its text alternative, and notes on what it leaves out."""

import numpy as np

from ecstep.narration.dialect import dialect
from ecstep.narration.wording import counted, number

from ...viewer.moment import Moment
from .fields import Axes
from .marks import Marks
from .picture import Choices, Picture

_MOST_DESCRIBED = 8


def lost(moment: Moment, marks: Marks) -> str:
    count = len(marks.not_finite)
    if not count:
        return ""
    more = f" and {count - 1:,} more" if count > 1 else ""
    return (
        f"{count:,} not drawn, at NaN or infinity: {moment.catalog.entity(marks.not_finite.item(0))}{more}."
    )


def axes(x: str, y: str, chosen: Axes) -> str:
    return f"{x} across and {y} up{', added up from parents' if chosen.adds_up else ''}"


def placed_otherwise(moment: Moment, marks: Marks, chosen: Axes) -> list[str]:
    if not (len(marks.unset) and chosen.translation):
        return []
    catalog, instead = moment.catalog, chosen.translation.instead
    how = f"drawn by {catalog.id(instead.x.id)}" if instead else "not drawn"
    if missing := instead and np.count_nonzero(~np.isin(marks.unset, marks.entities)):
        how += f" ({missing:,} not at all)"
    return [f"{len(marks.unset):,} {how}, as {catalog.id(chosen.x.id)} is all zeros."]


def left_out(picture: Picture, choices: Choices) -> list[str]:
    marks, trails, notes = picture.marks, picture.trails, []
    if len(marks.entities) < marks.count:
        notes.append(f"A sample of {len(marks.entities):,} is drawn.")
    if marks.is_crowded:
        if choices.trail_frames or choices.links:
            whose = "the selected" if choices.selected else "a selected"
            notes.append(f"Only {whose} entity has a trail and lines.")
        return notes
    if trails.is_alone:
        notes.append("Only the selected entity has a trail.")
    elif trails.is_cut and len(trails.entities):
        notes.append(f"Trails are cut to {counted(trails.frames, 'frame')}.")
    return notes + [
        f"Only a selected entity has {one.link.name} lines." for one in picture.lines if one.is_cut
    ]


def description(moment: Moment, marks: Marks, axes: str, active: int, selected: int) -> str:
    def place(mark: int) -> str:
        name = moment.catalog.entity(marks.entities.item(mark))
        return f"{name} at ({number(marks.x.item(mark))}, {number(marks.y.item(mark))})"

    sentences = [f"A picture of {counted(marks.count, 'entity', 'entities')}, by {axes}."]
    if marks.count > _MOST_DESCRIBED and marks.area:
        left, bottom, right, top = map(number, marks.area)
        sentences.append(f"They lie between ({left}, {bottom}) and ({right}, {top}).")
    elif marks.count:
        sentences.append("; ".join(map(place, range(marks.count))) + ".")
    if active:
        sentences.append(f"The current {dialect(moment.catalog).callback} has {active:,} of the marks.")
    if (mark := marks.position_of(selected)) >= 0:
        sentences.append(f"Selected: {place(mark)}.")
    if marks.dormant:
        sentences.append(f"It leaves out {counted(marks.dormant, *dialect(moment.catalog).dormant)}.")
    return " ".join(sentences)
