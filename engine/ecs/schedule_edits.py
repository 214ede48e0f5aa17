"""What-if edits of the schedule. Each does what a change to the scene's code would do.

So an edit holds from the declaration of the systems that it names, and its frame is the one after which
the last of those is declared. That is 0 for all that the set-up declares.
"""

from collections import Counter
from collections.abc import Sequence

from .. import events as ev
from ..errors import EcsError, suggestion
from ..recording.catalog import system_label
from .edits import Edit
from .observers import Observer
from .pipeline.system import System
from .world import World


class Rescheduler:
    def __init__(self, world: World, edits: Sequence[Edit]) -> None:
        self._world, self._edits = world, edits
        self._named: dict[str, tuple[System | Observer, int]] = {}  # each with the frame of its declaration
        self._uses = Counter[str]()
        self._problems: dict[Edit, str] = {}
        world._pipeline.adjust = self._adjust

    def _adjust(self, new: System | Observer) -> None:
        """Change a system or observer as it is declared, so that nothing ever sees it otherwise."""
        self._uses[new.name] += 1
        label, frame = system_label(new.name, self._uses[new.name]), self._world._pipeline.frame
        self._named[label] = new, frame
        for edit in dict.fromkeys(self._edits):
            if (edit.entity, edit.frame) == (label, frame) and edit.verb in ("off", "immediate", "untimed"):
                self._problems[edit] = _change(new, edit)

    def make(self, edit: Edit) -> None:
        """Call this after the edit's frame. It raises an EcsError if the edit is not made."""
        named = [self._find(edit.entity), *([self._find(edit.value)] if edit.verb == "move" else [])]
        if edit.frame != (declared := max(frame for _, frame in named)):
            raise EcsError(f"An edit of the schedule holds from the declaration, so its frame is {declared}.")
        if edit.verb == "sync":
            self._world._pipeline.add_sync_point(_system(named[0][0]))
        elif edit.verb == "move":
            self._move(_system(named[0][0]), edit.id, _system(named[1][0]))
        elif problem := self._problems[edit]:
            raise EcsError(problem)

    def _find(self, label: str) -> tuple[System | Observer, int]:
        if label not in self._named:
            hint = suggestion(label, self._named)
            raise EcsError(f"No system or observer is called “{label}” at that point.{hint}")
        return self._named[label]

    def _move(self, system: System, where: str, other: System) -> None:
        if where not in ("before", "after"):
            raise EcsError(f"A system is moved before or after another, and not “{where}” it.")
        if system is other:
            raise EcsError(f"{system.name} cannot run {where} itself.")
        pipeline = self._world._pipeline
        pipeline.move(system, other, is_after=where == "after")
        if recorder := self._world._core.recorder:
            order = tuple(one.number for one in pipeline.order)
            recorder.emit_at(system.site(recorder), ev.SystemMoved(system.number, system.phase.name, order))


def _system(declared: System | Observer) -> System:
    if isinstance(declared, Observer):
        raise EcsError(_no_system(declared))
    return declared


def _no_system(observer: Observer) -> str:
    return f"{observer.name} is no system. It runs when its event happens, and can only be switched off."


def _change(new: System | Observer, edit: Edit) -> str:
    """Return why the edit cannot be made, or ""."""
    if edit.verb == "off":
        new.is_off = True
    elif isinstance(new, Observer):
        return _no_system(new)
    elif edit.verb == "immediate":
        new.immediate, new.multi_threaded = True, False
    elif new.timer:
        new.timer = None
    else:
        return f"{new.name} has no timer."
    return ""
