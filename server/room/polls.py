"""The room's votes. A vote is kept under a mark that is made from a random name in the guest's browser."""

import secrets
from collections import Counter
from collections.abc import Iterator, Sequence
from hashlib import blake2s
from typing import Any, TypeAlias

from msgspec import Struct, field

from ..problems import Refused
from ..sources.tour_steps import TourStep
from . import limits

# The scene, the question, its choices, and how many earlier stops ask the very same.
_Question: TypeAlias = tuple[str, str | None, tuple[str, ...], int]


class Poll(Struct, eq=False):
    """One round of votes on one question."""

    scene: str
    tour_step: TourStep  # as last shown, since a save may change its number or its right answer
    round: int = 1
    earlier: list[int] | None = None  # the tally of the round before
    is_open: bool = True
    ended_before_restart: bool = False
    votes: dict[bytes, int] = field(default_factory=dict)  # by mark
    id: str = field(default_factory=lambda: secrets.token_hex(6))

    def mark_of(self, voter: str) -> bytes:
        """It differs from round to round, so the stored votes of one browser cannot be put together."""
        return blake2s(f"{self.id} {voter}".encode(), digest_size=8).digest()

    def choice_of(self, voter: str) -> int | None:
        return self.votes.get(self.mark_of(voter))

    def tally(self) -> list[int]:
        counts = Counter(self.votes.values())
        return [counts[choice] for choice in range(len(self.tour_step.stop.choices))]

    def public_state(self) -> dict[str, Any]:
        """What every page may know. The tallies would sway a vote, so they wait for the reveal."""
        state: dict[str, Any] = {"id": self.id, "open": self.is_open, "round": self.round}
        if not self.tour_step.is_question:
            state |= {"tally": self.tally(), "earlier": self.earlier}
        return state


def _question(scene: str, tour_steps: Sequence[TourStep], tour_step: TourStep) -> _Question:
    """A question is known by its words and not by its number, so its votes stay when stops are inserted."""
    words = tour_step.stop.ask, tuple(tour_step.stop.choices)
    earlier = (one.stop for one in tour_steps if one.is_question and one.number < tour_step.number)
    return scene, *words, sum((stop.ask, tuple(stop.choices)) == words for stop in earlier)


class Polls(Struct):
    rounds: dict[_Question, list[Poll]] = field(default_factory=dict)
    shown: _Question | None = None  # the presenter is at this question, or at its answer

    def __iter__(self) -> Iterator[Poll]:
        """The rounds that have votes, question by question."""
        return (poll for rounds in self.rounds.values() for poll in rounds if poll.votes)

    @property
    def current(self) -> Poll | None:
        return self.rounds[self.shown][-1] if self.shown else None

    def resume(self) -> None:
        """After a restart, a question that was answered is asked afresh, as another class may have come."""
        for poll in self:
            poll.ended_before_restart = not poll.is_open

    def show(self, scene: str, tour_steps: Sequence[TourStep], tour_step: TourStep | None) -> None:
        """Follow the presenter. An answer closes its poll for good, unless nobody has voted."""
        if tour_step is None or not tour_step.stop.choices:
            self.shown = None
            return
        self.shown = _question(scene, tour_steps, tour_step)
        rounds = self.rounds.setdefault(self.shown, [Poll(scene, tour_step)])
        if tour_step.is_question and rounds[-1].ended_before_restart:
            self.ask_again(rounds[-1].id)
        poll = rounds[-1]
        poll.tour_step = tour_step
        poll.is_open = tour_step.is_question and (poll.is_open or not poll.votes)

    def latest_at(
        self, scene: str, tour_steps: Sequence[TourStep], tour_step: TourStep | None
    ) -> Poll | None:
        """The last round of this question, if the presenter last showed it as this step of a tour does."""
        rounds = self.rounds.get(_question(scene, tour_steps, tour_step)) if tour_step else None
        if rounds and tour_step and rounds[-1].tour_step.is_question == tour_step.is_question:
            return rounds[-1]
        return None

    def ask_again(self, poll_id: str) -> None:
        """Start a new round. A second press finds another id, or no votes, and so does nothing."""
        for rounds in self.rounds.values():
            if (poll := rounds[-1]).id == poll_id and poll.votes:
                poll.is_open = False
                rounds.append(Poll(poll.scene, poll.tour_step, poll.round + 1, poll.tally()))

    def vote(self, poll_id: str, voter: str, choice: int) -> None:
        poll = self.current
        # A phone repeats a vote that it has not heard back about, and the reveal may have come between.
        if poll is None or poll.id != poll_id or not (poll.is_open or poll.choice_of(voter) == choice):
            raise Refused("That vote came too late: the voting was over.")
        if not 0 <= choice < len(poll.tour_step.stop.choices):
            raise Refused(f"This question has no choice number {choice}.")
        if poll.choice_of(voter) is None and len(poll.votes) >= limits.MOST_VOTERS:
            raise Refused(f"A question takes {limits.MOST_VOTERS:,} votes, and this one has them.")
        poll.votes[poll.mark_of(voter)] = choice
