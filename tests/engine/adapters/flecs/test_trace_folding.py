"""A trace shows all of the game's data, and puts nothing down to a callback that it cannot know of."""

import pytest

from ecstep import diagnose, load
from ecstep import events as ev
from ecstep.narration import narrate
from support.traces import (
    HEADER_SIZE,
    NAMES,
    block,
    blocks_in,
    frame_ends,
    read_trace,
    record,
    recorded,
    split_records,
    steps_of,
    text,
    write_flock,
)


@pytest.fixture(scope="module")
def roles():
    return recorded("double_roles")


def type_of(recording, name):
    entity = next(one for one, its_name in recording.catalog.names.items() if its_name == name)
    return set(map(recording.catalog.id, recording.state_at(0).storage.ids_of(entity)))


def calls_of(recording, systems):
    names = recording.catalog
    return [
        (names.system(call.system), recording.state_at(step).storage.tables[call.table].entity_cells[row])
        for step, call in steps_of(recording, ev.CallbackStarted)
        if names.system(call.system) in systems
        for row in range(call.start, call.start + call.count)
    ]


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_folding_changes_no_finding_and_no_row_that_a_system_gets(name):
    folded, whole = recorded(name), recorded(name, shows_built_in=True)
    systems = {one.name for one in folded.catalog.systems}
    assert sorted(calls_of(folded, systems)) == sorted(calls_of(whole, systems))
    assert [(one.kind, one.what) for one in diagnose(folded)] == [
        (one.kind, one.what) for one in diagnose(whole)
    ]


def test_a_module_that_is_also_the_player_has_its_nan_found(roles):
    assert type_of(roles, "hero") == {"Health", "Module", "(Identifier, Name)"}
    (finding,) = diagnose(roles)
    assert finding.what == "Hurt changes hero's Health.hp from 1 to NaN."


def test_an_entity_with_a_cpp_type_keeps_its_parent_base_and_switches(roles):
    assert type_of(roles, "Boss") == {"Health", "(ChildOf, Camp)"}
    assert type_of(roles, "Retired") == {"Health", "Disabled"}
    assert {"Prefab", "(IsA, Orc)"} <= type_of(roles, "Chief")
    assert "(IsA, Chief)" in type_of(roles, "Grunt")


def test_bare_declarations_stay_folded_away_unless_a_system_asks_for_them(roles):
    shown = {roles.catalog.name(one) for one in roles.state_at(0).storage.index.living().tolist()}
    assert "Late" in shown and not shown & {"Controls", "Calm", "Health", "Heal", "OnStore"}


def test_a_module_that_loses_its_last_component_is_not_said_to_be_deleted(roles):
    assert not steps_of(roles, ev.EntityDeleted, ev.EntitiesDeleted, ev.Unexplained)
    ((_, move),) = steps_of(roles, ev.RowMoved)
    assert narrate(move, roles.catalog).caption.endswith("and has none of the game's ids.")
    assert roles.state_at(frame_ends(roles)[3]).storage.index.is_alive(move.entity)


def test_what_any_callback_may_have_done_is_shown_in_none(roles, tmp_path):
    roles.save(tmp_path / "saved.ecstep")
    for recording in roles, load(tmp_path / "saved.ecstep"):
        found = {"Hurt": [], "Heal": []}
        for step, event in steps_of(recording, ev.CellWritten, ev.EntityCreated):
            state, caption = recording.state_at(step), narrate(event, recording.catalog).caption
            is_in_none = state.callback is None
            assert is_in_none == caption.endswith("which of its callbacks is not known.")
            found[recording.catalog.system(state.system)].append(is_in_none)
        assert found["Heal"] == [True] * 9 and set(found["Hurt"]) == {False}
    ((step, _),) = steps_of(roles, ev.EffectExpected, ev.Enqueued)[:1]  # it follows a creation
    assert roles.state_at(step).callback is roles.event(roles.cause_of(step))


def test_a_system_without_a_phase_is_given_none(roles):
    by_hand = next(one for one in roles.catalog.systems if one.name == "ByHand")
    assert (
        by_hand.phase == ""
        and "ByHand is declared without a phase" in narrate(by_hand, roles.catalog).caption
    )


def test_a_node_that_a_template_has_made_keeps_its_parent(tmp_path):
    data = write_flock(tmp_path / "tree.trace", 1, 1).read_bytes()
    (body,) = map(split_records, blocks_in(data))
    canopy = [
        record(2, "IIQQI", 1, 1, 21, 1_000, 0, rest=text("flecs.core.ChildOf")),
        record(2, "IIQQI", 1, 1, 22, 23, 0, rest=text("flecs.script.ScriptTemplate")),
        record(3, "III", 0, 1, 2),
        record(5, "II", 1, 1),
        record(6, "IIIQ", 1, 0, 0, 2_000),
    ]
    whole = b"".join([*body[:6], *canopy, *body[6:]])
    (tmp_path / "tree.trace").write_bytes(data[:HEADER_SIZE] + block(whole) + block(b""))
    assert read_trace(tmp_path / "tree.trace").state_at(0).storage.parent_of(2_000) == 1_000
