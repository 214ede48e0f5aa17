"""What every kind of finding has in common: it looks at frames, and groups what it meets by cause."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import ClassVar, TypeAlias

import numpy as np

from ... import events as ev
from ...events.fields import Array
from ...narration import say, wording
from ...recording.recording import Recording
from ...recording.touched import Entities
from .finding import Finding, Severity
from .frame import Frame
from .source.sources import Sources

Words: TypeAlias = tuple[str, str]  # what happened, and the cure

_MOST_NAMED = 8
_MOST_ARRAYS = 32  # before they are joined, since the same entities come again in each frame


@dataclass
class Cause:
    words: Callable[[], Words]
    steps: set[int] = field(default_factory=set)
    count: int = 0
    entities: dict[int, None] = field(default_factory=dict)  # an ordered set
    arrays: list[Array] = field(default_factory=list)

    def sentences(self) -> Words:
        """The words may open with “the scene”, or with a user's name, which keeps its case."""
        what, cure = self.words()
        return re.sub(r"^(the|an) ", lambda article: article[0].capitalize(), what), cure

    def affect(self, entities: Entities) -> None:
        if not isinstance(entities, np.ndarray):
            self.entities.update(dict.fromkeys(entities))
            return
        self.entities.update(dict.fromkeys(entities[: _MOST_NAMED + 1].tolist()))
        if len(entities) > _MOST_NAMED + 1:
            self.arrays.append(entities)
            if len(self.arrays) > _MOST_ARRAYS and len(self.arrays[0]) < sum(map(len, self.arrays[1:])):
                self.arrays = [self.everyone()]

    def everyone(self) -> Array:
        return np.unique(np.concatenate([np.fromiter(self.entities, ev.ENTITY), *self.arrays]))


class Check(ABC):
    """One instance looks through one stretch of a recording, which may grow between two frames.

    List each subclass in `CHECKS`.
    """

    kind: ClassVar[str]
    needs: ClassVar[tuple[ev.Evidence, ...]]  # without these it is not looked for, and the user is told so
    uses_reads: ClassVar[bool] = False  # it sees less in a recording that lacks them

    def __init__(self, recording: Recording, sources: Sources) -> None:
        self.recording = recording
        self.names = recording.catalog
        self.sources = sources
        self.causes: dict[tuple[Severity, Hashable], Cause] = {}

    @abstractmethod
    def look_at(self, frame: Frame) -> None:
        """Call `report` for each occurrence. Frames come in order, and the set-up counts as one."""

    def report(
        self,
        cause: Hashable,
        step: int,
        words: Callable[[], Words],
        sites: Iterable[int],
        entities: Entities = (),
        severity: Severity = "warning",
    ) -> bool:
        """Count one occurrence for each entity. Return False if a comment at one of `sites` silences it.

        Only the first `words` of a cause is called. That may be after any later frame, and more than once.
        """
        if any(self.sources.ignores(site, self.kind) for site in sites):
            return False
        found = self.causes.get((severity, cause))
        if found is None:
            found = self.causes[severity, cause] = Cause(words)
        found.steps.add(step)
        found.count += max(len(entities), 1)
        found.affect(entities)
        return True

    def findings(self) -> list[Finding]:
        found = []
        for (severity, _), cause in self.causes.items():
            steps, (what, cure) = sorted(cause.steps), cause.sentences()
            affected = self.affected(cause)
            found.append(Finding(self.kind, severity, steps[0], what, cure, steps, cause.count, affected))
        return found

    def affected(self, cause: Cause) -> str:
        count = len(cause.everyone())
        named = [self.names.entity(entity) for entity in islice(cause.entities, _MOST_NAMED)]
        if count > len(named):
            named.append(f"{count - len(named):,} more")
        return wording.listed(named, len(named)) if count > 1 else ""

    def commands_behind(self, step: int | None) -> Iterator[ev.Command | ev.BulkCommand]:
        """Yield the commands that are queued by this step and by its chain of causes, the latest first."""
        while step is not None:
            if isinstance(event := self.recording.event(step), ev.Enqueued | ev.BulkEnqueued):
                yield event.command
            step = self.recording.cause_of(step)

    def say(self, fact: object) -> str:
        """Whatever depends on the engine is one of narration/facts.py, and the engine's module words it."""
        return say(fact, self.names)

    def at(self, system: int, site: int) -> str:
        return wording.at(self.names, system, site)

    def quoted(self, command: ev.Command | ev.BulkCommand) -> str:
        """Such as `“add Moving” from Launch (ships.py:21)`."""
        rivals = command.rivals if isinstance(command, ev.Command) else ()
        who = " or ".join([self.at(command.system, command.site), *map(self.names.system, rivals)])
        what = "" if self.names.holds("commands") else "the effect "
        return f"{what}“{wording.action(self.names, command)}” from {who}"
