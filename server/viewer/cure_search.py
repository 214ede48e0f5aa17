"""Find a cure: try single edits of the schedule, and keep those under which a value is as it should be."""

import time
from collections import Counter
from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from ecstep import EcsError
from ecstep.analysis.origin.answers import Origin
from ecstep.analysis.origin.question import Question, frame_name, frame_steps
from ecstep.analysis.origin.summary import suspects
from ecstep.cures.candidates import candidates
from ecstep.cures.schedule import in_code, running_order
from ecstep.cures.trials import Outcome
from ecstep.cures.wish import fit_of, held, held_text, wish_for
from ecstep.ecs.edits import Edit
from ecstep.narration import wording

from ..problems import Problem
from ..sources.run import Run
from ..sources.settings import MOST_EDITS, edits_in, edits_text, parse_edits
from .lookup import directory_of
from .same_entities import identities_behind, settings_to_carry

MOST_TRIED = 2_000
MOST_SECONDS = 60
SECONDS_WITH_A_CURE = 7  # once it has one, it looks for better ones until then
MOST_LISTED = 5
_MOST_CHANGES = 3
# What each verb is called, from the mildest to the most drastic.
_NOUNS = {
    "sync": ("sync point", ""),
    "move": ("move", ""),
    "untimed": ("timer taken away", "timers taken away"),
    "immediate": ("system made immediate", "systems made immediate"),
    "off": ("system or observer switched off", "systems or observers switched off"),
}


class Cure(NamedTuple):
    title: str
    effect: str
    in_code: str
    edits: str  # those of its run, as an address has them

    @property
    def text(self) -> str:
        return f"{self.title}. {self.effect} {self.in_code}"


def cure_for(run: Run, edit: Edit, frame: int, result: str, outcome: Outcome) -> Cure:
    """`result` is a sentence without its full stop."""
    words, when = str(edit), wording.frame_name(frame)
    changes = [*outcome.changes[:_MOST_CHANGES]]
    if more := len(outcome.changes) - len(changes):
        changes.append(f"and {more:,} more")
    effect = f"{result}, and nothing else in the world differs at the end of {when}."
    if changes:
        effect = f"{result}. What else differs at the end of {when}: {'; '.join(changes)}."
    edits = edits_text([*parse_edits(settings_to_carry(run).get("edits", "")), edit])
    return Cure(words[0].upper() + words[1:], effect, in_code(run.recording, edit, frame), edits)


def why_not_again(run: Run) -> str:
    if not run.new_prober:
        return f"{run.scene.path.name} is no Python scene and cannot be run again, so no cure can be tried."
    if len(edits_in(run.settings)) >= MOST_EDITS:
        return f"This run has {MOST_EDITS} edits, and so can take no other. Undo one first."
    return ""


def at_end_of_frame(run: Run, asked: Question) -> Question:
    return asked._replace(step=frame_steps(run.recording, asked.step).stop - 1)


