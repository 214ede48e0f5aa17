"""The rows of one frame. They are made once, and every step and choice within the frame reuses them."""

from dataclasses import dataclass
from pathlib import PurePath

from ecstep import events as ev
from ecstep.analysis.activity import Work, has_effect, work_in
from ecstep.analysis.origin.question import frame_steps
from ecstep.narration.pipeline import sync_reason
from ecstep.narration.wording import period
from ecstep.recording.catalog import Catalog
from ecstep.recording.sections import Section

from ...viewer.moment import Moment
from ...viewer.slow_frames import seconds_of
from ..code.source import SCOPES
from ..timeline.segments import skip_note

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

    @property
    def rows(self) -> int | None:
        return self.work.rows if self.work else None

    @property
    def commands(self) -> int | None:
        return self.work.commands if self.work else None


def frame_sections(moment: Moment) -> list[Section]:
    return [one for one in moment.sections if one.frame == moment.section.frame]


def frame_rows(moment: Moment) -> list[Row]:
    return moment.remember("schedule rows", frame_steps(moment.recording, moment.step), lambda: _rows(moment))


def _rows(moment: Moment) -> list[Row]:
    catalog, sections, rows = moment.catalog, frame_sections(moment), list[Row]()
    for section in sections:
        works = work_in(moment.recording, section)
        row = _own_row(moment, section, works.pop(ev.NO_SYSTEM))
        if row.kind != "system":  # it stands in the phase of the system before it
            row.phase = rows[-1].phase if rows and section.kind == "sync" else ""
        if row.kind != "outside" or row.state == "changed":
            rows.append(row)
        for number, work in works.items():
            rows.append(observer := _declared(catalog, catalog.systems[number], section, work))
            observer.phase, observer.state = row.phase, "ran"
    return rows + _not_run(moment, sections, {row.system.system for row in rows if row.system})


def _own_row(moment: Moment, section: Section, work: Work) -> Row:
    opener, catalog = section.opener, moment.catalog
    if isinstance(opener, ev.SystemStarted | ev.SystemSkipped):
        row = _declared(catalog, catalog.systems[opener.system], section, work)
        row.note = skip_note(opener) if isinstance(opener, ev.SystemSkipped) else ""
        row.is_inferred = isinstance(opener, ev.SystemStarted) and opener.is_matched
    elif isinstance(opener, ev.SyncPoint):
        row = Row("sync", "Sync point", section, work, about=sync_reason(opener, catalog))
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
