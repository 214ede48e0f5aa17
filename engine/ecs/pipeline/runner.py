"""Run one system: a callback for each table that its query matches, or each part of one."""

from collections.abc import Iterator

from ... import events as ev
from ...errors import EcsError, running_system
from ...query.matching import Run, TableMatch
from ...storage.table import Table
from ..commands.stage import Stage
from ..handles.iterator import Iter
from ..recorder import NO_TABLE, Tracer
from .failures import explain
from .system import System

# An immediate system may visit this many rows in tables of its own making, plus ten for each entity.
SELF_FED_ROWS = 10_000


class SystemRunner:
    def __init__(self, stage: Stage, system: System) -> None:
        self.stage = stage
        self.system = system
        self._iters: dict[Table, Iter] = {}  # views are worth keeping while a table's size stays

    def run(self, woken: bool) -> None:
        stage, system = self.stage, self.system
        stage.in_system, stage.deferring = True, not system.immediate
        stage.queue.system = system.number
        token = running_system.set(system.name)
        try:
            if tracer := stage.storage.tracer:
                self._run_traced(tracer, woken)
            elif system.immediate or not system.query.matcher.terms:
                for table, (start, stop, pairs), _ in self._callbacks():
                    system.callback(Iter(stage, system.query, table, start, stop, pairs))
            else:
                self._run_staged()
        except EcsError:
            raise
        except Exception as error:
            raise explain(error, system, stage.registry) from error
        finally:
            running_system.reset(token)
            stage.in_system = stage.deferring = False

    def _run_staged(self) -> None:
        """The hot loop. Tables stand still here, so it needs none of the care of `_callbacks`."""
        stage, query, callback, iters = self.stage, self.system.query, self.system.callback, self._iters
        if len(iters) > len(query.matches):
            iters.clear()
        for match in query.matches:
            table = match.table
            if not table.count:
                continue
            if match.whole:
                it = iters.get(table)
                if it is None or it._stop != table.count or it._entities is not table.entities:
                    it = iters[table] = Iter(stage, query, table, 0, table.count, match.pairs[0])
                callback(it)
            else:
                for start, stop, pairs in match.runs():
                    callback(Iter(stage, query, table, start, stop, pairs))

    def _callbacks(self) -> Iterator[tuple[Table, Run, TableMatch | None]]:
        """Tables are read as the iteration reaches them, new ones included."""
        query, graph = self.system.query, self.stage.graph
        if not query.matcher.terms:
            yield graph.root, (0, 0, ()), None
        last_old_table = graph.created
        allowance = SELF_FED_ROWS + 10 * len(self.stage.index)
        for match in query.matches:
            for run in match.runs():
                if match.table.id > last_old_table:
                    allowance -= run[1] - run[0]
                    if allowance < 0:
                        raise self._runaway_error()
                yield match.table, run, match

    def _runaway_error(self) -> EcsError:
        return EcsError(
            "This immediate system keeps making new rows that its own query matches, so it would never "
            "finish. Make it staged, or keep the new rows out of its query with a tag.",
            self.system.origin,
        )

    def _run_traced(self, tracer: Tracer, woken: bool) -> None:
        system, site, started = self.system, self.system.site(tracer), False
        tracer.met_in.clear()
        for table, (start, stop, pairs), match in self._callbacks():
            if not started:
                started = True
                filled = sum(bool(one.table.count and one.table.type) for one in system.query.matches)
                tracer.emit(ev.SystemStarted(site, system.number, system.query.table_count, filled, woken))
            checked = tuple([id_ for term in match.row_terms for id_ in term.ids]) if match else ()
            tracer.emit(
                ev.CallbackStarted(site, system.number, table.id, start, stop - start, pairs, checked)
            )
            tracer.enter(table.id)
            try:
                system.callback(Iter(self.stage, system.query, table, start, stop, pairs))
            finally:
                tracer.site = site
                tracer.watches.close()
                tracer.enter(NO_TABLE)
        if not started:
            tracer.emit(ev.SystemSkipped(site, system.number, "no-rows", system.query.table_count))

    def report_inactive(self) -> None:
        if tracer := self.stage.storage.tracer:
            tracer.emit(ev.SystemSkipped(self.system.site(tracer), self.system.number, "inactive", 0))
