"""Stepping passes over muted systems, the engine's own, and idle ones if the viewer has chosen so."""

from ecstep import events as ev
from ecstep.analysis.activity import has_effect
from ecstep.recording.recording import Recording
from ecstep.recording.sections import Section

from .engine_parts import folds_engine, is_engines
from .view_options import ViewOptions
from .viewer import Unit, Viewer

MOST_FRAMES_PASSED = 100  # by one press, since a scene has no end


def is_idle(recording: Recording, section: Section) -> bool:
    return isinstance(section.opener, ev.SystemSkipped) and not has_effect(recording, section)


def is_passed_over(recording: Recording, section: Section, options: ViewOptions) -> bool:
    skipped = options["skip-systems"]
    if section.kind != "system":
        return False
    if recording.catalog.system(section.system) in options.muted:
        return True
    if skipped == "idle":
        return is_idle(recording, section)
    return skipped == "unchanging" and not has_effect(recording, section)


async def pass_over(viewer: Viewer, origin: Section, unit: Unit, forward: bool) -> None:
    """Go on after a step from `origin`. A viewer who has gone into a muted system can step within it."""
    while unit != "frame":
        recording, step = viewer.run.recording, viewer.step
        section = recording.outline.section_at(step)
        is_at_origin = (section.frame, section.key) == (origin.frame, origin.key)
        is_folded = folds_engine(recording.catalog, viewer.options) and is_engines(recording, section)
        if is_at_origin or not (is_folded or is_passed_over(recording, section, viewer.options)):
            return
        if abs(section.frame - origin.frame) > MOST_FRAMES_PASSED:
            passed = (
                "every sync point was folded away" if unit == "sync" else "every system was muted or skipped"
            )
            viewer.notice = f"In {MOST_FRAMES_PASSED} frames, {passed}."
            return
        await viewer.go_to(section.stop - 1 if forward else section.first)
        await viewer.move(unit, forward)
        if viewer.step == step:  # the run ends here
            return
