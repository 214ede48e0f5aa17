"""Runs one observer or hook for one entity. What it changes waits in a queue of its own."""

from ... import events as ev
from ...errors import EcsError, running_system
from ...query.terms_on_ids import failing_singletons
from ...storage.index import SLOT, SLOT_BITS
from ..core import Core
from ..handles.observer_iter import ObserverIter
from ..observers import Call, Observer, Observers
from ..recorder import Recorder
from .failures import explain


class ObserverRunner:
    def __init__(self, core: Core) -> None:
        self.core = core
        self.observers = Observers(core.storage, self.run)

    def run(self, call: Call, entity: int, cause: int) -> None:
        """An error waits until the operation or merge is over, so that no move is left half done."""
        core, observer = self.core, call.observer
        stage, queue, recorder = core.stage, core.stage.queue, core.recorder
        if core.index.generation_of[entity & SLOT] != entity >> SLOT_BITS:
            return
        if observer.singletons and failing_singletons(observer.singletons, core.storage):
            return
        outer = stage.in_system, stage.deferring, queue.system
        stage.in_system = stage.deferring = queue.in_observer = True
        queue.system = observer.number
        core.triggered_by[observer.number] = outer[2] if outer[0] else self.observers.author
        core.last_miss = None
        token = running_system.set(observer.name)
        started = recorder.step + 1 if recorder else 0
        try:
            if recorder:
                self._run_traced(recorder, call, entity, cause)
            else:
                observer.callback(ObserverIter(core, call, entity))
        except Exception as error:
            if not core.errors:
                core.errors.append(error if isinstance(error, EcsError) else self._explain(error, observer))
                core.errors[0].step = started
        finally:
            running_system.reset(token)
            stage.in_system, stage.deferring, queue.system = outer
            queue.in_observer = False

    def _explain(self, error: Exception, observer: Observer) -> EcsError:
        explained = explain(error, observer.origin, observer.terms, self.core, observer.role)
        explained.__cause__ = error
        return explained

    def _run_traced(self, recorder: Recorder, call: Call, entity: int, cause: int) -> None:
        observer, watches = call.observer, recorder.watches
        open_watches = watches.mark()
        outer = recorder.site, recorder.cause, watches.system_site
        recorder.site = watches.system_site = observer.site(recorder)
        recorder.cause = cause or recorder.cause
        recorder.emit_cause(ev.ObserverStarted(observer.number, call.event.name, entity, call.id))
        it = ObserverIter(self.core, call, entity)
        self.core.observing = it
        try:
            recorder.call(observer.callback, it, observer.number)
        finally:
            self.core.observing = None
            it._let_go()
            watches.close(open_watches)
            recorder.site, recorder.cause, watches.system_site = outer
