"""Whether what one system writes can go into a later change, as in any loop of a simulation."""

from typing import TypeAlias

import numpy as np

from .... import events as ev
from ....events.ids import Id
from ..row_tests import lineage
from .turns import Change, Turn, Turns

_Values: TypeAlias = set[tuple[Id, int]]  # each is an id in a table
_ANYWHERE = -1  # in place of the table, for a resource and for what a command brings


def feeds(reader: Turn, writer: Turn, change: Change, answer: Change) -> bool:
    """The rows of a query that can write are taken to depend only on themselves and their ancestors.

    It is a loop too if the writer carries out the reader's answer, as when it moves both prey and hunter.
    """
    answered = np.array([answer.entity], ev.ENTITY)
    if reader.system.of_engine:
        return bool(len(writer.usable(answer.id, answered)))
    reached = _outputs(reader)
    for turn in reader.frame.derived(Turns).between(reader, writer):
        reached |= _passed_on(turn, reached)
    entities = np.append(
        lineage(writer.rows, change.entity), np.intersect1d(answered, writer.changed(change.id))
    )
    tables = writer.tables_of(entities).tolist()
    return any((change.id, table) in _passed_on(writer, reached) for table in (_ANYWHERE, *tables))


def _outputs(turn: Turn) -> _Values:
    """What it can write. A query for one id on any entity counts only where it has written."""
    found = {(id_, _ANYWHERE) for id_ in (*turn.resources.writable, *(one.id for one in turn.commands))}
    for terms, (use, tables) in zip(turn.system.queries, turn.queries, strict=True):
        for id_ in use.writable:
            its = turn.tables_of(turn.changed(id_)).tolist() if len(terms) == 1 and turn.writes else tables
            found |= {(id_, table) for table in its}
    return found


def _passed_on(turn: Turn, reached: _Values) -> _Values:
    if turn.ids.isdisjoint(id_ for id_, _ in reached):
        return set()
    if any((id_, _ANYWHERE) in reached for id_ in turn.resources.ids):
        return _outputs(turn)
    found: _Values = set()
    for use, tables in turn.queries:
        hit = {one for one in tables for id_ in use.ids if {(id_, one), (id_, _ANYWHERE)} & reached}
        if hit and not use.writable and not turn.system.of_engine:
            return _outputs(turn)
        found |= {(id_, table) for id_ in use.writable for table in hit}
        found |= {(id_, _ANYWHERE) for id_ in turn.resources.writable if hit}
    return found
