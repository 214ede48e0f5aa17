"""Finds the state at a step, by replay from the nearest state that is in memory or on disk."""

from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter
from typing import TypeAlias

from .. import events as ev
from .outline import Outline
from .pages import Contents, Page, Pages
from .replay import apply, apply_to_rows
from .saved_state import state_of
from .state import State

Apply: TypeAlias = Callable[[State, ev.Event], None]

# Besides the latest, a few states are kept that took more than _NEAR steps to reach, if they are small.
_RECENT_STATES, _MOST_RECENT_BYTES = 8, 2**20
_NEAR, _FAR = 20, 300
_LEAD = 1_500  # a long replay also keeps the state this many steps before its end, where trails start
_STEP = attrgetter("step")


class Checkpoints:
    def __init__(self, pages: Pages, outline: Outline, contents_of: Callable[[Page], Contents]) -> None:
        self.nbytes = 0  # of all that have been laid, each counted once
        self._laid_to = -1
        self._pages = pages
        self._outline = outline
        self._contents_of = contents_of
        self._latest: State | None = None
        self._recent: deque[State] = deque(maxlen=_RECENT_STATES)
        self._with_old_values: list[State] = []  # the last that `rows_at` gave, and the start of its frame

    def forget(self) -> None:
        """Let go of the states that belong to no page."""
        self._latest, self._with_old_values = None, []
        self._recent.clear()
        self._pages.states.forget()

    def state_at(self, step: int) -> State:
        if (latest := self._latest) and latest.step == step:
            return latest
        base, contents = self._nearest_before(step)
        if step - base.step > _FAR:  # whoever asks for a step will ask for others a little before it
            frame = self._outline.frame_at(step)
            base = self._kept(base, contents, step - _LEAD)
            base = self._kept(base, contents, self._outline.steps_of(frame - 1, frame).start - 1)
        self._latest = self._kept(base, contents, step)
        return self._latest

    def rows_at(self, step: int) -> State:
        """Only its storage is kept up, and of the values there only Parent. Going forward lays nothing."""
        base = max((one for one in self._with_old_values if one.step <= step), key=_STEP, default=None)
        if base is None or any(
            page.first > base.step and _can_start(page) for page in self._pages.between(base.step, step + 1)
        ):
            base = self._nearest_before(step)[0]
        frame = self._outline.frame_at(step)
        if base.step <= (start := self._outline.steps_of(frame, frame).start):
            base = self._rows_after(base, start)
            self._with_old_values = [base]
        self._with_old_values[1:] = [state := self._rows_after(base, step)]
        return state

    def _rows_after(self, base: State, step: int) -> State:
        if base.step == step:
            return base
        state = base.fork()
        for page in self._pages.between(base.step + 1, step + 1):
            first = max(base.step + 1 - page.first, 0)
            apply_to_rows(state, self._contents_of(page).events[first : step + 1 - page.first])
        state.step = step
        return state

    def passing_states(self, steps: Iterable[int]) -> Iterator[State]:
        state = None
        for step in steps:
            base, contents = self._nearest_before(step)
            if state is None or state.step < base.step:
                state = base.fork()
            yield _advance(state, contents, step, apply)

    def replay_to(self, step: int, apply: Apply) -> State:
        contents = self.lay(step, apply)
        base = contents.checkpoints[bisect_right(contents.checkpoints, step, key=_STEP) - 1]
        return _advance(base.fork(), contents, step, apply)

    def lay(self, step: int, apply: Apply = apply) -> Contents:
        """Lay those that are missing on the way to this step. Return its page."""
        pages = self._pages.all
        start = last = self._pages.number_at(step)
        while not _can_start(pages[start]):
            start -= 1
        earlier: Contents | None = None
        for page in pages[start : last + 1]:
            contents = self._contents_of(page)
            if not contents.checkpoints:
                self._enter(page, contents, earlier, apply)
            for mark in contents.marks[len(contents.checkpoints) : bisect_right(contents.marks, step)]:
                state = _advance(contents.checkpoints[-1].fork(), contents, mark, apply)
                self._add(contents, state, state.footprint())
            earlier = contents
        return contents

    def _enter(self, page: Page, contents: Contents, earlier: Contents | None, apply: Apply) -> None:
        registry, opener = self._pages.catalog.registry, contents.events[0]
        if earlier:
            state = _advance(earlier.checkpoints[-1].fork(), earlier, page.first - 1, apply)
            apply(state, opener)
        elif page.state_on_disk:
            state = self._pages.states.unpack(page.state_on_disk.read(), registry)
        else:
            assert isinstance(opener, ev.Snapshot)
            state = state_of(opener, registry)
        self._add(contents, state, state.footprint(shared_too=not earlier))

    def _add(self, contents: Contents, state: State, nbytes: int) -> None:
        self._pages.add_checkpoint(contents, state, nbytes)
        if state.step > self._laid_to:
            self._laid_to, self.nbytes = state.step, self.nbytes + nbytes

    def _nearest_before(self, step: int) -> tuple[State, Contents]:
        contents = self.lay(step)
        base = contents.checkpoints[bisect_right(contents.checkpoints, step, key=_STEP) - 1]
        for known in (*self._recent, self._latest):
            if known and base.step <= known.step <= step:
                base = known
        return base, contents

    def _kept(self, base: State, contents: Contents, step: int) -> State:
        if step <= base.step:
            return base
        state = _advance(base.fork(), contents, step, apply)
        if step - base.step > _NEAR and state.footprint() <= _MOST_RECENT_BYTES:
            self._recent.append(state)
        return state


def _can_start(page: Page) -> bool:
    return bool(not page.first or page.state_on_disk or (page.contents and page.contents.checkpoints))


def _advance(state: State, contents: Contents, step: int, apply: Apply) -> State:
    for event in contents.events[state.step + 1 - contents.first : step + 1 - contents.first]:
        apply(state, event)
    return state
