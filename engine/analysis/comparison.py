"""Where two runs first differ."""

import math
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import takewhile
from operator import eq
from typing import NamedTuple

from .. import events as ev
from ..narration import access_facts, say, wording
from ..narration.dialect import dialect
from ..recording.outline import Anchor
from ..recording.recording import Recording
from ..recording.sections import Section
from ..storage.storage import Storage
from .callback_differences import callbacks_differ, observers_differ, order_differs
from .frame_parts import (
    Part,
    changing_sections,
    level,
    messages_in,
    name_of,
    only_one_fails,
    only_written,
    parts_of,
)
from .pairing import ByNameAndOrder
from .turn_differences import TurnComparer
from .world_differences import Differences, Example, LeftOut, WorldComparer


class Difference(NamedTuple):
    at: Anchor  # on the left
    text: str
    entities: tuple[int, int] = (0, 0)  # the one that it names, on each side where that is alive
    what: str = ""  # the field or id, as Origin takes it


class DifferenceSearch:
    """Looks after the set-up, each system, each sync point and the code between frames.

    It goes on from where it stopped, so that two growing runs are searched only once.
    """

    def __init__(self, of_two_files: bool = False) -> None:
        """Two settings of one scene share their numbers, and are compared for their callbacks too."""
        self.in_worlds: list[Difference] = []  # each is about fields or ids that had been equal until then
        self.in_callbacks: Difference | None = None  # only if it comes no later than the first of those
        self.next_frame = 0
        self.compared: list[range] = []  # the frames that both runs hold, with the set-up
        self.pairing = ByNameAndOrder({}, {}) if of_two_files else None
        self._topics: set[tuple[str, str]] = set()
        self._left_out = LeftOut()
        self._time_steps, self._ids = "", "ids"
        self._named_until = 0, 0  # a step on each side

    @property
    def in_world(self) -> Difference | None:
        return next(iter(self.in_worlds), None)

    def advance(
        self, left: Recording, right: Recording, last_frame: int, seconds: float = math.inf, wanted: int = 1
    ) -> None:
        """Search up to the end of this frame, which both must have run unless they have stopped.

        It stops at the end of a frame once it has the `wanted` number of differences between the worlds,
        or the seconds of processor time are over.
        """
        if len(self.in_worlds) >= wanted or self.next_frame > last_frame:
            return
        deadline, self._ids = time.thread_time() + seconds, f"{dialect(left.catalog).id}s"
        comparer = WorldComparer(left.catalog, right.catalog, self.pairing)
        comparer.left_out = self._left_out
        while len(self.in_worlds) < wanted and self.next_frame <= last_frame:
            following = [side.outline.numbers_of(self.next_frame, last_frame)[:1] for side in (left, right)]
            frame = max(one[0] if one else last_frame for one in following)
            self._search_frame(left, right, comparer, frame)
            self.next_frame = frame + 1
            if time.thread_time() >= deadline:
                return

    def finish(self, left: Recording, right: Recording, do_both_end: bool) -> None:
        """Compare what follows the last frame of two files. Where one goes on, only an error counts."""
        if self.pairing and self.compared:
            comparer = WorldComparer(left.catalog, right.catalog, self.pairing)
            comparer.left_out = self._left_out
            self._search_after(left, right, comparer, self.compared[-1][-1], only_errors=not do_both_end)

    @property
    def sameness(self) -> str:
        """The start of a sentence for two runs whose worlds do not differ."""
        if self.in_callbacks:
            return f"The entities, their {self._ids} and their values are the same"
        return "No difference"

    def scope(self, last_frame: int) -> str:
        """The frames up to this one that were compared, if any, worded to follow "No difference"."""
        shown = [*filter(None, (range(one.start, min(one.stop, last_frame + 1)) for one in self.compared))]
        if len(shown) == 1 and not shown[0].start:
            return f"from the set-up to the end of {wording.frame_name(shown[0][-1])}"
        return f"in {frames_name(shown)}" if shown else ""

    def remarks(self) -> list[str]:
        """What a reader must know to judge the answer."""
        remarks = [self.pairing.told(self._ids)] if self.pairing else []
        return [*remarks, *self._left_out.remarks(), *filter(None, [self._time_steps])]

    def _search_frame(self, left: Recording, right: Recording, comparer: WorldComparer, frame: int) -> None:
        ours, theirs = (side.outline.of_frames(frame, frame) for side in (left, right))
        if not ours or not theirs:
            return
        follows_on = bool(self.compared) and self.compared[-1].stop == frame
        if self.pairing and follows_on:
            self._search_after(left, right, comparer, frame - 1)
        self.compared.append(range(self.compared.pop().start if follows_on else frame, frame + 1))
        if self.pairing:
            ours, theirs = ([one for one in side if one.kind != "between"] for side in (ours, theirs))
            self._learn_names(left, right, (ours[-1].stop, theirs[-1].stop))
            if not self.in_worlds:
                self._time_steps = self._time_steps or _time_steps_differ(left, ours[0], theirs[0])
        if ours[0].kind != theirs[0].kind:  # one of them was recorded only from here on
            at = left.outline.anchor_of(ours[-1].stop - 1)
            found = comparer.differences(*_storages(left, right, (ours[-1].stop, theirs[-1].stop)))
            self._note(at, lambda *_: wording.frame_name(frame), found)
            return
        is_ordered = left.catalog.holds("ordering") and right.catalog.holds("ordering")
        turns = TurnComparer(left, right, ours, theirs) if is_ordered else None
        idle_swap = None  # of two systems that share nothing. It must not hide one that matters.
        for part in level(parts_of(ours, theirs), turns) if turns else parts_of(ours, theirs):
            # Both sides are at the start of their next shared section once an unshared part is over.
            step = part.stops[0] - 1 if part.is_shared else min(part.stops[0], ours[-1].stop - 1)
            at = left.outline.anchor_of(step)
            if text := only_one_fails(left, right, part):
                self.in_worlds.append(Difference(at, text))
                return
            if turns and not (self.in_callbacks or self.in_worlds):
                swap, matters = turns.swap(part.left)
                other_runs = turns.other_runs(part.left, part.right, self._left_out.systems)
                if text := swap if matters else other_runs:
                    start = part.left[0].first if part.left else step
                    self.in_callbacks = Difference(left.outline.anchor_of(start), text)
                idle_swap = idle_swap or (Difference(at, swap) if swap else None)
            elif not (self.in_callbacks or self.in_worlds):
                text = order_differs(ours, theirs, part) if self.pairing else ""
                if text := text or callbacks_differ(left, right, part, only_rows=bool(self.pairing)):
                    self.in_callbacks = Difference(at, text)
            changing = changing_sections(left, part.left), changing_sections(right, part.right)
            if turns and any(changing):
                self._note_messages(left, right, comparer, part, at)
            if not any(changing) and follows_on:
                continue
            storages, written = _storages(left, right, part.stops), only_written(left, right, part)
            if follows_on and written:
                found = comparer.differences_in(*storages, written)
            else:
                found = comparer.differences(*storages)
            self._note(at, partial(name_of, left, right, part, changing if follows_on else part[:2]), found)
            follows_on = True
        if not (self.in_callbacks or self.in_worlds):
            self.in_callbacks = idle_swap
        if not (self.in_callbacks or self.in_worlds) and (
            text := observers_differ(left, ours, right, theirs)
        ):
            self.in_callbacks = Difference(left.outline.anchor_of(ours[-1].stop - 1), text)

    def _search_after(
        self,
        left: Recording,
        right: Recording,
        comparer: WorldComparer,
        frame: int,
        only_errors: bool = False,
    ) -> None:
        """In a trace, this is read with the next frame, and includes any frames that were left out."""
        ours, theirs = (side.outline.of_frames(frame, frame) for side in (left, right))
        here, there = ([one for one in side if one.kind == "between"] for side in (ours, theirs))
        part = Part(here, there, (ours[-1].stop, theirs[-1].stop), bool(here and there))
        at, changing = (
            left.outline.anchor_of(part.stops[0] - 1),
            (changing_sections(left, here), changing_sections(right, there)),
        )
        if text := only_one_fails(left, right, part):
            if Difference(at, text) not in self.in_worlds:
                self.in_worlds.append(Difference(at, text))
        elif any(changing) and not only_errors:
            self._learn_names(left, right, part.stops)
            found = comparer.differences(*_storages(left, right, part.stops))
            self._note(at, partial(name_of, left, right, part, changing), found)

    def _learn_names(self, left: Recording, right: Recording, stops: tuple[int, int]) -> None:
        assert self.pairing
        self.pairing.learn(*map(_names_given, (left, right), self._named_until, stops))
        self._named_until = stops

    def _note_messages(
        self, left: Recording, right: Recording, comparer: WorldComparer, part: Part, at: Anchor
    ) -> None:
        ours, theirs = messages_in(left, part.left), messages_in(right, part.right)
        for name in ours | theirs:
            here, there = ours.get(name, []), theirs.get(name, [])
            if here != [*map(comparer.renumbered, there)] and ("messages", name) not in self._topics:
                self._topics.add(("messages", name))
                same = sum(1 for _ in takewhile(bool, map(eq, here, map(comparer.renumbered, there))))
                a, b = (next(iter(one[same:]), "nothing") for one in (here, there))
                after = name_of(left, right, part, part[:2], name, (0, 0))
                text = f"After {after}, {name} has gained {a} on the left, and {b} on the right."
                self.in_worlds.append(Difference(at, text))

    def _note(
        self, at: Anchor, naming: Callable[[str, tuple[int, int]], str], found: Iterator[Differences]
    ) -> None:
        if new := [one for one in found if (one.sort, one.topic) not in self._topics]:
            self._topics.update((one.sort, one.topic) for one in new)
            example = next(new[0].examples)
            after = naming(new[0].topic.partition(".")[0], example.entities)
            text, what = f"After {after}, {_summary(new, example)}", example.what if new[0].topic else ""
            self.in_worlds.append(Difference(at, text, example.entities, what))


