"""Where two runs of one scene first differ."""

import math
import time
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from .. import events as ev
from ..narration import wording
from ..recording.outline import Anchor
from ..recording.recording import Recording
from ..recording.sections import Section
from .world_differences import Differences, WorldComparer

_CHANGE_THE_WORLD = ev.with_effect("declares", "writes", *ev.CHANGE_STORAGE)


class Difference(NamedTuple):
    at: Anchor  # on the left
    text: str


class _Part(NamedTuple):
    """A section that both runs have, or the sections between two such that only one of them has."""

    left: list[Section]
    right: list[Section]
    stops: tuple[int, int]  # on each side, the step after it
    is_shared: bool


class DifferenceSearch:
    """Looks after the set-up, each system, each sync point and the code between frames.

    It goes on from where it stopped, so that two growing runs are searched only once.
    """

    def __init__(self) -> None:
        self.in_world: Difference | None = None  # see world_differences
        self.in_callbacks: Difference | None = None  # only if it comes no later
        self.next_frame = 0

    def advance(self, left: Recording, right: Recording, last_frame: int, seconds: float = math.inf) -> None:
        """Search up to the end of this frame, which both must have run unless they have stopped.

        Once the seconds of processor time are over it stops at the end of a frame.
        """
        if self.in_world or self.next_frame > last_frame:
            return
        deadline, comparer = time.thread_time() + seconds, WorldComparer(left.catalog, right.catalog)
        while not self.in_world and self.next_frame <= last_frame:
            self._search_frame(left, right, comparer, self.next_frame)
            self.next_frame += 1
            if time.thread_time() >= deadline:
                return

    def _search_frame(self, left: Recording, right: Recording, comparer: WorldComparer, frame: int) -> None:
        ours, theirs = (side.outline.of_frames(frame, frame) for side in (left, right))
        if not ours or not theirs:
            return

        def world_differs(left_stop: int, right_stop: int, written: set[str] | None = None) -> str:
            storages = left.state_at(left_stop - 1).storage, right.state_at(right_stop - 1).storage
            found = (
                comparer.differences_in(*storages, written) if written else comparer.differences(*storages)
            )
            return _summary(list(found))

        for part in _parts(ours, theirs):
            # Both sides are at the start of their next shared section once an unshared part is over.
            step = part.stops[0] - 1 if part.is_shared else min(part.stops[0], ours[-1].stop - 1)
            at = left.outline.anchor_of(step)
            if text := _only_one_fails(left, right, part):
                self.in_world = Difference(at, text)
                return
            if not self.in_callbacks and (text := _callbacks_differ(left, right, part)):
                self.in_callbacks = Difference(at, text)
            changing = _changing(left, part.left), _changing(right, part.right)
            if any(changing) and (text := world_differs(*part.stops, _only_written(left, right, part))):
                self.in_world = Difference(at, f"After {_name_of(left, right, part, changing)}, {text}")
                return
        if not self.in_callbacks and (text := _observers_differ(left, ours, right, theirs)):
            self.in_callbacks = Difference(left.outline.anchor_of(ours[-1].stop - 1), text)


def _parts(ours: list[Section], theirs: list[Section]) -> Iterator[_Part]:
    our_keys, their_keys = ([section.key for section in side] for side in (ours, theirs))
    for verb, a, a_stop, b, b_stop in SequenceMatcher(
        None, our_keys, their_keys, autojunk=False
    ).get_opcodes():
        if verb == "equal":
            for mine, other in zip(ours[a:a_stop], theirs[b:b_stop], strict=True):
                yield _Part([mine], [other], (mine.stop, other.stop), True)
        else:  # a frame's first section is always shared
            yield _Part(
                ours[a:a_stop], theirs[b:b_stop], (ours[a_stop - 1].stop, theirs[b_stop - 1].stop), False
            )


def _changing(recording: Recording, sections: list[Section]) -> list[Section]:
    return [
        section
        for section in sections
        if not _CHANGE_THE_WORLD.isdisjoint(map(type, recording.events(section.first, section.stop)))
    ]


def _only_written(left: Recording, right: Recording, part: _Part) -> set[str] | None:
    """Return the components whose values a part writes, or None if it changes more than values."""
    names = set()
    for side, sections in ((left, part.left), (right, part.right)):
        registry = side.catalog.registry
        for event in (event for one in sections for event in side.events(one.first, one.stop)):
            if isinstance(event, ev.Write) and event.id[0] != registry.parent:
                names.add(registry.kinds[event.id[0]].name)
            elif type(event) in _CHANGE_THE_WORLD:
                return None
    return names


