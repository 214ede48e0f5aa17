"""late-value, between a parent and its child and between two systems."""

import pytest

from ecstep import ChildOf, OnStore, OnUpdate, PostUpdate
from support.findings import STORAGES, Game

LATE = ["warning late-value"]


def tank(child_first, **switches):
    """With `child_first`, the barrel's table is older than the head's."""
    g = Game(**switches)
    g.base = g.entity("Base").set(g.Position, x=0).add(g.Walking)
    head = g.entity("Head").child_of(g.base).set(g.Local, x=1).add(g.Position)
    g.barrel = g.entity("Barrel").child_of(head).set(g.Local, x=1).add(g.Position)
    if child_first:
        head.add(g.Marked)

    @g.system("Position, Walking")
    def Drive(it):
        it[g.Position].x += 10

    return g


def by_column(g):
    @g.system("[out] Position, [in] Local, (ChildOf, *)")
    def Place(it):
        it[g.Position].x = it.target(ChildOf).get(g.Position).x + it[g.Local].x


def by_row(g):
    @g.system("Position, [in] Local")
    def Place(it):
        for row, entity in enumerate(it):
            parent = entity.parent().get(g.Position)
            it[g.Position].x[row] = parent.x + it[g.Local].x[row]


def by_set(g):
    @g.system("Local")
    def Place(it):
        for entity in it:
            entity.set(g.Position, x=entity.targets(ChildOf)[0].get(g.Position).x + entity.get(g.Local).x)


def by_up(g, search="up"):
    @g.system(f"[out] Position, [in] Local, [in] ?Position({search})")
    def Place(it):
        it.field(0).x = it.field(2).x + it[g.Local].x


def by_cascade(g):
    by_up(g, "cascade")


def by_query(g):
    parts = g.world.query("Position, Local")

    @g.system("")
    def Place(it):
        for entity in [entity for part in parts for entity in part]:
            entity.set(g.Position, x=entity.parent().get(g.Position).x + entity.get(g.Local).x)


def twice_over(g):
    parts = g.world.query("Position, Local")

    @g.system("")
    def Place(it):
        for entity in [entity for part in parts for entity in part] * 2:
            entity.set(g.Position, x=entity.parent().get(g.Position).x + entity.get(g.Local).x)


def from_the_roots_down(g):
    """This is the advice."""

    def place(parent):
        for child in parent.children():
            child.set(g.Position, x=parent.get(g.Position).x + child.get(g.Local).x)
            place(child)

    g.system("Position, !(ChildOf, *)", name="Place")(lambda it: [place(root) for root in it])


@pytest.mark.slow
@pytest.mark.parametrize(
    "switches", [*STORAGES[:2], {"commands": "immediate"}, {"dont_fragment": ["Position"]}], ids=str
)
@pytest.mark.parametrize("child_first", [False, True])
@pytest.mark.parametrize(
    "style", [by_up, by_cascade, by_column, by_row, by_set, by_query, twice_over, from_the_roots_down]
)
def test_it_is_found_exactly_where_the_barrel_lags(style, child_first, switches):
    g = tank(child_first, **switches)
    style(g)
    found, lags = g.play(3), g.barrel.get(g.Position).x != 32
    assert found == LATE * lags
    assert lags == (child_first and style not in (twice_over, from_the_roots_down, by_cascade))
    if lags:
        assert "Position.x of Head for its child Barrel" in g.findings[0].what
        advice = "walk down with children()" if style is by_query else "the term [in] ?Position(cascade)"
        assert ("cascade in place of up" if style is by_up else advice) in g.findings[0].cure


@pytest.mark.parametrize("switches", STORAGES[:2], ids=str)
@pytest.mark.parametrize("query", ["Local", ""])
def test_children_that_add_to_their_parents_value_are_sound(query, switches):
    g = tank(True, **switches)
    g.entity("Sight").child_of(g.barrel.parent()).set(g.Local, x=1).add(g.Position)

    @g.system(query)
    def Weigh(it):
        for entity in it if query else [entity for part in g.world.query("Local") for entity in part]:
            parent = entity.parent()
            if parent.get(g.Position).y < 100:
                entity.set(g.Local, x=2)
                parent.set(g.Position, y=parent.get(g.Position).y + 1)

    assert g.play(2) == []


