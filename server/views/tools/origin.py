"""The Origin view of the selected entity: a tree, of which only the open entries are worked out."""

import re
from collections.abc import Container
from dataclasses import dataclass, field
from typing import NamedTuple

from ecstep import EcsError
from ecstep.analysis.origin.answers import Origin
from ecstep.analysis.origin.question import Entry, Question, frame_name, frame_steps, question_about
from ecstep.analysis.origin.sentences import state_of

from ...viewer.lookup import Lookup
from ...viewer.moment import Moment
from ...viewer.origin import asked_at, open_entries, step_at
from ...viewer.view_options import ViewOptions
from .cure import CureForm, cure_form
from .subject import Subject

_MOST_SUGGESTIONS = 200
_LEAD = re.compile(r"((?:Too|Perhaps too) late for .*?|Overwritten|Before that|Last change|Afterwards): ")
_PLACE = re.compile(r" \(([^()]+:[0-9]+)\)")


class Branch(NamedTuple):
    entry: Entry
    path: str
    lead: str  # such as "Overwritten"
    text: str
    place: str  # the file and the line
    children: "list[Branch] | None"  # None while it is closed
    is_first_of_role: bool = False


@dataclass
class OriginTab:
    subject: Subject
    what: str
    suggestions: list[str] = field(default_factory=list)
    problem: str = ""
    question: Question | None = None
    state: str = ""
    when: str = ""
    branches: list[Branch] = field(default_factory=list)
    cure: CureForm | None = None


def origin_tab(moment: Moment, options: ViewOptions, about: Subject) -> OriginTab:
    tab, recording = OriginTab(about, options["origin-of"] or options["inspect-field"]), moment.recording
    if not about.entity:
        return tab
    anchor = asked_at(options)
    step = step_at(recording.outline, anchor) if anchor else moment.step
    if step is None:
        tab.problem = "This run does not have the frame that was asked about."
        return tab
    tab.suggestions = _suggestions(moment, step, about.entity)
    try:
        asked = tab.question = question_about(recording, step, about.entity, tab.what, Lookup(moment).find)
    except EcsError as error:
        tab.problem = error.problem
        return tab
    tab.state, tab.when = state_of(recording, asked), frame_name(recording, step)
    version = asked, frame_steps(recording, step).stop
    origin, known = moment.remember("origin", version, lambda: (Origin(recording), dict[str, list[Entry]]()))
    tab.branches = _Tree(origin, asked, known, open_entries(options)).branches("", None)
    tab.cure = cure_form(moment, asked)
    return tab


class _Tree(NamedTuple):
    origin: Origin
    asked: Question
    known: dict[str, list[Entry]]  # by the path of the entry above them
    opened: Container[str]

    def branches(self, path: str, above: Entry | None) -> list[Branch]:
        known = self.known
        if path not in known:
            known[path] = self.origin.under(above) if above else self.origin.answer(self.asked)
        branches, roles = [], set()
        for place, entry in enumerate(known[path]):
            own = f"{path}.{place}".lstrip(".")
            children = self.branches(own, entry) if own in self.opened and entry.leads else None
            branches.append(_branch(entry, own, children)._replace(is_first_of_role=entry.role not in roles))
            roles.add(entry.role)
        return branches


def _branch(entry: Entry, path: str, children: list[Branch] | None) -> Branch:
    lead, place = _LEAD.match(entry.text), _PLACE.search(entry.text)
    text = _PLACE.sub("", entry.text[lead.end() if lead else 0 :], count=1)
    return Branch(entry, path, lead[1] if lead else "", text, place[1] if place else "", children)


def _suggestions(moment: Moment, step: int, entity: int) -> list[str]:
    """Its own fields and ids come first, and then the ids that it lacks."""
    names, storage = moment.catalog, moment.recording.rows_at(step)
    registry = names.registry
    ids = sorted(storage.ids_of(entity), key=registry.rank) if storage.index.is_alive(entity) else []
    ids.sort(key=lambda id_: registry.kinds[id_[0]].spec.of_engine)
    fields = [
        names.field(id_, name)
        for id_ in ids
        for name, one in registry.fields_of(id_).items()
        if not one.may_be_padding
    ]
    found = dict.fromkeys([*fields, *map(names.id, ids), *(kind.name for kind in registry.editable)])
    return [*found][:_MOST_SUGGESTIONS]