def _only_one_fails(left: Recording, right: Recording, part: _Part) -> str:
    ours, theirs = (
        [one.frame for one in sections if ev.Failed in map(type, side.events(one.first, one.stop))]
        for side, sections in ((left, part.left), (right, part.right))
    )
    if bool(ours) == bool(theirs):
        return ""
    frame = (ours or theirs)[0]
    when = f"frame {frame:,}" if frame else "the set-up"
    return f"The {'left' if ours else 'right'} run stops with an error in {when}."


def _callbacks_differ(left: Recording, right: Recording, part: _Part) -> str:
    def calls(recording: Recording, sections: list[Section], key: str) -> str:
        events = (e for one in sections if one.key == key for e in recording.events(one.first, one.stop))
        started = [event for event in events if type(event) is ev.CallbackStarted]
        rows, workers = sum(event.count for event in started), len({event.stage for event in started})
        shared = f" on {workers} workers" if workers > 1 else ""
        return f"{wording.counted(rows, 'row')} in {wording.counted(len(started), 'callback')}{shared}"

    for recording, sections in ((left, part.left), (right, part.right)):
        for section in (one for one in sections if one.kind == "system"):
            ours, theirs = calls(left, part.left, section.key), calls(right, part.right, section.key)
            if ours != theirs:
                name = _section_name(recording, section)
                if not part.is_shared:
                    return (
                        f"Only the {'left' if recording is left else 'right'} run has {name} at this point."
                    )
                return f"{name} gets {ours} on the left, and {theirs} on the right."
    return ""


def _observers_differ(left: Recording, ours: list[Section], right: Recording, theirs: list[Section]) -> str:
    """A switch moves an observer's runs from a merge into a system, so they are counted for a whole frame."""

    def runs(recording: Recording, sections: list[Section]) -> Counter[str]:
        events = recording.events(sections[0].first, sections[-1].stop)
        return Counter(
            recording.catalog.system(one.system) for one in events if type(one) is ev.ObserverStarted
        )

    here, there = runs(left, ours), runs(right, theirs)
    name = next((name for name in here | there if here[name] != there[name]), None)
    when = f"frame {ours[0].frame:,}" if ours[0].frame else "the set-up"
    if name is None:
        return ""
    counts = [wording.counted(side[name], "time") for side in (here, there)]
    return f"{name} runs {counts[0]} in {when} on the left, and {counts[1]} on the right."


def _name_of(
    left: Recording, right: Recording, part: _Part, changing: tuple[list[Section], list[Section]]
) -> str:
    names = [
        [_section_name(side, one) for one in sections]
        for side, sections in zip((left, right), changing, strict=True)
    ]
    if part.is_shared:
        return " and ".join(dict.fromkeys([*names[0], *names[1]]))
    sides = zip(names, ("left", "right"), strict=True)
    return " and ".join(f"{wording.listed(sections)} on the {side}" for sections, side in sides if sections)


def _section_name(recording: Recording, section: Section) -> str:
    opener, frame = section.opener, f"frame {section.frame:,}"
    if isinstance(opener, ev.SystemStarted | ev.SystemSkipped):
        return f"{recording.catalog.system(opener.system)} in {frame}"
    if isinstance(opener, ev.SyncPoint):
        if opener.reader != ev.NO_SYSTEM:
            return f"the merge before {recording.catalog.system(opener.reader)} in {frame}"
        return f"the merge at the end of {frame}" if opener.why == "frame-end" else f"a merge in {frame}"
    if section.kind == "setup":
        return "the set-up"
    if section.kind == "frame":
        return f"the start of {frame}"
    if isinstance(opener, ev.Edited):
        return f"the edit that follows {frame}"
    return f"the changes that follow {frame}"


def _summary(found: list[Differences]) -> str:
    """Word the first of them as the end of a sentence, and count the rest."""
    if not found:
        return ""
    entity, what, ours, theirs = next(found[0].examples)
    side = "left" if ours == "yes" else "right"
    if found[0].sort == "alive":
        text = f"{entity} is alive only on the {side}."
    elif found[0].sort == "name":
        text = f"the number {entity} belongs to {ours} on the left, and to {theirs} on the right."
    elif found[0].sort == "id":
        text = f"{entity} has {what} only on the {side}."
    else:
        text = f"{entity}'s {what} is {ours} on the left, and {theirs} on the right."
    more = sum(one.total for one in found) - 1
    return (
        f"{text} {wording.counted(more, 'other thing differs', 'other things differ')} too." if more else text
    )
