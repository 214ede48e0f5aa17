"""Look through a recording for the mistakes that ECS programs commonly have.

To add a kind, write a module with a subclass of `Check`, and list that in `CHECKS`.
"""

import math
from collections.abc import Collection, Hashable, Iterable, Iterator
from itertools import groupby
from typing import TypeAlias

from ...errors import EcsError
from ...events import Provenance
from ...recording.recording import Recording
from ...recording.sections import Section
from .acts_after_delete import ActsAfterDelete
from .by_access.ambiguous_order import AmbiguousOrder
from .by_access.late_value import LateValueByAccess
from .by_access.several_matches import SeveralMatches
from .by_access.stale_read import StaleReadByAccess
from .by_access.uncomputed_read import UncomputedReadByAccess
from .by_access.unread_messages import UnreadMessages
from .check import Check
from .command_lost import CommandLost
from .command_overridden import CommandOverridden
from .data_race import DataRace
from .dead_reference import DeadReference
from .empty_tables import EmptyTables
from .finding import Finding, Severity, distinct
from .fragmentation import Fragmentation
from .frame import Frame
from .iterated_table_changed import IteratedTableChanged
from .late_value import LateValue
from .lost_update import LostUpdate
from .not_a_number import NotANumber
from .observer_loop import ObserverLoop
from .shared_write import SharedWrite
from .source.sources import Sources
from .stale_read import StaleRead
from .sync_surprise import SyncSurprise
from .uncomputed_read import UncomputedRead
from .unobserved_write import UnobservedWrite
from .unseen_event import UnseenEvent
from .unset_read import UnsetRead
from .write_overwritten import WriteOverwritten

__all__ = ["KINDS", "Finding", "diagnose", "findings_in"]

# Findings are listed in this order, which puts lost data first. No check depends on another.
CHECKS: list[type[Check]] = [
    ObserverLoop,
    LostUpdate,
    DataRace,
    SharedWrite,
    IteratedTableChanged,
    CommandOverridden,
    CommandLost,
    WriteOverwritten,
    UnseenEvent,
    UnreadMessages,
    NotANumber,
    UnsetRead,
    UncomputedRead,
    UncomputedReadByAccess,
    UnobservedWrite,
    LateValue,
    LateValueByAccess,
    SeveralMatches,
    AmbiguousOrder,
    StaleRead,
    StaleReadByAccess,
    ActsAfterDelete,
    DeadReference,
    SyncSurprise,
    Fragmentation,
    EmptyTables,
]
KINDS = list(dict.fromkeys(check.kind for check in CHECKS))
# A few frames by themselves cannot show these, since any other frame may speak against them.
OF_WHOLE_RUN = (EmptyTables.kind, WriteOverwritten.kind, UnseenEvent.kind)
MOST_STEPS = 10_000  # of one finding; those of later frames are only counted
Key: TypeAlias = tuple[str, tuple[Severity, Hashable]]  # a kind of finding, and one of its causes


def diagnose(recording: Recording) -> list[Finding]:
    """Return the warnings, lost data first, and then the notes.

    Each has `kind`, `severity`, `step` and `message`.
    """
    if not isinstance(recording, Recording):
        raise EcsError(f"diagnose() takes what record() or load() returned, not {recording!r}.")
    return findings_in(recording, recording.outline.sections())


def possible_checks(provenance: Provenance) -> list[type[Check]]:
    holds = set(provenance.holds)
    return [
        check
        for check in CHECKS
        if set(check.needs) <= holds and not (check.trusts_callbacks and "access" in holds)
    ]


def not_looked_for(provenance: Provenance) -> list[str]:
    possible, holds = possible_checks(provenance), set(provenance.holds)
    in_part, missing = {check.kind for check in possible}, []
    for check in CHECKS:
        # The checks by access stand in for others, or look for what cannot happen where all is in one order.
        if check in possible or ("access" in check.needs and "access" not in holds):
            continue
        if check.kind not in in_part:
            missing.append(check.kind)
        elif check.part and not set(check.needs) <= holds:
            missing.append(f"{check.kind} in {check.part}")
    return list(dict.fromkeys(missing))


def findings_in(recording: Recording, sections: Iterable[Section]) -> list[Finding]:
    examination = Examination(recording)
    for frame in examination.frames(sections):
        examination.look_at(frame)
    return examination.findings()


def order_of(finding: Finding) -> tuple[bool, int, int]:
    return finding.severity != "warning", KINDS.index(finding.kind), finding.step


class Examination:
    """One set of checks, which is given frames in order and keeps only the last few."""

    def __init__(
        self, recording: Recording, sources: Sources | None = None, without: Collection[str] = ()
    ) -> None:
        """`without` names kinds to leave out."""
        self.recording, self.sources = recording, sources or Sources(recording.catalog)
        kinds = possible_checks(recording.catalog.provenance)
        self.checks = [check(recording, self.sources) for check in kinds if check.kind not in without]

    def frames(self, sections: Iterable[Section]) -> Iterator[Frame]:
        for _, of_frame in groupby(sections, key=lambda section: section.frame):
            yield Frame(self.recording, self.sources, list(of_frame))

    def needs_whole_run(self, frame: Frame) -> bool:
        return any(check.needs_whole_run(frame) for check in self.checks)

    def look_at(self, frame: Frame, most_steps: float = MOST_STEPS) -> None:
        for check in self.checks:
            check.look_at(frame)
            for cause in check.causes.values():
                cause.keeps_steps = len(cause.steps) < most_steps

    def by_cause(self) -> dict[Key, Finding]:
        """One cause has the same key in any frames of a recording."""
        found = {
            (check.kind, key): finding
            for check in self.checks
            for key, finding in zip(check.causes, check.findings(), strict=True)
        }
        return {key: found[key] for key in distinct(found)}

    def findings(self) -> list[Finding]:
        return sorted(self.by_cause().values(), key=order_of)


def by_cause(
    recording: Recording,
    sections: Iterable[Section],
    sources: Sources | None = None,
    without: Collection[str] = (),
    earliest: int = 0,
) -> dict[Key, Finding]:
    """Return the findings of a few frames, with all their steps. No step before `earliest` is searched."""
    examination = Examination(recording, sources, without)
    for check in examination.checks:
        check.earliest = earliest
    for frame in examination.frames(sections):
        examination.look_at(frame, math.inf)
    return examination.by_cause()
