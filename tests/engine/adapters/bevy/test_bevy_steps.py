"""Who did what, why and on which line, for records that are made without Rust."""

import random

import pytest

from ecstep import events as ev
from ecstep.adapters.bevy import records as rec
from ecstep.adapters.bevy.frames import Frames
from ecstep.adapters.bevy.kinds import OBSERVER
from ecstep.adapters.bevy.messages import UPDATE_SYSTEM
from ecstep.adapters.traces.endings import PANIC, Ending
from ecstep.analysis.origin.authors import author_of
from ecstep.narration import narrate, wording
from ecstep.query.terms_on_ids import matches
from ecstep.recording.checks import Damage
from support.bevy_records import (
    BALL,
    BRAIN,
    CHILD_OF,
    DISABLED,
    HITS,
    IS_RESOURCE,
    KINDS,
    NAME,
    SCORE,
    SPEED,
    SPOT,
    Game,
    query,
    resource,
    steps_in,
)

ONE_SHOT = "bevy_ecs::system::system_registry::RegisteredSystem<(), ()>"


@pytest.fixture
def game():
    return Game()


def sections(recording, frame=1):
    def label(opener):
        if isinstance(opener, ev.SyncPoint):
            return f"sync {opener.why}"
        name = recording.catalog.system(opener.system)
        return f"{name} {opener.why}" if isinstance(opener, ev.SystemSkipped) else name

    found = recording.outline.of_frames(frame, frame)
    return [label(one.opener) for one in found if one.kind in ("system", "sync")]


def last_storage(recording):
    return recording.state_at(len(recording) - 1).storage


def id_of(recording, name):
    return recording.catalog.registry.by_name[name].id


def test_a_write_has_its_line_and_the_callback_of_the_query_that_can_make_it(game):
    walk = game.system("game::walk", query([SPOT]), query([SPEED], [SPOT], [BALL]), resource(SCORE, True))
    game.build([walk])
    game.put(1, {SPOT: 1, SPEED: 1, BALL: 0})
    game.put(2, {SPOT: 1, SPEED: 1, BALL: 0, DISABLED: 0})
    game.put(3, {SCORE: 0, IS_RESOURCE: 0})
    with game.frame(), game.running(walk):
        game.put(1, {SPOT: 2}, 4)
        game.put(3, {SCORE: 5}, 5)
    recording = game.recording()
    (system,) = recording.catalog.systems
    assert system.query == "Query<(&mut Spot, &Speed), With<Ball>>, Query<&Spot>"
    assert (system.name, system.module, system.site, system.last_line) == ("walk", "game", 3, 5)
    assert [(term.ids, term.access) for term in system.resources] == [((id_of(recording, "Score"),), "inout")]
    call, spot, other_call, score = steps_in(recording, ev.CallbackStarted, ev.CellWritten)
    assert (call.query, other_call.query, call.table) == (0, 1, other_call.table)
    assert (spot.site, spot.new, spot.cause) == (4, 2, 1)
    assert (score.site, score.new, recording.catalog.name(score.entity)) == (5, 5, "Score")


@pytest.mark.parametrize(
    ("filters", "text", "matched", "is_beyond"),
    [
        ([([BALL], [DISABLED]), ([SPEED], [DISABLED])], "Or<(With<Ball>, With<Speed>)>", [1, 2], False),
        ([([BALL], [DISABLED]), ([], [SPOT, DISABLED])], "Or<(With<Ball>, Without<Spot>)>", [1, 2], True),
        ([([SPOT], [DISABLED]), ([SPOT, BALL], [DISABLED])], "With<Spot>", [1, 3], False),
        ([([SPOT], [])], "(With<Spot>, Allow<Disabled>)", [1, 3, 4], False),
        ([([DISABLED], [])], "With<Disabled>", [4], False),
    ],
)
def test_filters_are_matched_exactly(game, filters, text, matched, is_beyond):
    game.build([look := game.system("game::look", rec.Access([], [], "", filters))])
    for entity, kinds in enumerate([[SPOT, BALL], [SPEED], [SPOT], [SPOT, DISABLED]], 1):
        game.put(entity, dict.fromkeys(kinds, 0))
    with game.frame():
        game.run(look)
    recording = game.recording()
    (system,), storage = recording.catalog.systems, last_storage(recording)
    assert (system.query, bool(system.beyond)) == (f"Query<Entity, {text}>", is_beyond)
    calls = steps_in(recording, ev.CallbackStarted)
    assert [storage.tables[one.table].entity_cells[0] for one in calls] == matched
    if not is_beyond:
        assert [one for one in range(1, 5) if matches(storage, system.terms, storage.ids_of(one))] == matched


