"""`ecstep inspect`: the fragmentation report of a world that flecs saved, as text or JSON."""

import json
import textwrap
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ecstep import EcsError
from ecstep.adapters.flecs.layouts import Layouts
from ecstep.adapters.flecs.notes import Progress
from ecstep.adapters.flecs.report import Outcome, Report, commonest_query, report
from ecstep.adapters.flecs.saved import SavedWorld
from ecstep.adapters.flecs.trace.fragmentation import read_frame
from ecstep.adapters.flecs.world.gc_pause import collector_paused
from ecstep.adapters.flecs.world.reading import read_world
from ecstep.narration.wording import counted, listed
from ecstep.query.cost import Cost

from ..problems import Problem, quoted
from ..sources.flecs_trace import FlecsTrace
from ..sources.flecs_world import switches_of
from ..sources.indexes import index_folder
from ..sources.kinds import scene_in
from ..sources.settings import Settings
from ..sources.trace import Trace
from ..views.tools import report as words
from .arguments import add_format, add_settings, scene_file
from .console import aligned, complain, printable, progress_line

_SWITCHES = ("hierarchy", "dont_fragment")
_WIDTH = 100


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("world", type=scene_file, help="a file from ecs_world_to_json, or a trace")
    parser.add_argument("--frame", type=int, metavar="N", help="of a trace; default: its last")
    parser.add_argument("--query", default="", metavar="Q", help="default: the commonest component")
    add_settings(parser, "hierarchy=parent, or dont_fragment=NAME,NAME")
    add_format(parser)


def _settings(given: list[tuple[str, str]]) -> Settings:
    for name, _ in given:
        if name not in _SWITCHES:
            raise Problem(f"A report has no setting called {quoted(name)}. It has {listed(_SWITCHES)}.")
    sparse = ",".join(value for name, value in given if name == "dont_fragment")
    return Settings.parse((), {**dict(given), "dont_fragment": sparse})


def _world_in(path: Path, frame: int | None, progress: Progress) -> SavedWorld:
    if isinstance(scene := scene_in(path, path.stem), FlecsTrace):
        return read_frame(path, frame, progress, index_folder())
    if isinstance(scene, Trace):
        raise EcsError(
            f"{path.name} is a trace of a {scene.engine} game. The report is about relationship pairs that "
            "split tables, and such a trace holds none. `ecstep check` looks for mistakes in it."
        )
    if frame is not None:
        raise EcsError(f"{path.name} is no trace, so it has no frames to choose from.")
    return read_world(path, progress)


def run(options: Namespace) -> int:
    try:
        settings = _settings(options.set)
        with progress_line() as progress, collector_paused():
            layouts = Layouts(_world_in(options.world, options.frame, progress))
            query = options.query.strip() or commonest_query(layouts.saved)
            result = report(layouts, switches_of(layouts, settings), query, progress)
    except EcsError as error:
        raise Problem(error.problem) from None
    for warning in result.warnings:
        complain(f"warning: {warning}")
    if options.format == "json":
        print(json.dumps(_facts(result), indent=1))
    else:
        print(printable("\n".join(_lines(options.world.name, result))))
    return 0


def _cost_facts(cost: Cost) -> dict[str, float]:
    return {
        "matched_tables": cost.tables,
        "callbacks": cost.callbacks,
        "rows": cost.rows,
        "rows_per_callback": round(cost.rows_per_callback, 2),
    }


def _outcome_facts(outcome: Outcome) -> dict[str, Any]:
    switches = {"hierarchy": outcome.switches.hierarchy, "dont_fragment": outcome.sparse_names}
    return {"settings": switches, "tables": outcome.tables, **_cost_facts(outcome.cost)}


def _facts(result: Report) -> dict[str, Any]:
    return {
        "query": result.query,
        "entities": result.entities,
        **_outcome_facts(result.now),
        "relationships": [
            {"name": one.kind.name, "tables_caused": one.tables_caused, "targets": one.targets}
            | {"entities": one.entities}
            for one in result.splitters
        ],
        "cures": [
            {
                "cure": cure.label,
                "relationship": cure.relationship or None,
                "possible_in_flecs": cure.is_possible,
                **_outcome_facts(cure),
                "costs": [
                    {"query": query, "before": _cost_facts(before), "after": _cost_facts(after)}
                    for query, before, after in cure.probes
                ],
            }
            for cure in result.cures
        ],
        "untried": result.untried,
        "not_carried_over": [
            {"kind": loss.name.lower(), "what": loss.value, "items": items}
            for loss, items in result.omissions
        ],
        "warnings": result.warnings,
    }


def _lines(file: str, result: Report) -> Iterator[str]:
    yield from _wrapped(f"{file}: {words.extent(result)} {words.switched(result)}".rstrip())
    yield from _wrapped(words.verdict(result))
    yield "\nWhat splits the tables"
    ranking = [
        (words.splitter_name(one), f"{one.tables_caused:,}", words.targets(one), f"{one.entities:,}")
        for one in result.splitters
    ]
    yield from _table(("", "tables caused", "targets", "entities"), ranking)
    yield f"\nThe query {result.query}: {counted(result.now.cost.rows, 'row')}"
    outcomes = [
        (
            one.label + (" *" if not one.is_possible else ""),
            f"{one.tables:,}",
            f"{one.cost.tables:,}",
            *words.calls(one.cost),
        )
        for one in (result.now, *result.cures)
    ]
    yield from _table(("", "tables", "matched", "callbacks", "rows each"), outcomes)
    for remark in words.remarks(result):
        yield from _wrapped(remark, "  ")
    if probed := [cure for cure in result.cures if cure.probes]:
        yield "\nWhat each cure costs a query on its relationship"
        probes = [
            (query, f"{before.rows:,}", *words.calls(before), *words.calls(after))
            for cure in probed
            for query, before, after in cure.probes
        ]
        yield from _table(("", "rows", "callbacks now", "rows each", "cured", "rows each"), probes)
        for price in words.prices(result):
            yield from _wrapped(price, "  ")
    yield "\nNot carried over"
    for what, items in words.omissions(result):
        yield from _wrapped(f"{what}{': ' if items else ''}{items}.", "  - ")


def _wrapped(text: str, lead: str = "") -> list[str]:
    return textwrap.wrap(
        text, _WIDTH, initial_indent=lead, subsequent_indent=" " * len(lead), break_on_hyphens=False
    )


def _table(head: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[str]:
    if not rows:
        yield "  Nothing: no type holds a pair."
        return
    cells = [[printable(cell).replace("\n", "\\n") for cell in row] for row in (head, *rows)]
    for line in aligned(cells, words=1):
        yield f"  {line}"
