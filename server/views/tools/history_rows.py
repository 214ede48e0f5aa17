"""The rows of the History tab."""

import re
from typing import NamedTuple

import numpy as np

from ecstep import events as ev
from ecstep.analysis.field_names import NamedField
from ecstep.analysis.history import EntitySet, Mention, describe, mentions
from ecstep.analysis.origin.authors import author_of
from ecstep.events.fields import Array
from ecstep.events.ids import Id
from ecstep.narration import wording
from ecstep.narration.dialect import dialect
from ecstep.recording.recording import Recording
from ecstep.storage.inheritance import inherited, owner_of

from ...viewer.lookup import Lookup
from ...viewer.moment import Moment
from ...viewer.search import left_out
from ...viewer.trail import STEP, position_in, trail
from ...viewer.value_history import Turn, ValueHistory

MOST_ENTRIES = 60
_BATCHES = ev.BatchGathered | ev.BatchFolded | ev.QueueSwept  # their moves stem from several lines
_TURNS = _BATCHES | ev.CommandApplied | ev.CommandFolded | ev.CommandDropped | ev.BulkApplied
_MOVES = ev.RowMoved | ev.RowsMoved | ev.SparseInserted | ev.SparseRemoved | ev.ChildLinked | ev.ChildUnlinked
_MOVES_OR_FOLDED = _MOVES | ev.CommandFolded
_MAY_ADD = ev.with_effect("changes ids") - {ev.EntityDeleted, ev.EntitiesDeleted, ev.SparseRemoved}


class Row(NamedTuple):
    step: int
    text: str
    frame: int
    who: str
    is_latest: bool  # of those up to the current step


class History(NamedTuple):
    rows: list[Row | str]  # a text says what is left out at that place
    folded: int  # the writes that change nothing
    fields: list[str]  # all that the entity is seen to have
    share: float  # of the run that has been searched


class _Entries(NamedTuple):
    steps: Array
    direct: Array  # the rest are moves that change the value, and steps that are about a base
    folded: int


class _Search:
    """It judges each step while its page is at hand, so that the list reads only the steps that it shows."""

    def __init__(self, recording: Recording, entity: int, named: NamedField | None) -> None:
        catalog = recording.catalog
        self._recording, self._wanted = recording, EntitySet(frozenset({entity}))
        self._label = (
            catalog.label(catalog.registry.fields_of(_id_of(named))[named.field.whole.name]) if named else ""
        )
        self._is_part = bool(named and named.field is not named.field.whole)
        self.fields: dict[str, int] = {}  # each with the first step that mentions it

    def __call__(self, steps: range) -> Array:
        recording, label = self._recording, self._label
        found = mentions(recording, self._wanted, steps.start, steps.stop)
        for one in found:
            for field in one.fields or ():
                self.fields[field] = min(one.step, self.fields.get(field, one.step))
        found = [
            one
            for one in found
            if one.is_history and (not label or one.fields is None or label in one.fields)
        ]
        if recording.catalog.holds("access"):
            found = [one for one in found if not _is_echo(recording.event(one.step))]
        if self._is_part:  # a write to the whole is listed only if it is one of the part's turns
            found = [one for one in found if not isinstance(recording.event(one.step), ev.Write)]
        writes, commands = _idle(recording, found, label)
        if label:  # a move carries the value along, unless it is one of the turns
            found = [one for one in found if not isinstance(recording.event(one.step), _MOVES_OR_FOLDED)]
        records = [(one.step, one.step in writes, one.step in commands) for one in found]
        return np.array(records, [STEP, ("is_idle_write", bool), ("is_idle_command", bool)])


def _is_echo(event: ev.Event) -> bool:
    """Commands that are known only by their effects say nothing that the effects do not."""
    has_value = isinstance(event, ev.EffectLanded) and bool(event.command.values)
    return has_value or isinstance(event, ev.EffectExpected | ev.EffectsExpected)


