"""Makes a run's what-if edits, each to the entities that were meant when it was typed."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import NoReturn

from msgspec.structs import replace

from .. import events as ev
from ..errors import EcsError
from ..recording.identity import NUMBER, Identity, entity_with, identities_in
from ..recording.recording import Recording
from ..storage.names import unnamed_label
from .edits import Edit, apply_edit
from .record import attach
from .schedule_edits import Rescheduler
from .world import World


class Editor:
    def __init__(self, world: World, edits: Sequence[Edit], also_sought: Iterable[Identity] = ()) -> None:
        """It keeps a recording of its own, until it has found those entities."""
        self._world, self._edits = world, edits
        self._rescheduler = Rescheduler(world, edits)
        self._sought = {one for edit in edits for one in identities_in(edit.meant).values()}
        self._sought.update(also_sought)
        self._found: dict[Identity, int] = {}
        self._recording = Recording()
        if self._sought:
            attach(world, self._take)

    def _take(self, event: ev.Event) -> None:
        if self._sought:
            self._recording.append(event)

    def edit_after(self, frame: int) -> None:
        """Call this after every frame, and after the set-up as frame 0."""
        for edit in self._edits:
            if edit.frame == frame:
                self._make(edit)
        if self._sought:
            self._found |= {one: self._entity(one) for one in self._sought if one.frame <= frame}
            self._sought -= self._found.keys()
            if self._sought:
                self._recording.make_room()
            else:
                self._recording = Recording()

    def _entity(self, identity: Identity) -> int:
        return self._found[identity] if identity in self._found else entity_with(self._recording, identity)

    def renumbered(self, text: str, meant: Mapping[str, Identity]) -> str | None:
        """Give a text's entities their numbers in this run. Return None if one has no clear match."""
        entities = {number: self._entity(meant[number]) for number in NUMBER.findall(text) if number in meant}

        def renumbered(match: re.Match[str]) -> str:
            return unnamed_label(entities[match[0]]) if match[0] in entities else match[0]

        return NUMBER.sub(renumbered, text) if all(entities.values()) else None

    def _make(self, edit: Edit) -> None:
        meant = identities_in(edit.meant)
        if edit.is_of_schedule:
            apply_edit(self._world, edit, partial(self._rescheduler.make, edit))
        elif lost := [number for number, one in meant.items() if not self._entity(one)]:
            problem = f"No entity of this run is clearly the one that was {lost[0]} when the edit was made."
            apply_edit(self._world, edit, partial(_refuse, problem))
        else:
            entity, value = (self.renumbered(text, meant) or "" for text in (edit.entity, edit.value))
            apply_edit(self._world, replace(edit, entity=entity, value=value))


def _refuse(problem: str) -> NoReturn:
    raise EcsError(problem)
