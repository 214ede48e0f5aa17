"""Misuse gets an error that names the system, the line and a remedy, and leaves the world usable."""

import re

import numpy as np
import pytest

from ecstep import EcsError, Parent, Wildcard, World
from support.storage import assert_consistent, dump, live, replayed

OTHER = World()
FOREIGN_TAG, FOREIGN_ENTITY = OTHER.tag("Moving"), OTHER.entity("Alien")

IN_A_SYSTEM = [
    (lambda w, it: it[w.Position].z, "Position has no field 'z'. Its fields are x, y."),
    (lambda w, it: setattr(it[w.Health], "max", 1), "Health has no field 'max'"),
    (lambda w, it: w.ship.set(w.Position, z=1), "Position has no field 'z'"),
    (lambda w, it: w.ship.set(w.Health, hp=1.5), "Health.hp holds int64, and 1.5 does not fit. Round it"),
    (lambda w, it: w.ship.set(w.Health, hp=2**70), "or declare a wider type"),
    (lambda w, it: w.ship.set(w.Health, hp=float("nan")), "nan does not fit"),
    (lambda w, it: w.ship.set(w.Position, x="far"), "a str does not fit. Pass one number"),
    (lambda w, it: it.select([True]).set(w.Health, hp=[1, 2]), "shape (2,) for 1 rows"),
    (lambda w, it: it.select([True]).set(w.Health, hp=np.array([0.5])), "0.5 does not fit"),
    (lambda w, it: setattr(it[w.Health], "hp", 0.5), "0.5 does not fit"),
    (lambda w, it: it.select([0]), "one bool for each of the 1 rows"),
    (lambda w, it: it.entity(1), "Row 1 is outside"),
    (lambda w, it: setattr(it[w.Position], "x", 1), "Cannot write Position.x, because the query has [in]"),
    (lambda w, it: it[w.Position].y.fill(0), "Cannot write Position.y, because the query has [in]"),
    (lambda w, it: it[w.Moving], "Moving is a tag and has no columns"),
    (lambda w, it: it[Parent], "Parent is not in the query"),
    (lambda w, it: it["Health"], "Did you mean Health?"),
    (lambda w, it: w.ship.add(FOREIGN_TAG), "Moving belongs to another world"),
    (lambda w, it: w.ship.child_of(FOREIGN_ENTITY), "Alien> belongs to another world"),
    (lambda w, it: w.ship.set((w.Likes, w.probe), x=1), "(Likes, Probe) is a pair that holds no data"),
    (lambda w, it: it.select([True]).set((w.Likes, w.probe), x=1), "(Likes, Probe) is a pair"),
    (lambda w, it: w.ship.add(w.probe), "Probe is an entity, which can only be the target of a pair"),
    (lambda w, it: w.ship.has((w.probe, w.ship)), "Probe is an entity"),
    (lambda w, it: w.ship.add(None), "or world.relationship() returned."),
    (lambda w, it: w.ship.add("Moving"), "not its name in quotes"),
    (lambda w, it: w.ship.add(w.Likes), "Pass a target too"),
    (lambda w, it: w.ship.set(w.Position, 1, 2), "by name, as in set(Position, x=..., y=...)"),
    (lambda w, it: it.target(w.Likes), "The query has no (Likes, *)"),
    (lambda w, it: w.ship.add(w.Likes, Wildcard), "Name one target"),
    (lambda w, it: w.ship.add(w.Moving, w.probe), "takes no target"),
    (lambda w, it: w.ship.add(Parent), "Use set(Parent, value=parent)"),
    (lambda w, it: w.ship.set(w.Moving), "Use add() and has()"),
    (lambda w, it: setattr(w.ship.get(w.Position), "x", 1), "Use set(Position, x=...)"),
    (lambda w, it: w.world.progress(), "Call progress() between frames"),
    (lambda w, it: w.world.system("Position"), "Declare systems between frames"),
    (lambda w, it: (1).nothing, "has no attribute 'nothing'. Fix that line. The"),
    (lambda w, it: 1 / 0, "The system raised ZeroDivisionError: division by zero. Fix that line"),
]


