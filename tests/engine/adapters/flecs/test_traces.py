"""Traces that ecstep.h wrote of the programs in tests/traces, beside what those programs printed."""

from hashlib import sha256

import numpy as np
import pytest
from msgspec.structs import replace

from ecstep import diagnose, load
from ecstep import events as ev
from ecstep.adapters.flecs.layouts import Layouts
from ecstep.adapters.flecs.report import report
from ecstep.adapters.flecs.switches import AS_SAVED
from ecstep.adapters.flecs.trace.fragmentation import world_at
from ecstep.adapters.flecs.trace.header import header_text
from ecstep.analysis.field_names import named_field
from ecstep.analysis.findings import KINDS, not_looked_for
from ecstep.analysis.history import history
from ecstep.analysis.why import why_entity
from ecstep.narration import narrate
from support.findings import unchecked_in
from support.traces import (
    NAMES,
    TRACES,
    as_effects,
    captions,
    frame_ends,
    read_trace,
    recorded,
    steps_of,
    write_flock,
)

EFFECTS = (ev.EffectExpected, ev.EffectsExpected)


def named(recording, name):
    return next(entity for entity, its_name in recording.catalog.names.items() if its_name == name)


def system(recording, name):
    return next(one for one in recording.catalog.systems if one.name == name)


def test_the_traces_were_written_by_this_header():
    """After a change to ecstep.h, record them again as tests/traces/README.md says."""
    committed = (TRACES / "header.sha256").read_text().split()[0]
    assert sha256(header_text().encode()).hexdigest() == committed


def _printed(name):
    """For each frame, a map from an entity and a word, such as a component, to the rest of its line."""
    frames = {}
    for line in (TRACES / f"{name}.txt").read_text().splitlines():
        if line.startswith("#"):  # for another test
            continue
        frame, entity, word, *rest = line.split()
        frames.setdefault(int(frame), {})[int(entity), word] = [float(one.rpartition("=")[2]) for one in rest]
    return frames


def _replayed(recording, step, words):
    storage, found = recording.state_at(step).storage, {}
    for entity in storage.index.living().tolist():
        for id_ in storage.ids_of(entity):
            fields = storage.registry.fields_of(id_)
            found[entity, recording.catalog.kind(id_[0])] = [
                int.from_bytes(value, "little") if isinstance(value, bytes) else value
                for name, value in (storage.read(entity, id_) if fields else {}).items()
                if not getattr(fields[name].layout, "may_be_padding", False)  # no program prints that
            ]
        if (entity, "Position") in found:
            found[entity, "row"], found[entity, "parent"] = (
                [storage.row_of(entity)],
                [storage.parent_of(entity)],
            )
    return {key: values for key, values in found.items() if key[1] in words}


@pytest.mark.slow
@pytest.mark.parametrize("shows_built_in", [False, True])
@pytest.mark.parametrize("name", NAMES)
def test_the_replay_holds_what_the_program_printed(name, shows_built_in):
    recording, printed = recorded(name, shows_built_in=shows_built_in), _printed(name)
    words, ends = {word for lines in printed.values() for _, word in lines}, frame_ends(recording)
    assert list(ends) == ([1, 2, 5, 6] if name == "colony_paused" else list(printed))
    for frame, step in ends.items():
        np.testing.assert_equal(_replayed(recording, step, words), printed[frame])  # NaN equals NaN


@pytest.mark.parametrize("name", NAMES)
def test_a_trace_makes_a_sound_recording_with_no_invented_command(name, tmp_path):
    recorded(name).save(tmp_path / "saved.ecstep")
    if name == "swarm":
        with pytest.warns(match="cut short"):
            recording = load(tmp_path / "saved.ecstep")
    else:
        recording = load(tmp_path / "saved.ecstep")
    commands = ev.Enqueued, ev.BulkEnqueued, ev.CommandApplied, ev.BatchGathered
    real, other = (commands, EFFECTS) if recording.catalog.holds("commands") else (EFFECTS, commands)
    assert steps_of(recording, *real) and not steps_of(recording, *other)
    assert all("effect" in words or "announce" in words for words in captions(recording, *EFFECTS))
    for step in frame_ends(recording).values():
        assert not recording.state_at(step - 1).waiting


