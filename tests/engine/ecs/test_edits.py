import pytest

from ecstep import events as ev
from ecstep.ecs.edits import Edit, apply_edit
from support.storage import dump, events, live, replayed


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x=1.5, y=-2", (1.5, -2)),
        (" y : 1e3 ;x:+.5 ", (0.5, 1000)),
        ("x = \N{MINUS SIGN}3 y = 1_000,", (-3, 1000)),
        ("y=7", (1, 7)),
    ],
)
def test_values_are_taken_as_people_type_them(w, text, expected):
    apply_edit(w.world, Edit(0, "set", "Ship", "Position", text))
    assert (w.ship.get(w.Position).x, w.ship.get(w.Position).y) == expected


@pytest.mark.parametrize(
    ("edit", "problem"),
    [
        (("set", "Ship", "Position", "x=1,5"), "a comma can mean two things"),
        (("set", "Ship", "Health", "1,000"), "a comma can mean two things"),
        (("set", "Ship", "Position", "1, 2"), "by name, as in x=1, y=1"),
        (("set", "Ship", "Position", "x=1, z=2"), "Position has no field 'z'"),
        (("set", "Ship", "Position", "x=1, x=2"), "x is given twice"),
        (("set", "Ship", "Position", "x=__import__('os')"), "needs a number"),
        (("set", "Ship", "Health", "2.5"), "2.5 does not fit"),
        (("set", "Ship", "Moving", "1"), "holds no data"),
        (("add", "Shop", "Moving"), "Did you mean Ship?"),
        (("add", "#9", "Moving"), "No living entity is called “#9”"),
        (("add", "Ship", "Movin"), "Did you mean Moving?"),
        (("add", "Ship", "Likes"), "An entity is missing"),
        (("reparent", "Ship", "", "Ship"), "cycle"),
    ],
)
def test_a_bad_edit_is_refused_and_changes_nothing(w, edit, problem):
    before = dump(live(w.world))
    apply_edit(w.world, Edit(0, *edit))
    assert problem in events(w.recording, ev.EditRefused)[0].problem
    assert dump(live(w.world)) == before


@pytest.mark.parametrize("hierarchy", ["childof", "parent"])
def test_every_verb(make, hierarchy):
    w = make(hierarchy=hierarchy)
    for edit in [
        ("create", "Base"),
        ("set", "#3", "Health", "12"),
        ("add", "Base", "Likes", "Probe"),
        ("add", "Base", "Likes", "Ship"),
        ("remove", "Base", "Likes", "Ship"),
        ("reparent", "Ship", "", "Probe"),
        ("reparent", "Base", "", "Ship"),
        ("reparent", "Base"),
        ("delete", "Ship"),
    ]:
        apply_edit(w.world, Edit(0, *edit))
    base = w.world.lookup("Base")
    assert (base.get(w.Health).hp, base.targets(w.Likes), base.parent(), w.ship.is_alive()) == (
        12,
        [w.probe],
        None,
        False,
    )
    assert dump(replayed(w.recording)) == dump(live(w.world))
