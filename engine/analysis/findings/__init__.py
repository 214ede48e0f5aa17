"""Look through a recording for the mistakes that ECS programs commonly have."""

from itertools import groupby

from ...errors import EcsError
from ...recording.outline import Section
from ...recording.recording import Recording
from .command_lost import lost_commands
from .command_overridden import overridden_commands
from .finding import KINDS, Finding, Findings
from .fragmentation import empty_tables, fragmentation
from .iterated_table_changed import changed_tables, disturbed_queries, disturbed_walks
from .merges import merges
from .stale_read import missed_entities, missed_lookups, surprises

__all__ = ["KINDS", "Finding", "diagnose", "findings_in"]


def diagnose(recording: Recording) -> list[Finding]:
    """The findings in order of their first step. Each has `kind`, `severity`, `step` and `message`."""
    if not isinstance(recording, Recording):
        raise EcsError(f"diagnose() takes what record() or load() returned, not {recording!r}.")
    return findings_in(recording, recording.outline.sections)


def findings_in(recording: Recording, sections: list[Section]) -> list[Finding]:
    findings, frame_ends = Findings(), []
    has_stores = any(kind.spec.store for kind in recording.catalog.registry.kinds)
    for _, group in groupby(sections, key=lambda section: section.frame):
        frame = list(group)
        frame_ends.append(frame[-1].stop - 1)
        for section in frame:
            disturbed_queries(recording, section, findings)
            if has_stores:
                disturbed_walks(recording, section, findings)
            if section.kind in ("system", "sync"):
                for check in (changed_tables, lost_commands, fragmentation):
                    check(recording, section, findings)
        for merge in merges(recording, frame):
            for check_merge in (missed_entities, missed_lookups, surprises, overridden_commands):
                check_merge(recording, merge, findings)
    empty_tables(recording, frame_ends, findings)
    return findings.in_order()
