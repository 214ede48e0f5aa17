"""The variables of the running callback at a step."""

from dataclasses import dataclass, field

from ..events.base import Scope
from ..recording.recording import Recording


@dataclass
class Function:
    name: str
    values: dict[str, str] = field(default_factory=dict)
    changed: set[str] = field(default_factory=set)  # since the step before
    left_out: str | None = None


@dataclass
class Variables:
    system: int
    functions: list[Function] = field(default_factory=list)  # the callback first
    is_cut: bool = False  # the recording of variables has stopped before this step
    # At the callback's last step, what changes between that and its end.
    at_end: dict[str, str] = field(default_factory=dict)

    def apply(self, scope: Scope, is_now: bool) -> None:
        if scope.left_out == "steps":
            self.functions, self.is_cut = [], True
            return
        functions, depth = self.functions, min(scope.depth, len(self.functions))
        if depth == len(functions) or functions[depth].name != scope.function:
            functions[depth:] = [Function(scope.function)]
        function = functions[depth]
        function.left_out = scope.left_out
        for name, text in scope.values.items():
            if text:
                function.values[name] = text
            else:
                function.values.pop(name, None)
        if is_now:
            function.changed.update(scope.values)


def variables_at(recording: Recording, step: int) -> Variables | None:
    """Return None where no callback is running."""
    first = _first_step_of_callback(recording, step)
    if first is None:
        return None
    variables = Variables(recording.state_at(step).running)
    for at, event in enumerate(recording.events(first + 1, step + 1), first + 1):
        if scopes := event.locals and [scope for scope in event.locals if scope.since == at - first]:
            for scope in scopes:
                variables.apply(scope, at == step)
            del variables.functions[scopes[-1].depth + 1 :]
            if variables.is_cut:
                return variables
    for event in recording.events(step + 1, step + 2):
        for scope in event.locals:
            if scope.has_ended and scope.since == step + 1 - first and not scope.depth:
                variables.at_end = {name: text for name, text in scope.values.items() if text}
    return variables


def _first_step_of_callback(recording: Recording, step: int) -> int | None:
    state = recording.state_at(step)
    if state.observer:
        return state.observer_from
    if not state.callback:
        return None
    # The callback is the cause of its steps, so this takes a turn or two unless a writer has left causes out.
    floor = recording.outline.section_at(step).first
    while step >= floor and recording.event(step) != state.callback:
        cause = recording.cause_of(step) or 0
        step = cause if cause > floor else step - 1
    return step if step >= floor else None
