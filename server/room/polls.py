"""The room's votes. A vote is kept under a random name that only the guest's browser holds."""

import secrets
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from ..problems import Refused
from ..scenes.tour_steps import TourStep
from . import limits

# The scene, the question, its choices, and how many earlier stops ask the very same.
_Question: TypeAlias = tuple[str, str | None, tuple[str, ...], int]


@dataclass(eq=False)
class Poll:
    """One round of votes on one question."""

    scene: str
    tour_step: TourStep  # as last shown, since a save may change its number or its right answer
    earlier: "Poll | None" = None  # the round before
    is_open: bool = True
    votes: dict[str, int] = field(default_factory=dict)
    id: str = field(default_factory=lambda: secrets.token_hex(6))

    @property
    def rounds(self) -> list["Poll"]:
        """All rounds up to this one."""
        rounds = [self]
        while earlier := rounds[-1].earlier:
            rounds.append(earlier)
        return rounds[::-1]

    def tally(self) -> list[int]:
        counts = Counter(self.votes.values())
        return [counts[choice] for choice in range(len(self.tour_step.stop.choices))]

    def public_state(self, is_revealed: bool) -> dict[str, Any]:
        """What every page may know. The tallies would sway a vote, so they wait for the reveal."""
        state: dict[str, Any] = {"id": self.id, "open": self.is_open, "round": len(self.rounds)}
        if is_revealed:
            state |= {"tally": self.tally(), "earlier": self.earlier and self.earlier.tally()}
        return state


def _question(scene: str, tour_steps: Sequence[TourStep], tour_step: TourStep) -> _Question:
    """A question is known by its words and not by its number, so its votes stay when stops are inserted."""
    words = tour_step.stop.ask, tuple(tour_step.stop.choices)
    earlier = (one.stop for one in tour_steps if one.is_question and one.number < tour_step.number)
    return scene, *words, sum((stop.ask, tuple(stop.choices)) == words for stop in earlier)


class Polls:
    def __init__(self) -> None:
        self.current: Poll | None = None  # that of the presenter's question or answer
        self._latest: dict[_Question, Poll] = {}

    def __iter__(self) -> Iterator[Poll]:
        """The rounds that have votes, question by question."""
        return (poll for latest in self._latest.values() for poll in latest.rounds if poll.votes)

    def show(self, scene: str, tour_steps: Sequence[TourStep], tour_step: TourStep | None) -> None:
        """Follow the presenter. An answer closes its poll for good, unless nobody has voted."""
        if tour_step is None or not tour_step.stop.choices:
            self.current = None
            return
        question = _question(scene, tour_steps, tour_step)
        poll = self.current = self._latest.setdefault(question, Poll(scene, tour_step))
        poll.tour_step = tour_step
        poll.is_open = tour_step.is_question and (poll.is_open or not poll.votes)

    def current_at(
        self, scene: str, tour_steps: Sequence[TourStep], tour_step: TourStep | None
    ) -> Poll | None:
        """The current poll, if this step of a tour is the question or answer that the presenter shows."""
        poll = self.current
        if poll and tour_step and tour_step.is_question == poll.tour_step.is_question:
            return poll if self._latest.get(_question(scene, tour_steps, tour_step)) is poll else None
        return None

    def ask_again(self, poll_id: str) -> None:
        """Start a new round. A second press finds another id, or no votes, and so does nothing."""
        for question, poll in self._latest.items():
            if poll.id == poll_id and poll.votes:
                poll.is_open = False
                self._latest[question] = Poll(poll.scene, poll.tour_step, earlier=poll)

    def vote(self, poll_id: str, voter: str, choice: int) -> None:
        poll = self.current
        if poll is None or poll.id != poll_id or not poll.is_open:
            raise Refused("That vote came too late: the voting was over.")
        if not 0 <= choice < len(poll.tour_step.stop.choices):
            raise Refused(f"This question has no choice number {choice}.")
        if voter not in poll.votes and len(poll.votes) >= limits.MOST_VOTERS:
            raise Refused(f"A question takes {limits.MOST_VOTERS:,} votes, and this one has them.")
        poll.votes[voter] = choice
