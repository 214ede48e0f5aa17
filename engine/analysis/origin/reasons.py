"""The entries for what a piece of code has read, and for what changes that just too late."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ... import events as ev
from ...recording.recording import Recording
from ..findings.source.sources import Sources
from .authors import author_of
from .inputs import Input, Inputs
from .question import Act, Entry, Question, frame_steps
from .sentences import state_of, subject, told
from .touches import touches

_MOST_INPUTS = 12
_READS = {"seen": "{} reads", "source": "{}'s code reads", "declared": "{} may have read"}


def reasons_of(recording: Recording, sources: Sources, act: Act) -> Iterator[Entry]:
    if act.run is None:
        return
    names, inputs = recording.catalog, Inputs(recording, sources, act, act.run)
    found, who = inputs.all(), names.system(act.system)
    yield from _trigger(recording, act, act.run)
    uses = Counter[object]()  # a component's many fields must not crowd out the rest
    for one in found[:_MOST_INPUTS]:
        entry = _read(recording, who, one)
        distance = entry.distance + uses[one.asked[1:3]] * (1 if one.known == "declared" else 0.25)
        uses[one.asked[1:3]] += 1
        lead = f"{'Perhaps too' if one.known == 'declared' else 'Too'} late for {who}"
        late = None if one.known == "term" else late_change(recording, one.asked, lead, act, inputs.rows)
        if late or one.known != "query":
            yield entry._replace(systems=act.systems, distance=distance)
        if late:
            yield late._replace(distance=distance)
        yield from dead_target(recording, one.asked)
    if len(found) > _MOST_INPUTS or not inputs.is_complete:
        yield Entry("note", f"{who} may have read more than is listed here.", act.run, distance=3)


def _read(recording: Recording, who: str, one: Input) -> Entry:
    asked, names = one.asked, recording.catalog
    value = asked.value(recording) if asked.field else None
    if one.known == "term":
        text = f"{state_of(recording, asked)}, which {who}'s query looks at."
        return Entry("condition", text, one.step, (), (asked,), asked, distance=2.5)
    if one.known == "query":
        text = f"When {who} runs a query, {state_of(recording, asked)}."
    elif value is None:
        text = f"When {who} looks for its {names.id(asked.id)}, {state_of(recording, asked)}."
    else:
        text = f"{_READS[one.known].format(who)} {asked.label(names)}, which is {asked.shown(names, value)}."
    return Entry(
        "input", text, one.step, (), (asked,), asked, value, 1.25 if one.known == "declared" else 0.75
    )


def late_change(
    recording: Recording, asked: Question, lead: str, reader: Act | None = None, rows: Sequence[int] = ()
) -> Entry | None:
    """Return the next change in the same frame, unless that is the reader's own result."""
    steps = range(asked.step + 1, frame_steps(recording, asked.step).stop)
    for touch in touches(recording, asked, steps, forward=True):
        if not touch.is_change or touch.what == "birth" or (asked.field and touch.what != "write"):
            continue
        entry, act = told(recording, asked, touch, "late")
        is_waiting = act.step <= asked.step
        is_same = reader and (act.run == reader.run or (act.system == reader.system and asked.entity in rows))
        if is_waiting or not is_same:
            waits = " Until then, its command waits in the queue." if is_waiting else ""
            return entry._replace(text=f"{lead}: {entry.text}{waits}", distance=0.25)
    return None


def dead_target(recording: Recording, asked: Question) -> Iterator[Entry]:
    """Yield an entry if the field holds an entity that is not alive."""
    if not (asked.field and asked.column(recording.catalog).holds_entity):
        return
    held = asked.value(recording)
    if isinstance(held, int) and held > 0 and not recording.rows_at(asked.step).index.is_alive(held):
        lead = Question(asked.step, held)
        yield Entry("note", f"{state_of(recording, lead)} by then.", leads=(lead,), distance=0.5)


def _trigger(recording: Recording, act: Act, run: int) -> Iterator[Entry]:
    event, names, cause = recording.event(run), recording.catalog, recording.cause_of(run)
    if not isinstance(event, ev.ObserverStarted):
        return
    happening = f"{event.why} of {names.id(event.id)} for {names.entity(event.entity)}"
    entry = Entry("input", f"{names.system(act.system)} runs on {happening}.", run, act.systems)
    if event.why == "OnAdd":
        yield entry._replace(leads=(Question(run, event.entity, event.id),))
    elif cause is not None and (behind := author_of(recording, cause, event.entity)).run is not None:
        text = f"{entry.text} {subject(names, behind)} has caused that."
        yield entry._replace(text=text, systems=act.systems + behind.systems, leads=(behind,))
    else:
        yield entry
