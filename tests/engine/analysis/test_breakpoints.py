"""A breakpoint hits whether a change is made to one entity or to thousands in one step."""

import pytest

from ecstep import ChildOf
from ecstep.analysis.breakpoints import stops
from ecstep.analysis.history import history
from ecstep.ecs.commands import paths

CHANGES = {
    "add": lambda w, some: some.add(w.Moving),
    "set": lambda w, some: some.set(w.Health, hp=1),
    "remove": lambda w, some: some.remove(w.Health),
    "clear": lambda w, some: some.clear(),
    "delete": lambda w, some: some.delete(),
    "pair": lambda w, some: some.add(w.Likes, w.ship),
    "parent": lambda w, some: some.child_of(w.ship),
}
CHANGED = {"add": {"Moving"}, "pair": {"Likes"}, "parent": {"ChildOf"}}
NAMES = ("Position", "Health", "Moving", "Likes", "ChildOf")


def hit(w, first, part=None):
    """The components whose breakpoints stop after this step, or in one part of frame 1."""
    steps = range(first, len(w.recording))
    if part:
        section = next(one for one in w.recording.outline.of_frames(1, 1) if one.key == part)
        steps = range(section.first, section.stop)
    return {name for name in NAMES if stops(w.recording, steps, "component", name)}


@pytest.mark.slow
@pytest.mark.parametrize(
    "switches",
    [{}, {"commands": "immediate"}, {"hierarchy": "parent", "dont_fragment": ["Health", "Likes"]}],
    ids=str,
)
@pytest.mark.parametrize(
    ("count", "by_row"), [(paths.LOOP_LIMIT, False), (paths.LOOP_LIMIT + 1, False), (paths.LONG_QUEUE, True)]
)
@pytest.mark.parametrize("verb", CHANGES)
def test_a_component_is_hit_for_any_number_of_entities(make, verb, count, by_row, switches):
    w = make(**switches)
    some = w.world.spawn(count, w.Health)
    first = len(w.recording)
    w.once(lambda it: [CHANGES[verb](w, one) for one in (some if by_row else [some])])
    expected = CHANGED.get(verb, {"Health"})
    assert hit(w, first) == expected
    is_made_at_once = verb == "set" or "commands" in switches
    assert hit(w, first, "Once" if is_made_at_once else "Once~sync") == expected
    assert history(w.recording, hash(some[-1]), first, len(w.recording))


@pytest.mark.parametrize("hierarchy", ["childof", "parent"])
@pytest.mark.parametrize("count", [1, 17])
def test_a_spawn_hits_and_so_does_the_deletion_of_a_target(make, count, hierarchy):
    w = make(hierarchy=hierarchy)
    first = len(w.recording)
    w.world.spawn(count, w.Moving, (w.Likes, w.probe), (ChildOf, w.ship))
    assert hit(w, first) == {"Moving", "Likes", "ChildOf"}
    first = len(w.recording)
    w.probe.delete()
    assert hit(w, first) == {"Position", "Likes"}
    first = len(w.recording)
    w.ship.delete()
    assert hit(w, first) == {"Position", "Moving", "ChildOf"}


@pytest.mark.parametrize("count", [16, 17])
def test_a_dropped_command_is_hit_for_any_number_of_entities(w, count):
    some = w.world.spawn(count, w.Health)
    w.once(lambda it: (some.delete(), some.add(w.Moving)))
    assert stops(w.recording, range(len(w.recording)), "event", "dropped command")
