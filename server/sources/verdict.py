"""What the server knows of an exercise: what it asks, and what its check has said."""

from typing import Literal, NamedTuple, TypeAlias

from msgspec import Struct

Outcome: TypeAlias = Literal["solved", "unsolved", "scene-failed", "check-failed"]


class Assignment(Struct, frozen=True):
    """An Exercise without its check, which stays in the worker."""

    task: str
    hints: tuple[str, ...]


class Verdict(Struct, frozen=True):
    outcome: Outcome
    message: str = ""

    @property
    def is_error(self) -> bool:
        """Whether the check did not get to an answer."""
        return self.outcome in ("scene-failed", "check-failed")


class KeptVerdict(NamedTuple):
    """It spares a flip of a switch the wait for the same verdict, which is long if the check loops."""

    verdict: Verdict
    version: int  # of the scene
    time_limit: float


class Standing(NamedTuple):
    """How a run's file stands. Only the file counts, so the verdict is that of the default settings."""

    assignment: Assignment
    verdict: Verdict
    passes_with: tuple[str, ...] = ()  # the run's other settings, if the check passes only under them

    @property
    def headline(self) -> str:
        return {
            "solved": "Solved.",
            "unsolved": "Not solved yet.",
            "scene-failed": "Not solved: the scene stops with an error.",
            "check-failed": "No verdict: the check itself did not finish.",
        }[self.verdict.outcome]

    @property
    def remark(self) -> str:
        if not self.passes_with:
            return ""
        return f"It would pass with {' and '.join(self.passes_with)}, but only a change to the file counts."
