"""Which tools and switches a lesson has introduced. Its own words and its tour say so."""

import re
from functools import lru_cache

from ..sources.run import Run

# Anything else is introduced by its label, as in "**Why**" or "the Why tab".
_WORDS = {
    "commands": r"\b(Staged|Immediate|commands switch)\b",
    "hierarchy": r"\b(ChildOf|Parent|hierarchy switch)\b",
    "queue": r"(?i)\b(queue|command|merge|sync point|staged|immediate)",
}
_SWITCHES = ("commands", "hierarchy")


def teaches(run: Run) -> bool:
    """Whether it is a built-in lesson, an exercise, or a course's scene with a tour of its own."""
    return run.scene.is_lesson or bool(run.standing) or (run.scene.is_in_course and run.notes.has_own_tour)


def introduces(run: Run, name: str, label: str = "") -> bool:
    """`name` is that of a setting, a tool, or something that a stop can look at."""
    stops = [one.stop for one in run.notes.tour_steps]
    look = "switches" if name in _SWITCHES else name
    if any(name in stop.settings or stop.look == look for stop in stops):
        return True
    texts = [run.notes.markdown, *(text for stop in stops for text in (stop.note, stop.ask or ""))]
    if run.standing:
        texts += [run.standing.assignment.task, *run.standing.assignment.hints]
    return _names(tuple(texts), name, label)


@lru_cache(maxsize=512)
def _names(texts: tuple[str, ...], name: str, label: str) -> bool:
    label = re.escape(label)
    pattern = _WORDS.get(name, rf"\*\*{label}\*\*|\b{label} (tab|button)\b")
    return any(re.search(pattern, " ".join(text.split())) for text in texts)
