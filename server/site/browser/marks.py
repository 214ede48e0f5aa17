"""A scene's errors and findings, each at its line, for the editor."""

import re
from typing import Literal, NamedTuple

from ecstep.events import split_site

from ...sources.run import Run
from ...sources.scene import Scene
from ...viewer.cures import as_tried
from ...viewer.findings import run_findings
from ...viewer.horizon import horizon
from ...viewer.viewer import Viewer
from ...views.withholding import is_asking


class Mark(NamedTuple):
    line: int  # 0 if it concerns no line of this file
    severity: Literal["error", "warning", "note"]
    message: str


def error_mark(scene: Scene, message: str) -> Mark:
    place = re.search(rf"(?<![\w.-]){re.escape(scene.path.name)}:([0-9]+)", message)
    return Mark(int(place[1]) if place else 0, "error", message)


def marks_of(viewer: Viewer) -> list[Mark]:
    run, scene = viewer.run, viewer.run.scene
    if run.version != scene.version:
        return [error_mark(scene, scene.problem)] if scene.problem else []
    if is_asking(viewer):
        return []
    errors = [run.failure, run.standing and run.standing.verdict.is_error and run.standing.verdict.message]
    marks = [error_mark(scene, error) for error in errors if isinstance(error, str)][:1]
    moment = viewer.moment()
    for finding, *_ in run_findings(moment, horizon(viewer, moment)).found:
        if line := _line_of(run, finding.step):
            marks.append(Mark(line, finding.severity, f"{finding.kind}: {as_tried(run, finding).message}"))
    return marks


def current_line(viewer: Viewer) -> int:
    return _line_of(viewer.run, viewer.step) if viewer.run.version == viewer.run.scene.version else 0


def _line_of(run: Run, step: int) -> int:
    """The line of the scene's own file that the step belongs to, or 0."""
    if not (site := run.recording.event(step).site):
        return 0
    file, line = split_site(site)
    return line if run.recording.catalog.sources[file].name == run.scene.path.name else 0
