"""The parts in which one frame of two runs is compared: what each holds, and what it is called."""

from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from functools import partial
from itertools import islice
from typing import NamedTuple

from .. import events as ev
from ..narration import wording
from ..narration.dialect import dialect
from ..recording.recording import Recording
from ..recording.sections import Section
from .pairing import LEFT, RIGHT
from .turn_differences import TurnComparer

_CHANGE_THE_WORLD = ev.with_effect("declares", "writes", *ev.CHANGE_STORAGE)


class Part(NamedTuple):
    """A section that both runs have, or the sections between two such that only one of them has."""

    left: list[Section]
    right: list[Section]
    stops: tuple[int, int]  # on each side, the step after it
    is_shared: bool


def parts_of(ours: list[Section], theirs: list[Section]) -> Iterator[Part]:
    our_keys, their_keys = ([section.key for section in side] for side in (ours, theirs))
    for verb, a, a_stop, b, b_stop in SequenceMatcher(
        None, our_keys, their_keys, autojunk=False
    ).get_opcodes():
        if verb == "equal":
            for mine, other in zip(ours[a:a_stop], theirs[b:b_stop], strict=True):
                yield Part([mine], [other], (mine.stop, other.stop), True)
        else:  # a frame's first section is always shared
            yield Part(
                ours[a:a_stop], theirs[b:b_stop], (ours[a_stop - 1].stop, theirs[b_stop - 1].stop), False
            )


def level(parts: Iterator[Part], turns: TurnComparer) -> Iterator[Part]:
    """Join parts until both sides have run the same systems. Before that, one is merely ahead."""
    joined: Part | None = None
    for part in parts:
        joined = (
            Part(joined.left + part.left, joined.right + part.right, part.stops, False) if joined else part
        )
        if turns.shared(LEFT, joined.left) == turns.shared(RIGHT, joined.right):
            yield joined
            joined = None


def events_in(recording: Recording, sections: Iterable[Section]) -> Iterator[ev.Event]:
    return (event for one in sections for event in recording.events(one.first, one.stop))


def changing_sections(recording: Recording, sections: list[Section]) -> list[Section]:
    return [
        section
        for section in sections
        if not _CHANGE_THE_WORLD.isdisjoint(map(type, recording.events(section.first, section.stop)))
    ]


def only_written(left: Recording, right: Recording, part: Part) -> set[str] | None:
    """Return the components whose values a part writes, or None if it changes more than values."""
    names = set()
    for side, sections in ((left, part.left), (right, part.right)):
        registry = side.catalog.registry
        for event in events_in(side, sections):
            if isinstance(event, ev.Write) and event.id[0] != registry.parent:
                names.add(registry.kinds[event.id[0]].name)
            elif type(event) in _CHANGE_THE_WORLD:
                return None
    return names


def messages_in(recording: Recording, sections: list[Section]) -> dict[str, list[str]]:
    """Return those that can be read, by the name of what holds them."""
    found: dict[str, list[str]] = {}
    for event in events_in(recording, sections):
        if isinstance(event, ev.MessagesWritten) and event.count:
            more = [f"{event.count:,} messages"] if event.count > len(event.texts) else []
            found.setdefault(recording.catalog.id(event.id), []).extend([*event.texts, *more])
    return found


def only_one_fails(left: Recording, right: Recording, part: Part) -> str:
    ours, theirs = (
        [one.frame for one in sections if ev.Failed in map(type, side.events(one.first, one.stop))]
        for side, sections in ((left, part.left), (right, part.right))
    )
    if bool(ours) == bool(theirs):
        return ""
    when = wording.frame_name((ours or theirs)[0])
    return f"The {'left' if ours else 'right'} run stops with an error in {when}."


def name_of(
    left: Recording,
    right: Recording,
    part: Part,
    changing: tuple[list[Section], list[Section]],
    kind: str,
    entities: tuple[int, int],
) -> str:
    """Systems that change places make a long part. Of that, only the last to touch the thing is named."""
    if not part.is_shared and left.catalog.holds("ordering"):
        ours, theirs = map(partial(_last_touching, kind), (left, right), changing, entities)
        changing = (ours, theirs) if ours or theirs else changing
    names = [
        [section_name(side, one) for one in sections]
        for side, sections in zip((left, right), changing, strict=True)
    ]
    if part.is_shared or names[LEFT] == names[RIGHT]:
        return " and ".join(dict.fromkeys([*names[0], *names[1]]))
    sides = zip(names, ("left", "right"), strict=True)
    return " and ".join(f"{wording.listed(sections)} on the {side}" for sections, side in sides if sections)


def _last_touching(kind: str, recording: Recording, sections: list[Section], entity: int) -> list[Section]:
    def touches(step: int) -> bool:
        event, name = recording.event(step), recording.catalog.kind
        if isinstance(event, ev.MessagesWritten):
            return name(event.id[0]) == kind
        touched = recording.touched(step)
        is_of_kind = not kind or any(name(id_[0]) == kind for id_ in touched.ids)
        return type(event) in _CHANGE_THE_WORLD and is_of_kind and entity in touched.entities

    return [*islice((one for one in reversed(sections) if any(map(touches, range(one.first, one.stop)))), 1)]


def section_name(recording: Recording, section: Section) -> str:
    opener, frame = section.opener, f"frame {section.frame:,}"
    if isinstance(opener, ev.SystemStarted | ev.SystemSkipped):
        return f"{recording.catalog.system(opener.system)} in {frame}"
    if isinstance(opener, ev.SyncPoint):
        merge = dialect(recording.catalog).merge
        if opener.reader != ev.NO_SYSTEM:
            return f"the {merge} before {recording.catalog.system(opener.reader)} in {frame}"
        return f"the {merge} at the end of {frame}" if opener.why == "frame-end" else f"a {merge} in {frame}"
    if section.kind == "setup":
        return "the set-up"
    if section.kind == "frame":
        return f"the start of {frame}"
    if isinstance(opener, ev.Edited):
        return f"the edit that follows {frame}"
    return f"the changes that follow {frame}"
