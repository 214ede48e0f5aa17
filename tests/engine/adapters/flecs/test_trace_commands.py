"""flecs's own command queue in a trace, against what tests/traces/arena.c printed as it queued."""

from collections import Counter
from functools import cache

import pytest

from ecstep import events as ev
from ecstep.adapters.flecs.trace.program.program import Program
from ecstep.adapters.flecs.trace.reader import TraceReader
from ecstep.analysis.findings import diagnose
from ecstep.analysis.findings.source.comments import silenced
from ecstep.errors import EcsError
from ecstep.narration import wording
from support import traces
from support.traces import TRACES, captions, frame_ends, read_trace, steps_of, trace, without_queue

ARENAS = ["arena", "arena_threads", "arena_4_0_0", "arena_4_1_1"]
recorded = cache(traces.recorded)


def commands_in(recording):
    for step, event in steps_of(recording, ev.Enqueued, ev.BulkEnqueued):
        for command in ev.unpack(event.command):
            yield recording.outline.frame_at(step), command


def fates_in(recording, frame):
    """What the queue says of each command at the end of the frame's first merge."""
    names, start = recording.catalog, recording.outline.steps_of(frame, frame).start
    sync = next(step for step, _ in steps_of(recording, ev.SyncPoint) if step > start)
    queue = recording.state_at(recording.outline.section_at(sync).stop - 1).queue
    return {
        f"{names.system(one.system)}: {wording.action(names, one)} {names.names.get(one.entity, '')}": (
            queue.outcomes.get(one.number, (0, "folded" if one.number in queue.batches else "applied"))[1]
        )
        for one in queue.entries
    }


@pytest.mark.parametrize("name", ARENAS)
def test_it_holds_each_command_that_the_program_queued_and_explains_every_change(name):
    recording = recorded(name)
    lines = [line.split()[1:] for line in (TRACES / f"{name}.txt").read_text().splitlines() if line[0] == "#"]
    assert Counter(
        (str(frame), recording.catalog.system(one.system), one.op, str(one.entity))
        for frame, one in commands_in(recording)
    ) == Counter((frame, system, op, entity) for frame, system, _, op, entity in lines)
    assert not steps_of(recording, ev.Unexplained, ev.EffectExpected, ev.EffectsExpected)


@pytest.mark.parametrize("name", ["arena", "arena_4_0_0", "arena_4_1_1"])
def test_each_command_meets_its_fate(name):
    assert fates_in(recorded(name), 1) == {
        "Ignite: add Burning Knight": "cancelled",
        "Ignite: set Colour Knight": "overwritten",
        "Ignite: set Health Squire": "redundant",
        "Reap: delete Goblin": "applied",
        "Reap: delete ": "applied",
        "Bless: remove Burning Knight": "folded",
        "Bless: set Colour Knight": "folded",
        "Bless: set Shield Knight": "folded",
        "Bless: set Shield Goblin": "entity-dead",
        "Bless: add (Hunts, Goblin) Squire": "folded",  # at Squire's first command, while Goblin lives
        "Equip: add Armoured Knight": "applied",
    }


@pytest.mark.parametrize("name", ARENAS)
def test_a_cascade_and_an_observer_follow_from_the_turn_of_their_command(name):
    recording = recorded(name)
    names = recording.catalog

    def command_behind(step):
        return recording.event(recording.cause_of(step)).command

    (torch,) = [
        at for at, one in steps_of(recording, ev.EntityDeleted) if names.entity(one.entity) == "Torch"
    ]
    assert (command_behind(torch).op, names.entity(command_behind(torch).entity)) == ("delete", "Goblin")
    ((equip, _),) = steps_of(recording, ev.ObserverStarted)
    assert wording.action(names, command_behind(equip)) == "set Shield"
    assert [one.round for _, one in commands_in(recording) if names.system(one.system) == "Equip"] == [1]


@pytest.mark.parametrize(("name", "when"), [("arena", "in-place"), ("arena_threads", "merge")])
def test_a_set_writes_at_once_unless_there_are_workers(name, when):
    recording = recorded(name)
    sets = [one for _, one in steps_of(recording, ev.ValueSet) if recording.catalog.id(one.id) == "Health"]
    assert [(one.when, one.old, one.new) for one in sets] == [(when, {"value": 4}, {"value": 7})]


def test_each_worker_has_a_queue_and_many_like_commands_share_a_step():
    recording = recorded("arena_threads")
    swarm = Counter(one.worker for frame, one in commands_in(recording) if frame == 2)
    assert swarm == {0: 250, 1: 250}
    assert len(steps_of(recording, ev.BulkEnqueued)) == 4
    colours = [
        one.values["value"] for frame, one in commands_in(recorded("arena")) if frame == 2 and one.values
    ]
    assert colours == [*range(250)]


@pytest.mark.parametrize("name", ["arena", "arena_threads"])
def test_commands_have_one_return_address_exactly_if_one_line_queued_them(name, monkeypatch):
    monkeypatch.setattr(Program, "site_of_call", lambda _, addresses: addresses[0] % 2**20 + 1)
    recording, lines = read_trace(trace(name)), {}
    for text in (TRACES / f"{name}.txt").read_text().splitlines():
        if text[0] == "#":
            _, _, system, line, op, entity = text.split()
            lines.setdefault((system, op, int(entity)), []).append(line)
    pairs = {
        (lines[recording.catalog.system(one.system), one.op, one.entity].pop(0), one.site)
        for _, one in commands_in(recording)
    }
    assert len(pairs) == len(dict(pairs)) == len({site for _, site in pairs}) == 15