def test_commands_wait_under_their_system_and_land_at_the_sync_point(game):
    spawn, look = game.system("game::spawn", role="commands"), game.system("game::look", query([SPOT]))
    sync, late = game.system("sync", role="automatic sync"), game.system("game::late", query([SPOT]))
    game.build([spawn, look, sync, late], [(spawn, sync), (sync, late)])
    game.put(1, {SPOT: 0, BALL: 0})
    game.put(2, {SPEED: 0})
    game.records.append(rec.Text(77, "Hero", False))
    with game.frame():
        game.run(spawn)
        game.run(look)
        with game.applying(spawn):
            game.put(3, {SPOT: 7, NAME: 77, CHILD_OF: 1}, 10)
            game.put(1, {BALL: None, SPOT: 3}, 11)
            game.despawn(2, 12)
        game.run(late)
    recording = game.recording()
    names = recording.catalog
    assert sections(recording) == ["spawn", "look", "sync ordering", "late"]
    assert names.orderings["Update"].edges == ((0, 2),)
    (point,) = steps_in(recording, ev.SyncPoint)
    assert (point.writer, point.reader, point.commands) == (0, 2, 6)
    waiting = recording.state_at(recording.outline.of_frames(1, 1)[2].first).waiting
    assert [(one.op, names.name(one.entity), names.id(one.id), one.site) for one in waiting] == [
        ("delete", "#2", "*", 12),
        ("remove", "#1", "Ball", 0),
        ("set", "#1", "Spot", 11),
        ("set", "Hero", "Name", 10),
        ("set", "Hero", "ChildOf", 10),
        ("set", "Hero", "Spot", 10),
    ]
    assert (last_storage(recording).parent_of(3), last_storage(recording).children) == (1, {1: {3: None}})


def test_a_sync_point_without_effects_is_shown_only_between_the_games_systems(game):
    first, own = game.system("game::first", role="commands"), game.system("game::own", role="commands")
    asked, other = game.system("sync", role="sync"), game.system("sync~2", role="automatic sync")
    bevys = game.system("bevy_ui::layout")
    game.build(
        [first, asked, own, other, bevys], [(first, asked), (asked, own), (own, other), (other, bevys)]
    )
    for number in (1, 2):
        with game.frame():
            game.run(first)
            game.run(own)
            with game.applying(own):
                if number == 2:
                    game.put(1, {})
            game.run(bevys)
    recording = game.recording()
    assert sections(recording, 1) == ["first", "sync requested", "own", "layout"]
    assert sections(recording, 2) == ["first", "sync requested", "own", "sync ordering", "layout"]


def test_nested_schedules_are_laid_end_to_end(game):
    loop = game.system("bevy_time::fixed::run_fixed_main_schedule", role="exclusive")
    step = game.system("game::step", query(writes=[SPOT]), schedule="FixedUpdate")
    game.build([loop])
    game.build([step], schedule="FixedUpdate")
    game.put(1, {SPOT: 0, SPEED: 0})
    with game.frame(), game.running(loop):
        for value in (1, 2):
            with game.schedule("FixedUpdate"), game.running(step):
                game.put(1, {SPOT: value})
        game.put(1, {SPEED: 9})
    with game.frame():
        game.run(loop)
    recording, name = game.recording(), "run_fixed_main_schedule"
    assert sections(recording, 1) == [name, "step", "step", name]
    assert sections(recording, 2) == [name, "step phase"]
    starts = steps_in(recording, ev.SystemStarted)[:4]
    assert [(one.repeat, one.resumed) for one in starts] == [(0, False), (0, False), (1, False), (0, True)]
    writes = recording.scan(range(len(recording)), {ev.CellWritten})
    assert [author_of(recording, at).system for at, _ in writes] == [1, 1, 0]


def test_skipped_and_failed_systems_say_why(game):
    systems = [game.system(f"game::{name}") for name in ("a", "b", "c", "d")]
    game.records += [
        rec.Condition(50, "bevy_state::condition::in_state<game::Mode>::{{closure}}", "Play"),
        rec.Condition(51, "game::is_ready", ""),
    ]
    game.build(systems, guards=[(50, systems[::3]), (51, systems[3:])])
    with game.frame():
        game.records.append(rec.Refused(50))
        game.run(systems[1], "skipped", "No matching entities")
        game.run(systems[2], "failed", "no ball")
    recording = game.recording()
    in_state = "in_state<Mode> of the set Play"
    assert recording.catalog.systems[3].conditions == (in_state, "is_ready")
    assert [narrate(one, recording.catalog).caption for one in steps_in(recording)[2:-1]] == [
        f"a is skipped: the run condition {in_state} is false.",
        "b is skipped. No matching entities.",
        "c starts in Update, and will return an error: no ball",
        f"d is skipped: the run condition {in_state} is false.",
    ]


