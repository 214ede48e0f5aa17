"""A reader for a new engine needs only adapters/inferred. This engine keeps its entities in dicts."""

import numpy as np
import pytest

from ecstep import events as ev
from ecstep.adapters.inferred.inference import Inference
from ecstep.adapters.inferred.moves import move_one
from ecstep.adapters.inferred.replayed import Replayed
from ecstep.adapters.inferred.seen import Seen, Shape
from ecstep.events.ids import KindSpec
from ecstep.events.terms import Term
from ecstep.narration import narrate
from ecstep.recording.checks import Damage
from support.storage import checked_recording

HEAT, FUEL = (0, 0), (1, 0)
STOVE, LAMP, TORCH = 1, 2, 3


class Toy(Seen):
    def __init__(self, entities):
        super().__init__(Shape())
        self.state = entities  # for each entity, a number for each of its components
        self._shapes = {(): self.root}

    def shape_of(self, entity):
        if entity not in self.state:
            return None
        type_ = tuple(sorted(self.state[entity]))
        return self._shapes.setdefault(type_, Shape(type_))

    def look(self):
        self.changed = dict.fromkeys([*map(self.shape_of, self.state), *self._shapes.values()])

    def entities(self, shape):
        return np.array([one for one in self.state if self.shape_of(one) is shape], ev.ENTITY)

    def values(self, shape):
        for id_ in shape.type:
            yield id_, {"amount": np.array([self.state[one][id_] for one in self.entities(shape)], float)}


class Reader:
    def __init__(self, toy):
        self.toy, self.world = toy, Replayed()
        for name in ("Heat", "Fuel"):
            self.world.declare_kind(KindSpec(name, "component", (("amount", "float64"),)))
        self.burn = ev.SystemDeclared(0, "Burn", terms=(Term((HEAT,)), Term((FUEL,))))
        self.world.declare_system(self.burn)
        self.world.name(LAMP, "Lamp")
        self.inference = Inference(self.world, toy, ev.Provenance("toy"))

    def frame(self, number):
        """Burn turns fuel into heat, and queues the removal of fuel that has run out."""
        toy, world, inference = self.toy, self.world, self.inference
        toy.look()
        inference.start_frame(ev.FrameStarted(number, 1.0))

        callbacks = world.matches.callbacks(self.burn)
        burning = [one for one, has in toy.state.items() if HEAT in has and FUEL in has]
        for one in burning:
            toy.state[one][HEAT] += 10
            toy.state[one][FUEL] -= 1
        toy.look()
        run = inference.start_system(ev.SystemStarted(self.burn.system, len(callbacks), len(callbacks)))
        for callback in callbacks:
            run.call(callback)
        run.may_queue(key := (0, self.burn.system))
        run.end(writable={HEAT[0], FUEL[0]})

        effects = inference.start_merge(ev.SyncPoint("frame-end", 0))
        effects.go_to(key)
        for one in burning:
            if not toy.state[one][FUEL]:
                del toy.state[one][FUEL]
                toy.state[one] = toy.state.pop(one)  # it gets the last row of its new table
                ((op, id_),) = effects.of_move(one, toy.shape_of(one))
                move_one(
                    world, one, toy.shape_of(one), effects.land(ev.Command(0, op, one, id_, ev.NO_SYSTEM))
                )
        toy.look()
        inference.comparison.everything()
        return inference.end_frame()


@pytest.fixture
def reader():
    return Reader(Toy({STOVE: {HEAT: 0, FUEL: 5}, LAMP: {HEAT: 1, FUEL: 1}, TORCH: {HEAT: 7}}))


def replayed(events):
    recording = checked_recording(events)
    assert all(narrate(event, recording.catalog).caption for event in events)
    storage = recording.state_at(len(recording) - 1).storage
    return {
        one: {id_: storage.read(one, id_)["amount"] for id_ in storage.ids_of(one)}
        for one in storage.index.living().tolist()
    }


def test_states_become_the_writes_of_a_system_and_the_effects_of_its_commands(reader):
    events = reader.frame(1)
    assert [type(one).__name__ for one in events] == [
        *("Snapshot", "FrameStarted", "SystemStarted", "CallbackStarted", "ColumnWritten", "ColumnWritten"),
        *("EffectExpected", "SyncPoint", "EffectLanded", "RowMoved", "FrameEnded"),
    ]
    snapshot, _, _, _, heat, _, queued, sync, *_ = events
    assert (snapshot.provenance.engine, snapshot.names) == ("toy", {LAMP: "Lamp"})
    assert (heat.id, heat.old.tolist(), heat.new.tolist(), heat.cause) == (HEAT, [0, 1], [10, 11], 1)
    command = queued.command
    assert (command.op, command.entity, command.id, command.system) == ("remove", LAMP, FUEL, 0)
    assert sync.commands == 1
    assert replayed(events) == {STOVE: {HEAT: 10, FUEL: 4}, LAMP: {HEAT: 11}, TORCH: {HEAT: 7}}


def test_what_changes_between_frames_is_unexplained_and_the_replay_follows_it(reader):
    first, state = reader.frame(1), reader.toy.state
    state[STOVE][HEAT], state[4] = -1, {FUEL: 3}
    del state[TORCH]
    second = reader.frame(2)
    assert [one.entities.tolist() for one in second if type(one) is ev.Unexplained] == [
        [TORCH, 4],
        [STOVE, 4],
    ]
    assert replayed(first + second) == {STOVE: {HEAT: 9, FUEL: 3}, LAMP: {HEAT: 11}, 4: {FUEL: 3}}


def test_frames_out_of_order_are_damage(reader):
    reader.frame(2)
    with pytest.raises(Damage, match="frame 1 cannot follow frame 2"):
        reader.frame(1)
