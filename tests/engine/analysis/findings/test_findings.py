"""Each kind of finding: a program on which it fires, and its near twins on which it must not."""

import pytest

from ecstep import Parent, diagnose


def run(w, *systems, frames=1):
    """A system is a query and what it does to each entity, or to `it` if its name starts with Bulk."""
    for name, query, body in systems:
        callback = (
            body if name.startswith("Bulk") or not query else lambda it, body=body: [body(e) for e in it]
        )
        w.world.system(query, name=name, immediate=name.startswith("Now"))(callback)
    for _ in range(frames):
        w.world.progress()
    return diagnose(w.recording)


def kinds(findings):
    return [finding.kind for finding in findings]


def idle(_):
    pass


DRAW = ("Draw", "Position", idle)


class TestStaleRead:
    def test_an_inactive_reader_misses_the_entities_and_the_annotation_is_given(self, w):
        (finding,) = run(
            w, ("Arm", "Position", lambda e: e.set(w.Health, hp=1)), ("Heal", "Health", idle), DRAW
        )
        assert (finding.kind, finding.severity, finding.count) == ("stale-read", "warning", 2)
        assert w.recording.catalog.system(w.recording.event(finding.step).system) == "Heal"
        assert "misses Ship" in finding.message
        assert "from Arm (test_findings.py:" in finding.message
        assert finding.message.endswith("Add [out] Health() to Arm's query.")

    def test_the_annotation_cures_it(self, w):
        arm = ("Arm", "Position, [out] Health()", lambda e: e.set(w.Health, hp=1))
        assert run(w, arm, ("Heal", "Health", idle), DRAW) == []

    def test_a_queued_spawn_counts_all_its_entities(self, w):
        (finding,) = run(w, ("Spawn", "", lambda it: w.world.spawn(500, w.Position, w.Moving)), DRAW)
        assert (finding.kind, finding.count) == ("stale-read", 500)

    @pytest.mark.parametrize("hierarchy", ["childof", "parent"])
    def test_a_queued_parent(self, make, hierarchy):
        w = make(hierarchy=hierarchy)
        found = run(
            w, ("Adopt", "", lambda it: w.ship.child_of(w.probe)), ("Kids", "(ChildOf, Probe)", idle), DRAW
        )
        assert "[out] (ChildOf, *)()" in found[0].message

    def test_get_in_a_later_system(self, w):
        (finding,) = run(
            w, ("Arm", "Position", lambda e: e.add(w.Health)), ("Look", "Position", lambda e: e.get(w.Health))
        )
        assert "and [in] Health() to Look's" in finding.message

    def test_each_writer_gets_its_own_finding_and_namesakes_their_numbers(self, w):
        def spawn(it):
            w.world.entity("Arrow").add(w.Position)

        found = run(w, ("Bow", "", spawn), ("Sling", "", spawn), DRAW)
        assert "to Bow's query" in found[0].cure and "to Sling's query" in found[1].cure
        assert "misses the new Arrow #4 in" in found[1].message

    def test_silent_when_the_reader_ran_first(self, w):
        assert (
            run(w, ("Heal", "Health", idle), ("Arm", "Position", lambda e: e.add(w.Health)), frames=2) == []
        )

    def test_silent_for_a_set_in_place_and_for_a_queued_remove(self, w):
        warp = ("Warp", "Position", lambda e: e.set(w.Position, x=1).get(w.Position))
        assert run(w, warp, ("Drop", "Position", lambda e: e.remove(w.Position)), DRAW) == []

    def test_silent_when_another_term_would_fail_anyway(self, w):
        assert (
            run(w, ("Arm", "Position", lambda e: e.add(w.Health)), ("Heal", "Health, Moving", idle), DRAW)
            == []
        )