def test_an_unreadable_type_counts_its_changes_and_takes_them_along(game):
    game.build([think := game.system("game::think", role="exclusive")])
    game.put(1, {BRAIN: 0})
    game.put(2, {BRAIN: 0})
    for change in ({BRAIN: 0}, {BRAIN: 0}, {BALL: 0}):
        with game.frame(), game.running(think):
            game.put(1, change)
    recording = game.recording()
    assert [last_storage(recording).read(one, id_of(recording, "Brain"))["changes"] for one in (1, 2)] == [
        2,
        0,
    ]
    assert "recorded for Brain." in game.notes[1]


def test_messages_expire_at_the_second_update(game):
    update = game.system(UPDATE_SYSTEM, role="exclusive")
    game.build([update, hit := game.system("game::hit", resource(HITS, True))])
    game.put(1, {HITS: 0, IS_RESOURCE: 0})
    for number in range(1, 5):
        with game.frame():
            game.run(update)
            with game.running(hit):
                if number < 3:
                    game.put(1, {HITS: 0}, 8)
                    game.records += [rec.Sent(HITS, 2, ["Hit(1)"])] if number == 1 else []
    recording = game.recording()
    found = recording.scan(range(len(recording)), {ev.MessagesWritten, ev.MessagesExpired})
    assert [(recording.outline.frame_at(at), narrate(one, recording.catalog).log) for at, one in found] == [
        (1, "write 2 Hit messages"),
        (2, "write Hit messages"),
        (3, "2 Hit messages expire"),
        (4, "Hit messages expire"),
    ]


def told(game, *types):
    recording = game.recording()
    return [narrate(one, recording.catalog).caption for one in steps_in(recording, *types)]


def test_a_mutator_that_only_reads_writes_no_message(game):
    game.records.append(rec.Place(60, "bevy_ecs-0.19.1/src/message/message_mutator.rs", 68))
    game.build([soften := game.system("game::soften", resource(HITS, True))])
    game.put(1, {HITS: 0, IS_RESOURCE: 0})
    with game.frame(), game.running(soften):
        game.put(1, {HITS: 0}, 60)
    assert told(game, ev.CellWritten, ev.MessagesWritten) == ["Messages<Hit> is marked as changed."]


def test_a_skip_without_a_false_condition_is_not_put_down_to_one(game):
    game.build([game.system("game::walk")])
    with game.frame():
        pass
    assert told(game, ev.SystemSkipped)[0].startswith("walk is skipped, by Bevy's Stepping or")


@pytest.mark.parametrize(
    ("path", "file", "captions"),
    [
        (OBSERVER, "observer/runner.rs", ["The observer #5 has been triggered, once or more."]),
        (OBSERVER, "observer/distributed_storage.rs", []),
        (ONE_SHOT, "system/system_registry.rs", ["The one-shot system #5 has run, once or more."]),
    ],
)
def test_a_mark_shows_that_code_outside_the_schedules_has_run(game, path, file, captions):
    game.records += [
        rec.Kind(40, path, False, False, 8, None, False),
        rec.Place(60, f"bevy_ecs/src/{file}", 1),
    ]
    game.build([call := game.system("game::call", role="exclusive")])
    game.put(5, {40: 0})
    with game.frame(), game.running(call):
        game.put(5, {40: 0}, 60)
    assert told(game, ev.CellWritten) == captions


@pytest.mark.parametrize(
    ("path", "file", "verb"),
    [(OBSERVER, "observer/runner.rs", "trigger"), (ONE_SHOT, "system/system_registry.rs", "run")],
)
def test_a_command_that_only_registers_code_is_not_said_to_run_it(game, path, file, verb):
    game.records += [
        rec.Kind(40, path, False, False, 8, None, False),
        rec.Place(60, f"bevy_ecs/src/{file}", 1),
    ]
    game.build([call := game.system("game::call", role="commands")])
    for line in (0, 60):
        with game.frame():
            game.run(call)
            with game.applying(call):
                game.put(5, {40: 0}, line)
    recording = game.recording()
    commands = [one.command for one in steps_in(recording, ev.EffectLanded)]
    assert [wording.verb(recording.catalog, one) for one in commands] == ["insert", verb]


def test_changes_between_frames_are_unexplained(game):
    game.build([])
    for entity in (0, 1):
        game.put(entity, {SPOT: 1}, 6)
        with game.frame():
            pass
    recording = game.recording()
    assert [one.entities.tolist() for one in steps_in(recording, ev.Unexplained)] == [[1]]
    assert sorted(map(recording.catalog.name, last_storage(recording).index.living().tolist())) == [
        "#0",
        "#1",
    ]


