"""unobserved-write, unset-read and observer-loop, each with its cure, and observers that are right."""

import numpy as np
import pytest

from ecstep import EcsError, Monitor, OnAdd, OnRemove, OnSet
from support.findings import STORAGES, Game


def by_column(g, it):
    it[g.Health].hp -= 1


def by_cell(g, it):
    for row in range(len(it)):
        it[g.Health].hp[row] -= 1


CURES = {
    "modified": lambda g, it: [entity.modified(g.Health) for entity in it],
    "selection": lambda g, it: it.select(np.ones(len(it), bool)).modified(g.Health),
}


@pytest.mark.parametrize("switches", STORAGES)
@pytest.mark.parametrize("write", [by_column, by_cell])
@pytest.mark.parametrize("cure", [None, *CURES])
def test_a_column_write_is_unobserved_until_modified_follows(switches, write, cure):
    g, seen = Game(**switches), []
    g.entity("Knight").set(g.Health, hp=9)

    @g.world.observer("[in] Health", events=[OnSet])
    def ShowBar(it):
        seen.append(int(it[g.Health].hp[0]))

    @g.system("Health")
    def Poison(it):
        write(g, it)
        if cure:
            CURES[cure](g, it)

    assert g.play(2) == ([] if cure else ["warning unobserved-write"])
    assert seen == ([8, 7] if cure else [])
    if not cure:
        assert all(
            word in g.findings[0].message for word in ("Poison", "Knight", "ShowBar", "modified(Health)")
        )


@pytest.mark.parametrize("why", ["same value", "other terms", "deleted", "filter", "other event", "adjusted"])
def test_a_write_that_no_observer_misses_is_quiet(why):
    g = Game()
    knight = g.entity("Knight").set(g.Health, hp=9)
    query = {"other terms": "Health, Marked", "filter": "[filter] Health, Position"}.get(why, "Health")

    @g.world.observer(query, events=[OnRemove if why == "other event" else OnSet])
    def Watch(it):
        if why == "adjusted":
            it[g.Health].hp[0] = min(it[g.Health].hp[0], 5)

    @g.system("Health")
    def Poison(it):
        if why == "adjusted":
            knight.set(g.Health, hp=7)
        else:
            it[g.Health].hp -= why != "same value"
        if why == "deleted":
            knight.delete()

    assert g.play() == []


@pytest.mark.parametrize("in_system", [False, True])
@pytest.mark.parametrize("event", [OnAdd, OnSet])
def test_on_add_reads_too_early_and_on_set_does_not(event, in_system):
    g, seen = Game(), []

    @g.world.observer("[in] Health", events=[event])
    def Greet(it):
        seen.append(int(it[g.Health].hp[0]))

    knight = g.entity("Knight").add(g.Idle)
    if in_system:
        g.system("Idle")(lambda it: knight.set(g.Health, hp=9))
    else:
        knight.set(g.Health, hp=9)
    assert g.play() == (["warning unset-read"] if event is OnAdd else [])
    assert seen == ([0] if event is OnAdd else [9])


def test_on_add_may_give_the_first_value_and_read_others():
    g = Game()

    @g.world.observer("Health, [in] Position", events=[OnAdd])
    def Heal(it):
        it[g.Health].hp[0] = 100 + int(it[g.Position].x[0])

    knight = g.entity("Knight").set(g.Position, x=1).add(g.Health)
    assert g.play() == []
    assert knight.get(g.Health).hp == 101


@pytest.mark.parametrize("cured", [False, True])
def test_a_loop_is_named_and_a_comparison_ends_it(cured):
    g = Game()

    @g.world.observer("[in] Position", events=[OnSet])
    def ToLocal(it):
        for entity in it:
            entity.set(g.Local, x=entity.get(g.Position).x)

    @g.world.observer("[in] Local", events=[OnSet])
    def ToWorld(it):
        for entity in it:
            if not cured or entity.get(g.Position).x != entity.get(g.Local).x:
                entity.set(g.Position, x=entity.get(g.Local).x)

    if cured:
        g.entity("Ship").set(g.Position, x=1)
        assert g.play() == []
        return
    with pytest.raises(EcsError, match="ToLocal"):
        g.entity("Ship").set(g.Position, x=1)
    assert g.play() == ["warning observer-loop"]
    assert all(word in g.findings[0].message for word in ("ToLocal", "ToWorld", "set Local", "set Position"))


def test_what_an_observer_changes_is_not_blamed_on_batching():
    g = Game()
    knight = g.entity("Knight").add(g.Idle)
    g.world.observer("Walking", events=[OnAdd])(lambda it: knight.add(g.Marked))
    g.system("Idle")(lambda it: knight.remove(g.Idle).add(g.Walking))
    assert g.play() == []
    assert knight.has(g.Marked)


