"""What the findings of some frames could not look at, so that "nothing is found" stays true."""

from ...errors import suggestion
from ...narration import wording
from ...recording.outline import Section
from ...recording.recording import Recording
from . import KINDS
from .inferred import remarks_on_inference
from .source.comments import ignored_kinds


def unchecked_in(recording: Recording, sections: list[Section]) -> list[str]:
    has_systems = any(section.kind == "system" for section in sections)
    return remarks_on(recording, has_systems, sites_with_reads_left_out(recording, sections))


def sites_with_reads_left_out(recording: Recording, sections: list[Section]) -> set[int]:
    events = recording.events(sections[0].first, sections[-1].stop) if sections else []
    return {event.reads[-1].site for event in events if event.reads and event.reads[-1].verb == "more"}


def remarks_on(recording: Recording, has_systems: bool, left_out: set[int]) -> list[str]:
    names, remarks = recording.catalog, []
    if names.is_inferred:
        remarks += remarks_on_inference(names)
    elif not names.has_reads and has_systems:
        remarks.append(
            "This recording does not hold what its systems read, apart from lookups that found nothing. "
            "So late-value was not looked for, and lost-update and stale-read only in part."
        )
    if left_out:
        lines = wording.listed([wording.place(names, site) or "an unknown line" for site in sorted(left_out)])
        remarks.append(
            f"There were too many reads to record, at {lines}. "
            "Those that were left out are not checked for lost-update, late-value or stale-read."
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
