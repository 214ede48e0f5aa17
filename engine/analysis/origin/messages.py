"""The messages that a system was able to read, and those that came just too late for it."""

from collections.abc import Iterator
from itertools import islice

from ... import events as ev
from ...events.ids import Id
from ...narration import wording
from ...recording.catalog import Catalog
from ...recording.recording import Recording
from ..abilities import last_start
from ..reach import near_start
from .authors import author_of
from .question import Act, Entry, Role, frame_name, frame_steps

_MOST_WRITES = 3
_MOST_TEXTS = 2
_KINDS: set[type[ev.Event]] = {ev.MessagesWritten, ev.MessagesExpired}


def described(names: Catalog, written: ev.MessagesWritten) -> str:
    """Such as "the message Hit { damage: 6 }"."""
    if not written.texts:
        some = wording.counted(written.count, "message") if written.count else "any messages"
        return f"{some} in {names.id(written.id)}"
    texts = [*written.texts[:_MOST_TEXTS]]
    more = [f"{written.count - len(texts):,} more"] if written.count > len(texts) else []
    return f"the message{'s' if written.count > 1 else ''} {wording.listed(texts + more)}"


def _told(recording: Recording, step: int) -> tuple[str, Act]:
    written, behind = recording.event(step), author_of(recording, step)
    assert isinstance(written, ev.MessagesWritten)
    who = wording.at(recording.catalog, behind.system, written.site)
    return f"{described(recording.catalog, written)}, from {who} in {frame_name(recording, step)}", behind


def _expiries(recording: Recording, id_: Id, steps: range) -> dict[int, int | None]:
    """Return each step that writes such messages, with the one at which they expire, if it is among these."""
    expiries: dict[int, int | None] = {}
    held: list[int] = []
    for step, event in recording.scan(steps, _KINDS):
        if isinstance(event, ev.MessagesWritten) and event.id == id_:
            expiries[step] = None
            held.append(step)
        elif isinstance(event, ev.MessagesExpired) and event.id == id_:
            # Those that were written before the first of the steps expire too.
            old = held[: event.writes] if event.frame >= recording.outline.frame_at(steps.start) else []
            expiries |= dict.fromkeys(old, step)
            del held[: len(old)]
    return expiries


def expired_unread(recording: Recording, system: ev.SystemDeclared, step: int) -> Iterator[Entry]:
    """Yield the latest messages for the system that have come and gone between two of its turns."""
    steps = range(near_start(recording, step), step + 1)
    for id_ in (term.ids[0] for term in system.resources if term.access == "in"):
        fates = reversed(_expiries(recording, id_, steps).items())
        unread = ((at, end) for at, end in fates if end and not _starts(recording, system, range(at, end)))
        for at, end in islice(unread, _MOST_TEXTS):
            text, behind = _told(recording, at)
            text = f"{system.name} never gets {text}. That expires in {frame_name(recording, end)}"
            text += f", before {system.name} has a turn."
            yield Entry("lost", text, end, (system.system, *behind.systems), distance=0.5)


def _starts(recording: Recording, system: ev.SystemDeclared, steps: range) -> bool:
    sections = recording.outline.sections(steps, True)
    return any(one.system == system.system and isinstance(one.opener, ev.SystemStarted) for one in sections)


class Messages:
    """Those near the start of one run of a system."""

    def __init__(self, recording: Recording, act: Act, start: int) -> None:
        self._recording, self._act, self._start = recording, act, start
        self._who = recording.catalog.system(act.system)
        self._steps = range(near_start(recording, start), frame_steps(recording, start).stop)
        events = (event for _, event in recording.scan(self._steps, _KINDS))
        self._ids = {one.id for one in events if isinstance(one, ev.MessagesWritten | ev.MessagesExpired)}

    def __contains__(self, id_: Id) -> bool:
        return id_ in self._ids

    def entries(self, id_: Id) -> Iterator[Entry]:
        last = last_start(self._recording, self._start, self._act.system)
        expiries = _expiries(self._recording, id_, self._steps)
        held = (at for at, end in expiries.items() if at <= self._start < (end or self._steps.stop))
        new = [step for step in held if not last or step >= last.stop]
        for step in new[-_MOST_WRITES:]:
            text, behind = _told(self._recording, step)
            yield self._entry("input", f"{self._who} is able to read {text}.", step, behind)
        if not new:
            text = f"Nothing in {self._recording.catalog.id(id_)} is new to {self._who} at its turn."
            yield Entry("input", text, self._start, self._act.systems)
        for step in islice((one for one in expiries if one > self._start), 1):
            text, behind = _told(self._recording, step)
            if behind.system != self._act.system:
                yield self._entry(
                    "late",
                    f"Too late for {self._who}: its turn is over before it can read {text}.",
                    step,
                    behind,
                )

    def _entry(self, role: Role, text: str, step: int, behind: Act) -> Entry:
        leads = () if behind.run is None else (behind,)
        return Entry(role, text, step, (*self._act.systems, *behind.systems), leads, distance=0.5)
