"""command-lost: an add or set comes to nothing, or kills its entity, because of a delete."""

from bisect import bisect_right
from collections.abc import Hashable, Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from ... import events as ev
from ...narration import facts, wording
from ...recording.recording import Recording
from ...recording.sections import Section
from ...recording.touched import Entities
from .check import Check, Words
from .deaths import Death, deaths_in, last_death
from .finding import Severity
from .frame import Frame
from .source.sources import Sources


class _Loss(NamedTuple):
    step: int
    command: ev.Command  # for a Selection, that of the first entity
    why: str
    entities: Entities
    is_own_row: bool = False  # the dead entity is a row of the callback that queued the command


class CommandLost(Check):
    kind = "command-lost"
    needs = ("commands",)

    def __init__(self, recording: Recording, sources: Sources) -> None:
        super().__init__(recording, sources)
        self._lost: dict[
            Hashable, dict[tuple[int, int], ev.Command]
        ] = {}  # by cause, one for each line and kind
        self._last_death = cache(partial(last_death, recording))  # words are asked for in many frames

    def look_at(self, frame: Frame) -> None:
        merges = {merge.sync.first: merge for merge in frame.merges}
        for section in frame.sections:
            losses = [
                one
                for one in self._losses(section)
                if one.command.op in ("add", "set") and one.why != "cycle"
            ]
            if not losses:
                continue
            merge = merges.get(section.first)
            deaths = deaths_in(self.recording, section) if merge else {}
            numbers = [entry.number for _, entry in merge.entries] if merge else []
            for loss in losses:
                position = bisect_right(numbers, loss.command.number) - 1
                queued = None
                if merge and position >= 0 and not loss.command.round:  # else an observer queued it
                    queued = frame.queued_by[merge.entries[position][0]]
                dead = self._dead_one(loss)
                loss = loss._replace(is_own_row=bool(queued and frame.is_own_row(queued, dead)))
                self._take(loss, deaths.get(dead), self._severity(loss))

    def _losses(self, section: Section) -> Iterator[_Loss]:
        entries: dict[int, ev.Command | ev.BulkCommand] = {}

        def entry(number: int, step: int) -> ev.Command | ev.BulkCommand | None:
            if not entries:  # the merge may have unpacked its Selections by now
                entries.update({one.number: one for one in self.recording.state_at(step).queue.entries})
            return entries.get(number)

        for step, event in enumerate(self.recording.events(section.first, section.stop), section.first):
            if type(event) is ev.CommandDropped:
                yield _Loss(step, event.command, event.why, (event.command.entity,))
            elif type(event) is ev.BatchFolded:
                for number, fate, _ in event.fates:
                    if fate == "target-dead" and isinstance(command := entry(number, step), ev.Command):
                        yield _Loss(step, command, fate, (command.entity,))
            elif type(event) is ev.BulkApplied and event.dead:
                bulk = entry(event.number, step)
                yield from self._bulk_losses(step, bulk) if isinstance(bulk, ev.BulkCommand) else ()

    def _bulk_losses(self, step: int, bulk: ev.BulkCommand) -> Iterator[_Loss]:
        is_dead = ~self.recording.state_at(step).storage.index.are_alive(bulk.entities)
        written = bulk.written if bulk.op == "set" else np.zeros(len(is_dead), bool)
        for was_written in (False, True):
            if len(dead := bulk.entities[is_dead & (written == was_written)]):
                details = bulk.id, bulk.system, bulk.site, None, was_written
                yield _Loss(
                    step, ev.Command(bulk.number, bulk.op, int(dead[0]), *details), "entity-dead", dead
                )

    def _dead_one(self, loss: _Loss) -> int:
        command = loss.command
        if loss.why == "entity-dead":
            return command.entity
        return self.names.registry.target_of(command.id, command.values)

    def _severity(self, loss: _Loss) -> Severity:
        """No data is lost with a value that was written in place, or a tag that a row gives itself."""
        command = loss.command
        spec = self.names.spec(command.id)
        is_tag = not (spec.fields or spec.size or spec.built_in or spec.deletes_with_target)
        is_own_tag = is_tag and loss.is_own_row
        return "note" if loss.why == "entity-dead" and (command.written or is_own_tag) else "warning"

    def _take(self, loss: _Loss, death: Death | None, severity: Severity) -> None:
        command = loss.command
        cause = command.system, (death.system, death.site) if death else None, severity
        lost = self._lost.setdefault(cause, {})
        words = partial(self._words, loss, death, lost, severity)
        if self.report(
            cause, loss.step, words, (command.site, death.site if death else 0), loss.entities, severity
        ):
            lost.setdefault((command.site, command.id[0]), command)

    def _words(
        self, loss: _Loss, in_merge: Death | None, lost: dict[tuple[int, int], ev.Command], severity: Severity
    ) -> Words:
        names, command, dead = self.names, loss.command, self._dead_one(loss)
        result = "is dropped"
        if loss.why == "dies-with-target":
            result = f"deletes {names.entity(command.entity)} instead"
        elif command.written:
            result = "was written at once, but goes with the entity"
        death = in_merge or self._last_death(range(self.earliest, loss.step + 1), dead)
        what = (
            f"“{wording.action(names, command)}” for {names.entity(command.entity)}, from "
            f"{self.at(command.system, command.site)}, {result}: {self._death_words(dead, death)}."
        )
        if others := [self.quoted(one) for one in lost.values() if one is not command]:
            what += f" The same goes for {wording.all_of(others)}."
        deleter = in_merge.system if in_merge else ev.NO_SYSTEM
        return what, self.say(
            facts.CommandLost(command.system, dead, deleter, severity == "note", loss.is_own_row)
        )

    def _death_words(self, entity: int, death: Death | None) -> str:
        names = self.names
        if death is None:
            frame = self.recording.outline.frame_at(self.earliest)
            when = f"frame {frame:,}" if self.earliest else "the recording began"
            return f"{names.entity(entity)} was deleted before {when}"
        text = f"{self.at(death.system, death.site)} deleted {names.entity(death.named)} first"
        if death.named != entity:
            through = (
                f", through {names.entity(death.through)}" if death.through not in (0, death.named) else ""
            )
            text += f", and the cascade took {names.entity(entity)}{through}"
        return text