def frames_name(stretches: list[range]) -> str:
    """Such as "frame 3 and frames 7 to 9"."""
    texts = [
        wording.frame_name(one[0]) if len(one) == 1 else f"frames {one[0]:,} to {one[-1]:,}"
        for one in stretches
    ]
    return wording.listed(texts, 5)


def _storages(left: Recording, right: Recording, stops: tuple[int, int]) -> tuple[Storage, Storage]:
    return left.state_at(stops[0] - 1).storage, right.state_at(stops[1] - 1).storage


def _names_given(recording: Recording, start: int, stop: int) -> dict[int, str]:
    """The catalog has the latest names, and one of the two files may have been read further."""
    names: dict[int, str] = {}
    for _, event in recording.scan(range(start, stop), {ev.Snapshot, ev.NamesGiven, ev.EntityCreated}):
        if isinstance(event, ev.Snapshot | ev.NamesGiven):
            names |= event.names
        elif isinstance(event, ev.EntityCreated) and event.name is not None:
            names[event.entity] = event.name
    return names


def _time_steps_differ(left: Recording, ours: Section, theirs: Section) -> str:
    a, b = ours.opener, theirs.opener
    if not (isinstance(a, ev.FrameStarted) and isinstance(b, ev.FrameStarted)) or a.dt == b.dt:
        return ""
    here, there = wording.change(a.dt, b.dt)
    return wording.sentences(
        f"The time step of frame {a.frame:,} is {here} on the left, and {there} on the right. "
        "That is not counted, but values that depend on it will differ.",
        say(access_facts.SteadyClock(), left.catalog),
    )


def _summary(found: list[Differences], first: Example) -> str:
    """Word the first of them as the end of a sentence, and count the rest."""
    entity, what, ours, theirs, _, is_count = first
    side, owner = "left" if ours == "yes" else "right", entity and f"{entity}'s "
    if is_count:
        label = f"{owner}{what.rpartition('.')[0]}"
        text = f"the number of changes to {label} is {ours} on the left, and {theirs} on the right."
    elif found[0].sort == "alive":
        text = f"{entity} is alive only on the {side}."
    elif found[0].sort == "name":
        text = f"the number {entity} belongs to {ours} on the left, and to {theirs} on the right."
    elif found[0].sort == "id":
        text = f"{entity} has {what} only on the {side}."
    else:
        text = f"{owner}{what} is {ours} on the left, and {theirs} on the right."
    more = sum(one.total for one in found) - 1
    return (
        f"{text} {wording.counted(more, 'other thing differs', 'other things differ')} too." if more else text
    )
