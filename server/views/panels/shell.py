"""The panels around the others: the title, the switches, the notes, the tour and the caption."""

from collections.abc import Sequence
from typing import NamedTuple

from markupsafe import Markup

from ecstep.analysis.findings import Finding

from ...sources.settings import Parameter
from ...teaching.introductions import teaches
from ...viewer.cures import as_tried
from ...viewer.engine_parts import engine_parts
from ..colour import naming_tinter
from ..queue.step_log import Entry, Figure, entry, figures
from ..shell.exercise import ExerciseView, exercise_view
from ..shell.live import LiveBar, live_bar
from ..shell.scene_list import SceneLink, link_to, scene_links
from ..shell.tour import Guide
from .panel import SAME, Part
from .screen import Screen

part = Part("shell")


class Title(NamedTuple):
    text: str
    links: list[SceneLink]


@part.panel("title", in_question=SAME)
def _title(screen: Screen) -> Title:
    return Title(screen.moment.run.notes.title, scene_links(screen.viewer.library))


class Switches(NamedTuple):
    parameters: Sequence[Parameter]
    childof_label: str
    flippable: set[str]  # in an export


@part.panel("switches", in_question=SAME)
def _switches(screen: Screen) -> Switches:
    run = screen.moment.run
    return Switches(
        run.settings.own, run.childof_label, screen.exported.flippable if screen.exported else set()
    )


@part.panel("extras", in_question=SAME)
def _has_extras(screen: Screen) -> bool | None:
    return teaches(screen.moment.run) or None


@part.panel("engine-switch", in_question=SAME)
def _engine_systems(screen: Screen) -> int | None:
    parts = engine_parts(screen.moment.catalog)
    return parts.systems if parts.exist and not screen.exported else None


@part.panel("exercise", in_question=SAME)
def _exercise(screen: Screen) -> ExerciseView | None:
    return exercise_view(screen.viewer, screen.moment) if screen.moment.run.standing else None


def _next_lesson(screen: Screen) -> SceneLink | None:
    library = screen.viewer.library
    scene = None if screen.exported else library.beside(screen.moment.run.scene, forward=True)
    return link_to(library, scene) if scene else None


class NotesPanel(NamedTuple):
    parts: Sequence[str]  # the second, if there is one, is folded away
    exercise: ExerciseView
    next_lesson: SceneLink | None


def _unfolded_notes(screen: Screen) -> NotesPanel:
    notes = _notes(screen)
    return notes._replace(parts=notes.parts[:1])


@part.panel("notes", in_question=_unfolded_notes)
def _notes(screen: Screen) -> NotesPanel:
    notes = screen.moment.run.notes
    exercise = exercise_view(screen.viewer, screen.moment)
    return NotesPanel(notes.parts if notes.markdown else [], exercise, _next_lesson(screen))


class Tour(NamedTuple):
    guide: Guide
    next_lesson: SceneLink | None


@part.panel("tour", in_question=SAME)
def _tour(screen: Screen) -> Tour | None:
    return Tour(screen.guide, _next_lesson(screen)) if screen.guide else None


@part.panel("tour-switch", in_question=SAME)
def _is_touring(screen: Screen) -> bool | None:
    has_tour = screen.exported.has_tour if screen.exported else screen.moment.run.notes.tour_steps
    return screen.guide is not None if has_tour else None


class Caption(NamedTuple):
    now: Entry
    step_label: str
    other: Markup | None  # of the compared run
    findings: Sequence[Finding] = ()
    is_playing: bool = False


def _caption_without_findings(screen: Screen) -> Caption:
    moment, other = screen.moment, screen.other.moment if screen.other else None
    theirs = naming_tinter(other)(entry(other, other.step).caption) if other else None
    return Caption(entry(moment, moment.step), screen.step_label, theirs, is_playing=screen.is_playing)


@part.panel("caption", in_question=_caption_without_findings, in_play=True)
def _caption(screen: Screen) -> Caption:
    findings = [] if screen.is_playing else [as_tried(screen.moment.run, one) for one in screen.findings]
    return _caption_without_findings(screen)._replace(findings=findings)


@part.panel("live", in_question=SAME, in_play=True)
def _live(screen: Screen) -> LiveBar | None:
    game = screen.moment.run.scene.game
    return live_bar(screen.viewer, game) if game and not screen.exported else None


@part.panel("figures", in_question=SAME)
def _figures(screen: Screen) -> list[Figure]:
    return figures(screen.moment, screen.guide.system if screen.guide else None)
