"""A recording holds a run's events and gives the state at any of its steps."""

from bisect import bisect_left, bisect_right
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Set
from itertools import chain, pairwise
from os import PathLike
from pathlib import Path

from .. import events as ev
from ..storage.storage import Storage
from . import file
from .catalog import TEACHES_CATALOG, Catalog
from .checkpoints import Apply, Checkpoints
from .event_costs import bytes_of
from .memory import DEFAULT_BUDGET, Memory
from .outline import Outline
from .pages import Contents, Page, Pages, places_of
from .replay import apply
from .snapshot import snapshot_of
from .state import State
from .touched import Step

__all__ = ["DEFAULT_BUDGET", "Recording"]

_PAGES_IN_BUDGET = 64
_MOST_PAGE_BYTES = 2**20  # reading and replaying a page is the price of a jump


class Recording:
    """The steps of a world since `record(world)`. `len(recording)` is their number.

    Everything here but that, `save` and `warning` serves the debugger, and may change between releases.
    """

    def __init__(self, budget: int = DEFAULT_BUDGET, most_on_disk: int = file.MOST_BYTES) -> None:
        """`budget` is for memory. What does not fit there goes to a temporary file."""
        self.warning = ""  # says so if it lacks the end of its run
        self._catalog = Catalog()
        self.pages = Pages(self._catalog, most_on_disk)
        self._outline = Outline(self.pages, self._contents_of)
        self._checkpoints = Checkpoints(self.pages, self._outline, self._contents_of)
        # Events pass through these two, and are looked at only when needed, so that recording stays cheap.
        self._arrived: list[ev.Event] = []
        self._weighed: deque[tuple[list[ev.Event], int]] = deque()  # each within one frame
        self.append = self._arrived.append
        self._event_bytes = self._waiting_bytes = self._length = 0
        self._in_use: Page | None = None
        self.live_in(Memory(budget))

    def live_in(self, memory: Memory) -> None:
        """From now on, share this memory with its other recordings. Only one thread may use them all."""
        self._memory = memory
        self._page_bytes = min(memory.budget / _PAGES_IN_BUDGET, _MOST_PAGE_BYTES)
        memory.admit(self.pages, self._checkpoints.forget)

    @property
    def budget(self) -> int:
        return self._memory.budget

    def __len__(self) -> int:
        self._catch_up()
        return self._length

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
        """The memory that all of it would take."""
        self._weigh()
        return self._event_bytes + self._checkpoints.nbytes

    @property
    def held_bytes(self) -> int:
        """The memory that it does take."""
        self._weigh()
        return self.pages.held_bytes + self._waiting_bytes

    def save(self, path: str | PathLike[str]) -> None:
        """Write all steps, with their source code, for `load` or the `ecstep` command."""
        starts = pairwise([*self.outline.starts, len(self)])
        frames = (self.events(start, stop) for start, stop in starts)
        set_up = [*self._catalog.besides_steps(), *next(frames, ())]
        file.write(Path(path), chain([set_up], frames), bool(self.warning))

    def excerpt(self, start: int, stop: int) -> list[ev.Event]:
        """Return these steps as the events of another recording. `start` is 0, or starts a frame."""
        events, catalog = self.events(start, stop), self.catalog
        if not start:
            return [*catalog.besides_steps(), *events]
        later = self.scan(range(start, len(self)), {ev.KindDeclared, ev.SystemDeclared})
        declared_later = Counter(type(event) for _, event in later)
        kinds = len(catalog.registry.kinds) - declared_later[ev.KindDeclared]
        systems = tuple(catalog.systems[: len(catalog.systems) - declared_later[ev.SystemDeclared]])
        state = self.state_at(start)
        snapshot = snapshot_of(
            state.storage,
            state.frame - 1,
            kinds,
            systems,
            catalog.names,
            catalog.provenance,
            state.threads,
            orderings=catalog.orderings.values(),
        )
        return [*catalog.besides_steps(), snapshot, *events]

    def extend(self, events: Iterable[ev.Event]) -> None:
        self._arrived += events

    def adopt(self, page: Page) -> None:
        """Add a page that is on disk already. The caller tells the catalog and the outline of it."""
        self.pages.start(page)
        self._length, self._event_bytes = page.stop, self._event_bytes + page.event_bytes

    def make_room(self) -> str:
        """Move steps to disk while memory is over budget. Return why no more should be added, if so."""
        if self.held_bytes > self._memory.most_held:
            self._catch_up()
        self._memory.make_room(self.pages)
        pages = self.pages
        if pages.disk_error:
            return f"its temporary file cannot be written ({pages.disk_error})"
        # What is in memory must fit in a saved file as well.
        if pages.written_bytes and pages.written_bytes + 2 * self.budget > pages.most_on_disk:
            return f"it has reached the limit of {file.size_text(pages.most_on_disk)}"
        return ""

    # Steps

    def event(self, step: int) -> ev.Event:
        page = self._in_use
        if not (page and page.first <= step < page.stop and (contents := page.contents)):
            contents = self._contents_at(step)
        return contents.events[step - contents.first]

    def events(self, start: int, stop: int) -> list[ev.Event]:
        """This is for a few frames, as they must all fit in memory. For more, use `scan`."""
        stop, found = min(stop, len(self)), []
        for page in self.pages.between(start, stop):
            found += self._contents_of(page).events[max(start - page.first, 0) : max(stop - page.first, 0)]
        return found

    def scan(
        self, steps: range, kinds: Set[type[ev.Event]] | None = None, forward: bool = True
    ) -> Iterator[tuple[int, ev.Event]]:
        """Yield these steps with their events, or those of some kinds. Pages without such are not read."""
        pages = self.pages.between(steps.start, min(steps.stop, len(self)))
        for page in pages if forward else reversed(pages):
            if kinds is None or not kinds.isdisjoint(page.kinds):
                start = max(steps.start, page.first)
                events = enumerate(self.events(start, min(steps.stop, page.stop)), start)
                found = [one for one in events if type(one[1]) in kinds] if kinds else list(events)
                yield from found if forward else reversed(found)

    def touched(self, step: int) -> ev.Touched:
        """Say which entities, ids and tables this step touched."""
        event = self.event(step)
        before = Step(self._catalog, lambda: self.state_at(step - 1).storage)
        return event.touched(before)

    def cause_of(self, step: int) -> int | None:
        """Return the step that led to this one, unless there is none or it came before the recording."""
        distance = self.event(step).cause
        return step - distance if 0 < distance <= step else None

    def stretch_from(self, step: int, forward: bool) -> int:
        """Return a frame's first step, or an end of the recording, that lies a little work from this step.

        A long search goes in such stretches, so that other work can be done between them.
        """
        contents = self._contents_at(min(step if forward else max(step - 1, 0), len(self) - 1))
        marks, outline = contents.marks, self._outline
        if forward and step >= marks[-1]:
            return contents.first + len(contents.events)
        mark = marks[bisect_right(marks, step) if forward else max(bisect_left(marks, step) - 1, 0)]
        frame = outline.steps_of(outline.frame_at(mark), outline.frame_at(mark))
        return frame.stop if forward else frame.start

    # States

    def state_at(self, step: int) -> State:
        """Return the state just after this step's event. Do not change it."""
        return self._checkpoints.state_at(self._checked(step))

    def rows_at(self, step: int) -> Storage:
        """Return the rows, ids and parents after this step, which is quick. Other values may be older."""
        return self._checkpoints.rows_at(self._checked(step)).storage

    def passing_states(self, steps: Iterable[int]) -> Iterator[State]:
        """Yield the state at each of some rising steps. Each holds only until the next is asked for.

        This is quicker than `state_at` for each, which must copy every table that is written in between.
        """
        return self._checkpoints.passing_states(map(self._checked, steps))

    def prepare(self, apply: Apply = apply) -> None:
        """Replay all that is new once, so that any step is quick to reach."""
        if len(self):
            self._checkpoints.lay(len(self) - 1, apply)

    def replay_all(self, apply: Apply) -> State:
        """Prepare the recording through another way to apply an event, and return the last state."""
        return self._checkpoints.replay_to(len(self) - 1, apply)

    # Pages

    def _checked(self, step: int) -> int:
        if not 0 <= step < len(self):
            raise IndexError(f"The recording holds steps 0 to {len(self) - 1}, not {step}.")
        return step

    def _contents_at(self, step: int) -> Contents:
        self._checked(step)
        return self._contents_of(self.pages.all[self.pages.number_at(step)])

    def _contents_of(self, page: Page) -> Contents:
        if page is self._in_use and page.contents:
            return page.contents
        self._in_use, contents = page, self.pages.contents_of(page)
        self._memory.make_room(self.pages)
        return contents

    def _weigh(self) -> None:
        if not self._arrived:
            return
        arrived = self._arrived[:]
        del self._arrived[: len(arrived)]
        starts = filter(None, places_of(arrived, {ev.FrameStarted}))
        for start, stop in pairwise([0, *starts, len(arrived)]):
            nbytes = bytes_of(part := arrived[start:stop])
            self._weighed.append((part, nbytes))
            self._event_bytes += nbytes
            self._waiting_bytes += nbytes

    def _catch_up(self) -> None:
        if not (self._arrived or self._weighed):
            return
        self._weigh()
        while self._weighed:
            events, nbytes = self._weighed.popleft()
            self._waiting_bytes -= nbytes
            if events := self._steps_among(events):
                self._add(events, nbytes)

    def _steps_among(self, events: list[ev.Event]) -> list[ev.Event]:
        """Teach the catalog, and leave out the events that are no steps."""
        others = 0
        for at in places_of(events, TEACHES_CATALOG):
            self._catalog.learn(event := events[at])
            if type(event) in ev.NO_STEPS:
                others += 1
            elif isinstance(event, ev.SystemDeclared):
                self._catalog.declared_at[event.system] = self._length + at - others
        return [event for event in events if type(event) not in ev.NO_STEPS] if others else events

    def _add(self, events: list[ev.Event], nbytes: int) -> None:
        pages, opener = self.pages, events[0]
        starts_frame = isinstance(opener, ev.FrameStarted)
        if not pages.all or (starts_frame and pages.all[-1].event_bytes >= self._page_bytes):
            pages.start(Page(self._length, self._length))
        if isinstance(opener, ev.FrameStarted | ev.Snapshot):
            self._outline.note_frame(self._length, opener)
        kinds = set(map(type, events))
        self._outline.note_landmarks(self._length, events, kinds)
        pages.add(events, kinds, nbytes)
        self._length += len(events)