class CureSearch:
    def __init__(self, run: Run, asked: Question, expected: str) -> None:
        """It is about the end of the question's frame."""
        recording = run.recording
        self.run, self.asked, self.expected = run, at_end_of_frame(run, asked), expected.strip()
        try:
            wish = wish_for(recording, self.asked, expected, directory_of(run).find)
        except EcsError as error:
            raise Problem(error.problem) from None
        self._wish = replace(wish, meant=identities_behind(run, f"{wish.entity} {wish.target} {wish.value}"))
        self._edits: list[Edit] = []
        self._found: list[tuple[Edit, Outcome]] = []
        self._failures = 0
        self._has_more = False
        self._obstacle = ""
        self.tried = 0
        self.is_over = self.is_cancelled = False

    @property
    def total(self) -> int:
        return len(self._edits)

    async def search(self, on_progress: Callable[[], object] = lambda: None) -> None:
        try:
            self._obstacle = await self._search(on_progress)
        finally:
            self.is_over = True
            on_progress()

    async def _search(self, on_progress: Callable[[], object]) -> str:
        """Return why nothing could be tried, if that is so."""
        run, recording, wish, since = self.run, self.run.recording, self._wish, time.monotonic()
        storage, when = recording.state_at(self.asked.step).storage, frame_name(recording, self.asked.step)
        now, is_so = (
            held_text(recording.catalog, storage, self.asked),
            fit_of(wish, held(storage, self.asked)),
        )
        assert run.new_prober
        prober = run.new_prober()
        try:
            if is_so != "no" or (
                (usual := await prober.unedited(wish)) and usual.fit != "no" and usual.value == now
            ):
                return f"At the end of {when} that is so already, so there is nothing to cure."
            if not usual:
                return f"The scene could not be run again to {when} in time, so no cure was tried."
            if usual.value != now:
                return (
                    f"When the scene is run again, that is {usual.value} and not {now}, "
                    "so no cure was tried. Seed its random numbers."
                )
            edits = candidates(recording, wish.frame, suspects(Origin(recording), self.asked))
            self._edits, self._has_more = list(islice(edits, MOST_TRIED)), next(edits, None) is not None
            for edit in self._edits:
                seconds = SECONDS_WITH_A_CURE if self._found else MOST_SECONDS
                if time.monotonic() > since + seconds or run.retired or run.version != run.scene.version:
                    break
                outcome = await prober.edited(wish, edit)
                if not outcome or (outcome.has_failed and not usual.has_failed):
                    self._failures += 1
                elif outcome.fit != "no":
                    self._found.append((edit, outcome))
                self.tried += 1
                on_progress()
        finally:
            await prober.close()
        return ""

    def cures(self) -> list[Cure]:
        """The least disturbing come first. Of a system's moves in one direction, only the best is kept."""
        places = {label: at for at, label in enumerate(running_order(self.run.recording.catalog))}

        def disturbance(found: tuple[Edit, Outcome]) -> tuple[object, ...]:
            edit, outcome = found
            distance = abs(places[edit.entity] - places[edit.value]) if edit.verb == "move" else 0
            drawbacks = outcome.has_failed, outcome.fit != "exact", edit.verb == "off"
            return *drawbacks, outcome.disturbance, list(_NOUNS).index(edit.verb), distance

        best: dict[tuple[str, str, str], tuple[Edit, Outcome]] = {}
        for edit, outcome in sorted(self._found, key=disturbance):
            best.setdefault((edit.verb, edit.entity, edit.id), (edit, outcome))
        return [
            cure_for(self.run, edit, self._wish.frame, self._result(outcome), outcome)
            for edit, outcome in islice(best.values(), MOST_LISTED)
        ]

    def _result(self, outcome: Outcome) -> str:
        asked, names, is_there = self.asked, self.run.recording.catalog, outcome.value == "yes"
        if asked.field:
            result = f"{asked.label(names)} is then {outcome.value}"
        elif what := asked.what(names):
            result = f"{names.entity(asked.entity)} then {'has' if is_there else 'lacks'} {what}"
        else:
            result = f"{names.entity(asked.entity)} is then {'alive' if is_there else 'not there'}"
        return f"{result}, though the scene still fails" if outcome.has_failed else result

    def verdict(self) -> str:
        """Say what was tried, once the search is over."""
        if self._obstacle:
            return self._obstacle
        if not self.tried:
            return (
                "The search was stopped before it had tried an edit."
                if self.total or self.is_cancelled
                else ("The scene has no system or observer to edit.")
            )
        is_whole = self.tried == self.total and not self._has_more
        total = f"{'more than ' if self._has_more else ''}{self.total:,}"
        scope = f"all {total}" if is_whole else f"{self.tried:,} of the {total}"
        tried = f"ecstep tried {scope} single edits of the schedule"
        if self._found:
            left_out = " Only the mildest are listed." if len(self._found) > len(self.cures()) else ""
            return f"{tried}, and {wording.counted(len(self._found), 'gives', 'give')} that.{left_out}"
        counts = Counter(edit.verb for edit in self._edits[: self.tried])
        kinds = wording.all_of(wording.counted(count, *_NOUNS[verb]) for verb, count in counts.items())
        failures = f" Under {self._failures:,} the scene failed." if self._failures else ""
        hint = " The cure may lie in a system's code or query." if is_whole else ""
        return f"{tried}, and none gives that: {kinds}.{failures}{hint}"
