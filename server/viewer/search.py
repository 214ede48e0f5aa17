"""Find entities by name, path or number, and the steps that concern them."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ecstep import events as ev
from ecstep.analysis.history import EntitySet, describe, mentions
from ecstep.events.fields import Array
from ecstep.narration import wording
from ecstep.recording.touched import entities_of
from ecstep.storage.names import has_path

from .lookup import Lookup
from .moment import Moment
from .trail import STEP, position_in, trail
from .view_options import ViewOptions

FOUND = "found"  # with the text, this is the question of its trail
_MOST_PATHS_CHECKED = 1_000
_MOST_TEXTS = 1_000


class Search:
    """Names may repeat, so a search may find several entities. Deleted ones count, as they have a past.

    `purpose` keeps what is remembered for one field apart from that of another.
    """

    def __init__(self, moment: Moment, text: str, purpose: str = "search") -> None:
        self.moment = moment
        self.text = text
        self.purpose = purpose
        # Those at any step, and whether the whole run has been read for them.
        self.bearers, self.is_complete = moment.remember(purpose, (text, len(moment.recording)), self._find)
        if not self.is_complete:
            del moment.memo[purpose]

    def _find(self) -> tuple[EntitySet, bool]:
        lookup = Lookup(self.moment)
        return EntitySet(frozenset(lookup.find(self.text) if self.text else ())), not lookup.unfinished

    @cached_property
    def _alive(self) -> list[int]:
        array = self.bearers.array
        alive: list[int] = array[self.moment.state.storage.index.are_alive(array)].tolist()
        return alive

    @cached_property
    def living(self) -> list[int]:
        """Those that are alive at this step. Of those that have had a path, the ones that have it now."""
        names, storage = self.moment.catalog.names, self.moment.state.storage
        if "." not in self.text or not 1 < len(self._alive) <= _MOST_PATHS_CHECKED:
            return self._alive
        there = [e for e in self._alive if has_path(e, self.text, names, lambda e: [storage.parent_of(e)])]
        return there or self._alive

    @cached_property
    def entities(self) -> frozenset[int]:
        if len(self.living) == len(self._alive):
            return self.bearers.entities
        return self.bearers.entities - set(self._alive).difference(self.living)

    @property
    def alive(self) -> int:
        """The first of them that is alive at this step, or 0. It is where to look, and no answer."""
        return self.living[0] if self.living else 0

    @property
    def single(self) -> int:
        """The entity that is meant beyond doubt: the only one, or the only one alive. Otherwise 0."""
        candidates = self.living or self.entities
        return next(iter(candidates)) if len(candidates) == 1 else 0

    @cached_property
    def _wanted(self) -> EntitySet:
        return self.bearers if self.entities is self.bearers.entities else EntitySet(self.entities)

    def concerns(self, command: ev.Command | ev.BulkCommand) -> bool:
        return self._wanted.meets(entities_of(command))

    def past(self) -> "Past":
        """Each frame is searched once, so moving on costs only the new frames."""
        moment, recording, wanted = self.moment, self.moment.recording, self._wanted

        def search(steps: range) -> Array:
            return np.array(
                [(one.step,) for one in mentions(recording, wanted, steps.start, steps.stop)], [STEP]
            )

        found = trail(moment, (FOUND, self.text), search, 0, wanted.entities)
        texts: dict[int, str] = moment.remember((self.purpose, "texts"), wanted.entities, dict)
        return Past(found.before(moment.span[1])["step"], found.searched.start, texts)


class Past(NamedTuple):
    """The steps about some entities, from `start` to the end of the timeline."""

    steps: Array
    start: int
    texts: dict[int, str]  # those that have been asked for

    def before(self, step: int) -> int:
        return position_in(self.steps, step)

    def text(self, moment: Moment, step: int, entity: int) -> str:
        if step not in self.texts:
            if len(self.texts) == _MOST_TEXTS:
                del self.texts[next(iter(self.texts))]
            self.texts[step] = describe(moment.recording, step, entity)
        return self.texts[step]


def left_out(moment: Moment, start: int, created: int | None, count: int, one: str, many: str) -> str:
    """Say that `count` earlier ones are not shown, and which frames are not searched, if any matter."""
    sentences = []
    if start > (created or 0):
        sentences.append(f"Frames before {moment.recording.outline.frame_at(start):,} were not searched yet.")
    if count:
        sentences.append(f"{wording.counted(count, f'earlier {one}', f'earlier {many}')} left out.")
    return " ".join(sentences)


def selection(moment: Moment, options: ViewOptions) -> Search:
    return Search(moment, options["inspect-entity"], "inspected")
