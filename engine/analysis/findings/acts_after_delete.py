"""acts-after-delete: a row whose delete is already queued goes on to change another entity."""

from functools import partial

from ... import events as ev
from ...narration import facts
from ...recording.touched import Entities, entities_of
from .check import Check, Words
from .frame import Act, Frame

_Command = ev.Command | ev.BulkCommand


class ActsAfterDelete(Check):
    kind = "acts-after-delete"
    needs = ("commands", "visits")

    def look_at(self, frame: Frame) -> None:
        for merge in frame.merges:
            last_step = merge.entries[-1][0]
            doomed: dict[int, tuple[int, _Command]] = {}  # with the step and the command of the first delete
            for act in (act for section in merge.earlier for act in frame.acts_of[section.first]):
                if isinstance(act.event, ev.Enqueued | ev.BulkEnqueued):
                    command = act.event.command
                    if doomed:
                        self._check(frame, act, command, doomed)
                    if command.op == "delete" and act.step < last_step:
                        for entity in map(int, entities_of(command)):
                            doomed.setdefault(entity, (act.step, command))

    def _check(
        self, frame: Frame, act: Act, command: _Command, doomed: dict[int, tuple[int, _Command]]
    ) -> None:
        other, place = int(entities_of(command)[0]), act.place
        if frame.is_own_row(act, other):
            return
        rows = frame.own_rows(act)
        if not len(rows) or not all(int(row) in doomed for row in rows):
            return
        deleted_at, delete = doomed[int(rows[0])]
        is_in_loop = bool(frame.row_of(act))
        is_own_doing = deleted_at > (place.row_step if is_in_loop else place.callback_step)
        if is_own_doing and (not is_in_loop or frame.is_new(other)):
            return  # it counts its dead, or leaves debris behind
        words = partial(self._words, rows, other, command, delete, is_own_doing)
        cause = command.system, delete.system, delete.site
        self.report(cause, act.step, words, (command.site, delete.site), rows, "note")

    def _words(
        self, rows: Entities, other: int, command: _Command, delete: _Command, is_own_doing: bool
    ) -> Words:
        names = self.names
        what = (
            f"{names.entity(int(rows[0]))} still has its turn in {names.system(command.system)}, and queues "
            f"{self.quoted(command)} for {names.entity(other)}, although "
            f"{self.at(delete.system, delete.site)} has already queued its delete."
        )
        return what, self.say(facts.ActsAfterDelete(delete.system, command.system, is_own_doing))
