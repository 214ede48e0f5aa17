"""The fragmentation report: what splits the tables, and what each cure would buy and cost."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from ...ecs.world import World
from ...events import ROOT
from ...events.ids import BUILT_IN, EVERY, ChildOf, Kind, ParentDepth
from ...events.terms import Term
from ...query.cost import Cost
from ...query.parser import parse
from ...query.spelling import escaped
from .layouts import Layouts, pair_query
from .notes import Omission, Progress, silent
from .ranking import Splitter, splitters
from .saved import SavedWorld
from .switches import Switches
from .vocabulary import NAME, NAME_TAG, is_built_in

MOST_CURES = 8  # each is a world to build


class Probe(NamedTuple):
    """A query on the cured relationship itself, which is where a cure has its price."""

    query: str
    before: Cost
    after: Cost


class Outcome(NamedTuple):
    label: str
    switches: Switches
    tables: int
    cost: Cost
    relationship: str = ""
    probes: tuple[Probe, ...] = ()
    is_possible: bool = True  # flecs does not let a game change the traits of its own relationships

    @property
    def sparse_names(self) -> list[str]:
        return sorted(self.switches.dont_fragment)


@dataclass
class Report:
    entities: int
    without_ids: int
    query: str
    splitters: list[Splitter]
    now: Outcome
    cures: list[Outcome]
    untried: list[str]  # relationships too far down the ranking to get a cure
    warnings: list[str]
    omissions: list[Omission]


def commonest_query(saved: SavedWorld) -> str:
    """The component that most entities have, for a user who has not typed a query yet."""
    holders = Counter[int]()
    for group in saved.groups:
        for kind, _ in group.ids:
            holders[kind] += len(group.entities)
    _, spec = max(
        enumerate(saved.kinds, len(BUILT_IN)),
        key=lambda kind: (holders[kind[0]] > 0, kind[1].role == "component", holders[kind[0]]),
    )
    name = NAME_TAG if spec.path == NAME else escaped(spec.name)
    return f"({name}, *)" if spec.role == "relationship" else name


def report(layouts: Layouts, switches: Switches, query: str, progress: Progress = silent) -> Report:
    saved, world = layouts.saved, layouts.world(switches, progress)
    core = world._core
    terms = parse(query, core.registry, core.names)
    progress("Ranking the relationships")
    ranking = splitters(core.storage, len(saved.stand_ins))
    now = Outcome("Now", switches, layouts.tables(switches), layouts.cost(switches, terms))
    curable = list(filter(_is_curable, ranking))
    # A large world is not kept beside the next, so all that is asked of one is asked in one go.
    questions = [_questions(layouts, world, switches, splitter) for splitter in curable[:MOST_CURES]]
    cures: list[Outcome] = []
    for splitter, asked_now in zip(curable, questions, strict=False):
        progress(f"Trying cure {len(cures) + 1} of {len(questions)}, for {splitter.kind.name}")
        cures.append(_cure(layouts, switches, splitter.kind, terms, asked_now))
    if len(possible := [cure.switches for cure in cures if cure.is_possible]) > 1:
        progress("Trying the cures together")
        together = Switches(
            "parent" if any(one.hierarchy == "parent" for one in possible) else "childof",
            frozenset().union(*(one.dont_fragment for one in possible)),
        )
        cures.append(
            Outcome("All together", together, layouts.tables(together), layouts.cost(together, terms))
        )
    asked = {kind for term in terms for kind, _ in term.ids}
    return Report(
        saved.entity_count,
        core.storage.tables[ROOT].count - len(saved.stand_ins),
        query,
        ranking,
        now,
        cures,
        [one.kind.name for one in curable[MOST_CURES:]],
        saved.warnings + [doubt for kind, doubt in saved.doubts if kind in asked],
        saved.omissions,
    )


def _is_curable(splitter: Splitter) -> bool:
    """It need not cause a table alone, since two relationships that go together mask each other."""
    kind = splitter.kind
    if not kind.is_relationship or kind.index == ParentDepth.index:
        return False
    return bool(splitter.tables_caused) or not is_built_in(kind.spec.path)


class _Question(NamedTuple):
    text: str
    terms: tuple[Term, ...]
    before: Cost


def _questions(layouts: Layouts, world: World, now: Switches, splitter: Splitter) -> list[_Question]:
    """The queries for a relationship's busiest target and for all of them, and what they cost uncured."""
    kind, busiest = splitter.kind, splitter.busiest_target
    questions = []
    for target, text in (busiest, escaped(world._core.names.path(busiest))), (EVERY, "*"):
        terms = pair_query(kind.index, target)
        questions.append(_Question(f"({escaped(kind.name)}, {text})", terms, layouts.cost(now, terms)))
    return questions


def _cure(
    layouts: Layouts, now: Switches, kind: Kind, terms: tuple[Term, ...], questions: list[_Question]
) -> Outcome:
    if kind.index == ChildOf.index:
        label, cured = "ChildOf to Parent", now._replace(hierarchy="parent")
    else:
        label = f"DontFragment on {kind.name}"
        cured = now._replace(dont_fragment=now.dont_fragment | {kind.name})
    probes = tuple(Probe(one.text, one.before, layouts.cost(cured, one.terms)) for one in questions)
    is_possible = not is_built_in(kind.spec.path)
    return Outcome(
        label, cured, layouts.tables(cured), layouts.cost(cured, terms), kind.name, probes, is_possible
    )
