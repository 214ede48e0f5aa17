"""lost-update: a field is set from a reading that does not include an earlier write of it."""

from functools import partial
from itertools import groupby

from ...narration import facts, wording
from .check import Check, Words
from .frame import Frame
from .outdated_sets import Loss, OutdatedSets


class LostUpdate(Check):
    kind = "lost-update"
    needs = ("operations", "lines")
    uses_reads = True

    def look_at(self, frame: Frame) -> None:
        losses = frame.derived(OutdatedSets).losses
        for (step, entity), fields in groupby(
            losses, lambda one: (one.second.act.step, one.second.cell.entity)
        ):
            loss = max(fields, key=lambda one: one.is_plain)  # the fields of one set count once
            read_at = loss.reading.act.event.site
            cause = loss.second.act.place.system, read_at, loss.id[0]
            sites = read_at, loss.first.site, loss.second.site
            words = partial(self._words if loss.is_plain else self._doubting_words, loss)
            self.report(cause, step, words, sites, (entity,), "warning" if loss.is_plain else "note")

    def _doubting_words(self, loss: Loss) -> Words:
        what, cure = self._words(loss, " unless the new value includes it")
        return (
            f"{what} ecstep cannot tell that from the source.",
            "If it does, or is meant to replace it, nothing is wrong."
            + (cure and f" If not, {cure[0].lower()}{cure[1:]}"),
        )

    def _words(self, loss: Loss, unless: str = "") -> Words:
        id_, reading, first, second = loss.id, loss.reading, loss.first, loss.second
        names, cell, read = self.names, second.cell, reading.act.event
        writer, system = first.act.place.system, second.act.place.system
        line = wording.place(names, read.site)
        verb = getattr(read, "verb", "")
        lookup = ("reading" if verb == "columns" else self.say(facts.Lookup(verb))) + (
            f" at {line}" if line else ""
        )
        sets = (
            f"{self.at(system, second.site)} sets {names.entity(cell.entity)}'s "
            f"{names.field(id_, cell.field)} to {wording.field_value(names, id_, cell.field, cell.new)}"
        )
        lost = wording.field_value(names, id_, first.cell.field, first.cell.new)
        source = (
            "" if first.site == second.site and writer == system else f" from {self.at(writer, first.site)}"
        )
        if reading.order < first.order:
            what = (
                f"{sets}, using a {lookup} from before the write of {lost}{source}. "
                f"That write is lost{unless}."
            )
            return what, self.say(facts.OutdatedCopy(first.is_queued))
        what = (
            f"{sets}, after its {lookup} missed an earlier value of {lost}{source}, which is still queued. "
            f"That value is lost{unless}."
        )
        threads = self.recording.state_at(second.act.step).threads if writer == system else 1
        if threads > 1:
            what = wording.sentences(what, self.say(facts.Rule("threaded set", threads)))
        return what, self.say(facts.MissedSet(writer, system, id_, threads > 1))
