"""Compare reports a difference exactly when two worlds differ, and blames the part that made it."""

import math
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ecstep import ChildOf, EcsError, Entity, Wildcard, World, record
from ecstep.analysis.byte_differences import really_differ
from ecstep.analysis.comparison import DifferenceSearch
from ecstep.analysis.world_differences import WorldComparer
from ecstep.ecs.edits import Edit, apply_edit
from ecstep.events.fields import Field
from ecstep.events.layouts import Member, Members, Repeated, Scalar, Text
from ecstep.recording.recording import Recording
from support.storage import record_steps, replayed

VERBS = [
    "tag",
    "untag",
    "set",
    "unset",
    "like",
    "unlike",
    "join",
    "adopt",
    "orphan",
    "clear",
    "delete",
    "new",
]
OPERATIONS = st.tuples(st.sampled_from(VERBS), st.integers(0, 4), st.integers(0, 3))
SCRIPTS = st.lists(st.lists(OPERATIONS, max_size=4), min_size=4, max_size=4)  # the set-up, and three frames
SWITCHES = st.fixed_dictionaries(
    {
        "commands": st.sampled_from(["staged", "immediate"]),
        "hierarchy": st.sampled_from(["childof", "parent"]),
        "dont_fragment": st.sets(st.sampled_from(["Tag", "Value", "Likes", "Team"])),
    }
)


class Program:
    """Plays scripts, and notes the world's facts through the public API, as an oracle."""

    def __init__(self, scripts, switches, backwards):
        self.world = world = World(**switches)
        self.recording = record_steps(world)
        declare = {
            "Tag": lambda: world.tag("Tag"),
            "Value": lambda: world.component("Value", x=float),
            "Likes": lambda: world.relationship("Likes"),
            "Team": lambda: world.relationship("Team", exclusive=True),
        }
        self.kinds = {name: declare[name]() for name in sorted(declare, reverse=backwards)}
        self.entities = [world.entity(name) for name in ("A", "B", None, None, "A")]
        self.facts = []  # after the set-up, and after each frame's system and merge
        frames = iter(scripts[1:])
        world.system("", name="Play")(lambda it: self.play(next(frames)))
        self.play(scripts[0])
        for _ in scripts[1:]:
            world.progress()
            self.note()

    def play(self, script):
        tag, value, likes, team = (self.kinds[name] for name in ("Tag", "Value", "Likes", "Team"))
        for verb, first, second in script:
            one, other = self.entities[first], self.entities[second]
            change = {
                "tag": (one.add, tag),
                "untag": (one.remove, tag),
                "set": (lambda e, x: e.set(value, x=x), one, [0, 1, 1 + 1e-12, math.nan][second]),
                "unset": (one.remove, value),
                "like": (one.add, likes, other),
                "unlike": (one.remove, likes, other),
                "join": (one.add, team, other),
                "adopt": (one.child_of, other) if second < first else (one.is_alive,),
                "orphan": (one.remove, ChildOf, Wildcard),
                "clear": (one.clear,),
                "delete": (one.delete,),
                "new": (
                    lambda name: self.entities.append(self.world.entity(name)),
                    ["A", "C", None, None][second],
                ),
            }[verb]
            with suppress(EcsError):  # one of them has been deleted
                change[0](*change[1:])
        self.note()

    def note(self):
        kinds = self.kinds
        self.facts.append(
            {
                hash(entity): (
                    entity.name,
                    entity.has(kinds["Tag"]),
                    repr(entity.get(kinds["Value"])),
                    set(map(hash, entity.targets(kinds["Likes"]))),
                    set(map(hash, entity.targets(kinds["Team"]))),
                    hash(entity.parent()),
                )
                for entity in self.entities
                if entity.is_alive()
            }
        )


def search_of(left, right, last_frame):
    search = DifferenceSearch()
    search.advance(left, right, last_frame)
    return search


@pytest.mark.slow
@settings(max_examples=400)
@given(
    SCRIPTS, st.lists(st.tuples(st.integers(0, 3), OPERATIONS), max_size=2), SWITCHES, SWITCHES, st.booleans()
)
def test_a_difference_is_reported_exactly_where_the_states_first_differ(
    scripts, extra, ours, theirs, backwards
):
    changed = [[*script, *(one for at, one in extra if at == part)] for part, script in enumerate(scripts)]
    left, right = Program(scripts, ours, False), Program(changed, theirs, backwards)
    differing = [at for at, facts in enumerate(left.facts) if facts != right.facts[at]]
    found = search_of(left.recording, right.recording, 3).in_world
    assert bool(found) == bool(differing)
    if differing:
        frame = (differing[0] + 1) // 2
        culprit = "the set-up" if not frame else "Play" if differing[0] % 2 else "the merge"
        assert (found.at.frame, found.text.startswith(f"After {culprit}")) == (frame, True)
    comparer = WorldComparer(left.recording.catalog, right.recording.catalog)
    at_the_end = list(comparer.differences(replayed(left.recording), replayed(right.recording)))
    assert bool(at_the_end) == (left.facts[-1] != right.facts[-1])
    assert all(len(list(one.examples)) == one.total for one in at_the_end)


