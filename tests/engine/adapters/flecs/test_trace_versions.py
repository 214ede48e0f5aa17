"""One program on three releases of flecs: its merges, toggles, watched loops and DontFragment values."""

import pytest

from ecstep import events as ev
from ecstep.adapters.inferred.matches import Matches
from ecstep.analysis.why import why_entity
from ecstep.narration import narrate
from support.traces import captions, frame_ends, recorded, steps_of


@pytest.fixture(scope="module", params=["machines_400", "machines_411", "machines"])
def machines(request):
    return recorded(request.param)


def named(recording, name):
    return next(entity for entity, its_name in recording.catalog.names.items() if its_name == name)


def system(recording, name):
    return next(one for one in recording.catalog.systems if one.name == name)


def why(recording, frame, name, entity):
    asked = system(recording, name)
    step = [step for step, one in steps_of(recording, ev.SystemStarted) if one.system == asked.system][
        frame - 1
    ]
    return why_entity(recording, step, asked, named(recording, entity))[0].text


def test_every_frame_has_its_merge_and_no_change_is_unexplained(machines):
    assert len(steps_of(machines, ev.SyncPoint)) == 4
    assert not steps_of(machines, ev.Unexplained, ev.RowsReordered)


def test_an_entity_without_ids_is_there(machines):
    assert machines.state_at(len(machines) - 1).storage.tables[ev.ROOT].count == 1


def test_a_toggle_changes_in_the_merge_or_between_frames(machines):
    names = machines.catalog
    toggles = [
        (machines.outline.section_at(step).kind, names.entity(event.entity), event.new)
        for step, event in steps_of(machines, ev.ValueSet)
        if names.id(event.id) == "toggle|Motor"
    ]
    assert toggles == [("sync", "Lathe", {"enabled": False}), ("between", "Drill", {"enabled": True})]


@pytest.mark.parametrize(
    ("frame", "name", "entity", "answer"),
    [
        (2, "Run", "Lathe", "Run gets Lathe: every term holds."),
        (
            3,
            "Run",
            "Lathe",
            "Run does not get Lathe: the term Motor fails, because Lathe's Motor is toggled off.",
        ),
        (
            3,
            "Run",
            "Drill",
            "Run does not get Drill: the term Motor fails, because Drill's Motor is toggled off.",
        ),
        (4, "Run", "Drill", "Run gets Drill: every term holds."),
        (1, "Service", "Drill", "Service gets Drill: every term holds."),
        (1, "Service", "Saw", "Service does not get Saw: the term !Motor fails, because Saw has that."),
    ],
)
def test_why_knows_whether_a_component_is_toggled_off(machines, frame, name, entity, answer):
    assert why(machines, frame, name, entity) == answer


def test_the_callbacks_that_follow_from_a_query_with_toggles_are_those_that_flecs_made(machines):
    for name in ("Run", "Service"):
        asked = system(machines, name)
        seen = [(at, one) for at, one in steps_of(machines, ev.CallbackStarted) if one.system == asked.system]
        assert len(seen) >= 4
        for step, call in seen:
            matched = Matches(machines.state_at(step).storage).callbacks(asked)
            assert (call.table, call.start, call.count) in [
                (one.table, one.start, one.count) for one in matched
            ]


def test_a_write_outside_the_query_is_that_systems(machines):
    writers = {
        machines.catalog.system(machines.outline.section_at(step).opener.system)
        for step, event in steps_of(machines, ev.CellWritten)
        if event.field == "parts"
    }
    assert writers == {"Service"}


def test_a_debug_builds_loop_is_watched_until_it_skips_and_that_is_said_as_it_starts():
    recording = recorded("machines")
    unwatched = [
        (recording.outline.frame_at(step), recording.catalog.system(event.system))
        for step, event in steps_of(recording, ev.SystemStarted)
        if "could not be watched" in narrate(event, recording.catalog).caption
    ]
    assert unwatched == [(2, "Inspect"), (3, "Inspect"), (4, "Inspect")]
    assert not any("watched" in one for one in captions(recording, ev.CallbackStarted))


@pytest.mark.parametrize("name", ["machines_411", "machines"])
def test_each_dont_fragment_pair_has_its_own_value(name):
    recording = recorded(name)

    def debts(step):
        storage, names = recording.state_at(step).storage, recording.catalog
        return {
            f"{names.entity(entity)} {names.id(id_)}": storage.read(entity, id_)["coins"]
            for entity in storage.index.living().tolist()
            for id_ in storage.ids_of(entity)
            if "Owes" in names.id(id_)
        }

    assert debts(0) == {"Lathe (Owes, Shelf)": 3, "Lathe (Owes, Saw)": 5, "Drill (Owes, Lathe)": 7}
    assert debts(frame_ends(recording)[2]) == {"Lathe (Owes, Shelf)": 1, "Lathe (Owes, Saw)": 5}