@pytest.mark.parametrize("moon_first", [False, True])
def test_a_system_that_knows_its_entities(moon_first):
    g = Game()
    earth = g.entity("Earth").add(g.Position)
    moon = g.entity("Moon").add(g.Position).child_of(earth)

    @g.system("")
    def Orbit(it):
        for moves_moon in (moon_first, not moon_first):
            if moves_moon:
                moon.set(g.Position, x=earth.get(g.Position).x + 1)
            else:
                earth.set(g.Position, x=earth.get(g.Position).x + 5)

    assert (g.play(), moon.get(g.Position).x) == ((LATE, 1) if moon_first else ([], 6))


def test_another_field_of_the_parent_or_an_unchanged_value_is_not_late():
    g = tank(True)

    @g.system("Position, (ChildOf, *)")
    def Bob(it):
        parent = it.target(ChildOf).get(g.Position)
        it[g.Position].y = parent.y if parent is not None else 0
        it[g.Position].x += 1

    assert g.play(2) == []


def chase(look, phase=OnUpdate, camera_last=False):
    g = Game()
    car = g.entity("Car").add(g.Position).add(g.Walking)
    camera = g.entity("Camera").add(g.Position).add(g.Idle)

    def Follow(it):
        it[g.Position].x = look(g, car)

    def Drive(it):
        it[g.Position].x += 2

    systems = [
        ("Position, Idle", Follow, phase if camera_last else OnUpdate),
        ("Position, Walking", Drive, phase),
    ]
    for query, body, its_phase in systems[:: -1 if camera_last else 1]:
        g.system(query, phase=its_phase)(body)
    return g, g.play(2), camera.get(g.Position).x


def through_get(g, car):
    return car.get(g.Position).x


def through_query(g, car):
    return max(part[g.Position].x[0] for part in g.world.query("[in] Position, Walking"))


@pytest.mark.parametrize("look", [through_get, through_query])
@pytest.mark.parametrize(("phase", "also"), [(OnUpdate, ""), (PostUpdate, "give it phase=PostUpdate, and ")])
def test_a_later_systems_write_is_a_note_and_the_order_cures_it(look, phase, also):
    g, found, x = chase(look, phase)
    assert (found, x) == (["note late-value"], 2)
    assert f"run Follow after Drive: {also}declare it after Drive." in g.findings[0].cure
    assert chase(look, phase, camera_last=True)[1:] == ([], 4)


@pytest.mark.parametrize(
    "look",
    [
        lambda g, car: car.get(g.Position).y,
        lambda g, car: sum(len(part) for part in g.world.query("[in] Position, Walking")),
    ],
)
def test_a_value_that_is_not_used_is_not_late(look):
    assert chase(look)[1] == []


def test_a_rows_own_value_is_not_late():
    g = tank(False)
    g.system("Position", name="Look")(lambda it: [entity.get(g.Position).x for entity in it])
    g.system("Position", name="Push", phase=OnStore)(
        lambda it: [entity.set(g.Position, x=-1) for entity in it]
    )
    assert g.play(2) == []


def test_one_finding_names_every_later_writer_and_entity():
    g = Game()
    crowd = g.world.spawn(40, g.Health)
    g.system("", name="Report")(lambda it: [entity.get(g.Health).hp for entity in crowd])
    g.system("", name="Heal")(lambda it: crowd[:20].set(g.Health, hp=5))
    g.system("", name="Hurt")(lambda it: crowd[20:].set(g.Health, hp=-5))
    assert (g.play(), g.findings[0].count) == (["note late-value"], 40)
    assert "ahead of Hurt" in g.findings[0].what and "run Report after Hurt" in g.findings[0].cure


@pytest.mark.parametrize("is_by_row", [False, True])
def test_each_row_of_a_column_that_is_read_early_is_named_once(is_by_row):
    g = Game()
    for name in "ABC":
        g.entity(name).add(g.Position)
    query, seen = g.world.query("[in] Position"), []

    @g.system("")
    def Look(_):
        for it in query:
            seen.append(it[g.Position].x.sum() + it[g.Position].y.sum())

    @g.system("Position")
    def Move(it):
        for rows in range(len(it)) if is_by_row else [slice(None)]:
            it[g.Position].x[rows] += 1
            it[g.Position].y[rows] += 1

    assert g.play() == ["note late-value"]
    assert "This happens 3 times. It affects A, B and C." in g.findings[0].message
