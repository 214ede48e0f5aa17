"""A system: a query, a callback and a place in the frame."""

from dataclasses import dataclass
from enum import Enum, auto

from ...events import SystemDeclared
from ...query.cached import CachedQuery
from ..declared import Declared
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
class System(Declared):
    query: CachedQuery
    phase: Phase
    immediate: bool
    multi_threaded: bool
    timer: Timer | None

    def declaration(self, recorder: Recorder) -> SystemDeclared:
        details = self.name, self.text, self.phase.name, self.immediate, self.last_line
        declared = SystemDeclared(self.number, *details, self.query.terms, self.multi_threaded)
        declared.site = self.site(recorder)
        if self.timer:
            declared.interval, declared.rate = self.timer.interval, self.timer.rate
        return declared
