"""A run's steps, cut into pages of whole frames. Memory is a cache of the pages that were used last."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, field
from itertools import accumulate, compress, count, islice

from .. import events as ev
from . import codec
from .catalog import Catalog
from .disk import Disk, Piece
from .saved_state import StateCodec
from .sections import OPENS_SECTION, Sections
from .state import State

_CHECKPOINT_WORK = 4_000  # see Event.work
_HEAVY = ev.defining("work")  # any other takes 1
_NOTABLE = OPENS_SECTION | _HEAVY | {ev.FrameEnded}
# The page in view and those beside it stay, however large they are. So does the last, which may grow.
_ALWAYS_HELD = 3
_LARGE_EVENT = 2**16  # bytes


def places_of(events: list[ev.Event], kinds: Set[type[ev.Event]]) -> Iterator[int]:
    return compress(count(), map(kinds.__contains__, map(type, events)))


class Contents:
    """What is in memory of one page."""

    def __init__(self, first: int, catalog: Catalog) -> None:
        self.first = first
        self.events: list[ev.Event] = []
        self.sections = Sections(catalog)
        self.marks = [first]  # the steps that are due a checkpoint
        self.checkpoints: list[State] = []  # for the first few of those
        self.checkpoint_bytes: list[int] = []
        self._due = first + _CHECKPOINT_WORK  # the next mark, unless heavy steps bring it nearer

    def add(self, events: list[ev.Event]) -> None:
        start, sections = self.first + len(self.events), self.sections
        if self.events and type(self.events[-1]) is ev.FrameEnded and type(events[0]) not in OPENS_SECTION:
            sections.open(start, events[0])
        for at in places_of(events, _NOTABLE):
            event, step = events[at], start + at
            if (kind := type(event)) in OPENS_SECTION:
                sections.open(step, event)
            elif kind in _HEAVY:
                self._add_work(step, event.work)
            elif at + 1 < len(events) and type(events[at + 1]) not in OPENS_SECTION:
                sections.open(step + 1, events[at + 1])
        self.events += events
        self._mark_up_to(start + len(events) - 1)
        sections.extend_to(start + len(events))

    def _add_work(self, step: int, work: int) -> None:
        self._mark_up_to(step - 1)
        self._due = max(self._due - (work - 1), step)

    def _mark_up_to(self, step: int) -> None:
        while self._due <= step:
            self.marks.append(self._due)
            self._due += _CHECKPOINT_WORK


@dataclass(eq=False)
class Page:
    """Each but the first begins with the start of a frame."""

    first: int
    stop: int
    kinds: set[type[ev.Event]] = field(default_factory=set)  # so that a search can pass it over
    event_bytes: int = 0  # in memory
    events_on_disk: Piece | None = None
    state_on_disk: Piece | None = None  # after its first step
    contents: Contents | None = None


def is_worth_saving(state: State, bytes_since_last: Iterable[int]) -> bool:
    """States take no more room than the steps between them, so a large, still world is seldom written."""
    size = state.footprint(shared_too=True)
    return state.is_at_rest and any(total >= size for total in accumulate(bytes_since_last))


class Pages:
    def __init__(self, catalog: Catalog, most_on_disk: int) -> None:
        self.catalog = catalog
        self.all: list[Page] = []
        self.held_bytes = 0
        self.written_bytes = 0  # of events, before they were compressed
        self.most_on_disk = most_on_disk
        self.disk_error = ""
        self.states = StateCodec()
        self._firsts: list[int] = []
        self._held: dict[Page, None] = {}  # the one that was used last comes last
        self._disk: Disk | None = None

    def start(self, page: Page) -> None:
        self.all.append(page)
        self._firsts.append(page.first)

    def add(self, events: list[ev.Event], kinds: set[type[ev.Event]], nbytes: int) -> None:
        page = self.all[-1]
        self.contents_of(page).add(events)
        page.kinds |= kinds
        page.stop += len(events)
        page.event_bytes += nbytes
        page.events_on_disk = None
        self.held_bytes += nbytes

    def number_at(self, step: int) -> int:
        return max(bisect_right(self._firsts, step) - 1, 0)

    def between(self, start: int, stop: int) -> list[Page]:
        return self.all[self.number_at(start) : self.number_at(stop - 1) + 1] if start < stop else []

    def contents_of(self, page: Page) -> Contents:
        self._held.pop(page, None)
        self._held[page] = None
        if (contents := page.contents) is None:
            contents = Contents(page.first, self.catalog)
            if page.events_on_disk:
                contents.add(codec.decode(page.events_on_disk.read()))
            page.contents = contents
            self.held_bytes += page.event_bytes
        return contents

    def add_checkpoint(self, contents: Contents, state: State, nbytes: int) -> None:
        contents.checkpoints.append(state)
        contents.checkpoint_bytes.append(nbytes)
        self.held_bytes += nbytes

    def let_go_of_oldest(self, is_in_view: bool) -> bool:
        """Say whether one went. A page that cannot be written stays, so a full disk loses nothing."""
        for page in islice(self._held, max(len(self._held) - _ALWAYS_HELD, 0) if is_in_view else None):
            may_go = not (is_in_view and page is self.all[-1])
            if may_go and (contents := page.contents) and self._write(page, contents):
                self._let_go_of(page, contents)
                return True
        return False

    def _write(self, page: Page, contents: Contents) -> bool:
        if not self.disk_error:
            try:
                self._disk = disk = self._disk or Disk()
                if not page.events_on_disk:
                    if page.event_bytes > _LARGE_EVENT * len(events := contents.events):
                        page.events_on_disk = disk.put_joined(map(self._counted, codec.encode_apart(events)))
                    else:
                        page.events_on_disk = disk.put(self._counted(codec.encode(events)))
                state = contents.checkpoints[0] if contents.checkpoints and not page.state_on_disk else None
                if state and is_worth_saving(state, self._bytes_since_state(page)):
                    page.state_on_disk = disk.put(self.states.pack(state))
            except OSError as error:
                self.disk_error = error.strerror or str(error)
        return page.events_on_disk is not None

    def _counted(self, data: bytes) -> bytes:
        self.written_bytes += len(data)
        return data

    def _bytes_since_state(self, page: Page) -> Iterator[int]:
        for number in reversed(range(self.number_at(page.first))):
            yield self.all[number].event_bytes
            if self.all[number].state_on_disk:
                return

    def _let_go_of(self, page: Page, contents: Contents) -> None:
        self._held.pop(page, None)
        page.contents, freed = None, sum(contents.checkpoint_bytes)
        self.held_bytes -= page.event_bytes + freed
        following = self.all[self.number_at(page.stop)].contents
        if freed and following and following.checkpoints:  # it is now alone with the tables that they shared
            own = following.checkpoint_bytes[0]
            whole = min(own + freed, following.checkpoints[0].footprint(shared_too=True))
            following.checkpoint_bytes[0] = whole
            self.held_bytes += whole - own