def test_many_spawns_are_a_few_steps(game):
    game.build([spawn := game.system("game::spawn", role="commands")])
    with game.frame():
        game.run(spawn)
        with game.applying(spawn):
            for entity in range(1000, 0, -1):
                game.put(entity, {SPOT: entity, BALL: 0}, 9)
    recording = game.recording()
    assert len(recording) < 15
    assert not steps_in(recording, ev.RowsReordered)


def test_a_panic_names_its_system_and_line(game):
    game.build([walk := game.system("game::walk")])
    game.records += [rec.Frame(1, True), rec.Entered("Update"), rec.Started(walk), rec.Panicked("no ball", 4)]
    (failed,) = steps_in(game.recording(Ending("crashed", PANIC)), ev.Failed)
    assert failed.message.startswith("walk panicked at src/main.rs:4 in frame 1: no ball\n")
    assert failed.site == 4


def random_game(seed):
    dice, game = random.Random(seed), Game()
    systems = [
        game.system(f"game::s{at}", role=role) for at, role in enumerate(["commands"] * 2 + ["exclusive"])
    ]
    inner = game.system("game::inner", role="commands", schedule="Inner")
    game.build(systems)
    game.build([inner], schedule="Inner")
    generations = [0] * 60

    def change():
        for _ in range(dice.choice([0, 1, 3, 60])):
            slot = dice.randrange(1, len(generations))
            entity = generations[slot] << 32 | slot
            if entity in game.cells and dice.random() < 0.3:
                game.despawn(entity, dice.randrange(3))
                generations[slot] += 1
            else:
                kinds = dice.sample([SPOT, BALL, BRAIN, CHILD_OF], dice.randrange(3))
                game.put(entity, {one: dice.choice([None, 1, 2, 3]) for one in kinds}, dice.randrange(3))

    def change_around_a_schedule():
        change()
        if dice.random() < 0.3:
            with game.schedule("Inner"):
                game.run(inner)
                with game.applying(inner):
                    change()
            change()

    for _ in range(3):
        change()
        with game.frame():
            for system in systems[:2]:
                game.run(system)
            with game.running(systems[2]):
                change_around_a_schedule()
            for system in systems[:2]:
                with game.applying(system):
                    change_around_a_schedule()
    return game


@pytest.mark.parametrize("seed", range(10))
def test_the_replay_ends_with_the_real_rows_and_values(seed):
    recording = (game := random_game(seed)).recording()
    storage, by_path = (
        last_storage(recording),
        {one.spec.path: one for one in recording.catalog.registry.kinds},
    )
    kinds = {one.number: by_path[one.path] for one in KINDS}
    held = {
        table.ids: table.entities[: table.count].tolist() for table in storage.tables.values() if table.count
    }
    real = {frozenset(kinds[one].id for one in type_): rows for type_, rows in game.rows.items() if rows}
    assert sorted(held.pop(frozenset(), [])) == sorted(real.pop(frozenset(), []))
    assert held == real
    for entity, cells in game.cells.items():
        assert SPOT not in cells or storage.read(entity, kinds[SPOT].id) == {"x": cells[SPOT][0]}
        assert storage.parent_of(entity) == cells.get(CHILD_OF, [0])[0]
    assert all(narrate(one, recording.catalog).caption for one in steps_in(recording))


def damaged(blocks, dice):
    blocks = [list(block) for block in blocks]
    block = dice.choice(blocks)
    type_ = dice.choice(list(dict.fromkeys(map(type, block))))
    at = dice.choice([at for at, one in enumerate(block) if type(one) is type_])
    if block[at] and dice.random() < 0.7:
        name, old = dice.choice(list(block[at]._asdict().items()))
        numbers = [-1, 0, 1, 2, 7, 2**31, 2**64 - 1]
        choices = {
            int: numbers,
            bytes: [b"", b"x", bytes(8), b"\xff" * 8],
            str: [old, ""],
            list: [[], old and old * 2],
        }
        block[at] = block[at]._replace(**{name: dice.choice(choices.get(type(old), [old]))})
    else:
        block.insert(dice.randrange(len(block)), block.pop(at) if dice.random() < 0.5 else block[at])
    return blocks


@pytest.mark.parametrize("seed", range(2))
def test_damaged_records_are_refused_or_give_a_sound_recording(seed):
    dice, game, refused = random.Random(seed), random_game(seed), 0
    whole = game.blocks[:2]
    for _ in range(20):
        game.blocks, frames = damaged(whole, dice), Frames()
        try:
            for block in game.blocks:
                frames.steps_of(block)
        except Damage:
            refused += 1
        else:
            game.recording()
    assert refused
