"""Reads the variables of the running callback and of the functions that it calls, and says what changed."""

import sys
from inspect import CO_OPTIMIZED
from traceback import walk_tb
from types import CodeType, FrameType, TracebackType
from typing import Any

from ...callsite import is_users, may_be_users
from ...events.base import Scope
from .array_text import FINGERPRINTS, text_of_fingerprint
from .value_text import CONSTANT_TEXTS, MACHINERY, text_of

MOST_STEPS = 1_000  # for each system, observer or hook in one frame
MOST_VARIABLES = 40  # of one function
MOST_FUNCTIONS = 4  # the callback, and the innermost of those that it has called

# Before Python 3.13, `frame.f_locals` refreshes the very dict that `locals()` has handed out.
_SHARES_DICT = sys.version_info < (3, 13)
_USES_DICT = frozenset(["locals", "vars", "exec", "eval", "f_locals"])
_UNSEEN = object()


class _Function:
    """What is known about one function's code."""

    def __init__(self, code: CodeType) -> None:
        self.code = code  # keeps its id from being used again
        self.name = code.co_name
        self.is_users = is_users(code.co_filename)
        self.uses_dict = _SHARES_DICT and not _USES_DICT.isdisjoint(code.co_names)
        self.names: list[str] | None = None  # of the variables that are shown
        self.has_more = False

    def choose_names(self, namespace: dict[str, Any]) -> list[str]:
        """Of the variables of enclosing functions, components and the like would only be clutter."""
        code = self.code
        every = [*code.co_varnames, *code.co_cellvars, *code.co_freevars]
        clutter = {name for name in code.co_freevars if id(type(namespace.get(name))) in MACHINERY}
        names = [name for name in dict.fromkeys(every) if name.isidentifier() and name not in clutter]
        self.names, self.has_more = names[:MOST_VARIABLES], len(names) > MOST_VARIABLES
        return self.names

    def scope(self, changed: dict[str, str], depth: int, since: int) -> Scope:
        scope = Scope(self.name, changed, depth, since)
        if self.uses_dict or self.has_more:
            scope.left_out = "namespace" if self.uses_dict else "variables"
        return scope


class _Call:
    """What has been recorded of one call. It holds no object whose lifetime the program could notice."""

    __slots__ = ("function", "seen", "texts")

    def __init__(self, function: _Function) -> None:
        self.function = function
        self.seen: dict[str, Any] = {}  # for each variable, a value that cannot change, or a fingerprint
        self.texts: dict[str, str] = {}

    def changes(self, frame: FrameType) -> dict[str, str]:
        """This runs for each variable at each step, so it is written for speed."""
        function, seen, texts, changed = self.function, self.seen, self.texts, {}
        if function.uses_dict:
            return {}
        namespace = frame.f_locals if _SHARES_DICT else dict(frame.f_locals.items())
        gone: tuple[str, ...] = ()
        for name in function.names if function.names is not None else function.choose_names(namespace):
            if name not in namespace:
                if name in seen:
                    gone += (name,)
                continue
            value, before = namespace[name], seen.get(name, _UNSEEN)
            if value is before:
                continue
            kind = id(type(value))
            if (fingerprint := FINGERPRINTS.get(kind)) and (now := fingerprint(value)):
                if type(before) is tuple and now == before:
                    continue
                seen[name] = now
                if type(now[1]) is int:  # it has changed, though perhaps not in the part that is shown
                    changed[name] = texts[name] = text_of_fingerprint(now)
                    continue
                text = text_of(value)
            elif constant_text := CONSTANT_TEXTS.get(kind):
                seen[name], text = value, constant_text(value)
            else:
                seen[name], text = _UNSEEN, text_of(value)
            if text != texts.get(name):
                changed[name] = texts[name] = text
        if gone:
            changed.update(self._forget(gone))
        # The frame would keep this copy, and with it objects that the program is about to drop.
        if _SHARES_DICT and sys.getrefcount(namespace) <= 3:  # else a debugger is using it
            namespace.clear()
        return changed

    def _forget(self, gone: tuple[str, ...]) -> dict[str, str]:
        changed = {name: "" for name in self.seen if name in gone}
        for name in gone:
            del self.seen[name], self.texts[name]
        return changed


class Run:
    """One callback."""

    __slots__ = ("caller", "calls", "first_step", "frame", "system")

    def __init__(self, system: int, first_step: int, caller: FrameType) -> None:
        self.system = system
        self.first_step = first_step
        self.caller = caller
        self.frame: FrameType | None = None  # held so that its variables outlast its return, for a moment
        self.calls: list[_Call] = []


