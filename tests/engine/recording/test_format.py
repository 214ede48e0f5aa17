"""The recording is a contract: one that another program wrote, with no World, gets every answer."""

import re

import pytest
from msgspec.structs import fields

from ecstep import EcsError, World, diagnose, load, record
from ecstep import events as ev
from ecstep.analysis.breakpoints import stops
from ecstep.analysis.history import history
from ecstep.analysis.why import why_entity
from ecstep.events.ids import KindSpec
from ecstep.events.terms import Term
from ecstep.recording.outline import Anchor
from support import conformance, foreign
from support.folders import CASES, ROOT, TESTS
from support.foreign import MOON, PROBE, SHIP, event
from support.steps import world_at
from support.storage import dump, events, replayed

DOC = (ROOT / "docs" / "recording-format.md").read_text(encoding="utf-8")


@pytest.fixture
def recording(tmp_path):
    return load(foreign.write(tmp_path / "game.ecstep"))


def step_at(recording, key, offset=0):
    return recording.outline.step_of(Anchor(1, key, offset))


def test_it_steps_both_ways_with_the_ids_that_it_states(recording):
    forwards = [world_at(recording, step) for step in range(len(recording))]
    assert [world_at(recording, step) for step in reversed(range(len(recording)))] == forwards[::-1]
    assert forwards[step_at(recording, "Move")] == [
        "[]",
        "Pear",
        "Apple",
        "[Position]",
        "Ship Position.x=1.5",
        "Probe Position.x=2.5",
        "[Position, Moving]",
        "[Position, Secret, (Eats, Apple), (Eats, Pear), (ChildOf, Ship)]",
        r"Moon (Eats, Apple).amount=3 (Eats, Pear).amount=8 Position.x=0.0 Secret.bytes=b'\x01\x02\xff'",
        "1: add Moving",
    ]
    end = replayed(recording)
    assert (end.tables[9].entities[:1].tolist(), end.index.is_alive(PROBE)) == ([SHIP], False)
    assert end.parent_of(MOON) == SHIP


def test_it_answers_why(recording):
    reasons = why_entity(recording, step_at(recording, "Move"), recording.catalog.systems[1], SHIP)
    assert [reason.text for reason in reasons] == [
        "Move does not get Ship: the term Moving fails, because Ship lacks that.",
        "“add Moving” from Launch is in the queue, and lands at the end of the frame.",
        "After that merge, Move will get Ship.",
    ]


def test_it_has_a_history_for_each_entity(recording):
    assert [one.text for one in history(recording, PROBE, 0, len(recording))] == [
        "spawned in [Position]",
        "Probe Position.x 0 → 2.5",
        "Probe: row 1 → 0",
        "Probe → [Position, Moving]",
        "delete Probe",
    ]
    assert [one.text for one in history(recording, MOON, 0, len(recording))][2:] == [
        "Moon (Eats, Apple): amount=3",
        "Moon (Eats, Pear): amount=8",
        "Moon Secret.bytes 000000 → 0102ff",
    ]


def test_its_stale_read_is_found(recording):
    (finding,) = diagnose(recording)
    assert (finding.kind, finding.step) == ("stale-read", step_at(recording, "Move"))
    assert finding.message.startswith("Move misses Ship in this frame, because “add Moving” from Launch")


def test_a_breakpoint_finds_each_change_of_an_id(recording):
    found = stops(recording, range(len(recording)), "component", "Moving")
    kinds = [type(recording.event(step)) for step in found]
    assert kinds == [ev.Enqueued, ev.RowMoved, ev.RowsMoved, ev.EntityDeleted]


def causes(recording, step):
    while step is not None:
        yield type(recording.event(step)).__name__
        step = recording.cause_of(step)


CHAIN = ["Enqueued", "CallbackStarted", "SystemStarted", "FrameStarted"]


def test_it_keeps_its_causes_and_stages_when_saved_again(recording, tmp_path):
    recording.save(tmp_path / "again.ecstep")
    again = load(tmp_path / "again.ecstep")
    assert dump(replayed(again)) == dump(replayed(recording))
    assert list(causes(again, step_at(again, "Move~sync", 3))) == [
        "RowSwapped",
        "RowMoved",
        "CommandApplied",
        *CHAIN,
    ]
    assert [one.stage for one in events(again, ev.Enqueued | ev.SyncPoint)] == [2, 0]