@pytest.mark.parametrize("recorded", [False, True])
@pytest.mark.parametrize(("misuse", "message"), IN_A_SYSTEM, ids=[message[:40] for _, message in IN_A_SYSTEM])
def test_misuse_in_a_system(make, recorded, misuse, message):
    w = make(recorded=recorded)
    w.ship.add(w.Health)
    frames = []

    @w.world.system("[in] Position, Health")
    def Clumsy(it):
        frames.append(w.probe.add(w.Moving))
        if len(frames) == 1:
            misuse(w, it)

    where = f"Clumsy (test_misuse.py:{misuse.__code__.co_firstlineno}): "
    with pytest.raises(EcsError, match=f"^{re.escape(where)}.*{re.escape(message)}"):
        w.world.progress()
    assert w.probe.has(w.Moving), "what was queued before the error is not lost"
    w.world.progress()
    assert len(frames) == 2
    assert_consistent(live(w.world))
    assert not recorded or dump(replayed(w.recording)) == dump(live(w.world))


@pytest.mark.parametrize("recorded", [False, True])
def test_an_in_place_write_to_an_in_column_names_the_field(make, recorded):
    w = make(recorded=recorded)
    w.ship.add(w.Health)

    def body(it):
        position, health = it[w.Position], it[w.Health]
        position.x += health.hp

    with pytest.raises(EcsError, match=r"Cannot write Position.x, .* \[in\] Position. Drop \[in\]"):
        w.once(body, "[in] Position, [in] Health")
    assert w.ship.get(w.Position).x == 1


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda w: w.ship.add(w.Moving), "Ship has been deleted"),
        (lambda w: w.ship.get(w.Position), "Ship has been deleted"),
        (lambda w: w.probe.child_of(w.ship), "Ship has been deleted"),
        (lambda w: w.world.spawn(3, (w.Likes, w.ship)), "Ship has been deleted"),
        (lambda w: w.world.tag("Moving"), "Moving is already declared"),
        (lambda w: w.world.component("Name", text=str), "A field's type is float, int, bool"),
        (lambda w: w.world.component("Size", x=1.0), "as in x=float"),
        (lambda w: w.world.spawn(-1), "whole number of entities"),
        (lambda w: w.world.progress("1"), "dt is a finite number"),
        (lambda w: w.world.system("Position", phase="OnUpdate"), "is not a phase"),
        (lambda w: World(commands="deferred"), "commands is 'staged' or 'immediate'"),
    ],
)
def test_misuse_outside_a_system_changes_nothing(w, misuse, message):
    w.ship.delete()
    before = dump(live(w.world))
    with pytest.raises(EcsError, match=rf"^test_misuse.py:\d+: .*{re.escape(message)}"):
        misuse(w)
    assert dump(live(w.world)) == before


@pytest.mark.parametrize(
    ("dtype", "fits", "too_much"),
    [
        (np.uint8, 255, 256),
        (np.int8, -128, -129),
        (np.float16, 0.5, 1e6),
        (np.float32, 2, 1e39),
        (bool, True, 2),
    ],
)
def test_narrow_fields_keep_what_fits_and_refuse_the_rest(w, dtype, fits, too_much):
    Narrow = w.world.component("Narrow", v=dtype)
    spawned = w.world.spawn(20)
    for subject, value in [(w.ship, too_much), (spawned, too_much), (spawned, np.full(20, too_much))]:
        with pytest.raises(EcsError, match="does not fit"):
            subject.set(Narrow, v=value)
    assert w.ship.set(Narrow, v=fits).add(w.Moving).get(Narrow).v == fits


def test_fields_may_be_called_name_or_component(w):
    Odd = w.world.component("Odd", name=int, component=float)
    row = w.ship.set(Odd, name=3, component=1).get(Odd)
    assert (row.name, row.component) == (3, 1)


@pytest.mark.parametrize(
    ("role", "option"),
    [
        *(("component", option) for option in ("singleton", "dont_fragment", "on_instantiate")),
        *(("relationship", option) for option in ("exclusive", "on_delete_target")),
        ("tag", "dont_fragment"),
    ],
)
def test_a_field_with_the_name_of_an_option_is_refused(w, role, option):
    with pytest.raises(EcsError, match=f"{option} is an option of a {role}.*Rename the field"):
        getattr(w.world, role)("Odd", **{option: bool})
    assert w.world.lookup("Odd") is None and w.world.tag("Odd")


@pytest.mark.slow
def test_an_immediate_system_that_feeds_itself_is_stopped(make):
    w = make(recorded=False)

    @w.world.system("Position", immediate=True)
    def Breed(it):
        for entity in it:
            w.world.entity().child_of(entity).add(w.Position)

    with pytest.raises(EcsError, match=r"Breed \(test_misuse.py:\d+\): .*keeps making new rows"):
        w.world.progress()
    assert_consistent(live(w.world))