def entity_history(
    moment: Moment,
    entity: int,
    stop: int,
    named: NamedField | None = None,
    values: ValueHistory | None = None,
    shows_idle: bool = False,
) -> History:
    """List the entries around the current step, and the creation and deletion however far away they are."""
    recording = moment.recording
    found = trail(moment, ("steps", entity, named), _Search(recording, entity, named), stop)
    searched = range(found.searched.start, min(found.searched.stop, stop))
    entries = moment.remember(
        "history",
        (entity, named, shows_idle, searched, values and (values.start.step, values.stop)),
        lambda: _entries(found.before(stop), values, shows_idle),
    )
    steps = entries.steps
    start = max(0, min(position_in(steps, moment.step + 1) - MOST_ENTRIES // 2, len(steps) - MOST_ENTRIES))
    shown = steps[start : start + MOST_ENTRIES].tolist()
    created, deleted = Lookup(moment).life(entity)
    ends = {step for step in (created, deleted) if step is not None and step < stop}
    listed = sorted({*shown, *ends})
    latest = max((step for step in listed if step <= moment.step), default=None)
    known: dict[int, Row] = moment.remember("history rows", (entity, named), dict)
    rows: list[Row | str] = []
    for step in listed:
        row = known.get(step) or _row(
            moment, entity, step, named, None if _holds(entries.direct, step) else values and values.at(step)
        )
        rows.append(row._replace(is_latest=step == latest))
    known.clear()
    known.update((row.step, row) for row in rows if isinstance(row, Row))
    unshown = [step for step in ends if step in searched and step not in shown]
    earlier = start - sum(step < shown[0] for step in unshown) if shown else 0
    later = len(steps) - start - len(shown) - sum(step > shown[-1] for step in unshown) if shown else 0
    is_deleted = deleted in ends and deleted not in shown
    if note := _later_note(recording, later, searched, min(stop, deleted or stop)):
        rows.insert(len(rows) - is_deleted, note)
    if note := left_out(moment, searched.start, created, earlier, "entry is", "entries are"):
        rows.insert(int(created in ends), note)
    nothing = f"Nothing happens to it up to the end of frame {recording.outline.frame_at(stop - 1):,}."
    rows = [*(rows or [nothing]), *([] if named else _inheritance_note(moment, entity))]
    fields = _fields(moment, entity, [field for field, first in found.search.fields.items() if first < stop])
    return History(rows, entries.folded, fields, min(found.share_before(stop), values.share if values else 1))


def _entries(found: Array, values: ValueHistory | None, shows_idle: bool) -> _Entries:
    direct = (found if shows_idle else found[~(found["is_idle_write"] | found["is_idle_command"])])["step"]
    steps = np.sort(np.concatenate([direct, values.turns["step"]]), kind="stable") if values else direct
    is_repeated = np.diff(steps, prepend=-1) == 0
    return _Entries(steps[~is_repeated], direct, int(found["is_idle_write"].sum()))


def _holds(steps: Array, step: int) -> bool:
    return position_in(steps, step) < position_in(steps, step + 1)


def _idle(recording: Recording, found: list[Mention], label: str) -> tuple[set[int], set[int]]:
    """Return the steps of the writes that change nothing, and those of the commands that they leave behind.

    A component's first write is not one of them, even if it sets the zeros that were there.
    """
    writes, commands, waiting, added_until = set[int](), set[int](), set[int](), 0
    for one in found:
        event = recording.event(one.step)
        if type(event) in _MAY_ADD:
            added_until = recording.outline.section_at(one.step).stop
        elif one.kept and (label in one.kept or one.kept == one.fields):
            if one.step >= added_until or isinstance(event, ev.CellWritten):
                writes.add(one.step)
        elif isinstance(event, ev.Enqueued):
            waiting.discard(event.command.number)
            if event.command.written and one.step - 1 in writes:
                waiting.add(event.command.number)
                commands.add(one.step)
        elif isinstance(event, ev.CommandApplied | ev.CommandFolded) and event.command.number in waiting:
            waiting.remove(event.command.number)
            commands.add(one.step)
    return writes, commands


def _id_of(named: NamedField) -> Id:
    return named.kind, min(named.targets or {0})


def _inherited(moment: Moment, entity: int) -> dict[Id, int]:
    """Return the ids with values that the entity shares at this step, each with its base."""
    storage = moment.state.storage
    shared = inherited(storage, storage.ids_of(entity)) if storage.index.is_alive(entity) else {}
    return {id_: base for id_, base in shared.items() if storage.registry.fields_of(id_)}


def _fields(moment: Moment, entity: int, mentioned: list[str]) -> list[str]:
    storage, catalog = moment.state.storage, moment.catalog
    ids = [*storage.ids_of(entity), *_inherited(moment, entity)] if storage.index.is_alive(entity) else []
    fields = [field for id_ in ids for field in catalog.registry.fields_of(id_).values()]
    padding = {catalog.label(field) for field in fields if field.may_be_padding}
    engines = {kind.name for kind in catalog.registry.kinds if kind.spec.of_engine}
    labels = {*map(catalog.label, fields), *mentioned} - padding
    return sorted(labels, key=lambda label: (label.partition(".")[0] in engines, _in_order(label)))


def _in_order(label: str) -> list[str]:
    """So that d2 comes before d10."""
    return [part.zfill(8) if part.isdigit() else part for part in re.split(r"([0-9]+)", label)]


def _inheritance_note(moment: Moment, entity: int) -> list[str]:
    catalog = moment.catalog
    shared = [
        f"{catalog.id(id_)} from {catalog.entity(base)}" for id_, base in _inherited(moment, entity).items()
    ]
    return (
        [f"It inherits {wording.listed(shared)}. Choose such a field to see its changes."] if shared else []
    )


def _row(moment: Moment, entity: int, step: int, named: NamedField | None, turn: Turn | None) -> Row:
    """`turn` is given where the step's own words would not tell what becomes of the value."""
    recording, catalog = moment.recording, moment.catalog
    if not (turn and named):
        text, event = describe(recording, step, entity), recording.event(step)
        if named and isinstance(event, ev.CellWritten | ev.ColumnWritten):
            text = text.removeprefix(f"{catalog.entity(entity)} ")  # so that the row fits one line
        elif named and isinstance(event, ev.ValueSet) and _replaces(event, named):
            name = named.field.name
            change = wording.field_change(catalog, event.id, name, event.old[name], event.new[name])
            text = f"{catalog.field(event.id, name)} {' → '.join(change)}"
        return Row(step, text, *_origin(moment, step), False)
    id_, name, storage = _id_of(named), named.field.name, recording.state_at(step).storage
    if turn.old is None or turn.new is None:
        old, new = (
            "nothing" if value is None else wording.field_value(catalog, id_, name, value)
            for value in (turn.old, turn.new)
        )
    else:
        old, new = wording.field_change(catalog, id_, name, turn.old, turn.new)
    owner = 0 if turn.new is None else owner_of(storage, entity, id_)
    source = f", inherited from {catalog.entity(owner)}" if owner not in (0, entity) else ""
    text = f"{catalog.field(id_, name)} {old} → {new}{source}"
    return Row(step, text, *_origin(moment, step), False)


def _replaces(event: ev.ValueSet, named: NamedField) -> bool:
    """The zero that a new component comes with is not worth showing."""
    name = named.field.name
    return named.covers(event.id) and name in event.new and bool(event.old[name])


def _later_note(recording: Recording, count: int, searched: range, stop: int) -> str:
    sentences = (
        [f"{wording.counted(count, 'later entry is', 'later entries are')} left out."] if count else []
    )
    if searched.stop < stop:
        frame = recording.outline.frame_at(searched.stop - 1)
        sentences.append(f"Frames after {frame:,} were not searched yet.")
    return " ".join(sentences)


def _is_agent(event: ev.Event) -> bool:
    is_refused_at_once = isinstance(event, ev.CommandDropped) and not event.command.number
    return isinstance(event, ev.ObserverStarted | _TURNS) and not is_refused_at_once


def _origin(moment: Moment, step: int) -> tuple[int, str]:
    """Return a step's frame, and who made it happen."""
    recording, catalog = moment.recording, moment.catalog
    section, event = recording.outline.section_at(step), recording.event(step)
    causes, first = [event], step
    while (cause := recording.cause_of(step)) is not None and cause >= section.first:
        causes.append(recording.event(step := cause))
    # The nearest cause decides, since a merge runs observers and an observer's commands are merged.
    agent = next((one for one in causes if _is_agent(one)), section.opener)
    if isinstance(agent, ev.ObserverStarted | ev.SystemStarted):
        is_shared_out = isinstance(agent, ev.SystemStarted) and agent.workers > 1
        worker = f" on worker {event.stage}" if is_shared_out else ""
        return section.frame, wording.at(catalog, agent.system, event.site) + worker
    if isinstance(agent, ev.SyncPoint | _TURNS):
        is_of_many = isinstance(agent, _BATCHES) and not isinstance(event, ev.ValueSet | ev.ColumnWritten)
        line = "" if is_of_many else wording.place(catalog, event.site)
        if catalog.holds("access") and (author := author_of(recording, first)).systems:
            return section.frame, f"a command of {wording.at(catalog, author.system, event.site)}"
        merge = f"the {dialect(catalog).merge}"
        return section.frame, f"{merge} ({line})" if line else merge
    is_known = event.site or isinstance(causes[-1], ev.Edited)
    return section.frame, wording.at(catalog, ev.NO_SYSTEM, event.site) if is_known else ""
