"""The steps that make one difference in the replayed world, on the spot or as the effects of commands."""

from collections.abc import Iterator

import numpy as np

from ... import events as ev
from ...events.fields import Array
from ...events.ids import NO_ID, Id
from ...recording.checks import require
from ...storage.row_order import groups
from ..inferred.comparison import FEW
from ..inferred.effects import Effects
from ..inferred.moves import Moves, among, move_many, move_one
from ..inferred.replayed import Cause
from .archetypes import Archetype, Column
from .mirror import NOWHERE, Difference, Routes
from .move_order import in_likely_order
from .traced import TracedWorld
from .writes import by_site, write, write_marked

_Part = tuple[Column, Array, int]  # some rows of a column, and the site that has given them their values


class Changes:
    """Without `effects`, or an author for them, all follows from `cause` at once."""

    def __init__(
        self, world: TracedWorld, difference: Difference, cause: Cause, effects: Effects | None = None
    ) -> None:
        self._world, self._difference, self._cause, self._effects = world, difference, cause, effects
        self._archetypes = world.mirror.archetypes
        self._left = dict(difference.marked)  # the rows that no move has written

    def add_steps(self) -> None:
        world, moves = self._world, self._difference.moves
        if moves:
            new = moves.entities[moves.sources == NOWHERE]
            require(
                among(new[world.storage.index.are_alive(new)], world.stand_ins).all(),
                "an entity is in two rows",
            )
            for route, site in self._groups(in_likely_order(moves, self._archetypes)):
                self._move(route, site)
            for target, picks in groups(moves.targets):
                for column in self._archetypes[target].columns.values() if target != NOWHERE else ():
                    if column in self._left:
                        self._left[column] = np.setdiff1d(self._left[column], moves.rows[picks], True)
        world.steps.site = 0
        for archetype in self._difference.reordered:
            self._settle(archetype)
        for column, rows in self._left.items():
            if len(rows) and self._effects:
                for part, site in by_site(world, column, rows):
                    for some in part[:, None] if len(part) <= FEW else [part]:
                        self._give((column, some, site), self._land_value((column, some, site)))
            elif len(rows):
                write_marked(world, column, rows, self._cause)
        world.steps.site = 0

    def _groups(self, moves: Routes) -> Iterator[tuple[Routes, int]]:
        """Entities share their steps if they go the same way, and one line has spawned or despawned them."""
        lives, count = self._difference.lives, len(self._archetypes) + 1
        sites = np.array([lives.get(one, 0) for one in moves.entities.tolist()], np.int64)
        sites[(moves.sources != NOWHERE) & (moves.targets != NOWHERE)] = 0
        if len(sites) <= FEW:
            return ((moves.part(slice(at, at + 1)), site) for at, site in enumerate(sites.tolist()))
        keys = (
            (np.unique(sites, return_inverse=True)[1] * count + moves.sources + 1) * count + moves.targets + 1
        )
        return ((moves.part(picks), sites[picks].item(0)) for _, picks in groups(keys))

    def _move(self, route: Routes, site: int) -> None:
        world, entities = self._world, route.entities
        source, target = (
            None if at == NOWHERE else self._archetypes[at]
            for at in (route.sources.item(0), route.targets.item(0))
        )
        # An entity that an observer has spawned in a slot which was still taken has waited in no queue.
        is_queued = bool(self._effects and self._effects.are_queued(entities).all())
        turns = [self._land("delete", entities, NO_ID, site)] if is_queued and not target else []
        for number, column in source.columns.items() if is_queued and source and target else ():
            if target and number not in target.kinds:
                turns.append(self._land("remove", entities, column.kind.id, 0))
        parts = list(self._parts(target, np.sort(route.rows))) if target else []
        are_new = [not source or part[0].kind.record.number not in source.kinds for part in parts]
        causes = [
            self._land_value(*one) if is_queued else self._cause for one in zip(parts, are_new, strict=True)
        ]
        # The move is put down to a new component, and to one on a line of the game's if there is any.
        gains = [(part[2], turn) for part, turn, is_new in zip(parts, causes, are_new, strict=True) if is_new]
        gain_site, cause = next(
            iter([one for one in gains if one[0]] or gains), (0, turns[0] if turns else self._cause)
        )
        world.steps.site = site or gain_site
        world.stand_ins.difference_update(entities.tolist())
        if len(entities) == 1:
            move_one(world, entities.item(), target, cause)
        else:
            move_many(world, Moves.of({target: entities}), cause)
        for part, turn in zip(parts, causes, strict=True):
            self._give(part, turn)

    def _parts(self, archetype: Archetype, rows: Array) -> Iterator[_Part]:
        for column in archetype.columns.values():
            if (marked := self._difference.marked.get(column)) is not None:
                its = rows[marked.take(marked.searchsorted(rows), mode="clip") == rows]
                yield from ((column, part, site) for part, site in by_site(self._world, column, its))

    def _land(self, op: ev.Op, entities: Array, id_: Id, site: int) -> ev.Event:
        if len(entities) == 1:
            return self._land_command(ev.Command(0, op, entities.item(), id_, ev.NO_SYSTEM, site))
        return self._land_command(
            ev.BulkCommand(0, op, entities, id_, ev.NO_SYSTEM, site, {}, np.zeros(0, bool))
        )

    def _land_value(self, part: _Part, adds: bool = False) -> ev.Event:
        column, rows, site = part
        entities, id_ = column.archetype.entities[rows], column.kind.id
        if not column.kind.has_data:
            return self._land("add", entities, id_, site)
        if len(rows) == 1:
            values = column.read_one(rows.item())
            return self._land_command(
                ev.Command(0, "set", entities.item(), id_, ev.NO_SYSTEM, site, values, adds=adds)
            )
        columns = {name: np.ascontiguousarray(one) for name, one in column.read(rows).items()}
        written = np.zeros(len(rows), bool)
        return self._land_command(
            ev.BulkCommand(0, "set", entities, id_, ev.NO_SYSTEM, site, columns, written, adds=adds)
        )

    def _land_command(self, command: ev.Command | ev.BulkCommand) -> ev.Event:
        assert self._effects
        self._world.steps.site = command.site
        return self._effects.land(command)

    def _give(self, part: _Part, cause: Cause) -> None:
        """The replay's rows may not be in their real order yet."""
        world, (column, rows, site) = self._world, part
        if not column.kind.has_data:
            return
        entities, world.steps.site = column.archetype.entities[rows], site
        if len(rows) == 1:
            when: ev.When = "merge" if self._effects else "direct"
            world.set_value(entities.item(), column.kind.id, column.read_one(rows.item()), when, cause)
        else:
            held = world.storage.index.rows_of(entities)
            order = held.argsort()
            write(world, column, held[order], column.read(rows[order]), cause)

    def _settle(self, archetype: Archetype) -> None:
        if archetype.table:
            table, real = self._world.storage.tables[archetype.table], self._world.mirror.entities(archetype)
            if table.entities[: table.count].tobytes() != real.tobytes():
                self._world.do(ev.RowsSettled(table.id, real), self._cause)
