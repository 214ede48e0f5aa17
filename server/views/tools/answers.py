"""The answers of the Why and Query tabs."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import islice

from ecstep import EcsError
from ecstep import events as ev
from ecstep.analysis.facts import names_at, term_text
from ecstep.analysis.why import Reason, why_entity
from ecstep.analysis.why_observer import why_observer
from ecstep.analysis.why_sync import why_sync
from ecstep.errors import suggestion
from ecstep.narration import wording
from ecstep.query.matching import Matcher
from ecstep.query.parser import parse
from ecstep.query.searching_match import SearchingMatch
from ecstep.query.terms_on_ids import failing_singletons
from ecstep.storage.names import Names, unnamed_label

from ...viewer.moment import Moment
from ...viewer.search import Search
from ...viewer.view_options import ViewOptions

MOST_CALLBACKS_COUNTED, MOST_CALLBACKS_SHOWN, MOST_NAMES = 20_000, 12, 8


@dataclass
class Why:
    sync: list[Reason]
    systems: list[str]
    system: str  # empty if the scene has none
    reasons: list[Reason]
    is_observer: bool


def why(moment: Moment, options: ViewOptions, entity: int) -> Why:
    """Unless the viewer has chosen a system, it is about the one that ran last."""
    systems, uses = {}, Counter[str]()
    for one in moment.catalog.systems:  # names may repeat
        uses[one.name] += 1
        systems[one.name if uses[one.name] == 1 else f"{one.name}~{uses[one.name]}"] = one
    labels = list(systems)
    openers = (section.opener for section in reversed(moment.sections) if section.first <= moment.step)
    latest = (labels[one.system] for one in openers if isinstance(one, ev.SystemStarted | ev.SystemSkipped))
    running = (
        labels[moment.state.observer.system] if moment.state.observer else next(latest, "".join(labels[:1]))
    )
    chosen = options["why-system"] if options["why-system"] in systems else running
    is_observer = bool(chosen) and systems[chosen].role != "system"
    explain = why_observer if is_observer else why_entity
    reasons = explain(moment.recording, moment.step, systems[chosen], entity) if chosen and entity else []
    return Why(why_sync(moment.recording, moment.step), labels, chosen, reasons, is_observer)


class _TypedNames(Names):
    """Lets a query name an entity as every other field does."""

    takes_numbers = True

    def __init__(self, moment: Moment) -> None:
        super().__init__(moment.state.storage)
        self.moment = moment
        self.lookups = 0

    def lookup(self, path: str, prefer_root: bool = False) -> int:
        self.lookups += 1
        living = Search(self.moment, path, f"query {self.lookups}").living
        if len(living) > 1:
            raise EcsError(
                f"{len(living):,} entities are called {path}. "
                f"Give a path such as Parent.{path}, or a number such as {unnamed_label(living[0])}."
            )
        return living[0] if living else 0

    def hint(self, name: str) -> str:
        if Search(self.moment, name, f"query {self.lookups}").entities:
            return " It is not alive at this step."
        return suggestion(name, self.moment.catalog.bearers)


@dataclass
class Matches:
    problem: str = ""
    summary: str = ""
    callbacks: list[tuple[str, str]] = field(default_factory=list)  # the table, and who is in the rows


def matches(moment: Moment, text: str) -> Matches:
    """Answered by the engine's own parser and matcher, on the storage at this step."""
    state, catalog = moment.state, moment.catalog
    if state.hole and moment.step + 1 < len(moment.recording):
        state = moment.recording.state_at(moment.step + 1)  # no query ever sees a table with a hole
    storage = state.storage
    # In a world from flecs, a query follows flecs's own rules for paths.
    names = names_at(storage, catalog) if catalog.registry.imported else _TypedNames(moment)
    try:
        matcher = Matcher(parse(text, catalog.registry, names), storage)
    except EcsError as error:
        return Matches(error.problem)
    if missing := failing_singletons(matcher.singletons, storage):
        return Matches(
            summary=f"No callback: the term {term_text(catalog, missing[0])} fails on its singleton"
        )
    if matcher.singletons and not matcher.terms:
        return Matches(summary="1 callback with no rows, as the query has only singletons")
    candidates = filter(None, map(matcher.match, storage.tables.values()))
    tables = [one for one in candidates if not isinstance(one, SearchingMatch) or any(one.runs())]
    runs = list(
        islice(((match.table, *run) for match in tables for run in match.runs()), MOST_CALLBACKS_COUNTED)
    )
    rows = wording.counted(sum(stop - start for _, start, stop, _ in runs), "row")
    least = "At least " if len(runs) == MOST_CALLBACKS_COUNTED else ""
    result = Matches(
        summary=(
            f"{least}{rows} in {wording.counted(len(runs), 'callback')}, "
            f"from {wording.counted(len(tables), 'matching table')}"
        )
    )
    for table, start, stop, _ in runs[:MOST_CALLBACKS_SHOWN]:
        who = ", ".join(map(catalog.entity, table.entities[start : min(stop, start + MOST_NAMES)].tolist()))
        more = f" and {stop - start - MOST_NAMES:,} more" if stop - start > MOST_NAMES else ""
        result.callbacks.append((wording.store(catalog, table.id), who + more))
    return result