def test_a_command_without_an_entity_has_words():
    assert captions(recorded("arena"), ev.Enqueued)[-2].startswith(
        "Smoke queues “delete all with Angry” for the world"
    )


@pytest.mark.parametrize("name", ARENAS)
def test_the_findings_that_need_commands_are_made(name):
    found = [(one.kind, one.what) for one in diagnose(recorded(name))]
    assert Counter(kind for kind, _ in found) == {"command-overridden": 2, "command-lost": 1}
    assert any(
        "“set Shield” for Goblin, from Bless" in what and "deleted Goblin" in what for _, what in found
    )


def test_a_lost_command_has_a_cure_in_c():
    (lost,) = [one for one in diagnose(recorded("arena")) if one.kind == "command-lost"]
    assert lost.message.endswith("merged in time, and check ecs_is_alive or is_alive() on Goblin first.")


def test_a_comment_in_c_silences_its_own_line():
    code = "a();\nb(); // ecstep: ignore[command-lost, stale-read]\nc(); /* ecstep: ignore[late-value] */\n"
    assert silenced(code) == {(2, "command-lost"), (2, "stale-read"), (3, "late-value")}


def test_a_queue_that_cannot_be_read_leaves_effects_and_the_same_world(tmp_path):
    path = without_queue(trace("arena"), tmp_path / "effects.trace")
    effects, commands, reader = read_trace(path), recorded("arena"), TraceReader(path)
    assert reader.next_frame() and reader.facts.is_queue_unreadable
    assert steps_of(effects, ev.EffectExpected) and not effects.catalog.holds("commands")

    def worlds(recording):
        for step in frame_ends(recording).values():
            storage, names = recording.state_at(step).storage, recording.catalog
            yield {
                (entity, names.id(id_), storage.row_of(entity), repr(storage.read(entity, id_)))
                for entity in storage.index.living().tolist()
                for id_ in storage.ids_of(entity)
            }

    assert [*worlds(effects)] == [*worlds(commands)]


def _with_first_commands(path, change):
    data = trace("arena").read_bytes()
    first, *rest = traces.blocks_in(data)
    records = traces.split_records(first)
    at = next(at for at, one in enumerate(records) if one[0] == 31)
    records[at] = change(int.from_bytes(records[at][9:13], "little"))
    blocks = [b"".join(records), *rest, b""]
    path.write_bytes(data[: traces.HEADER_SIZE] + b"".join(map(traces.block, blocks)))
    return path


def test_a_change_that_no_command_explains_still_happens_and_is_marked(tmp_path):
    path = tmp_path / "hooked.trace"
    data = trace("arena").read_bytes()
    bodies = [
        b"".join(one for one in traces.split_records(body) if one[:1] + one[5:9] != b"\x1f\xff\xff\xff\xff")
        for body in traces.blocks_in(data)  # without what the observer has queued
    ]
    path.write_bytes(data[: traces.HEADER_SIZE] + b"".join(map(traces.block, [*bodies, b""])))
    recording = read_trace(path)
    ((step, remark),) = steps_of(recording, ev.Unexplained)
    assert (
        "Knight changed" in (caption := captions(recording, ev.Unexplained)[0])
        and "no recorded command" in caption
    )
    moved = next(one for at, one in steps_of(recording, ev.RowMoved) if recording.cause_of(at) == step)
    assert (
        "Armoured" in map(recording.catalog.id, recording.catalog.types[moved.table])
        and remark.why == "unqueued"
    )


def test_a_value_that_no_command_brings_is_not_said_to_have_waited_in_the_queue(tmp_path):
    data = trace("arena").read_bytes()
    bodies = [
        b"".join(one for one in traces.split_records(body) if one[0] != 31) for body in traces.blocks_in(data)
    ]
    (path := tmp_path / "hooked.trace").write_bytes(
        data[: traces.HEADER_SIZE] + b"".join(map(traces.block, [*bodies, b""]))
    )
    known, unknown = (
        {one.when for _, one in steps_of(each, ev.ValueSet)} for each in (recorded("arena"), read_trace(path))
    )
    assert "merge" in known - unknown and "direct" in unknown


@pytest.mark.parametrize(
    ("serial", "command", "problem"),
    [
        (0, (99, 0, 0, 500, 1, b""), "no known kind"),
        (0, (0, 0, 9_999, 500, 1, b""), "used before it is declared"),
        (0, (7, 0, 0xFFFFFFFF, 0, 1, b""), "has no entity"),
        (77, (7, 0, 0xFFFFFFFF, 500, 1, b""), "belong to no callback"),
    ],
)
def test_commands_that_cannot_be_are_refused(serial, command, problem, tmp_path):
    path = _with_first_commands(tmp_path / "bad.trace", lambda own: traces.queued(own + serial, command))
    with pytest.raises(EcsError, match=problem):
        read_trace(path)
