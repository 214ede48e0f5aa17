"""What stands under the name of a row: a system's access, why it was skipped, or a sync point's effects."""

from collections import Counter
from itertools import chain
from typing import NamedTuple

from ecstep import events as ev
from ecstep.analysis.activity import commands_applied
from ecstep.narration import wording
from ecstep.recording.catalog import Catalog
from ecstep.recording.recording import Recording
from ecstep.recording.sections import Section

_MOST_NAMED = 4


class Detail(NamedTuple):
    lead: str
    text: str
    step: int | None = None


def access_of(catalog: Catalog, system: ev.SystemDeclared) -> list[Detail]:
    """The engine's own components come last, so that they are the ones to be left out."""
    terms, kinds = [*chain(*system.queries), *system.resources], catalog.registry.kinds

    def named(*accesses: str) -> list[str]:
        ids = dict.fromkeys(id_ for one in terms if one.access in accesses for id_ in one.ids)
        anything = ["anything"] if system.any_access in accesses else []
        return anything or [
            catalog.id(one) for one in sorted(ids, key=lambda id_: kinds[id_[0]].spec.of_engine)
        ]

    written = named("out", "inout")
    read = [] if system.any_access == "inout" else [one for one in named("in") if one not in written]
    return [Detail(lead, _few(names)) for lead, names in (("writes", written), ("reads", read)) if names]


def why_skipped(skip: ev.SystemSkipped) -> list[Detail]:
    if not skip.reason:
        return []
    return [Detail("", f"{skip.reason} is false" if skip.why == "condition" else skip.reason)]


def effects_at(recording: Recording, sync: Section) -> list[Detail]:
    """Return one for each system whose commands have changed something."""
    catalog, found = recording.catalog, dict[int, tuple[int, Counter[str]]]()
    for step, command in commands_applied(recording, sync):
        actions = found.setdefault(command.system, (step, Counter()))[1]
        actions[wording.action(catalog, command)] += ev.size_of(command)
    return [
        Detail(
            f"{catalog.system(system)}:",
            _few([action if count == 1 else f"{action} ({count:,})" for action, count in actions.items()]),
            step,
        )
        for system, (step, actions) in found.items()
    ]


def _few(names: list[str]) -> str:
    return wording.listed(names, _MOST_NAMED)