def test_the_missing_sync_point_is_found_and_its_annotation_cures_it():
    (finding,) = diagnose(as_effects("missing_sync"))
    assert (finding.kind, finding.severity) == ("stale-read", "warning")
    assert finding.message == (
        "Fire misses South in this frame, because the effect “set Target” from Arm is still in the queue. "
        "Add [out] Target() (in C++, .write<Target>()) to Arm's query."
    )
    cured = as_effects("annotated_sync")
    assert diagnose(cured) == []
    assert captions(cured, ev.SyncPoint)[0] == (
        "Sync point because Arm says it queues Target and Fire reads it: the merge has 1 effect."
    )


def test_why_and_history_answer_about_the_missed_entity():
    recording = as_effects("missing_sync")
    south, fire = named(recording, "South"), system(recording, "Fire")
    step = next(step for step, event in steps_of(recording, ev.SystemStarted) if event.system == fire.system)
    reasons = " ".join(one.text for one in why_entity(recording, step, fire, south))
    assert "Fire does not get South" in reasons and "After that merge, Fire will get South." in reasons
    assert [one.text for one in history(recording, south, 0, frame_ends(recording)[2])] == [
        "expect set Target: South",
        "effect set Target: South",
        "South → [Turret, Position, Target, Ammo, (Identifier, Name)]",
        "South Target: distance=7",
        "South Ammo.rounds 5 → 4",
    ]


def test_flecs_own_entities_and_systems_are_hidden_unless_asked_for():
    hidden, shown = recorded("colony"), recorded("colony", shows_built_in=True)
    assert len(hidden.state_at(0).storage.index) == 13 and len(shown.state_at(0).storage.index) > 200
    assert "ProgressRateFilters" in {one.name for one in shown.catalog.systems}
    own = {"Walk", "Tire", "Hatch", "Gather", "Grow", "Rest", "Rank", "Kin", "Yawn", "Mourn"}
    assert {one.name for one in hidden.catalog.systems} == own


def test_systems_have_their_queries_and_timers():
    recording = recorded("colony")
    walk, weather = system(recording, "Walk"), named(recording, "Weather")
    assert walk.multi_threaded and walk.phase == "OnUpdate"
    assert [(term.access, term.up, term.source) for term in walk.terms] == [
        ("default", "", 0),
        ("in", "IsA", 0),
        ("in", "", weather),
    ]
    assert system(recording, "Gather").query == "(Carries, *)"
    assert system(recording, "Hatch").rate == 2 and system(recording, "Rest").immediate
    call = steps_of(recording, ev.CallbackStarted)[0][1]
    assert [one.source for one in call.shared] == [named(recording, "WorkerAnt"), weather]


def test_a_query_that_ecstep_cannot_evaluate_is_said_to_be_so():
    recording = as_effects("colony")
    (reason,) = why_entity(recording, 5, system(recording, "Kin"), named(recording, "Ant4"))
    assert reason.text.endswith(
        "no reason for that, because it cannot evaluate a query that uses a variable."
    )
    remarks = " ".join(unchecked_in(recording))
    assert "cannot evaluate the query of Kin" in remarks
    left_out = not_looked_for(recording.catalog.provenance)
    assert len(left_out) == 10 and set(left_out) - set(KINDS) == {"unset-read in observers"}
    assert all(kind in remarks for kind in left_out)


def test_an_effect_follows_the_callback_that_had_its_entity():
    recording = as_effects("colony_threads")
    tire = system(recording, "Tire").system
    effects = [one for one in steps_of(recording, ev.EffectExpected) if one[1].command.system == tire]
    assert len({event.command.worker for _, event in effects}) > 1
    for step, event in effects:
        call, storage = recording.event(recording.cause_of(step)), recording.state_at(step).storage
        assert (call.table, call.stage) == (storage.table_of(event.command.entity).id, event.command.worker)
        assert 0 <= storage.row_of(event.command.entity) - call.start < call.count


