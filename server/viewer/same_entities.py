"""A number such as #12 keeps meaning its entity when a setting or the file changes.

The address holds the identity behind each number. In a run that has no such entity, the number is
followed by a question mark and means nothing, until a run has that entity again.
"""

import math
from typing import Any

from msgspec.structs import replace

from ecstep.ecs.edits import Edit
from ecstep.narration.wording import listed
from ecstep.recording.identity import (
    NUMBER,
    Identity,
    entity_numbered,
    entity_with,
    identities_in,
    identity_of,
    spelled,
)
from ecstep.storage.names import unnamed_label

from ..sources.run import Run
from ..sources.settings import edits_in, edits_text
from .lookup import directory_of
from .view_options import MEANT, ViewOptions

_MOST_NUMBERS = 60
_MOST_REMEMBERED = 1_000
# The options in which an entity's number may stand.
_NAMING = (
    "inspect-entity",
    "inspect-field",
    "origin-of",
    "find-entity",
    "pin-entities",
    "pin-tables",
    "pin-values",
    "break-on",
    "ask-query",
    "sort-query",
    "world-x",
    "world-y",
    "world-colour",
)


def with_identities(run: Run, options: ViewOptions) -> ViewOptions:
    """Note which entity of this run each number means."""
    known, identities = identities_in(options[MEANT]), {}
    numbers = dict.fromkeys(number for name in _NAMING for number in NUMBER.findall(options[name]))
    for number in list(numbers)[:_MOST_NUMBERS]:
        if identity := known.get(number) or _identity(run, number):
            identities[number] = identity
    return options if identities == known else options.with_text(MEANT, spelled(identities))


def renumbered(run: Run, options: ViewOptions) -> tuple[ViewOptions, str]:
    """Return the options with the numbers that their entities have in this run, and what to say of that."""
    identities = identities_in(options[MEANT])
    new: dict[str, str] = {}
    for number, identity in identities.items():
        if entity := _entity(run, identity):
            new[number] = (
                number if entity_numbered(run.recording, number) == entity else unnamed_label(entity)
            )
        else:
            new[number] = number
            while not new[number].endswith("?") or (new[number] != number and new[number] in identities):
                new[number] += "?"
    changed = [number for number in identities if new[number] != number]
    if not changed:
        return options, ""
    texts = dict(options.texts)
    for name in texts.keys() & _NAMING:
        texts[name] = NUMBER.sub(lambda match: new.get(match[0], match[0]), texts[name])
    texts[MEANT] = spelled({new[number]: identity for number, identity in identities.items()})
    lost = [number for number in changed if new[number].endswith("?")]
    moved = [f"{one} is {new[one]}" for one in changed if one not in lost and not identities[one].sole_name]
    sentences = [f"In this run, {listed(moved, 4)}."] if moved else []
    if lost:
        is_ahead = any(identities[one].frame > run.frames_done for one in lost) and not run.is_over
        so_far = " so far" if is_ahead else ""
        sentences.append(f"No entity of this run{so_far} is clearly the one that was {listed(lost, 4)}.")
    return ViewOptions(texts), " ".join(sentences)


def edit_with_identities(run: Run, edit: Edit) -> Edit:
    if edit.meant or edit.verb == "create" or edit.is_of_schedule:
        return edit
    return replace(edit, meant=identities_behind(run, f"{edit.entity} {edit.value}", edit.frame))


def identities_behind(run: Run, text: str, made_by_frame: float = math.inf) -> str:
    found = {number: _identity(run, number) for number in NUMBER.findall(text)}
    return spelled({number: one for number, one in found.items() if one and one.frame <= made_by_frame})


def settings_to_carry(run: Run) -> dict[str, str]:
    """Return this run's settings for another run. Edits from a link may have had no identities so far."""
    texts = run.settings.texts()
    if "edits" in texts:
        texts["edits"] = edits_text([edit_with_identities(run, edit) for edit in edits_in(run.settings)])
    return texts


def _identity(run: Run, number: str) -> Identity | None:
    recording = run.recording
    if not (entity := entity_numbered(recording, number)):
        return None
    known = _memory(run, "identities")
    if not known.get(entity):  # a later frame may still make it
        known[entity] = identity_of(recording, entity, directory_of(run).life(entity).created)
    identity: Identity | None = known[entity]
    if identity:
        _memory(run, "entities with identities")[identity] = entity, run.frames_done
    return identity


def _entity(run: Run, identity: Identity) -> int:
    known = _memory(run, "entities with identities")
    entity, frames_done = known.get(identity, (0, -2))
    if not entity and frames_done < min(identity.frame, run.frames_done):
        entity = entity_with(run.recording, identity)
        known[identity] = entity, run.frames_done
    return int(entity)


def _memory(run: Run, name: str) -> dict[Any, Any]:
    known: dict[Any, Any] = run.memo.setdefault(name, {})
    if len(known) > _MOST_REMEMBERED:
        known.clear()
    return known
