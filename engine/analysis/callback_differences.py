"""How the systems, callbacks and observers of two runs differ, where the program fixes their order."""

from collections import Counter

from .. import events as ev
from ..narration import wording
from ..recording.recording import Recording
from ..recording.sections import Section
from .frame_parts import Part, events_in, section_name


def order_differs(ours: list[Section], theirs: list[Section], part: Part) -> str:
    if part.is_shared:
        return ""
    here, there = ([one.key for one in side if one.kind == "system"] for side in (ours, theirs))
    for side, own, other, sections in (("left", here, there, part.left), ("right", there, here, part.right)):
        for one in (one for one in sections if one.kind == "system"):
            when = f"In frame {one.frame:,}"
            if one.key not in other:
                return f"{when}, only the {side} run has the system {one.key}."
            before = [set(keys[: keys.index(one.key)]) for keys in (own, other)]
            passed = before[0] ^ before[1]
            if key := next((key for key in own if key in passed and key in other), None):
                first, second = sorted((key, one.key), key=here.index)
                return f"{when}, {first} comes before {second} on the left, and after it on the right."
    return ""


def callbacks_differ(left: Recording, right: Recording, part: Part, only_rows: bool) -> str:
    if only_rows and left.catalog.holds("visits") != right.catalog.holds("visits"):
        return ""

    def calls(recording: Recording, sections: list[Section], key: str) -> str:
        events = events_in(recording, (one for one in sections if one.key == key))
        started = [event for event in events if type(event) is ev.CallbackStarted]
        rows, workers = sum(event.count for event in started), len({event.stage for event in started})
        if only_rows:
            return wording.counted(rows, "row")
        shared = f" on {workers} workers" if workers > 1 else ""
        return f"{wording.counted(rows, 'row')} in {wording.counted(len(started), 'callback')}{shared}"

    for recording, sections in ((left, part.left), (right, part.right)):
        for section in (one for one in sections if one.kind == "system"):
            ours, theirs = calls(left, part.left, section.key), calls(right, part.right, section.key)
            if ours != theirs:
                name = section_name(recording, section)
                if not part.is_shared:
                    return (
                        f"Only the {'left' if recording is left else 'right'} run has {name} at this point."
                    )
                return f"{name} gets {ours} on the left, and {theirs} on the right."
    return ""


def observers_differ(left: Recording, ours: list[Section], right: Recording, theirs: list[Section]) -> str:
    """A switch moves an observer's runs from a merge into a system, so they are counted for a whole frame."""

    def runs(recording: Recording, sections: list[Section]) -> Counter[str]:
        events = recording.events(sections[0].first, sections[-1].stop)
        return Counter(
            recording.catalog.system(one.system) for one in events if type(one) is ev.ObserverStarted
        )

    here, there = runs(left, ours), runs(right, theirs)
    name = next((name for name in here | there if here[name] != there[name]), None)
    when = wording.frame_name(ours[0].frame)
    if name is None:
        return ""
    counts = [wording.counted(side[name], "time") for side in (here, there)]
    return f"{name} runs {counts[0]} in {when} on the left, and {counts[1]} on the right."
