"""Find entities by name or number, and the steps that concern them."""

import re
from functools import cached_property

import numpy as np

from ecstep import events as ev
from ecstep.storage.index import SLOT, SLOT_BITS

from .moment import Moment

_NUMBER = re.compile(r"#?([0-9]{1,9})(?:v([0-9]{1,9}))?")


class Search:
    """Names may repeat, so a search may find several entities. Dead ones count: they have a past."""

    def __init__(self, moment: Moment, text: str) -> None:
        self.moment = moment
        self.text = text
        names = moment.catalog.names
        self.entities = moment.remember("search", (text, len(names)), self._resolve) if text else frozenset()

    def _resolve(self) -> frozenset[int]:
        names = self.moment.catalog.names
        found = [entity for entity, name in names.items() if name == self.text]
        found = found or [entity for entity, name in names.items() if name.casefold() == self.text.casefold()]
        if not found and (number := _NUMBER.fullmatch(self.text)):
            found = [int(number[2] or 0) << SLOT_BITS | int(number[1])]
        return frozenset(found)

    @cached_property
    def alive(self) -> int:
        """The first of them that is alive at this step, or 0."""
        storage = self.moment.state.storage
        known = (
            e
            for e in sorted(self.entities)
            if 0 < e & SLOT < storage.index.size and storage.index.is_alive(e)
        )
        # A free slot already has its next generation, so its row must confirm the entity.
        return next((e for e in known if e & SLOT not in storage.index.free), 0)

    def concerns(self, subject: ev.Event | ev.Command | ev.BulkCommand) -> bool:
        subject = getattr(subject, "command", subject)
        many = getattr(subject, "entities", getattr(subject, "children", None))
        if isinstance(many, np.ndarray):
            return bool(np.isin(list(self.entities), many).any())
        return getattr(subject, "entity", getattr(subject, "child", 0)) in self.entities

    def steps(self) -> list[int]:
        """Those of the two frames on the timeline."""
        first, stop = self.moment.sections[0].first, self.moment.sections[-1].stop

        def scan() -> list[int]:
            events = enumerate(self.moment.recording.events(first, stop), first)
            return [step for step, event in events if self.concerns(event)]

        return self.moment.remember("found steps", (self.entities, first, stop), scan)