class Variables:
    def __init__(self) -> None:
        self.run: Run | None = None
        self.ended: list[Scope] = []  # for the next step, whose number is still missing from their `since`
        self._used: dict[int, int] = {}  # the steps of each system in this frame
        self._functions: dict[int, _Function] = {}
        self._may_be_users: dict[str, bool] = {}

    def renew_allowances(self) -> None:
        self._used.clear()

    def start(self, system: int, step: int) -> bool:
        """The caller is about to run a callback. Say whether its variables will be recorded."""
        used = self._used[system] = self._used.get(system, 0) + 1
        self.run = Run(system, step, sys._getframe(1)) if used <= MOST_STEPS else None
        return used <= MOST_STEPS

    def find_callback(self) -> None:
        """A callback may return without taking a step. Its frame must be found while it runs."""
        if (run := self.run) and not run.frame:
            self._running_frames(run, sys._getframe(2))

    def take(self, step: int) -> tuple[Scope, ...]:
        """Return what this step carries."""
        scopes: tuple[Scope, ...] = ()
        if self.ended:
            for scope in self.ended:
                scope.since += step
            scopes, self.ended = tuple(self.ended), []
        run = self.run
        if not run:
            return scopes
        used = self._used[run.system] = self._used[run.system] + 1
        if used > MOST_STEPS:
            self.run = run.frame = None
            return (*scopes, Scope("", since=step - run.first_step, left_out="steps"))
        frames = self._running_frames(run, sys._getframe(4))  # what lies between only passes the step on
        return scopes + self._compare(run, frames, step - run.first_step)

    def end(self, traceback: TracebackType | None) -> None:
        """The callback has returned, or has raised the error with this traceback."""
        run, self.run = self.run, None
        if not run:
            return
        frames = [run.frame] if run.frame else []
        if traceback:
            raising = [frame for frame, _ in walk_tb(traceback) if may_be_users(frame.f_code.co_filename)]
            frames = [frame for frame in raising if frame.f_code.co_flags & CO_OPTIMIZED]
        for scope in self._compare(run, frames, -run.first_step):
            scope.has_ended = True
            self.ended.append(scope)

    def _running_frames(self, run: Run, frame: FrameType | None) -> list[FrameType]:
        """Return the frames of the callback, up to this one, that may be the user's, outermost first."""
        frames, caller, known = [], run.caller, self._may_be_users
        while frame is not caller:
            if frame is None:
                return []  # another thread has taken this step
            try:
                is_wanted = known[frame.f_code.co_filename]
            except KeyError:
                is_wanted = known[frame.f_code.co_filename] = may_be_users(frame.f_code.co_filename)
            if is_wanted and frame.f_code.co_flags & CO_OPTIMIZED:  # a module or class body has no variables
                frames.append(frame)
            frame = frame.f_back
        if frames:
            frames.reverse()
            run.frame = frames[0]
        return frames

    def _function(self, code: CodeType) -> _Function:
        function = self._functions.get(id(code))
        if function is None:
            function = self._functions[id(code)] = _Function(code)
        return function

    def _shown_among(self, frames: list[FrameType]) -> list[FrameType]:
        file = frames[0].f_code.co_filename  # an installed scene is the user's, but a library is not
        if len(frames) == 2 and frames[1].f_code.co_filename == file:
            return frames
        inner = [f for f in frames[1:] if self._function(f.f_code).is_users or f.f_code.co_filename == file]
        return [frames[0], *inner[1 - MOST_FUNCTIONS :]]

    def _compare(self, run: Run, frames: list[FrameType], since: int) -> tuple[Scope, ...]:
        calls = run.calls
        if len(frames) == 1 and len(calls) < 2:  # the usual case
            frame = frames[0]
            if is_new := not calls or calls[0].function.code is not frame.f_code:
                run.calls = calls = [_Call(self._function(frame.f_code))]
            changed = calls[0].changes(frame)
            return (calls[0].function.scope(changed, 0, since),) if changed or is_new else ()
        if len(frames) > 1:
            frames = self._shown_among(frames)
        scopes, must_say = [], False
        for depth, frame in enumerate(frames):
            if depth >= len(calls) or calls[depth].function.code is not frame.f_code:
                calls[depth:] = [_Call(self._function(frame.f_code))]
                must_say = True
            call = calls[depth]
            changed = call.changes(frame)
            # A step's last scope is the innermost function, so after one scope all deeper ones follow.
            if must_say := must_say or bool(changed) or depth + 1 == len(frames) < len(calls):
                scopes.append(call.function.scope(changed, depth, since))
        if frames:
            del calls[len(frames) :]
        return tuple(scopes)
