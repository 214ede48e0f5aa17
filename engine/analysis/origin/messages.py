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


class Messages:
    """Those near the start of one run of a system."""

    def __init__(self, recording: Recording, act: Act, start: int) -> None:
        self._recording, self._act, self._start = recording, act, start
        self._who = recording.catalog.system(act.system)
        steps = range(near_start(recording, start), frame_steps(recording, start).stop)
        self._events: dict[Id, list[tuple[int, ev.Event]]] = {}
        for step, event in recording.scan(steps, _KINDS):
            assert isinstance(event, ev.MessagesWritten | ev.MessagesExpired)
            self._events.setdefault(event.id, []).append((step, event))

    def __contains__(self, id_: Id) -> bool:
        return id_ in self._events

    def entries(self, id_: Id) -> Iterator[Entry]:
        last = last_start(self._recording, self._start, self._act.system)
        new = [step for step in self._held(id_) if not last or step >= last.stop]
        for step in new[-_MOST_WRITES:]:
            text, behind = self._told(step)
            yield self._entry("input", f"{self._who} is able to read {text}.", step, behind)
        if not new:
            text = f"Nothing in {self._recording.catalog.id(id_)} is new to {self._who} at its turn."
            yield Entry("input", text, self._start, self._act.systems)
        written = (step for step, event in self._events[id_] if isinstance(event, ev.MessagesWritten))
        for step in islice((one for one in written if one > self._start), 1):
            text, behind = self._told(step)
            if behind.system != self._act.system:
                yield self._entry(
                    "late",
                    f"Too late for {self._who}: its turn is over before it can read {text}.",
                    step,
                    behind,
                )

    def _held(self, id_: Id) -> list[int]:
        """Return the steps that have written what has not expired."""
        held: list[int] = []
        for step, event in self._events[id_]:
            if step > self._start:
                break
            if isinstance(event, ev.MessagesExpired):
                del held[: event.writes]
            else:
                held.append(step)
        return held

    def _told(self, step: int) -> tuple[str, Act]:
        recording, written = self._recording, self._recording.event(step)
        assert isinstance(written, ev.MessagesWritten)
        behind = author_of(recording, step)
        who = wording.at(recording.catalog, behind.system, written.site)
        return f"{described(recording.catalog, written)}, from {who} in {frame_name(recording, step)}", behind

    def _entry(self, role: Role, text: str, step: int, behind: Act) -> Entry:
        leads = () if behind.run is None else (behind,)
        return Entry(role, text, step, (*self._act.systems, *behind.systems), leads, distance=0.5)