class TestIteratedTableChanged:
    def test_it_lists_the_harm(self, w):
        def body(it):
            for row, entity in enumerate(it):
                it[w.Position].x[row] += 1
                entity.add(w.Moving)

        w.world.system("Position", name="Mark", immediate=True)(body)
        (finding,) = run(w)
        harm = "Read stale: row 1 (Probe). Writes lost: Probe's Position.x. Visited twice: Ship and Probe."
        assert f"{harm} A live-count loop would skip: Probe." in finding.message

    def test_a_selection_counts(self, make):
        w = make(commands="immediate")
        w.world.spawn(50, w.Position)
        assert kinds(
            run(w, ("BulkCull", "Position", lambda it: it.select(it[w.Position].x == 0).delete()))
        ) == ["iterated-table-changed"]

    @pytest.mark.parametrize(("entities", "expected"), [(iter, ["iterated-table-changed"]), (list, [])])
    def test_a_loop_over_a_query(self, w, entities, expected):
        for it in w.world.query("Position, !Moving"):
            for entity in entities(it):
                entity.add(w.Moving)
        assert kinds(run(w)) == expected

    def test_silent_for_values_other_tables_and_sparse_ids(self, make):
        w = make(dont_fragment=["Moving"])
        assert (
            run(
                w,
                (
                    "Now",
                    "Position",
                    lambda e: (e.set(w.Position, x=1).add(w.Moving), w.world.entity().add(w.Health)),
                ),
            )
            == []
        )


class TestCommandLost:
    @pytest.mark.parametrize("hierarchy", ["childof", "parent"])
    def test_it_names_the_deleter_and_the_cascade(self, make, hierarchy):
        w = make(hierarchy=hierarchy)
        fleet = w.world.entity("Fleet")
        w.ship.child_of(w.probe.child_of(fleet))
        (finding,) = run(
            w, ("Sink", "", lambda it: fleet.delete()), ("Mark", "", lambda it: w.ship.add(w.Moving))
        )
        assert finding.kind == "command-lost"
        assert ": Sink (test_findings.py:" in finding.message
        assert "deleted Fleet first, and the cascade took Ship, through Probe" in finding.message

    @pytest.mark.parametrize(
        ("change", "result"),
        [
            (lambda w: w.ship.add(w.Likes, w.probe), "is dropped"),
            (lambda w: w.ship.add(w.Likes, w.probe).add(w.Moving), "is dropped"),
            (lambda w: w.ship.child_of(w.probe), "deletes Ship instead"),
            (lambda w: w.ship.set(Parent, value=w.probe).add(w.Moving), "deletes Ship instead"),
        ],
    )
    def test_a_dead_target(self, w, change, result):
        found = run(w, ("Sink", "", lambda it: w.probe.delete()), ("Link", "", lambda it: change(w)))
        assert set(kinds(found)) == {"command-lost"}
        assert result in found[0].message

    def test_a_selection_counts(self, w):
        crowd = w.world.spawn(100, w.Health)
        (finding,) = run(
            w, ("Cull", "", lambda it: crowd[:40].delete()), ("Mark", "", lambda it: crowd.add(w.Moving))
        )
        assert (finding.kind, finding.count) == ("command-lost", 40)

    @pytest.mark.parametrize("cured", [False, True])
    def test_the_cure_works(self, w, cured):
        sink = ("BulkSink", "[out] *()" if cured else "", lambda it: w.ship.delete())
        mark = (
            "BulkMark",
            "[in] *()" if cured else "",
            lambda it: w.ship.is_alive() and w.ship.add(w.Moving),
        )
        cures = [finding.cure.partition(",")[0] for finding in run(w, sink, mark)]
        assert cures == (
            ["Add [out] *() to BulkSink's query and [in] *() to BulkMark's"] if not cured else []
        )

    def test_silent_for_a_second_delete_a_remove_and_an_add_before_the_delete(self, w):
        def body(it):
            w.ship.add(w.Moving).delete()
            w.ship.remove(w.Position).delete()

        assert run(w, ("Sink", "", body)) == []


