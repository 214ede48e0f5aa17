"""A system: a query, a callback and a place in the frame."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

from ...errors import Origin
from ...events import SystemDeclared
from ...query.cached import CachedQuery
from ..handles.iterator import Iter
from ..recorder import Recorder
from .timer import Timer


class Phase(Enum):
    OnLoad = auto()
    PostLoad = auto()
    PreUpdate = auto()
    OnUpdate = auto()
    OnValidate = auto()
    PostUpdate = auto()
    PreStore = auto()
    OnStore = auto()


OnLoad, PostLoad, PreUpdate, OnUpdate, OnValidate, PostUpdate, PreStore, OnStore = Phase


@dataclass(eq=False)
class System:
    number: int
    name: str
    text: str
    query: CachedQuery
    callback: Callable[[Iter], object]
    phase: Phase
    immediate: bool
    origin: Origin
    last_line: int
    multi_threaded: bool
    timer: Timer | None
    is_off: bool = False  # by a what-if edit

    def site(self, recorder: Recorder) -> int:
        return recorder.site_of(self.origin.file, self.origin.line)

    def declaration(self, recorder: Recorder) -> SystemDeclared:
        details = self.name, self.text, self.phase.name, self.immediate, self.last_line
        declared = SystemDeclared(self.number, *details, self.query.terms, self.multi_threaded)
        declared.site = self.site(recorder)
        if self.timer:
            declared.interval, declared.rate = self.timer.interval, self.timer.rate
        return declared
