"""The column writes that miss their entity, because rows have moved since the view was taken."""

from collections.abc import Iterable

import numpy as np

from ... import events as ev
from ...events.fields import Array
from ...narration import wording
from .frame import Act, ColumnWrite, Frame


def is_lost(write: ColumnWrite) -> bool:
    return bool(write.lost if isinstance(write, ev.CellWritten) else write.stale or write.reallocated)


def _owners_at(frame: Frame, step: int, store: int, rows: Array) -> Array:
    """Return who had these rows, or 0 for a row that did not exist."""
    owners = np.zeros(len(rows), ev.ENTITY)
    if found := frame.recording.state_at(step).storage.store(store):
        owners[rows < found.count] = found.entities[rows[rows < found.count]]
    return owners


def lost_to(frame: Frame, act: Act, write: ColumnWrite) -> list[int]:
    """Return the entities whose former rows got a lost write. For a whole column, some may not be known."""
    if isinstance(write, ev.CellWritten):
        return [write.entity]
    rows = write.rows if write.reallocated else write.rows[-write.stale :]
    owners = _owners_at(frame, act.place.callback_step or act.place.section.first, write.store, rows)
    if not owners.all():  # the rows are newer than that
        owners = _owners_at(frame, _last_step_with(frame, act, write.store, int(rows[-1])), write.store, rows)
    return [one for one in owners.tolist() if one]


def _last_step_with(frame: Frame, act: Act, store: int, row: int) -> int:
    """Go back over the entities that have left the table, until it has this row again."""
    found, step = frame.storage_at(act).store(store), act.step
    count = found.count if found else 0
    while count <= row and step > act.place.section.first:
        match frame.recording.event(step):
            case ev.RowMoved(source=table) | ev.EntityDeleted(table=table) if table == store:
                count += 1
        step -= 1
    return step


def where_it_went(frame: Frame, act: Act, write: ColumnWrite) -> str:
    """Such as `Ship's former row, in arrays from before the table grew`."""
    names, owners = frame.recording.catalog, lost_to(frame, act, write)
    is_moved = write.lost == "reallocated" if isinstance(write, ev.CellWritten) else write.reallocated
    if len(owners) == 1:
        rows = f"{names.entity(owners[0])}'s old row"
    else:
        rows = f"the old rows of {wording.listed([*map(names.entity, owners)])}" if owners else "old rows"
    where = "in arrays that the table has since replaced" if is_moved else "past the end of the table"
    return f"{rows}, {where}"


def whose_rows(frame: Frame, acts: Iterable[Act], store: int, since: int = 0) -> str:
    """Say who got the first write that is lost, and the first to a row that has changed hands.

    That counts from the step `since`, or else from the start of the write's callback.
    """
    names, lost, strayed = frame.recording.catalog, "", ""
    for act in acts:
        write = act.event
        if not isinstance(write, ColumnWrite) or write.store != store or (lost and strayed):
            continue
        place = wording.place(names, write.site)
        subject = (
            f" The write to {names.field(write.id, write.field)}{f' at {place}' if place else ''} goes to"
        )
        if is_lost(write) and not lost:
            lost = f"{subject} {where_it_went(frame, act, write)}."
        if isinstance(write, ev.CellWritten):
            got, rows = np.array([] if write.lost else [write.entity], ev.ENTITY), np.array([write.row])
        else:
            got, rows = frame.entities_written(act, write), write.rows
        had = _owners_at(frame, since or act.place.callback_step, store, rows[: len(got)])
        if not strayed and len(changed := np.flatnonzero((had != got) & (had != 0))):
            new, old = (names.entity(int(owners[changed[0]])) for owners in (got, had))
            strayed = f"{subject} {new}'s row, which was {old}'s before."
    return strayed + lost
