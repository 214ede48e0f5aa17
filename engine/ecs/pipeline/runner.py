"""Run one system: a callback for each table that its query matches, or each part of one."""

from collections.abc import Iterator

from ... import events as ev
from ...errors import EcsError, running_system
from ...query.matching import Run, TableMatch
from ...storage.listener import NO_TABLE
from ...storage.table import Table
from ..core import Core
from ..handles.iterator import Iter
from ..recorder import Recorder
from .failures import explain
from .system import System

# An immediate system may visit this many rows in tables of its own making, plus ten for each entity.
SELF_FED_ROWS = 10_000


class SystemRunner:
    def __init__(self, core: Core, system: System) -> None:
        self.core = core
        self.system = system
        self._terms = [*system.query.matcher.terms, *system.query.matcher.singletons]
        # Views of a singleton cannot be kept, since its entity may move.
        self._is_plain = bool(system.query.matcher.terms) and not (
            system.immediate or system.query.matcher.singletons
        )
        self._iters: dict[Table, Iter] = {}  # views are worth keeping while a table's size stays

    def run(self, cause: int, woken: bool) -> None:
        core, system = self.core, self.system
        stages = core.stages if system.multi_threaded else core.stages[:1]
        for stage in stages:
            stage.in_system, stage.deferring, stage.is_threaded = True, not system.immediate, len(stages) > 1
            stage.queue.system = system.number
        token = running_system.set(system.name)
        try:
            if recorder := core.recorder:
                recorder.cause = cause
                self._run_traced(recorder, woken, len(stages))
            elif len(stages) > 1 or not self._is_plain:
                for table, (start, stop, pairs), _ in self._shares(len(stages)):
                    system.callback(Iter(core, self._terms, table, start, stop, pairs))
            else:
                self._run_staged()
        except EcsError:
            raise
        except Exception as error:
            raise explain(error, system.origin, self._terms, core.registry, "system") from error
        finally:
            running_system.reset(token)
            core.switch_to(stages[0])
            for stage in stages:
                stage.in_system = stage.deferring = stage.is_threaded = False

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

    def _run_staged(self) -> None:
        """The hot loop. Tables stand still here, so it needs none of the care of `_callbacks`."""
        core, query, callback, iters = self.core, self.system.query, self.system.callback, self._iters
        if len(iters) > len(query.matches):
            iters.clear()
        for match in query.matches:
            table = match.table
            if not table.count:
                continue
            if match.whole:
                it = iters.get(table)
                if it is None or it._stop != table.count or it._entities is not table.entities:
                    it = iters[table] = Iter(core, self._terms, table, 0, table.count, match.pairs[0])
                callback(it)
            else:
                for start, stop, pairs in match.runs():
                    callback(Iter(core, self._terms, table, start, stop, pairs))

    def _callbacks(self) -> Iterator[tuple[Table, Run, TableMatch | None]]:
        """Tables are read as the iteration reaches them, new ones included."""
        query, graph = self.system.query, self.core.graph
        if not query.matcher.has_its_singletons():
            return
        if not query.matcher.terms:
            yield graph.root, (0, 0, ()), None
        last_old_table = graph.created
        allowance = SELF_FED_ROWS + 10 * len(self.core.index)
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

    def _run_traced(self, recorder: Recorder, woken: bool, workers: int) -> None:
        system, query = self.system, self.system.query
        site, started_at = system.site(recorder), 0
        recorder.cursor.met_in.clear()
        for table, (start, stop, pairs), match in self._shares(workers):
            cursor = recorder.cursor
            if not started_at:
                filled = sum(bool(one.table.count and one.table.type) for one in query.matches)
                recorder.emit_at(
                    site, ev.SystemStarted(system.number, query.table_count, filled, woken, workers)
                )
                started_at = recorder.step
            checked = tuple([id_ for term in match.row_terms for id_ in term.ids]) if match else ()
            recorder.site, recorder.cause = site, started_at
            recorder.emit_cause(
                ev.CallbackStarted(system.number, table.id, start, stop - start, pairs, checked)
            )
            cursor.enter(table.id)
            recorder.watches.system_site = site
            try:
                it = Iter(self.core, self._terms, table, start, stop, pairs)
                recorder.call(system.callback, it, system.number)
            finally:
                recorder.site, recorder.watches.system_site = site, 0
                recorder.watches.close()
                cursor.enter(NO_TABLE)
        if not started_at:
            skipped = ev.SystemSkipped(system.number, "no-rows", query.table_count)
            if not query.matcher.has_its_singletons():
                skipped.why = "singleton"
            recorder.emit_at(site, skipped)

    def report_inactive(self, cause: int) -> None:
        if recorder := self.core.recorder:
            recorder.cause = cause
            recorder.emit_at(self.system.site(recorder), ev.SystemSkipped(self.system.number, "inactive"))
