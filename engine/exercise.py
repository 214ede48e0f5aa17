"""An exercise, which a scene declares as `EXERCISE`, and a way for its check to see what a frame costs."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from . import events as ev
from .ecs.record import attach
from .ecs.world import World
from .errors import EcsError
from .signatures import signature_of

MOST_FRAMES = 10_000
MOST_HINTS = 20


@dataclass(frozen=True)
class Exercise:
    """A task, in Markdown, and the function that decides whether the scene does what it asks.

    `check(world)` is called after `frames` frames, and raises AssertionError with what is still wrong.
    It has the world to itself, so it may change entities and run further frames.
    """

    task: str
    check: Callable[[World], object]
    frames: int = 3
    hints: Sequence[str] = ()

    def __post_init__(self) -> None:
        self._require("task", _is_text(self.task), "some text")
        self._require("check", _takes_world(self.check), "a plain function that takes the world")
        is_count = type(self.frames) is int and 0 <= self.frames <= MOST_FRAMES
        self._require("frames", is_count, f"a whole number from 0 to {MOST_FRAMES:,}")
        is_list = isinstance(self.hints, list | tuple) and len(self.hints) <= MOST_HINTS
        self._require(
            "hints", is_list and all(map(_is_text, self.hints)), f"a list of up to {MOST_HINTS} texts"
        )

    def _require(self, name: str, holds: bool, wanted: str) -> None:
        if not holds:
            raise EcsError(f"An Exercise's {name} must be {wanted}, not {getattr(self, name)!r}.")


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _takes_world(check: Callable[..., object]) -> bool:
    """Calling a generator or a coroutine runs none of its code, so such a check could never fail."""
    kinds = inspect.isgeneratorfunction, inspect.iscoroutinefunction, inspect.isasyncgenfunction
    try:
        signature_of(check).bind(None)
    except (TypeError, ValueError):
        return False
    return not any(is_kind(check) for is_kind in kinds)


class Callback(NamedTuple):
    system: str
    rows: int
    thread: int


def measure_frame(world: World) -> list[Callback]:
    """Run one frame, and return each call of a system in it, with its number of rows and its worker."""
    if not isinstance(world, World):
        raise EcsError(f"measure_frame() takes a World, not {world!r}.")
    started: list[ev.CallbackStarted] = []

    def take(event: ev.Event) -> None:
        if type(event) is ev.CallbackStarted:
            started.append(event)

    recorder = attach(world, take)
    try:
        world.progress()
    finally:
        recorder.unsubscribe(take)
    systems = world._pipeline.declared
    return [Callback(systems[event.system].name, event.count, event.stage) for event in started]