class TestCommandOverridden:
    @pytest.mark.parametrize(("second", "expected"), [(2, ["command-overridden"]), (1, [])])
    @pytest.mark.parametrize("crowd", [0, 100])
    def test_two_queued_values(self, w, second, expected, crowd):
        w.world.spawn(crowd, w.Position)

        def setter(hp):
            return lambda it: it.select([True] * len(it)).set(w.Health, hp=hp)

        assert (
            kinds(run(w, ("BulkA", "Position", setter(1)), ("BulkB", "Position", setter(second)))) == expected
        )

    @pytest.mark.parametrize("hierarchy", ["childof", "parent"])
    def test_two_systems_choose_different_parents(self, make, hierarchy):
        w = make(hierarchy=hierarchy)
        base = w.world.entity()
        found = run(
            w, ("A", "", lambda it: w.ship.child_of(w.probe)), ("B", "", lambda it: w.ship.child_of(base))
        )
        assert kinds(found) == ["command-overridden"]

    def test_another_systems_remove(self, w):
        (finding,) = run(
            w,
            ("On", "Position", lambda e: e.add(w.Moving)),
            ("Off", "Position", lambda e: e.remove(w.Moving)),
        )
        assert "On Ship, “add Moving” from On (" in finding.message
        assert "is undone by “remove Moving” from Off (" in finding.message

    def test_batching_keeps_a_value_that_queue_order_would_lose(self, w):
        (finding,) = run(
            w, ("Edit", "", lambda it: w.ship.set(w.Health, hp=5).remove(w.Health).add(w.Health))
        )
        assert (
            "Health(hp=5). In queue order it would end with Position(x=1.0, y=2.0), Health(hp=0)"
            in finding.message
        )

    def test_batching_saves_a_child_that_queue_order_would_delete(self, w):
        w.ship.child_of(w.probe)
        new = w.world.entity()
        (finding,) = run(
            w, ("Edit", "", lambda it: (w.ship.add(w.Moving), w.probe.delete(), w.ship.child_of(new)))
        )
        assert "In queue order it would end deleted" in finding.message

    def test_silent_for_a_tag_added_twice_and_for_saved_moves(self, w):
        mark = ("Mark", "Position", lambda e: e.add(w.Moving).add(w.Health).remove(w.Health))
        assert run(w, mark, ("Again", "Position", lambda e: e.add(w.Moving))) == []


@pytest.mark.parametrize(("annotation", "expected"), [("", ["sync-surprise"]), (", [out] Moving()", [])])
def test_sync_surprise(w, annotation, expected):
    found = run(w, ("Mark", "Position" + annotation, lambda e: e.add(w.Moving)), ("Busy", "Moving", idle))
    assert [(finding.kind, finding.severity) for finding in found] == [(kind, "note") for kind in expected]


@pytest.mark.parametrize(
    ("tables", "rows", "query", "fires"),
    [
        (8, 4, "Health", True),
        (7, 1, "Health", False),
        (8, 5, "Health", False),
        (8, 1, "Health, (Faction, *)", False),
    ],
)
def test_fragmentation(w, tables, rows, query, fires):
    for _ in range(tables):
        w.world.spawn(rows, w.Health, (w.Faction, w.world.entity()))
    cures = [finding.cure for finding in run(w, ("Heal", query, idle))]
    assert cures == (["With Faction as DontFragment it would take 1 callback instead of 8."] if fires else [])


def test_the_cure_for_childof_counts_depths_and_tables_that_use_parent_already(w):
    root = w.world.entity()
    w.world.entity().add(w.Health).set(Parent, value=root)
    for _ in range(8):
        w.world.entity().add(w.Health).child_of(w.world.entity())
    w.world.entity().add(w.Health).child_of(w.world.entity().child_of(root))
    (finding,) = run(w, ("Heal", "Health", idle))
    assert finding.cure == "Under Parent it would take 2 callbacks instead of 10."


@pytest.mark.parametrize(("visits", "laps", "fires"), [(33, 1, True), (32, 1, False), (33, 2, False)])
def test_empty_tables(w, visits, laps, fires):
    sides = [w.world.entity() for _ in range(visits)]
    for side in sides:
        w.ship.add(w.Faction, side)
    w.world.progress()
    if laps > 1:
        for side in sides[:20]:
            w.world.entity().add(w.Position).add(w.Faction, side)
    assert kinds(diagnose(w.recording)) == (["empty-tables"] if fires else [])
