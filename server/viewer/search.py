"""Find entities by name or number, and the steps that concern them."""

from functools import cached_property

from ecstep import events as ev
from ecstep.recording.touched import entities_of
from ecstep.storage.names import numbered

from .moment import Moment


class Search:
    """Names may repeat, so a search may find several entities. Dead ones count: they have a past."""

    def __init__(self, moment: Moment, text: str, purpose: str = "search") -> None:
        self.moment = moment
        self.text = text
        names = moment.catalog.names
        self.entities = moment.remember(purpose, (text, len(names)), self._resolve) if text else frozenset()

    def _resolve(self) -> frozenset[int]:
        names = self.moment.catalog.names
        found = [entity for entity, name in names.items() if name == self.text]
        found = found or [entity for entity, name in names.items() if name.casefold() == self.text.casefold()]
        return frozenset(found or filter(None, [numbered(self.text)]))

    @cached_property
    def alive(self) -> int:
        """The first of them that is alive at this step, or 0."""
        return next((e for e in sorted(self.entities) if self.moment.state.storage.index.is_alive(e)), 0)

    def concerns(self, command: ev.Command | ev.BulkCommand) -> bool:
        return any(entity in entities_of(command) for entity in self.entities)

    def steps(self) -> list[int]:
        """Those of the two frames on the timeline."""
        first, stop = self.moment.span

        def scan() -> list[int]:
            touched = map(self.moment.recording.touched, range(first, stop))
            return [step for step, one in enumerate(touched, first) if any(map(one.has, self.entities))]

        return self.moment.remember("found steps", (self.entities, first, stop), scan)