def test_the_engine_gives_each_step_its_cause(w):
    w.once(lambda it: w.ship.add(w.Moving).set(w.Health, hp=1))
    step_of = {type(one): step for step, one in enumerate(events(w.recording))}
    batch = ["RowSwapped", "RowMoved", "BatchFolded", "BatchGathered"]
    assert list(causes(w.recording, step_of[ev.RowSwapped])) == [*batch, *CHAIN]
    assert list(causes(w.recording, step_of[ev.ValueSet])) == ["ValueSet", *CHAIN]
    assert w.recording.event(w.recording.cause_of(step_of[ev.ValueSet])).command.op == "set"
    w.probe.delete()
    assert w.recording.cause_of(len(w.recording) - 1) is None


def test_a_migrated_file_has_causes_too():
    recording = load(TESTS / "promises" / "format-1" / "dropped-frames.ecstep")
    step = next(step for step, one in enumerate(events(recording)) if isinstance(one, ev.EntityDeleted))
    assert list(causes(recording, step))[:6] == ["EntityDeleted", "CommandApplied", *CHAIN]


def test_a_writer_that_crashed_inside_a_frame_leaves_the_frames_before_it(tmp_path):
    blocks = foreign.set_up(), foreign.frame_1() + foreign.frame_2()[:2]
    with pytest.warns(UserWarning, match="ends after frame 1, the last whole one"):
        cut = load(foreign.write(tmp_path / "game.ecstep", *blocks, end=False))
    assert isinstance(cut.event(len(cut) - 1), ev.FrameEnded)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (event("EntityCreated", entity=MOON), "entity #500 exists already"),
        (event("EntityDeleted", entity=MOON, table=70, row=0), "entity #500 is not in row 0 of table 70"),
        (event("TableCreated", table=5, type=[[9, 0]]), "kind 9 is never declared"),
        (event("TableCreated", table=5, type=[[foreign.EATS, 0]]), "the relationship Eats needs a target"),
        (event("SystemSkipped", system=2, why="inactive"), "system 2 is never declared"),
        (event("Failed", message="x", site=3), "source file 0 is never read"),
        (event("EntitiesDeleted", entities=foreign.array("<i4", 500)), "entities must be an array of <u8"),
        (event("KindDeclared", spec={"name": "Eats", "role": "tag"}), "Eats is already declared"),
        (event("FrameEnded", frame=1), "it is outside a frame"),
    ],
)
def test_a_writers_mistake_is_named_with_its_step(tmp_path, wrong, message):
    with pytest.raises(EcsError, match=re.escape(f"at step 15 ({wrong['event']}), {message}")):
        load(foreign.write(tmp_path / "game.ecstep", [*foreign.set_up(), wrong]))


@pytest.mark.parametrize(
    "struct", [*ev.ALL_EVENTS, ev.Command, ev.BulkCommand, ev.StoreData, ev.Provenance, KindSpec, Term]
)
def test_the_docs_list_every_key(struct):
    """Optional keys are in brackets there."""
    (row,) = [line for line in DOC.splitlines() if line.startswith(f"| `{struct.__name__}` |")]
    own = [
        one
        for one in fields(struct)
        if not (issubclass(struct, ev.Event) and one.name in ev.Event.__struct_fields__)
    ]
    assert row.split(" | ")[1] == ", ".join(one.name if one.required else f"[{one.name}]" for one in own)


@pytest.mark.slow
def test_the_accessor_names_every_entity_whose_table_or_values_a_step_changes():
    def facts(recording, step):
        storage = recording.state_at(step).storage
        living = storage.index.living().tolist()
        stores = [storage.table_of(entity) for entity in living]
        return {
            entity: (table.id, [table.cells[field][storage.row_of(entity)] for field in table.fields])
            for entity, table in zip(living, stores, strict=True)
        }

    changes = 0
    for name in ("bulk", "childof", "immediate"):
        for case in conformance.load(CASES / f"{name}.jsonl.gz")[:8]:
            recording = record(world := World())
            conformance.play(case, world)
            after = {}
            for step in range(1, len(recording)):
                before, after, touched = after, facts(recording, step), recording.touched(step)
                event = recording.event(step)
                is_change = event.about.effect in ev.CHANGES
                changed = {one for one in before | after if before.get(one) != after.get(one)}
                assert changed <= set(map(int, touched.entities)) and (is_change or not changed)
                assert set(map(int, event.created)) == after.keys() - before.keys()
                assert set(map(int, event.deleted)) == before.keys() - after.keys()
                assert {side[one][0] for side in (before, after) for one in changed & side.keys()} <= {
                    *touched.stores
                }
                changes += len(changed)
    assert changes > 1_000
