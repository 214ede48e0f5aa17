"""Run one system: a callback for each table that its query matches, or each part of one."""

from collections.abc import Callable, Iterator
from typing import Any

from ... import events as ev
from ...errors import EcsError, running_system
from ...events.terms import Term
from ...query.table_match import Run, TableMatch
from ...storage.listener import NO_TABLE
from ...storage.table import Table
from ..core import Core
from ..handles.iterator import Iter
from ..recorder import Recorder
from .failures import explain
from .kept_callbacks import KeptCallbacks
from .system import System

# An immediate system may visit this many rows in tables of its own making, plus ten for each entity.
SELF_FED_ROWS = 10_000


class SystemRunner:
    def __init__(self, core: Core, system: System) -> None:
        self.core = core
        self.system = system
        query = system.query
        self._terms = query.terms
        self._is_plain = bool(query.matcher.terms) and not system.immediate
        self._kept = KeptCallbacks(core, query) if query.searches or query.matcher.singletons else None
        self._iters: dict[Table, Iter] = {}  # views are worth keeping while a table's size stays

    def run(self, cause: int, woken: bool) -> None:
        core, system, timer = self.core, self.system, self.system.timer
        if timer and not timer.is_due:
            self._report_skipped(cause, ev.SystemSkipped(system.number, "timer", waited=timer.waited))
            return
        frame_dt, by_depth = core.dt, system.query.by_depth
        core.dt = timer.dt if timer else frame_dt
        stages = core.stages if system.multi_threaded else core.stages[:1]
        for stage in stages:
            stage.in_system, stage.deferring, stage.is_threaded = True, not system.immediate, len(stages) > 1
            stage.queue.system = system.number
        core.last_miss = None
        token = running_system.set(system.name)
        try:
            stands_still = len(stages) == 1 and self._is_plain and not (by_depth and by_depth.has_parent_rows)
            if recorder := core.recorder:
                recorder.cause, recorder.deaths.author = cause, system.number
                self._run_traced(recorder, woken, len(stages), stands_still)
            elif not stands_still:
                for table, run, _ in self._shares(len(stages)):
                    system.callback(self._iter(table, run))
            elif not self._kept:
                self._run_staged(system.callback)
            elif system.query.matcher.has_its_singletons():
                self._kept.run(system.callback)
        except EcsError:
            raise
        except Exception as error:
            raise explain(error, system.origin, self._terms, core, "system") from error
        finally:
            core.dt = frame_dt
            running_system.reset(token)
            core.switch_to(stages[0])
            for stage in stages:
                stage.in_system = stage.deferring = stage.is_threaded = False

    def _iter(self, table: Table, run: Run) -> Iter:
        return Iter(self.core, self._terms, table, *run, self.system.query.matcher.sources(table, run[0]))

    def _shares(self, workers: int) -> Iterator[tuple[Table, Run, TableMatch | None]]:
        """Cut each callback's rows into one share for each worker, and switch to that worker's stage."""
        for table, (start, stop, pairs), match in self._callbacks():
            if workers == 1 or match is None:
                yield table, (start, stop, pairs), match
                continue
            size, larger = divmod(stop - start, workers)
            for stage in self.core.stages[: workers if size else larger]:
                self.core.switch_to(stage)
                yield table, (start, start := start + size + (stage.number < larger), pairs), match

    def _run_staged(self, callback: Callable[[Iter], Any]) -> None:
        """The hot loop. Tables stand still here, so it needs none of the care of `_callbacks`."""
        core, query, iters = self.core, self.system.query, self._iters
        if len(iters) > len(query.matches):
            iters.clear()
        for match in query.matches:
            table = match.table
            if not table.count:
                continue
            if match.whole:
                it = iters.get(table)
                if it is None or it._stop != table.count or it._entities is not table.entities:
                    it = iters[table] = Iter(core, self._terms, table, 0, table.count, match.pairs[0], {})
                callback(it)
            else:
                for start, stop, pairs in match.runs():
                    callback(Iter(core, self._terms, table, start, stop, pairs, {}))

    def _callbacks(self) -> Iterator[tuple[Table, Run, TableMatch | None]]:
        """Tables are read as the iteration reaches them, new ones included."""
        query, graph = self.system.query, self.core.graph
        if not query.matcher.has_its_singletons():
            return
        if not query.matcher.terms:
            yield graph.root, (0, 0, ()), None
        last_old_table = graph.created
        allowance = SELF_FED_ROWS + 10 * len(self.core.index)
        for match, run in query.runs(with_new_tables=True):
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

    def _run_traced(self, recorder: Recorder, woken: bool, workers: int, stands_still: bool) -> None:
        system, query = self.system, self.system.query
        site, started_at = system.site(recorder), 0
        recorder.cursor.met_in.clear()

        def visit(it: Iter, match: TableMatch | None) -> None:
            nonlocal started_at
            if not started_at:
                tables, dt = query.tables(), system.timer.dt if system.timer else None
                filled = len([table for table in tables if table.count])
                recorder.emit_at(
                    site, ev.SystemStarted(system.number, len(tables), filled, woken, workers, dt)
                )
                started_at = recorder.step
            recorder.site, recorder.cause = site, started_at
            self._call_traced(recorder, it, match.checked if match else [])

        def visit_kept(it: Iter) -> None:
            if not it._lender:
                it._lend_if_reused(recorder)
            visit(it, query.match_of(it._table))

        if not stands_still:
            for table, run, match in self._shares(workers):
                visit(self._iter(table, run), match)
        elif not self._kept:
            self._run_staged(visit_kept)
        elif query.matcher.has_its_singletons():
            self._kept.run(visit_kept)
        if not started_at:
            skipped = ev.SystemSkipped(system.number, "no-rows", len(query.tables()))
            if not query.matcher.has_its_singletons():
                skipped.why = "singleton"
            recorder.emit_at(site, skipped)

    def _call_traced(self, recorder: Recorder, it: Iter, checked: list[Term]) -> None:
        system, table, start = self.system, it._table, it._start
        site, cursor, watches, by_depth = (
            recorder.site,
            recorder.cursor,
            recorder.watches,
            system.query.by_depth,
        )
        ids = tuple([id_ for term in checked for id_ in term.ids]) if checked else ()
        depth = by_depth.depth_of(table, start) if by_depth else None
        shared = it._shared_fields() if it._sources else ()
        recorder.emit_cause(
            ev.CallbackStarted(
                system.number, table.id, start, it._stop - start, it._pairs, ids, shared, depth
            )
        )
        cursor.enter(table.id)
        watches.system_site = site
        try:
            recorder.call(system.callback, it, system.number)
        finally:
            it._let_go()
            watches.close()
            recorder.site, watches.system_site = site, 0
            cursor.enter(NO_TABLE)

    def report_inactive(self, cause: int) -> None:
        self._report_skipped(cause, ev.SystemSkipped(self.system.number, "inactive"))

    def _report_skipped(self, cause: int, skipped: ev.SystemSkipped) -> None:
        if recorder := self.core.recorder:
            recorder.cause = cause
            recorder.emit_at(self.system.site(recorder), skipped)
