"""What every kind of finding has in common: it looks at frames, and groups what it meets by cause."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import ClassVar, TypeAlias

from ... import events as ev
from ...narration import say, wording
from ...recording.recording import Recording
from ...recording.touched import Entities
from .affected import Affected
from .finding import Finding, Severity
from .frame import Frame
from .source.sources import Sources

Words: TypeAlias = tuple[str, str]  # what happened, and the cure


@dataclass
class Cause:
    words: Callable[[], Words]
    steps: set[int] = field(default_factory=set)
    count: int = 0
    affected: Affected = field(default_factory=Affected)
    keeps_steps: bool = True
    topics: set[Hashable] = field(default_factory=set)

    def sentences(self) -> Words:
        """The words may open with “the scene”, or with a user's name, which keeps its case."""
        what, cure = self.words()
        return re.sub(r"^(the|an) ", lambda article: article[0].capitalize(), what), cure


class Check(ABC):
    """One instance looks through one stretch of a recording, which may grow between two frames.

    List each subclass in `CHECKS`. It follows a run that is still growing, so it must not read the catalog
    when it is made.
    """

    kind: ClassVar[str]
    needs: ClassVar[tuple[ev.Evidence, ...]]  # without these it is not looked for, and the user is told so
    trusts_callbacks: ClassVar[bool] = False  # to be rows that are read, which "access" does not show
    part: ClassVar[str] = ""  # where it looks, if another check looks for the same kind elsewhere
    uses_reads: ClassVar[bool] = False  # it sees less in a recording that lacks them

    def __init__(self, recording: Recording, sources: Sources) -> None:
        self.recording = recording
        self.names = recording.catalog
        self.sources = sources
        self.earliest = 0  # its words look no further back than this step
        self.causes: dict[tuple[Severity, Hashable], Cause] = {}
        self._said: list[object] | None = None

    @abstractmethod
    def look_at(self, frame: Frame) -> None:
        """Call `report` for each occurrence. Frames come in order, and the set-up counts as one."""

    def needs_whole_run(self, frame: Frame) -> bool:
        """Whether it cannot judge this frame without all others. Such a kind is in `OF_WHOLE_RUN`."""
        return False

    def read_whole_run(self) -> Iterator[int]:
        """Do that reading ahead of `look_at`. Before each page, yield how many are left."""
        return iter(())

    def report(
        self,
        cause: Hashable,
        step: int,
        words: Callable[[], Words],
        sites: Iterable[int],
        entities: Entities = (),
        severity: Severity = "warning",
        topic: Hashable = None,
    ) -> bool:
        """Count one occurrence for each entity. Return False if a comment at one of `sites` silences it.

        Only the first `words` of a cause is called. That may be after any later frame, and more than once.
        A note is left out if warnings have all of its topics.
        """
        if any(self.sources.ignores(site, self.kind) for site in sites):
            return False
        found = self.causes.get((severity, cause))
        if found is None:
            found = self.causes[severity, cause] = Cause(words)
        if found.keeps_steps:
            found.steps.add(step)
        found.count += max(len(entities), 1)
        found.affected.add(entities)
        if topic:
            found.topics.add(topic)
        return True

    def withdraw(self, cause: Hashable) -> None:
        """A later frame has shown that it is no mistake. Do not report this cause again."""
        self.causes = {key: one for key, one in self.causes.items() if key[1] != cause}

    def findings(self) -> list[Finding]:
        found = []
        for (severity, _), cause in self.causes.items():
            steps, (what, cure) = sorted(cause.steps), cause.sentences()
            affected = self.affected(cause, len(cause.affected))
            topics = frozenset(cause.topics)
            found.append(
                Finding(self.kind, severity, steps[0], what, cure, steps, cause.count, affected, topics)
            )
        return found

    def affected(self, cause: Cause, count: int) -> str:
        """Name the first `count` entities of a cause."""
        named = [self.names.entity(entity) for entity in islice(cause.affected.first, count)]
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
        if self._said is not None:
            self._said.append(fact)
        return say(fact, self.names)

    def facts_behind(self, cause: Cause) -> list[object]:
        """Return the facts from which a cause is worded, which tell what its advice comes to."""
        said = self._said = list[object]()
        cause.words()
        self._said = None
        return said

    def at(self, system: int, site: int) -> str:
        return wording.at(self.names, system, site)

    def quoted(self, command: ev.Command | ev.BulkCommand) -> str:
        """Such as `“add Moving” from Launch (ships.py:21)`."""
        rivals = command.rivals if isinstance(command, ev.Command) else ()
        who = " or ".join([self.at(command.system, command.site), *map(self.names.system, rivals)])
        what = "" if self.names.holds("commands") else "the effect "
        return f"{what}“{wording.action(self.names, command)}” from {who}"
