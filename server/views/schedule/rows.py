"""The rows of one frame. They are made once, and every step and choice within the frame reuses them."""

from dataclasses import dataclass, field
from pathlib import PurePath

from ecstep import events as ev
from ecstep.analysis.abilities import queries_of
from ecstep.analysis.activity import Work, has_effect, work_in
from ecstep.analysis.origin.question import frame_steps
from ecstep.narration.pipeline import sync_reason
from ecstep.narration.wording import period
from ecstep.recording.catalog import Catalog
from ecstep.recording.sections import Section

from ...viewer.moment import Moment
from ...viewer.slow_frames import seconds_of
from ..code.source import SCOPES
from ..timeline.segments import phase_of, skip_note
from .details import Detail, access_of, effects_at, why_skipped

_NOT_RUN = "Not run in this frame"


@dataclass
class Row:
    kind: str  # system, sync, observer, or outside for what the program does around its systems
    name: str
    section: Section | None = None  # None for a system that has no step in this frame
    work: Work | None = None
    system: ev.SystemDeclared | None = None
    state: str = "idle"  # or it has `ran`, or even `changed` something
    note: str = ""  # why it is idle
    about: str = ""  # its query, or the reason for a sync point
    phase: str = ""
    module: str = ""
    seconds: float | None = None
    is_inferred: bool = False  # its rows were not seen, and follow from its query
    has_query: bool = True
    within: tuple[str, ...] = ()  # the phases within which its own runs, from the outermost
    details: list[Detail] = field(default_factory=list)

    @property
    def rows(self) -> int | None:
        return self.work.rows if self.work and self.has_query else None

    @property
    def commands(self) -> int | None:
        return self.work.commands if self.work else None


def frame_sections(moment: Moment) -> list[Section]:
    return [one for one in moment.sections if one.frame == moment.section.frame]


def frame_rows(moment: Moment) -> list[Row]:
    version = frame_steps(moment.recording, moment.step), moment.folds_engine
    return moment.remember("schedule rows", version, lambda: _rows(moment))


def _rows(moment: Moment) -> list[Row]:
    catalog, sections, rows = moment.catalog, frame_sections(moment), list[Row]()
    running: list[str] = []  # the phases, from the outermost
    for section in sections:
        works = work_in(moment.recording, section)
        row = _own_row(moment, section, works.pop(ev.NO_SYSTEM))
        if isinstance(opener := section.opener, ev.SystemStarted | ev.SystemSkipped | ev.SyncPoint):
            # A sync point stands in the phase of the last system that was as deep as it is.
            phase = [row.phase] if row.system else running[opener.depth : opener.depth + 1]
            running[opener.depth :] = phase or [""]
            row.phase, row.within = running[-1], tuple(one.partition(", run ")[0] for one in running[:-1])
        if row.kind != "outside" or row.state == "changed":
            rows.append(row)
        for number, work in works.items():
            rows.append(observer := _declared(catalog, catalog.systems[number], section, work))
            observer.phase, observer.within, observer.state = row.phase, row.within, "ran"
    return rows + _not_run(moment, sections, {row.system.system for row in rows if row.system})


def _own_row(moment: Moment, section: Section, work: Work) -> Row:
    opener, catalog = section.opener, moment.catalog
    if isinstance(opener, ev.SystemStarted | ev.SystemSkipped):
        row = _declared(catalog, catalog.systems[opener.system], section, work)
        row.note = skip_note(opener) if isinstance(opener, ev.SystemSkipped) else ""
        row.is_inferred = isinstance(opener, ev.SystemStarted) and opener.is_matched
        if opener.repeat:
            row.phase = phase_of(moment, section)
        if isinstance(opener, ev.SystemSkipped):
            row.details = why_skipped(opener)
        elif opener.resumed:
            row.note = "goes on"
        elif catalog.holds("access"):
            system = catalog.systems[opener.system]
            row.details, row.has_query = access_of(catalog, system), bool(queries_of(system))
            row.details += [Detail("fails:", opener.error)] if opener.error else []
    elif isinstance(opener, ev.SyncPoint):
        row = Row("sync", "Sync point", section, work, about=sync_reason(opener, catalog))
        row.details = effects_at(moment, section) if catalog.holds("access") else []
    else:
        name = {"setup": "Set-up", "frame": "Before the systems"}.get(section.kind, "Between frames")
        row = Row("outside", name, section, Work(section.first, None, None))
    row.state = "changed" if has_effect(moment.recording, section) else "idle" if row.note else "ran"
    row.seconds = seconds_of(section)
    return row


def _declared(
    catalog: Catalog, system: ev.SystemDeclared, section: Section | None = None, work: Work | None = None
) -> Row:
    file = PurePath(catalog.sources[ev.split_site(system.site)[0]].name).name if system.site else ""
    about = "; ".join(filter(None, [SCOPES.sub("", system.query), ", ".join(system.events), period(system)]))
    kind, phase = "system" if system.role == "system" else "observer", system.phase or "No phase"
    return Row(
        kind, system.name, section, work, system, about=about, phase=phase, module=system.module or file
    )


def _not_run(moment: Moment, sections: list[Section], ran: set[int]) -> list[Row]:
    catalog, start, rows = moment.catalog, sections[0].opener, []
    disabled = start.disabled if isinstance(start, ev.FrameStarted) else ()
    for system in catalog.systems:
        is_declared = catalog.declared_at.get(system.system, 0) < sections[-1].stop
        if is_declared and system.role == "system" and system.system not in ran:
            rows.append(row := _declared(catalog, system))
            row.phase, row.note = _NOT_RUN, "disabled" if system.system in disabled else "not run"
    return rows
