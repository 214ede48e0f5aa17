"""Run a scene under some edits, and say whether that cures it and what else it changes.

Nothing is recorded unless a finding is looked for, so a trial is much quicker than a run that is shown.
"""

from collections import Counter
from collections.abc import Callable, Generator, Sequence
from itertools import islice
from typing import NamedTuple, TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from ..analysis.findings import Key, by_cause
from ..analysis.origin.question import Question
from ..analysis.world_differences import Example, WorldComparer
from ..ecs.counted_run import run_frames
from ..ecs.editor import Editor
from ..ecs.edits import Edit
from ..ecs.record import record
from ..ecs.world import World
from ..events.ids import EVERY, NO_ID
from ..recording.catalog import Catalog
from ..recording.identity import identities_in
from ..storage.storage import Storage
from .wish import Fit, Wish, fit_of, held, held_text


class Gone(Struct, frozen=True, tag=True):
    """The goal that the frames up to this one do not have a finding."""

    frame: int
    key: str


def key_text(key: Key) -> str:
    return repr(key)


Goal: TypeAlias = Wish | Gone


class Outcome(Struct, frozen=True):
    fit: Fit
    value: str = ""  # of what was wished for
    has_failed: bool = False
    changes: tuple[str, ...] = ()  # what else differs from the run without the new edit, at the frame's end
    # How many fields and ids differ, and in how many places. The field of the wish is left out.
    disturbance: tuple[int, int] = (0, 0)


class _Ending(NamedTuple):
    names: Catalog
    storage: Storage
    findings: set[Key]


class Trials:
    """The first trial is the run as it is, and the later ones are compared with that."""

    def __init__(self) -> None:
        self._first: _Ending | None = None

    def run(
        self, world: World, build: Callable[[], object], edits: Sequence[Edit], goal: Goal
    ) -> Generator[None, None, Outcome]:
        """It yields between frames."""
        recording = record(world) if isinstance(goal, Gone) else None
        # The set-up gives every entity its usual number, unless an observer is missing from it.
        is_set_up_alike = all(edit.verb != "off" for edit in edits)
        meant = identities_in(goal.meant if isinstance(goal, Wish) else "")
        meant = {number: one for number, one in meant.items() if one.frame or not is_set_up_alike}
        editor, has_failed = Editor(world, edits, meant.values()), False
        try:
            yield from run_frames(world, build, goal.frame, editor)
        except (Exception, SystemExit):
            has_failed = True
        findings = set(by_cause(recording, recording.outline.sections())) if recording else set()
        ending = _Ending(_names_in(world), world._core.storage, findings)
        self._first = self._first or ending
        asked = None
        if isinstance(goal, Gone):
            outcome = Outcome("no" if _stays(goal, self._first.findings, findings) else "exact")
        else:
            asked, outcome = _judged(
                goal, ending, lambda text: _entity(world, editor.renumbered(text, meant))
            )
        outcome = replace(outcome, has_failed=has_failed)
        if outcome.fit == "no" or ending is self._first:
            return outcome
        return _with_changes(outcome, self._first, ending, asked)


def _stays(goal: Gone, before: set[Key], after: set[Key]) -> bool:
    """It also stays if a new one of its kind and severity takes its place."""
    sought = {key for key in before if key_text(key) == goal.key}
    sorts = {(kind, severity) for kind, (severity, _) in sought}
    return any((kind, severity) in sorts for kind, (severity, _) in after - (before - sought))


def _names_in(world: World) -> Catalog:
    names = Catalog()
    names.registry, names.names = world._core.registry, world._core.names.of
    names.bearers = Counter(names.names.values())
    return names


def _entity(world: World, text: str | None) -> int | None:
    """Return 0 if it is not alive, and None if there is a doubt about who is meant."""
    found = world._core.names.meant_by(text) if text else []
    return None if text is None or len(found) > 1 else next(iter(found), 0)


def _judged(
    wish: Wish, ending: _Ending, entity_for: Callable[[str], int | None]
) -> tuple[Question | None, Outcome]:
    entity, target = entity_for(wish.entity), entity_for(wish.target)
    kind = ending.names.registry.by_name.get(wish.kind)
    if isinstance(wish.value, str):
        wanted = entity_for(wish.value)
        wish = replace(wish, value=wanted if wanted or (wanted == 0 and not wish.value) else "")
    if entity is None or target is None:
        return None, Outcome("no", "in doubt")
    if (wish.kind and not kind) or (wish.target and not target):
        return None, Outcome("no", "missing") if wish.field else Outcome(fit_of(wish, False), "no")
    id_ = (kind.index, target or (EVERY if kind.is_relationship else 0)) if kind else NO_ID
    asked = Question(0, entity, id_, wish.field)
    value = held_text(ending.names, ending.storage, asked)
    return asked, Outcome(fit_of(wish, held(ending.storage, asked)), value)


def _with_changes(outcome: Outcome, before: _Ending, after: _Ending, asked: Question | None) -> Outcome:
    names, groups = after.names, list[tuple[Example, int]]()

    def is_wished(example: Example) -> bool:
        return bool(asked and example.entity == names.entity(asked.entity)) and _is_like(
            example, asked, names
        )

    for differences in WorldComparer(before.names, names).differences(before.storage, after.storage):
        first = list(islice(differences.examples, 3))
        if others := [one for one in first if not is_wished(one)]:
            groups.append((others[0], differences.total - (len(first) - len(others))))
    weighed = [count for example, count in groups if not _is_like(example, asked, names)]
    brought = {
        f"there is a new {kind} {severity}" for kind, (severity, _) in after.findings - before.findings
    }
    changes = *sorted(brought), *(_words(*one) for one in groups)
    return replace(outcome, changes=changes, disturbance=(len(weighed), sum(weighed)))


def _is_like(example: Example, asked: Question | None, names: Catalog) -> bool:
    """Say whether it is about the same field or id, of any entity."""
    if asked is None:
        return False
    if asked.id[0] == names.registry.child_of:
        return example.what == "parent"
    what = asked.what(names) or "alive"
    return example.what.startswith(what.removesuffix("*)")) if asked.id[1] == EVERY else example.what == what


def _words(example: Example, count: int) -> str:
    entity, what, old, new, *_ = example
    who, is_one = f"{entity} and {count - 1:,} more" if count > 1 else entity, count == 1
    if what == "alive":
        return f"{who} {'is' if is_one else 'are'} {'alive' if new == 'yes' else 'not there'}"
    if {old, new} != {"yes", "no"}:
        return f"{entity}'s {what} is {new} instead of {old}" if is_one else f"{what} differs for {who}"
    if is_one:
        return f"{entity} {'has' if new == 'yes' else 'lacks'} {what}"
    return f"{who} {'have' if new == 'yes' else 'lack'} {'pairs such as ' if what[0] == '(' else ''}{what}"
