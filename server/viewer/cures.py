"""The cures that a page has asked for. They are tried in the background, and kept with their run."""

import asyncio
from dataclasses import replace
from typing import NamedTuple

from ecstep import EcsError
from ecstep.analysis.findings import Finding
from ecstep.analysis.origin.question import Question, question_about
from ecstep.cures.advice import advised_edit
from ecstep.cures.trials import Gone, key_text
from ecstep.ecs.edits import Edit

from ..problems import Problem, Refused
from ..sources.run import Run
from .address import end_of
from .cure_search import Cure, CureSearch, at_end_of_frame, cure_for, why_not_again
from .findings import survey_of
from .lookup import directory_of
from .moment import kept_with
from .viewer import Viewer

_MOST_ADVICE_TRIED = 20
_FRAMES_AFTER = 2  # a finding's first, in which it must not come back


class TriedAdvice(NamedTuple):
    words: str
    is_over: bool = False
    cure: Cure | None = None
    drawback: str = ""  # why the advice is withdrawn


class Cures:
    def __init__(self) -> None:
        self.search: CureSearch | None = None
        self.advice: dict[tuple[str, int], TriedAdvice | None] = {}  # by a finding's kind and first step
        self.news = 0  # counts what there has been to show
        self._searching: asyncio.Task[None] | None = None
        self._advising: asyncio.Task[None] | None = None

    def _note(self) -> None:
        self.news += 1

    def start(self, search: CureSearch) -> None:
        self.cancel()
        self.search, self._searching = search, asyncio.create_task(search.search(self._note))

    def cancel(self) -> None:
        if self.search and self._searching and self._searching.cancel():
            self.search.is_over = self.search.is_cancelled = True

    def try_advice(self, run: Run, stop: int) -> None:
        """Start on the next of the findings before this step, unless one is being tried."""
        survey, recording = survey_of(run), run.recording
        if (self._advising and not self._advising.done()) or why_not_again(run):
            return
        waiting = []
        for key, found in survey.findings(stop).items():
            if (known := _known_as(found.finding)) in self.advice:
                continue
            has_room = sum(map(bool, self.advice.values())) < _MOST_ADVICE_TRIED
            edit = advised_edit(recording, survey.facts_behind(key)) if has_room else None
            self.advice[known] = TriedAdvice(str(edit)) if edit else None
            if edit:
                waiting.append((known, Gone(found.first_frame + _FRAMES_AFTER, key_text(key)), edit))
        if waiting:
            self._advising = asyncio.create_task(self._try_all(run, waiting))
            self._note()

    async def _try_all(self, run: Run, waiting: list[tuple[tuple[str, int], Gone, Edit]]) -> None:
        for known, goal, edit in waiting:
            self.advice[known] = await _tried(run, goal, edit)
            self._note()


def _known_as(finding: Finding) -> tuple[str, int]:
    return finding.kind, finding.step


async def _tried(run: Run, goal: Gone, edit: Edit) -> TriedAdvice | None:
    """Return None if a run without the edit does not have that finding, since a trial then shows nothing."""
    assert run.new_prober
    prober = run.new_prober()
    try:
        usual = None if run.retired or run.version != run.scene.version else await prober.unedited(goal)
        if not usual or usual.fit != "no":
            return None
        outcome = await prober.edited(goal, edit)
    finally:
        await prober.close()
    if not outcome or (outcome.has_failed and not usual.has_failed):
        return TriedAdvice(str(edit), True, drawback="the scene fails")
    if outcome.fit == "no":
        return TriedAdvice(str(edit), True, drawback="the finding stays")
    return TriedAdvice(str(edit), True, cure_for(run, edit, goal.frame, "The finding is gone", outcome))


def cures_of(run: Run) -> Cures:
    return kept_with(run, "cures", Cures)


def advice_on(run: Run, finding: Finding) -> TriedAdvice | None:
    return cures_of(run).advice.get(_known_as(finding))


def as_tried(run: Run, finding: Finding) -> Finding:
    """The finding as a page shows it. Advice that has failed is withdrawn."""
    if not ((advice := advice_on(run, finding)) and advice.drawback):
        return finding
    tried = f"ecstep has tried that, and {advice.drawback}, so it is no cure here."
    return replace(finding, cure=f"The usual advice is to {advice.words}. {tried}")


def search_about(run: Run, asked: Question) -> CureSearch | None:
    search = cures_of(run).search
    return search if search and search.asked == at_end_of_frame(run, asked) else None


def _refuse_guest(viewer: Viewer) -> None:
    if viewer.runs.serves_guests:
        raise Refused("Only the presenter can search for a cure.")


def start_search(viewer: Viewer, step: int, entity: str, what: str, expected: str) -> None:
    _refuse_guest(viewer)
    run = viewer.run
    if obstacle := why_not_again(run):
        raise Problem(obstacle)
    found = directory_of(run).find(entity)
    if step >= len(run.recording) or len(found) != 1:
        raise Problem("This run has no such step or entity.")
    try:
        asked = question_about(run.recording, step, found[0], what, directory_of(run).find)
    except EcsError as error:
        raise Problem(error.problem) from None
    cures_of(run).start(CureSearch(run, asked, expected))


def cancel_search(viewer: Viewer) -> None:
    _refuse_guest(viewer)
    cures_of(viewer.run).cancel()


async def open_cure(viewer: Viewer, edits: str, frame: int) -> None:
    """Show the run with these edits where the frame ends, and ask Origin about that step."""
    await viewer.show(viewer.run.scene, {**viewer.run.settings.texts(), "edits": edits}, end_of(frame))
    viewer.options = viewer.options.without("origin-at", "origin-open", "open-table", "open-row")
