"""What the findings of some frames could not look at, so that "nothing is found" stays true."""

from collections.abc import Iterable

from ...errors import suggestion
from ...events import Evidence
from ...narration import access_facts, facts, say, wording
from ...narration.dialect import dialect
from ...recording.catalog import Catalog
from ...recording.recording import Recording
from ...recording.sections import Section
from . import CHECKS, KINDS, not_looked_for, possible_checks
from .source.comments import ignored_kinds

_EVIDENCE: dict[Evidence, str] = {
    "commands": "queued commands",
    "operations": "single operations",
    "reads": "reads",
    "lines": "source lines",
    "visits": "visits to rows",
    "row-order": "order of rows",
    "timings": "timings",
    "access": "list of what each system can touch",
    "ordering": "ordering of systems",
    "messages": "messages",
}


def lacking(names: Catalog, needs: Iterable[Evidence]) -> str:
    """Those that the recording does not hold, as a phrase to follow "no"."""
    return wording.either([_EVIDENCE[one] for one in needs if not names.holds(one)])


def sites_with_reads_left_out(recording: Recording, sections: list[Section]) -> set[int]:
    may_have = sections and recording.catalog.holds("reads")
    events = recording.events(sections[0].first, sections[-1].stop) if may_have else []
    return {event.reads[-1].site for event in events if event.reads and event.reads[-1].verb == "more"}


def remarks_on(recording: Recording, has_systems: bool, left_out: set[int]) -> list[str]:
    names, remarks = recording.catalog, []
    if kinds := not_looked_for(names.provenance):
        remarks.append(_remark_on_evidence(names, kinds))
    elif not names.holds("reads") and has_systems:
        remarks.append(
            "This recording does not hold what its systems read, apart from lookups that found nothing. "
            "So late-value was not looked for, and lost-update and stale-read only in part."
        )
    if beyond := [one.name for one in names.systems if one.beyond and one.role == "system"]:
        systems = wording.listed(beyond, 8)
        remarks.append(f"ecstep cannot evaluate the query of {systems}, so it is not checked.")
    if left_out:
        readers = wording.either([check.kind for check in CHECKS if check.uses_reads])
        lines = wording.listed([wording.place(names, site) or "an unknown line" for site in sorted(left_out)])
        remarks.append(
            f"There were too many reads to record, at {lines}. "
            f"Those that were left out are not checked for {readers}."
        )
    for source in names.sources:
        for line, kinds in ignored_kinds(source.text).items():
            remarks += [
                f"The comment at {source.name}:{line} ignores “{kind}”, which is no kind of finding."
                + suggestion(kind, KINDS)
                for kind in kinds
                if kind not in KINDS
            ]
    return remarks


def _remark_on_evidence(names: Catalog, kinds: list[str]) -> str:
    unsaid = ["timings", "access", "ordering", "messages"]  # no kind of finding is missed for want of these
    if names.sources and not names.holds("operations"):  # it then lacks only the lines of those operations
        unsaid.append("lines")
    missing = lacking(names, (one for one in _EVIDENCE if one not in unsaid))
    remark = (
        f"This recording shows what each system and {dialect(names).merge} changed. It holds no {missing}, "
        f"so these cannot be looked for: {wording.all_of(kinds)}."
    )
    if names.holds("reads"):
        return remark
    if names.holds("access"):
        unseen = say(access_facts.UnseenFilters(), names)
        return f"{remark} The other checks know what a system is able to read, but cannot see {unseen}."
    readers = [check.kind for check in reversed(possible_checks(names.provenance)) if check.uses_reads]
    limits = say(facts.Limits(), names)
    only = f"are looked for only in the systems' own queries{limits and f', {limits}'}"
    return f"{remark} {wording.listed(readers)} {only}."
