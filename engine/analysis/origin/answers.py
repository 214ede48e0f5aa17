"""The entries that answer one question. Each leads to further questions, which are answered on demand."""

from collections.abc import Iterator
from functools import lru_cache

from ...events.ids import NO_ID
from ...narration import wording
from ...narration.dialect import dialect
from ...recording.recording import Recording
from ...storage.inheritance import base_with
from ..abilities import is_engines_resource
from ..findings.source.sources import Sources
from ..reach import near_start
from .able_inputs import AbleInputs
from .able_misses import able_misses
from .candidates import Deeds, candidates
from .field_ranks import FieldRanks
from .losses import lost_commands, row_meant
from .misses import Miss
from .question import Act, Entry, Question, Role, frame_name, frame_steps
from .reasons import dead_target, late_change, reasons_of
from .sentences import state_of, told
from .touches import Touch, last_change, touches

_MOST_MISSES = 8
_MOST_IDLE = 3
_FURTHER_STRETCHES = 8
_OF_IDS = ("gain", "loss")
_ANY_FIELD = "*"
_COUNTING = (
    "The count starts with the recording or a later insertion. Many assignments in a turn count as one."
)


class Origin:
    """One answer searches only a few pages of the recording, and has an entry that leads further back."""

    def __init__(self, recording: Recording) -> None:
        self.recording, self._names = recording, recording.catalog
        self._sources = Sources(self._names)
        self._deeds = lru_cache(8)(lambda steps: Deeds(recording, steps))

    def under(self, entry: Entry) -> list[Entry]:
        found: list[Entry] = []
        for lead in entry.leads:
            if isinstance(lead, Act):
                reasons = self._reasons(lead)
                kept = (one for one in reasons if one.role != "condition" or entry.role != "missed")
                found += (self._weighed(one, entry) for one in kept)
            elif lead.field == _ANY_FIELD:
                found.append(self._last_change(lead, _FURTHER_STRETCHES))
            elif entry.role == "further":
                found += self._history(lead, _FURTHER_STRETCHES)
            else:
                found += self._answer(lead, with_late=entry.role == "missed")
        if entry.role == "input" and entry.about and is_engines_resource(self._names, entry.about.id):
            return [one._replace(distance=one.distance + 3) for one in found]  # such as its clock
        return found

    def _reasons(self, act: Act) -> Iterator[Entry]:
        if act.run is not None and self._names.holds("access"):
            return AbleInputs(self.recording, act, act.run).entries()
        return reasons_of(self.recording, self._sources, act)

    def answer(self, asked: Question) -> list[Entry]:
        """Someone who names a component may well mean its values."""
        entries, names = self._answer(asked, True), self._names
        if asked.id == NO_ID or not asked.holds(self.recording.rows_at(asked.step)):
            return entries
        if asked.is_count(names):
            return [*entries, Entry("note", _COUNTING, distance=0)]
        if asked.field or not names.registry.kinds[asked.id[0]].fields or asked.id[1] < 0:
            return entries
        place = next(
            (at for at, one in enumerate(entries) if at and one.role in ("missed", "note")), len(entries)
        )
        entries.insert(place, self._last_change(asked._replace(field=_ANY_FIELD)))
        return entries

    def _answer(self, asked: Question, with_late: bool) -> list[Entry]:
        recording, names, storage = self.recording, self._names, self.recording.rows_at(asked.step)
        if not (storage.index.is_alive(asked.entity) or asked.resource(names)):
            asked = Question(asked.step, asked.entity)
        owner = asked.entity if asked.id == NO_ID else asked.owner(storage)
        if owner not in (0, asked.entity):
            text = f"{names.entity(asked.entity)} inherits {names.id(asked.id)} from {names.entity(owner)}."
            of_base = self._answer(asked._replace(entity=owner), with_late)
            own = self._misses(asked, True) if asked.field else []
            return [Entry("note", text, distance=0), *of_base, *own]
        asked, is_held = asked if owner else asked._replace(field=""), asked.holds(storage)
        entries = [*self._history(asked), *dead_target(recording, asked)]
        if with_late and (late := late_change(recording, asked, "Afterwards")):
            entries.append(late)
        entries += lost_commands(recording, asked, self._near(asked), entries[0].step or 0)
        if not is_held and (base := self._base_with(asked, asked.step)):
            lead = asked._replace(entity=base)
            text = f"Its base {state_of(recording, lead)}, but that is copied only to a new instance."
            entries.append(Entry("note", text, leads=(lead,), distance=0.5))
        return entries + self._misses(asked, is_held)

    def _near(self, asked: Question, stretches: int = 1) -> range:
        start = asked.step
        for _ in range(stretches):
            start = near_start(self.recording, start)
        return range(start, asked.step + 1)

    # What happened

    def _history(self, asked: Question, stretches: int = 1) -> Iterator[Entry]:
        recording, steps = self.recording, self._near(asked, stretches)
        found, change = touches(recording, asked, steps), None
        idle: dict[tuple[str, int], Touch] = {}  # the latest of each line
        for touch in found:
            if touch.is_change:
                change = touch
                break
            idle.setdefault((touch.what, recording.event(touch.step).site), touch)
        writes = [one for one in idle.values() if one.what == "write"]
        # A value that has always been zero is so by the last write, if there is one.
        if made := writes[0] if writes and change and change.what == "gain" else change:
            yield from self._made(asked, made, found if made is change and made.what != "birth" else iter(()))
        elif steps.start > 1:
            text = f"Nothing has changed that since the start of {frame_name(recording, steps.start)}."
            yield Entry("further", text, leads=(asked._replace(step=steps.start - 1),), distance=0)
        elif asked.holds(recording.rows_at(asked.step)):
            yield Entry("note", "It is so already when the recording begins.", 0, distance=0)
        else:
            name = self._names.entity(asked.entity)
            is_whole = asked.id == NO_ID or asked.resource(self._names)
            lacks = "exist" if is_whole else f"have {self._names.id(asked.id)} of its own"
            yield Entry("note", f"{name} does not {lacks} at any step so far.", distance=0)
        for touch in [one for one in idle.values() if one is not made][:_MOST_IDLE]:
            entry, _ = told(recording, asked, touch, "again" if touch.what == "write" else "lost")
            yield entry._replace(distance=0.25)

    def _last_change(self, asked: Question, stretches: int = 1) -> Entry:
        recording, steps = self.recording, self._near(asked, stretches)
        asked = asked._replace(field="")
        gain = next(touches(recording, asked, steps), None)
        if found := last_change(recording, asked, range(gain.step, steps.stop) if gain else steps):
            entry, _ = told(recording, *found, "made")
            return entry._replace(text=f"Last change: {entry.text}", leads=(found[0],), distance=0)
        text = f"No change of {asked.label(self._names)} is recorded since"
        if gain or steps.start <= 1:
            return Entry("note", f"{text} {'it was added' if gain else 'the recording began'}.", distance=0)
        lead = asked._replace(step=steps.start - 1, field=_ANY_FIELD)
        text += f" the start of {frame_name(recording, steps.start)}."
        return Entry("further", text, leads=(lead,), distance=0)

    def _made(self, asked: Question, made: Touch, earlier: Iterator[Touch]) -> Iterator[Entry]:
        recording, names, event = self.recording, self._names, self.recording.event(made.step)
        entry, act = told(recording, asked, made, "made")
        text, leads, is_unwritten = entry.text, list[Question](), made.what == "gain" and bool(asked.field)
        base = getattr(event, "base", 0) or (self._brought_by(asked, made.step) if made.what == "gain" else 0)
        if base:
            text += f" It is a copy from {names.entity(base)}."
            leads.append(asked._replace(step=made.step - 1, entity=base))
        elif target := getattr(event, "cascade_from", 0) or getattr(event, "deleted_target", 0):
            text += f" That is because {names.entity(target)} is {dialect(names).deleted}."
        elif is_unwritten and not asked.is_count(names):
            text += f" Nothing has written its {asked.field} yet."
        if meant := row_meant(recording, made.step, act):
            text += f" Its loop is at {names.entity(meant)}, which has left that row."
        if act.systems and (every := wording.period(names.systems[act.system])):
            text += f" {names.system(act.system)} has a timer, and runs only {every}."
        yield entry._replace(text=text, leads=tuple(leads), distance=0)
        read_at = -1  # the step at which it takes the earlier value, and so does not just overwrite it
        for reason in () if base or is_unwritten or made.what == "birth" else self.under(entry):
            if reason.role == "input" and asked.field and reason.about and reason.about[1:] == asked[1:]:
                read_at = reason.about.step
            yield reason
        previous = None if is_unwritten else next((one for one in earlier if one.is_change), None)
        if previous and previous.step > read_at and previous.what in (("write",) if asked.field else _OF_IDS):
            yield self._before(asked, previous, made, act)

    def _weighed(self, reason: Entry, result: Entry) -> Entry:
        """A line that goes on from its own last result says little that is new."""
        read, made, recording = reason.about, result.about, self.recording
        if reason.role != "input" or not (read and made and read[1:] == made[1:]):
            return reason
        previous = next(touches(recording, read, self._near(read)), None)
        is_own = previous and recording.event(previous.step).site == recording.event(made.step).site
        return (
            reason._replace(distance=max(reason.distance, 3)) if is_own or result.role == "missed" else reason
        )

    def _before(self, asked: Question, previous: Touch, made: Touch, maker: Act) -> Entry:
        is_recent = previous.step >= frame_steps(self.recording, made.step).start
        # What an observer has read is not known, but its line may show that it builds on the old value.
        goes_on = maker.doubt == "effect" and FieldRanks(self._names, maker).goes_on_from_old_value
        is_kept = goes_on or asked.is_count(self._names)
        role: Role = "overwritten" if asked.field and is_recent and not is_kept else "earlier"
        entry, act = told(self.recording, asked, previous, role)
        is_routine = not act.systems or (act.system == maker.system and not is_recent)
        return entry._replace(
            text=f"{'Overwritten' if role == 'overwritten' else 'Before that'}: {entry.text}",
            leads=(asked._replace(step=previous.step),),
            distance=4 if is_routine else 0.5 if is_recent else 1.25,
        )

    def _base_with(self, asked: Question, step: int) -> int:
        storage = self.recording.rows_at(step)
        is_id = asked.id != NO_ID and asked.id[0] != storage.registry.is_a and not asked.resource(self._names)
        return base_with(storage, storage.ids_of(asked.entity), asked.id) if is_id else 0

    def _brought_by(self, asked: Question, step: int) -> int:
        """Return the base that the entity gains at this step, if the id comes with it."""
        is_a = self._names.registry.is_a
        has_new_base = any(kind == is_a for kind, _ in self.recording.touched(step).ids)
        return self._base_with(asked, step) if has_new_base else 0

    # What did not happen

    def _misses(self, asked: Question, is_held: bool) -> list[Entry]:
        recording, steps = self.recording, self._near(asked)
        deeds = self._deeds(range(steps.start, frame_steps(recording, asked.step).stop))
        found = candidates(recording, self._sources, deeds, asked, is_held)
        if self._names.holds("access"):
            groups, notes = able_misses(recording, asked, is_held, (one.system.system for one in found))
        else:
            groups, notes = [Miss(recording, one, asked, steps, is_held).entries() for one in found], []
        groups = sorted(filter(None, groups), key=lambda group: group[0].distance)
        entries = [entry for group in groups[:_MOST_MISSES] for entry in group]
        if others := [group[0].systems[0] for group in groups[_MOST_MISSES:]]:
            text = f"{wording.all_systems(self._names, others)} could change it too."
            entries.append(Entry("note", text, systems=tuple(others), distance=3))
        return entries + notes