@pytest.mark.parametrize(
    ("ours", "theirs", "text"),
    [
        (("add", "Ship", "Moving"), ("add", "Probe", "Moving"), "Ship has Moving only on the left. 1 other"),
        (
            ("reparent", "Ship", "", "Probe"),
            ("reparent", "Ship"),
            "Ship's parent is Probe on the left, and none",
        ),
        (
            ("remove", "Ship", "Likes"),
            ("add", "Ship", "Likes", "Probe"),
            "Ship has (Likes, Probe) only on the right.",
        ),
        (("delete", "Ship"), ("remove", "Ship", "Likes"), "Ship is alive only on the right."),
        (("create", "Tank"), ("create", "Grunt"), "the number #3 belongs to Tank on the left, and to Grunt"),
        (
            ("set", "Ship", "Position", "x=0.1"),
            ("set", "Ship", "Position", "x=0.10000001"),
            "Ship's Position.x is 0.1 on the left, and 0.10000001 on the right.",
        ),
    ],
)
def test_each_sort_of_difference_is_put_into_words(make, ours, theirs, text):
    sides = [make(hierarchy="parent", dont_fragment=["Likes"]) for _ in range(2)]
    for w, edit in zip(sides, (ours, theirs), strict=True):
        w.world.progress()
        apply_edit(w.world, Edit(1, *edit))
    found = search_of(*(w.recording for w in sides), 1).in_world
    assert found.text.startswith(f"After the edit that follows frame 1, {text}")


def drifting(make, from_frame, frames=80):
    w = make()
    w.world.system("Position", name="Idle")(lambda it: it[w.Position].y.__iadd__(1))

    @w.world.system("Position")
    def Drift(it):
        it[w.Position].x[0] += it[w.Position].y[0] - 2 == from_frame

    for _ in range(frames):
        w.world.progress()
    return w.recording


def test_a_search_goes_on_from_where_it_stopped(make):
    left, right, search = drifting(make, 70), drifting(make, None), DifferenceSearch()
    search.advance(left, right, 80, seconds=0)
    assert (search.next_frame, search.in_world) == (1, None)
    search.advance(left, right, 69)
    assert (search.next_frame, search.in_world) == (70, None)
    search.advance(left, right, 80)
    assert search.in_world.text.startswith("After Drift in frame 70, Ship's Position.x is 2 on the left")


def test_a_difference_is_found_in_frames_that_have_gone_to_disk(make):
    left, right = Recording(budget=1), drifting(make, None)
    left.extend((whole := drifting(make, 3)).excerpt(0, len(whole)))
    left.prepare()
    assert left.pages.all[3].contents is None
    search = search_of(left, right, 80)
    assert search.in_world.text.startswith("After Drift in frame 3, Ship's Position.x is 2 on the left")


def test_a_run_that_fails_differs_from_one_that_goes_on(make):
    sides = make(), make()
    for w, divisor in zip(sides, (1, 0), strict=True):
        with suppress(EcsError):
            w.once(lambda it, divisor=divisor: 1 / divisor)
    found = search_of(*(w.recording for w in sides), 1).in_world
    assert found.text == "The right run stops with an error in frame 1."


def test_fields_of_other_types_are_compared_by_value(make):
    sides = make(), make()
    for w, type_ in zip(sides, (np.uint8, float), strict=True):
        w.ship.set(w.world.component("Size", value=type_), value=3)
    assert search_of(*(w.recording for w in sides), 0).in_world is None


def test_the_next_difference_is_about_something_that_had_been_equal(make):
    def run(speed):
        w = make()
        w.ship.set(w.Health, hp=9)
        w.world.system("Position", name="Move")(lambda it: it[w.Position].x.__iadd__(speed))
        w.world.system("Health, [in] Position", name="Burn")(
            lambda it: it[w.Health].hp.__isub__(it[w.Position].x > 6)
        )
        for _ in range(5):
            w.world.progress()
        return w.recording

    search = DifferenceSearch()
    search.advance(run(1), run(2), 5, wanted=3)
    assert [(one.at[:2], one.what) for one in search.in_worlds] == [
        ((1, "Move"), "Position.x"),
        ((3, "Burn"), "Health.hp"),
    ]


@pytest.mark.parametrize("aims_at", [0, 1])
def test_entities_of_two_files_are_paired_though_their_numbers_differ(aims_at):
    def run(shift, aims_at):
        world = World()
        for spare in [world.entity() for _ in range(shift)]:
            spare.delete()
        recording = record(world)
        aim, likes = world.component("Aim", at=Entity), world.relationship("Likes")
        ships = [world.entity(), world.entity()]
        ships.sort(key=lambda one: hash(one) & 0xFFFFFFFF)

        @world.system("")
        def Shoot(it):
            world.entity("Shot").set(aim, at=ships[aims_at]).add(likes, ships[1]).child_of(ships[0])

        for _ in range(3):
            world.progress()
        return recording

    search = DifferenceSearch(of_two_files=True)
    search.advance(run(0, 0), run(4, aims_at), 3)
    assert [one.what for one in search.in_worlds] == (["Aim.at"] if aims_at else [])
    assert "pairs the two numbers differ" in search.remarks()[0]


def test_padding_and_the_rest_of_a_text_are_no_difference():
    one = Members(8, (Member("name", 0, Text(3)), Member("count", 4, Scalar("int32"))), is_complete=True)
    field = Field((0, 0), "Crew", "all", np.dtype("V16"), False, Repeated(one, 2))
    same, others = b"a\0\0\0" + bytes(12), [b"a\0xy" + bytes(12), b"ab" + bytes(14), b"a" + bytes(14) + b"1"]
    found = really_differ(field, np.array([same] * 3, "V16"), np.array(others, "V16"), lambda same: same)
    assert found.tolist() == [False, True, True]