def test_an_observer_runs_in_the_merge_and_what_it_queues_lands_in_a_further_round():
    recording = recorded("colony")
    step = steps_of(recording, ev.ObserverStarted)[0][0]
    assert (
        captions(recording, ev.ObserverStarted)[0]
        == "The observer Yawn runs on OnAdd: Ant0 has gained Tired."
    )
    assert recording.state_at(step).sync and type(recording.event(recording.cause_of(step))) is ev.RowMoved
    command = recording.event(step + 1).command
    assert (command.op, command.values, command.round) == ("set", {"value": 0.5}, 1)


def test_an_on_set_observer_that_flecs_runs_with_on_add_is_explained():
    recording = recorded("colony")
    event, names = steps_of(recording, ev.ObserverStarted)[0][1], recording.catalog
    names.systems[event.system] = replace(names.systems[event.system], events=("OnSet",))
    assert narrate(event, names).caption == (
        "The observer Yawn waits for OnSet, but flecs also runs it on the OnAdd of a tag or of "
        "a prefab's value: Ant0 has gained Tired."
    )


def test_a_visit_that_was_not_seen_is_labelled():
    """A debug build of flecs does not let a loop that calls ecs_query_next be watched."""
    recording = recorded("colony")
    calls = [event for _, event in steps_of(recording, ev.CallbackStarted) if event.is_matched]
    assert {recording.catalog.system(call.system) for call in calls} == {"Gather"}
    starts = [one for one in captions(recording, ev.SystemStarted) if "could not be watched" in one]
    assert len(starts) == 6 and all(one.startswith("Gather starts") for one in starts)


def test_a_change_that_nothing_explains_is_a_step_of_its_own():
    recording = recorded("colony")
    ((step, event),) = steps_of(recording, ev.Unexplained)
    assert captions(recording, ev.Unexplained)[0].startswith("Queen changed, cause not recorded")
    write = recording.event(step + 1)
    assert event.why == "unseen" and recording.cause_of(step + 1) == step
    assert (write.field, write.new) == ("bytes", (0xC0FFEE + 1).to_bytes(4, "little"))
    assert "changed, cause not recorded. A query with order_by" in captions(recording, ev.RowsReordered)[0]


def test_frames_that_were_left_out_are_said_to_be_the_cause():
    found = captions(recorded("colony_paused"), ev.Unexplained)
    assert found and all("in frames that were not recorded" in caption for caption in found)


def test_many_entities_share_their_steps():
    recording = as_effects("swarm")
    assert len(recording.outline.steps_of(1, 2)) < 60
    assert captions(recording, ev.EffectsExpected) == [
        "Launch has queued something: the merge will have the effect “set Fuel” on 240 entities.",
        "Burn has queued something: the merge will have the effect “delete” on 80 entities.",
        "Burn has queued something: the merge will have the effect “add Falling” on 160 entities.",
    ]
    assert "is unfinished" in recording.warning


def test_a_prefabs_value_is_copied_with_the_move_and_is_no_write():
    recording = as_effects("orchard")
    assert captions(recording, ev.EffectsExpected) == [
        f"Sprout has queued something: the merge will have the effect “{effect}” on 210 entities."
        for effect in ("remove Seed", "add (IsA, Tree)")
    ]
    ((step, copy),) = steps_of(recording, ev.ColumnWritten)
    assert (copy.base, copy.new.tolist()) == (named(recording, "Tree"), [3] * 210)
    assert type(recording.event(recording.cause_of(step))) is ev.RowsMoved
    assert captions(recording, ev.ColumnWritten)[0].endswith("take the value that their prefab Tree has.")
    assert captions(recording, ev.ValueSet) == ["Apple's own Height starts as a copy of Tree's: metres=3."]
    (finding,) = diagnose(recording)
    assert finding.what.startswith("The program changes Pear's Height.metres as a column.")
    assert finding.count == 1


