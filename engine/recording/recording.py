"""A recording holds a run's events and gives the state at any of its steps."""

from bisect import bisect_left, bisect_right
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from os import PathLike
from pathlib import Path

from .. import events as ev
from . import file
from .catalog import TEACHES_CATALOG, Catalog
from .event_costs import bytes_of
from .outline import OPENS_SECTION, Outline
from .replay import apply
from .snapshot import restore, snapshot_of
from .state import State
from .touched import Step

DEFAULT_BUDGET = 256 * 2**20
# The rest of the budget is for frames on their way in, and for gaps that the allocator leaves.
_HELD_SHARE = 0.56
_CHECKPOINT_WORK = 4_000  # see Event.work
_HEAVY = ev.defining("work")  # any other takes 1
# Besides the latest, a few states are kept that took more than _NEAR steps to reach, if they are small.
_RECENT_STATES, _MOST_RECENT_BYTES = 8, 2**20
_NEAR, _FAR = 20, 300
_LEAD = 1_500  # a long replay also keeps the state this many steps before its end, where trails start

_Apply = Callable[[State, ev.Event], None]


class Recording:
    """The steps of a world since `record(world)`. `len(recording)` is their number.

    Everything here but that, `save` and `warning` serves the debugger, and may change between releases.
    """

    def __init__(self, budget: int = DEFAULT_BUDGET) -> None:
        self.budget = budget
        self.warning = ""  # says so if it was loaded from a file that had been cut short
        self.first_step = 0  # rises when early frames are dropped to stay inside the budget
        self._catalog = Catalog()
        self._outline = Outline(self._catalog)
        self._arrived: list[ev.Event] = []  # not looked at yet, so that recording stays cheap
        self.append = self._arrived.append
        self._weighed = 0
        self._events: list[ev.Event] = []
        self._event_bytes = 0
        self._checkpoints: list[State] = []
        self._checkpoint_bytes: list[int] = []
        self._marks: deque[int] = deque()  # the steps that are due a checkpoint
        self._work = 0
        self._latest: State | None = None
        self._recent: deque[State] = deque(maxlen=_RECENT_STATES)

    def __len__(self) -> int:
        self._catch_up()
        return self.first_step + len(self._events)

    @property
    def catalog(self) -> Catalog:
        self._catch_up()
        return self._catalog

    @property
    def outline(self) -> Outline:
        self._catch_up()
        return self._outline

    @property
    def nbytes(self) -> int:
        self._weigh()
        return self._event_bytes + sum(self._checkpoint_bytes)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the steps that are held, with their source code, for `load` or the `ecstep` command."""
        events = self.excerpt(self.first_step, len(self))
        starts = [at for at, event in enumerate(events) if type(event) is ev.FrameStarted]
        frames = (events[start:stop] for start, stop in pairwise([0, *starts, len(events)]))
        file.write(Path(path), frames, bool(self.warning))

    def excerpt(self, start: int, stop: int) -> list[ev.Event]:
        """Return these steps as the events of another recording. `start` is 0, or starts a frame."""
        events, catalog = self.events(start, stop), self.catalog
        if not start:
            return [*catalog.sources, *events]
        declared_later = Counter(map(type, self.events(start, len(self))))
        kinds = len(catalog.registry.kinds) - declared_later[ev.KindDeclared]
        systems = tuple(catalog.systems[: len(catalog.systems) - declared_later[ev.SystemDeclared]])
        state = self.state_at(start)
        snapshot = snapshot_of(
            state.storage, state.frame - 1, kinds, systems, catalog.names, catalog.provenance, state.threads
        )
        return [*catalog.sources, snapshot, *events]

    def extend(self, events: Iterable[ev.Event]) -> None:
        self._arrived += events

    def event(self, step: int) -> ev.Event:
        self._check(step)
        return self._events[step - self.first_step]

    def events(self, start: int, stop: int) -> list[ev.Event]:
        self._catch_up()
        return self._events[max(start - self.first_step, 0) : max(stop - self.first_step, 0)]

    def touched(self, step: int) -> ev.Touched:
        """Say which entities, ids and tables this step touched."""
        event = self.event(step)
        before = Step(self._catalog, lambda: self.state_at(step - 1).storage)
        return event.touched(before)

    def cause_of(self, step: int) -> int | None:
        """Return the step that led to this one, unless there is none or it is no longer held."""
        distance = self.event(step).cause
        return step - distance if distance and step - distance >= self.first_step else None

    def state_at(self, step: int) -> State:
        """Return the state just after this step's event. Do not change it."""
        base = self._nearest_before(step)
        if step - base.step > _FAR:  # whoever asks for a step will ask for others a little before it
            frame = self._outline.section_at(step).frame
            base = self._kept(base, step - _LEAD)
            base = self._kept(base, self._outline.steps_of(frame - 1, frame).start - 1)
        self._latest = self._kept(base, step)
        return self._latest

    def _nearest_before(self, step: int) -> State:
        self._check(step)
        self._lay_checkpoints(step)
        base = self._checkpoints[bisect_right(self._checkpoints, step, key=lambda state: state.step) - 1]
        for known in (*self._recent, self._latest):
            if known and base.step <= known.step <= step:
                base = known
        return base

    def passing_states(self, steps: Iterable[int]) -> Iterator[State]:
        """Yield the state at each of some rising steps. Each holds only until the next is asked for.

        This is quicker than `state_at` for each, which must copy every table that is written in between.
        """
        state = None
        for step in steps:
            base = self._nearest_before(step)
            if state is None or state.step < base.step:
                state = base.fork()
            for event in self.events(state.step + 1, step + 1):
                apply(state, event)
            yield state

    def _kept(self, base: State, step: int) -> State:
        if step <= base.step:
            return base
        state = self._advanced(base, step)
        if step - base.step > _NEAR and state.footprint() <= _MOST_RECENT_BYTES:
            self._recent.append(state)
        return state

    def stretch_from(self, step: int, forward: bool) -> int:
        """Return a frame's first step, or an end of the recording, that lies a little work from this step.

        A long search goes in such stretches, so that other work can be done between them.
        """
        self.prepare()
        checkpoints, outline = self._checkpoints, self._outline
        if forward:
            later = bisect_right(checkpoints, step, key=lambda state: state.step)
            if later == len(checkpoints):
                return len(self)
            frame = outline.section_at(checkpoints[later].step).frame
            return outline.steps_of(frame, frame).stop
        earlier = max(bisect_left(checkpoints, step, key=lambda state: state.step) - 1, 0)
        frame = outline.section_at(checkpoints[earlier].step).frame
        return outline.steps_of(frame, frame).start

    def prepare(self) -> None:
        """Replay all that is new once, so that any step is quick to reach."""
        self._lay_checkpoints(len(self) - 1)

    def replay_all(self, apply: _Apply) -> State:
        """Prepare the recording through another way to apply an event, and return the last state."""
        last = len(self) - 1
        self._lay_checkpoints(last, apply)
        return self._advanced(self._checkpoints[-1], last, apply)

    def _check(self, step: int) -> None:
        if not self.first_step <= step < len(self):
            raise IndexError(f"The recording holds steps {self.first_step} to {len(self) - 1}, not {step}.")

    def _advanced(self, base: State, step: int, apply: _Apply = apply) -> State:
        state = base.fork()
        for event in self.events(base.step + 1, step + 1):
            apply(state, event)
        return state

    def _lay_checkpoints(self, step: int, apply: _Apply = apply) -> None:
        while self._marks and self._marks[0] <= step:
            state = self._advanced(self._checkpoints[-1], self._marks.popleft(), apply)
            self._checkpoint_bytes.append(state.footprint())
            self._checkpoints.append(state)

    def _weigh(self) -> None:
        self._event_bytes += bytes_of(self._arrived[self._weighed :])
        self._weighed = len(self._arrived)

    def _catch_up(self) -> None:
        if not self._arrived:
            return
        self._weigh()
        events, outline, work = self._events, self._outline, self._work
        step, before = self.first_step + len(events), type(events[-1]) if events else None
        for event in self._arrived:
            kind = type(event)
            if kind in TEACHES_CATALOG:
                self._catalog.learn(event)
                if kind is ev.SourceRead:
                    continue
                if type(event) is ev.SystemDeclared:
                    self._catalog.declared_at[event.system] = step
                elif type(event) is ev.Snapshot:
                    self._start_from(event)
                    work -= event.work  # it is a checkpoint itself, and is never replayed
            if kind in OPENS_SECTION or before is ev.FrameEnded:
                outline.open(step, event)
            events.append(event)
            work += event.work if kind in _HEAVY else 1
            if work >= _CHECKPOINT_WORK:
                self._marks.append(step)
                work = 0
            step, before = step + 1, kind
        self._work = work
        outline.extend_to(self.first_step + len(events))
        self._arrived.clear()
        self._weighed = 0

    def _start_from(self, snapshot: ev.Snapshot) -> None:
        state = State(restore(snapshot, self._catalog.registry), snapshot.frame, snapshot.threads)
        self._checkpoints.append(state)
        self._checkpoint_bytes.append(state.footprint(shared_too=True))

    def trim(self, keep_from: int | None = None) -> None:
        """Drop the earliest frames while over budget, but never the last, nor from `keep_from` on."""
        while self.nbytes > _HELD_SHARE * self.budget and self._drop_early_frames(keep_from):
            pass

    def _drop_early_frames(self, keep_from: int | None) -> bool:
        """Drop about a tenth of the frames, so that the cost of dropping is spread thin."""
        starts = [section for section in self.outline.sections[1:] if section.kind == "frame"]
        starts = [section for section in starts if keep_from is None or section.frame <= keep_from]
        if not starts:
            return False
        step = starts[len(starts) // 10].first
        while self._marks and self._marks[0] <= step:
            self._marks.popleft()  # those checkpoints would be dropped as soon as they were made
        base = self.state_at(step)
        passed = bisect_right(self._checkpoints, step, key=lambda state: state.step)
        self._checkpoints[:passed] = [base]
        self._checkpoint_bytes[:passed] = [base.footprint(shared_too=True)]
        dropped = step - self.first_step
        self._event_bytes -= bytes_of(self._events[:dropped])
        del self._events[:dropped]
        self._outline.forget_before(step)
        self._recent.clear()
        self.first_step = step
        return True
