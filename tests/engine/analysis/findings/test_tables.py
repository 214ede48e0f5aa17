"""fragmentation, empty-tables and iterated-table-changed: their advice does what it says."""

import re
from itertools import permutations

import pytest

from support.findings import Game


def callbacks(build, **switches):
    g, calls = Game(**switches), []
    build(g)
    g.system("Health", name="Heal")(calls.append)
    g.system("Health", name="Draw")(len)
    g.play()
    return [one for one in g.findings if one.kind == "fragmentation"], len(calls)


def families(g):
    for _ in range(12):
        g.entity().add(g.Health).child_of(g.entity())


def factions(g):
    Faction = g.world.relationship("Faction")
    for _ in range(12):
        g.entity().add(g.Health).add(Faction, g.entity())


@pytest.mark.parametrize(
    ("build", "cure"), [(families, {"hierarchy": "parent"}), (factions, {"dont_fragment": ["Faction"]})]
)
def test_the_cure_for_fragmentation_takes_the_callbacks_that_it_promises(build, cure):
    (finding,), before = callbacks(build)
    assert "The same goes for Draw (" in finding.what
    found, after = callbacks(build, **cure)
    assert not found and f"take {after} callback instead of {before}." in finding.cure


@pytest.mark.parametrize(
    ("build", "cure"), [(families, {"hierarchy": "parent"}), (factions, {"dont_fragment": ["Faction"]})]
)
@pytest.mark.parametrize(
    ("query", "threads", "promise"),
    [("Health", 4, "4 callbacks"), ("Health, !Idle", 1, "about 2 callbacks")],
    ids=["workers", "checked-by-row"],
)
def test_the_promise_holds_for_workers_and_for_terms_that_are_checked_by_row(
    build, cure, query, threads, promise
):
    def run(hierarchy="childof", dont_fragment=()):
        g, calls = Game(hierarchy=hierarchy, dont_fragment=["Idle", *dont_fragment]), []
        build(g)
        [entity for table in g.world.tables() if "Health" in table.type for entity in table.entities][5].add(
            g.Idle
        )
        g.world.set_threads(threads)
        g.system(query, multi_threaded=True)(calls.append)
        g.play()
        return [one.cure for one in g.findings if one.kind == "fragmentation"], len(calls)

    ((advice,), before), (found, after) = run(), run(**cure)
    assert not found and f"take {promise} instead of {before}." in advice and f"{after} callbacks" in promise


def test_a_chain_which_parent_would_not_help_is_not_reported():
    def chain(g):
        link = g.entity().add(g.Health)
        for _ in range(20):
            link = g.entity().add(g.Health).child_of(link)

    assert callbacks(chain) == callbacks(chain, hierarchy="parent") == ([], 21)


def empty_tables(build, **switches):
    g = Game(**switches)
    build(g, [g.world.tag(f"T{number}") for number in range(40)])
    g.play()
    return [one.cure for one in g.findings], sum(not len(table) for table in g.world.tables())


def in_every_order(g, tags, order=list):
    for some in permutations(tags[:6], 6):
        entity = g.entity()
        for tag in order(some):
            entity.add(tag)


def test_one_order_is_advised_to_a_program_that_has_several():
    (cure,), before = empty_tables(in_every_order)
    found, after = empty_tables(lambda g, tags: in_every_order(g, tags, lambda some: tags[:6]))
    assert (found, before) == ([], 62) and f"declaration, which leaves {after} empty tables." in cure


def test_a_program_with_one_order_is_not_told_to_have_one():
    def one_by_one(g, tags):
        entity = g.entity()
        for tag in tags:
            entity.add(tag)

    assert empty_tables(one_by_one) == (
        ["No other order or storage of a few ids would halve them. They cost little but memory."],
        39,
    )


def flags_that_come_and_go(g, tags):
    entity = g.entity().add(g.Health)
    for number in range(1, 64):  # a Gray code meets every combination
        tag = tags[(number & -number).bit_length() - 1]
        entity.remove(tag) if entity.has(tag) else entity.add(tag)


def a_changing_target(g, tags):
    Faction, entity = g.world.relationship("Faction", exclusive=True), g.entity().add(g.Health)
    for _ in range(40):
        entity.add(Faction, g.entity())


@pytest.mark.parametrize("build", [flags_that_come_and_go, a_changing_target])
def test_dont_fragment_leaves_the_empty_tables_that_it_promises(build):
    (cure,), before = empty_tables(build)
    kinds, left = re.fullmatch(r"With (.*) as DontFragment, about (\d+) would be left\.", cure).groups()
    assert empty_tables(build, dont_fragment=re.split(", | and ", kinds))[1] == int(left) <= before / 2


def test_parent_is_advised_for_the_tables_that_each_family_leaves():
    def build(g, tags):
        for _ in range(20):
            g.entity().child_of(g.entity()).add(g.Health).add(g.Position)

    (cure,), before = empty_tables(build)
    assert cure.startswith("Under Parent, there would be fewer")
    assert (before, empty_tables(build, hierarchy="parent")) == (40, ([], 3))


@pytest.mark.parametrize("immediate", [True, False])
def test_a_staged_system_loses_no_write(immediate):
    g = Game()
    crowd = g.world.spawn(3, g.Health, g.Marked)

    @g.system("Health, Marked", immediate=immediate)
    def Heal(it):
        for row, entity in enumerate(it):
            it[g.Health].hp[row] += 1
            entity.remove(g.Marked)

    assert g.play() == (["warning iterated-table-changed"] if immediate else [])
    assert ([entity.get(g.Health).hp for entity in crowd] == [1, 1, 1]) != immediate
    assert not immediate or g.findings[0].cure.startswith("Run Heal staged")


@pytest.mark.parametrize(("order", "expected"), [(list, ["warning iterated-table-changed"]), (reversed, [])])
def test_a_loop_over_a_querys_row_numbers_that_deletes(order, expected):
    g = Game()
    for hp in range(4):
        g.entity().set(g.Health, hp=hp)
    query = g.world.query("[in] Health")

    @g.system("", immediate=True)
    def Cull(_):
        for it in query:
            for row in order(range(len(it))):
                assert it.entity(row).is_alive()
                it.entity(row).delete()

    assert g.play() == expected
