"""Adds the program's local variables and what it prints to the steps of a recording.

Neither is a step of its own. The next step carries them, so they change no step's number.
"""

from collections.abc import Callable
from typing import Any

from ...events import Event
from ..recorder import Recorder
from .output import Output
from .variables import Variables


class Capture:
    def __init__(self) -> None:
        self.output = Output(self._on_print)
        self._variables = Variables()
        self._recorder: Recorder | None = None
        self._listens = False

    def attach(self, recorder: Recorder, listens: bool = True) -> None:
        """`listens` records what callbacks print. Without it, the caller may have `output` listen."""
        self._recorder, self._listens = recorder, listens
        recorder.call, recorder.note_user_code = self._call, self._variables.find_callback
        recorder.after_frame += [self._variables.renew_allowances, self.output.renew_allowance]
        recorder.annotate_with(self.annotate)
        self.output.site_of = recorder.known_site

    def annotate(self, event: Event) -> None:
        recorder, variables = self._recorder, self._variables
        assert recorder
        if self.output.waiting:
            event.output = self.output.take()
        event.locals = variables.take(recorder.step)
        if not variables.run:
            recorder.annotate_with(None)

    def _on_print(self) -> None:
        if self._recorder:
            self._recorder.annotate_with(self.annotate)
            self._variables.find_callback()

    def _call(self, callback: Callable[[Any], object], it: Any, system: int) -> None:
        recorder, variables = self._recorder, self._variables
        assert recorder
        interrupted = variables.run  # an observer may interrupt an immediate system
        if variables.start(system, recorder.step):
            recorder.annotate_with(self.annotate)
        if self._listens:
            self.output.listen()
        try:
            callback(it)
        except BaseException as error:
            variables.end(error.__traceback__)
            raise
        else:
            variables.end(None)
        finally:
            if self._listens:
                self.output.stop_listening()
            variables.run = interrupted
            if interrupted or variables.ended:
                recorder.annotate_with(self.annotate)
