"""What stands under the name of a row: a system's access, why it was skipped, or a sync point's effects."""

from collections import defaultdict
from typing import NamedTuple, TypeAlias

import numpy as np

from ecstep import events as ev
from ecstep.analysis.activity import commands_applied
from ecstep.events.ids import NO_ID, Id
from ecstep.narration import wording
from ecstep.query.access import readable, writable
from ecstep.recording.catalog import Catalog
from ecstep.recording.sections import Section

from ...viewer.engine_parts import engine_parts
from ...viewer.moment import Moment
from ..things import things_at

_MOST_NAMED = 3
_Command: TypeAlias = ev.Command | ev.BulkCommand


class Detail(NamedTuple):
    lead: str
    text: str
    step: int | None = None


def access_of(catalog: Catalog, system: ev.SystemDeclared) -> list[Detail]:
    if system.any_access == "inout":
        return [Detail("can write anything", "")]
    written = writable(system.all_terms)
    read = [id_ for id_ in readable(system.all_terms) if id_ not in written]
    texts = {
        "writes": _few(catalog, written),
        "reads": "anything" if system.any_access else _few(catalog, read),
    }
    return [Detail(lead, text) for lead, text in texts.items() if text]


def why_skipped(skip: ev.SystemSkipped) -> list[Detail]:
    if not skip.reason:
        return []
    return [Detail("", f"{skip.reason} is false" if skip.why == "condition" else skip.reason)]


def effects_at(moment: Moment, sync: Section) -> list[Detail]:
    """Return one for each system whose commands have changed something."""
    catalog, firsts = moment.catalog, dict[int, int]()
    commands = defaultdict[int, dict[tuple[str, bool], list[_Command]]](dict)
    for step, command in commands_applied(moment.recording, sync):
        if (
            moment.folds_engine
            and command.op == "set"
            and command.id[0] not in engine_parts(catalog).kinds_of_game
        ):
            continue
        firsts.setdefault(command.system, step)
        sort = wording.verb(catalog, command), wording.is_resource(catalog, command.id)
        commands[command.system].setdefault(sort, []).append(command)
    return [
        Detail(
            f"{catalog.system(system)}:",
            "; ".join(
                _effect(Moment(moment.run, sync.first, is_guests=moment.is_guests), verb, alike)
                for (verb, _), alike in commands[system].items()
            ),
            step,
        )
        for system, step in firsts.items()
    ]


def _effect(before: Moment, verb: str, commands: list[_Command]) -> str:
    entities = np.unique(
        np.hstack([one.entity if isinstance(one, ev.Command) else one.entities for one in commands])
    )
    who = (
        things_at(before).label(entities.item())
        if len(entities) == 1
        else wording.counted(len(entities), "entity", "entities")
    )
    what = _few(before.catalog, [one.id for one in commands if one.id != NO_ID])
    if not what:
        return f"{verb} {who}"
    return f"{verb} {what}" + ("" if wording.is_resource(before.catalog, commands[0].id) else f" for {who}")


def _few(catalog: Catalog, ids: list[Id]) -> str:
    """The engine's own come last, so that they are the ones to be left out."""
    ranked = sorted(dict.fromkeys(ids), key=lambda id_: catalog.spec(id_).of_engine)
    return wording.listed([catalog.id(one) for one in ranked], _MOST_NAMED) if ids else ""
