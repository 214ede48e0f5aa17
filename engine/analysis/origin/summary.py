"""The entries that lie nearest to a question, as a short text and as a list of systems."""

import heapq
from collections.abc import Iterator
from itertools import islice
from typing import TypeAlias

from .answers import Origin
from .question import Entry, Question, frame_name
from .sentences import state_of

Path: TypeAlias = tuple[float, ...]  # an entry's place among its siblings, after that of each entry above it

_MOST_CHARACTERS = 1_800
_MOST_SENTENCES = 13
_TOUCHES = ("made", "late", "overwritten", "earlier")  # one step may be told in several of these roles
_FARTHEST_TOLD = 5
_MOST_SEARCHED = 80


def nearest(origin: Origin, asked: Question, farthest: float = float("inf")) -> Iterator[tuple[Path, Entry]]:
    """Yield each entry once, and after the one above it."""
    pending: list[tuple[float, Path, Entry]] = []
    told: set[object] = set()

    def offer(entries: list[Entry], above: Path, distance: float, is_of_input: bool = False) -> None:
        """Further down, the set-up and what did not happen matter less than what systems did."""
        for place, entry in enumerate(entries):
            is_set_up = entry.role == "made" and not entry.systems
            aside = 1.5 if is_set_up and above else 0.5 if entry.role == "missed" and is_of_input else 0
            heapq.heappush(pending, (distance + entry.distance + aside, (*above, place), entry))

    offer(origin.answer(asked), (), 0)
    while pending and pending[0][0] <= farthest:
        distance, path, entry = heapq.heappop(pending)
        if entry.role == "further":  # it makes way for what the earlier frames show
            while (earlier := origin.under(entry))[0].role == "further":
                entry = earlier[0]
            for place, found in enumerate(earlier):
                within = (*path[:-1], path[-1] + place / len(earlier))
                heapq.heappush(pending, (distance + found.distance, within, found))
            continue
        key = entry.about if entry.role in _TOUCHES else entry.text
        if key not in told:
            told.add(key)
            yield path, entry
            offer(origin.under(entry), path, distance + 0.25, entry.role != "missed")


def suspects(origin: Origin, asked: Question) -> list[int]:
    """Return the numbers of the systems and observers that Origin names, nearest first."""
    entries = islice(nearest(origin, asked), _MOST_SEARCHED)
    return list(dict.fromkeys(system for _, entry in entries for system in entry.systems))


def explanation(origin: Origin, asked: Question) -> str:
    """Each sentence has a line, which is indented under the one that it explains."""
    lines: dict[Path, str] = {
        (): f"{state_of(origin.recording, asked)} at the end of {frame_name(origin.recording, asked.step)}."
    }
    for path, entry in islice(nearest(origin, asked, _FARTHEST_TOLD), _MOST_SENTENCES):
        line = "  " * len(path) + entry.text
        if sum(len(one) + 1 for one in lines.values()) + len(line) > _MOST_CHARACTERS:
            break
        lines[path] = line
    return "\n".join(lines[path] for path in sorted(lines))
