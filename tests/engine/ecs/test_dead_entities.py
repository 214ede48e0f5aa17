"""A look at a dead entity names the delete, in its step and in the error that follows."""

import pytest

from ecstep import EcsError, OnAdd, World, load, record
from ecstep import events as ev
from ecstep.narration import narrate
from support.storage import events

DELETES = {
    "one": lambda crowd: crowd[0].delete(),
    "a selection": lambda crowd: crowd[:40].delete(),
    "a long queue": lambda crowd: [one.delete() for one in crowd],
}


def place(function):
    return f"test_dead_entities.py:{function.__code__.co_firstlineno}"


def last_miss(recording):
    return narrate(events(recording, ev.Missed)[-1], recording.catalog).caption


@pytest.mark.parametrize("commands", ["staged", "immediate"])
@pytest.mark.parametrize("delete", DELETES.values(), ids=DELETES)
def test_the_step_and_the_error_name_the_system_and_the_line(make, commands, delete, tmp_path):
    w = make(commands=commands)
    crowd = w.world.spawn(2_000 if delete is DELETES["a long queue"] else 50, w.Health)
    w.world.system("", name="Before")(lambda it: w.ship.add(w.Moving))
    w.once(lambda it: crowd[0].is_alive() and delete(crowd))
    w.world.system("", name="Chase")(lambda it: crowd[0].get(w.Health).hp)
    with pytest.raises(EcsError) as raised:
        w.world.progress()
    deleted = f"has been deleted by Once ({place(delete)})."
    assert f"get(Health) returned None, because #3 {deleted}" in str(raised.value)
    w.recording.save(tmp_path / "run.ecstep")
    assert last_miss(load(tmp_path / "run.ecstep")).endswith(f"on #3, which is dead: it {deleted}")


def test_a_child_names_its_parent_and_an_observer_is_named_too(w):
    w.probe.child_of(w.ship)
    w.world.observer("Moving", [OnAdd], name="Scuttle")(scuttle := lambda it: w.ship.delete())
    w.ship.add(w.Moving)
    w.once(lambda it: w.probe.has(w.Position))
    assert last_miss(w.recording).endswith(f"deleted with Ship by Scuttle ({place(scuttle)}).")


def test_a_delete_between_frames_belongs_to_no_system(w):
    w.once(lambda it: w.ship.add(w.Moving))
    (delete := lambda: w.probe.delete())()
    with pytest.raises(EcsError, match=f"Probe has been deleted at {place(delete)}"):
        w.probe.get(w.Position)


def test_a_delete_that_was_not_recorded_is_not_guessed():
    world = World()
    Health, ghost = world.component("Health", hp=int), world.entity()
    ghost.delete()
    world.system("")(lambda it: ghost.get(Health).hp)
    with pytest.raises(EcsError, match=r"because #1 has been deleted\. Check"):
        world.progress()
    recording = record(world)
    with pytest.raises(EcsError):
        world.progress()
    assert last_miss(recording).endswith("which is dead: it has been deleted.")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda w: w.ship.get(w.Health).hp, "because Ship does not have it"),
        (lambda w: w.ship.add(w.Health).get(w.Health).hp, "still in the queue"),
        (lambda w: (w.ship.get(w.Health), w.ship.parent().name), r"'name'\. Fix that line"),
    ],
)
def test_another_none_is_explained_only_if_get_returned_it(w, body, message):
    with pytest.raises(EcsError, match=message):
        w.once(lambda it: body(w))
