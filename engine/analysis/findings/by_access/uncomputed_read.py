"""unset-read: a system acts on a new entity before the engine has first computed one of its components."""

from functools import partial

from ....events.ids import Id
from ....narration import facts, wording
from ....recording.recording import Recording
from ..check import Check, Words
from ..frame import Frame
from ..source.sources import Sources
from .turns import Change, Turn, Turns, named


class UncomputedReadByAccess(Check):
    kind = "unset-read"
    needs = ("access",)

    def __init__(self, recording: Recording, sources: Sources) -> None:
        super().__init__(recording, sources)
        self._busy: set[int] = set()  # the systems that have changed something in their last turn

    def look_at(self, frame: Frame) -> None:
        turns = frame.derived(Turns)
        for reader in turns.of_game:
            for id_ in sorted(reader.ids & turns.writers.keys()) if reader.acts else ():
                for writer in turns.writers[id_] if frame.moves_any_rows else ():
                    if writer.system.of_engine and writer.section.first > reader.section.first:
                        self._check(reader, writer, id_)
            (self._busy.add if reader.acts else self._busy.discard)(reader.number)

    def _check(self, reader: Turn, writer: Turn, id_: Id) -> None:
        if writer.system.any_access or self.names.spec(id_).is_resource:
            return
        entities = reader.usable(id_, writer.changed(id_))
        entities = entities[[reader.frame.is_new(one) for one in entities.tolist()]]
        if not len(entities) or (reader.number in self._busy and not reader.touches(entities)):
            return
        change = next(
            (one for one in writer.sample(id_, entities) if one.field and reader.may_use(one)), None
        )
        if change and self._is_computed(id_, reader.frame):
            words = partial(self._words, reader.number, change, reader.limit)
            self.report(
                (reader.number, id_), reader.section.first, words, (reader.system.site,), entities, "note"
            )

    def _is_computed(self, id_: Id, frame: Frame) -> bool:
        """Else the game may have given it a value that is meant."""
        return not any(
            id_ in use.writable for turn in frame.derived(Turns).of_game for use, _ in turn.queries
        )

    def _words(self, reader: int, change: Change, limit: str) -> Words:
        names = self.names
        what = (
            f"{named(names, reader)} can read {change.subject(names)} in the frame that makes that entity, "
            f"and does something in that turn. But the value has not been computed yet: only afterwards does "
            f"{change.author(names)} change it{change.values(names)}."
        )
        cure = self.say(facts.ComputedLater(reader, change.id, change.system, reader))
        return wording.sentences(what, limit), cure
