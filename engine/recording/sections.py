"""The parts of a frame that a timeline shows: its start, each system, each sync point, and the rest."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal, TypeAlias

from .. import events as ev
from .catalog import Catalog

SectionKind: TypeAlias = Literal["setup", "frame", "system", "sync", "between"]
OPENS_SECTION = ev.with_effect("opens") | {ev.Snapshot}
_OF_SYSTEM = ev.SystemStarted, ev.SystemSkipped


@dataclass(slots=True)
class Section:
    frame: int
    kind: SectionKind
    key: str  # unique within its frame: MarkMoving, MarkMoving~sync, MarkMoving~2
    first: int
    opener: ev.Event
    stop: int = 0

    @property
    def system(self) -> int:
        """The one that runs or is skipped in it, or NO_SYSTEM."""
        opener = self.opener
        return opener.system if isinstance(opener, _OF_SYSTEM) else ev.NO_SYSTEM


class Sections(list[Section]):
    """Those of some adjacent frames, made while their steps come in."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._uses: Counter[str] = Counter()
        self._last_ran = ""

    def open(self, step: int, event: ev.Event) -> None:
        """Start a section. An event that opens none by itself starts the one between two frames."""
        frame = self[-1].frame if self else 0
        kind: SectionKind
        match event:
            case ev.SystemStarted() | ev.SystemSkipped():
                kind, key = "system", self._catalog.system(event.system)
                if isinstance(event, ev.SystemStarted) or event.why != "inactive":
                    self._last_ran = key
            case ev.SyncPoint():
                kind, key = "sync", f"{self._last_ran}~sync"
            case ev.FrameStarted():
                frame, kind, key = event.frame, "frame", "start"
                self._uses.clear()
                self._last_ran = key
            case ev.Snapshot():
                frame, kind, key = event.frame, "setup", "setup"
            case _:
                kind, key = "between", "after"
        uses = self._uses[key] = self._uses.get(key, 0) + 1
        self.extend_to(step)
        self.append(Section(frame, kind, key if uses == 1 else f"{key}~{uses}", step, event))

    def extend_to(self, stop: int) -> None:
        if self:
            self[-1].stop = stop