def test_a_write_to_a_prefab_through_a_plain_term_is_a_shared_write():
    (finding,) = diagnose(recorded("fleet"))
    assert (finding.kind, finding.step < frame_ends(recorded("fleet"))[1]) == ("shared-write", True)
    assert finding.what.startswith(
        "Rust changes Armour.points from 90 to 88, but that value is Ship's, and 2"
    )


def test_an_unexplained_write_names_the_observer_that_has_just_run():
    (caption,) = captions(recorded("fleet"), ev.Unexplained)
    assert caption.startswith("Score changed, cause not recorded: the observer Count has just run, and may")


@pytest.mark.parametrize("name", ["Hull", "navy.Hull", "navy::Hull"])
def test_a_field_can_be_named_with_its_namespace(name):
    catalog = recorded("fleet").catalog
    assert (
        named_field(f"{name}.planks", catalog, list).field
        is catalog.registry.by_name["Hull"].fields["planks"]
    )


def test_an_effect_that_either_of_two_systems_may_have_queued_names_both():
    recording = as_effects("swarm")
    commands = [event.command for _, event in steps_of(recording, ev.EffectExpected)]
    rivals = {recording.catalog.id(one.id): one.rivals for one in commands}
    assert rivals["Logged"] == (system(recording, "Log").system,) and rivals["Alarm"] == ()
    assert captions(recording, ev.EffectExpected)[0].startswith("Look or Log")


def test_the_findings_that_a_trace_can_support():
    found = [(one.kind, one.severity, one.what) for one in diagnose(recorded("swarm"))]
    assert [one[:2] for one in found] == [
        ("not-a-number", "warning"),
        ("stale-read", "warning"),
        ("unobserved-write", "note"),
        ("stale-read", "note"),
    ]
    assert found[0][2] == "Cool changes Tower's Heat.degrees from 0 to NaN."
    assert found[1][2].startswith("Siren misses Tower")  # flecs never calls it, as it is still inactive


@pytest.mark.parametrize("frame", [1, 2, 5])
def test_the_report_counts_the_callbacks_that_flecs_then_made(frame):
    """Rank asks for Position, and nothing moves after it."""
    recording = recorded("colony")
    result = report(Layouts(world_at(recording, frame)), AS_SAVED, "Position")
    rank = next(one for one in recording.outline.of_frames(frame, frame) if one.key == "Rank")
    calls = [event for event in recording.events(rank.first, rank.stop) if type(event) is ev.CallbackStarted]
    assert result.now.cost[1:] == (len(calls), sum(call.count for call in calls))
    cure = next(one for one in result.cures if one.label == "ChildOf to Parent")
    assert cure.cost.callbacks < len(calls) and cure.cost.rows == result.now.cost.rows


def test_one_frames_new_values_are_the_next_ones_old_and_are_held_once(tmp_path):
    recording = read_trace(write_flock(tmp_path / "flock.trace", 1_000, 3))
    first, second, _ = (event for _, event in steps_of(recording, ev.ColumnWritten) if event.field == "x")
    assert second.old is first.new and (second.new == np.arange(1_000) + 2).all()


def test_a_prefab_with_a_cpp_type_keeps_its_tag_and_its_base():
    recording = recorded("garrison")
    storage, labels = recording.state_at(0).storage, {"(Identifier, Name)", "(Identifier, Symbol)"}
    held = {
        name: set(map(recording.catalog.id, storage.ids_of(named(recording, name)))) - labels
        for name in ("Soldier", "Veteran", "Sentry")
    }
    assert held == {
        "Soldier": {"Prefab", "Armour", "Health"},
        "Veteran": {"Prefab", "(IsA, Soldier)", "Health"},
        "Sentry": {"Prefab", "Alert"},
    }


def test_each_frame_says_what_is_disabled_by_itself_or_through_its_phase_or_module():
    recording = recorded("garrison")
    starts = [event for _, event in steps_of(recording, ev.FrameStarted)]
    assert [sorted(map(recording.catalog.system, start.disabled)) for start in starts] == [
        [],
        ["Heal"],
        ["Feed", "Heal", "Sleep"],
        ["Feed", "Heal", "Medic", "Sleep"],
        ["Feed", "Medic", "Sleep"],
    ]