@pytest.mark.parametrize("cured", [False, True])
def test_an_observer_that_writes_to_the_dead_is_not_told_to_annotate(cured):
    g = Game()
    knight, squire = g.entity("Knight").add(g.Idle), g.entity("Squire")

    @g.world.observer("Walking", events=[OnAdd])
    def Follow(it):
        squire.set(g.Shield, power=3)

    @g.system("Idle")
    def March(it):
        knight.add(g.Walking)
        squire.add(g.Marked) if cured else squire.delete()

    if cured:
        g.system("Marked")(lambda it: squire.delete())
    assert [one for one in g.play() if "warning" in one] == ([] if cured else ["warning command-lost"])
    assert cured or ("Follow" in g.findings[0].message and "[out]" not in g.findings[0].message)


@pytest.mark.parametrize("queued", [False, True])
def test_a_nan_from_an_observer_is_blamed_on_it(queued):
    g = Game()

    @g.world.observer("Position", events=[OnSet])
    def Normalise(it):
        share = it[g.Position].x / it[g.Position].x
        if queued:
            ship.set(g.Local, x=share[0])
        else:
            it[g.Position].y = share

    ship = g.entity("Ship").add(g.Idle)
    g.system("Idle")(lambda it: ship.set(g.Position, x=0))
    assert g.play() == ["warning not-a-number"]
    assert "Normalise" in g.findings[0].message


@pytest.mark.parametrize("cured", [False, True])
def test_a_system_that_an_observer_wakes_is_traced_to_the_system_behind_it(cured):
    g = Game()
    g.entity("Knight").add(g.Health)
    g.world.observer("Health", events=[OnSet])(lambda it: it.entity(0).add(g.Marked))

    @g.system("[in] Health, [out] Score()" + (", [out] Marked()" if cured else ""))
    def Hurt(it):
        it.entity(0).modified(g.Health)

    g.system("Marked")(lambda it: None)
    g.system("[in] Health, [in] Score()")(lambda it: None)
    assert g.play() == ([] if cured else ["note sync-surprise"])
    assert cured or "[out] Marked() to Hurt's query" in g.findings[0].message


def test_yield_existing_reads_values_that_are_set():
    g, seen = Game(), []
    g.entity("Knight").set(g.Health, hp=9)
    g.world.observer("Health", events=[OnAdd], yield_existing=True)(
        lambda it: seen.append(it[g.Health].hp[0])
    )
    assert (g.play(), seen) == ([], [9])


@pytest.mark.parametrize("by_get", [False, True])
@pytest.mark.parametrize("initialised", ["hp", "armour"])
def test_a_hook_initialises_only_the_fields_that_it_writes(initialised, by_get):
    g, seen = Game(), []
    g.world.hooks(g.Health, on_add=lambda it: setattr(it[g.Health], initialised, 5))

    @g.world.observer("[in] Health", events=[OnAdd])
    def Greet(it):
        seen.append(it.entity(0).get(g.Health).hp if by_get else it[g.Health].hp[0])

    g.entity("Knight").set(g.Health, hp=9)
    assert (g.play(), seen) == (([], [5]) if initialised == "hp" else (["warning unset-read"], [0]))


@pytest.mark.parametrize("field", ["hp", "armour"])
def test_a_custom_events_observer_writes_a_field_that_another_uses_or_not(field):
    g = Game()
    knight, Hit = g.entity("Knight").add(g.Health), g.world.event("Hit")

    @g.world.observer("[in] Health", events=[OnSet])
    def ShowBar(it):
        print(it[g.Health].hp[0])

    g.world.observer("Health", events=[Hit])(lambda it: setattr(it[g.Health], field, 3))
    g.system("[in] Health")(lambda it: knight.emit(Hit, g.Health))
    assert g.play() == (["warning unobserved-write"] if field == "hp" else [])


def test_a_loop_without_a_set_names_all_its_commands():
    g = Game()

    @g.world.observer("Marked", events=[Monitor])
    def Flip(it):
        it.entity(0).remove(g.Marked) if it.event is OnAdd else it.entity(0).add(g.Marked)

    with pytest.raises(EcsError, match="Flip"):
        g.entity("Knight").add(g.Marked)
    assert g.play() == ["warning observer-loop"]
    message = g.findings[0].message
    assert ("add Marked" in message, "remove Marked" in message, "Every set" in message) == (
        True,
        True,
        False,
    )


def test_an_observer_inside_a_system_is_not_taken_for_a_later_writer():
    g = Game(commands="immediate")
    knight, purse = g.entity("Knight").add(g.Idle), g.entity("Purse").add(g.Score)
    g.world.observer("Marked", events=[OnAdd])(lambda it: purse.set(g.Score, gold=1))
    g.system("")(lambda it: purse.get(g.Score).gold)
    g.system("")(lambda it: knight.add(g.Marked))
    assert g.play() == []


@pytest.mark.parametrize("commands", ["staged", "immediate"])
def test_a_loop_that_a_system_starts(commands):
    g = Game(commands=commands)
    knight = g.entity("Knight").add(g.Health)
    g.world.observer("Health", events=[OnSet])(lambda it: knight.set(g.Health, hp=1))
    g.system("")(lambda it: knight.set(g.Health, hp=2))
    with pytest.raises(EcsError, match="go on triggering"):
        g.world.progress()
    assert g.play(0) == ["warning observer-loop"]
