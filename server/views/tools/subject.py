"""The selected entity, which the Why, Entity and What if tabs are about, as a viewer has named it."""

from dataclasses import dataclass, field
from itertools import chain, islice
from typing import NamedTuple

from ecstep.analysis.field_names import entities_with
from ecstep.narration import wording
from ecstep.narration.dialect import dialect
from ecstep.recording.identity import NUMBER
from ecstep.storage.names import Names, unnamed_label

from ...viewer.lookup import Lookup
from ...viewer.moment import Moment
from ...viewer.search import Search
from ..things import things_at

MOST_CHOICES = 6


class Choice(NamedTuple):
    label: str
    number: str


@dataclass
class Subject:
    typed: str  # what the field shows
    entity: int = 0  # 0 unless the text means one entity beyond doubt
    number: str = ""
    note: str = ""
    choices: list[Choice] = field(default_factory=list)  # the other entities that the text means
    more: int = 0

    @property
    def is_shared(self) -> bool:
        """Say whether the text could mean another entity at another step."""
        return bool(self.choices)


def subject(moment: Moment, text: str) -> Subject:
    search = Search(moment, text, "inspected")
    entity, bearers, catalog = search.single, search.bearers.entities, moment.catalog
    how = f"Click a row, or type {dialect(catalog).ways_to_name}."
    if not (bearers or search.is_complete):
        return Subject(
            text, note=f"“{text}” means no entity at this step. The rest of the run is being searched."
        )
    if not bearers and text.endswith("?") and NUMBER.fullmatch(text):
        return Subject(text, note=f"No entity of this run is clearly the one that was selected. {how}")
    if not bearers and (holders := entities_with(text, catalog, moment.state.storage)):
        note = f"No entity is called “{text}”. Choose one that has it:"
        choices = [Choice(_label(moment, one), _number(moment, one)) for one in holders[:MOST_CHOICES]]
        return Subject(text, note=note, choices=choices, more=len(holders) - len(choices))
    if not bearers:
        return Subject(text, note=f"No entity is called “{text}”. {how}" if text else how)
    if len(bearers) == 1:
        is_click = text == unnamed_label(entity)
        return Subject(things_at(moment).label(entity) if is_click else text, entity, _number(moment, entity))
    living_first = chain(search.living[: MOST_CHOICES + 1], search.bearers.array[: MOST_CHOICES + 1].tolist())
    others = list(islice((one for one in dict.fromkeys(living_first) if one != entity), MOST_CHOICES))
    if entity:
        note = f"{catalog.entity(entity)} is the only “{text}” at this step. At other steps there are more:"
    else:
        note = f"{wording.counted(len(bearers), 'entity', 'entities')} are called “{text}”. Choose one:"
    choices = [Choice(_label(moment, one), _number(moment, one)) for one in others]
    more = len(bearers) - len(others) - bool(entity)
    return Subject(
        catalog.entity(entity) if entity else text, entity, _number(moment, entity), note, choices, more
    )


def _number(moment: Moment, entity: int) -> str:
    """If some entity has this very text as its name, the generation tells the two apart."""
    label = unnamed_label(entity)
    return f"{label}v0" if label in moment.catalog.bearers and "v" not in label else label


def _label(moment: Moment, entity: int) -> str:
    storage, number = moment.state.storage, unnamed_label(entity)
    if not storage.index.is_alive(entity):
        created, deleted = Lookup(moment).life(entity)
        words, is_to_come = dialect(moment.catalog), created and created > moment.step
        verb, step = (words.created, created) if is_to_come else (words.deleted, deleted)
        frame = 0 if step is None else moment.recording.outline.frame_at(step)
        return f"{number}, {verb} in frame {frame:,}" if frame else f"{number}, not alive"
    names = Names(storage)
    names.of = moment.catalog.names
    return f"{names.path(entity)} {number}" if entity in names.of else number
